//! The exact search for one or two columns.
//!
//! The planes v·zᵢ = 0 cut the sphere into cells, on each of which Σ gᵢ (v·zᵢ)₊ is a linear map M v. So the
//! maximum is at a corner, or at M's leading direction along an edge or inside a cell. With one column the
//! sphere is a circle, and one sort meets all of these. With two, a sweep around each row's circle does.

use super::{Candidate, Search};
use crate::{
    base::{linear::dot, parallel},
    methods::convex::{Budget, Norm},
};

type Vector = [f64; 3];

/// A place on a circle where a row turns on or off.
#[derive(Clone, Copy)]
struct Corner {
    /// Rises with the angle, over half a turn.
    order: f64,
    direction: Vector,
    row: usize,
    /// One if the row turns on here, and so off at the opposite place. Else minus one.
    sign: f64,
}

/// The best direction so far on one circle.
struct Best<'a> {
    search: &'a Search<'a>,
    correlation: f64,
    direction: Vector,
}

impl Search<'_> {
    /// The work of [`Self::exact`], which is infinite for more than two columns.
    pub(super) fn exact_work(&self) -> f64 {
        let rows = self.inputs.rows() as f64;
        let circle = rows * if self.outputs() == 1 { 130.0 } else { 800.0 + 30.0 * self.outputs() as f64 };
        [circle, circle, rows * circle].get(self.inputs.size() - 1).copied().unwrap_or(f64::INFINITY)
    }

    /// The best neuron. None for more than two columns, or if the budget is cut short.
    pub fn exact(&self, budget: &mut Budget) -> Option<Candidate> {
        let (z, size) = (self.inputs.z(), self.inputs.size());
        if size > 3 {
            return None;
        }
        budget.spend(self.exact_work());
        let mut rows: Vec<Vector> = (0..z.nrows())
            .map(|row| std::array::from_fn(|at| if at < size { z[(row, at)] } else { 0.0 }))
            .collect();
        if self.inputs.norm == Norm::L1 {
            // The ℓ1 sphere bends along the coordinate planes, so they act as rows with no slope.
            rows.extend((0..size).map(axis));
        }
        let poles = if size < 3 { &[axis(2)][..] } else { &rows };
        let on_circle =
            |&pole: &Vector| (size < 3 || !budget.is_cut_short()).then(|| self.sweep(&rows, unit(pole)));
        let circles: Vec<Best> = parallel::map(poles, on_circle).into_iter().collect::<Option<_>>()?;
        let best =
            circles.into_iter().max_by(|left, right| left.correlation.total_cmp(&right.correlation))?;
        Some(self.candidate(best.direction[..size].to_vec()))
    }

    /// The best direction on the circle around `pole`, or in a cell that touches it.
    fn sweep(&self, rows: &[Vector], pole: Vector) -> Best<'_> {
        let outputs = self.outputs();
        let add_row = |map: &mut [Vector], row: usize, sign: f64| {
            for (sums, slope) in map.iter_mut().zip(self.slopes.iter().skip(row * outputs)) {
                *sums = sum(*sums, sign * slope, rows[row]);
            }
        };
        let flattest =
            (0..3).min_by(|&left, &right| pole[left].abs().total_cmp(&pole[right].abs())).unwrap_or(0);
        let east = unit(cross(pole, axis(flattest)));
        let north = cross(pole, east);
        let mut map = vec![[0.0; 3]; outputs];
        // The rows along the pole are off on the circle, and on to one side of it.
        let mut sides = [(1.0, map.clone()), (-1.0, map.clone())];
        let mut corners = Vec::with_capacity(rows.len());
        for (row, z) in rows.iter().enumerate() {
            let (x, y, height) = (dot(z, &north), -dot(z, &east), dot(z, &pole));
            if x.abs() + y.abs() <= 1e-12 * height.abs() {
                add_row(&mut sides[usize::from(height < 0.0)].1, row, 1.0);
                continue;
            }
            let sign = if y > 0.0 || (y == 0.0 && x > 0.0) { 1.0 } else { -1.0 };
            let direction = sum(sum([0.0; 3], sign * x, east), sign * y, north);
            corners.push(Corner { order: -sign * x / (x.abs() + y.abs()), direction, row, sign });
            if sign < 0.0 {
                add_row(&mut map, row, 1.0);
            }
        }
        corners.sort_unstable_by(|left, right| left.order.total_cmp(&right.order));
        let opposite = |corner: &Corner| Corner {
            direction: corner.direction.map(|value| -value),
            sign: -corner.sign,
            ..*corner
        };
        let corners: Vec<Corner> = corners.iter().copied().chain(corners.iter().map(opposite)).collect();
        let mut best = Best { search: self, correlation: 0.0, direction: axis(0) };
        let mut cell = map.clone();
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            add_row(&mut map, from.row, from.sign);
            let correlation = image_length(&map, from.direction) / self.inputs.norm.of(&from.direction);
            if correlation > best.correlation {
                (best.correlation, best.direction) = (correlation, from.direction);
            }
            if self.inputs.norm == Norm::L1 {
                continue;
            }
            let walls = [(from.sign, rows[from.row]), (-to.sign, rows[to.row])];
            cell.iter_mut().zip(&map).for_each(|(flat, sums)| *flat = sum(*sums, -dot(sums, &pole), pole));
            best.try_inside(&cell, &walls);
            for (side, extra) in sides.iter().filter(|_| self.inputs.size() == 3) {
                cell.iter_mut()
                    .zip(map.iter().zip(extra))
                    .for_each(|(cell, (sums, extra))| *cell = sum(*sums, 1.0, *extra));
                best.try_inside(&cell, &[walls[0], walls[1], (*side, pole)]);
            }
        }
        best
    }
}

