//! `slabnet contrast`

use std::path::PathBuf;

use slabnet::{Change, Contrast, ContrastOptions, Model, Result, Table};

use super::explain::Subject;
use crate::{
    flags::ReadFlags,
    output::{self, number},
    sheet::{Destination, Sheet},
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
    /// Write the change in each row, as CSV
    #[arg(long, group = "table")]
    rows: bool,
    /// Write the mean change for each value of this column, as CSV
    #[arg(long, value_name = "COL", group = "table")]
    by: Option<String>,
    /// Where to write that CSV [default: standard output]
    #[arg(long, short, value_name = "FILE", requires = "table", conflicts_with = "json")]
    out: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let destination = Destination::new(args.out.as_deref(), &[&args.model, &args.data])?;
    let model = Model::load(&args.model)?;
    let mut reading = model.labelled_read_options(args.read.options());
    reading.verbatim.extend(args.by.clone());
    let table = Table::read(&args.data, &reading)?;
    table.notices().iter().for_each(|notice| output::note(notice));
    let mut options = ContrastOptions::new(args.column, &args.from, &args.to);
    (options.target, options.level, options.threads) =
        (args.subject.target, args.level, args.subject.threads);
    (options.rows, options.by) = (args.rows, args.by);
    let found = model.contrast(&table, &options)?;
    found.warnings.iter().for_each(|warning| output::warn(warning));
    output::note(&found.note);
    if args.subject.json {
        return output::json(&found);
    }
    let csv = (options.rows || options.by.is_some()).then(|| sheet(&found, options.by).csv()).transpose()?;
    let Contrast { column, target, class, rows, difference, lower, upper, level, .. } = found;
    let subject = class
        .map_or(format!("the predicted {target}"), |it| format!("the probability that {target} is {it}"));
    // Narrowing drops the digits that the product gains from rounding.
    let percent = (100.0 * level) as f32;
    let interval = |(lower, upper)| format!(" ({percent}% interval: {} to {})", number(lower), number(upper));
    let sentence = format!(
        "With {column} at {} in place of {}, {subject} changes by {}{}, on average over {rows} {}.",
        args.to,
        args.from,
        number(difference),
        lower.zip(upper).map(interval).unwrap_or_default(),
        if rows == 1 { "row" } else { "rows" }
    );
    let Some(csv) = csv else { return output::line(&sentence) };
    output::note(&sentence);
    destination.write(&csv)
}

/// A row for each value of the column `by`, or else for each row.
fn sheet(found: &Contrast, by: Option<String>) -> Sheet {
    let changes: Vec<Change> =
        found.groups.iter().map(|it| it.change).chain(found.each_row.iter().copied()).collect();
    let mut sheet = Sheet::new(changes.len(), by.iter());
    if let Some(by) = by {
        sheet.text(by, found.groups.iter().map(|group| group.name.clone()).collect());
        let name = sheet.unused("rows");
        sheet.numbers(name, found.groups.iter().map(|group| group.rows as f64).collect());
    }
    for (at, name) in ["difference", "lower", "upper"].into_iter().enumerate() {
        let cells =
            changes.iter().map(|it| [Some(it.difference), it.lower, it.upper][at].unwrap_or(f64::NAN));
        let name = sheet.unused(name);
        sheet.numbers(name, cells.collect());
    }
    sheet
}
