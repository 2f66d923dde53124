//! What the training table's columns meant, and where a later table means something else.

use std::borrow::Cow;

use super::Model;
use crate::{
    encode::{Feature, Source, Unusable},
    error::{Error, Result},
    table::{CalendarPart, Column, Kind, Table, Values, category_key, other_truth, units},
};

/// What cannot be told from a column's numbers alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meanings {
    /// The columns that had a unit, a currency or a time zone.
    pub units: Vec<(String, String)>,
    /// The columns that were left out for never changing.
    pub constants: Vec<Constant>,
}

#[derive(Clone, Debug)]
pub(crate) struct Constant {
    pub name: String,
    pub kind: Kind,
    /// Empty for a blank.
    pub cell: String,
}

impl Meanings {
    /// `row` is one that the fit learns from.
    pub fn learn(table: &Table, left_out: &[(String, Unusable)], row: usize) -> Self {
        let with_units = table.columns().iter().filter(|column| !column.unit().is_empty());
        let constant = |(name, why): &(String, Unusable)| {
            let column =
                table.column(name).ok().filter(|_| matches!(why, Unusable::Constant | Unusable::Empty))?;
            Some(Constant { name: name.clone(), kind: column.kind(), cell: column.value(row).into() })
        };
        Self {
            units: with_units.map(|column| (column.name().into(), column.unit().into())).collect(),
            constants: left_out.iter().filter_map(constant).collect(),
        }
    }
}

/// `None` if the model is too old to know.
fn trained_unit<'a>(model: &'a Model, name: &str) -> Option<&'a str> {
    let units = &model.training.meanings.as_ref()?.units;
    Some(units.iter().find(|(other, _)| other == name).map_or("", |(_, unit)| unit))
}

/// `column` on the clock of the training times of `feature`. It is refused if only one of the two has a zone, the hour
/// matters, and nothing says what the other's offset is.
pub(super) fn on_training_clock<'a>(
    model: &Model,
    feature: &Feature,
    column: Cow<'a, Column>,
    table: &Table,
) -> Result<Cow<'a, Column>> {
    let (name, now) = (&feature.name, column.unit());
    let Some(then) = trained_unit(model, name).filter(|&then| units::is_zoned(then) != units::is_zoned(now))
    else {
        return Ok(column);
    };
    if let Some(offset) = units::offset_of(then) {
        return Ok(Cow::Owned(column.into_owned().delayed(-f64::from(offset))));
    }
    let reads_hours = feature
        .signals
        .iter()
        .any(|it| matches!(it.source, Source::Time(CalendarPart::Hour | CalendarPart::HourSine, _)));
    let first_filled = (0..column.rows()).find(|&row| !column.is_blank(row));
    let Some(row) = first_filled.filter(|_| reads_hours && units::offset_of(now) != Some(0)) else {
        return Ok(column);
    };
    let fault = if units::is_zoned(then) {
        "has no time zone here, and in training had one with no single known offset; add the zone to its times, as in +09:00"
    } else {
        "has a time zone here and had none in training; give its times without one, on the clock that training used"
    };
    Err(table.at_row(row, Error::input(format!("column {name:?} {fault}")).with_column(name)))
}

/// Refuses `column`, which stands for the training column `name`, if it is in another unit. Gives a warning if
/// only one of the two has a unit.
pub(super) fn compare_units(
    model: &Model,
    name: &str,
    column: &Column,
    table: &Table,
) -> Result<Option<String>> {
    let Some(then) = trained_unit(model, name) else { return Ok(None) };
    let now = column.unit();
    let first_filled = || (0..column.rows()).find(|&row| !column.is_blank(row));
    // A share is read as a fraction, which later rows may give as it is.
    let agree = units::same(then, now)
        || units::is_zoned(then) && units::is_zoned(now)
        || units::is_share(then) && (now.is_empty() || units::is_share(now));
    let Some(row) = first_filled().filter(|_| !agree && column.kind() != Kind::Text) else { return Ok(None) };
    let difference = match (column.kind(), then, now) {
        (Kind::Time, _, units::DAY_COUNTS) => {
            format!(
                "held dates in training, so its numbers are read as a spreadsheet's {now} (first: {})",
                column.cell(row)
            )
        }
        (Kind::Time, _, "") => format!(
            "had a time zone in training and has none here, so its times are read as {then}; if that is wrong, add \
             their zone, as in +09:00"
        ),
        (Kind::Time, ..) => {
            "had no time zone in training, and here its times have one or are Unix times, so they are \
                             read in UTC; if the training times were local, give these in that local time"
                .into()
        }
        (_, "", _) if units::is_share(now) => {
            format!("had no unit in training and is in {now} here, which is read as a fraction")
        }
        (_, "", _) => format!("had no unit in training and is in {now} here; check that the two agree"),
        (.., "") => format!("was in {then} in training and has no unit here, so it is taken to be in {then}"),
        _ => {
            let message =
                format!("column {name:?} is in {now}, but was in {then} in training; convert it to {then}");
            return Err(table.at_row(row, Error::input(message).with_column(name)));
        }
    };
    Ok(Some(format!("column {name:?} {difference}")))
}

/// A warning if `column` has a bound that the model can only take for a measurement.
pub(super) fn new_bound(feature: &Feature, column: &Column) -> Option<String> {
    let bound = column.bounds().iter().find(|&&bound| feature.bound_for(bound).is_none())?;
    Some(format!(
        "column {:?} has a bound that the model did not learn, {bound}, which is read as its limit",
        feature.name
    ))
}

impl Constant {
    /// A warning if `table` has this column with another value.
    pub(super) fn moved_in(&self, table: &Table) -> Option<String> {
        let column = table.column(&self.name).ok()?;
        let own = Column::text(&self.name, [&self.cell]);
        let own = own.as_kind(self.kind, &Table::new(vec![own.clone()]).ok()?).ok()?.into_owned();
        let read = column.as_kind(self.kind, table).unwrap_or(Cow::Borrowed(column));
        let row = match (own.values(), read.values()) {
            (Values::Numbers(own), Values::Numbers(values)) | (Values::Times(own), Values::Times(values)) => {
                // The same number may come back in single precision.
                let is_same = |x: f64| x == own[0] || x as f32 as f64 == own[0] || own[0] as f32 as f64 == x;
                values.iter().position(|&value| !value.is_nan() && !is_same(value))?
            }
            _ => {
                let key = category_key(&self.cell);
                let is_same = |other: String| other == key || other_truth(&other) == Some(&key);
                let differs =
                    |row: usize| read.value(row) != self.cell && !is_same(category_key(&read.value(row)));
                (0..read.rows()).find(|&row| !read.is_blank(row) && differs(row))?
            }
        };
        let then = if self.cell.is_empty() { "empty".into() } else { format!("always {:?}", self.cell) };
        Some(format!(
            "column {:?} was {then} in training and is {:?} at {}; the model cannot know what that changes",
            self.name,
            column.cell(row),
            table.locate(row)
        ))
    }
}
