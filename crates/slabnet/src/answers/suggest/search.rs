//! Looking for the point most worth trying: the best of many starts, and then of ever smaller changes to those.

use slabnet_engine::base::random::Random;

use super::{
    Runs,
    acquisition::Acquisition,
    space::{Point, Space},
};
use crate::error::{Error, Result};

const RUN_STARTS: usize = 256;
const RANDOM_STARTS: usize = 1024;
const ROUNDS: i32 = 12;
const PARENTS: usize = 8;
const CHILDREN: usize = 192;
/// The size of a change in the first round, as a share of a column's range, and the factor on it per round.
const FIRST_REACH: f64 = 0.3;
const SHRINK: f64 = 0.75;

/// A point, and its gain in each draw.
type Scored = (Point, Vec<f64>);

/// Up to `count` new and different points, each the best that was found given those before it.
pub(super) fn choose(
    space: &Space,
    runs: &Runs,
    acquisition: &mut Acquisition,
    count: usize,
    random: &mut Random,
) -> Result<Vec<Point>> {
    let mut starts: Vec<Point> =
        runs.points.iter().take(RUN_STARTS).filter_map(|run| space.like(run, random)).collect();
    starts.extend((0..RANDOM_STARTS).filter_map(|_| space.anywhere(random)));
    if starts.is_empty() {
        return Err(Error::input(format!(
            "in every training row {}, and no setting within --fix and --bounds does; widen them, or give --candidates",
            space.sums().join(" and ")
        )));
    }
    let starts = score(space, acquisition, starts);
    let mut chosen: Vec<Point> = Vec::new();
    while chosen.len() < count {
        let is_new = |point: &Point| {
            !chosen.iter().any(|other| space.is_repeat(point, other))
                && !runs.given().iter().any(|run| space.is_run(point, run))
        };
        let mut parents = fittest(acquisition, is_new, starts.iter());
        if parents.is_empty() {
            break;
        }
        for round in 0..ROUNDS {
            let reach = FIRST_REACH * SHRINK.powi(round);
            let children = (0..CHILDREN)
                .filter_map(|child| space.near(&parents[child % parents.len()].0, reach, random));
            let children = score(space, acquisition, children.collect());
            parents = fittest(acquisition, is_new, parents.iter().chain(&children));
        }
        let (best, gains) = parents.swap_remove(0);
        acquisition.take(&gains);
        chosen.push(best);
    }
    Ok(chosen)
}

fn score(space: &Space, acquisition: &Acquisition, points: Vec<Point>) -> Vec<Scored> {
    let gains = acquisition.gains(&space.encode(&points));
    points.into_iter().zip(gains).collect()
}

/// The best few of `points` that are new, the best first.
fn fittest<'a>(
    acquisition: &Acquisition,
    is_new: impl Fn(&Point) -> bool,
    points: impl Iterator<Item = &'a Scored>,
) -> Vec<Scored> {
    let mut ranked: Vec<_> = points.map(|scored| (acquisition.worth(&scored.1), scored)).collect();
    ranked.sort_by(|a, b| b.0.compare(a.0));
    ranked.into_iter().map(|(_, scored)| scored).filter(|it| is_new(&it.0)).take(PARENTS).cloned().collect()
}
