//! `slabnet predict`

use std::{io, path::PathBuf};

use slabnet::{Model, PredictOptions, Result, TableReader};
use slabnet_table::OutputFile;

use crate::{flags::ReadFlags, output};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// The rows to predict. Columns are matched by name. `-` is standard input
    data: PathBuf,
    /// Where to write the CSV [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The chance that a new observation falls between `lower` and `upper`
    #[arg(long, default_value_t = 0.9)]
    level: f64,
    /// Add these quantiles of a new observation, such as 0.1,0.5,0.9
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    quantiles: Vec<f64>,
    /// For durations: add the probability of lasting longer than each of these times
    #[arg(long, value_name = "TIMES", value_delimiter = ',')]
    at: Vec<f64>,
    /// For classes: add the credible interval of each probability, at --level
    #[arg(long, conflicts_with = "mean_only")]
    intervals: bool,
    /// Add this many simulated observations to each row
    #[arg(long, value_name = "N", default_value_t = 0)]
    samples: usize,
    /// Copy these columns of DATA to the output
    #[arg(long, value_name = "COLS")]
    carry: Vec<String>,
    /// Add a column that names each row's unseen categories, new blanks, far-out values and later dates
    #[arg(long)]
    flags: bool,
    /// Give the prediction alone, without interval or spread, which is faster
    #[arg(long, conflicts_with = "level")]
    mean_only: bool,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::load(&args.model)?;
    let path = args.out.filter(|path| path.as_os_str() != "-");
    let file = path.map(|path| OutputFile::create(path, &[&args.model, &args.data])).transpose()?;
    let mut reading = model.read_options(args.read.options());
    reading.verbatim.extend(args.carry.iter().cloned());
    let mut reader = TableReader::open(&args.data, &reading)?;

    let mut options = PredictOptions::default();
    options.level = (!args.mean_only).then_some(args.level);
    options.spread = !args.mean_only;
    options.quantiles = args.quantiles;
    options.at = args.at;
    options.intervals = args.intervals;
    options.samples = args.samples;
    options.carry = args.carry;
    options.flags = args.flags;
    options.seed = args.seed;
    options.threads = args.threads;

    let warnings = match file {
        None => model.predict_csv(&mut reader, &options, io::stdout().lock())?,
        Some(mut file) => {
            let warnings = model.predict_csv(&mut reader, &options, &mut file)?;
            file.commit()?;
            warnings
        }
    };
    warnings.iter().for_each(|warning| output::warn(warning));
    Ok(())
}
