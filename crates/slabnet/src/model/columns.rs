//! Which columns matter, and how surely.

use serde::Serialize;
use slabnet_engine::{chain::Draw, likelihood::is_mean_output};

use super::Model;

/// What a model has found about its input columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Columns {
    /// In the order of the training table. Columns that were left out of the fit are not here.
    pub columns: Vec<ColumnFinding>,
    /// The rule by which columns are selected, in words.
    pub rule: String,
    /// How many of the selected columns are expected not to matter, if the method gives a posterior.
    pub expected_false_picks: Option<f64>,
}

/// What a model has found about one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnFinding {
    /// The column's name.
    pub name: String,
    /// The share of draws in which a path joins it to the mean, or the classes, if the method gives a posterior.
    pub inclusion: Option<f64>,
    /// Whether it passes [`Columns::rule`].
    pub selected: bool,
    /// The spread in the predicted mean that it accounts for, as a share of the target's standard deviation.
    /// It is estimated by shuffling the column in a sample of the training rows.
    pub importance: Option<f64>,
    /// The share of draws in which a path joins it to the noise, if the method gives a posterior.
    pub inclusion_noise: Option<f64>,
}

impl Model {
    /// The inclusion probability and the importance of each input column.
    pub fn columns(&self) -> Columns {
        let heads = self.heads();
        let of_mean = self.inclusion(self.draws(), |output| is_mean_output(&heads, output));
        let of_noise = self.inclusion(self.draws(), |output| !is_mean_output(&heads, output));
        let (threshold, rule) = if self.posterior {
            (0.5, "its inclusion probability is above 0.5")
        } else {
            (0.0, "the model uses it; this method gives no probabilities")
        };
        let finding = |column: usize| ColumnFinding {
            name: self.encoder.features[column].name.clone(),
            inclusion: self.posterior.then_some(of_mean[column]),
            selected: of_mean[column] > threshold || self.kernel().is_some(),
            importance: self.importance.as_ref().map(|importance| importance[column]),
            inclusion_noise: self.posterior.then_some(of_noise[column]),
        };
        let false_picks =
            of_mean.iter().filter(|&&share| share > threshold).fold(0.0, |sum, share| sum + 1.0 - share);
        Columns {
            columns: (0..of_mean.len()).map(finding).collect(),
            rule: rule.into(),
            expected_false_picks: self.posterior.then_some(false_picks),
        }
    }

    /// For each feature, the share of `draws` in which a live path joins it to an output for which `counts` holds.
    pub(super) fn inclusion<'a>(
        &self,
        draws: impl Iterator<Item = &'a Draw>,
        counts: impl Fn(usize) -> bool,
    ) -> Vec<f64> {
        let mut tallies = vec![0_u32; self.encoder.features.len()];
        let draws: Vec<&Draw> = draws.collect();
        for draw in &draws {
            draw.network
                .columns_used(&self.inputs, &counts)
                .into_iter()
                .for_each(|column| tallies[column] += 1);
        }
        let draws = draws.len().max(1) as f64;
        tallies.into_iter().map(|tally| f64::from(tally) / draws).collect()
    }
}
