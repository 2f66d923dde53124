//! The terms of a model's formula, and how much each counts.

use serde::Serialize;

use crate::model::Model;

/// The networks, or a part that may join them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartSummary {
    /// One of `networks`, `kernel`, `neighbours`, `ridge` and `naive Bayes`.
    pub name: String,
    /// The target that it is for.
    pub target: String,
    /// Its mean weight over the draws and summed over its channels, unless it was left out. A kernel with a weight of 0
    /// still takes over far from the training rows.
    pub weight: Option<f64>,
    /// Why it was left out.
    pub reason: Option<String>,
}

pub(super) fn summaries(model: &Model) -> Vec<PartSummary> {
    let (ensemble, mut all) = (model.ensemble(), Vec::<PartSummary>::new());
    for (head, target) in model.targets.iter().enumerate() {
        // A merged model has a formula for each fit, and older files have none where the networks stand alone.
        let mut add = |name: &str, weight: Option<f64>, reason: Option<&String>| {
            if !all.iter().any(|it| it.name == name && it.target == target.name) {
                all.push(PartSummary {
                    name: name.into(),
                    target: target.name.clone(),
                    weight,
                    reason: reason.cloned(),
                });
            } else if let Some((own, weight)) = all.iter_mut().rfind(|it| it.name == name).zip(weight) {
                (own.weight, own.reason) = (Some(own.weight.unwrap_or(0.0) + weight), None);
            }
        };
        add("networks", Some(1.0), None);
        for formula in ensemble.formulas() {
            let (stack, share) = (&formula.stacks[head], formula.draws as f64 / ensemble.draws() as f64);
            let weights = stack.mean_weights();
            add("networks", Some(share * f64::from(weights.own - 1.0)), None);
            for (at, part) in stack.parts.iter().enumerate() {
                add(
                    &part.name,
                    Some(stack.factors(&weights, at).map(|[near, _]| share * f64::from(near)).sum()),
                    None,
                );
            }
            stack.left_out.iter().for_each(|[name, reason]| add(name, None, Some(reason)));
        }
    }
    all
}
