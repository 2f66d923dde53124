//! `slabnet theory`

use slabnet::{Result, Theory, TheoryOptions};

use crate::output::{json, line, number, table, warn};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// n, the number of rows
    #[arg(long, value_name = "N")]
    rows: u64,
    /// p, the number of input columns
    #[arg(long, value_name = "P")]
    columns: u64,
    /// α, the Hölder smoothness of the true function
    #[arg(long, value_name = "ALPHA")]
    smoothness: f64,
    /// The constant C in N* and N_n [default: 1]
    #[arg(long, value_name = "C")]
    constant: Option<f64>,
    /// δ, the power of log n in the rate; above 1 [default: 1.01]
    #[arg(long)]
    delta: Option<f64>,
    /// The α-Hölder norm of the true function [default: 1]
    #[arg(long, value_name = "NORM")]
    holder_norm: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut options = TheoryOptions::new(args.rows, args.columns, args.smoothness);
    options.constant = args.constant.unwrap_or(options.constant);
    options.delta = args.delta.unwrap_or(options.delta);
    options.holder_norm = args.holder_norm.unwrap_or(options.holder_norm);
    let theory = Theory::new(&options)?;
    theory.warnings.iter().for_each(|warning| warn(warning));
    if args.json {
        return json(&theory);
    }
    let TheoryOptions { rows, columns, smoothness, constant, delta, holder_norm, .. } = options;
    line(&format!(
        "For n = {rows}, p = {columns}, α = {smoothness}, C = {constant}, δ = {delta} and a Hölder norm of {holder_norm}:"
    ))?;
    let figures = [
        ("depth", "L*", theory.depth.to_string()),
        ("width multiplier", "N*", theory.width_multiplier.to_string()),
        ("units in a layer", "12pN*", theory.width.to_string()),
        ("nonzero parameters, at most", "s*", theory.links.to_string()),
        ("parameters", "T", theory.parameters.to_string()),
        ("rate of contraction", "ε_n", theory.rate.to_string()),
        ("its power of n", "−α/(2α+p)", number(theory.rate_exponent)),
        ("approximation bound", "", theory.approximation_bound.to_string()),
        ("ceiling on N", "N_n", theory.width_multiplier_ceiling.to_string()),
        ("ceiling on s", "s_n", theory.links_ceiling.to_string()),
    ];
    table(&[], figures.map(|(name, symbol, value)| vec![name.into(), symbol.into(), value]))
}
