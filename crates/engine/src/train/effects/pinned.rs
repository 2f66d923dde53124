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
    let pins: Vec<Pin> = pins.filter(|pin| !left_out.contains(&pin.rows.start)).collect();
    let mut cells = Vec::new();
    for shape in design.shapes() {
        let first = cells.len();
        cells.extend_from_slice(shape);
        for pin in &pins {
            let given_way =
                -pin.share * shape[pin.anchors.clone()].iter().sum::<f32>() / pin.anchors.len() as f32;
            cells[first..][pin.rows.clone()].iter_mut().for_each(|cell| *cell += given_way);
            cells.push(given_way);
        }
    }
    let (mut slopes, mut curvatures) = (quadratic.slopes.clone(), quadratic.curvatures.clone());
    slopes.extend(pins.iter().map(|pin| pin.precision * pin.effect));
    curvatures.extend(pins.iter().map(|pin| pin.precision));
    (Design { terms: design.terms.clone(), rows: slopes.len(), cells }, Quadratic { slopes, curvatures })
}
