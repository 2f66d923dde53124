//! What a column's own cells say about its kind, its unit, and its decimal mark or date order.

use super::{builder::ColumnBuilder, codes::Spelled, notices::Remark};
use crate::{
    base::unpadded,
    cell::{DateOrder, Kind, Notation, Reading, Ways, is_blank_word, number, units},
};

/// More distinct values than this are measurements rather than codes.
const MANY: usize = 10;

pub(super) enum Survey {
    /// No cell holds anything.
    Empty,
    /// Categories, with the reason if they look like something else.
    Text { notice: Option<Remark> },
    /// Numbers or times. `doubt` is the code of the first spelling on which the ways that fit disagree.
    Values { notation: Notation, doubt: Option<u32> },
}

impl Survey {
    /// `expects_year_first` says that the user or the training file put the year first.
    pub(super) fn of(cells: &ColumnBuilder, expects_year_first: bool) -> Self {
        let kinds = match cells.request.kind.or(cells.notation.map(|notation| notation.kind)) {
            Some(Kind::Text) => vec![],
            Some(kind) => vec![kind],
            None => vec![Kind::Number, Kind::Time],
        };
        let mut resembles = None;
        for kind in kinds {
            let census = Census::new(cells, kind);
            if census.values + census.words + census.bounds == 0 {
                return Self::Empty;
            }
            if cells.request.kind.is_some() || census.words_are_strays(cells) {
                let ways = census.best_ways(cells.notation.map_or(Ways::all(kind), |notation| notation.ways));
                let ways = if expects_year_first { ways } else { census.without_unlikely_year_first(ways) };
                let notation = Notation { kind, ways, unit: census.unit };
                let may_be_codes = cells.request.kind.is_none() && kind == Kind::Number && !ways.is_single();
                if may_be_codes && let Some(notice) = Spelled::new(cells, notation).reason_for_codes() {
                    return Self::Text { notice: Some(notice) };
                }
                return Self::Values { notation, doubt: census.doubt(ways) };
            }
            let is_mixed = census.values >= (census.words + census.bounds) / 3 && census.values > 0;
            resembles = resembles.or(is_mixed.then_some(kind));
        }
        let notice = resembles.map(|kind| match kind {
            Kind::Time => "dates and words are mixed, so all are read as categories",
            _ => "numbers and words are mixed, so all are read as categories; --number finds the words",
        });
        Self::Text { notice: notice.map(Remark::from) }
    }
}

/// A spelling that reads as a value, and the number of cells that have it.
struct Entry {
    code: u32,
    count: usize,
    reading: Reading,
    is_bound: bool,
}

/// A column counted as one kind.
struct Census {
    kind: Kind,
    entries: Vec<Entry>,
    unit: &'static str,
    /// The cells that are values of the kind, bounds on such values, and neither of those nor blank.
    values: usize,
    bounds: usize,
    words: usize,
    distinct_words: usize,
}

impl Census {
    fn new(cells: &ColumnBuilder, kind: Kind) -> Self {
        let (mut entries, mut words, mut distinct_words) = (Vec::new(), 0, 0);
        for ((text, count), code) in
            cells.spelled.distinct().map(unpadded).zip(cells.spelled.counts()).zip(0..)
        {
            let limit = || number::bound(text).filter(|_| kind == Kind::Number);
            match Reading::of(text, kind, cells.request.kind.is_some()) {
                _ if cells.missing.has_text(text) => {}
                Some(reading) => entries.push(Entry { code, count, reading, is_bound: false }),
                None if is_blank_word(text) => {}
                None if let Some((reading, _)) = limit() => {
                    entries.push(Entry { code, count, reading, is_bound: true })
                }
                None => (words, distinct_words) = (words + count, distinct_words + 1),
            }
        }
        let mut stored = cells.values.iter().filter(|value| !value.is_nan()).count();
        if kind != cells.stored_kind() {
            distinct_words += stored;
            words += std::mem::take(&mut stored);
        }
        let unit = main_unit(&entries, stored, cells.notation.map(|notation| notation.unit));
        for entry in entries.extract_if(.., |entry| !entry.reading.suits(kind, unit)) {
            (words, distinct_words) = (words + entry.count, distinct_words + 1);
        }
        let count = |is_bound| entries.iter().filter(|it| it.is_bound == is_bound).map(|it| it.count).sum();
        let (bounds, spelled): (usize, usize) = (count(true), count(false));
        Self { kind, entries, unit, values: stored + spelled, bounds, words, distinct_words }
    }

