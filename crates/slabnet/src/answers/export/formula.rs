//! The formula of a fit, as graph. It mirrors the engine's, in doubles.

use slabnet_engine::{
    likelihood::{Heads, Likelihood},
    network::Network,
    posterior::formula::{Formula, Stack},
};

use super::{
    graph::{Graph, Value},
    networks::{self, Readings},
    parts::{self, Field},
};

/// A formula on the rows.
pub(super) struct Blender<'a> {
    formula: &'a Formula,
    heads: &'a [Likelihood],
    readings: &'a Readings,
    shared: Vec<Shared>,
}

/// What the draws of one stack share.
struct Shared {
    fields: Vec<Field>,
    trust: Value,
    /// The factor on log odds.
    moderation: Option<Value>,
}

impl<'a> Blender<'a> {
    pub fn new(
        graph: &mut Graph,
        readings: &'a Readings,
        formula: &'a Formula,
        heads: &'a [Likelihood],
    ) -> Self {
        let shared = |stack: &Stack| {
            let fields: Vec<Field> =
                stack.parts.iter().map(|part| parts::field(graph, readings, part)).collect();
            let unknown = fields.first().and_then(|field| field.doubt).map(|doubt| doubt.unknown);
            let trust = match stack.doubt.zip(unknown) {
                Some((doubt, unknown)) => {
                    let pair = [
                        graph.scalar(doubt.tested.into()),
                        graph.chain(unknown, &[("Max", doubt.tested.into())]),
                    ];
                    let ratio = graph.apply("Div", &pair);
                    graph.chain(ratio, &[("Pow", doubt.steepness as f64)])
                }
                None => graph.scalar(1.0),
            };
            let moderation = stack.moderation.zip(unknown).map(|(it, unknown)| {
                graph
                    .chain(unknown, &[("Mul", (-it.rate).into()), ("Add", (1.0 + it.rate * it.usual).into())])
            });
            Shared { fields, trust, moderation }
        };
        Self { formula, heads, readings, shared: formula.stacks.iter().map(shared).collect() }
    }

    /// The outputs of `draw`, from the `outputs` of its `network`.
    pub fn apply(&self, graph: &mut Graph, (draw, network): (usize, &Network), outputs: Value) -> Value {
        let (stacks, mut runs, mut lines) = (&self.formula.stacks, Vec::new(), Vec::new());
        if stacks.iter().all(|stack| stack.is_plain() && stack.lines.is_empty()) {
            return outputs;
        }
        for ((head, stack), shared) in Heads::new(self.heads).iter().zip(stacks).zip(&self.shared) {
            let own = graph.pick(outputs, head.means.clone());
            let fixed = fixed(network, head.means.clone(), &self.formula.groups, &stack.centres);
            let fixed = match fixed.input_nodes.is_empty() {
                true => column(graph, stack.centres.iter().copied()),
                false => networks::bounded(graph, self.readings, &fixed),
            };
            runs.push(self.blend(graph, (stack, shared), draw, [own, fixed]));
            runs.extend(
                (head.means.end < head.outputs.end)
                    .then(|| graph.pick(outputs, head.means.end..head.outputs.end)),
            );
            lines
                .extend((0..head.outputs.len()).map(|at| stack.lines.get(at).copied().unwrap_or([1.0, 0.0])));
        }
        let all = graph.across("Concat", &runs);
        [("Mul", 0), ("Add", 1)].into_iter().fold(all, |all, (operator, at)| {
            let operands = column(graph, lines.iter().map(|line| line[at]));
            graph.apply(operator, &[all, operands])
        })
    }

    /// The outputs of one mean, from the network's `own` and the `fixed` part of those.
    fn blend(
        &self,
        graph: &mut Graph,
        (stack, shared): (&Stack, &Shared),
        draw: usize,
        [own, fixed]: [Value; 2],
    ) -> Value {
        let (weights, width, trust) = (stack.weights_of(draw), stack.centres.len(), shared.trust);
        let between = |graph: &mut Graph, [near, far]: [f32; 2], value: Value| {
            let factor = graph.chain(trust, &[("Mul", (near - far).into()), ("Add", far.into())]);
            graph.apply("Mul", &[factor, value])
        };
        let own = graph.apply("Sub", &[own, fixed]);
        let mut terms = vec![fixed, between(graph, [weights.own, 0.0], own)];
        for (part, field) in shared.fields.iter().enumerate() {
            let weighed = |graph: &mut Graph, channels: Value| {
                let term = |(at, factors): (usize, [f32; 2])| {
                    let channel = graph.pick(channels, at * width..(at + 1) * width);
                    between(graph, factors, channel)
                };
                let terms: Vec<Value> = stack.factors(weights, part).enumerate().map(term).collect();
                graph.apply("Sum", &terms)
            };
            terms.push(weighed(graph, field.means));
            let errors: Option<Vec<_>> =
                (0..width).map(|at| self.formula.error(draw, at, stack.parts[part].errors())).collect();
            if let Some((errors, doubt)) = errors.zip(field.doubt) {
                let variance = weighed(graph, doubt.variances);
                let variance = between(graph, [1.0, stack.doubt.map_or(1.0, |it| it.untested)], variance);
                let variance = graph.chain(variance, &[("Max", 0.0)]);
                let pair = [
                    graph.apply("Sqrt", &[variance]),
                    graph.pick(doubt.errors, errors.iter().map(|it| it.0)),
                ];
                let error = graph.apply("Mul", &pair);
                terms.push(graph.chain(error, &[("Mul", errors[0].1.into())]));
            }
        }
        let sum = graph.apply("Sum", &terms);
        shared.moderation.map_or(sum, |factor| graph.apply("Mul", &[sum, factor]))
    }
}

fn column(graph: &mut Graph, values: impl Iterator<Item = f32>) -> Value {
    let values: Vec<f64> = values.map(f64::from).collect();
    graph.doubles(&[values.len(), 1], &values)
}

/// What no weight changes in these `outputs` of `network`: their `centres`, and the effects of `groups`.
fn fixed(network: &Network, outputs: std::ops::Range<usize>, groups: &[usize], centres: &[f32]) -> Network {
    let mut fixed = Network { outputs: outputs.len(), ..Network::default() };
    for &centre in centres {
        fixed.push_unit(centre, []);
    }
    for (at, output) in outputs.enumerate() {
        for (weight, input, knots) in network.lookups_into(output, groups) {
            fixed.add_lookup(at, weight, input, knots.iter().copied());
        }
    }
    fixed
}
