//! From the outputs of the draws to the columns that `predict` gives, in doubles.

use slabnet_engine::likelihood::{Head, Heads, LOG_GAP, LOG_MEAN, Link, gap_in_cut};

use super::{
    graph::{Graph, Value},
    proto::Element,
};
use crate::{encode::targets::Target, model::Model};

/// The names of the graph's outputs, in the order in which [`Averages::finish`] makes them.
pub(super) fn names(model: &Model, spread: bool) -> Vec<String> {
    let of_target = |target: &Target| match target.labels() {
        [] => ["prediction", "sd_model"][..1 + usize::from(spread)]
            .iter()
            .map(|name| named(model, target, name))
            .collect(),
        _ => [vec![named(model, target, "prediction")], means(model, target)].concat(),
    };
    model.targets.iter().flat_map(of_target).collect()
}

/// The name of the mean of `target`, or of the probability of each of its classes.
pub(super) fn means(model: &Model, target: &Target) -> Vec<String> {
    match target.labels() {
        [] => vec![named(model, target, "prediction")],
        labels => labels.iter().map(|label| named(model, target, &format!("p_{label}"))).collect(),
    }
}

fn named(model: &Model, target: &Target, figure: &str) -> String {
    if model.targets.len() > 1 { format!("{}_{figure}", target.name) } else { figure.into() }
}

/// The probabilities of classes in order, as the steps of the logistic cdf between their cuts.
fn ordinal(graph: &mut Graph, head: &Head, outputs: Value) -> Value {
    let (classes, centre) = (head.likelihood.classes(), graph.pick(outputs, head.means.clone()));
    let logs = graph.pick(outputs, head.noises.clone());
    let logs = graph.chain(logs, &[("Max", LOG_GAP.0.into()), ("Min", LOG_GAP.1.into())]);
    let gaps = graph.apply("Exp", &[logs]);
    let terms = graph.across("Concat", &[centre, gaps]);
    let of_cut =
        |cut: usize| [-1.0].into_iter().chain((0..classes - 2).map(move |gap| gap_in_cut(classes, gap, cut)));
    let counts = graph.doubles(&[classes - 1; 2], &(0..classes - 1).flat_map(of_cut).collect::<Vec<f64>>());
    let cuts = graph.apply("MatMul", &[counts, terms]);
    let below = graph.apply("Sigmoid", &[cuts]);
    let none = graph.apply("Sub", &[centre, centre]);
    let all = graph.chain(none, &[("Add", 1.0)]);
    let ends = [[below, all], [none, below]].map(|parts| graph.across("Concat", &parts));
    graph.apply("Sub", &ends)
}

/// Running sums over the draws, so that a runtime need hold only one draw at a time.
pub(super) struct Averages<'a> {
    model: &'a Model,
    /// The log exposures plus the offsets.
    offsets: Option<Value>,
    /// Whether to give `sd_model`.
    spread: bool,
    /// For each target: the sum of its means or its probabilities, and then that of their squares.
    sums: Vec<Vec<Value>>,
    draws: usize,
}

impl<'a> Averages<'a> {
    pub fn new(model: &'a Model, offsets: Option<Value>, spread: bool) -> Self {
        Self { model, offsets, spread, sums: vec![Vec::new(); model.targets.len()], draws: 0 }
    }

    /// Adds a draw with these `outputs`, in doubles.
    pub fn add(&mut self, graph: &mut Graph, outputs: Value) {
        let heads = self.model.ensemble().heads;
        for head in Heads::new(heads).iter() {
            let (mean, likelihood, head) = (self.mean(graph, &head, outputs), head.likelihood, head.target);
            let square = (self.spread && !likelihood.is_classes()).then(|| graph.apply("Mul", &[mean, mean]));
            let mut terms: Vec<Value> = [mean].into_iter().chain(square).collect();
            for (term, &sum) in terms.iter_mut().zip(&self.sums[head]) {
                *term = graph.apply("Add", &[sum, *term]);
            }
            self.sums[head] = terms;
        }
        self.draws += 1;
    }

