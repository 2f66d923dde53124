//! Which column plays which part in a fit, and which rows count.

use super::relations::{
    self,
    copies::{self, Duplicate},
};
use crate::{
    encode::{
        Candidate, Encoder, Feature, Source, Unusable, readable, screen, targets,
        targets::{LARGEST_RAW, Offset},
    },
    error::{Error, Result},
    options::{Depth, FitOptions, MOST_LINKS, Prior, Width},
    table::{Column, Kind, Notice, Table},
    words::counted,
};

const FEWEST_ROWS: usize = 10;

/// Refuses what cannot be done with the columns that `encoder` reads.
pub(super) fn check_inputs(options: &FitOptions, encoder: &Encoder) -> Result<()> {
    let is_too_large = |feature: &&Feature| match &feature.signals[0].source {
        Source::Number(spread) => spread.deciles.iter().any(|value| value.abs() > LARGEST_RAW),
        Source::Time(..) | Source::Category(_) | Source::Score => false,
    };
    if let Some(Feature { name, .. }) = encoder.features.iter().filter(|_| options.raw).find(is_too_large) {
        return Err(Error::input(format!(
            "column {name:?} has values past {LARGEST_RAW:e}, the limit with --raw; rescale it, or drop --raw"
        ))
        .with_column(name)
        .with_option("raw"));
    }
    for (flag, names) in [("increasing", &options.increasing), ("decreasing", &options.decreasing)] {
        let mut named = encoder.features.iter().filter(|feature| names.contains(&feature.name));
        if let Some(Feature { name, .. }) = named.find(|feature| feature.kind != Kind::Number) {
            let fault = format!(
                "--{flag} takes columns of numbers, and {name:?} is not one; code it as numbers in order"
            );
            return Err(Error::input(fault).with_column(name).with_option(flag));
        }
    }
    // The paper's prior stores only its live links, and has limits of its own.
    if let (Some(Width::Units(units)), false) = (options.width, options.prior == Prior::Paper) {
        let layers = if let Some(Depth::Layers(layers)) = options.depth { layers } else { 2 };
        let links = units.saturating_mul(encoder.inputs().len() + (layers - 1) * units);
        if links > MOST_LINKS {
            return Err(Error::input(format!(
                    "this network has {links} possible links, and the limit is {MOST_LINKS}; lower --width or --depth"
                )).with_option("width"));
        }
    }
    Ok(())
}

/// The columns that may become inputs, each of the kind that the user asked for.
pub(super) fn candidates<'a>(table: &'a Table, options: &FitOptions) -> Result<Vec<Candidate<'a>>> {
    let is_input =
        |column: &&Column| !options.special().chain(&options.ignore).any(|name| name == column.name());
    let candidate = |column: &'a Column| {
        let is_in = |names: &[String]| names.iter().any(|name| name == column.name());
        let (category, number) = (is_in(&options.category) || is_in(&options.text), is_in(&options.number));
        let kind = match (category, number) {
            (true, _) => Kind::Text,
            (_, true) => Kind::Number,
            _ => column.kind(),
        };
        let vouched = category
            || number
            || is_in(options.order.as_slice())
            || [&options.keep, &options.increasing, &options.decreasing].into_iter().any(|it| is_in(it));
        Ok(Candidate { column: readable(column, kind, table)?, vouched })
    };
    table.columns().iter().filter(is_input).map(candidate).collect()
}

/// The rows that a fit learns from.
pub(super) struct Rows {
    /// In the table's order.
    pub usable: Vec<usize>,
    /// For each row of the table, the observations that it is worth as evidence.
    pub weights: Option<Vec<f64>>,
    pub copies: Vec<Duplicate>,
    pub notices: Vec<Notice>,
    pub warnings: Vec<String>,
}

