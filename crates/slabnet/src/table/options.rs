//! What a caller can tell the reader about a file. Everything left unsaid is detected.

use serde::{Deserialize, Serialize};

use super::Kind;

/// The character between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of day, month and year in a date of digits alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DateOrder {
    /// `31/12/24`
    DayFirst,
    /// `12/31/24`
    MonthFirst,
    /// `24/12/31`
    YearFirst,
}

/// How to read a file. In the lists of columns, an entry is one name or several with commas between.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<String>,
    /// The character between cells. A space stands for any run of white space.
    pub separator: Option<char>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
    /// Whether the first row of the table names the columns.
    pub header: Option<bool>,
    /// The text encoding, by a label such as `utf-8`, `windows-1252` or `shift_jis`.
    pub encoding: Option<String>,
    /// Columns to read as text, whatever they look like.
    pub text: Vec<String>,
    /// Columns to read as numbers.
    pub numbers: Vec<String>,
    /// Columns whose cells also keep their exact spelling: a target that may hold class labels, or columns
    /// to copy to an output.
    pub verbatim: Vec<String>,
    /// Whether every column is read, with its exact spelling, even if a model does not need it.
    pub all_verbatim: bool,
    pub(super) training: Option<Training>,
}

impl ReadOptions {
    /// Options for a file given to a fitted model. Those of `columns` that the file has are read as the given
    /// kinds, and the columns that neither they nor the other options name are skipped. Where the file is
    /// ambiguous, the training file's `conventions` decide. List every training column in its order, with
    /// `None` for those that the model does not need, so that a file without a header can be matched.
    /// Such a file may lack the `targets`.
    pub(crate) fn after_training(
        mut self,
        columns: Vec<(String, Option<Kind>)>,
        targets: Vec<String>,
        conventions: Conventions,
    ) -> Self {
        self.training = Some(Training { columns, targets, conventions });
        self
    }
}

#[derive(Clone, Debug)]
pub(super) struct Training {
    pub(super) columns: Vec<(String, Option<Kind>)>,
    pub(super) targets: Vec<String>,
    pub(super) conventions: Conventions,
}

/// How a file wrote its numbers and dates, as far as it showed. A model keeps those of its training file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conventions {
    pub(super) decimal: Option<DecimalMark>,
    pub(super) date_order: Option<DateOrder>,
}
