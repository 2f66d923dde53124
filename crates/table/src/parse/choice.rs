//! Settling what a column leaves open: by a flag, by the other columns, by the training file, or by asking.

use super::{
    builder::{COMPACT_DATES, ColumnBuilder, as_compact_dates},
    codes::Spelled,
    notices::{ColumnNotices, Remark},
    options::{ReadOptions, Request},
    survey::Survey,
    variants,
};
use crate::{
    base::{Error, NoticeKind, Result, quoted, unpadded},
    cell::{
        Conventions, DateOrder, DecimalMark, Kind, Notation, Reading, Ways, is_missing_mark,
        time::spell_time, units,
    },
    frame::{Column, Origin, Table, Values},
};

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
const ORDER_FLAGS: [&str; 3] = ["day-first", "month-first", "year-first"];

/// What is known about a table apart from its cells.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    /// What the user said.
    pub(crate) stated: Conventions,
    /// What the training file did.
    pub(crate) trained: Conventions,
    /// The mark that usually goes with the file's separator.
    pub(crate) usual_mark: Option<DecimalMark>,
    /// Whether the table is for a fitted model, which itself compares each column with the one that it knows.
    pub(crate) has_model: bool,
}

impl Hints {
    pub(crate) fn new(options: &ReadOptions, usual_mark: Option<DecimalMark>) -> Self {
        Self {
            stated: Conventions { decimal: options.decimal, date_order: options.date_order },
            trained: options.schema.as_ref().map(|schema| schema.conventions).unwrap_or_default(),
            usual_mark,
            has_model: options.schema.is_some(),
        }
    }

    /// The decimal mark of the table that `columns` make, if anything says.
    pub(super) fn mark(&self, columns: &[ColumnBuilder]) -> Option<DecimalMark> {
        let shown = shown_by(&columns.iter().map(|cells| self.survey(cells)).collect::<Vec<_>>());
        self.stated.decimal.or(shown.decimal).or(self.usual_mark)
    }

    fn survey(&self, cells: &ColumnBuilder) -> Survey {
        Survey::of(cells, self.stated.date_order.or(self.trained.date_order) == Some(DateOrder::YearFirst))
    }
}

/// One way to read a column's doubtful cells.
struct Choice {
    ways: Ways,
    /// Whether it rests on more than custom, so that there is no need to wait for later rows.
    firm: bool,
    notice: Option<Remark>,
}

/// Fixes the notation of the columns that have shown theirs. False if more rows might settle a doubt.
pub(crate) fn settle(columns: &mut [ColumnBuilder], hints: &Hints, notices: &mut ColumnNotices) -> bool {
    let survey = |cells: &ColumnBuilder| match cells.notation {
        _ if cells.looks_like_text => Survey::Empty,
        Some(notation) if notation.ways.is_single() => Survey::Values { notation, doubt: None },
        _ => hints.survey(cells),
    };
    let surveys: Vec<Survey> = columns.iter().map(survey).collect();
    let shown = shown_by(&surveys);
    let mut all_firm = true;
    for (cells, survey) in columns.iter_mut().zip(surveys) {
        match survey {
            Survey::Empty => {}
            Survey::Text { .. } => cells.looks_like_text = true,
            Survey::Values { notation, doubt } => match choose(cells, notation, doubt, shown, hints) {
                Some(Choice { ways, firm: true, notice }) => {
                    notices.extend(&cells.name, notice);
                    let notation = Notation { ways, ..notation };
                    // Where suspects are the column's custom, keeping them all would only cost time.
                    if cells.watches_for_codes && cells.notation.is_none_or(|earlier| earlier.ways != ways) {
                        cells.watches_for_codes = notation.kind == Kind::Number
                            && !Spelled::new(cells, notation).has_suspect(ways.is_single());
                    }
                    cells.adopt(notation);
                }
                _ => all_firm = false,
            },
        }
    }
    all_firm
}

