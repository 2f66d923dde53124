//! Which cells of a row are columns, and what they are called.

use std::collections::{HashMap, HashSet};

use super::{
    header::expected_names,
    record::{Framing, Opened, Record},
};
use crate::{
    base::{Error, Notice, Result, quoted, some_of},
    frame::positional_name,
    parse::options::{ReadOptions, Schema},
};

/// The columns of a file.
#[derive(Default)]
pub(super) struct Layout {
    /// For each cell of a row, the name of its column, or `None` if it is left out.
    pub(super) names: Vec<Option<String>>,
    /// The positions that are left out for being empty at the top of the file.
    pub(super) unused: Vec<usize>,
    pub(super) notices: Vec<Notice>,
}

impl Layout {
    /// For the names in `header`, above the first `rows` of data.
    pub(super) fn named(
        mut header: Vec<String>,
        rows: &[Record],
        file: &Opened,
        options: &ReadOptions,
    ) -> Self {
        let is_filled = |column| rows.iter().any(|row| row.is_filled(column));
        // R writes no cell above the row names.
        let one_longer = rows.iter().all(|row| row.len() == header.len() + 1) && is_filled(header.len());
        if matches!(file.framing, Framing::Grid) {
            header.resize(rows.iter().map(Record::len).fold(header.len(), usize::max), String::new());
        } else if one_longer && is_index(rows, 0) {
            header.insert(0, String::new());
        }
        let used: Vec<bool> =
            header.iter().enumerate().map(|(at, name)| !name.is_empty() || is_filled(at)).collect();
        let first = used.iter().position(|&used| used);
        let expected = expected_names(options);
        let is_wanted =
            |at: usize| [&header[at], &positional_name(at)].iter().any(|it| expected.spelled(it).is_some());
        let labels_rows = |at: usize| {
            let unnamed = Some(at) == first && matches!(header[at].as_str(), "" | "Unnamed: 0");
            let is_declared = file.declared.get(at).is_some_and(|declared| declared.is_index);
            (is_declared || (unnamed || header[at] == "__index_level_0__") && is_index(rows, at))
                && header.len() > 1
                && !is_wanted(at)
        };
        let index: Vec<usize> = (0..header.len()).filter(|&at| labels_rows(at)).collect();
        let name = |at: usize| if header[at].is_empty() { positional_name(at) } else { header[at].clone() };
        let notice = |&at: &usize| format!("left out a column of row labels; --keep {:?} keeps it", name(at));
        let mut notices: Vec<Notice> = index.iter().map(notice).map(Notice::loss).collect();
        let mut names: Vec<Option<String>> =
            (0..header.len()).map(|at| (used[at] && !index.contains(&at)).then(|| name(at))).collect();
        notices.extend(number_repeats(&mut names).map(Notice::from));
        Self { names, unused: (0..used.len()).filter(|&at| !used[at]).collect(), notices }
    }

    /// The number of cells up to the last column.
    pub(super) fn width(&self) -> usize {
        self.names.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    /// For `rows` that have no header and are usually `length` cells long.
    pub(super) fn unnamed(rows: &[Record], length: usize, options: &ReadOptions) -> Result<Self> {
        let extent = rows.iter().map(Record::extent).max().unwrap_or_default().min(length);
        let (names, notice): (Vec<String>, _) = match &options.schema {
            Some(schema) => (
                match_by_position(schema, [length, extent])?,
                "there is no header, so the columns are taken in the order of the training file".to_owned(),
            ),
            None => {
                // One empty cell at the end is a trailing separator.
                let width = if extent + 1 == length { extent } else { length };
                let notice = format!(
                    "found no header, so the columns are \"column 1\" to \"column {width}\"; if the first row \
                     holds their names, pass --header"
                );
                ((0..width).map(positional_name).collect(), notice)
            }
        };
        let notices = Vec::from_iter(options.header.is_none().then_some(notice.into()));
        Ok(Self { names: names.into_iter().map(Some).collect(), unused: Vec::new(), notices })
    }
}

/// The names in a header row.
pub(super) fn header_names(record: &Record) -> Vec<String> {
    let mut names: Vec<String> = record.cells().map(String::from).collect();
    // NumPy writes its header as a comment, but "# of rooms" is a name.
    if let Some(name) =
        names.first().and_then(|name| name.strip_prefix("# ")).filter(|name| !name.contains(' '))
    {
        names[0] = name.to_owned();
    }
    names
}

/// Whether `column` labels the rows: whole numbers or words, nearly all different. Dates are data.
fn is_index(rows: &[Record], column: usize) -> bool {
    let is_label = |row: &Record| !row.look(column).is_value() || row.cell(column).parse::<u64>().is_ok();
    let distinct = rows.iter().map(|row| row.cell(column)).collect::<HashSet<_>>().len();
    // Tables that were stacked repeat their row numbers.
    let counts = || rows.iter().zip(0..3).all(|(row, at)| row.cell(column) == at.to_string());
    rows.iter().all(is_label) && (distinct * 2 > rows.len() || counts())
}

/// Renames the repeats of "x" to "x.1", "x.2" and so on, as pandas and R do.
fn number_repeats(names: &mut [Option<String>]) -> Option<String> {
    let mut taken: HashSet<String> = names.iter().flatten().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let mut renamed = Vec::new();
    for name in names.iter_mut().flatten() {
        let Some(count) = repeats.get_mut(name) else {
            repeats.insert(name.clone(), 0);
            continue;
        };
        *name = loop {
            *count += 1;
            let numbered = format!("{name}.{count}");
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        };
        renamed.push(quoted(name));
    }
    let count = renamed.len();
    (count > 0).then(|| format!("repeated column names got a number: {}", some_of(renamed, count)))
}

/// The training file's names for a file without a header, whose width is one of `widths`. It must have all the
/// training columns, or all but the targets.
fn match_by_position(schema: &Schema, widths: [usize; 2]) -> Result<Vec<String>> {
    let all: Vec<String> = schema.columns.iter().map(|(name, _)| name.clone()).collect();
    let inputs: Vec<String> = all.iter().filter(|name| !schema.targets.contains(name)).cloned().collect();
    let counts = (all.len(), inputs.len());
    let matching =
        widths.into_iter().find_map(|width| [&all, &inputs].into_iter().find(|it| it.len() == width));
    matching.cloned().ok_or_else(|| {
        Error::input(format!(
            "found no header and {} columns, but the training file had {}, or {} without the target; give the \
             file a header, or pass --header if it has one",
            widths[0], counts.0, counts.1
        ))
    })
}
