//! Looking for the point most worth trying: the best of many starts, and then of ever smaller changes to those.

use rand::RngExt;
use slabnet_engine::base::random::Random;

use super::{
    acquisition::Acquisition,
    space::{Point, Space},
};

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

/// Up to `count` different points, each the best that was found given those before it. The `runs` so far come
/// best first.
pub(super) fn choose(
    space: &Space,
    runs: &[Point],
    acquisition: &mut Acquisition,
    count: usize,
    random: &mut Random,
) -> Vec<Point> {
    let mut starts: Vec<Point> = runs.iter().take(RUN_STARTS).map(|run| space.like(run, random)).collect();
    starts.extend((0..RANDOM_STARTS).map(|_| space.anywhere(random)));
    let starts = score(space, acquisition, starts);
    let mut chosen: Vec<Point> = Vec::new();
    while chosen.len() < count {
        let mut parents = fittest(space, acquisition, &chosen, starts.iter());
        if parents.is_empty() {
            break;
        }
        for round in 0..ROUNDS {
            let reach = FIRST_REACH * SHRINK.powi(round);
            let children =
                (0..CHILDREN).map(|child| vary(space, &parents[child % parents.len()].0, reach, random));
            let children = score(space, acquisition, children.collect());
            parents = fittest(space, acquisition, &chosen, parents.iter().chain(&children));
        }
        let (best, gains) = parents.swap_remove(0);
        acquisition.take(&gains);
        chosen.push(best);
    }
    chosen
}

fn score(space: &Space, acquisition: &Acquisition, points: Vec<Point>) -> Vec<Scored> {
    let gains = acquisition.gains(&space.encode(&points));
    points.into_iter().zip(gains).collect()
}

/// The best few of `points` that repeat none of the `chosen`, the best first.
fn fittest<'a>(
    space: &Space,
    acquisition: &Acquisition,
    chosen: &[Point],
    points: impl Iterator<Item = &'a Scored>,
) -> Vec<Scored> {
    let mut ranked: Vec<_> = points.map(|scored| (acquisition.worth(&scored.1), scored)).collect();
    ranked.sort_by(|a, b| b.0.compare(a.0));
    let is_new = |(point, _): &&Scored| !chosen.iter().any(|other| space.is_repeat(point, other));
    ranked.into_iter().map(|(_, scored)| scored).filter(is_new).take(PARENTS).cloned().collect()
}

/// `parent` with some of its features changed: one in some children, and nearly all in others.
fn vary(space: &Space, parent: &Point, reach: f64, random: &mut Random) -> Point {
    let mut child = parent.clone();
    let changes = (space.free.len() as f64).powf(random.random()).round() as usize;
    for _ in 0..changes.min(space.free.len()) {
        let feature = space.free[random.random_range(0..space.free.len())];
        child[feature] = space.near(feature, parent[feature], reach, random);
    }
    child
}
