//! `slabnet contrast`

use std::path::PathBuf;

use slabnet::{Contrast, ContrastOptions, Model, Result, Table};

use super::explain::Subject;
use crate::{
    flags::ReadFlags,
    output::{self, number},
};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved, best with `--keep COL`
    model: PathBuf,
    /// The rows to average over. Columns are matched by name. `-` is standard input
    data: PathBuf,
    /// The column to change
    #[arg(long, value_name = "COL")]
    column: String,
    /// The value that it starts from
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    from: String,
    /// The value that it goes to
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    to: String,
    /// The probability in the credible interval
    #[arg(long, default_value_t = 0.9)]
    level: f64,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::load(&args.model)?;
    let table = Table::read(&args.data, &model.labelled_read_options(args.read.options()))?;
    table.notices().iter().for_each(|notice| output::note(notice));
    let mut options = ContrastOptions::new(args.column, &args.from, &args.to);
    (options.target, options.level, options.threads) =
        (args.subject.target, args.level, args.subject.threads);
    let found = model.contrast(&table, &options)?;
    found.warnings.iter().for_each(|warning| output::warn(warning));
    output::note(&found.note);
    if args.subject.json {
        return output::json(&found);
    }
    let Contrast { column, target, class, rows, difference, lower, upper, level, .. } = found;
    let subject = class
        .map_or(format!("the predicted {target}"), |it| format!("the probability that {target} is {it}"));
    // Narrowing drops the digits that the product gains from rounding.
    let percent = (100.0 * level) as f32;
    let interval = |(lower, upper)| format!(" ({percent}% interval: {} to {})", number(lower), number(upper));
    output::line(&format!(
        "With {column} at {} in place of {}, {subject} changes by {}{}, on average over {rows} {}.",
        args.to,
        args.from,
        number(difference),
        lower.zip(upper).map(interval).unwrap_or_default(),
        if rows == 1 { "row" } else { "rows" }
    ))
}
