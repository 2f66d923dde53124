//! The linear model of the main effects where groups have effects too, which give way to any change in the network.

use std::ops::Range;

use super::{design::Design, quadratic::Quadratic};
use crate::train::groups::Pin;

/// The `design` and the `quadratic` with the groups' levels held still. Each group adds a row for its effect's prior.
pub(super) fn pinned(
    (design, quadratic): (&Design, &Quadratic),
    pins: impl Iterator<Item = Pin>,
    left_out: &Range<usize>,
) -> (Design, Quadratic) {
    let (width, mut cells) = (design.width, design.cells.clone());
    let (mut slopes, mut curvatures) = (quadratic.slopes.clone(), quadratic.curvatures.clone());
    for pin in pins.filter(|pin| !left_out.contains(&pin.rows.start)) {
        let mut given_way = vec![0.0; width];
        for anchor in design.cells[pin.anchors.start * width..pin.anchors.end * width].chunks_exact(width) {
            let weight = pin.share / pin.anchors.len() as f32;
            given_way.iter_mut().zip(anchor).for_each(|(sum, cell)| *sum -= weight * cell);
        }
        for row in cells[pin.rows.start * width..pin.rows.end * width].chunks_exact_mut(width) {
            row.iter_mut().zip(&given_way).for_each(|(cell, change)| *cell += change);
        }
        cells.extend(given_way);
        slopes.push(pin.precision * pin.effect);
        curvatures.push(pin.precision);
    }
    (Design { width, cells }, Quadratic { slopes, curvatures })
}
