//! What a model is: its settings, its columns, its size and its score.

use serde::Serialize;
use serde_json::{Map, Value};
use slabnet_engine::{
    likelihood::{Heads, Link},
    posterior::diagnostics::mean,
    train::groups,
};

use super::parts::{self, PartSummary};
use crate::{
    encode::{
        Feature, Source,
        targets::{Family, Target},
    },
    metrics::HeldOut,
    model::{CountPosterior, Diagnostics, Model},
    options::{FitOptions, Method, Prior},
    table::Kind,
    words::{counted, short},
};

/// A description of a model. As JSON it is what `slabnet inspect --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// How it was fitted.
    pub method: Method,
    /// The prior over networks.
    pub prior: Prior,
    /// The family of the first target.
    pub family: Family,
    /// What it predicts.
    pub targets: Vec<TargetSummary>,
    /// The rows that it learned from.
    pub rows: usize,
    /// The independent chains that its draws come from.
    pub chains: usize,
    /// The networks that it averages. A closed-form kernel counts as one.
    pub draws: usize,
    /// The networks and each part that may join them, for each target.
    pub parts: Vec<PartSummary>,
    /// The different training rows that it holds, under `--keep-rows`.
    pub kernel_rows: usize,
    /// Nonzero weights and biases per draw, on a path to an output or not.
    pub links_mean: Option<f64>,
    /// The posterior of the width multiplier N, under the paper's prior.
    pub width_posterior: Option<CountPosterior>,
    /// The posterior of the sparsity s, under the paper's prior.
    pub sparsity_posterior: Option<CountPosterior>,
    /// How well the chains agree, for the methods that run Markov chains.
    pub diagnostics: Option<Diagnostics>,
    /// Figures that only some methods have, such as the `objective` and the `gap` of a convex fit.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
    /// The score on rows that the scored draws had not seen, beside two baselines.
    pub held_out: Option<HeldOut>,
    /// For each target that the model predicts clearly worse than a baseline, the warning that says so. These are
    /// also the first of `warnings`.
    pub shortfalls: Vec<String>,
    /// Every column of the training table, in order.
    pub columns: Vec<ColumnSummary>,
    /// The options of the fit.
    pub settings: FitOptions,
    /// What the fit decided about the table.
    pub notices: Vec<String>,
    /// Reasons to doubt the model.
    pub warnings: Vec<String>,
}

/// A column that a model predicts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetSummary {
    /// The column's name.
    pub name: String,
    /// Its likelihood.
    pub family: Family,
    /// Its classes, or none for a number.
    pub labels: Vec<String>,
    /// Where its intervals come from, in words.
    pub intervals: String,
}

/// What a fit made of one column.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// The column's name.
    pub name: String,
    /// One of `input`, `target`, `weight`, `repeats`, `exposure`, `offset`, `event`, `group`, `ignored` and `left out`.
    pub role: &'static str,
    /// What an input was read as.
    pub kind: Option<Kind>,
    /// The range or the categories of an input, or why a column was left out.
    pub details: String,
}

pub(crate) fn summary(model: &Model) -> Summary {
    let draws = model.draws().count();
    let links: f64 = model.draws().map(|draw| draw.links as f64).sum();
    let target = |target: &Target| TargetSummary {
        name: target.name.clone(),
        family: target.family(),
        labels: target.labels().to_vec(),
        intervals: target.interval_source().to_owned(),
    };
    let of_size =
        |sizes| CountPosterior::of(sizes).filter(|_| model.posterior && model.options.prior == Prior::Paper);
    Summary {
        method: model.options.method(),
        prior: model.options.prior,
        family: model.targets[0].family(),
        targets: model.targets.iter().map(target).collect(),
        rows: model.training.rows,
        chains: model.chains.len(),
        draws: draws.max(1),
        parts: parts::summaries(model),
        kernel_rows: model.kernel_rows(),
        links_mean: (draws > 0).then(|| links / draws as f64),
        width_posterior: of_size(model.draws().filter_map(|draw| draw.width_multiplier).collect()),
        sparsity_posterior: of_size(model.draws().map(|draw| draw.links).collect()),
        diagnostics: Diagnostics::of(model),
        facts: model.chains[0].facts.clone().into_iter().chain(group_sd(model)).collect(),
        held_out: model.held_out.clone().map(|HeldOut { rows, model: own, constant, linear, naive }| {
            let [model, constant, linear] = [own, constant, linear].map(|score| score.about(&model.targets));
            HeldOut { rows, model, constant, linear, naive }
        }),
        shortfalls: model.shortfalls.clone(),
        columns: column_summaries(model),
        settings: model.options.clone(),
        notices: model.notices().map(|notice| notice.text).collect(),
        warnings: model.warnings().iter().map(String::from).collect(),
    }
}

