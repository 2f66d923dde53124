//! One effect for each cell of a partition, and how those give way to the network.

use std::ops::Range;

use super::{
    cells::Cells,
    drift::{self, Drift},
    independent::Independent,
    losses::on_link,
};
use crate::{
    base::data::Data,
    likelihood::{Head, Link},
};

pub(super) struct Field {
    /// Its partition.
    pub cells: usize,
    /// Which of the outputs that decide a mean it belongs to, and the outputs that it moves, each with its factor.
    pub mean: usize,
    pub direction: Vec<(usize, f32)>,
    pub law: Law,
    /// As last followed.
    pub effects: Vec<f32>,
    /// The running mean of the loss's curvature in each.
    pub information: Vec<f32>,
    pub pin: Option<Pin>,
}

pub(super) enum Law {
    Independent(Independent),
    Drift(Box<Drift>),
}

/// What a chain holds still. Each list has an entry for each cell.
#[derive(Clone, Default)]
pub(super) struct Pin {
    /// The effects and the network's means on the anchors when they were pinned, and those means as last followed.
    pub effects: Vec<f32>,
    pub origins: Vec<f32>,
    pub means: Vec<f32>,
    /// How far those have risen, with the effects of outer groups.
    pub rises: Vec<f32>,
    /// How far the effects have given way. It all but cancels the rise, so it needs more digits.
    pub moves: Vec<f64>,
    /// The curvature by which an effect resists a rise, and how far the prior would move it back.
    pub weights: Vec<f32>,
    pub slack: Vec<f32>,
    /// In the present batch: the slope in each effect, and the share of the cell's rows.
    pub pulls: Vec<f32>,
    pub shares: Vec<f32>,
}

impl Field {
    fn new(cells: usize, (mean, direction): (usize, Vec<(usize, f32)>), law: Law, effects: Vec<f32>) -> Self {
        Self { cells, mean, direction, law, information: vec![0.0; effects.len()], effects, pin: None }
    }

    /// Effects of zero on `output`, which is number `mean` of those that decide a mean.
    pub fn on(
        data: &Data,
        (at, cells): (usize, &Cells),
        head: &Head,
        (mean, output): (usize, usize),
    ) -> Self {
        let field = |law| Self::new(at, (mean, vec![(output, 1.0)]), law, vec![0.0; cells.count()]);
        let is_number = head.likelihood.link() == Link::Identity;
        let mut values = vec![Vec::new(); cells.tracks.last().map_or(1, |track| track.series + 1)];
        for row in 0..data.rows() {
            let track = cells.tracks.partition_point(|it| it.cells.end <= cells.owners[row] as usize);
            values[cells.tracks.get(track).map_or(0, |it| it.series)]
                .extend(on_link(data, head, output, row).map(f64::from));
        }
        let whole = sd(&[values.concat()]);
        if cells.tracks.is_empty() {
            let scale = if is_number { whole as f32 } else { 1.0 };
            return field(Law::Independent(Independent { scale, spread: scale }));
        }
        // On a log scale, series of all sizes start alike.
        let size = |own: &Vec<f64>| {
            if is_number && own.len() > 3 && own.iter().any(|&it| it != own[0]) {
                sd(std::slice::from_ref(own)).ln()
            } else {
                f64::NAN
            }
        };
        let mut sizes: Vec<f64> = values.iter().map(size).collect();
        let known = || sizes.iter().filter(|it| !it.is_nan());
        let usual = known().sum::<f64>() / known().count() as f64;
        sizes.iter_mut().for_each(|it| *it = if it.is_nan() { 0.0 } else { *it - usual });
        let within = if usual.is_nan() { sd(&values) } else { usual.exp() };
        let drift = Drift::new(cells, [whole, within], sizes);
        field(Law::Drift(Box::new(drift)))
    }

    /// The log of a factor on the noise of each group of partition `cells`, from these first `effects`. None if the
    /// rows of `head` have no noise of their own.
    pub fn on_noise(cells: usize, (head, mean): (&Head, usize), effects: Vec<f32>) -> Option<Self> {
        if head.noises.is_empty() || head.likelihood.link().reads_noise() {
            return None;
        }
        let mut factors = vec![0.0; head.outputs.len()];
        head.likelihood.widen(&mut factors, &mut [], 1.0);
        let direction = head.outputs.clone().zip(factors).filter(|it| it.1 != 0.0).collect();
        Some(Self::new(
            cells,
            (mean, direction),
            Law::Independent(Independent { scale: 1.0, spread: 1.0 }),
            effects,
        ))
    }

    /// Adds the effects of some rows, which have these `owners`, to runs of `outputs`.
    pub fn shift(&self, owners: &[u32], outputs: &mut [f32], stride: usize) {
        for &(output, factor) in &self.direction {
            let rows = outputs[output * stride..].iter_mut().zip(owners);
            rows.for_each(|(output, &cell)| *output += factor * self.effects[cell as usize]);
        }
    }

    /// Holds the present state still, in which the network has these `means` on the anchors.
    pub fn pin(&mut self, (cells, blocks): (&Cells, &[Range<usize>]), means: Vec<f32>, weights: Vec<f32>) {
        let slack = match &mut self.law {
            Law::Independent(law) => self
                .effects
                .iter()
                .zip(&weights)
                .map(|(it, weight)| it / (1.0 + weight * law.spread.powi(2)))
                .collect(),
            Law::Drift(drift) => drift.pin(cells, blocks, &weights),
        };
        let [rises, pulls, shares] = [(); 3].map(|()| vec![0.0; means.len()]);
        self.pin = Some(Pin {
            effects: self.effects.clone(),
            moves: vec![0.0; means.len()],
            origins: means.clone(),
            means,
            rises,
            weights,
            slack,
            pulls,
            shares,
        });
    }

