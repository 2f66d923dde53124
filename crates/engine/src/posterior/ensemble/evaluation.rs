//! The one way from the inputs of some rows to the outputs of a draw.

use std::{borrow::Cow, ops::Range, sync::OnceLock};

use super::{Ensemble, Function};
use crate::{
    base::data::Matrix,
    likelihood::{Head, Heads},
    network::{Path, Rows, passes::Places},
    posterior::{formula::Shared, imputation::Gaps},
};

/// An ensemble on some rows. Its draws share the work of the parts.
pub struct Evaluation<'a> {
    ensemble: &'a Ensemble<'a>,
    /// With blanks for unknown cells.
    x: Cow<'a, Matrix>,
    rows: Range<usize>,
    path: Option<&'a Path>,
    places: Option<Places>,
    gaps: Option<Gaps>,
    /// For each formula, what its draws share: on all the rows, and then on those with gaps at each turn.
    shared: Vec<OnceLock<Vec<Shared>>>,
}

impl<'a> Evaluation<'a> {
    pub(super) fn new(ensemble: &'a Ensemble, Rows { x, range: mut rows, path }: Rows<'a>) -> Self {
        let (mut x, mut turns) = (Cow::Borrowed(x), 0);
        let gaps = ensemble.imputation.and_then(|imputation| {
            let gaps = imputation.gaps(&x, rows.clone())?;
            let mut own = Rows::new(&x, rows.clone()).to_matrix();
            imputation.blank_out(&mut own);
            (x, rows, turns) = (Cow::Owned(own), 0..rows.len(), imputation.count);
            Some(gaps)
        });
        let places =
            ensemble.compiled.filter(|_| path.is_none()).map(|compiled| compiled.locate(&x, rows.clone()));
        let shared = (0..ensemble.formulas.len() * (1 + turns)).map(|_| OnceLock::new()).collect();
        Self { ensemble, x, rows, path, places, gaps, shared }
    }

    /// How many rows it has, over all the steps of any path.
    pub fn rows(&self) -> usize {
        self.rows.len() * self.path.map_or(1, Path::steps)
    }

    /// `draw`'s mean of each target, or its probability of each class: for each a run over the rows. They are not finite
    /// where its outputs are not.
    pub fn means(&self, draw: usize, offsets: Option<&[f32]>) -> Vec<f64> {
        self.average(draw..draw + 1, offsets)
    }

    /// The average of the [`means`](Self::means) of some `draws`.
    pub fn average(&self, draws: Range<usize>, offsets: Option<&[f32]>) -> Vec<f64> {
        let (rows, heads) = (self.rows(), Heads::new(self.ensemble.heads));
        let runs = |head: &Head| head.likelihood.classes().max(1) * rows;
        let mut sums = vec![0.0; heads.iter().map(|head| runs(&head)).sum()];
        let mut outputs = vec![0.0; heads.outputs() * rows];
        for draw in draws.clone().filter(|_| rows > 0) {
            self.run(draw, &mut outputs);
            let mut rest = &mut sums[..];
            for head in heads.iter() {
                let sums = rest.split_off_mut(..runs(&head)).expect("each head has its runs");
                let own = &mut outputs[head.outputs.start * rows..head.outputs.end * rows];
                head.likelihood.link().add_means((own, rows), offsets, sums);
            }
        }
        sums.iter_mut().for_each(|sum| *sum /= draws.len() as f64);
        sums
    }

    pub(super) fn run(&self, draw: usize, out: &mut [f32]) {
        let Self { ensemble, x, rows, .. } = self;
        let imputed = self.gaps.as_ref().zip(ensemble.imputation).zip(ensemble.turn(draw));
        if imputed.is_none_or(|((gaps, _), _)| gaps.places.len() < rows.len()) {
            self.run_on(draw, &Rows { x, range: rows.clone(), path: self.path }, 0, out);
        }
        if let Some(((gaps, imputation), turn)) = imputed {
            let x = &imputation.filled(x, gaps, turn);
            let filled = Rows { path: self.path, ..Rows::all(x) };
            let mut own = vec![0.0; Heads::new(ensemble.heads).outputs() * filled.count()];
            self.run_on(draw, &filled, 1 + turn, &mut own);
            for (run, own) in out.chunks_exact_mut(rows.len()).zip(own.chunks_exact(x.rows())) {
                gaps.places.iter().zip(own).for_each(|(&place, &value)| run[place] = value);
            }
        }
    }

    /// The rows are its own if their `version` is 0, and else those with gaps at a turn.
    fn run_on(&self, draw: usize, rows: &Rows, version: usize, out: &mut [f32]) {
        let (ensemble, count) = (self.ensemble, rows.count());
        match &ensemble.draws[draw] {
            Function::Network(network) => {
                match ensemble.compiled.zip(self.places.as_ref()).filter(|_| version == 0) {
                    Some((compiled, places)) => {
                        compiled.forward((draw, network), rows.x, (rows.range.clone(), places), out)
                    }
                    None => rows.run(network, out),
                }
                network.grids.iter().for_each(|grid| grid.add_to(rows, out));
            }
            Function::Kernel(kernel) => {
                out.copy_from_slice(kernel.outputs(&rows.to_matrix(), 0..count).values())
            }
            Function::Known(known, outputs) => {
                let runs = out.chunks_exact_mut(count.max(1)).zip(outputs.chunks_exact(known.len()));
                runs.for_each(|(run, all)| {
                    run.copy_from_slice(&all[rows.range.start - known.start..][..count])
                });
            }
        }
        if let Some((at, own)) = ensemble.places[draw] {
            let (formula, shared) =
                (ensemble.formulas[at], &self.shared[version * ensemble.formulas.len() + at]);
            let shared = shared.get_or_init(|| formula.at(rows, ensemble.mode));
            formula.apply((own, ensemble.network(draw)), (ensemble.heads, shared), rows, out);
        }
        for (head, limits) in Heads::new(ensemble.heads).iter().zip(&ensemble.limits) {
            limits.apply(&head, out, count);
        }
    }
}
