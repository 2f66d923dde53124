use std::collections::BTreeSet;

use super::{cells::Cells, vocabulary::Vocabulary};
use crate::table::Column;

const SAYINGS: [&str; 7] =
    ["Red fox", "red red hen!", "the RED fox, the hen", "foxes", "", "東京の狐", "Zebulon"];

/// The last saying is in four rows, and the others in five or more.
fn column() -> Column {
    Column::text("t", (0..34).map(|row| SAYINGS[row % 7]).chain(["red fox"]))
}

#[test]
fn terms_are_those_of_five_rows_however_often_a_row_repeats_one() {
    let column = Column::text("t", (0..9).map(|row| if row < 4 { "Qq qq qq qq qq" } else { "東京 ok!" }));
    let (vocabulary, rows) = Vocabulary::learn(&Cells::new(&column, &(0..9).collect::<Vec<_>>()), 100);
    assert_eq!(vocabulary.words, ["!", "ok", "京", "東"]);
    let spellings: BTreeSet<String> = vocabulary.spellings().collect();
    assert!(
        ["東 京", "ok !", "o…", "…k", "…ok…"].iter().all(|&term| spellings.contains(term)),
        "{spellings:?}"
    );
    assert!(spellings.iter().all(|term| !term.contains('q')) && rows.iter().all(|&rows| rows == 5));
    assert_eq!(vocabulary.cells, ["東京 ok!"]);
}

#[test]
fn the_factors_give_the_values_that_a_search_for_each_term_does() {
    let column = column();
    let (vocabulary, _) = Vocabulary::learn(&Cells::new(&column, &(0..35).collect::<Vec<_>>()), 100);
    // No two of its words share a piece, so its length is exact.
    let sentence = ["red", "fox", "red", "henn", "zzz"];
    let label = sentence.join(" ");
    let counts = vocabulary.count(&Cells::of_labels(vec![&label], Vec::new()));
    let damped = |times: usize| if times == 0 { 0.0 } else { 1.0 + (times as f32).ln() };
    let of_word = |word: &str| damped(sentence.iter().filter(|&&it| it == word).count());
    let of_pair = |pair: &[usize; 2]| {
        damped(sentence.windows(2).filter(|it| **it == pair.map(|word| &*vocabulary.words[word])).count())
    };
    let of_piece = |piece: &String| {
        let words = BTreeSet::from(sentence).into_iter();
        words.filter(|word| format!(" {word} ").contains(piece)).map(of_word).sum::<f32>()
    };
    let words = vocabulary.words.iter().map(|word| of_word(word));
    let expected: Vec<f32> = words
        .chain(vocabulary.pairs.iter().map(of_pair))
        .chain(vocabulary.pieces.iter().map(of_piece))
        .collect();
    assert!(expected.iter().filter(|&&it| it > 0.0).count() > 20);
    let mut square = 0.0;
    for (term, (expected, scale)) in expected.iter().zip(&vocabulary.scales).enumerate() {
        let unit: Vec<f32> = (0..vocabulary.scales.len()).map(|at| f32::from(at == term)).collect();
        let found = counts.units.times(&counts.terms.times(&unit))[0];
        assert!((found * counts.lengths[0] - expected * scale).abs() < 1e-4, "term {term}");
        square += found * found;
    }
    assert!((square - 1.0).abs() < 1e-4, "{square}");
}
