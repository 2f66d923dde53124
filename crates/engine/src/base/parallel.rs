//! Sharing independent tasks between the threads of the current pool, and measuring how finely a fit splits so.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use rayon::prelude::*;

static IS_MEASURING: AtomicBool = AtomicBool::new(false);
/// The nanoseconds so far that unlimited threads would have saved.
static SAVED: AtomicU64 = AtomicU64::new(0);

/// `task` of each of `items`, in order. Off a pool they run on this thread, as rayon's global pool hangs after a fork.
pub fn map<I: Send, T: Send>(items: impl IntoIterator<Item = I>, task: impl Fn(I) -> T + Sync) -> Vec<T> {
    if IS_MEASURING.load(Relaxed) {
        let mut spans = Vec::new();
        let found = items.into_iter().map(|item| timed(|| task(item), &mut spans)).collect();
        overlap(&spans);
        found
    } else if is_shared() {
        let task: &(dyn Fn(I) -> T + Sync) = &task;
        items.into_iter().collect::<Vec<I>>().into_par_iter().map(task).collect()
    } else {
        items.into_iter().map(task).collect()
    }
}

/// The same for two tasks of different kinds.
pub fn join<A: Send, B: Send>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
    if IS_MEASURING.load(Relaxed) {
        let mut spans = Vec::new();
        let found = (timed(one, &mut spans), timed(other, &mut spans));
        overlap(&spans);
        found
    } else if is_shared() {
        rayon::join(one, other)
    } else {
        (one(), other())
    }
}

/// The same for long tasks that share out their own work. They start in order, and no thread that waits within one
/// takes up another.
pub fn queue<T: Send>(count: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if !is_shared() {
        return map(0..count, task);
    }
    let next = AtomicU64::new(0);
    let run_next =
        || Some(next.fetch_add(1, Relaxed) as usize).filter(|&at| at < count).map(|at| (at, task(at)));
    let lanes = rayon::broadcast(|_| std::iter::from_fn(run_next).collect::<Vec<_>>());
    let mut found: Vec<(usize, T)> = lanes.into_iter().flatten().collect();
    found.sort_by_key(|(at, _)| *at);
    found.into_iter().map(|(_, found)| found).collect()
}

fn is_shared() -> bool {
    rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1
}

/// The time that `work` takes on one thread, and its span: the time of its longest chain of dependent tasks. Nothing
/// else in the process may use this module meanwhile.
pub fn work_and_span(work: impl FnOnce()) -> (Duration, Duration) {
    IS_MEASURING.store(true, Relaxed);
    let (started, mut spans) = (Instant::now(), Vec::new());
    timed(work, &mut spans);
    IS_MEASURING.store(false, Relaxed);
    (started.elapsed(), Duration::from_nanos(spans[0]))
}

/// Runs `task`, and adds its span to `spans`.
fn timed<T>(task: impl FnOnce() -> T, spans: &mut Vec<u64>) -> T {
    let (saved, started) = (SAVED.load(Relaxed), Instant::now());
    let found = task();
    spans.push((started.elapsed().as_nanos() as u64).saturating_sub(SAVED.load(Relaxed) - saved));
    found
}

/// Counts all but the longest of `spans` as saved.
fn overlap(spans: &[u64]) {
    SAVED.fetch_add(spans.iter().sum::<u64>() - spans.iter().max().unwrap_or(&0), Relaxed);
}
