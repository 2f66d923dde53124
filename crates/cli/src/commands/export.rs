//! `slabnet export`

use std::path::PathBuf;

use slabnet::{ExportLoss, ExportOptions, Model, Result};

use crate::output::{self, heading, json, line, number, table};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Where to write the ONNX file. `-` is standard output [default: MODEL with the extension .onnx]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep at most this many draws, for a smaller and faster file, and say what that costs
    #[arg(long, value_name = "N")]
    max_draws: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let path = args.out.unwrap_or_else(|| args.model.with_extension("onnx"));
    let file = output::binary_file(&path, &[&args.model], args.json)?;
    let mut options = ExportOptions::default();
    options.max_draws = args.max_draws;
    let export = Model::load(&args.model)?.export(&options)?;
    file.save(&export.onnx)?;
    export.warnings.iter().for_each(|warning| output::warn(warning));
    if args.json {
        return json(&export);
    }
    let (kilobytes, draws, total) = (export.onnx.len().div_ceil(1000), export.draws, export.total_draws);
    line(&format!("Wrote {} ({kilobytes} kB) with {draws} of {total} draws.", path.display()))?;
    line(&format!("It has one input for each column, and the outputs {}.", export.outputs.join(", ")))?;
    if export.losses.is_empty() {
        return Ok(());
    }
    print_losses(
        "The loss from leaving draws out, as differences from the whole model on typical rows:",
        &export.losses,
    )
}

pub fn print_losses(title: &str, losses: &[ExportLoss]) -> Result<()> {
    heading(title)?;
    let row = |loss: &ExportLoss| {
        [loss.output.clone()].into_iter().chain([loss.rms, loss.largest, loss.sd].map(number)).collect()
    };
    table(&["output", "rms", "largest", "sd of the output"], losses.iter().map(row))
}
