//! The Schauder basis: a line, then ever narrower hats.
//!
//! With standard normal coefficients the knots are a Brownian path over the unit interval, centred on zero.
//! Hats of different widths are nearly orthogonal, which a sampler with one step size per parameter needs.

use std::ops::Range;

/// One hat: it lifts the knot `middle` above the line between `low` and `high`.
#[derive(Clone, Copy, Debug)]
struct Hat {
    low: usize,
    middle: usize,
    high: usize,
    /// How far along from `low` to `high` the middle is.
    along: f32,
    height: f32,
}

/// The basis for one number of knots. Coefficient 0 is the line's, and the hats follow, widest first.
#[derive(Clone, Debug)]
pub struct Hats {
    hats: Vec<Hat>,
}

impl Hats {
    /// The basis for two or more `knots`.
    pub fn new(knots: usize) -> Self {
        let mut spans = std::collections::VecDeque::from([(0, knots - 1)]);
        let mut hats = Vec::new();
        while let Some((low, high)) = spans.pop_front() {
            if high - low > 1 {
                let middle = (low + high) / 2;
                let along = (middle - low) as f32 / (high - low) as f32;
                let height = (along * (high - middle) as f32 / (knots - 1) as f32).sqrt();
                hats.push(Hat { low, middle, high, along, height });
                spans.extend([(low, middle), (middle, high)]);
            }
        }
        Self { hats }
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
        (knots[0], knots[self.knots() - 1]) = (-0.5 * coefficients[0], 0.5 * coefficients[0]);
        for (hat, coefficient) in self.hats.iter().zip(&coefficients[1..]) {
            let (low, high) = (knots[hat.low], knots[hat.high]);
            knots[hat.middle] = low + hat.along * (high - low) + hat.height * coefficient;
        }
        centre(knots);
    }

    /// The transpose of [`expand`](Self::expand). It uses up `knots`.
    pub(super) fn contract(&self, knots: &mut [f32], coefficients: &mut [f32]) {
        centre(knots);
        for (at, hat) in self.hats.iter().enumerate().rev() {
            let slope = knots[hat.middle];
            coefficients[at + 1] = hat.height * slope;
            knots[hat.low] += (1.0 - hat.along) * slope;
            knots[hat.high] += hat.along * slope;
        }
        coefficients[0] = 0.5 * (knots[self.knots() - 1] - knots[0]);
    }
}

fn centre(values: &mut [f32]) {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
}
