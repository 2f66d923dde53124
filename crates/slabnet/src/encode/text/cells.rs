//! The different cells in some rows of a text column, and the words of each.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use unicode_segmentation::UnicodeSegmentation;

use crate::table::{Column, Values, category_key};

/// The lengths of pieces, in which either end of a word counts as a letter.
const PIECE_LETTERS: std::ops::RangeInclusive<usize> = 2..=4;

pub(super) struct Cells<'a> {
    /// As they are spelled. A blank is empty.
    pub labels: Vec<&'a str>,
    /// How many of the rows have each.
    pub counts: Vec<usize>,
    /// Each row's position among them.
    pub of_rows: Vec<u32>,
    /// The different words, without their case. A mark is a word, and so is each letter of a script without spaces.
    pub words: IndexSet<String, RandomState>,
    /// The words of each cell, in order.
    pub sentences: Vec<Vec<u32>>,
}

impl<'a> Cells<'a> {
    pub fn new(column: &'a Column, rows: &[usize]) -> Self {
        let Values::Text { levels, codes } = column.values() else { unreachable!("only text has words") };
        let mut different = IndexSet::<u32, RandomState>::default();
        let of_rows: Vec<u32> = rows.iter().map(|&row| different.insert_full(codes[row]).0 as u32).collect();
        let labels = different.iter().map(|&code| levels.get(code as usize).map_or("", String::as_str));
        Self::of_labels(labels.collect(), of_rows)
    }

    pub fn of_labels(labels: Vec<&'a str>, of_rows: Vec<u32>) -> Self {
        let (mut counts, mut words) = (vec![0; labels.len()], IndexSet::default());
        of_rows.iter().for_each(|&cell| counts[cell as usize] += 1);
        let sentence = |label: &&str| {
            let key = category_key(label);
            let found = key.split(' ').flat_map(str::split_word_bounds);
            found.map(|word| intern(&mut words, word)).collect()
        };
        let sentences = labels.iter().map(sentence).collect();
        Self { labels, counts, of_rows, words, sentences }
    }
}

/// The position of `text` among those `known`, which it joins if it is new.
pub(super) fn intern(known: &mut IndexSet<String, RandomState>, text: &str) -> u32 {
    known.get_index_of(text).unwrap_or_else(|| known.insert_full(text.to_owned()).0) as u32
}

/// What `visit` makes of each piece of `word`, in order and without repeats. A space marks either end of the word.
pub(super) fn pieces(word: &str, mut visit: impl FnMut(&str) -> Option<u32>) -> Vec<u32> {
    let padded = format!(" {word} ");
    let starts: Vec<usize> = padded.char_indices().map(|it| it.0).chain([padded.len()]).collect();
    let spans = PIECE_LETTERS.flat_map(|letters| starts.windows(letters + 1));
    let mut found: Vec<u32> =
        spans.filter_map(|span| visit(&padded[span[0]..span[span.len() - 1]])).collect();
    found.sort_unstable();
    found.dedup();
    found
}
