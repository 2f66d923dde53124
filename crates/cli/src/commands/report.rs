//! `slabnet report`

use std::path::PathBuf;

use slabnet::{Model, ReportOptions, Result, Table};

use crate::{flags::ReadFlags, output, sheet::Destination};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Rows with their targets, best ones that the model has not seen. `-` is standard input
    data: PathBuf,
    /// Where to write the page. `-` is standard output [default: MODEL with the extension .html]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The page's heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let path = args.out.unwrap_or_else(|| args.model.with_extension("html"));
    let destination = Destination::new(Some(&path), &[&args.model, &args.data])?;
    let model = Model::load(&args.model)?;
    let table = Table::read(&args.data, &model.labelled_read_options(args.read.options()))?;
    table.notices().iter().for_each(|notice| output::note(notice));
    let mut options = ReportOptions::default();
    options.title = args.title;
    options.threads = args.threads;
    destination.write(model.report(&table, &options)?.as_bytes())?;
    if path.as_os_str() == "-" { Ok(()) } else { output::line(&format!("Wrote {}.", path.display())) }
}
