//! `slabnet suggest`

use std::path::{Path, PathBuf};

use slabnet::{Goal, Model, Result, Strategy, SuggestOptions, Suggestions, Table};

use super::explain::Subject;
use crate::{
    flags::ReadFlags,
    output,
    sheet::{Destination, Sheet},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub struct Args {
    /// A model that `fit` saved
    model: PathBuf,
    /// Look for a high target
    #[arg(long, alias = "maximize", group = "goal")]
    maximise: bool,
    /// Look for a low target
    #[arg(long, alias = "minimize", group = "goal")]
    minimise: bool,
    /// How many different settings to suggest
    #[arg(long, value_name = "K", default_value_t = 1)]
    count: usize,
    /// Choose among the rows of this table [default: anywhere within the training ranges]
    #[arg(long, value_name = "DATA")]
    candidates: Option<PathBuf>,
    /// The runs so far, such as the training table. The model does not hold them
    #[arg(long, value_name = "DATA")]
    tried: Option<PathBuf>,
    /// improvement (expected improvement) or thompson (Thompson sampling)
    #[arg(long, value_name = "NAME", default_value_t)]
    strategy: Strategy,
    /// Hold a column at one value. Repeat it for several
    #[arg(long, value_name = "COL=VALUE", value_parser = assignment)]
    fix: Vec<(String, String)>,
    /// Search this range of a column, inside or outside its training range. Repeat it for several
    #[arg(long, value_name = "COL=LOW:HIGH", value_parser = range)]
    bounds: Vec<(String, String, String)>,
    /// How far from the best row to look, as a share of each range [default: grows with the model's accuracy]
    #[arg(long, value_name = "SHARE")]
    reach: Option<f64>,
    /// Where to write the CSV [default: standard output]
    #[arg(long, short, value_name = "FILE", conflicts_with = "json")]
    out: Option<PathBuf>,
    /// One seed gives one answer
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let inputs: Vec<&Path> =
        [&*args.model].into_iter().chain(args.candidates.as_deref()).chain(args.tried.as_deref()).collect();
    let destination = Destination::new(args.out.as_deref(), &inputs)?;
    let model = Model::load(&args.model)?;
    let mut reading = model.read_options(args.read.options());
    reading.all_verbatim = true;
    let candidates = args.candidates.as_ref().map(|path| Table::read(path, &reading)).transpose()?;
    let mut reading = model.labelled_read_options(args.read.options());
    reading.all_verbatim = true;
    let tried = args.tried.as_ref().map(|path| Table::read(path, &reading)).transpose()?;
    candidates.iter().chain(&tried).flat_map(Table::notices).for_each(|notice| output::note(notice));

    let mut options = SuggestOptions::new(if args.maximise { Goal::Maximise } else { Goal::Minimise });
    options.count = args.count;
    options.strategy = args.strategy;
    options.target = args.subject.target;
    options.fixed = args.fix;
    options.bounds = args.bounds;
    options.tried = tried;
    options.reach = args.reach;
    options.seed = args.seed;
    options.threads = args.subject.threads;
    let suggestions = model.suggest(candidates.as_ref(), &options)?;
    suggestions
        .class
        .iter()
        .for_each(|class| output::note(&format!("the prediction is the probability of {class:?}")));
    suggestions.warnings.iter().for_each(|warning| output::warn(warning));
    if args.subject.json { output::json(&suggestions) } else { destination.write(&sheet(suggestions).csv()?) }
}

fn sheet(found: Suggestions) -> Sheet {
    let mut sheet = Sheet::new(found.prediction.len(), found.settings.iter().map(|setting| &setting.name));
    found.settings.into_iter().for_each(|setting| sheet.text(setting.name, setting.cells));
    let figures = [
        ("prediction", found.prediction),
        ("sd_model", found.sd_model),
        ("expected_improvement", found.expected_improvement),
    ];
    for (name, cells) in figures {
        let name = sheet.unused(name);
        sheet.numbers(name, cells);
    }
    sheet
}

fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, cell) = text.split_once('=').ok_or("give a column and its value, such as temperature=20")?;
    Ok((name.into(), cell.into()))
}

fn range(text: &str) -> std::result::Result<(String, String, String), &'static str> {
    let advice = "give a column and its range, such as temperature=20:80";
    let (name, ends) = text.split_once('=').ok_or(advice)?;
    // Times of day have colons of their own, so the middle one divides.
    let (middle, _) = ends.match_indices(':').nth(ends.matches(':').count() / 2).ok_or(advice)?;
    Ok((name.into(), ends[..middle].into(), ends[middle + 1..].into()))
}
