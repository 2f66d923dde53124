//! `slabnet score`

use std::path::PathBuf;

use slabnet::{Model, Result, Score, ScoreOptions, TableReader};

use crate::{flags::ReadFlags, output, show};

#[derive(clap::Args)]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Rows with their targets. Columns are matched by name. `-` is standard input
    data: PathBuf,
    /// Also give a score for each value of this column
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::load(&args.model)?;
    let mut reading = model.labelled_read_options(args.read.options());
    reading.verbatim.extend(args.by.clone());
    let mut options = ScoreOptions::default();
    options.by = args.by;
    options.threads = args.threads;
    let score = model.score_stream(&mut TableReader::open(&args.data, &reading)?, &options)?;
    score.warnings.iter().for_each(|warning| output::warn(warning));
    if args.json {
        return output::json(&score);
    }
    for (target, own) in score.by_target().iter().enumerate() {
        show::score_heading("Score", own, target)?;
        let row = |(name, value): (&str, f64)| vec![show::metric_name(own, name), output::number(value)];
        let naive = own.naive.iter().flat_map(|naive| naive.metrics());
        let naive = naive.map(|(name, value)| vec![format!("naive {name}"), output::number(value)]);
        output::table(&[], own.metrics().into_iter().map(row).chain(naive))?;
        if let Some(by) = &options.by {
            let name = |group: &Score| group.name.clone().filter(|name| !name.is_empty());
            let groups = score.groups.iter().map(|group| (name(group).unwrap_or("(blank)".into()), group));
            show::scores(by, groups, target)?;
        }
    }
    Ok(())
}
