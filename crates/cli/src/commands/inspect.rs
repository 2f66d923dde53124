//! `slabnet inspect`

use std::path::PathBuf;

use serde_json::Value;
use slabnet::{ColumnSummary, CountPosterior, Diagnostics, Model, PartSummary, Result, Summary};

use crate::{
    output::{heading, json, line, number, table},
    show,
};

/// How many columns to list, unless all are asked for.
const MOST_COLUMNS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// List every column, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let summary = Model::load(&args.model)?.summary();
    if args.json {
        return json(&summary);
    }
    show::headline(&summary)?;
    heading("Settings:")?;
    table(&[], settings(&summary))?;
    heading("Size:")?;
    table(&[], size(&summary))?;
    heading("Parts, each with its weight or why it was left out:")?;
    table(&[], summary.parts.iter().map(|it| part(it, summary.targets.len() > 1)))?;
    if let Some(diagnostics) = &summary.diagnostics {
        heading("Agreement between chains:")?;
        table(&[], agreement(diagnostics))?;
    }
    show::held_out(&summary)?;
    heading("Columns:")?;
    let shown = if args.all { summary.columns.len() } else { summary.columns.len().min(MOST_COLUMNS) };
    table(&[], summary.columns[..shown].iter().map(column))?;
    if shown < summary.columns.len() {
        line(&format!("  and {} more, which --all lists", summary.columns.len() - shown))?;
    }
    for (title, remarks) in [("Notes:", &summary.notices), ("Warnings:", &summary.warnings)] {
        if !remarks.is_empty() {
            heading(title)?;
            remarks.iter().try_for_each(|remark| line(&format!("  {remark}")))?;
        }
    }
    Ok(())
}

/// Every option that has a value, and where the intervals come from.
fn settings(summary: &Summary) -> Vec<Vec<String>> {
    let Ok(Value::Object(settings)) = serde_json::to_value(&summary.settings) else { return Vec::new() };
    let given = settings.iter().filter_map(|(name, value)| {
        let text = Some(plain(value)).filter(|text| !text.is_empty() && *value != Value::Bool(false))?;
        Some(vec![name.replace('_', "-"), text])
    });
    let numeric = summary.targets.first().filter(|target| target.labels.is_empty());
    given.chain(numeric.map(|target| vec!["intervals".into(), target.intervals.clone()])).collect()
}

fn size(summary: &Summary) -> Vec<Vec<String>> {
    let counts = [("chains", summary.chains.to_string()), ("draws", summary.draws.to_string())];
    let links = summary.links_mean.map(|links| ("links per draw", number(links)));
    let facts = summary.facts.iter().map(|(name, value)| (name.as_str(), plain(value)));
    let posteriors = [("width N", &summary.width_posterior), ("sparsity s", &summary.sparsity_posterior)];
    let posteriors = posteriors.into_iter().filter_map(|(name, it)| Some((name, posterior(it.as_ref()?))));
    counts
        .into_iter()
        .chain(links)
        .chain(posteriors)
        .chain(facts)
        .map(|(name, value)| vec![name.to_owned(), value])
        .collect()
}

fn part(part: &PartSummary, names_target: bool) -> Vec<String> {
    let name = if names_target { format!("{} of {}", part.name, part.target) } else { part.name.clone() };
    vec![name, part.weight.map(|it| format!("{it:.2}")).or(part.reason.clone()).unwrap_or_default()]
}

fn posterior(posterior: &CountPosterior) -> String {
    let CountPosterior { mean, lower, median, upper, probabilities, .. } = posterior;
    if (1..=5).contains(&probabilities.len()) {
        let each =
            probabilities.iter().map(|(value, chance)| format!("{value} with probability {chance:.3}"));
        return each.collect::<Vec<_>>().join(", ");
    }
    format!("mean {}, median {median}, 90% from {lower} to {upper}", number(*mean))
}

fn agreement(diagnostics: &Diagnostics) -> Vec<Vec<String>> {
    let figures = [
        ("R-hat of a prediction, median", Some(diagnostics.r_hat)),
        ("R-hat of a prediction, largest", Some(diagnostics.r_hat_max)),
        ("effective draws, bulk", Some(diagnostics.ess_bulk)),
        ("effective draws, tail", Some(diagnostics.ess_tail)),
        ("Monte Carlo error of a prediction", diagnostics.prediction_error),
        ("Monte Carlo error of an inclusion, largest", diagnostics.inclusion_error),
    ];
    let figures = figures.into_iter().filter_map(|(name, value)| Some(vec![name.into(), number(value?)]));
    figures.chain([vec!["disputed columns".into(), diagnostics.disputed_columns.len().to_string()]]).collect()
}

fn column(column: &ColumnSummary) -> Vec<String> {
    let role = column.kind.map_or(column.role.into(), |kind| format!("{kind:?}").to_lowercase());
    vec![column.name.clone(), role, column.details.clone()]
}

/// A JSON value as a person would write it.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(real) if real.is_f64() => real.as_f64().map(number).unwrap_or_default(),
        Value::Array(values) => values.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
