//! Telling when the rows run against `--increasing` or `--decreasing`.

use slabnet_engine::{base::data::span, posterior::ensemble::Ensemble, refine::Fold};

use super::folds::measure;
use crate::{encode::targets::Target, fit::Problem};

const ROWS: usize = 4000;
const DRAWS: usize = 8;
/// In standard errors, how clearly the rows must go against a constraint.
const CLEAR: f64 = 4.0;

/// Where a constraint holds the `model` back, its residuals go the other way.
pub(super) fn warnings(problem: &Problem, targets: &[Target], model: &Ensemble) -> Option<Vec<String>> {
    let Problem { data, options, encoder, .. } = problem;
    options.increasing.first().or(options.decreasing.first())?;
    let rows = [Fold { rows: 0..data.rows().min(ROWS), unseen: model.thinned(DRAWS) }];
    let residuals = measure(problem, targets, &rows, |forecast, y| match forecast.probabilities() {
        [_, second] => y - second,
        _ => y - forecast.predictive.mean(),
    })?;
    let mut warnings = Vec::new();
    for (column, feature) in encoder.features.iter().enumerate() {
        let (flag, sign, moves) = match &feature.name {
            name if options.increasing.contains(name) => ("increasing", 1.0, "falls"),
            name if options.decreasing.contains(name) => ("decreasing", -1.0, "rises"),
            _ => continue,
        };
        let cells = &data.x.column(span(&data.inputs, column).start)[rows[0].rows.clone()];
        let centre = cells.iter().map(|&cell| f64::from(cell)).sum::<f64>() / cells.len() as f64;
        for (head, target) in targets.iter().enumerate() {
            let term = |row: usize| {
                f64::from(data.weight(row))
                    * (f64::from(cells[row]) - centre)
                    * residuals[row * targets.len() + head]
            };
            let [sum, squares] =
                [1, 2].map(|power| (0..cells.len()).map(|row| term(row).powi(power)).sum::<f64>());
            let (subject, remedy) = match target.labels() {
                [_, second] => (
                    format!("the probability that {:?} is {second:?}", target.name),
                    ", or name the other class in --positive",
                ),
                _ => (format!("{:?}", target.name), ""),
            };
            warnings.extend((sign * sum < -CLEAR * squares.sqrt()).then(|| {
                format!(
                    "the rows run against --{flag} {:?}: {subject} {moves} with it, which the model may not show; \
                     check the direction{remedy}",
                    feature.name
                )
            }));
        }
    }
    Some(warnings)
}
