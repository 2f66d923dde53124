//! `slabnet explain`, and what it shares with the gradients of `slabnet effects`.

use std::path::{Path, PathBuf};

use slabnet::{Column, Error, ErrorKind, ExplainOptions, Explanations, Model, Result, Table};

use crate::{
    flags::ReadFlags,
    output,
    sheet::{Destination, Sheet},
};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// The rows to explain. Columns are matched by name. `-` is standard input
    data: PathBuf,
    /// More passes take longer and share out interactions more exactly [default: 2, or 1 for a large model]
    #[arg(long, value_name = "N")]
    passes: Option<usize>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    rows: RowFlags,
}

/// What an answer is about, and how to give it.
#[derive(clap::Args)]
pub struct Subject {
    /// Which of several targets, or which class's probability
    #[arg(long, visible_alias = "class", value_name = "NAME", allow_hyphen_values = true)]
    pub target: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

/// The flags of an answer for each row.
#[derive(clap::Args)]
pub struct RowFlags {
    /// Where to write the CSV [default: standard output]
    #[arg(long, short, value_name = "FILE", conflicts_with = "json")]
    out: Option<PathBuf>,
    /// Copy these columns of DATA to the output
    #[arg(long, value_name = "COLS", conflicts_with = "json")]
    carry: Vec<String>,
    /// Leave out the posterior standard deviations
    #[arg(long)]
    mean_only: bool,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    args.rows.answer(&args.model, &args.data, &args.subject, args.passes, Model::explain)
}

impl RowFlags {
    /// Prints what `ask` says of each row of `data`.
    pub fn answer(
        &self,
        model: &Path,
        data: &Path,
        subject: &Subject,
        passes: Option<usize>,
        ask: fn(&Model, &Table, &ExplainOptions) -> Result<Explanations>,
    ) -> Result<()> {
        let destination = Destination::new(self.out.as_deref(), &[model, data])?;
        let model = Model::load(model)?;
        let mut reading = model.read_options(self.read.options());
        reading.verbatim.extend(self.carry.iter().cloned());
        let table = Table::read(data, &reading)?;
        table.notices().iter().for_each(|notice| output::note(notice));
        let carried = table.resolve(&self.carry)?;
        let carried = carried.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;

        let mut options = ExplainOptions::default();
        options.target.clone_from(&subject.target);
        options.spread = !self.mean_only;
        options.passes = passes;
        options.threads = subject.threads;
        let answer = ask(&model, &table, &options)?;
        answer.warnings.iter().for_each(|warning| output::warn(warning));
        if subject.json { output::json(&answer) } else { destination.write(&sheet(answer, &carried).csv()?) }
    }

    /// Fails if a flag was given that would have no effect.
    pub fn refuse_without_rows(&self) -> Result<()> {
        if self.out.is_some() || !self.carry.is_empty() || self.mean_only {
            return Err(Error::new(ErrorKind::Input, "--out, --carry and --mean-only go with --gradients"));
        }
        Ok(())
    }
}

/// The columns' figures keep the columns' own names, so it is any other name that gives way.
fn sheet(answer: Explanations, carried: &[&Column]) -> Sheet {
    let mut sheet = Sheet::new(answer.prediction.len(), answer.columns.iter().map(|column| &column.name));
    for column in carried {
        let name = sheet.unused(column.name());
        sheet.text(name, (0..column.rows()).map(|row| column.cell(row).into_owned()).collect());
    }
    let [class, prediction, baseline] = ["class", "prediction", "baseline"].map(|name| sheet.unused(name));
    if !answer.class.is_empty() {
        sheet.text(class, answer.class);
    }
    sheet.numbers(prediction, answer.prediction);
    if !answer.baseline.is_empty() {
        sheet.numbers(baseline, answer.baseline);
    }
    let mut spreads = Vec::new();
    for column in answer.columns {
        spreads.push((sheet.unused(&format!("sd_{}", column.name)), column.sd));
        sheet.numbers(column.name, column.mean);
    }
    spreads.into_iter().filter(|(_, sds)| !sds.is_empty()).for_each(|(name, sds)| sheet.numbers(name, sds));
    sheet
}
