//! The sections on the model itself: its network and size, and whether the fit can be trusted.

use serde_json::Value;

use super::{
    Findings,
    chart::{Axis, Chart},
    network,
    page::{Cell, Figure, Layout, Part, Section},
    wording::{count, figure, sentence},
};
use crate::{answers::explain::Surface, model::Trace};

const HEIGHT: f64 = 190.0;
const MOST_BARS: usize = 16;

pub(super) fn structure(surface: &Surface) -> Section {
    let opening = match surface.ensemble.networks().len() {
        0 => "This model is a kernel in closed form. It has no network to draw, and no size.".into(),
        1 => "This model is a single network, so its size has no posterior.".into(),
        draws => format!("The model is the average of {} networks, which are called draws.", count(draws)),
    };
    let mut parts = vec![Part::Text(opening)];
    parts.extend(network::figure(surface).map(|figure| Part::Figures(Layout::Single, vec![figure])));
    if surface.is_uncertain() {
        let draws = || surface.model.draws();
        let sizes: [(&str, &str, Vec<usize>); 3] = [
            ("Posterior of the size", "Nonzero weights and biases", draws().map(|draw| draw.links).collect()),
            (
                "Posterior of the number of columns",
                "Columns in use",
                surface.reads.iter().map(Vec::len).collect(),
            ),
            (
                "Posterior of the width",
                "Width multiplier N",
                draws().filter_map(|it| it.width_multiplier).collect(),
            ),
        ];
        parts.push(Part::Figures(Layout::Pairs, sizes.into_iter().filter_map(histogram).collect()));
    }
    Section { heading: "The network and its size", parts }
}

fn histogram((title, unit, mut sizes): (&str, &str, Vec<usize>)) -> Option<Figure> {
    sizes.sort_unstable();
    let (least, last) = (*sizes.first()?, sizes.len() - 1);
    let width = (sizes[last] - least + 1).div_ceil(MOST_BARS);
    let bar = |size: usize| (size - least) / width;
    let bars: Vec<&[usize]> = sizes.chunk_by(|&a, &b| bar(a) == bar(b)).collect();
    let edge = |bar: usize| (least + bar * width) as f64 - 0.5;
    let x = Axis::counting(unit, [(edge(0) - 1.0).max(-0.5), edge(bar(sizes[last]) + 1) + 1.0]);
    let y = Axis::counting("Draws", bars.iter().map(|draws| draws.len() as f64).chain([0.0]));
    let (mut chart, gap) = (Chart::new(HEIGHT, &x, &y), width as f64 / 16.0);
    for draws in bars {
        let at = bar(draws[0]);
        chart.rect("solid", (edge(at) + gap, 0.0), (edge(at + 1) - gap, draws.len() as f64), 0.8);
    }
    let [lower, median, upper] = [5, 50, 95].map(|level| count(sizes[(level * last + 50) / 100]));
    let caption = if lower == upper {
        format!("Nine draws in ten, or more, have {median}.")
    } else {
        format!("The median is {median}, and nine draws in ten have {lower} to {upper}.")
    };
    Some(Figure::new(title, caption, chart.drawing))
}

pub(super) fn diagnostics(findings: &Findings, traces: &[Trace]) -> Section {
    let summary = &findings.summary;
    let mut rows: Vec<(String, String)> = vec![
        (
            "Method, prior and family".into(),
            format!("{}, {}, {}", summary.method, summary.prior, summary.family),
        ),
        ("Effort and seed".into(), format!("{}, {}", summary.settings.effort, summary.settings.seed)),
        ("Chains and draws".into(), format!("{}, {}", summary.chains, summary.draws)),
    ];
    if let Some(found) = &summary.diagnostics {
        let figures = [
            ("R-hat of a prediction, median", Some(found.r_hat)),
            ("R-hat of a prediction, largest", Some(found.r_hat_max)),
            ("Effective draws, bulk", Some(found.ess_bulk)),
            ("Effective draws, tail", Some(found.ess_tail)),
            ("Monte Carlo error of a prediction", found.prediction_error),
            ("Monte Carlo error of an inclusion, largest", found.inclusion_error),
        ];
        rows.extend(figures.into_iter().filter_map(|(name, value)| Some((name.into(), figure(value?)))));
    }
    rows.extend(
        summary.facts.iter().filter_map(|(name, value)| Some((name.replace('_', " "), fact(value)?))),
    );
    let rows = rows.into_iter().map(|(name, value)| vec![Cell::text(name), Cell::text(value)]);
    let warnings =
        if summary.warnings.is_empty() { "no warnings" } else { "the warnings at the top of this page" };
    let mut parts =
        vec![Part::Text(format!("The fit gave {warnings}.")), Part::table(&["The fit", "Value"], rows)];
    if summary.diagnostics.is_some() {
        parts.push(Part::Note(
            "R-hat is above 1 when chains settle on different networks, as they usually do. What counts is whether \
             the Monte Carlo error, by which another seed would move a prediction, is small beside the model's own \
             error."
                .into(),
        ));
        let prediction =
            |trace: &Trace| trace.predictions.iter().filter_map(|draw| draw.first().copied()).collect();
        let links = |trace: &Trace| trace.links.iter().map(|&links| links as f64).collect();
        let figures = vec![
            chains("Trace of one row's prediction", traces.iter().map(prediction).collect()),
            chains("Trace of the size", traces.iter().map(links).collect()),
        ];
        parts.push(Part::Figures(Layout::Pairs, figures));
    }
    if !summary.notices.is_empty() {
        parts.push(Part::Heading("What the fit decided about the table".into()));
        parts.extend(summary.notices.iter().map(|notice| Part::Note(sentence(notice))));
    }
    Section { heading: "Diagnostics", parts }
}

fn fact(value: &Value) -> Option<String> {
    match value {
        Value::Bool(holds) => Some(if *holds { "yes" } else { "no" }.into()),
        Value::Number(number) => number.as_u64().map(|it| count(it as usize)).or(number.as_f64().map(figure)),
        _ => None,
    }
}

/// One chain after another, in alternating colours.
fn chains(title: &str, series: Vec<Vec<f64>>) -> Figure {
    let all = series.concat();
    let x = Axis::counting("Draw", [1.0, all.len() as f64]);
    let (mut chart, mut before) = (Chart::new(HEIGHT, &x, &Axis::over("", all)), 0);
    for (own, class) in series.iter().zip(["thin", "thin other"].into_iter().cycle()) {
        chart.path(class, own.iter().enumerate().map(|(draw, &value)| ((before + draw + 1) as f64, value)));
        before += own.len();
    }
    Figure::new(title, "One chain after another, in alternating colours.", chart.drawing)
}
