//! The linear model of the main effects where groups or times have effects too, which give way to any change in the network.

use std::ops::Range;

use super::{design::Design, quadratic::Quadratic};
use crate::train::groups::GroupEffects;

/// The `design` and the `quadratic` while the effects on output number `mean` give way. Their prior adds rows.
pub(super) fn pinned(
    (design, quadratic): (&Design, &Quadratic),
    (groups, mean): (&GroupEffects, usize),
    left_out: &Range<usize>,
) -> (Design, Quadratic) {
    let innovations = groups.innovations(mean, left_out);
    let mut cells = Vec::new();
    for shape in design.shapes() {
        let first = cells.len();
        cells.extend_from_slice(shape);
        let of_prior = groups.foresee(mean, &mut cells[first..]);
        cells.extend(of_prior);
    }
    let (mut slopes, mut curvatures) = (quadratic.slopes.clone(), quadratic.curvatures.clone());
    slopes.extend(innovations.iter().map(|it| it.unwrap_or(0.0)));
    curvatures.extend(innovations.iter().map(|it| f32::from(it.is_some())));
    (Design { terms: design.terms.clone(), rows: slopes.len(), cells }, Quadratic { slopes, curvatures })
}
