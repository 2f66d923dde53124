//! Finding a model's columns in a new table, and encoding them.

use std::{borrow::Cow, collections::HashMap, mem::take, ops::Range};

use slabnet_engine::{
    base::{data::Matrix, parallel},
    posterior::imputation::UNKNOWN,
};

use super::{Model, forecast::mean_rows, forecast_rows, meanings, oddities::Oddities};
use crate::{
    encode::{
        Feature, Oddity, readable,
        targets::{Forecast, Offset},
    },
    error::{Error, Result},
    table::{Column, Kind, ReadOptions, Table, is_total, settled_missing},
};

/// The most that an offset may add, in units of the target's spread, so that a variance stays finite.
const LARGEST_SHIFT: f64 = 1e100;

/// A cell's row, feature and fault.
type OddCell = (usize, usize, Oddity);

/// A new table as a model sees it.
pub(crate) struct Encoded<'a> {
    model: &'a Model,
    table: &'a Table,
    /// The inputs of columns that no draw reads are zero. A cell to be imputed is marked as [`UNKNOWN`].
    pub x: Matrix,
    pub offsets: Option<Vec<Offset>>,
    /// The cells that are unlike the training rows, in order.
    pub odd_cells: Vec<OddCell>,
    /// The same by column, for warnings.
    pub oddities: Oddities,
}

impl<'a> Encoded<'a> {
    /// Encodes every row of `table`, on the current pool if there is one.
    pub fn new(model: &'a Model, table: &'a Table) -> Result<Self> {
        Self::without(model, table, None)
    }

    /// The same but for any feature at position `unread`, which the table need not have.
    pub fn without(model: &'a Model, table: &'a Table, unread: Option<usize>) -> Result<Self> {
        let read = &*table.interpret(&model.read_options(ReadOptions::default()))?;
        let rows: Vec<usize> = (0..read.rows()).collect();
        let mut x = model.encoder.matrix(rows.len());
        let mut cells = model.encoder.split(&mut x);
        let used = model.used_features().filter(|&(position, _)| Some(position) != unread);
        let work = used.map(|(position, _)| (position, take(&mut cells[position])));
        let (mut odd_cells, mut oddities) = (Vec::new(), Oddities::default());
        for found in parallel::map(work, |(position, cells)| encode(model, position, (read, &rows), cells)) {
            let (own, odd) = found?;
            oddities.absorb(own);
            odd_cells.extend(odd);
        }
        odd_cells.sort_unstable();
        for (name, column) in model.options.special().filter_map(|name| Some((name, read.column(name).ok()?)))
        {
            oddities.remark(name, meanings::compare_units(model, name, column, read)?);
        }
        for constant in model.training.meanings.iter().flat_map(|meanings| &meanings.constants) {
            oddities.remark(&constant.name, constant.moved_in(read));
        }
        for notice in &read.notices()[table.notices().len()..] {
            oddities.remark(notice, Some(notice.clone()));
        }
        for (name, role) in [(&model.options.exposure, "exposure"), (&model.options.offset, "offset")] {
            name.as_ref()
                .map(|name| find(model, name, &format!("the model's {role} is in"), read))
                .transpose()?;
        }
        let offsets = Offset::read(read, &model.options)?;
        Offset::check(offsets.as_deref().unwrap_or_default(), read, &model.options, model.heads[0].link())?;
        let is_too_far = |&offset: &Offset| model.targets[0].shift(offset).abs() > LARGEST_SHIFT;
        let too_far = offsets.iter().flatten().position(is_too_far);
        let encoded = Self { model, table, x, offsets, odd_cells, oddities };
        if let Some(row) = too_far { Err(encoded.overflow(row)) } else { Ok(encoded) }
    }