/// Takes the rows so far out of `columns` as a table. Later rows will be read in the same way.
pub(crate) fn finish(
    columns: &mut [ColumnBuilder],
    hints: &Hints,
    origin: Origin,
    notices: &mut ColumnNotices,
) -> Result<Table> {
    let surveys: Vec<Survey> = columns.iter().map(|cells| hints.survey(cells)).collect();
    let shown = shown_by(&surveys);
    let mut finished = Vec::with_capacity(columns.len());
    for (cells, survey) in columns.iter_mut().zip(surveys) {
        let column = match survey {
            Survey::Empty => {
                let kind = cells.request.kind.unwrap_or(cells.stored_kind());
                cells.take(Some(Notation { kind, ways: Ways::all(kind), unit: "" }), &origin)?
            }
            Survey::Text { notice } => {
                notices.extend(&cells.name, notice);
                take_text(cells, hints, &origin, notices)?
            }
            Survey::Values { notation, doubt } => {
                let choice = choose(cells, notation, doubt, shown, hints);
                let choice =
                    choice.ok_or_else(|| ambiguity(cells, notation, doubt.unwrap_or_default(), &origin))?;
                notices.extend(&cells.name, choice.notice);
                take_values(cells, Notation { ways: choice.ways, ..notation }, hints, &origin, notices)?
            }
        };
        finished.push(column);
    }
    let mut table = Table::new(finished)?;
    table.origin = origin;
    table.conventions = Conventions {
        decimal: hints.stated.decimal.or(shown.decimal),
        date_order: hints.stated.date_order.or(shown.date_order),
    };
    Ok(table)
}

fn take_text(
    cells: &mut ColumnBuilder,
    hints: &Hints,
    origin: &Origin,
    notices: &mut ColumnNotices,
) -> Result<Column> {
    // A verbatim column of no stated kind is a target, where the mark would become a class.
    let is_target = cells.request == Request { kind: None, verbatim: true };
    let is_mark = |text: &&str| is_target && is_missing_mark(text) && !cells.missing.has_text(text);
    let mark = cells.spelled.distinct().map(unpadded).find(is_mark).map(quoted);
    let notice =
        |mark| format!("{mark} is read as a category; if it means a blank, pass --missing {mark}").into();
    notices.extend(&cells.name, mark.map(notice));
    let stated = cells.request.kind.replace(Kind::Text).is_some();
    let mut column = cells.take(None, origin)?;
    cells.notation = None;
    if !hints.has_model {
        notices.extend(&cells.name, variants::merge(&mut column.values, stated));
    }
    Ok(column)
}

fn take_values(
    cells: &mut ColumnBuilder,
    notation: Notation,
    hints: &Hints,
    origin: &Origin,
    notices: &mut ColumnNotices,
) -> Result<Column> {
    let doubt = match notation.kind {
        Kind::Time => cells.future_date(notation),
        _ if cells.request.kind.is_none() => Spelled::new(cells, notation).loss(),
        _ => None,
    };
    notices.extend(&cells.name, doubt);
    if notation.kind == Kind::Time && cells.mixes_zones() {
        notices.extend(
            &cells.name,
            ["some times have a zone and others none, and those are read as UTC".into()],
        );
    }
    let mut column = cells.take(Some(notation), origin)?;
    cells.notation = Some(notation);
    if let Values::Numbers(numbers) = &column.values
        && cells.request == Default::default()
        && let Some(dates) = as_compact_dates(numbers)
    {
        notices.extend(&cells.name, [COMPACT_DATES.into()]);
        (column.values, cells.notation) = (Values::Times(dates), None);
    }
    if !hints.has_model {
        let notice =
            "bounds such as {} are read as numbers just past their limits; --category reads categories";
        let bound = column
            .bounds
            .first()
            .map(|bound| Remark::with_example(NoticeKind::Choice, notice, bound.to_string()));
        notices.extend(&cells.name, unit_notice(notation).into_iter().chain(bound));
    }
    (cells.request.kind, cells.watches_for_codes) = (Some(column.kind()), false);
    Ok(column)
}

/// The decimal mark and the date order of the columns that show one, if they agree.
fn shown_by(surveys: &[Survey]) -> Conventions {
    let agreed = |kind: Kind| {
        let mut shown = surveys.iter().filter_map(|survey| match survey {
            Survey::Values { notation, .. } if notation.kind == kind && notation.ways.is_single() => {
                Some(notation.ways)
            }
            _ => None,
        });
        shown.next().filter(|&first| shown.all(|ways| ways == first))?.iter().next()
    };
    Conventions {
        decimal: agreed(Kind::Number).map(|way| MARKS[way]),
        date_order: agreed(Kind::Time).map(|way| ORDERS[way]),
    }
}

