//! The figures that a prediction consists of, and working them out for rows.

use std::ops::Range;

use slabnet_engine::{
    base::random::random,
    likelihood::Link,
    posterior::predictive::{among_draws, likeliest},
};

use super::{Encoded, Model, PredictOptions};
use crate::{
    error::{Error, Result},
    words::short,
};

const MOST_SAMPLES: usize = 100_000;

/// One figure about one target. A class is given as its position among the labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    Mean,
    /// The lower end of the interval, at this quantile.
    Lower(f64),
    Upper(f64),
    SdModel,
    SdNoise,
    Quantile(f64),
    /// The probability of lasting longer than this.
    Survival(f64),
    Class,
    Probability(usize),
    /// The lower end of the interval for a class's probability, at this quantile of the draws.
    ProbabilityLower(usize, f64),
    ProbabilityUpper(usize, f64),
    Sample(usize),
}

/// What to work out for each row.
pub(super) struct Request<'a> {
    model: &'a Model,
    /// Each figure with the position of its target, in the order of the CSV's columns.
    pub fields: Vec<(usize, Field)>,
    /// Reasons to doubt some of those figures in any row.
    pub warnings: Vec<String>,
    seed: u64,
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model, options: &PredictOptions) -> Result<Self> {
        check(options)?;
        let (mut fields, mut warnings) = (Vec::new(), Vec::new());
        match (options.at.iter().copied().reduce(f64::max), model.targets[0].follow_up()) {
            (Some(_), None) => {
                return Err(Error::input("--at is for durations, and this model was fitted without --event").with_option("at"));
            }
            (Some(latest), Some(longest)) if latest > longest => warnings.push(format!(
                "no duration in training was longer than {}, so survival at {} is extrapolated; trust it less",
                short(longest),
                short(latest)
            )),
            _ => {}
        }
        for (head, target) in model.targets.iter().enumerate() {
            let mut own = Vec::new();
            if target.labels().is_empty() {
                own.push(Field::Mean);
                if let Some(level) = options.level {
                    own.extend([Field::Lower((1.0 - level) / 2.0), Field::Upper((1.0 + level) / 2.0)]);
                }
                if options.spread && !target.likelihood.is_duration() {
                    own.extend([Field::SdModel, Field::SdNoise]);
                }
                own.extend(options.quantiles.iter().copied().map(Field::Quantile));
                own.extend(options.at.iter().copied().map(Field::Survival));
            } else if options.quantiles.is_empty() {
                own.push(Field::Class);
                own.extend((0..target.labels().len()).map(Field::Probability));
                let tail = (1.0 - options.level.unwrap_or(0.9)) / 2.0;
                for class in (0..target.labels().len()).filter(|_| options.intervals) {
                    own.extend([
                        Field::ProbabilityLower(class, tail),
                        Field::ProbabilityUpper(class, 1.0 - tail),
                    ]);
                }
            } else {
                return Err(Error::input("--quantiles is for numbers, and this model predicts classes"));
            }
            own.extend((0..options.samples).map(Field::Sample));
            fields.extend(own.into_iter().map(|field| (head, field)));
        }
        if model.targets[0].is_mean_only() && fields.iter().any(|&(_, field)| field != Field::Mean) {
            let reason = "a compact model gives only the mean; ask the whole model for intervals and samples";
            if options.samples > 0 || !options.quantiles.is_empty() {
                return Err(Error::input(reason));
            }
            warnings.push(reason.into());
        }
        Ok(Self { model, fields, warnings, seed: options.seed })
    }

    /// The name of each field's column.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.fields.iter().map(|&(head, field)| {
            let target = &self.model.targets[head];
            let name = match field {
                Field::Mean | Field::Class => "prediction".into(),
                Field::Lower(_) => "lower".into(),
                Field::Upper(_) => "upper".into(),
                Field::SdModel => "sd_model".into(),
                Field::SdNoise => "sd_noise".into(),
                Field::Quantile(level) => format!("q_{level}"),
                Field::Probability(class) => format!("p_{}", target.labels()[class]),
                Field::ProbabilityLower(class, _) => format!("lower_{}", target.labels()[class]),
                Field::ProbabilityUpper(class, _) => format!("upper_{}", target.labels()[class]),
                Field::Survival(time) => format!("survival_{time}"),
                Field::Sample(number) => format!("sample_{}", number + 1),
            };
            if self.model.targets.len() > 1 { format!("{}_{name}", target.name) } else { name }
        })
    }

    /// The fields of `rows`, row after row. `before` rows came in earlier batches.
    pub fn values(&self, encoded: &Encoded, rows: Range<usize>, before: usize) -> Result<Vec<f64>> {
        let is_plain = |&(head, field): &(usize, Field)| {
            let link = self.model.targets[head].likelihood.link();
            matches!(
                (field, link),
                (Field::Mean, Link::Identity | Link::Log | Link::Hurdle)
                    | (Field::Class | Field::Probability(_), Link::Logit | Link::Softmax(_))
            )
        };
        if self.fields.iter().all(is_plain) {
            return encoded.means(rows, |means| {
                let mut values = vec![0.0; means[0][0].len() * self.fields.len()];
                for (position, &(head, field)) in self.fields.iter().enumerate() {
                    let runs = &means[head];
                    for (row, cells) in values.chunks_exact_mut(self.fields.len()).enumerate() {
                        cells[position] = match field {
                            Field::Class => likeliest(runs.iter().map(|run| run[row])) as f64,
                            Field::Probability(class) => runs[class][row],
                            _ => runs[0][row],
                        };
                    }
                }
                values
            });
        }
        encoded.forecast(rows, |row, forecasts, values| {
            // Equal rows must not get equal samples, so the stream goes by the row's number.
            let (mut stream, mut by_draw) = (None, Vec::new());
            for &(head, field) in &self.fields {
                let forecast = &forecasts[head];
                values.push(match field {
                    Field::Mean => forecast.mean(),
                    _ if forecast.target.is_mean_only() => f64::NAN,
                    Field::Lower(level) | Field::Upper(level) | Field::Quantile(level) => {
                        forecast.quantile(level)
                    }
                    Field::SdModel => {
                        forecast.sd_model().filter(|_| self.model.posterior).unwrap_or(f64::NAN)
                    }
                    Field::SdNoise => forecast.sd_noise(),
                    Field::Class => forecast.class() as f64,
                    Field::Probability(class) => forecast.probabilities()[class],
                    Field::ProbabilityLower(class, level) | Field::ProbabilityUpper(class, level) => {
                        by_draw.resize(forecasts.len(), None);
                        let draws = &by_draw[head].get_or_insert_with(|| {
                            let mut all = forecast.predictive.draw_probabilities();
                            all.iter_mut().for_each(|draws| draws.sort_unstable_by(f64::total_cmp));
                            all
                        })[class];
                        if self.model.posterior && draws.len() > 1 {
                            among_draws(draws, level)
                        } else {
                            f64::NAN
                        }
                    }
                    Field::Survival(time) => forecast.survival(time),
                    Field::Sample(_) => forecast
                        .sample(stream.get_or_insert_with(|| random(self.seed, (before + row) as u64))),
                });
            }
        })
    }
}

/// Refuses a `value` of `flag` that is no level for an interval or a quantile.
pub(crate) fn check_probability(flag: &str, value: f64) -> Result<()> {
    if value > 0.0 && value < 1.0 {
        return Ok(());
    }
    Err(Error::input(format!("{flag} must be above 0 and below 1, such as 0.9, not {value}")))
}

fn check(options: &PredictOptions) -> Result<()> {
    let level = options.level.iter().map(|level| ("--level", level));
    for (flag, &value) in level.chain(options.quantiles.iter().map(|level| ("--quantiles", level))) {
        check_probability(flag, value)?;
    }
    if let Some(time) = options.at.iter().find(|time| !time.is_finite() || **time < 0.0) {
        return Err(Error::input(format!("--at takes durations of 0 or more, not {time}")).with_option("at"));
    }
    if options.samples > MOST_SAMPLES {
        return Err(Error::input(format!(
            "--samples can be at most {MOST_SAMPLES}, not {}",
            options.samples
        )));
    }
    if options.threads == Some(0) {
        return Err(Error::input("--threads must be 1 or more"));
    }
    Ok(())
}
