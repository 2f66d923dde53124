//! The section on how good the predictions are: scores, predicted against observed, and calibration.

use slabnet_engine::base::sort::sortable;

use super::{
    Findings,
    chart::{Axis, Chart, WIDTH},
    deciles,
    drawing::{Drawing, width},
    evaluation::{Case, Overlap, mean},
    page::{Cell, Figure, Layout, Part, Section},
    survival,
    wording::{count, counted, figure, percent},
};
use crate::metrics::Score;

const HEIGHT: f64 = 280.0;
const MOST_DOTS: usize = 1200;
const MOST_CLASSES: usize = 30;
/// Nine in ten of a normal variable lie within this many standard deviations.
const NINETY: f64 = 1.645;

pub(super) fn section(findings: &Findings) -> Section {
    let (targets, mut parts) = (&findings.summary.targets, Vec::new());
    for (head, (target, cases)) in targets.iter().zip(&findings.evaluation.cases).enumerate() {
        parts.extend((targets.len() > 1).then(|| Part::Heading(target.name.clone())));
        parts.push(scores(findings, head));
        let figures = match &target.labels[..] {
            _ if cases.is_empty() => continue,
            [] if findings.summary.settings.event.is_some() => {
                vec![survival::by_risk(&target.name, &findings.evaluation.times, cases), coverage(cases)]
            }
            [] => vec![scatter(&target.name, cases), coverage(cases)],
            labels => vec![confusion(labels, cases), reliability(labels, cases)],
        };
        parts.push(Part::Figures(Layout::Pairs, figures));
        if let Some(own) = findings.evaluation.deciles.get(head).filter(|own| !own.is_empty()) {
            parts.extend(deciles::parts(&target.name, findings.summary.settings.exposure.as_ref(), own));
        }
    }
    if let Some(held_out) = &findings.summary.held_out {
        let unseen = match &findings.summary.settings {
            settings if settings.order.is_some() => "it or any later row",
            settings if !settings.group.is_empty() => "its group",
            _ => "it",
        };
        parts.push(Part::Note(format!(
            "The held-out figures come from {}, each predicted by draws that had not seen {unseen}. The linear model \
             and the constant were scored on the same rows.",
            counted(held_out.rows, "training row")
        )));
    }
    if let Some(rows) = findings.evaluation.sampled_from {
        let (rows, judged) = (count(rows), count(findings.evaluation.score.rows));
        parts.push(Part::Note(format!(
            "This table has {rows} rows, and a random {judged} of them were scored."
        )));
    }
    Section { heading: "How good the predictions are", parts }
}

fn scores(findings: &Findings, head: usize) -> Part {
    let is_training = findings.evaluation.overlap == Overlap::Same;
    let mut sides =
        vec![(if is_training { "Training rows" } else { "This table" }, &findings.evaluation.score)];
    if let Some(it) = &findings.summary.held_out {
        sides.extend([("Held out", &it.model), ("Linear model", &it.linear), ("Constant", &it.constant)]);
        sides.extend(it.naive.iter().map(|naive| ("Naive forecast", naive)));
    }
    let metrics = |score: &Score| score.by_target().get(head).map(Score::metrics).unwrap_or_default();
    let row = |(metric, _): (&str, f64)| {
        let (name, spell): (&str, fn(f64) -> String) = match metric {
            "rmse" => ("Root mean square error", figure),
            "mae" => ("Mean absolute error", figure),
            "crps" => ("CRPS", figure),
            "poisson_deviance" => ("Poisson deviance", figure),
            "coverage_90" => ("In the 90% interval", percent),
            "log_loss" => ("Log loss", figure),
            "accuracy" => ("Accuracy", percent),
            "auc" => ("Area under the ROC curve", figure),
            "log_likelihood" => ("Log likelihood per row", figure),
            "balance" => ("Predicted total ÷ observed", figure),
            "tweedie_deviance" => ("Tweedie deviance", figure),
            "gini" => ("Gini index", figure),
            "average_precision" => ("Average precision", figure),
            "brier" => ("Brier score", figure),
            "concordance" => ("Concordance", figure),
            other => (other, figure),
        };
        let found = sides.iter().map(|(_, score)| metrics(score).into_iter().find(|it| it.0 == metric));
        let cells = found.map(|it| Cell::text(it.map_or("–".into(), |it| spell(it.1))));
        let name = match &findings.summary.targets[head].labels[..] {
            [_, positive] if metric == "average_precision" => format!("{name} of {positive}"),
            _ => name.into(),
        };
        [Cell::text(name)].into_iter().chain(cells).collect()
    };
    let header: Vec<&str> = ["Score"].into_iter().chain(sides.iter().map(|side| side.0)).collect();
    Part::table(&header, metrics(sides[0].1).into_iter().map(row))
}

fn scatter(target: &str, cases: &[Case]) -> Figure {
    let shown = &cases[..cases.len().min(MOST_DOTS)];
    let values = || shown.iter().flat_map(|case| [case.predicted, case.observed]);
    let [x, y] = ["Predicted", "Observed"].map(|side| Axis::over(&format!("{side} {target}"), values()));
    let mut chart = Chart::new(HEIGHT, &x, &y);
    let radius = if shown.len() > 300 { 1.6 } else { 2.4 };
    shown.iter().for_each(|case| chart.dot("cloud", (case.predicted, case.observed), radius));
    chart.path("guide", x.ends().map(|end| (end, end)));
    let which = if shown.len() < cases.len() { "a random" } else { "the" };
    let caption =
        format!("Dots are {which} {}. A perfect prediction lies on the line.", counted(shown.len(), "row"));
    Figure::new("Predicted against observed", caption, chart.drawing)
}

