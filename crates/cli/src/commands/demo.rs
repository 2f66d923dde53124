//! `slabnet demo`

use std::path::PathBuf;

use serde::Serialize;
use slabnet::{ColumnFinding, Columns, Demo, FitOptions, Model, Result, Summary};

use crate::{
    interrupt,
    output::{self, heading, json, line, table},
    progress::Display,
    show::{self, share},
};

/// How many decoys to list after the columns that matter or were selected.
const DECOYS_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Also save the table as CSV, to try the other commands on
    #[arg(long, value_name = "FILE")]
    save_table: Option<PathBuf>,
    /// quick, standard or thorough
    #[arg(long, default_value = "standard")]
    effort: String,
    /// The seed of the table and of the fit
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Outcome {
    model: Summary,
    #[serde(flatten)]
    found: Columns,
    truth: Vec<&'static str>,
}

pub fn run(args: Args) -> Result<()> {
    let demo = Demo::new(args.seed)?;
    let mut options = FitOptions::new(demo.target);
    options.set("effort", &args.effort)?;
    (options.seed, options.threads) = (args.seed, args.threads);
    if let Some(path) = &args.save_table {
        let mut file = output::file(path, &[], args.json)?;
        demo.write_csv(&mut file)?;
        file.commit()?;
    }
    let model = {
        let mut display = Display::new();
        Model::fit_watched(&demo.table, &options, |progress| display.update(progress))?
    };
    interrupt::check("interrupted")?;
    let truth = demo.truth.iter().map(|(name, _)| *name).collect();
    let outcome = Outcome { model: model.summary(), found: model.columns(), truth };
    if args.json { json(&outcome) } else { describe(&demo, &outcome) }
}

fn describe(demo: &Demo, Outcome { model, found, truth }: &Outcome) -> Result<()> {
    let decoys = found.columns.len() - truth.len();
    line(&format!("Simulated houses: {} columns decide the price, and {decoys} are decoys.", truth.len()))?;
    show::headline(model)?;
    show::held_out(model)?;
    line(&format!("The noise alone gives an rmse of about {}.", demo.noise))?;

    let effect =
        |column: &ColumnFinding| demo.truth.iter().find(|(name, _)| *name == column.name).map(|it| it.1);
    let (mut listed, rest): (Vec<_>, Vec<_>) =
        found.ranked().into_iter().partition(|column| column.selected || effect(column).is_some());
    listed.extend(rest.iter().take(DECOYS_SHOWN));
    let row = |column: &&ColumnFinding| {
        let (mark, effect) = (if column.selected { "yes" } else { "" }, effect(column).unwrap_or("decoy"));
        vec![
            column.name.clone(),
            mark.into(),
            share(column.inclusion),
            share(column.importance),
            effect.into(),
        ]
    };
    heading("What it found, beside the truth:")?;
    table(&["column", "selected", "inclusion", "importance", "truth"], listed.iter().map(row))?;
    let (hits, misses): (Vec<&ColumnFinding>, Vec<_>) =
        found.columns.iter().filter(|column| column.selected).partition(|column| effect(column).is_some());
    let (hits, misses) = (hits.len(), misses.len());
    line(&format!(
        "It selected {hits} of the {} true columns and {misses} of the {decoys} decoys.",
        truth.len()
    ))?;
    heading("Next, on a table of yours: slabnet fit FILE --target COLUMN")
}
