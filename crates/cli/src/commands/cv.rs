//! `slabnet cv`

use std::path::PathBuf;

use slabnet::{CvOptions, Result, Table, cross_validate_watched};

use crate::{
    flags::{FitFlags, ReadFlags},
    output::{self, number},
    progress::Display,
    show,
};

#[derive(clap::Args)]
pub struct Args {
    /// The table: delimited text, an Excel workbook or Parquet. `-` is standard input
    data: PathBuf,
    /// How many folds, and so how many fits
    #[arg(long, value_name = "N", default_value_t = CvOptions::default().folds)]
    folds: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    // Every method takes --group and --order here, if only for its folds.
    let mut fit = args.fit.unchecked()?;
    let (group, order) = (std::mem::take(&mut fit.group), fit.order.take());
    fit.check()?;
    fit.order = order;
    let mut reading = fit.read_options(args.read.options());
    // As numbers, long identifiers would lose the digits that tell them apart.
    reading
        .verbatim
        .extend(group.iter().flat_map(|names| names.split(',').chain([&**names])).map(String::from));
    fit.group = group;
    let table = Table::read(&args.data, &reading)?;
    let mut options = CvOptions::default();
    options.folds = args.folds;
    let found = {
        let mut display = Display::new();
        cross_validate_watched(&table, &fit, &options, |progress| display.update(progress))?
    };
    for (fold, score) in (1..).zip(&found.folds) {
        score.warnings.iter().for_each(|warning| output::warn(&format!("fold {fold}: {warning}")));
    }
    if args.json {
        return output::json(&found);
    }
    for (target, own) in found.score.by_target().iter().enumerate() {
        show::score_heading("Cross-validated score", own, target)?;
        let errors = found.standard_errors(target);
        let row = |(name, value): (&str, f64)| {
            vec![
                show::metric_name(own, name),
                number(value),
                errors.get(name).copied().map(number).unwrap_or_default(),
            ]
        };
        output::table(&["", "all folds", "standard error"], own.metrics().into_iter().map(row))?;
        show::scores(
            "fold",
            (1..).zip(&found.folds).map(|(fold, score)| (format!("{fold}"), score)),
            target,
        )?;
    }
    Ok(())
}