    /// Its effects and their spread, in a table without time.
    pub fn independent(&mut self) -> (&mut [f32], f32) {
        let Law::Independent(law) = &self.law else { unreachable!("only effects of time drift") };
        (&mut self.effects, law.spread)
    }

    pub fn pinned(&self) -> &Pin {
        self.pin.as_ref().expect("only pinned fields are asked")
    }

    pub fn pinned_mut(&mut self) -> &mut Pin {
        self.pin.as_mut().expect("only pinned fields are asked")
    }

    /// Turns `forces` on the effects of some whole blocks of `cells` into how far those move.
    fn respond(&self, cells: &Range<usize>, forces: &mut [f64]) {
        match &self.law {
            Law::Independent(law) => {
                let weights = &self.pinned().weights[cells.clone()];
                forces
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(force, weight)| *force /= f64::from(weight + law.spread.powi(-2)));
            }
            Law::Drift(drift) => {
                let states = drift.respond(cells, forces);
                forces.iter_mut().zip(drift::effects(&states)).for_each(|(it, moved)| *it = moved);
            }
        }
    }

    /// The forces by which `rises` in some `cells` push their effects.
    fn forces(&self, cells: &Range<usize>, rises: &[f32]) -> Vec<f64> {
        let weights = &self.pinned().weights[cells.clone()];
        rises.iter().zip(weights).map(|(&rise, &weight)| -f64::from(rise) * f64::from(weight)).collect()
    }

    /// Brings the effects of `cells` into line with their rises.
    pub fn give_way(&mut self, cells: &Range<usize>) {
        let mut moves = self.forces(cells, &self.pinned().rises[cells.clone()]);
        self.respond(cells, &mut moves);
        self.pinned_mut().moves[cells.clone()].copy_from_slice(&moves);
        for (cell, moved) in cells.clone().zip(moves) {
            self.effects[cell] = self.pinned().effects[cell] + moved as f32;
        }
    }

    /// The force with which the rise of `cell` still pushes its effect, which the prior resists.
    fn strain(&self, cell: usize) -> f64 {
        let Pin { rises, moves, weights, .. } = self.pinned();
        -f64::from(weights[cell]) * (f64::from(rises[cell]) + moves[cell])
    }

    /// The slope of the batch's loss and penalty in the rise of each of `cells`, by way of the effects.
    pub fn slopes(&self, cells: &Range<usize>) -> Vec<f32> {
        let Pin { weights, slack, pulls, shares, .. } = self.pinned();
        let force = |cell: usize| f64::from(pulls[cell]) + f64::from(shares[cell]) * self.strain(cell);
        let mut moves: Vec<f64> = cells.clone().map(force).collect();
        self.respond(cells, &mut moves);
        cells
            .clone()
            .zip(moves)
            .map(|(cell, moved)| -weights[cell] * (shares[cell] * slack[cell] + moved as f32))
            .collect()
    }

    /// The part of `cell` in the negative log prior. For a group it has Laplace's term for the effect's uncertainty,
    /// so that with the rows' loss it is about the loss with the effect integrated out.
    pub fn penalty(&self, cell: usize) -> f64 {
        let Pin { rises, moves, weights, slack, .. } = self.pinned();
        match &self.law {
            Law::Independent(law) => {
                0.5 * f64::from(
                    (self.effects[cell] / law.spread).powi(2) + (law.spread.powi(2) * weights[cell]).ln_1p(),
                )
            }
            Law::Drift(_) => {
                0.5 * moves[cell] * self.strain(cell) - f64::from(weights[cell] * slack[cell] * rises[cell])
            }
        }
    }

    /// How far each effect would give way to these `rises`, and how far each of the prior's innovations would move.
    pub fn foresee(&self, rises: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let all = 0..rises.len();
        let mut moves = self.forces(&all, rises);
        match &self.law {
            Law::Independent(law) => {
                self.respond(&all, &mut moves);
                moves.iter().map(|&it| (it as f32, it as f32 / law.spread)).unzip()
            }
            Law::Drift(drift) => {
                let states = drift.respond(&all, &moves);
                (
                    drift::effects(&states).map(|it| it as f32).collect(),
                    drift.innovations.iter().map(|it| it.of(&states) as f32).collect(),
                )
            }
        }
    }

    /// The states of its `drift`, as last followed.
    pub fn states(&self, drift: &Drift) -> Vec<f64> {
        let Some(Pin { rises, .. }) = &self.pin else { return drift.states.clone() };
        let moves = drift.respond(&(0..rises.len()), &self.forces(&(0..rises.len()), rises));
        drift.states.iter().zip(moves).map(|(state, moved)| state + moved).collect()
    }

    /// Follows the `curvatures` in its effects at this `rate`.
    pub fn inform(&mut self, curvatures: impl IntoIterator<Item = f32>, rate: f32) {
        self.information
            .iter_mut()
            .zip(curvatures)
            .for_each(|(it, curvature)| *it += rate * (curvature - *it));
    }
}

/// The sd of values about the mean of their own set, or 1 if they do not differ.
fn sd(sets: &[Vec<f64>]) -> f64 {
    let squares = |set: &Vec<f64>| {
        let mean = set.iter().sum::<f64>() / set.len() as f64;
        set.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let sd = (sets.iter().map(squares).sum::<f64>() / sets.iter().map(Vec::len).sum::<usize>() as f64).sqrt();
    if sd > 1e-6 { sd } else { 1.0 }
}
