//! The encoder as graph: from the user's columns to a network's inputs, in doubles.

use std::{
    collections::BTreeSet,
    f64::consts::{FRAC_PI_2, TAU},
};

use super::{
    graph::{Graph, Value},
    proto::{Attribute, Element},
};
use crate::{
    encode::{Feature, LARGEST_INPUT, Source, Transform},
    error::{Error, Result},
    model::Model,
    table::{
        CalendarPart, Column, DAY, ERAS, FROM_MARCH, Kind, LAST_ERAS, Missing, ReadOptions, Table,
        WAVE_STEPS, YEAR,
    },
};

/// The usual ways to write a blank, which a graph can only match letter for letter.
const BLANKS: [&str; 8] = ["", " ", "NA", "N/A", "NaN", "NULL", "#N/A", "?"];

/// Declares the input for `feature`, and gives its values as [`Feature::values`] would.
pub(super) fn declare(graph: &mut Graph, model: &Model, feature: &Feature) -> Result<Value> {
    if feature.text.is_some() {
        let name = &feature.name;
        return Err(Error::input(format!(
            "column {name:?} is read by its words, which ONNX cannot split as predict does; use predict, or fit again \
             with --category {name:?} or --ignore {name:?}"
        ))
        .with_column(name));
    }
    let about = match feature.kind {
        Kind::Number => "A number, or NaN for a blank.",
        Kind::Time => "Seconds since 1970-01-01 00:00, in UTC if training had a zone, or NaN for a blank.",
        Kind::Text => {
            let column =
                graph.input(&feature.name, Element::String, "A category, or the empty string for a blank.");
            return position(graph, model, feature, column);
        }
    };
    Ok(number(graph, model, (&feature.name, feature.kind), about))
}

/// Declares an input of doubles, and gives it with NaN for each code of `--missing`.
pub(super) fn number(graph: &mut Graph, model: &Model, (name, kind): (&str, Kind), about: &str) -> Value {
    let column = graph.input(name, Element::Double, about);
    missing(model).values(kind).iter().fold(column, |column, &code| {
        let (is_code, blank) = (graph.chain(column, &[("Equal", code)]), graph.scalar(f64::NAN));
        graph.apply("Where", &[is_code, blank, column])
    })
}

fn missing(model: &Model) -> Missing {
    Missing::new(&model.read_options(ReadOptions::default()).missing)
}

/// Input number `place` of `feature`, whose values are in `column`. Runtimes merge the steps that inputs share.
pub(super) fn encode(graph: &mut Graph, feature: &Feature, column: Value, place: usize) -> Value {
    let inputs =
        feature.signals.iter().flat_map(|signal| signal.inputs.iter().map(|it| (&signal.source, it)));
    let (source, transform) = inputs.collect::<Vec<_>>()[place];
    let column = match source {
        Source::Number(_) | Source::Category(_) | Source::Score => column,
        Source::Time(part, _) => calendar(graph, *part, column),
    };
    let signal = graph.apply("Transpose", &[column]);
    apply(graph, transform, signal)
}

/// The position that `predict` gives to each category, blank and code of `--missing`: as it was spelled, and in lower,
/// upper and title case.
fn position(graph: &mut Graph, model: &Model, feature: &Feature, column: Value) -> Result<Value> {
    let forms = |label: &str| {
        let (first, rest) = label.split_at(label.chars().next().map_or(0, char::len_utf8));
        let title = first.to_uppercase() + &rest.to_lowercase();
        [label.to_owned(), label.to_lowercase(), label.to_uppercase(), title, format!("{label}.0")]
    };
    let (known, missing) = (feature.levels().into_iter().flat_map(|levels| &levels.known), missing(model));
    let labels = known
        .flat_map(|level| [&*level.label, &*level.key])
        .chain(missing.texts().iter().map(String::as_str));
    let spellings: BTreeSet<String> = labels.chain(BLANKS).flat_map(forms).collect();
    let cells = Table::new(vec![Column::text(&feature.name, &spellings)])?;
    let mut reading = ReadOptions::default();
    (reading.missing, reading.text) = (missing.texts().to_vec(), vec![feature.name.clone()]);
    let found =
        feature.values(&cells.interpret(&reading)?.columns()[0], &(0..spellings.len()).collect::<Vec<_>>());
    let positions = found.into_iter().map(|position| position as f32).zip(spellings);
    let (values, keys) = positions.filter(|(position, it)| !position.is_nan() || it.is_empty()).unzip();
    let attributes = vec![
        Attribute::of_strings("keys_strings", keys),
        Attribute::of_floats("values_floats", values),
        Attribute::of_float("default_float", f32::NAN),
    ];
    let found = graph.apply_with("LabelEncoder", &[column], attributes);
    Ok(graph.cast(found, Element::Double))
}