    /// [`forecast_rows`], with the model's draws.
    pub fn forecast<T: Send>(
        &self,
        rows: Range<usize>,
        visit: impl Fn(usize, &[Forecast], &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let ensemble = self.model.predictor(false);
        forecast_rows(&self.model.targets, (&ensemble, &self.x), rows, self.offsets.as_deref(), visit)
            .map_err(|row| self.overflow(row))
    }

    /// [`mean_rows`], with the model's draws.
    pub fn means(
        &self,
        rows: Range<usize>,
        visit: impl Fn(&[Vec<&[f64]>]) -> Vec<f64> + Sync,
    ) -> Result<Vec<f64>> {
        let ensemble = self.model.predictor(true);
        mean_rows(&self.model.targets, (&ensemble, &self.x), rows, self.offsets.as_deref(), visit)
            .map_err(|row| self.overflow(row))
    }

    fn overflow(&self, row: usize) -> Error {
        Error::input("the row makes the model overflow; check its values").within(self.table.locate(row))
    }
}

/// Writes the `cells` of the feature at `position`, and gives what is odd about them.
fn encode(
    model: &Model,
    position: usize,
    (table, rows): (&Table, &[usize]),
    cells: &mut [f32],
) -> Result<(Oddities, Vec<OddCell>)> {
    let (feature, mut oddities) = (&model.encoder.features[position], Oddities::default());
    let (name, is_group) = (&feature.name, model.groups().contains(&position));
    if is_group && table.column(name).is_err() {
        oddities.remark(
            name,
            Some(format!("column {name:?} is missing, so each row is taken to be of a new group")),
        );
        feature.encode_values(&vec![f64::NAN; rows.len()], cells);
        return Ok((oddities, Vec::new()));
    }
    let column = column_for(model, feature, table)?;
    let unit = meanings::compare_units(model, name, &column, table)?;
    oddities.remark(name, unit.or_else(|| meanings::new_bound(feature, &column)));
    feature.encode(&column, rows, cells);
    let (imputed, first) = (&model.imputation().columns, model.span(position).start);
    let is_imputed = imputed.binary_search_by_key(&first, |(inputs, _)| inputs.start).is_ok();
    // New groups and later times are what such a model is for.
    let is_order = model.options.order.as_ref() == Some(name);
    let is_odd = |&(row, _): &(usize, Oddity)| !(is_group || is_order && feature.is_ahead(&column, row));
    let mut odd_cells = Vec::new();
    for (row, oddity) in feature.oddities(&column, rows).into_iter().filter(is_odd) {
        oddities.count(position, oddity, || (column.cell(row).into_owned(), table.locate(row)));
        odd_cells.push((row, position, oddity));
        if is_imputed && matches!(oddity, Oddity::UnseenBlank | Oddity::UnseenCategory) {
            cells[row] = UNKNOWN;
        }
    }
    Ok((oddities, odd_cells))
}

/// `base`, with the columns that `model` needs, and if the file is `labelled` its targets and weights.
pub(super) fn read_options(model: &Model, mut base: ReadOptions, labelled: bool) -> ReadOptions {
    let features = model.used_features().map(|(_, feature)| (&feature.name, feature.kind));
    let exposure =
        model.options.exposure.iter().chain(&model.options.offset).map(|name| (name, Kind::Number));
    let mut kinds: HashMap<&String, Kind> = features.chain(exposure).collect();
    // As text, these cannot stop a prediction that does not need them.
    let constants = model.training.meanings.iter().flat_map(|meanings| &meanings.constants);
    kinds.extend(constants.map(|constant| (&constant.name, Kind::Text)));
    if labelled {
        kinds.extend(model.targets.iter().map(|target| (&target.name, target.kind())));
        kinds.extend(model.options.weighing().map(|name| (name, Kind::Number)));
        kinds.extend(model.options.event.iter().map(|name| (name, Kind::Text)));
    }
    let columns = model.training.header.iter().map(|name| (name.clone(), kinds.get(name).copied()));
    let targets = model.options.targets.iter().chain(&model.options.event).cloned().collect();
    let mut levels =
        model.encoder.features.iter().filter_map(Feature::levels).flat_map(|levels| &levels.known);
    base.total_is_data = levels.any(|level| is_total(&level.key));
    base.parquet_as_stored = model.training.meanings.is_none();
    base.missing.extend(settled_missing(&model.options.missing));
    base.after_training(columns.collect(), targets, model.training.conventions)
}

/// The column of `table` that stands for `feature`, ready to encode.
pub(crate) fn column_for<'a>(model: &Model, feature: &Feature, table: &'a Table) -> Result<Cow<'a, Column>> {
    let column = readable(find(model, &feature.name, "the model uses", table)?, feature.kind, table)?;
    let column = meanings::on_training_clock(model, feature, column, table)?;
    meanings::compare_units(model, &feature.name, &column, table).map(|_| column)
}

/// The same for one `cell` that the user typed, which is spelled as in a file read with `options`, if there are any.
pub(crate) fn column_of_cell(
    model: &Model,
    feature: &Feature,
    cell: &str,
    options: Option<&ReadOptions>,
) -> Result<Column> {
    let table = Table::new(vec![Column::text(&feature.name, [cell])])?;
    let table = options.map_or(Ok(Cow::Borrowed(&table)), |options| table.interpret(options))?;
    column_for(model, feature, &table).map(Cow::into_owned)
}

fn find<'a>(model: &Model, name: &str, role: &str, table: &'a Table) -> Result<&'a Column> {
    // A name that differs only in case will do, unless it was another column in training.
    let is_another = |found: &str| found != name && model.training.header.iter().any(|it| it == found);
    let hint = match table.column(name) {
        Ok(column) if !is_another(column.name()) => return Ok(column),
        Ok(column) => format!("{:?} was another column in training", column.name()),
        Err(error) => error.to_string(),
    };
    Err(Error::input(format!("column {name:?} is missing, and {role} it; add it or rename one ({hint})")))
}