    /// [`Link::mean`], or for classes [`Link::probabilities`].
    fn mean(&self, graph: &mut Graph, head: &Head, outputs: Value) -> Value {
        let (link, target, first) =
            (head.likelihood.link(), &self.model.targets[head.target], head.means.start);
        let own =
            graph.pick(outputs, if link == Link::Hurdle { first..first + 1 } else { head.means.clone() });
        let limited = |graph: &mut Graph, value: Value, operator: &str, limit: Option<f32>| {
            limit.map_or(value, |limit| graph.chain(value, &[(operator, limit.into())]))
        };
        let own = limited(graph, own, "Max", target.limits.floor.filter(|_| link != Link::Hurdle));
        let own = limited(graph, own, "Min", target.limits.ceiling);
        let own = self.offsets.map_or(own, |offsets| {
            let shifts =
                if link == Link::Identity { graph.chain(offsets, &[("Div", target.scale)]) } else { offsets };
            graph.apply("Add", &[own, shifts])
        });
        let amount = |graph: &mut Graph| {
            let log = graph.chain(own, &[("Max", LOG_MEAN.0.into()), ("Min", LOG_MEAN.1.into())]);
            graph.apply("Exp", &[log])
        };
        let slipped = |graph: &mut Graph, chances: Value| {
            let steps = |slip: f64| [("Mul", 1.0 - head.likelihood.classes() as f64 * slip), ("Add", slip)];
            target.limits.slip.map_or(chances, |slip| graph.chain(chances, &steps(slip.into())))
        };
        match link {
            Link::Identity => own,
            Link::Softmax(_) => {
                let chances = graph.across("Softmax", &[own]);
                slipped(graph, chances)
            }
            Link::Logit => {
                let against = graph.apply("Neg", &[own]);
                let odds = graph.across("Concat", &[against, own]);
                let chances = graph.apply("Sigmoid", &[odds]);
                slipped(graph, chances)
            }
            Link::Cumulative(_) => ordinal(graph, head, outputs),
            Link::Survival(_) => unreachable!("durations are not exported"),
            Link::Log => amount(graph),
            Link::Hurdle => {
                let (amount, odds) = (amount(graph), graph.pick(outputs, [first + 1]));
                let odds = limited(graph, odds, "Max", target.limits.floor);
                let nonzero = graph.apply("Sigmoid", &[odds]);
                graph.apply("Mul", &[amount, nonzero])
            }
        }
    }

    pub fn finish(self, graph: &mut Graph) {
        let mut outputs = Vec::new();
        for (target, sums) in self.model.targets.iter().zip(&self.sums) {
            let means: Vec<Value> =
                sums.iter().map(|&sum| graph.chain(sum, &[("Div", self.draws as f64)])).collect();
            if target.likelihood.is_classes() {
                let (labels, likeliest) = (graph.strings(target.labels()), graph.across("ArgMax", &means));
                outputs.push((Element::String, graph.apply("Gather", &[labels, likeliest])));
                let classes = 0..target.labels().len();
                outputs.extend(classes.map(|class| (Element::Double, graph.pick(means[0], [class]))));
                continue;
            }
            outputs.push((
                Element::Double,
                graph.chain(means[0], &[("Mul", target.scale), ("Add", target.center)]),
            ));
            if let [mean, mean_square] = means[..] {
                let square = graph.apply("Mul", &[mean, mean]);
                let variance = graph.apply("Sub", &[mean_square, square]);
                let variance = graph.chain(variance, &[("Max", 0.0)]);
                let sd = graph.apply("Sqrt", &[variance]);
                outputs.push((Element::Double, graph.chain(sd, &[("Mul", target.scale)])));
            }
        }
        for (name, (element, value)) in names(self.model, self.spread).iter().zip(outputs) {
            graph.output(name, element, value);
        }
    }
}