/// The posterior mean of the spread of the groups' effects, or a list of those if there are several: for each
/// grouping in turn, those of each group's effects.
fn group_sd(model: &Model) -> Option<(String, Value)> {
    let (heads, mut spreads) = (Heads::new(model.ensemble().heads), Vec::new());
    for (input, head) in
        model.groups().flat_map(|it| heads.iter().map(move |head| (model.span(it).start, head)))
    {
        let unit =
            if head.likelihood.link() == Link::Identity { model.targets[head.target].scale } else { 1.0 };
        for output in head.means {
            let draws = model.draws().map(|draw| groups::spread(&draw.network, input, output).into());
            spreads.push(unit * mean(&draws.collect::<Vec<f64>>()));
        }
    }
    let is_any = !spreads.is_empty();
    is_any.then(|| ("group_sd".into(), if let [only] = spreads[..] { only.into() } else { spreads.into() }))
}

fn column_summaries(model: &Model) -> Vec<ColumnSummary> {
    // Both lists are in the order of the header.
    let (features, groups) = model.encoder.features.split_at(model.groups().start);
    let mut features = features.iter().peekable();
    let mut left_out = model.training.left_out.iter().peekable();
    let summary = |name: &String| {
        let (role, kind, details) = if let Some(feature) = features.next_if(|it| it.name == *name) {
            ("input", Some(feature.kind), details(feature))
        } else if let Some(feature) = groups.iter().find(|it| it.name == *name) {
            ("group", Some(feature.kind), details(feature))
        } else if let Some((_, unusable)) = left_out.next_if(|(other, _)| other == name) {
            ("left out", None, unusable.reason().into())
        } else {
            (role(model, name), None, String::new())
        };
        ColumnSummary { name: name.clone(), role, kind, details }
    };
    model.training.header.iter().map(summary).collect()
}

fn role(model: &Model, name: &String) -> &'static str {
    let FitOptions { targets, weight, repeats, exposure, offset, event, .. } = &model.options;
    let roles = [
        ("target", &targets[..]),
        ("weight", weight.as_slice()),
        ("repeats", repeats.as_slice()),
        ("exposure", exposure.as_slice()),
        ("offset", offset.as_slice()),
        ("event", event.as_slice()),
    ];
    roles.into_iter().find(|(_, names)| names.contains(name)).map_or("ignored", |(role, _)| role)
}

fn details(feature: &Feature) -> String {
    let blanks =
        |share: f64| if share > 0.0 { format!(", {:.1}% blank", 100.0 * share) } else { String::new() };
    match &feature.signals[0].source {
        Source::Number(spread) => {
            let (least, greatest) = spread.range();
            let values = counted(spread.distinct, "value");
            format!("{values} from {} to {}{}", short(least), short(greatest), blanks(spread.blank))
        }
        Source::Time(_, spread) => {
            let name = |source: &Source| if let Source::Time(part, _) = source { part.name() } else { "" };
            let mut parts: Vec<&str> = feature.signals.iter().map(|signal| name(&signal.source)).collect();
            parts.dedup();
            parts.join(", ") + &blanks(spread.blank)
        }
        _ if let Some(text) = &feature.text => {
            format!("read by {}", counted(text.vocabulary.terms(), "term"))
        }
        Source::Score => String::new(),
        Source::Category(levels) => format!("{} categories", levels.known.len() + levels.pooled),
    }
}