/// [`CalendarPart::value`]
fn calendar(graph: &mut Graph, part: CalendarPart, seconds: Value) -> Value {
    fn whole(graph: &mut Graph, value: Value, period: f64) -> Value {
        let periods = graph.chain(value, &[("Div", period)]);
        graph.apply("Floor", &[periods])
    }
    fn within(graph: &mut Graph, value: Value, period: f64) -> Value {
        let periods = whole(graph, value, period);
        let start = graph.chain(periods, &[("Mul", period)]);
        graph.apply("Sub", &[value, start])
    }
    // Many runtimes have a sine of doubles and no cosine.
    let wave = |graph: &mut Graph, period: f64, phase: f64| {
        let elapsed = within(graph, seconds, period);
        let angle = graph.chain(elapsed, &[("Mul", TAU / period), ("Add", phase)]);
        let wave = graph.apply("Sin", &[angle]);
        let steps = graph.chain(wave, &[("Mul", WAVE_STEPS), ("Add", 0.5)]);
        let steps = graph.apply("Floor", &[steps]);
        graph.chain(steps, &[("Div", WAVE_STEPS)])
    };
    let since_march = |graph: &mut Graph| {
        let days = whole(graph, seconds, DAY);
        let days = graph.chain(days, &[("Add", FROM_MARCH)]);
        let days = within(graph, days, ERAS[0]);
        ERAS[1..].iter().zip(LAST_ERAS).fold(days, |days, (&era, last)| {
            let eras = whole(graph, days, era);
            let start = graph.chain(eras, &[("Min", last), ("Mul", era)]);
            graph.apply("Sub", &[days, start])
        })
    };
    match part {
        CalendarPart::Month => {
            let days = since_march(graph);
            let fifths = graph.chain(days, &[("Mul", 5.0), ("Add", 2.0)]);
            whole(graph, fifths, 153.0)
        }
        CalendarPart::Week => {
            let days = since_march(graph);
            whole(graph, days, 7.0)
        }
        CalendarPart::MonthDay => {
            let month = calendar(graph, CalendarPart::Month, seconds);
            let fifths = graph.chain(month, &[("Mul", 153.0), ("Add", 2.0)]);
            let pair = [since_march(graph), whole(graph, fifths, 5.0)];
            graph.apply("Sub", &pair)
        }
        CalendarPart::Trend => graph.chain(seconds, &[("Div", DAY)]),
        CalendarPart::SeasonSine => wave(graph, YEAR, 0.0),
        CalendarPart::SeasonCosine => wave(graph, YEAR, FRAC_PI_2),
        CalendarPart::HourSine => wave(graph, DAY, 0.0),
        CalendarPart::HourCosine => wave(graph, DAY, FRAC_PI_2),
        CalendarPart::Hour => {
            let elapsed = within(graph, seconds, DAY);
            graph.chain(elapsed, &[("Div", 3600.0)])
        }
        CalendarPart::Weekday => {
            let days = whole(graph, seconds, DAY);
            let from_monday = graph.chain(days, &[("Add", 3.0)]);
            within(graph, from_monday, 7.0)
        }
        CalendarPart::Weekend => {
            let weekday = calendar(graph, CalendarPart::Weekday, seconds);
            whole(graph, weekday, 5.0)
        }
    }
}

/// [`Transform::apply`]
fn apply(graph: &mut Graph, transform: &Transform, signal: Value) -> Value {
    let filled = |graph: &mut Graph, fill: f64| {
        let (blank, fill) = (graph.apply("IsNaN", &[signal]), graph.scalar(fill));
        graph.apply("Where", &[blank, fill, signal])
    };
    let centred = |graph: &mut Graph, flag: Value, centre: f64| {
        let flag = graph.cast(flag, Element::Double);
        graph.chain(flag, &[("Sub", centre)])
    };
    match *transform {
        Transform::Scaled { centre, scale, clip, fill, limits } => {
            let value = filled(graph, fill);
            let value =
                limits.map_or(value, |[low, high]| graph.chain(value, &[("Max", low), ("Min", high)]));
            let steps = [("Sub", centre), ("Div", scale), ("Max", -LARGEST_INPUT), ("Min", LARGEST_INPUT)];
            let z = graph.chain(value, &steps);
            let Some(clip) = clip else { return z };
            let square = graph.apply("Mul", &[z, z]);
            let radicand = graph.chain(square, &[("Div", clip * clip), ("Add", 1.0)]);
            let root = graph.apply("Sqrt", &[radicand]);
            graph.apply("Div", &[z, root])
        }
        Transform::Position { ref knots, fill } => {
            // The place is the sum, over the intervals, of how much of each lies below the value.
            let widths: Vec<f64> = knots.windows(2).map(|pair| pair[1] - pair[0]).collect();
            let shape = [widths.len(), 1];
            let (starts, widths) =
                (graph.doubles(&shape, &knots[..shape[0]]), graph.doubles(&shape, &widths));
            let value = filled(graph, fill);
            let past = graph.apply("Sub", &[value, starts]);
            let shares = graph.apply("Div", &[past, widths]);
            let (shares, first_axis) =
                (graph.chain(shares, &[("Max", 0.0), ("Min", 1.0)]), graph.indices(&[1], &[0]));
            graph.apply("ReduceSum", &[shares, first_axis])
        }
        Transform::Level { levels } => filled(graph, (levels - 1) as f64),
        Transform::Blank { centre } => {
            let flag = graph.apply("IsNaN", &[signal]);
            centred(graph, flag, centre)
        }
        Transform::Bound { value, centre, .. } => {
            let flag = graph.chain(signal, &[("Equal", value)]);
            centred(graph, flag, centre)
        }
        Transform::OneHot { level, centre } => {
            let flag = graph.chain(signal, &[("Equal", level as f64)]);
            centred(graph, flag, centre)
        }
    }
}