impl Best<'_> {
    /// Tries the leading direction of `map`, if it is on the given side of each wall.
    fn try_inside(&mut self, map: &[Vector], walls: &[(f64, Vector)]) {
        if map.iter().map(|row| dot(row, row)).sum::<f64>() <= self.correlation * self.correlation {
            return;
        }
        let leading = leading_direction(map);
        for direction in [leading, leading.map(|value| -value)] {
            if walls.iter().all(|(side, wall)| side * dot(wall, &direction) >= 0.0) {
                // Other walls may cut it off, so score it on the rows themselves.
                let correlation =
                    self.search.candidate(direction[..self.search.inputs.size()].to_vec()).correlation;
                if correlation > self.correlation {
                    (self.correlation, self.direction) = (correlation, direction);
                }
            }
        }
    }
}

/// The leading right singular vector of `map`, up to scale, by squaring MᵀM until it has rank one.
fn leading_direction(map: &[Vector]) -> Vector {
    if let [only] = map {
        return *only;
    }
    let mut square: [Vector; 3] =
        std::array::from_fn(|at| map.iter().fold([0.0; 3], |total, row| sum(total, row[at], *row)));
    for _ in 0..50 {
        let trace = square[0][0] + square[1][1] + square[2][2];
        let scaled = square.map(|row| row.map(|value| value / trace));
        square = scaled.map(|left| scaled.map(|right| dot(&left, &right)));
        if square[0][0] + square[1][1] + square[2][2] > 1.0 - 1e-7 {
            break;
        }
    }
    square.into_iter().max_by(|left, right| dot(left, left).total_cmp(&dot(right, right))).unwrap_or(axis(0))
}

/// ‖M v‖
fn image_length(map: &[Vector], direction: Vector) -> f64 {
    map.iter().map(|row| dot(row, &direction).powi(2)).sum::<f64>().sqrt()
}

fn axis(index: usize) -> Vector {
    std::array::from_fn(|at| f64::from(at == index))
}

fn sum(start: Vector, factor: f64, step: Vector) -> Vector {
    std::array::from_fn(|at| start[at] + factor * step[at])
}

fn cross(left: Vector, right: Vector) -> Vector {
    std::array::from_fn(|at| {
        left[(at + 1) % 3] * right[(at + 2) % 3] - left[(at + 2) % 3] * right[(at + 1) % 3]
    })
}

fn unit(mut vector: Vector) -> Vector {
    Norm::L2.normalise(&mut vector);
    vector
}
