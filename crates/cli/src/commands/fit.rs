//! `slabnet fit`

use std::path::{Path, PathBuf};

use slabnet::{Model, Result, Table};

use crate::{
    flags::{FitFlags, ReadFlags},
    interrupt, output,
    progress::Display,
    show,
};

#[derive(clap::Args)]
pub struct Args {
    /// The table: delimited text, an Excel workbook, or Parquet as a file or a folder. `-` is standard input
    data: PathBuf,
    /// Where to save the model. `-` is standard output [default: DATA with the ending .slab]
    #[arg(long, short, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Print what `inspect --json` prints
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let options = args.fit.options()?;
    let path = args.out.unwrap_or_else(|| default_path(&args.data));
    let file = output::binary_file(&path, &[&args.data], args.json)?;
    let table = Table::read(&args.data, &options.read_options(args.read.options()))?;
    let model = {
        let mut display = Display::new();
        Model::fit_consuming(table, &options, |progress| display.update(progress))?
    };
    file.save(&model.to_bytes()?)?;
    let shown = if args.json { show::as_inspected(&model) } else { describe(&model, &path) };
    interrupt::check(&format!("interrupted; the draws so far are saved in {}", path.display())).and(shown)
}

fn describe(model: &Model, path: &Path) -> Result<()> {
    let summary = model.summary();
    show::headline(&summary)?;
    show::held_out(&summary)?;
    show::selected(&model.columns())?;
    output::line(&format!("Saved {}", path.display()))
}

fn default_path(data: &Path) -> PathBuf {
    // Standard input, a pipe and a missing file have no folder to save beside.
    if !(data.is_file() || data.is_dir() && data.file_name().is_some()) || data.starts_with("/dev") {
        return "model.slab".into();
    }
    let is_packed = data.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    if is_packed { data.with_extension("").with_extension("slab") } else { data.with_extension("slab") }
}
