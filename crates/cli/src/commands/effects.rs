//! `slabnet effects`

use std::path::PathBuf;

use slabnet::{ColumnEffect, EffectOptions, Estimate, Model, ResponseEffects, Result};

use super::explain::{RowFlags, Subject};
use crate::output::{self, heading, line, number, table};

/// How many columns and interactions to list, unless columns are named.
const SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Give the curves of just these columns, point by point
    #[arg(long, value_name = "COLS", alias = "column")]
    columns: Vec<String>,
    /// The probability in each credible interval
    #[arg(long, default_value_t = 0.9)]
    level: f64,
    /// The most points on a curve
    #[arg(long, value_name = "N", default_value_t = EffectOptions::default().points)]
    points: usize,
    /// Give curves as ratios to each column's base level, for a family with a log link
    #[arg(long)]
    ratios: bool,
    /// Give instead the derivative of the prediction of each row of DATA by each numeric column, as CSV
    #[arg(long, value_name = "DATA", conflicts_with_all = ["columns", "level", "points", "ratios"])]
    gradients: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten, next_help_heading = "With --gradients")]
    rows: RowFlags,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(data) = &args.gradients {
        return args.rows.answer(&args.model, data, &args.subject, None, Model::gradients);
    }
    args.rows.refuse_without_rows()?;
    let mut options = EffectOptions::default();
    options.target = args.subject.target;
    options.columns = args.columns;
    options.level = args.level;
    options.points = args.points;
    options.ratios = args.ratios;
    options.threads = args.subject.threads;
    let effects = Model::load(&args.model)?.effects(&options)?;
    effects.warnings.iter().for_each(|warning| output::warn(warning));
    if args.subject.json {
        return output::json(&effects);
    }
    for response in &effects.responses {
        shares(response)?;
        let curves =
            if options.columns.is_empty() { SHOWN * usize::from(options.ratios) } else { usize::MAX };
        response.columns.iter().take(curves).try_for_each(curve)?;
        response.columns.iter().take(SHOWN.max(curves)).try_for_each(terms)?;
        line("")?;
    }
    line("Shares are of the variance of the prediction when the columns vary independently.")?;
    if effects.responses[0].columns[0].total.lower.is_some() {
        line(&format!("Brackets hold credible intervals of probability {}.", effects.level))?;
    }
    line("--columns gives a column's curve point by point, and --json gives all of them.")
}

fn shares(response: &ResponseEffects) -> Result<()> {
    let ResponseEffects { target, name, baseline, columns, interactions, .. } = response;
    let share = |estimate: &Estimate| with_interval(estimate, |share| format!("{share:.3}"));
    let subject =
        if name == target { name.clone() } else { format!("the probability that {target} is {name}") };
    line(&format!("Effects on {subject}, whose mean prediction is {}:", number(*baseline)))?;
    let row = |column: &ColumnEffect| {
        let slope = column.slope.map(|slope| with_interval(&slope, number)).unwrap_or_default();
        vec![column.name.clone(), share(&column.first_order), share(&column.total), slope, sparkline(column)]
    };
    table(
        &["column", "share alone", "total share", "mean slope", "curve"],
        columns.iter().take(SHOWN).map(row),
    )?;
    if columns.len() > SHOWN {
        line(&format!("  and {} more", columns.len() - SHOWN))?;
    }
    if interactions.is_empty() {
        return heading("No pair of columns interacts by as much as 0.001 of the variance.");
    }
    heading("The strongest interactions:")?;
    table(&[], interactions.iter().take(SHOWN / 4).map(|it| vec![it.columns.join(" × "), share(&it.share)]))
}

fn curve(column: &ColumnEffect) -> Result<()> {
    if column.curve.is_empty() {
        let unused = || heading(&format!("No draw uses {}.", column.name));
        return if column.terms.is_empty() { unused() } else { Ok(()) };
    }
    line("")?;
    let rows = column.curve.iter().map(|point| {
        let Estimate { mean, lower, upper, .. } = point.effect;
        let label = if point.label.is_empty() { "(blank)".into() } else { point.label.clone() };
        [label]
            .into_iter()
            .chain([Some(mean), lower, upper].map(|it| it.map(number).unwrap_or_default()))
            .collect()
    });
    let title = column.base.as_ref().map_or("effect".into(), |base| format!("ratio to {base:?}"));
    table(&[&column.name, &title, "lower", "upper"], rows)
}

fn terms(column: &ColumnEffect) -> Result<()> {
    if column.terms.is_empty() {
        return Ok(());
    }
    heading(&format!("The terms of {} that raise and lower it most:", column.name))?;
    table(&[], column.terms.iter().map(|it| vec![it.term.clone(), number(it.effect)]))
}

fn with_interval(estimate: &Estimate, spell: impl Fn(f64) -> String) -> String {
    match estimate.lower.zip(estimate.upper) {
        Some((lower, upper)) => format!("{} [{}, {}]", spell(estimate.mean), spell(lower), spell(upper)),
        None => spell(estimate.mean),
    }
}

/// The shape of the curve of a column that matters, from its least value to its greatest.
fn sparkline(column: &ColumnEffect) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const WIDTH: usize = 12;
    let points: Vec<(f64, f64)> =
        column.curve.iter().filter_map(|it| Some((it.value?, it.effect.mean))).collect();
    let ([(first, _), .., (last, _)], 0.0005..) = (&points[..], column.first_order.mean) else {
        return String::new();
    };
    let (low, high) =
        points.iter().fold((f64::MAX, f64::MIN), |ends, it| (ends.0.min(it.1), ends.1.max(it.1)));
    let bar = |step: usize| {
        let at = first + (last - first) * step as f64 / (WIDTH - 1) as f64;
        let after = points.partition_point(|point| point.0 < at).clamp(1, points.len() - 1);
        let ((x0, y0), (x1, y1)) = (points[after - 1], points[after]);
        let height = y0 + (y1 - y0) * (at - x0) / (x1 - x0);
        BARS[(((height - low) / (high - low) * 8.0) as usize).min(7)]
    };
    (0..WIDTH).map(bar).collect()
}
