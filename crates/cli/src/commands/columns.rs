//! `slabnet columns`

use std::path::PathBuf;

use slabnet::{ColumnFinding, Model, Result};

use crate::{
    output::{heading, json, line, table},
    show::{ranked, share},
};

/// How many of the columns that are not selected to list, unless all are asked for.
const RUNNERS_UP: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// List every column, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with every column
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let columns = Model::load(&args.model)?.columns();
    if args.json {
        return json(&columns);
    }
    let ranked = ranked(&columns);
    let selected = ranked.iter().filter(|column| column.selected).count();
    let shown = if args.all { ranked.len() } else { ranked.len().min(selected + RUNNERS_UP) };
    let row = |column: &&ColumnFinding| {
        let mark = if column.selected { "yes" } else { "" };
        let ColumnFinding { name, inclusion, importance, inclusion_noise, .. } = column;
        vec![name.clone(), mark.into(), share(*inclusion), share(*importance), share(*inclusion_noise)]
    };
    table(
        &["column", "selected", "inclusion", "importance", "inclusion_noise"],
        ranked[..shown].iter().map(row),
    )?;
    if shown < ranked.len() {
        line(&format!("  and {} more, which --all lists", ranked.len() - shown))?;
    }
    heading(&format!("A column is selected if {}.", columns.rule))?;
    match columns.expected_false_picks {
        Some(picks) => line(&format!("Expected false picks among the {selected} selected: {picks:.2}")),
        None => Ok(()),
    }
}
