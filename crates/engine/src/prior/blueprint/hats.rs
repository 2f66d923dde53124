//! The Schauder basis: a line, then ever narrower hats.
//!
//! With standard normal coefficients the knots are a Brownian path over the unit interval, with a mean of zero.
//! Hats of different widths are nearly orthogonal, which a sampler with one step size per parameter needs.

use std::ops::Range;

use crate::{base::linear::dot, prior::scores::mid_ranks};

/// One hat: it lifts the knot `middle` above the line between `low` and `high`.
#[derive(Clone, Copy, Debug)]
struct Hat {
    coefficient: usize,
    low: usize,
    middle: usize,
    high: usize,
    /// How far along from `low` to `high` the middle is.
    along: f32,
    height: f32,
}

/// The basis for one input. Coefficient 0 is the line's, and the hats follow, widest first.
#[derive(Clone, Debug)]
pub struct Hats {
    /// Each comes after those that it stands on.
    hats: Vec<Hat>,
    /// For each coefficient, the mean of its function over the rows.
    means: Vec<f32>,
}

impl Hats {
    /// The basis for two or more knots, given the positive share of the rows that lies at each.
    pub fn new(mut shares: Vec<f32>) -> Self {
        // A knot's time is its mid-rank, so a value that many rows share stands apart from its neighbours.
        let times = mid_ranks(&shares);
        let whole = times[times.len() - 1] - times[0];
        let (mut spans, mut hats) = (vec![(0, times.len() - 1)], Vec::new());
        while !spans.is_empty() {
            let first = hats.len();
            for (low, high) in std::mem::take(&mut spans).into_iter().filter(|(low, high)| high - low > 1) {
                let halfway = (times[low] + times[high]) / 2.0;
                let middle = low + 1 + times[low + 1..high - 1].partition_point(|&time| time < halfway);
                let along = (times[middle] - times[low]) / (times[high] - times[low]);
                let height = (along * (times[high] - times[middle]) / whole).sqrt();
                hats.push(Hat { coefficient: hats.len() + 1, low, middle, high, along, height });
                spans.extend([(low, middle), (middle, high)]);
            }
            // Neighbours share a knot, so in their own order each would wait for the last one's sum.
            hats[first..].sort_by_key(|hat| hat.coefficient % 2);
        }
        let mut means = vec![0.0; hats.len() + 1];
        let uncentred = Self { hats, means: means.clone() };
        uncentred.contract(&mut shares, &mut means);
        Self { means, ..uncentred }
    }

    /// The number of knots.
    pub fn knots(&self) -> usize {
        self.hats.len() + 2
    }

    /// The coefficients in bands, each a quarter as wide as the one before.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.hats.len() + 1;
        let starts = std::iter::once(0).chain(std::iter::successors(Some(4), |start| Some(start * 4)));
        starts.take_while(move |&start| start < count).map(move |start| start..(start * 4).max(4).min(count))
    }

    /// The `knots` of these `coefficients`.
    pub(super) fn expand(&self, coefficients: &[f32], knots: &mut [f32]) {
        let mean = dot(&self.means, &coefficients[..self.means.len()]);
        (knots[0], knots[self.knots() - 1]) = (-0.5 * coefficients[0] - mean, 0.5 * coefficients[0] - mean);
        for hat in &self.hats {
            let (low, high) = (knots[hat.low], knots[hat.high]);
            knots[hat.middle] = low + hat.along * (high - low) + hat.height * coefficients[hat.coefficient];
        }
    }

    /// The transpose of [`expand`](Self::expand). It uses up `knots`.
    pub(super) fn contract(&self, knots: &mut [f32], coefficients: &mut [f32]) {
        for hat in self.hats.iter().rev() {
            let slope = knots[hat.middle];
            coefficients[hat.coefficient] = hat.height * slope;
            knots[hat.low] += (1.0 - hat.along) * slope;
            knots[hat.high] += hat.along * slope;
        }
        // All the slopes have been handed on to the two ends.
        let (first, last) = (knots[0], knots[self.knots() - 1]);
        coefficients[0] = 0.5 * (last - first);
        coefficients.iter_mut().zip(&self.means).for_each(|(slope, mean)| *slope -= mean * (first + last));
    }
}
