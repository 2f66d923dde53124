//! A norm on input weights that is adapted to a first fit, as the adaptive lasso's is.
//!
//! Under ‖v‖₂ a neuron that fits noise in an idle direction costs as little as one that fits the signal. With G the
//! mean outer product of a network's gradient, the norm (wᵀG⁻¹w + b²)^½ charges more for the directions in which
//! that network hardly varies. It is the ℓ2 norm on the inputs Sᵀx, where SSᵀ = G.

use faer::{Mat, MatRef};

use super::{inputs::Inputs, problem::Neuron};
use crate::base::linear::{dot, eigen, product, view};

/// Rows enough for the shares of rows on which neurons are active.
const MOST_ROWS: usize = 2048;
/// A smaller eigenvalue, beside the largest, is rounding error.
const ROUNDING: f64 = 1e-12;

/// The map from z = (x, 1) to (Sᵀx, 1), with one column per new coordinate. The steepest direction keeps its
/// scale. None if `neurons` make a constant.
pub(crate) fn stretch(inputs: &Inputs, neurons: &[Neuron]) -> Option<Mat<f64>> {
    let columns = inputs.on_columns(&neurons.first()?.inner).len() - 1;
    let weights: Vec<f64> = neurons
        .iter()
        .flat_map(|neuron| inputs.on_columns(&neuron.inner).into_iter().take(columns))
        .collect();
    let root = product(view(&weights, columns), roots(overlaps(inputs, neurons).as_ref())?.as_ref());
    let root = view(&root, columns);
    // G is root × rootᵀ, and its rank is at most the number of columns or of neurons.
    let axes = if columns <= root.ncols() {
        roots(view(&product(root, root.transpose()), columns))?
    } else {
        let turn = eigen(view(&product(root.transpose(), root), root.ncols()))?.1;
        view(&product(root, turn.as_ref()), columns).to_owned()
    };
    let (count, longest) = (axes.ncols(), axes.col(axes.ncols() - 1).norm_l2());
    let entry = |row: usize, at: usize| match (row < columns, at < count) {
        (true, true) => axes[(row, at)] / longest,
        (false, false) => 1.0,
        _ => 0.0,
    };
    (longest > 0.0).then(|| Mat::from_fn(columns + 1, count + 1, entry))
}

/// For each two neurons, ηⱼ·ηₖ times the number of rows on which both are active.
fn overlaps(inputs: &Inputs, neurons: &[Neuron]) -> Mat<f64> {
    let rows = inputs.rows().min(MOST_ROWS);
    let inner: Vec<f64> = neurons.iter().flat_map(|neuron| &neuron.inner).copied().collect();
    let mut active = product(inputs.z().subrows(0, rows), view(&inner, inputs.size()));
    active.iter_mut().for_each(|sum| *sum = f64::from(*sum > 0.0));
    let counts = product(view(&active, rows).transpose(), view(&active, rows));
    Mat::from_fn(neurons.len(), neurons.len(), |left, right| {
        counts[left * neurons.len() + right] * dot(&neurons[left].outer, &neurons[right].outer)
    })
}

/// R such that RRᵀ = `matrix`, with orthogonal columns of rising length. None if `matrix` is zero.
fn roots(matrix: MatRef<f64>) -> Option<Mat<f64>> {
    let (values, vectors) = eigen(matrix)?;
    let least = ROUNDING * values.last()?;
    let first = values.iter().position(|&value| value > least.max(0.0))?;
    Some(Mat::from_fn(values.len(), values.len() - first, |row, at| {
        vectors[(row, first + at)] * values[first + at].sqrt()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{
            data::Matrix,
            linear::{add_scaled, gaussian},
            random::random,
        },
        methods::convex::Norm,
    };

    #[test]
    fn the_stretch_is_a_root_of_the_mean_outer_product_of_the_gradient() {
        for (columns, count) in [(3, 7), (7, 3)] {
            let random = &mut random(0, 0);
            let cells = gaussian(50 * columns, random);
            let x = Matrix::from_fn(50, columns, |row, column| cells[column * 50 + row] as f32);
            let inputs = Inputs::new(&x, Norm::L2);
            let neuron = |_| Neuron { inner: gaussian(columns + 1, random), outer: gaussian(1, random) };
            let neurons: Vec<Neuron> = (0..count).map(neuron).collect();
            let mut gradients = vec![0.0; 50 * columns];
            for Neuron { inner, outer } in &neurons {
                for (gradient, activation) in gradients.chunks_mut(columns).zip(inputs.activations(inner)) {
                    let slope = if activation > 0.0 { outer[0] } else { 0.0 };
                    add_scaled(gradient, slope, &inputs.on_columns(inner)[..columns]);
                }
            }
            let expected = product(view(&gradients, columns), view(&gradients, columns).transpose());
            let largest = eigen(view(&expected, columns)).unwrap().0[columns - 1];
            let found = stretch(&inputs, &neurons).unwrap();
            let found = found.subrows(0, columns);
            for (found, expected) in product(found, found.transpose()).iter().zip(expected) {
                assert!((found - expected / largest).abs() < 1e-9, "{found} {expected} {largest}");
            }
        }
    }
}
