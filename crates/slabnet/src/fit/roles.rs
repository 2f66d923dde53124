//! Which column plays which part in a fit, and which rows count.

use crate::{
    encode::{
        Candidate, Encoder, Feature, Source, readable, targets,
        targets::{LARGEST_RAW, Offset},
    },
    error::{Error, Result},
    options::{Depth, FitOptions, MOST_LINKS, Prior, Width},
    table::{Column, Kind, Table},
    words::{counted, short},
};

const FEWEST_ROWS: usize = 10;

/// Refuses what cannot be done with the columns that `encoder` reads.
pub(super) fn check_inputs(options: &FitOptions, encoder: &Encoder) -> Result<()> {
    let is_too_large = |feature: &&Feature| match &feature.signals[0].source {
        Source::Number(spread) => spread.deciles.iter().any(|value| value.abs() > LARGEST_RAW),
        Source::Time(..) | Source::Category(_) => false,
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
        let (category, number) = (is_in(&options.category), is_in(&options.number));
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
    /// One per row of the table.
    pub weights: Option<Vec<f64>>,
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
}

impl Rows {
    /// The rows that have every target, and a weight and an exposure above zero.
    pub fn find(table: &Table, options: &FitOptions) -> Result<Self> {
        let mut usable: Vec<usize> = (0..table.rows()).collect();
        let mut notices = Vec::new();
        let mut leave_out = |reason: String, is_out: &dyn Fn(usize) -> bool| {
            let before = usable.len();
            if let Some(&first) = usable.iter().find(|&&row| is_out(row)) {
                usable.retain(|&row| !is_out(row));
                let (rows, place) = (counted(before - usable.len(), "row"), table.locate(first));
                notices.push(format!("left out {rows} with {reason} (first: {place})"));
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
        let mut weights = options.weight.as_ref().map(|name| targets::weights(table, name)).transpose()?;
        if let Some(weights) = &weights {
            leave_out("a weight of zero".into(), &|row| weights[row] == 0.0);
        }
        let unexposed = targets::unexposed(table, options)?;
        leave_out("no exposure and a target of zero".into(), &|row| unexposed[row]);
        if usable.len() < FEWEST_ROWS {
            let rows = counted(usable.len(), "row");
            let why: String = notices.iter().map(|notice| format!("; {notice}")).collect();
            return Err(Error::input(format!(
                "the table has {rows} to learn from, and a fit needs at least {FEWEST_ROWS}{why}"
            )));
        }
        let warnings = weights.iter_mut().filter_map(|weights| check_weights(weights, &usable)).collect();
        Ok(Self { usable, weights, notices, warnings })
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

/// Weights that were meant as shares, or to scale a survey up to a population, misstate the evidence. Those that
/// add up to fewer rows than a fit needs cannot be counts, and are scaled to a mean of 1.
fn check_weights(weights: &mut [f64], usable: &[usize]) -> Option<String> {
    let total: f64 = usable.iter().map(|&row| weights[row]).sum();
    let (mean, rows) = (total / usable.len() as f64, counted(usable.len(), "row"));
    if total < FEWEST_ROWS as f64 {
        weights.iter_mut().for_each(|weight| *weight /= mean);
        return Some(format!(
            "the weights of these {rows} add up to {}, too little to be counts of rows, so they are taken as \
             relative and scaled to a mean of 1",
            short(total)
        ));
    }
    (!(0.2..=50.0).contains(&mean)).then(|| {
        format!(
            "a weight of 2 means the row twice, so these {rows} count as {total:.1}; if the weights are only \
             relative, scale them to a mean of 1"
        )
    })
}