/// How far from `share` a share of so many `rows` lies by chance, nine times in ten.
fn chance(share: f64, rows: usize) -> (f64, f64, f64) {
    let reach = NINETY * (share * (1.0 - share) / rows as f64).max(0.0).sqrt();
    (share, share - reach, share + reach)
}

fn coverage(cases: &[Case]) -> Figure {
    let levels = || (0..=40).map(|step| f64::from(step) / 40.0);
    let covered = |level: f64| mean(cases, |case| f64::from((2.0 * case.level - 1.0).abs() <= level));
    let mut chart =
        Chart::new(HEIGHT, &Axis::percent("Level of the interval"), &Axis::percent("Rows inside it"));
    chart.band("chance", &levels().map(|level| chance(level, cases.len())).collect::<Vec<_>>());
    chart.path("guide", [(0.0, 0.0), (1.0, 1.0)]);
    chart.path("line", levels().map(|level| (level, covered(level))));
    let caption =
        "Below the dashed line, intervals are too narrow; above it, too wide. Grey is what chance allows.";
    Figure::new("Calibration", caption, chart.drawing)
}

fn reliability(labels: &[String], cases: &[Case]) -> Figure {
    let class = |case: &Case| if labels.len() == 2 { 1 } else { case.predicted as usize };
    let stated = |case: &Case| case.probabilities[class(case)];
    let mut sorted: Vec<&Case> = cases.iter().collect();
    sorted.sort_by_cached_key(|it| sortable(stated(it)));
    let about = if labels.len() == 2 { &labels[1] } else { "the predicted class" };
    let (x, y) = (Axis::percent(&format!("Probability of {about}")), Axis::percent("How often it happened"));
    let mut chart = Chart::new(HEIGHT, &x, &y);
    let mut dots = Vec::new();
    for group in sorted.chunks(cases.len().div_ceil((cases.len() / 25).clamp(1, 12))) {
        let (share, lower, upper) = chance(mean(group.iter().copied(), stated), group.len());
        chart.rect("chance", (share - 0.012, lower), (share + 0.012, upper), 1.0);
        dots.push((
            share,
            mean(group.iter().copied(), |case| f64::from(case.observed == class(case) as f64)),
        ));
    }
    chart.path("guide", [(0.0, 0.0), (1.0, 1.0)]);
    dots.into_iter().for_each(|dot| chart.dot("solid", dot, 3.2));
    let caption =
        "Each dot is a group of rows. Honest probabilities lie on the line, within the grey of chance.";
    Figure::new("Calibration", caption, chart.drawing)
}

fn confusion(labels: &[String], cases: &[Case]) -> Figure {
    // The last row is for labels that the model does not know.
    let mut counts = vec![vec![0_usize; labels.len()]; labels.len() + 1];
    cases.iter().for_each(|case| counts[case.observed as usize][case.predicted as usize] += 1);
    let total = |class: usize| counts[class].iter().sum::<usize>();
    let mut shown: Vec<usize> = (0..labels.len()).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(total(class)));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();

    let room = shown.iter().map(|&class| width(&labels[class])).fold(0.0, f64::max).min(76.0);
    let (left, side) = (room + 26.0, (WIDTH - room - 30.0).min(240.0) / shown.len() as f64);
    let (bottom, is_level) = (side * shown.len() as f64 + 4.0, room < side);
    let height = bottom + 26.0 + if is_level { 12.0 } else { room };
    let mut drawing = Drawing::new(WIDTH, height);
    for (row, &observed) in shown.iter().enumerate() {
        let middle = (row as f64 + 0.5) * side;
        drawing.label("end", (left - 5.0, 4.0 + middle), &labels[observed], room);
        if is_level {
            drawing.label("middle", (left + middle, bottom + 11.0), &labels[observed], side);
        } else {
            drawing.upright_label("end", (left + middle, bottom + 5.0), &labels[observed], room);
        }
        for (column, rows) in shown.iter().map(|&predicted| counts[observed][predicted]).enumerate() {
            let (x, y) = (left + column as f64 * side, 4.0 + row as f64 * side);
            let shade = (rows as f64 / total(observed).max(1) as f64).sqrt();
            drawing.rect("solid", (x, y), (x + side - 1.0, y + side - 1.0), shade.max(0.04));
            if rows > 0 && width(&count(rows)).max(16.0) <= side {
                let class = if shade > 0.65 { "middle inverse" } else { "middle strong" };
                drawing.label(class, (x + side / 2.0, y + side / 2.0), &count(rows), side);
            }
        }
    }
    drawing.upright_label("middle strong", (6.0, bottom / 2.0), "Observed", WIDTH);
    drawing.label("middle strong", (left + bottom / 2.0, height - 8.0), "Predicted", WIDTH);
    let which = if shown.len() < labels.len() { "the commonest classes" } else { "each class" };
    let caption = format!("The rows of {which}. The right answers lie on the diagonal.");
    Figure::new("Predicted against observed", caption, drawing)
}
