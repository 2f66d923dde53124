//! Two additive models that join the networks of a class, as far as the held-out rows ask: [`faint`] effects and
//! [`naive`] Bayes. Neither is part of the posterior.

use super::{
    Fold, Task,
    backfit::{Cells, Effects, Regressor},
    consensus::consensus,
    faint,
    fitter::MOST_ROWS,
    naive,
    stack::{Offer, Stack, Trial, Trials},
};
use crate::{
    base::{data::Matrix, math::sigmoid, parallel},
    network::{Network, look_up},
    prior::scores,
};

/// The factors on the faint effects that are on offer.
const FACTORS: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25];
/// The shares of naive Bayes that are. Half of the prior is on none.
const SHARES: [f64; 6] = [0.05, 0.1, 0.2, 0.3, 0.45, 0.6];
/// With a smaller factor or share, a model is not worth its place in the draws.
const LEAST_FACTOR: f32 = 0.15;
const LEAST_SHARE: f32 = 0.08;
/// Every draw stores a value for each category and class, so a column with more gets none.
const MOST_KNOTS: usize = 1 << 15;

/// What is to be made of some networks.
pub struct Additive {
    /// The share of their own log odds that they keep.
    kept: f32,
    centres: Vec<f32>,
    terms: Vec<Term>,
}

/// One input node, and what it adds to the outputs.
#[derive(Clone)]
struct Term {
    column: usize,
    /// The share of the networks that include the column.
    inclusion: f64,
    input: usize,
    knots: Vec<f32>,
    /// An output, a weight and a shift.
    links: Vec<(usize, f32, f32)>,
}

/// Both models of some networks, before they are weighed.
struct Models {
    /// A term without links for each regressor, and whether that is a category.
    inputs: Vec<(Term, bool)>,
    faint: Effects,
    naive: Effects,
    centres: Vec<f32>,
}

/// That of the draws, and then that of each fold. None if the held-out rows ask for neither model.
pub fn fit(task: &Task) -> Option<(Additive, Vec<Additive>)> {
    let count = task.data.rows();
    // A longer table shows the networks its weak effects.
    if !task.head.is_classes() || !task.has_trials() || count > MOST_ROWS {
        return None;
    }
    let models = |networks: &[&Network], rows: Vec<usize>| {
        let outputs = consensus(task, networks, 0..count);
        (Models::new(task, networks, &outputs, &rows), outputs)
    };
    let of_fold =
        |fold: &Fold| models(&fold.unseen, (0..count).filter(|row| !fold.rows.contains(row)).collect());
    let of_folds = parallel::map(&task.folds, of_fold);
    // The field of a trial leads from one weighing to another.
    let between = |from: [f32; 2], to: [f32; 2]| {
        let of_fold = |(fold, (models, outputs)): (&Fold, &(Models, Matrix))| {
            let ends = [from, to].map(|it| models.weighed(it));
            let trial = |row: usize| {
                let [from, to] = ends.each_ref().map(|end| end.at(task, row, outputs));
                let field = to.iter().zip(&from).map(|(to, from)| to - from).collect();
                Trial { field, ..Trial::new(row, from) }
            };
            fold.rows.clone().map(trial).collect::<Vec<_>>()
        };
        task.folds.iter().zip(&of_folds).flat_map(of_fold).collect()
    };
    let trials = Trials::new(task, between([0.0; 2], [1.0, 0.0]));
    let factor = Stack::new(task, &trials, Offer::Factors(&FACTORS)).mean_factor();
    let factor = if factor > LEAST_FACTOR { factor } else { 0.0 };
    let trials = trials.on(between([factor, 0.0], [factor, 1.0]));
    let rival = Stack::new(task, &trials, Offer::Shares(&SHARES));
    let share = rival.mean_factor() * sigmoid(rival.evidence() as f32);
    let share = if share > LEAST_SHARE { share } else { 0.0 };
    (factor + share > 0.0).then(|| {
        let (whole, _) = models(&task.chains.concat(), (0..count).collect());
        (whole.weighed([factor, share]), of_folds.iter().map(|(it, _)| it.weighed([factor, share])).collect())
    })
}

