//! The terms of a text column in the training rows, ready for a regression.

use slabnet_engine::methods::crossfit::{Design, Ridge, Sparse};

use super::{
    Scored, Text,
    cells::Cells,
    vocabulary::{Counts, Vocabulary},
};
use crate::{encode::privacy::CROWD, table::Column};

/// The most terms of each kind, and the most weights on them. These bound the fit's memory and the file's size.
const MOST_TERMS: usize = 50_000;
const MOST_WEIGHTS: usize = 500_000;

pub(crate) struct Terms {
    vocabulary: Vocabulary,
    /// Words, pairs and pieces.
    parts: Design,
    /// Cells that repeat, which have a penalty of their own.
    wholes: Design,
    length: f32,
    has_blanks: bool,
}

impl Terms {
    /// Those in `rows` of `column`, for a regression with so many `outputs`.
    pub fn new(column: &Column, rows: &[usize], outputs: usize) -> Self {
        let cells = Cells::new(column, rows);
        let (vocabulary, rows_of_parts) = Vocabulary::learn(&cells, MOST_TERMS.min(MOST_WEIGHTS / outputs));
        let (Counts { units, terms, mut lengths }, whole) =
            (vocabulary.count(&cells), vocabulary.whole(&cells));
        lengths.retain(|&length| length > 0.0);
        lengths.sort_unstable_by(f32::total_cmp);
        let of_rows = Sparse::from_rows(cells.of_rows.iter().map(|&cell| [(cell, 1.0)]));
        let mut rows_of_wholes = vec![0; vocabulary.cells.len()];
        for (place, count) in whole.iter().zip(&cells.counts) {
            place.inspect(|&place| rows_of_wholes[place as usize] += count);
        }
        // A new row has only the terms of a crowd of others, and so must a row that is held out.
        let marginal = |rows: Vec<usize>| (0..rows.len()).filter(move |&term| rows[term] == CROWD);
        Self {
            vocabulary,
            parts: Design::new(vec![of_rows, units, terms]).reserving(marginal(rows_of_parts)),
            wholes: Design::of_categories(cells.of_rows.iter().map(|&cell| whole[cell as usize]))
                .reserving(marginal(rows_of_wholes)),
            length: lengths.get(lengths.len() / 2).copied().unwrap_or(1.0),
            has_blanks: cells.labels.contains(&""),
        }
    }

    /// `ridge` with these terms too.
    pub fn added_to<'a>(&'a self, ridge: Ridge<'a>) -> Ridge<'a> {
        ridge.with(&[&self.parts]).with(&[&self.wholes])
    }

    /// What `ridge`, a fit to `rows`, makes of the column.
    pub fn scored(&self, ridge: &Ridge, rows: &[usize]) -> Scored {
        let scores = ridge.scores(&[&self.parts, &self.wholes]);
        let text = Text {
            vocabulary: self.vocabulary.clone(),
            weights: scores.iter().map(|score| score.weights.clone()).collect(),
            centres: scores.iter().map(|score| score.centre).collect(),
            length: self.length,
            has_blanks: self.has_blanks,
            typical: Vec::new(),
        };
        let by_row = |held_out: &[f32]| {
            let mut all = vec![0.0; rows.iter().max().map_or(0, |last| last + 1)];
            rows.iter().zip(held_out).for_each(|(&row, &score)| all[row] = score);
            all
        };
        Scored {
            text,
            held_out: scores.iter().map(|score| by_row(&score.held_out)).collect(),
            values: Vec::new(),
        }
    }
}