    /// Whether the words are mistakes among values, rather than categories beside "1" and "2". Beside a few
    /// values, a common bound such as ">4" is a category too.
    fn words_are_strays(&self, cells: &ColumnBuilder) -> bool {
        let are_few = |words: usize| words * 19 <= self.values || (words <= 2 && self.values > 2 * words);
        let (values, words) = (self.values, self.words);
        if are_few(words + self.bounds) {
            return true;
        }
        let stored = cells.values.iter().copied().filter(|x| !x.is_nan() && self.kind == cells.stored_kind());
        let spelled = self.entries.iter().filter(|entry| !entry.is_bound);
        let all = || stored.clone().chain(spelled.clone().map(|entry| entry.reading.any_value()));
        let mut distinct = Vec::new();
        let varied = all().any(|value| {
            if !distinct.contains(&value) {
                distinct.push(value);
            }
            distinct.len() > MANY
        });
        // Whole numbers among many different words are codes, like tickets or postcodes.
        let measured = || self.kind == Kind::Time || all().filter(|x| x.fract() != 0.0).count() * 2 > values;
        varied && (are_few(words) || self.distinct_words <= 3 || (values >= words && measured()))
    }

    /// Those of `ways` that fit the most cells.
    fn best_ways(&self, ways: Ways) -> Ways {
        let fitting = |way: usize| -> usize {
            self.entries.iter().filter(|entry| !entry.reading.values[way].is_nan()).map(|e| e.count).sum()
        };
        let most = ways.iter().map(fitting).max();
        ways.filter(|way| Some(fitting(way)) == most)
    }

    /// Nearly any 31/12/24 could start with its year. That is worth asking about only if the dates would then
    /// lie much closer together.
    fn without_unlikely_year_first(&self, ways: Ways) -> Ways {
        let year_first = DateOrder::YearFirst as usize;
        let others = ways.filter(|way| way != year_first);
        let span = |way: usize| {
            let times = || self.entries.iter().map(|entry| entry.reading.values[way]);
            times().fold(f64::MIN, f64::max) - times().fold(f64::MAX, f64::min)
        };
        let unlikely = others.iter().any(|way| span(way) <= 2.0 * span(year_first));
        if others != ways && self.doubt(ways).is_some() && unlikely { others } else { ways }
    }

    fn doubt(&self, ways: Ways) -> Option<u32> {
        let fits_all = |reading: &Reading| ways.iter().all(|way| !reading.values[way].is_nan());
        let mut open = self.entries.iter().filter(|entry| fits_all(&entry.reading));
        open.find(|entry| entry.reading.value(ways).is_none()).map(|entry| entry.code)
    }
}

/// The unit that is `known` from earlier rows, or else that most cells have, of which `bare` more have none.
fn main_unit(entries: &[Entry], bare: usize, known: Option<&'static str>) -> &'static str {
    let mut counts = vec![("", bare)];
    for entry in
        entries.iter().filter(|entry| !entry.reading.unit.is_empty() || entry.reading.any_value() != 0.0)
    {
        match counts.iter_mut().find(|(unit, _)| units::same(unit, entry.reading.unit)) {
            Some((unit, count)) => {
                (*unit, *count) = (units::narrower(unit, entry.reading.unit), *count + entry.count)
            }
            None => counts.push((entry.reading.unit, entry.count)),
        }
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    match known.unwrap_or(counts[0].0) {
        "" => counts.iter().map(|&(unit, _)| unit).find(|unit| units::is_currency(unit)).unwrap_or(""),
        unit => unit,
    }
}
