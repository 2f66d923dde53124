//! Small differences between nearly collinear columns, scaled up to be inputs of their own.
//!
//! In a spectrum, or among the sensors of one machine, the signal can lie in differences that are a
//! thousandth of each column's spread. Weights of ordinary size cannot reach them.

use faer::{Mat, Side};

use crate::{
    base::{
        data::{Data, InputKind},
        linear::{dot, product},
    },
    likelihood::{Likelihood, Link},
};

/// Columns at least this correlated belong to one group.
const COLLINEAR: f64 = 0.97;
const MOST_INPUTS: usize = 1200;
const MOST_ROWS: usize = 1000;
const MOST_CONTRASTS: usize = 16;
/// A smaller variance would be lost in the rounding of single precision.
const LEAST_VARIANCE: f64 = 1e-8;
/// A direction with less variance than this is out of the plain inputs' reach.
const FAINT: f64 = 0.01;
/// For a group to get contrasts, its faint directions must explain this share of what its others leave of a target.
const WORTHWHILE: f64 = 0.05;

/// Weights on inputs, whose sum has unit variance.
pub(super) type Weights = Vec<(usize, f32)>;

/// Group by group, the lesser principal components of each group of three
/// or more collinear columns, where they say something of a target. Only inputs that are `free` take part.
pub(super) fn find(data: &Data, heads: &[Likelihood], free: impl Fn(usize) -> bool) -> Vec<Vec<Weights>> {
    // A number with a warp beside it is one that takes many values.
    let is_continuous = |&input: &usize| matches!(data.inputs[input + 1].kind, InputKind::Position { .. });
    let inputs: Vec<usize> =
        (0..data.inputs.len().saturating_sub(1)).filter(is_continuous).filter(|&input| free(input)).collect();
    if !(3..=MOST_INPUTS).contains(&inputs.len()) {
        return Vec::new();
    }
    let rows = data.rows().min(MOST_ROWS).min(200_000 / inputs.len());
    let x = centred(rows, inputs.iter().map(|&input| data.x.column(input)));
    // The numbers of classes mean nothing, so each class is a target of its own.
    let of_head = |(target, head): (usize, &Likelihood)| {
        let y = &data.y.column(target)[..rows];
        let flags = |class: usize| y.iter().map(|&it| f32::from(it == class as f32)).collect();
        if let Link::Softmax(classes) = head.link() {
            (0..classes).map(flags).collect()
        } else {
            vec![y.to_vec()]
        }
    };
    let targets: Vec<Vec<f32>> = heads.iter().enumerate().flat_map(of_head).collect();
    let y = centred(rows, targets.iter().map(Vec::as_slice));
    let covariances = product(x.transpose(), x.as_ref());
    let covariance = |a: usize, b: usize| covariances[a * inputs.len() + b] / rows as f64;
    let alike = |a, b| covariance(a, b).powi(2) > COLLINEAR * COLLINEAR * covariance(a, a) * covariance(b, b);

    let mut contrasts = Vec::new();
    for group in groups(inputs.len(), alike).into_iter().filter(|group| group.len() >= 3) {
        let within = Mat::from_fn(group.len(), group.len(), |a, b| covariance(group[a], group[b]));
        let Ok(eigen) = within.self_adjoint_eigen(Side::Lower) else { continue };
        // The share of each target's variance that the plain directions explain, and that the faint ones do.
        let (mut found, mut shares, mut faint) = (Vec::new(), vec![[0.0; 2]; y.ncols()], 0.0);
        for component in (0..group.len()).rev().take(1 + MOST_CONTRASTS.min(rows / 8)) {
            let variance = eigen.S()[component];
            if variance > LEAST_VARIANCE {
                let weight = |member: usize| eigen.U()[(member, component)] / variance.sqrt();
                let value =
                    |row| (0..group.len()).map(|member| weight(member) * x[(row, group[member])]).sum();
                let values: Vec<f64> = (0..rows).map(value).collect();
                for (target, shares) in shares.iter_mut().enumerate() {
                    shares[usize::from(variance < FAINT)] += share(&values, y.col_as_slice(target));
                }
                faint += f64::from(variance < FAINT);
                found.push(
                    (0..group.len()).map(|member| (inputs[group[member]], weight(member) as f32)).collect(),
                );
            }
        }
        // Chance gives the best of several targets about this much of what the plain ones leave.
        let chance = faint * 2.0 * (y.ncols() as f64).ln().max(1.0) / rows as f64;
        let explained =
            shares.iter().map(|[plain, faint]| faint / (1.0 - plain).max(1e-9)).fold(0.0, f64::max) - chance;
        if explained > WORTHWHILE {
            contrasts.push(found.split_off(1));
        }
    }
    contrasts
}

fn centred<'a>(rows: usize, columns: impl Iterator<Item = &'a [f32]>) -> Mat<f64> {
    let mean = |cells: &[f32]| cells[..rows].iter().map(|&cell| f64::from(cell)).sum::<f64>() / rows as f64;
    let columns: Vec<(&[f32], f64)> = columns.map(|cells| (cells, mean(cells))).collect();
    Mat::from_fn(rows, columns.len(), |row, column| f64::from(columns[column].0[row]) - columns[column].1)
}

/// The share of the variance of `y` that these standardised `values` explain.
fn share(values: &[f64], y: &[f64]) -> f64 {
    dot(values, y).powi(2) / (values.len() as f64 * dot(y, y)).max(f64::MIN_POSITIVE)
}

/// The connected parts of the graph on `0..count` whose edges are the pairs that are `alike`.
fn groups(count: usize, alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let (mut left, mut groups): (Vec<usize>, _) = ((0..count).collect(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut group, mut visited) = (vec![first], 0);
        while let Some(&member) = group.get(visited) {
            group.extend(left.extract_if(.., |other| alike(member, *other)));
            visited += 1;
        }
        groups.push(group);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{
        data::{Input, Matrix},
        linear::gaussian,
        random::random,
    };

    /// The groups that get contrasts, of five columns that differ by a twentieth of their spread.
    fn groups_found(y: impl Fn(f64, f64, f64) -> f64) -> usize {
        let (rows, values) = (300, gaussian(7 * 300, &mut random(0, 0)));
        let own = |row: usize, at: usize| values[at * rows + row];
        let x = Matrix::from_fn(rows, 10, |row, input| (own(row, 5) + 0.05 * own(row, input / 2)) as f32);
        let y =
            Matrix::from_fn(rows, 1, |row, _| y(own(row, 5), own(row, 0) - own(row, 1), own(row, 6)) as f32);
        let mut data = Data::numeric(x, y);
        for at in (1..10).step_by(2) {
            data.inputs[at] = Input { kind: InputKind::Position { knots: 2 }, ..data.inputs[at - 1] };
        }
        find(&data, &[Likelihood::Gaussian { sd: 1.0 }], |_| true).len()
    }

    #[test]
    fn a_difference_counts_by_its_share_of_what_the_common_level_leaves() {
        assert_eq!(groups_found(|level, difference, noise| level + 0.1 * difference + 0.1 * noise), 1);
        assert_eq!(groups_found(|level, _, noise| level + 0.1 * noise), 0);
    }
}
