//! The opening sentences: how good the model is, what matters, and what to beware of.

use super::{
    Findings,
    evaluation::{Overlap, mean},
    influence::stand_ins,
    wording::{count, counted, figure, percent, sentence, series},
};
use crate::{
    answers::explain::{ColumnEffect, ResponseEffects},
    metrics::Score,
};

const MOST_TARGETS: usize = 4;
const MOST_NAMED: usize = 3;
/// A column or an interaction with a smaller share of the variance is not worth a mention.
const NOTABLE: f64 = 0.02;
/// The same for the background as a whole.
const DENSE: f64 = 0.1;

pub(super) fn paragraphs(findings: &Findings) -> Vec<String> {
    let heads = 0..findings.summary.targets.len().min(MOST_TARGETS);
    let is_other = findings.evaluation.overlap == Overlap::Separate;
    let caution = is_other.then(|| {
        "This is not the training table. If it shares rows with that, its scores and plots flatter the model.".into()
    });
    heads.filter_map(|head| quality(findings, head)).chain(caution).chain([influence(findings)]).collect()
}

pub(super) fn alerts(findings: &Findings) -> Vec<String> {
    let flatter =
        "The model has seen those rows, so their scores and plots flatter it. Go by the held-out figures.";
    let overlap = match findings.evaluation.overlap {
        Overlap::Same => Some(format!("This report was made from the training table. {flatter}")),
        Overlap::Partial(share) => Some(format!(
            "About {} of the training rows have an exact copy in this table. {flatter}",
            percent(share)
        )),
        Overlap::Unknown => Some(
            "A private model cannot tell whether it has seen the rows of this table. If it has, their scores and plots \
             flatter it."
                .into(),
        ),
        Overlap::Separate => None,
    };
    let warnings = findings
        .summary
        .warnings
        .iter()
        .skip(findings.summary.shortfalls.len())
        .chain(&findings.evaluation.score.warnings);
    overlap.into_iter().chain(warnings.map(|warning| sentence(warning))).collect()
}

fn quality(findings: &Findings, head: usize) -> Option<String> {
    let (name, cases) = (&findings.summary.targets[head].name, &findings.evaluation.cases[head]);
    let own = |score: &Score| score.by_target().get(head).cloned().unwrap_or_default();
    let held_out = findings.summary.held_out.as_ref();
    let honest = held_out.filter(|_| findings.evaluation.overlap != Overlap::Separate);
    let (score, place) = match honest {
        Some(it) => (own(&it.model), format!("On {} held out during the fit", counted(it.rows, "row"))),
        None => {
            (own(&findings.evaluation.score), format!("On {} of this table", counted(cases.len(), "row")))
        }
    };
    let measure = |score: &Score| score.accuracy.or(score.rmse).or(score.concordance);
    let is_duration = score.concordance.is_some();
    let spell =
        |value: f64| if findings.is_classes() || is_duration { percent(value) } else { figure(value) };
    let achieved = measure(&score)?;
    let mut text = if findings.is_classes() {
        format!("{place}, the model gets {name} right {} of the time.", spell(achieved))
    } else if is_duration {
        format!(
            "{place}, the model tells which of two rows has the shorter {name} {} of the time.",
            spell(achieved)
        )
    } else {
        let centre = mean(cases, |case| case.observed);
        let variance = honest.and_then(|it| own(&it.constant).rmse).map(|rmse| rmse * rmse);
        let variance = variance.unwrap_or_else(|| mean(cases, |case| (case.observed - centre).powi(2)));
        let explained = match 1.0 - achieved * achieved / variance {
            share @ 0.01.. => format!("explains {} of the variance of {name}", percent(share)),
            _ if variance > 0.0 => format!("predicts {name} no better than its mean does"),
            _ => format!("predicts {name}"),
        };
        format!("{place}, the model {explained}, with a typical error (RMSE) of {}.", spell(achieved))
    };
    if let Some(sides) = held_out.map(|it| [&it.model, &it.linear, &it.constant].map(|it| measure(&own(it))))
        && let [Some(model), Some(linear), Some(constant)] = sides.map(|side| side.map(spell))
    {
        let usual = if is_duration { "the same curve" } else { "the mean" };
        let guess = if findings.is_classes() { "the commonest class" } else { usual };
        text += &match honest {
            Some(_) => {
                format!(" A linear model scores {linear}, and always guessing {guess} scores {constant}.")
            }
            None => {
                format!(" On held-out training rows it scored {model}, against {linear} for a linear model.")
            }
        };
    }
    text.extend(
        score
            .coverage_90
            .map(|it| format!(" Its 90% intervals hold {} of the observed values.", percent(it))),
    );
    Some(text)
}

fn influence(findings: &Findings) -> String {
    let all = &findings.columns;
    let selected: Vec<String> =
        all.ranked().iter().filter(|it| it.selected).map(|it| it.name.clone()).collect();
    let (found, columns) = (count(selected.len()), counted(all.columns.len(), "column"));
    let mut sentences = vec![match (all.expected_false_picks, selected.len()) {
        (None, _) => format!("The model uses {found} of {columns}."),
        (_, 0) => "No single column is more likely than not to matter.".into(),
        (_, 1) => format!("Of {columns}, only {} probably matters.", selected[0]),
        (_, each) if each == all.columns.len() => format!("Each of the {columns} probably matters."),
        _ => format!("Of {columns}, {found} probably matter."),
    }];
    match &findings.effects.responses[..] {
        _ if selected.len() < 2 => {}
        [response] => sentences.extend(strongest(response)),
        _ => sentences
            .push(format!("The most important are {}.", series(&selected[..selected.len().min(MOST_NAMED)]))),
    }
    sentences.extend(all.dense_share.filter(|&share| share >= DENSE).map(|share| {
        format!(
            "Many small effects add up to {} of the variance in the predictions. None of them stands out, so a column \
             with a low probability may still help.",
            percent(share)
        )
    }));
    sentences.extend(all.sets.iter().take(2).map(stand_ins));
    sentences.join(" ")
}

fn strongest(response: &ResponseEffects) -> Vec<String> {
    let notable = response.columns.iter().take(MOST_NAMED).filter(|column| column.total.mean >= NOTABLE);
    let named: Vec<String> =
        notable.map(|column| format!("{} ({})", column.name, describe(column))).collect();
    let columns = (!named.is_empty())
        .then(|| format!("The largest shares of the variance in the predictions go to {}.", series(&named)));
    let pair = response.interactions.first().filter(|it| it.share.mean >= NOTABLE).map(|it| {
        format!("The strongest interaction is between {} ({}).", series(&it.columns), percent(it.share.mean))
    });
    columns.into_iter().chain(pair).collect()
}

/// Its total share, and its direction if the curve has hardly any other.
fn describe(column: &ColumnEffect) -> String {
    let heights: Vec<f64> =
        column.curve.iter().filter(|it| it.value.is_some()).map(|it| it.effect.mean).collect();
    let steps = || heights.windows(2).map(|pair| pair[1] - pair[0]);
    let direction = match steps().sum::<f64>() / steps().map(f64::abs).sum::<f64>() {
        _ if column.first_order.mean < column.total.mean / 2.0 => "",
        0.8.. => ", a rising effect",
        ..-0.8 => ", a falling effect",
        _ => "",
    };
    percent(column.total.mean) + direction
}
