//! The norm that a neuron's input weights are held to.

use crate::base::linear::{length, scale};

/// The norm on a neuron's input weights, its bias included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// Gives sparse neurons, and so selects columns.
    L1,
    /// Treats all directions alike.
    #[default]
    L2,
}

impl Norm {
    /// The norm of `vector`.
    pub fn of(self, vector: &[f64]) -> f64 {
        match self {
            Self::L1 => vector.iter().map(|value| value.abs()).sum(),
            Self::L2 => length(vector),
        }
    }

    /// The dual norm of `vector`: its largest product with a vector of norm one.
    pub fn dual(self, vector: &[f64]) -> f64 {
        match self {
            Self::L1 => vector.iter().fold(0.0, |most, value| value.abs().max(most)),
            Self::L2 => length(vector),
        }
    }

    /// Scales `vector` to norm one, unless it is zero, and gives the norm that it had.
    pub fn normalise(self, vector: &mut [f64]) -> f64 {
        let norm = self.of(vector);
        if norm > f64::MIN_POSITIVE {
            scale(vector, 1.0 / norm);
        }
        norm
    }
}

/// Moves `vector` to the nearest point of the unit ℓ1 ball.
pub(crate) fn project_on_l1_ball(vector: &mut [f64]) {
    let mut threshold = 0.0;
    loop {
        let above = vector.iter().map(|value| value.abs()).filter(|&size| size > threshold);
        let (count, sum) = above.fold((0.0, 0.0), |(count, sum), size| (count + 1.0, sum + size));
        let raised: f64 = (sum - 1.0) / count;
        if raised <= threshold {
            break;
        }
        threshold = raised;
    }
    vector.iter_mut().for_each(|value| *value = (value.abs() - threshold).max(0.0).copysign(*value));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projection_shrinks_every_weight_alike_and_leaves_the_inside_alone() {
        let (mut outside, mut inside) = ([1.0, -0.5, 0.125], [0.25, -0.25, 0.0]);
        project_on_l1_ball(&mut outside);
        project_on_l1_ball(&mut inside);
        assert_eq!(outside, [0.75, -0.25, 0.0]);
        assert_eq!(inside, [0.25, -0.25, 0.0]);
    }
}
