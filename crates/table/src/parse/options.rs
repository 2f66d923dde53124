//! What a caller can tell the reader about a file. Everything left unsaid is detected.

use crate::{
    base::Result,
    cell::{Conventions, DateOrder, DecimalMark, Kind},
    frame::Names,
};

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
    /// The line or row on which the table starts, counted from 1 as an editor shows.
    pub header_row: Option<usize>,
    /// The line or row on which its data start, where others lie between those and the header.
    pub first_row: Option<usize>,
    /// The line or row on which it ends. No row up to there is taken for a total, a note or an empty line.
    pub last_row: Option<usize>,
    /// More spellings of a blank, such as `-999` or `***`. An entry is one or several with commas between.
    pub missing: Vec<String>,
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
    /// Columns to read even if they are the file's row labels.
    #[doc(hidden)]
    pub keep: Vec<String>,
    /// Whether the model knows a category such as "Total".
    #[doc(hidden)]
    pub total_is_data: bool,
    /// Whether the model was fitted when Parquet's durations, periods and UUIDs were read as they are stored.
    #[doc(hidden)]
    pub parquet_as_stored: bool,
    /// How many threads may parse a whole file, if more than one.
    #[doc(hidden)]
    pub threads: usize,
    pub(crate) schema: Option<Schema>,
}

impl ReadOptions {
    /// Options for a file given to a fitted model. Those of `columns` that the file has are read as the given
    /// kinds, and the columns that neither they nor the other options name are skipped. Where the file is
    /// ambiguous, the training file's `conventions` decide. List every training column in its order, with
    /// `None` for those that the model does not need, so that a file without a header can be matched.
    /// Such a file may lack the `targets`.
    #[doc(hidden)]
    pub fn after_training(
        mut self,
        columns: Vec<(String, Option<Kind>)>,
        targets: Vec<String>,
        conventions: Conventions,
    ) -> Self {
        self.schema = Some(Schema { columns, targets, conventions });
        self
    }
}

/// The columns of a training file.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(crate) columns: Vec<(String, Option<Kind>)>,
    pub(crate) targets: Vec<String>,
    pub(crate) conventions: Conventions,
}

/// How to read one column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Request {
    /// `None` leaves it to the cells.
    pub(crate) kind: Option<Kind>,
    /// Whether each cell's spelling is kept.
    pub(crate) verbatim: bool,
}

/// A request for each of `names` that the options mention. A mention of an unknown column is an error, since
/// going on without it could end in a misleading one about a cell.
pub(crate) fn requests(options: &ReadOptions, names: &Names) -> Result<Vec<Option<Request>>> {
    let mut requests =
        vec![options.all_verbatim.then_some(Request { kind: None, verbatim: true }); names.all().len()];
    for position in names.resolve(&options.verbatim)? {
        // A column that is only copied beside predictions has nothing to parse, and so nothing to refuse.
        let kind = options.schema.is_some().then_some(Kind::Text);
        requests[position] = Some(Request { kind, verbatim: true });
    }
    for (lists, kind, option) in
        [(&options.text, Kind::Text, "category"), (&options.numbers, Kind::Number, "number")]
    {
        for position in names.resolve(lists).map_err(|error| error.with_option(option))? {
            requests[position].get_or_insert_default().kind = Some(kind);
        }
    }
    for (name, kind) in options.schema.iter().flat_map(|schema| &schema.columns) {
        if let (Some(position), Some(_)) = (names.position(name), kind) {
            requests[position].get_or_insert_default().kind = *kind;
        }
    }
    Ok(requests)
}
