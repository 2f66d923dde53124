//! The classic Frank-Wolfe loop, over the convex hull of any set of atoms.

use crate::base::linear::{dot, root};

/// A smooth convex loss over the convex hull of some atoms, each of which is a vector.
pub trait Hull {
    /// What names an atom: a neuron, say, or a Gaussian.
    type Atom;

    /// The gradient of the loss at `place`.
    fn slopes(&mut self, place: &[f64]) -> Vec<f64>;

    /// The atom whose vector has the least product with `slopes`, and that vector.
    fn best_atom(&mut self, slopes: &[f64]) -> (Self::Atom, Vec<f64>);
}

/// How far to move towards each new atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepRule {
    /// To the least loss on the way.
    LineSearch,
    /// 2 / (t + 1) of the way at step t.
    Harmonic,
}

/// A convex combination of a starting place and the atoms added since.
#[derive(Clone, Debug)]
pub struct FrankWolfe<Atom> {
    /// Each atom with its share. The start has what they leave.
    pub atoms: Vec<(f64, Atom)>,
    /// The combination's vector.
    pub place: Vec<f64>,
    rule: StepRule,
}

impl<Atom> FrankWolfe<Atom> {
    /// Starts at `place`, which must lie in the hull.
    pub fn new(place: Vec<f64>, rule: StepRule) -> Self {
        Self { atoms: Vec::new(), place, rule }
    }

    /// Adds one atom, unless the loss is within `enough` of its least. Gives the gap before the step, which
    /// bounds that distance if the hull's search is exact.
    pub fn step(&mut self, hull: &mut impl Hull<Atom = Atom>, enough: f64) -> f64 {
        let slopes = hull.slopes(&self.place);
        let (atom, vector) = hull.best_atom(&slopes);
        let direction: Vec<f64> = vector.iter().zip(&self.place).map(|(to, from)| to - from).collect();
        let gap = -dot(&slopes, &direction);
        if gap <= enough {
            return gap;
        }
        let along = |share: f64| -> Vec<f64> {
            self.place.iter().zip(&vector).map(|(from, to)| (1.0 - share) * from + share * to).collect()
        };
        let share = match self.rule {
            StepRule::Harmonic => 2.0 / (self.atoms.len() + 2) as f64,
            StepRule::LineSearch => {
                let mut slope = |share: f64| dot(&hull.slopes(&along(share)), &direction);
                let last = slope(1.0);
                if last <= 0.0 { 1.0 } else { root(slope, [(0.0, -gap), (1.0, last)], 1e-6 * gap.abs()) }
            }
        };
        self.place = along(share);
        self.atoms.iter_mut().for_each(|(own, _)| *own *= 1.0 - share);
        self.atoms.push((share, atom));
        gap
    }
}
