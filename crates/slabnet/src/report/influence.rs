//! The sections on which columns matter, and on what they do.

use slabnet_engine::base::sort::sortable;

use super::{
    Findings,
    chart::{Axis, Chart},
    drawing::Drawing,
    page::{Cell, Figure, Layout, Part, Section},
    wording::{count, counted, figure, percent, sentence, series},
};
use crate::{
    answers::{
        columns::{ColumnFinding, ColumnSet},
        explain::{ColumnEffect, CurvePoint, Estimate, ResponseEffects},
    },
    table::Kind,
};

const MOST_COLUMNS: usize = 25;
/// How many columns to list after the selected ones.
const RUNNERS_UP: usize = 8;
const MOST_RESPONSES: usize = 10;
const MOST_CATEGORIES: usize = 12;
const MOST_INTERACTIONS: usize = 5;
/// A column with a smaller share of the variance gets no curve.
const LEAST_SHARE: f64 = 0.001;
const HEIGHT: f64 = 200.0;

/// How many curves to draw for each of so many responses.
pub(super) fn curves_for(responses: usize) -> usize {
    if responses == 1 { 12 } else { 3 }
}

pub(super) fn columns(findings: &Findings) -> Section {
    let all = &findings.columns;
    let ranked = all.ranked();
    let selected = ranked.iter().filter(|column| column.selected).count();
    let shown = &ranked[..ranked.len().min(selected + RUNNERS_UP).min(MOST_COLUMNS)];
    let largest = ranked.iter().filter_map(|column| column.importance).fold(f64::MIN_POSITIVE, f64::max);
    let has_noise = shown.iter().any(|column| column.inclusion_noise.is_some_and(|it| it > 0.0));
    let bar = |it: Option<f64>, full: f64| {
        it.map_or(Cell::text("–"), |it| Cell::bar(format!("{it:.2}"), it / full))
    };
    let row = |column: &&ColumnFinding| {
        let cells = [Cell::text(&column.name), bar(column.inclusion, 1.0), bar(column.importance, largest)];
        cells.into_iter().chain(has_noise.then(|| bar(column.inclusion_noise, 1.0))).collect()
    };
    let header =
        &["Column", "Inclusion", "Importance", "Inclusion in the noise"][..3 + usize::from(has_noise)];
    let inclusion = match all.expected_false_picks {
        Some(picks) => format!(
            "Inclusion is the probability that a column bears on the prediction. It is above one half for {}, \
             and the expected number of false picks among those is {picks:.1}.",
            counted(selected, "column")
        ),
        None => {
            format!("This fit gives no inclusion probabilities. It uses {}.", counted(selected, "column"))
        }
    };
    let importance =
        "Importance is how far a column moves the prediction, in standard deviations of the target.";
    let mut parts =
        vec![Part::Text(format!("{inclusion} {importance}")), Part::table(header, shown.iter().map(row))];
    parts.extend(
        has_noise.then(|| Part::Note("The noise is the scatter of the target about its prediction.".into())),
    );
    if shown.len() < ranked.len() {
        parts.push(Part::Note(format!(
            "Not listed: {}.",
            counted(ranked.len() - shown.len(), "lesser column")
        )));
    }
    parts.extend(all.sets.iter().take(MOST_COLUMNS).map(|set| Part::Text(stand_ins(set))));
    Section { heading: "Which columns matter", parts }
}

pub(super) fn stand_ins(set: &ColumnSet) -> String {
    let (names, probability) = (series(&set.columns), set.probability);
    format!(
        "At least one of {names} matters (probability {probability:.2}), but the data do not settle which."
    )
}

pub(super) fn effects(findings: &Findings) -> Section {
    let responses = &findings.effects.responses;
    let is_uncertain = responses[0].columns[0].total.lower.is_some();
    let mut parts = vec![Part::Text(format!(
        "Each panel shows what one column does to {}, while the others stay as they were. Zero is the \
         column's average effect.{}",
        if let [only] = &responses[..] { findings.subject(only) } else { "a prediction".into() },
        if is_uncertain { " Bands, bars and brackets are 90% credible intervals." } else { "" }
    ))];
    for response in responses.iter().take(MOST_RESPONSES) {
        let subject = findings.subject(response);
        parts.extend((responses.len() > 1).then(|| Part::Heading(format!("Effects on {subject}"))));
        let matters = |column: &&ColumnEffect| {
            column.total.mean >= LEAST_SHARE && !(column.curve.is_empty() && column.terms.is_empty())
        };
        let shown: Vec<_> =
            response.columns.iter().take(curves_for(responses.len())).filter(matters).collect();
        if shown.is_empty() {
            parts.push(Part::Text(format!("No column moves {subject}.")));
            continue;
        }
        let points = shown.iter().flat_map(|column| drawn(column));
        let unit = if findings.is_classes() { "Change in probability" } else { "Change in the prediction" };
        let effect = Axis::over(unit, points.flat_map(|it| ends(&it.effect)).chain([0.0]));
        let panels: Vec<Figure> =
            shown.iter().filter(|it| !it.curve.is_empty()).map(|it| panel(it, &effect)).collect();
        parts.extend((!panels.is_empty()).then_some(Part::Figures(Layout::Panels, panels)));
        parts.extend(shown.iter().filter_map(|column| terms(column, unit)));
        parts.extend(interactions(response).filter(|_| responses.len() == findings.summary.targets.len()));
    }
    if responses.len() > MOST_RESPONSES {
        parts.push(Part::Note(format!(
            "Only the first {MOST_RESPONSES} of {} are shown.",
            count(responses.len())
        )));
    }
    parts.push(Part::Note(
        "Shares are of the variance of the prediction when the columns vary independently. A column's share \
         includes its interactions, so shares can add up to more than 100%."
            .into(),
    ));
    parts.extend(findings.effects.warnings.iter().map(|warning| Part::Note(sentence(warning))));
    Section { heading: "What the columns do", parts }
}

