//! `slabnet columns`

use std::path::PathBuf;

use slabnet::{ColumnFinding, Model, Result};

use crate::{
    output::{heading, json, line, table},
    show::{sets, share},
};

/// How many of the columns that are not selected to list, unless all are asked for.
const RUNNERS_UP: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Select columns at this false discovery rate, such as 0.1
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    fdr: Option<f64>,
    /// List every column, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with every column
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::load(&args.model)?;
    let columns = args.fdr.map_or_else(|| Ok(model.columns()), |fdr| model.columns_at(fdr))?;
    if args.json {
        return json(&columns);
    }
    let ranked = columns.ranked();
    let selected = ranked.iter().filter(|column| column.selected).count();
    let shown = if args.all { ranked.len() } else { ranked.len().min(selected + RUNNERS_UP) };
    let row = |column: &&ColumnFinding| {
        let mark = if column.selected { "yes" } else { "" };
        let ColumnFinding { name, inclusion, importance, inclusion_noise, .. } = column;
        let cells =
            [name.clone(), mark.into(), share(*inclusion), share(*importance), share(*inclusion_noise)];
        cells
            .into_iter()
            .chain(column.inclusion_by_target.iter().map(|&it| share(Some(it))))
            .collect::<Vec<_>>()
    };
    let targets =
        model.summary().targets.into_iter().take(ranked.first().map_or(0, |it| it.inclusion_by_target.len()));
    let of_targets: Vec<String> = targets.map(|target| format!("for {}", target.name)).collect();
    let mut header = vec!["column", "selected", "inclusion", "importance", "inclusion_noise"];
    header.extend(of_targets.iter().map(String::as_str));
    table(&header, ranked[..shown].iter().map(row))?;
    if shown < ranked.len() {
        line(&format!("  and {} more, which --all lists", ranked.len() - shown))?;
    }
    if !columns.sets.is_empty() {
        heading("Some columns can stand in for each other, so their own probabilities are approximate.")?;
        sets(&columns.sets)?;
    }
    heading(&format!("A column is selected if {}.", columns.rule))?;
    if let Some(share) = columns.dense_share {
        line(&format!(
            "Share of the prediction's variance from small effects that do not stand out: {share:.2}"
        ))?;
    }
    match columns.expected_false_picks {
        Some(picks) => line(&format!("Expected false picks among the {selected} selected: {picks:.2}")),
        None => Ok(()),
    }
}