/// `None` if the column is truly ambiguous.
fn choose(
    cells: &ColumnBuilder,
    notation: Notation,
    doubt: Option<u32>,
    shown: Conventions,
    hints: &Hints,
) -> Option<Choice> {
    let Some(code) = doubt else { return Some(Choice { ways: notation.ways, firm: true, notice: None }) };
    let example = cells.spelled.text(code);
    if notation.kind == Kind::Time {
        choose_order(example, notation.ways, shown, hints)
    } else {
        choose_mark(cells, example, shown, hints)
    }
}

fn choose_order(example: &str, open: Ways, shown: Conventions, hints: &Hints) -> Option<Choice> {
    let fitting = |order: Option<DateOrder>| order.filter(|&order| open.includes(order.into()));
    // No country writes the month first with points.
    let dotted = example.chars().find(|c| matches!(c, '.' | '/' | '-')) == Some('.');
    let customary = (dotted && !open.includes(DateOrder::YearFirst.into())).then_some(DateOrder::DayFirst);
    if let Some(order) = [hints.stated.date_order, shown.date_order, customary].into_iter().find_map(fitting)
    {
        return Some(Choice { ways: order.into(), firm: true, notice: None });
    }
    let order = fitting(hints.trained.date_order)?;
    let notice = format!(
        "the dates could be read in another order, and are read {} as in the training file; --date-order sets it",
        ORDER_FLAGS[order as usize]
    );
    Some(Choice { ways: order.into(), firm: false, notice: Some(notice.into()) })
}

fn choose_mark(cells: &ColumnBuilder, example: &str, shown: Conventions, hints: &Hints) -> Option<Choice> {
    use DecimalMark::{Comma, Point};
    if let Some(mark) = hints.stated.decimal {
        return Some(Choice { ways: mark.into(), firm: true, notice: None });
    }
    let (written, sign) = if example.contains(',') { (Comma, ',') } else { (Point, '.') };
    let (trained, usual) = (hints.trained.decimal, hints.usual_mark);
    // A program that writes 950 without decimals does not write 1.200 with them.
    let hints_at_thousands = || {
        let spellings = || cells.spelled.distinct().map(unpadded);
        spellings().any(|text| text.contains('.') && text.ends_with('0'))
            && spellings().any(|text| text.len() == 3 && text.bytes().all(|b| b.is_ascii_digit()))
    };
    let plain_point =
        written == Point && usual != Some(Comma) && trained != Some(Comma) && !hints_at_thousands();
    let mark = (shown.decimal)
        .or(plain_point.then_some(Point))
        .or(trained.filter(|&mark| mark == written || usual.is_none_or(|usual| usual == mark)))
        .or(usual.filter(|&usual| usual == Point && written == Comma && trained.is_none()))?;
    let firm = shown.decimal.is_some() || plain_point;
    let notice = (mark != written || !firm).then(|| {
        let (role, other) = match (mark == written, mark) {
            (true, Point) => ("a decimal mark", "comma"),
            (true, Comma) => ("a decimal mark", "point"),
            (false, Point) => ("separating thousands", "comma"),
            (false, Comma) => ("separating thousands", "point"),
        };
        format!("the \"{sign}\" in numbers like 1{sign}234 is read as {role}; if it is not, pass --decimal {other}").into()
    });
    Some(Choice { ways: mark.into(), firm, notice })
}

/// The error that asks how to read the spelling `code`.
fn ambiguity(cells: &ColumnBuilder, notation: Notation, code: u32, origin: &Origin) -> Error {
    let text = unpadded(cells.spelled.text(code));
    let values = Reading::of(text, notation.kind, true).map_or([f64::NAN; 3], |reading| reading.values);
    let option = |way: usize| match notation.kind {
        Kind::Time => format!("--date-order {} for {}", ORDER_FLAGS[way], spell_time(values[way])),
        _ => format!("--decimal {} for {}", ["point", "comma"][way], values[way]),
    };
    let options: Vec<String> = notation.ways.iter().map(option).collect();
    let row = cells.spelled.codes().iter().position(|&other| other == code).unwrap_or_default();
    let message =
        format!("{} is ambiguous, and no other cell settles it; pass {}", quoted(text), options.join(" or "));
    cells.error(row, origin, message).with_option(if notation.kind == Kind::Time {
        "date-order"
    } else {
        "decimal"
    })
}

fn unit_notice(Notation { kind, unit, .. }: Notation) -> Option<Remark> {
    match unit {
        "%" => Some("percentages are read as fractions, so 12% is 0.12".into()),
        _ if unit.is_empty() || kind == Kind::Time || units::is_currency(unit) => None,
        _ => Some(format!("read as numbers in {unit}").into()),
    }
}
