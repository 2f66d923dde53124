//! `slabnet compact`

use std::path::PathBuf;

use slabnet::{CompactOptions, Model, Result, Table};

use super::export::print_losses;
use crate::{flags::ReadFlags, output, show};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Rows like those to be predicted, such as the training table. They need no target
    data: PathBuf,
    /// Where to save the compact model
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,
    /// One seed gives one model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print what `inspect --json` prints
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let file = output::binary_file(&args.out, &[&args.model, &args.data], args.json)?;
    let model = Model::load(&args.model)?;
    let table = Table::read(&args.data, &model.read_options(args.read.options()))?;
    table.notices().iter().for_each(|notice| output::note(notice));
    let mut options = CompactOptions::default();
    (options.seed, options.threads) = (args.seed, args.threads);
    let compact = model.compact(&table, &options)?;
    file.save(&compact.to_bytes()?)?;
    let summary = compact.summary();
    summary.warnings.iter().for_each(|warning| output::warn(warning));
    if args.json {
        return show::as_inspected(&compact);
    }
    let (links, closeness) = (summary.links_mean.unwrap_or(0.0), &summary.facts["compact"]);
    output::line(&format!(
        "Saved {}, one network of {links} links. It gives no intervals.",
        args.out.display()
    ))?;
    let title =
        format!("Its differences from the whole model, on {} rows that were set aside:", closeness["rows"]);
    print_losses(&title, &serde_json::from_value::<Vec<_>>(closeness["losses"].clone()).unwrap_or_default())
}