impl Models {
    /// Fitted on `rows`, where the `networks` have these `outputs`.
    fn new(task: &Task, networks: &[&Network], outputs: &Matrix, rows: &[usize]) -> Self {
        let (data, inclusion) = (task.data, task.usage(networks));
        let is_read = |&input: &usize| {
            let (column, knots) = (data.inputs[input].column, data.inputs[input].kind.knots());
            let is_ranked = scores::position_of(data, input).is_some();
            inclusion[column] > 0.0
                && !task.barred.contains(&column)
                && !is_ranked
                && knots * outputs.columns() <= MOST_KNOTS
        };
        let regressors: Vec<Regressor> =
            (0..data.inputs.len()).filter(is_read).map(|input| Regressor::new(data, input, rows)).collect();
        let own: Vec<f64> = regressors.iter().map(|it| inclusion[data.inputs[it.input].column]).collect();
        let faint = faint::effects(task, &regressors, &own, rows, outputs);
        let naive = naive::effects(task, &regressors, &own, rows);
        let input = |(Regressor { input, knots, cells }, inclusion): (Regressor, f64)| {
            let term = Term { column: data.inputs[input].column, inclusion, input, knots, links: Vec::new() };
            (term, matches!(cells, Cells::Codes { .. }))
        };
        let inputs = regressors.into_iter().zip(own).map(input).collect();
        Self { inputs, faint, naive, centres: task.centres() }
    }

    /// The networks gain the faint effects times `factor`, and then give way to naive Bayes by `share`.
    fn weighed(&self, [factor, share]: [f32; 2]) -> Additive {
        let (kept, mut terms) = (1.0 - share, Vec::new());
        for (at, (term, is_category)) in self.inputs.iter().enumerate() {
            let of_output = |output: usize| {
                let pairs = self.faint[output][at].iter().zip(&self.naive[output][at]);
                let sum =
                    |(&faint, &naive): (&f64, &f64)| kept * factor * faint as f32 + share * naive as f32;
                (output, pairs.map(sum).collect::<Vec<f32>>())
            };
            let effects = (0..self.centres.len()).map(of_output);
            if *is_category {
                let own = |(output, knots)| Term { knots, links: vec![(output, 1.0, 0.0)], ..term.clone() };
                terms.extend(effects.map(own));
            } else {
                let links = effects.map(|(output, line)| (output, line[0], line[1])).collect();
                terms.push(Term { links, ..term.clone() });
            }
        }
        Additive { kept, centres: self.centres.clone(), terms }
    }
}

impl Additive {
    /// What it makes of the networks' `outputs` in `row`.
    fn at(&self, task: &Task, row: usize, outputs: &Matrix) -> Vec<f32> {
        let shrunk = |(own, centre): (f32, &f32)| centre + self.kept * (own - centre);
        let mut sums: Vec<f32> = outputs.row(row).zip(&self.centres).map(shrunk).collect();
        for Term { input, knots, links, .. } in &self.terms {
            let value = look_up(knots, task.data.x.column(*input)[row].into()) as f32;
            links.iter().for_each(|&(output, weight, shift)| sums[output] += weight * value + shift);
        }
        sums
    }

    /// Changes one of its networks, which includes these `columns`. Those that include a column share its whole effect
    /// between them, so no inclusion changes.
    pub fn add_to(&self, network: &mut Network, columns: &[usize]) {
        for (output, centre) in self.centres.iter().enumerate() {
            network.rescale(output, self.kept, (1.0 - self.kept) * centre);
        }
        for term in self.terms.iter().filter(|term| columns.contains(&term.column)) {
            let factor = term.inclusion.recip() as f32;
            let links = term.links.iter().map(|&(output, weight, _)| (output, factor * weight));
            network.add_shared_lookup(term.input, term.knots.iter().copied(), links);
            term.links.iter().for_each(|&(output, _, shift)| network.rescale(output, 1.0, factor * shift));
        }
    }
}
