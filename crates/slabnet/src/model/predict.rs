//! Predicting a table in memory.

use super::{
    Encoded, Model,
    fields::{Field, Request},
};
use crate::{encode::targets::Target, error::Result, pool, table::Table};
use slabnet_engine::posterior::ensemble::BLOCK_ROWS;

/// Which figures to predict. Only the work for those is done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PredictOptions {
    /// The chance that a new observation falls in the interval, or `None` for no interval. The default is 0.9.
    pub level: Option<f64>,
    /// Whether to give the standard deviations of the model and the noise. The default is to.
    pub spread: bool,
    /// The levels of further quantiles, between 0 and 1.
    pub quantiles: Vec<f64>,
    /// For a duration: the times at which to give the probability of lasting longer.
    pub at: Vec<f64>,
    /// For classes: whether to give each probability a credible interval, at `level` or else at 0.9.
    pub intervals: bool,
    /// How many new observations to simulate for each row.
    pub samples: usize,
    /// The samples depend on this and on the row's number. Nothing else is random.
    pub seed: u64,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
    /// For CSV: columns to copy from the input, ahead of the predictions.
    pub carry: Vec<String>,
    /// For CSV: whether to add the column `flags`, which names each row's cells that are unlike the training rows.
    pub flags: bool,
}

impl PredictOptions {
    /// Options for the mean alone, or the classes and their probabilities.
    pub fn means() -> Self {
        let (quantiles, carry) = (Vec::new(), Vec::new());
        Self {
            level: None,
            spread: false,
            quantiles,
            at: Vec::new(),
            intervals: false,
            samples: 0,
            seed: 0,
            threads: None,
            carry,
            flags: false,
        }
    }
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { level: Some(0.9), spread: true, ..Self::means() }
    }
}

/// What a model predicts for the rows of a table.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// One per target, if the model predicts numbers.
    pub numbers: Vec<NumberPredictions>,
    /// Present if the model predicts the classes of one target.
    pub classes: Option<ClassPredictions>,
    /// One per target, if the model predicts several that have two classes each.
    pub multilabel: Vec<ClassPredictions>,
    /// The rows with an unseen category, a new blank or a value far outside the training range.
    pub flagged: Vec<usize>,
    /// What is wrong with those rows, by column.
    pub warnings: Vec<String>,
}

/// Predictions of one numeric target, in its units. Each list has a value per row, or none if it was not asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct NumberPredictions {
    /// The target's name.
    pub target: String,
    /// The mean, exposure included. For a duration it is the median, and there are no standard deviations.
    pub mean: Vec<f64>,
    /// The lower end of the interval for a new observation.
    pub lower: Vec<f64>,
    /// Its upper end.
    pub upper: Vec<f64>,
    /// The uncertainty of the mean. It is NaN if the method gives no posterior.
    pub sd_model: Vec<f64>,
    /// The scatter of observations about the mean.
    pub sd_noise: Vec<f64>,
    /// One list per level that was asked for.
    pub quantiles: Vec<Vec<f64>>,
    /// For a duration, one list per time that was asked for, with the probability of lasting longer.
    pub survival: Vec<Vec<f64>>,
    /// One list per sample.
    pub samples: Vec<Vec<f64>>,
}

/// Predictions of classes. A class is given as its position in `labels`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClassPredictions {
    /// The labels, as the training table spelled them.
    pub labels: Vec<String>,
    /// The likeliest class of each row.
    pub class: Vec<usize>,
    /// One list per label, with its probability in each row.
    pub probabilities: Vec<Vec<f64>>,
    /// If intervals were asked for, one list per label with the lower end for its probability. It is NaN if the method
    /// gives no posterior.
    pub lower: Vec<Vec<f64>>,
    /// The same for the upper end.
    pub upper: Vec<Vec<f64>>,
    /// One list per sample, with a class for each row.
    pub samples: Vec<Vec<usize>>,
}

pub(crate) fn predict(model: &Model, table: &Table, options: &PredictOptions) -> Result<Predictions> {
    let request = Request::new(model, options)?;
    let work = || {
        let encoded = Encoded::new(model, table)?;
        Ok((request.values(&encoded, 0..table.rows(), 0)?, encoded))
    };
    let (values, encoded) =
        if table.rows() <= BLOCK_ROWS { work() } else { pool::run(options.threads, work) }?;
    let mut predictions = Predictions::for_targets(&model.targets);
    for (position, &(head, field)) in request.fields.iter().enumerate() {
        let rows = values.chunks_exact(request.fields.len());
        predictions.store(head, field, rows.map(|row| row[position]).collect());
    }
    predictions.flagged = encoded.odd_cells.iter().map(|&(row, ..)| row).collect();
    predictions.flagged.dedup();
    predictions.warnings = [request.warnings, encoded.oddities.warnings(&model.encoder)].concat();
    Ok(predictions)
}

impl Predictions {
    fn for_targets(targets: &[Target]) -> Self {
        let numbers =
            |target: &Target| NumberPredictions { target: target.name.clone(), ..Default::default() };
        let classes =
            |target: &Target| ClassPredictions { labels: target.labels().to_vec(), ..Default::default() };
        match targets {
            _ if targets[0].labels().is_empty() => {
                Self { numbers: targets.iter().map(numbers).collect(), ..Self::default() }
            }
            [only] => Self { classes: Some(classes(only)), ..Self::default() },
            _ => Self { multilabel: targets.iter().map(classes).collect(), ..Self::default() },
        }
    }

    fn store(&mut self, head: usize, field: Field, values: Vec<f64>) {
        if let Some(classes) = self.classes.as_mut().or(self.multilabel.get_mut(head)) {
            let positions = || values.iter().map(|&class| class as usize).collect();
            return match field {
                Field::Class => classes.class = positions(),
                Field::Sample(_) => classes.samples.push(positions()),
                Field::ProbabilityLower(..) => classes.lower.push(values),
                Field::ProbabilityUpper(..) => classes.upper.push(values),
                _ => classes.probabilities.push(values),
            };
        }
        let numbers = &mut self.numbers[head];
        match field {
            Field::Lower(_) => numbers.lower = values,
            Field::Upper(_) => numbers.upper = values,
            Field::SdModel => numbers.sd_model = values,
            Field::SdNoise => numbers.sd_noise = values,
            Field::Quantile(_) => numbers.quantiles.push(values),
            Field::Sample(_) => numbers.samples.push(values),
            Field::Survival(_) => numbers.survival.push(values),
            _ => numbers.mean = values,
        }
    }
}
