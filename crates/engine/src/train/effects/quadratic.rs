//! A quadratic stand-in for the loss, as a function of one output on each row.

use std::ops::Range;

use crate::{
    base::data::{Data, Matrix},
    likelihood::{self, Heads, Likelihood, Link},
};

/// The rows in use, in stretches, each with the network's outputs on it.
pub(super) type Outputs = Vec<(Range<usize>, Matrix)>;

/// The running mean of each output that decides a mean, on every row.
///
/// The quadratic is fitted there and not at the present state, so that a move and its reverse share one.
pub(super) struct Anchor(Matrix);

/// The quadratic's slope at the present outputs and its curvature, for every row. Both are zero on rows left out.
pub(super) struct Quadratic {
    pub(super) slopes: Vec<f32>,
    pub(super) curvatures: Vec<f32>,
}

impl Anchor {
    pub(super) fn new(rows: usize, heads: &[Likelihood], centres: &[f32]) -> Self {
        let means: Vec<usize> = Heads::new(heads).means().collect();
        Self(Matrix::from_fn(rows, means.len(), |_, mean| centres[means[mean]]))
    }

    /// Moves this `share` of the way to `outputs`, which cover every row.
    pub(super) fn follow(&mut self, heads: &[Likelihood], outputs: &Outputs, share: f32) {
        for (rows, outputs) in outputs {
            let levels = Levels::new(heads, outputs);
            for (mean, output) in Heads::new(heads).means().enumerate() {
                let cells = self.0.column_mut(mean)[rows.clone()].iter_mut().zip(outputs.column(output));
                for ((anchor, value), level) in cells.zip(levels.of(output)) {
                    *anchor += share * (value - level - *anchor);
                }
            }
        }
    }

    /// The quadratic in `output`, which is number `mean` of those that decide a mean.
    pub(super) fn quadratic(
        &self,
        (data, heads): (&Data, &[Likelihood]),
        outputs: &[(Range<usize>, Matrix)],
        (mean, output): (usize, usize),
    ) -> Quadratic {
        let (mut slopes, mut curvatures) = (vec![0.0; data.rows()], vec![0.0; data.rows()]);
        for (rows, outputs) in outputs.iter().filter(|(rows, _)| !rows.is_empty()) {
            let mut centres = Levels::new(heads, outputs).of(output).collect::<Vec<f32>>();
            centres.iter_mut().zip(&self.0.column(mean)[rows.clone()]).for_each(|(at, anchor)| *at += anchor);
            let mut moved = outputs.clone();
            let mut slopes_at = |shift: f32| {
                moved.column_mut(output).iter_mut().zip(&centres).for_each(|(value, at)| *value = at + shift);
                likelihood::slopes_at(heads, data, rows.clone(), &moved).column(output).to_vec()
            };
            // A secant over about half the noise, since the curvature of a mixture changes quickly.
            let middle = slopes_at(0.0);
            let steepness = middle.iter().map(|slope| slope * slope).sum::<f32>() / rows.len() as f32;
            let reach = 0.5 / steepness.sqrt().clamp(1.0, 1e4);
            let (low, high) = (slopes_at(-reach), slopes_at(reach));
            let secants = || high.iter().zip(&low).map(|(high, low)| (high - low) / (2.0 * reach));
            // A row's curvature must not be negative, but their sum decides how far a move on many rows may go.
            let share = (secants().sum::<f32>() / secants().map(|it| it.max(0.0)).sum::<f32>()).max(0.5);
            for (place, (row, secant)) in rows.clone().zip(secants()).enumerate() {
                curvatures[row] = share * secant.max(0.0);
                slopes[row] =
                    middle[place] + curvatures[row] * (outputs.column(output)[place] - centres[place]);
            }
        }
        Quadratic { slopes, curvatures }
    }
}

impl Quadratic {
    /// How much it rises when the output moves by these `shifts`.
    pub(super) fn rise(&self, shifts: &[f32]) -> f64 {
        let rows = self.slopes.iter().zip(&self.curvatures).zip(shifts);
        rows.map(|((slope, curvature), shift)| f64::from(shift * (slope + 0.5 * curvature * shift))).sum()
    }
}

/// What each output is measured from on each row. Log probabilities drift together, so theirs is the others' mean.
struct Levels<'a> {
    outputs: &'a Matrix,
    /// The sum of the outputs on each row, if they are the scores of classes, and the share of each other class.
    totals: Vec<f32>,
    share: f32,
}

impl<'a> Levels<'a> {
    fn new(heads: &[Likelihood], outputs: &'a Matrix) -> Self {
        let classes = if let Link::Softmax(classes) = heads[0].link() { classes } else { 0 };
        let mut totals = vec![0.0; outputs.rows()];
        for class in 0..classes {
            totals.iter_mut().zip(outputs.column(class)).for_each(|(total, score)| *total += score);
        }
        Self { outputs, totals, share: if classes > 1 { 1.0 / (classes - 1) as f32 } else { 0.0 } }
    }

    fn of(&self, output: usize) -> impl Iterator<Item = f32> {
        self.totals.iter().zip(self.outputs.column(output)).map(|(total, own)| self.share * (total - own))
    }
}
