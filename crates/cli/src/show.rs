//! The parts of a model that several commands print.

use slabnet::{ColumnSet, Columns, Result, Score, Summary};

use crate::output::{heading, line, number, table};

/// One line on what was fitted, after any warning that a baseline does better.
pub fn headline(summary: &Summary) -> Result<()> {
    summary.shortfalls.iter().try_for_each(|shortfall| line(&format!("Warning: {shortfall}.")))?;
    let targets: Vec<String> =
        summary.targets.iter().map(|it| format!("{} ({})", it.name, it.family)).collect();
    let inputs = summary.columns.iter().filter(|column| column.role == "input").count();
    let columns = if inputs == 1 { "column" } else { "columns" };
    line(&format!("A model of {} from {} rows and {inputs} {columns}.", targets.join(", "), summary.rows))
}

/// The held-out score beside the baselines.
pub fn held_out(summary: &Summary) -> Result<()> {
    let Some(held_out) = &summary.held_out else { return heading("This fit has no held-out score.") };
    let sides: Vec<&Score> =
        [&held_out.model, &held_out.linear, &held_out.constant].into_iter().chain(&held_out.naive).collect();
    if held_out.model.targets.is_empty() {
        let unseen = match &summary.settings {
            settings if settings.order.is_some() => "of the latest times, from fits to the rows before them",
            settings if !settings.group.is_empty() => "in whole groups, from draws that had not seen those",
            _ => "from draws that had not seen them",
        };
        heading(&format!("Score on {} held-out rows, {unseen}:", held_out.rows))?;
        return comparison(&sides);
    }
    for (position, target) in summary.targets.iter().enumerate() {
        heading(&format!("Score for {} on {} held-out rows:", target.name, held_out.rows))?;
        comparison(&sides.iter().map(|side| side.targets.get(position).unwrap_or(side)).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn comparison(sides: &[&Score]) -> Result<()> {
    let row = |(name, _): (&str, f64)| {
        [metric_name(sides[0], name)].into_iter().chain(sides.iter().map(|side| metric(side, name))).collect()
    };
    table(
        &["", "slabnet", "linear", "constant", "naive"][..=sides.len()],
        sides[0].metrics().into_iter().map(row),
    )
}

/// The line above the score of the target at position `target`.
pub fn score_heading(title: &str, score: &Score, target: usize) -> Result<()> {
    let about = score.name.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
    let text = format!("{title}{about} on {} {}:", score.rows, if score.rows == 1 { "row" } else { "rows" });
    if target == 0 { line(&text) } else { heading(&text) }
}

/// A table with a row for each named score of the target at position `target`.
pub fn scores<'a>(
    corner: &str,
    scores: impl Iterator<Item = (String, &'a Score)>,
    target: usize,
) -> Result<()> {
    let scores: Vec<(String, &Score)> =
        scores.map(|(name, score)| (name, &score.by_target()[target])).collect();
    let fullest = scores.iter().map(|(_, score)| score.metrics()).max_by_key(Vec::len).unwrap_or_default();
    let names: Vec<&str> = fullest.into_iter().map(|(name, _)| name).collect();
    let row = |(name, score): (String, &Score)| {
        [name, score.rows.to_string()]
            .into_iter()
            .chain(names.iter().map(|name| metric(score, name)))
            .collect()
    };
    line("")?;
    table(&[&[corner, "rows"], &names[..]].concat(), scores.into_iter().map(row))
}

/// What to call the figure `name` of `score`. One that is about a single class says which.
pub fn metric_name(score: &Score, name: &str) -> String {
    let positive = score.positive.as_ref().filter(|_| name == "average_precision");
    positive.map_or(name.into(), |class| format!("{name} of {class}"))
}

/// The figure called `name`, or nothing.
fn metric(score: &Score, name: &str) -> String {
    score.metrics().into_iter().find(|metric| metric.0 == name).map(|it| number(it.1)).unwrap_or_default()
}

/// A share to three places, or nothing.
pub fn share(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.3}")).unwrap_or_default()
}

/// One line that names the selected columns.
pub fn selected(columns: &Columns) -> Result<()> {
    const SHOWN: usize = 12;
    let names: Vec<&str> =
        columns.ranked().into_iter().filter(|it| it.selected).map(|it| &*it.name).collect();
    let list = match names.len() {
        0 => String::new(),
        1..=SHOWN => format!(": {}", names.join(", ")),
        _ => format!(": {}, ...", names[..SHOWN].join(", ")),
    };
    heading(&format!("Selected {} of {} columns{list}", names.len(), columns.columns.len()))?;
    sets(&columns.sets[..columns.sets.len().min(SHOWN / 4)])
}

/// One line for each set of columns that can stand in for each other.
pub fn sets(sets: &[ColumnSet]) -> Result<()> {
    sets.iter().try_for_each(|ColumnSet { columns, probability, correlation, .. }| {
        let figures = format!("probability {probability:.3}, correlation {correlation:.3}");
        line(&format!("At least one of these matters: {} ({figures})", columns.join(", ")))
    })
}

/// Prints what `inspect --json` prints for the file of `model`, which lacks the cells that its messages quoted.
pub fn as_inspected(model: &slabnet::Model) -> Result<()> {
    crate::output::json(&slabnet::Model::from_bytes(&model.to_bytes()?)?.summary())
}
