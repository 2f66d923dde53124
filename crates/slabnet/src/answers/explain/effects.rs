//! What each column does over the whole table: its curve, its share of the variance, and its interactions.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use serde::Serialize;
use slabnet_engine::{
    base::{random::random, sort::sortable},
    posterior::ensemble::thinned,
};

use super::{
    CurvePoint, Estimate, Surface, Term,
    curves::{Curve, Tracer},
    mean_and_sd,
    shares::{self, Shares},
};
use crate::{
    answers::columns::ColumnSet,
    error::{Error, Result},
    model::{Model, check_probability},
    table::{Kind, resolve_names},
    words::listed,
};

const MOST_SETS: usize = 5;
const MOST_POINTS: usize = 256;
/// An interaction with a smaller share of the variance is not listed.
const LEAST_INTERACTION: f64 = 0.001;

/// Which effects to work out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EffectOptions {
    /// One target or class. The default is each target, the second of two classes, or each of more.
    pub target: Option<String>,
    /// The columns to describe. The default is all.
    pub columns: Vec<String>,
    /// The probability in each credible interval. The default is 0.9.
    pub level: f64,
    /// The most points on a curve, besides one for a blank. The default is 33.
    pub points: usize,
    /// Whether to give curves as ratios to each column's base level. It needs a log link.
    pub ratios: bool,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

impl Default for EffectOptions {
    fn default() -> Self {
        Self { target: None, columns: Vec::new(), level: 0.9, points: 33, ratios: false, threads: None }
    }
}

/// What the columns do to a model's predictions, over rows like those that it was fitted to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effects {
    /// The probability in each credible interval.
    pub level: f64,
    /// One per target or class.
    pub responses: Vec<ResponseEffects>,
    /// Reasons to read the figures with care.
    pub warnings: Vec<String>,
}

/// The effects on the mean of one target, at an exposure of 1 and an offset of 0, or on the probability of one class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ResponseEffects {
    /// The target's name.
    pub target: String,
    /// The same, or the class's label.
    pub name: String,
    /// The mean prediction.
    pub baseline: f64,
    /// The largest total share first.
    pub columns: Vec<ColumnEffect>,
    /// The strongest first.
    pub interactions: Vec<Interaction>,
}

/// What one column does. Shares are of the variance of the predicted mean, when columns vary independently.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnEffect {
    /// The column's name.
    pub name: String,
    /// What it was read as.
    pub kind: Kind,
    /// The share that it explains alone.
    pub first_order: Estimate,
    /// The share that it explains alone or with other columns.
    pub total: Estimate,
    /// The mean derivative of the prediction, per unit of a numeric column.
    pub slope: Option<Estimate>,
    /// Its partial dependence, centred on zero. A column that no draw reads has no curve and no slope.
    pub curve: Vec<CurvePoint>,
    /// If the curve holds ratios, the label of the point that they are to: the commonest category, or the number
    /// nearest the median.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// If it is read by its words, those that raise and lower the prediction most, from the highest to the lowest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<Term>,
}

/// Two columns whose effects do not simply add up.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interaction {
    /// Their names.
    pub columns: [String; 2],
    /// The share of the variance that takes both, with or without other columns.
    pub share: Estimate,
}

pub(crate) fn effects(model: &Model, options: &EffectOptions) -> Result<Effects> {
    let EffectOptions { level, points, .. } = *options;
    check_probability("--level", level)?;
    if !(2..=MOST_POINTS).contains(&points) {
        return Err(Error::input(format!("--points must be from 2 to {MOST_POINTS}, not {points}")));
    }
    let names: Vec<&str> = model.encoder.features.iter().map(|feature| &*feature.name).collect();
    let features = match options.columns[..] {
        [] => (0..names.len()).collect(),
        _ => resolve_names(&options.columns, &names).map_err(|error| error.within("--columns"))?,
    };
    let surface = Surface::new(model, options.target.as_deref())?;
    let mut targets = surface.responses.iter().map(|response| &model.targets[response.head]);
    if let Some(target) = targets.find(|target| options.ratios && !target.likelihood.link().is_log()) {
        return Err(Error::input(format!(
            "--ratios needs a log link, which the family {} of {:?} lacks; fit with --family count, tweedie, \
             positive or zero-heavy",
            target.family(),
            target.name
        )));
    }
    Ok(surface.effects(&features, usize::MAX, options))
}

