//! Reading a column by its words.
//!
//! A regression on the terms of the text gives each cell a score for each target or class. Those are the feature's
//! signals, after that of its category. A training row has the scores of a fit that had not seen it, so the networks
//! trust them as far as they hold for new rows.

mod cells;
mod terms;
#[cfg(test)]
mod tests;
mod vocabulary;

pub(crate) use terms::Terms;
pub(crate) use vocabulary::Vocabulary;

use slabnet_engine::base::sort::sortable;

use self::{cells::Cells, vocabulary::Counts};
use super::{CROWD, Feature, Signal, Source, TrainingRows, Transform, category, number};
use crate::table::{Column, Kind};

/// The rows outside its categories are summed up in at most 2 to this power groups.
const HALVINGS: usize = 7;

/// For each score, its value in each of some cells.
pub(crate) type Scores = Vec<Vec<f32>>;

/// How a column's words give its scores.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Text {
    pub vocabulary: Vocabulary,
    /// For each score, a weight for each term.
    pub weights: Vec<Vec<f32>>,
    /// What is taken from each score.
    pub centres: Vec<f32>,
    /// The median length of a cell, before it is scaled to one.
    pub length: f32,
    pub has_blanks: bool,
    /// The scores that the feature's values stand for: those of each category, and then the means of groups of the
    /// other rows. Answers use them in place of cells, which a model does not hold.
    pub typical: Scores,
}

/// A column's text, and what only the fit knows of each row of the table.
pub(crate) struct Scored {
    text: Text,
    pub(super) held_out: Scores,
    /// Each row's place in [`Text::typical`], once the feature is made.
    pub(super) values: Vec<f64>,
}

impl Scored {
    /// The feature of `column`.
    pub(super) fn feature(&mut self, column: &Column, training: TrainingRows) -> Feature {
        let (levels, mut inputs) = category::learn(column, training, CROWD);
        if levels.known.is_empty() {
            inputs.clear();
        }
        let labels: Vec<&str> = levels.known.iter().map(|level| &*level.label).collect();
        let mut text = self.text.clone();
        text.typical = text.of_cells(&Cells::of_labels(labels, Vec::new()));
        let mut signals = vec![Signal { source: Source::Category(levels), inputs }];

        let positions = signals[0].source.read(column, training.rows);
        self.values = vec![f64::NAN; column.rows()];
        training.rows.iter().zip(positions).for_each(|(&row, position)| self.values[row] = position);
        let mut others: Vec<usize> =
            training.rows.iter().copied().filter(|&row| self.values[row].is_nan()).collect();
        self.summarise(&mut others, HALVINGS, &mut text.typical);

        for scores in &self.held_out {
            let (_, mut inputs) =
                number::learn(|row| scores[row].into(), TrainingRows { raw: false, ..training });
            if inputs.is_empty() {
                // A column that was asked for stays, even with nothing to say.
                inputs.push(Transform::Scaled {
                    centre: 0.0,
                    scale: 1.0,
                    clip: None,
                    fill: 0.0,
                    limits: None,
                });
            }
            signals.push(Signal { source: Source::Score, inputs });
        }
        Feature { name: column.name().to_owned(), kind: Kind::Text, signals, text: Some(text) }
    }

    /// Halves `rows` along their widest score so many `times`, and adds the mean of each group to `typical`.
    fn summarise(&mut self, rows: &mut [usize], times: usize, typical: &mut Scores) {
        let mean =
            |scores: &[f32]| rows.iter().map(|&row| f64::from(scores[row])).sum::<f64>() / rows.len() as f64;
        if times > 0 && rows.len() >= 2 * CROWD {
            let spread = |scores: &[f32]| {
                let mean = mean(scores);
                rows.iter().map(|&row| (f64::from(scores[row]) - mean).powi(2)).sum::<f64>()
            };
            let widest = self.held_out.iter().max_by(|a, b| spread(a).total_cmp(&spread(b)));
            let widest = widest.expect("a text has a score");
            rows.sort_by_cached_key(|&it| sortable(widest[it]));
            let (low, high) = rows.split_at_mut(rows.len() / 2);
            self.summarise(low, times - 1, typical);
            self.summarise(high, times - 1, typical);
        } else if rows.len() >= CROWD {
            rows.iter().for_each(|&row| self.values[row] = typical[0].len() as f64);
            typical
                .iter_mut()
                .zip(&self.held_out)
                .for_each(|(means, scores)| means.push(mean(scores) as f32));
        }
    }
}

impl Text {
    /// The scores in `rows` of `column`.
    pub fn scores(&self, column: &Column, rows: &[usize]) -> Scores {
        let cells = Cells::new(column, rows);
        let of_rows = |scores: Vec<f32>| cells.of_rows.iter().map(|&cell| scores[cell as usize]).collect();
        self.of_cells(&cells).into_iter().map(of_rows).collect()
    }

    /// The scores that `values` stand for. NaN has the mean.
    pub fn scores_at(&self, values: &[f64]) -> Scores {
        let at =
            |typical: &[f32], value: f64| typical.get(value as usize).filter(|_| !value.is_nan()).copied();
        self.typical
            .iter()
            .map(|it| values.iter().map(|&value| at(it, value).unwrap_or(0.0)).collect())
            .collect()
    }

    /// Each word, pair and piece, and what it adds to the scores of a cell of the usual length. A word brings its
    /// pieces, and a pair does not bring its words.
    pub fn terms(&self) -> (Vec<String>, Scores) {
        let vocabulary = &self.vocabulary;
        let mut cells = Cells::of_labels(Vec::new(), Vec::new());
        cells.words.extend(vocabulary.words.iter().cloned());
        let Counts { terms, .. } = vocabulary.count(&cells);
        let of_score = |weights: &Vec<f32>| {
            let units = terms.times(weights);
            let pieces = weights.iter().zip(&vocabulary.scales).skip(units.len()).map(|it| it.0 * it.1);
            units.into_iter().chain(pieces).map(|sum| sum / self.length).collect()
        };
        (vocabulary.spellings().collect(), self.weights.iter().map(of_score).collect())
    }

    fn of_cells(&self, cells: &Cells) -> Scores {
        let (Counts { units, terms, .. }, whole) =
            (self.vocabulary.count(cells), self.vocabulary.whole(cells));
        let of_score = |(weights, centre): (&Vec<f32>, &f32)| {
            let own = |place: &Option<u32>| {
                place.map_or(0.0, |it| weights[self.vocabulary.scales.len() + it as usize])
            };
            units
                .times(&terms.times(weights))
                .iter()
                .zip(&whole)
                .map(|(sum, place)| sum + own(place) - centre)
                .collect()
        };
        self.weights.iter().zip(&self.centres).map(of_score).collect()
    }

    /// Whether it is safe to run, and gives so many `scores`.
    pub(super) fn is_valid(&self, scores: usize) -> bool {
        self.vocabulary.is_valid()
            && self.vocabulary.words.is_sorted_by(|a, b| a < b)
            && self.weights.iter().all(|weights| weights.len() == self.vocabulary.terms())
            && scores > 0
            && [self.weights.len(), self.centres.len(), self.typical.len()] == [scores; 3]
    }
}
