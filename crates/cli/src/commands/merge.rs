//! `slabnet merge`

use std::path::{Path, PathBuf};

use slabnet::{Model, Result};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Models of the same table, each fitted with its own --seed
    #[arg(required = true, num_args = 2..)]
    models: Vec<PathBuf>,
    /// Where to save the merged model
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,
    /// Print what `inspect --json` prints
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let paths: Vec<&Path> = args.models.iter().map(PathBuf::as_path).collect();
    let file = output::binary_file(&args.out, &paths, args.json)?;
    let model = Model::merge(paths.iter().map(Model::load).collect::<Result<Vec<_>>>()?)?;
    file.save(&model.to_bytes()?)?;
    model.held_rows().inspect(|notice| output::note(notice));
    let summary = model.summary();
    if args.json {
        return output::json(&summary);
    }
    output::line(&format!(
        "Saved {}, with {} draws from {} chains",
        args.out.display(),
        summary.draws,
        summary.chains
    ))
}