impl Surface<'_> {
    /// The effects of `features`, on the current pool. Only the `traced` strongest on a response get curves.
    pub fn effects(&self, features: &[usize], traced: usize, options: &EffectOptions) -> Effects {
        let (all, level) = (&self.model.encoder.features, self.is_uncertain().then_some(options.level));
        let draws = shares::measure(self);
        let share = |response: usize, figures: &dyn Fn(&Shares) -> Option<&Vec<f64>>| {
            Estimate::of(draws.iter().map(|draw| figures(draw).map_or(0.0, |it| it[response])), level)
        };
        let rank = |response: usize| {
            let total = |&feature: &usize| (feature, share(response, &|draw| draw.total.get(&feature)));
            let mut ranked: Vec<(usize, Estimate)> = features.iter().map(total).collect();
            ranked.sort_by_cached_key(|it| sortable(-it.1.mean));
            ranked
        };
        let rankings: Vec<_> = (0..self.responses.len()).map(rank).collect();
        let strongest = rankings.iter().flat_map(|ranked| ranked.iter().take(traced).map(|it| it.0));
        let strongest: Vec<usize> = strongest.collect::<BTreeSet<_>>().into_iter().collect();
        let curves = Tracer::new(self, options, level).trace(&strongest);
        let pairs: BTreeSet<[usize; 2]> = draws.iter().flat_map(|draw| draw.pairs.keys().copied()).collect();

        let of_response = |(response, baseline): (usize, f64)| {
            let column = |&(feature, total): &(usize, Estimate)| {
                let found = strongest.binary_search(&feature);
                let Curve { points, slope, base, terms } =
                    found.map(|at| curves[at][response].clone()).unwrap_or_default();
                let first_order = share(response, &|draw| draw.first_order.get(&feature));
                let (name, kind) = (all[feature].name.clone(), all[feature].kind);
                ColumnEffect { name, kind, first_order, total, slope, curve: points, base, terms }
            };
            let mut interactions: Vec<Interaction> = (pairs.iter())
                .filter(|pair| pair.iter().any(|feature| features.contains(feature)))
                .map(|pair| Interaction {
                    columns: pair.map(|feature| all[feature].name.clone()),
                    share: share(response, &|draw| draw.pairs.get(pair)),
                })
                .filter(|interaction| interaction.share.mean >= LEAST_INTERACTION)
                .collect();
            interactions.sort_by_cached_key(|it| sortable(-it.share.mean));
            let (name, columns) = (self.responses[response].name.clone(), &rankings[response]);
            let target = self.model.targets[self.responses[response].head].name.clone();
            ResponseEffects {
                target,
                name,
                baseline,
                columns: columns.iter().map(column).collect(),
                interactions,
            }
        };
        let responses = self.baselines().into_iter().enumerate().map(of_response).collect();
        Effects { level: options.level, responses, warnings: self.caveats() }
    }

    /// What to bear in mind with any answer that moves one column and holds the others.
    pub fn caveats(&self) -> Vec<String> {
        let names = |set: &ColumnSet| {
            let names: Vec<&str> = set.columns.iter().map(String::as_str).collect();
            let names = listed(&names);
            format!("{names} can stand in for each other, so read their figures together and not one by one")
        };
        let mut caveats: Vec<String> = self.model.columns().sets.iter().take(MOST_SETS).map(names).collect();
        if self.is_entangled() {
            caveats.push(
                "the prediction rests on small differences between correlated columns, so moving one alone makes \
                 rows unlike any in the table; these figures describe the model more than the data"
                    .into(),
            );
        }
        if self.model.targets[0].likelihood.is_duration() {
            caveats.push(
                "these figures are about the mean duration, counted up to the longest in training, and not about \
                 the median that predict gives"
                    .into(),
            );
        }
        caveats
    }

    /// Whether the prediction varies far more once each column of the background is shuffled.
    fn is_entangled(&self) -> bool {
        let (mut shuffled, rows) = (self.background.clone(), self.background.rows());
        for feature in self.features() {
            let mut donors: Vec<usize> = (0..rows).collect();
            donors.shuffle(&mut random(0, feature as u64));
            self.borrow(&mut shuffled, feature, |row| donors[row]);
        }
        let spread = |x| {
            let means = self.average(thinned(self.draws(), 8).into_iter(), x);
            means.chunks_exact(rows).map(|run| mean_and_sd(run.iter().copied()).1).sum::<f64>()
        };
        spread(&shuffled) > 2.0 * spread(&self.background)
    }
}
