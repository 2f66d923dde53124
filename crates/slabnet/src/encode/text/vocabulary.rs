//! The terms that a text is read by, and their TF-IDF values in its cells.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use slabnet_engine::methods::crossfit::Sparse;

use super::cells::{Cells, intern, pieces};
use crate::{encode::privacy::CROWD, table::category_key};

/// A word has a dozen pieces or more, which would drown it if each counted as much.
const PIECE_WEIGHT: f32 = 0.35;

/// Terms that [`CROWD`] rows or more have. Each list is sorted, and terms are numbered through the lists in turn.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Vocabulary {
    pub words: Vec<String>,
    /// Neighbouring words, by their positions.
    pub pairs: Vec<[usize; 2]>,
    pub pieces: Vec<String>,
    /// What each of those counts for: its inverse document frequency.
    pub scales: Vec<f32>,
    /// The keys of whole cells.
    pub cells: Vec<String>,
}

/// The words, pairs and pieces of some cells, as a product: cells have words and pairs, and those have terms.
pub(super) struct Counts {
    pub units: Sparse,
    pub terms: Sparse,
    /// What each cell was divided by.
    pub lengths: Vec<f32>,
}

impl Vocabulary {
    /// The commonest terms of `cells`, with at `most` so many of each kind, and the rows that have each word,
    /// pair and piece.
    pub(super) fn learn(cells: &Cells, most: usize) -> (Self, Vec<usize>) {
        let mut all_pieces = IndexSet::default();
        let of_word = |word: &String| pieces(word, |piece| Some(intern(&mut all_pieces, piece)));
        let of_words: Vec<Vec<u32>> = cells.words.iter().map(of_word).collect();
        // The rows with each term, and the last cell that had it.
        let mut word_rows = vec![(0, usize::MAX); cells.words.len()];
        let mut piece_rows = vec![(0, usize::MAX); all_pieces.len()];
        let count = |(rows, last): &mut (usize, usize), cell: usize| {
            *rows += if std::mem::replace(last, cell) == cell { 0 } else { cells.counts[cell] };
        };
        for (cell, sentence) in cells.sentences.iter().enumerate() {
            for &word in sentence {
                count(&mut word_rows[word as usize], cell);
                of_words[word as usize].iter().for_each(|&it| count(&mut piece_rows[it as usize], cell));
            }
        }
        let words = commonest(cells.words.iter().zip(word_rows.iter().map(|it| it.0)), most);
        let pieces = commonest(all_pieces.iter().zip(piece_rows.iter().map(|it| it.0)), most);

        let place = |word: &String| Some(words.binary_search_by_key(&word, |it| it.0).ok()? as u32);
        let places: Vec<Option<u32>> = cells.words.iter().map(place).collect();
        let mut seen: Vec<([u32; 2], u32)> = Vec::new();
        for (cell, sentence) in cells.sentences.iter().enumerate() {
            seen.extend(pairs(sentence, &places).map(|pair| (pair, cell as u32)));
        }
        seen.sort_unstable();
        seen.dedup();
        let rows = |run: &[([u32; 2], u32)]| run.iter().map(|it| cells.counts[it.1 as usize]).sum();
        let pairs = commonest(seen.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, rows(run))), most);

        let whole = commonest(cells.labels.iter().zip(cells.counts.iter().copied()), most);
        let mut whole: Vec<String> = whole.into_iter().map(|it| category_key(it.0)).collect();
        whole.sort_unstable();
        whole.dedup();
        let rarity = |rows: usize| 1.0 + (cells.of_rows.len() as f32 / rows as f32).ln();
        let rows: Vec<usize> = words.iter().map(|it| it.1).chain(pairs.iter().map(|it| it.1)).collect();
        let counts = rows.iter().copied().chain(pieces.iter().map(|it| it.1)).collect();
        let vocabulary = Self {
            scales: (rows.into_iter().map(rarity))
                .chain(pieces.iter().map(|it| PIECE_WEIGHT * rarity(it.1)))
                .collect(),
            words: words.into_iter().map(|it| it.0.clone()).collect(),
            pairs: pairs.into_iter().map(|it| it.0.map(|word| word as usize)).collect(),
            pieces: pieces.into_iter().map(|it| it.0.clone()).collect(),
            cells: whole,
        };
        (vocabulary, counts)
    }

    /// The TF-IDF values of `cells`. Each is scaled to length one, taking its words to share no piece.
    pub(super) fn count(&self, cells: &Cells) -> Counts {
        let place = |word: &String| Some(self.words.binary_search(word).ok()? as u32);
        let places: Vec<Option<u32>> = cells.words.iter().map(place).collect();
        let (first_pair, first_piece) =
            (self.words.len() as u32, (self.words.len() + self.pairs.len()) as u32);
        let piece = |it: &str| {
            Some(first_piece + self.pieces.binary_search_by(|known| (**known).cmp(it)).ok()? as u32)
        };
        let of_words = cells
            .words
            .iter()
            .zip(&places)
            .map(|(word, place)| place.iter().copied().chain(pieces(word, piece)).collect::<Vec<u32>>());
        let units = of_words.chain((first_pair..first_piece).map(|pair| vec![pair]));
        let terms =
            Sparse::from_rows(units.map(|terms| terms.into_iter().map(|it| (it, self.scales[it as usize]))));
        let squares: Vec<f32> = terms.rows().map(|row| row.iter().map(|it| it.1 * it.1).sum()).collect();

        let known_pairs: HashMap<[u32; 2], u32, RandomState> =
            self.pairs.iter().map(|pair| pair.map(|it| it as u32)).zip(places.len() as u32..).collect();
        let mut lengths = Vec::new();
        let of_cell = |sentence: &Vec<u32>| {
            let mut units = sentence.clone();
            units.extend(pairs(sentence, &places).filter_map(|pair| known_pairs.get(&pair)));
            units.sort_unstable();
            let runs = units.chunk_by(u32::eq).filter(|run| squares[run[0] as usize] > 0.0);
            let row: Vec<(u32, f32)> = runs.map(|run| (run[0], 1.0 + (run.len() as f32).ln())).collect();
            let length = row.iter().map(|&(unit, it)| it * it * squares[unit as usize]).sum::<f32>().sqrt();
            lengths.push(length);
            row.into_iter().map(move |(unit, value)| (unit, value / length))
        };
        Counts { units: Sparse::from_rows(cells.sentences.iter().map(of_cell)), terms, lengths }
    }

    /// For each of `cells`, its position among the whole ones.
    pub(super) fn whole(&self, cells: &Cells) -> Vec<Option<u32>> {
        let place = |label: &&str| Some(self.cells.binary_search(&category_key(label)).ok()? as u32);
        cells.labels.iter().map(place).collect()
    }

    /// The number of terms, with the whole cells.
    pub fn terms(&self) -> usize {
        self.scales.len() + self.cells.len()
    }

    /// Each word, pair and piece as text. Dots show where a piece's word goes on.
    pub(super) fn spellings(&self) -> impl Iterator<Item = String> {
        let pair = |&[first, second]: &[usize; 2]| format!("{} {}", self.words[first], self.words[second]);
        let piece = |piece: &String| format!("…{piece}…").replace("… ", "").replace(" …", "");
        self.words.iter().cloned().chain(self.pairs.iter().map(pair)).chain(self.pieces.iter().map(piece))
    }

    pub(super) fn is_valid(&self) -> bool {
        self.scales.len() == self.words.len() + self.pairs.len() + self.pieces.len()
            && self.pairs.as_flattened().iter().all(|&word| word < self.words.len())
    }
}

/// The neighbours in a `sentence` that both have one of `places`, by those.
fn pairs(sentence: &[u32], places: &[Option<u32>]) -> impl Iterator<Item = [u32; 2]> {
    sentence.windows(2).filter_map(|pair| Some([places[pair[0] as usize]?, places[pair[1] as usize]?]))
}

/// Of some terms and their rows, the `most` with the most rows, in order of the terms. None has less than a crowd.
fn commonest<T: Ord>(terms: impl Iterator<Item = (T, usize)>, most: usize) -> Vec<(T, usize)> {
    let mut terms: Vec<(T, usize)> = terms.filter(|it| it.1 >= CROWD).collect();
    terms.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    terms.truncate(most);
    terms.sort_unstable();
    terms
}