impl Rows {
    /// The rows that have every target, and a weight and an exposure above zero, and are no copies and at no stray
    /// time. Columns that are `read` tell rows apart, whatever they look like.
    pub fn find(
        table: &Table,
        options: &FitOptions,
        candidates: &[Candidate],
        read: &[&Column],
    ) -> Result<Self> {
        let mut usable: Vec<usize> = (0..table.rows()).collect();
        let mut notices = Vec::new();
        let mut leave_out = |reason: String, is_out: &dyn Fn(usize) -> bool| {
            let before = usable.len();
            if let Some(&first) = usable.iter().find(|&&row| is_out(row)) {
                usable.retain(|&row| !is_out(row));
                let (rows, place) = (counted(before - usable.len(), "row"), table.locate(first));
                notices.push(Notice::loss(format!("left out {rows} with {reason} (first: {place})")));
            }
        };
        for name in &options.targets {
            let column = table.column(name)?;
            leave_out(format!("a blank target {name:?}"), &|row| column.is_blank(row));
        }
        if let Some(name) = &options.event {
            let column = table.column(name)?;
            leave_out(format!("a blank event {name:?}"), &|row| column.is_blank(row));
        }
        let numbers =
            |name: &Option<String>| name.as_ref().map(|name| targets::weights(table, name)).transpose();
        let (weights, repeats) = (numbers(&options.weight)?, numbers(&options.repeats)?);
        for (values, reason) in [(&weights, "a weight of zero"), (&repeats, "no repeats")] {
            if let Some(values) = values {
                leave_out(reason.into(), &|row| values[row] == 0.0);
            }
        }
        let unexposed = targets::unexposed(table, options)?;
        leave_out("no exposure and a target of zero".into(), &|row| unexposed[row]);
        let copies = if repeats.is_none() && usable.len() >= FEWEST_ROWS {
            find_copies(table, options, (candidates, read), &usable)
        } else {
            Vec::new()
        };
        if let Some(first) = copies.first() {
            usable.retain(|row| copies.binary_search_by_key(row, |copy| copy.row).is_err());
            notices.push(Notice::loss(format!(
                "left out {} as exact copies of others (first: {}); if they are separate observations, give \
                 --repeats a column of ones",
                counted(copies.len(), "row"),
                table.locate(first.row)
            )));
        }
        if usable.len() < FEWEST_ROWS {
            let rows = counted(usable.len(), "row");
            let why: String = notices.iter().map(|notice| format!("; {notice}")).collect();
            return Err(Error::input(format!(
                "the table has {rows} to learn from, and a fit needs at least {FEWEST_ROWS}{why}"
            )));
        }
        let mut warnings = Vec::new();
        if let Some(order) = candidates.iter().find(|it| options.order.as_deref() == Some(it.column.name())) {
            relations::check_order(table, &order.column, &usable)?;
            warnings.extend(relations::stray_times(table, &order.column, &mut usable));
        }
        let evidence = evidence(weights.as_deref(), repeats.as_deref(), &usable);
        let total = |values: &Vec<f64>| usable.iter().map(|&row| values[row]).sum::<f64>();
        let worth = evidence.as_ref().map_or(usable.len() as f64, total);
        if let Some(name) =
            options.repeats.as_ref().filter(|_| repeats.iter().all(|it| total(it) < FEWEST_ROWS as f64))
        {
            let fault = format!(
                "column {name:?} adds up to fewer than the {FEWEST_ROWS} observations that a fit needs; if it is only \
                 relative, name it in --weight"
            );
            return Err(Error::input(fault).with_column(name).with_option("repeats"));
        }
        if weights.is_some() {
            let remark = format!(
                "the weights are relative, and with them these {} are worth {worth:.1} even ones; for counts of \
                 observations, use --repeats",
                counted(usable.len(), "row")
            );
            if worth < FEWEST_ROWS as f64 { warnings.push(remark) } else { notices.push(remark.into()) }
        }
        Ok(Self { usable, weights: evidence, copies, notices, warnings })
    }

    /// The exposure and offset of each usable row, in the table's order, and the table of just those rows.
    pub fn offsets(&self, table: &Table, options: &FitOptions) -> Result<Option<(Vec<Offset>, Table)>> {
        if options.exposure.is_none() && options.offset.is_none() {
            return Ok(None);
        }
        let table = table.select_rows(&self.usable);
        Ok(Offset::read(&table, options)?.map(|offsets| (offsets, table)))
    }
}

/// The copies among `rows`, going by all that the fit reads. An ID does not tell rows apart.
fn find_copies(
    table: &Table,
    options: &FitOptions,
    (candidates, read): (&[Candidate], &[&Column]),
    rows: &[usize],
) -> Vec<Duplicate> {
    let is_read = |it: &Candidate| read.iter().any(|column| column.name() == it.column.name());
    let looks = candidates.iter().zip(screen(candidates, rows));
    let inputs = looks.filter(|(it, look)| *look != Some(Unusable::Id) || is_read(it));
    let special = options.special().filter_map(|name| table.column(name).ok());
    copies::find(
        &inputs.map(|(input, _)| &*input.column).chain(special).collect::<Vec<_>>(),
        &options.targets,
        rows,
    )
}

/// What each row is worth as evidence, unless all `usable` ones are worth 1. The weights are scaled to add up to Kish's
/// effective sample size, (Σw)² / Σw², where a row is in each sum as often as it repeats.
fn evidence(weights: Option<&[f64]>, repeats: Option<&[f64]>, usable: &[usize]) -> Option<Vec<f64>> {
    let rows = weights.or(repeats)?.len();
    let [weight, times] = [weights, repeats].map(|values| move |row: usize| values.map_or(1.0, |it| it[row]));
    let sum = |power: i32| usable.iter().map(|&row| times(row) * weight(row).powi(power)).sum::<f64>();
    let factor = sum(1) / sum(2);
    // Single precision, which the engine has anyway, rounds away what the weights' scale did to the last bits.
    let worth = |row: usize| f64::from(((times(row) * weight(row) * factor) as f32).max(1e-30));
    let all: Vec<f64> = (0..rows).map(worth).collect();
    usable.iter().any(|&row| all[row] != 1.0).then_some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_add_up_to_their_effective_size_and_repeats_are_rows() {
        assert_eq!(evidence(Some(&[6.0, 6.0, 99.0]), None, &[0, 1]), None);
        assert_eq!(evidence(None, Some(&[3.0, 1.0]), &[0, 1]).unwrap(), [3.0, 1.0]);
        let apart = evidence(Some(&[1.0, 1.0, 1.0, 1.0, 2.0]), None, &[0, 1, 2, 3, 4]).unwrap();
        assert_eq!(apart, [0.75, 0.75, 0.75, 0.75, 1.5]);
        assert_eq!(evidence(Some(&[50.0, 100.0]), Some(&[4.0, 1.0]), &[0, 1]).unwrap(), [3.0, 1.5]);
    }
}