fn terms(column: &ColumnEffect, unit: &str) -> Option<Part> {
    let rows = column.terms.iter().map(|it| vec![Cell::text(it.term.clone()), Cell::text(figure(it.effect))]);
    let title = format!("Strongest terms of {}", column.name);
    (!column.terms.is_empty()).then(|| Part::table(&[&title, unit], rows))
}

fn interactions(response: &ResponseEffects) -> Option<Part> {
    let strongest = response.interactions.iter().take(MOST_INTERACTIONS);
    let rows = strongest.map(|it| vec![Cell::text(it.columns.join(" × ")), Cell::text(share(&it.share))]);
    (!response.interactions.is_empty())
        .then(|| Part::table(&["Strongest interactions", "Share of the variance"], rows))
}

fn share(estimate: &Estimate) -> String {
    let interval =
        estimate.lower.zip(estimate.upper).map(|it| format!(" ({}–{})", percent(it.0), percent(it.1)));
    percent(estimate.mean) + &interval.unwrap_or_default().replacen('%', "", 1)
}

fn ends(estimate: &Estimate) -> [f64; 2] {
    [estimate.lower, estimate.upper].map(|end| end.unwrap_or(estimate.mean))
}

/// The points of a curve that its panel has room for.
fn drawn(column: &ColumnEffect) -> impl Iterator<Item = &CurvePoint> {
    let is_text = column.kind == Kind::Text;
    let points = column.curve.iter().filter(move |point| is_text || point.value.is_some());
    points.take(if is_text { MOST_CATEGORIES } else { usize::MAX })
}

fn panel(column: &ColumnEffect, effect: &Axis) -> Figure {
    let points: Vec<&CurvePoint> = drawn(column).collect();
    let mut caption = format!("Share {}, alone {}.", share(&column.total), percent(column.first_order.mean));
    match column.curve.last() {
        Some(last) if column.kind != Kind::Text && last.value.is_none() => {
            caption += &format!(" A blank: {}.", figure(last.effect.mean));
        }
        _ if points.len() < column.curve.len() => caption += " The commonest categories.",
        _ => {}
    }
    let is_curve = column.kind != Kind::Text && points.len() > 2;
    Figure::new(
        &column.name,
        caption,
        if is_curve { curve(column.kind, &points, effect) } else { bars(points, effect) },
    )
}

fn curve(kind: Kind, points: &[&CurvePoint], effect: &Axis) -> Drawing {
    let place = |point: &CurvePoint| point.value.unwrap_or_default();
    let mut axis = Axis::over("", points.iter().map(|point| place(point)));
    if kind == Kind::Time {
        let ends = [points[0], points[points.len() - 1]];
        let date = |point: &CurvePoint| point.label.split([' ', 'T']).next().unwrap_or_default().to_owned();
        let label = |point: &CurvePoint| {
            if date(ends[0]) == date(ends[1]) { point.label.clone() } else { date(point) }
        };
        axis = axis.with_ticks(ends.map(|point| (place(point), label(point))).into());
    }
    let mut chart = Chart::new(HEIGHT, &axis, effect);
    let span = |point: &&CurvePoint| (place(point), ends(&point.effect)[0], ends(&point.effect)[1]);
    chart.band("band", &points.iter().map(span).collect::<Vec<_>>());
    chart.path("guide", axis.ends().map(|end| (end, 0.0)));
    chart.path("line", points.iter().map(|point| (place(point), point.effect.mean)));
    if points.len() <= MOST_CATEGORIES {
        points.iter().for_each(|point| chart.dot("solid", (place(point), point.effect.mean), 2.8));
    }
    chart.drawing
}

fn bars(mut points: Vec<&CurvePoint>, effect: &Axis) -> Drawing {
    points.sort_by_cached_key(|it| sortable(it.effect.mean));
    let label =
        |point: &CurvePoint| if point.label.is_empty() { "(blank)".into() } else { point.label.clone() };
    let ticks = points.iter().enumerate().map(|(row, point)| (row as f64, label(point))).collect();
    let rows = Axis::over("", [-0.5, points.len() as f64 - 0.5]).with_ticks(ticks);
    let mut chart = Chart::new(HEIGHT, effect, &rows);
    chart.path("guide", rows.ends().map(|end| (0.0, end)));
    for (row, point) in points.iter().enumerate() {
        chart.path("line", ends(&point.effect).map(|end| (end, row as f64)));
        chart.dot("solid", (point.effect.mean, row as f64), 3.5);
    }
    chart.drawing
}
