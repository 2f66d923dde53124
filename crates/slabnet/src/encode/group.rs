//! The column that says which group each row is in.

use super::{Feature, Level, Levels, Signal, Source, Transform};
use crate::table::{Column, Kind, Values, category_key};

impl Feature {
    /// The feature of the groups in `rows` of a `column` of text. It keeps every group, however rare. A blank is no
    /// group, and is read as a new one is.
    pub fn of_groups(column: &Column, rows: &[usize]) -> Self {
        let Values::Text { levels, codes } = column.values() else { unreachable!("groups are read as text") };
        let mut counts = vec![0.0; levels.len() + 1];
        rows.iter().for_each(|&row| counts[(codes[row] as usize).min(levels.len())] += 1.0);
        let mut known: Vec<Level> = (levels.iter().zip(counts))
            .map(|(label, count)| Level { label: label.clone(), key: category_key(label), count })
            .filter(|level| level.count > 0.0 && !level.key.is_empty())
            .collect();
        known.sort_by(|a, b| (&a.key, &a.label).cmp(&(&b.key, &b.label)));
        let inputs = vec![Transform::Level { levels: known.len() + 1 }];
        let signals = vec![Signal {
            source: Source::Category(Levels { common: known.len(), known, pooled: 0 }),
            inputs,
        }];
        Self { name: column.name().to_owned(), kind: Kind::Text, signals, text: None }
    }
}
