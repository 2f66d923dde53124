//! Sharing independent tasks between the threads of the current pool, and measuring how finely a fit splits so.

use std::{
    cell::Cell,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use rayon::prelude::*;

static IS_MEASURING: AtomicBool = AtomicBool::new(false);
/// The nanoseconds so far that unlimited threads would have saved.
static SAVED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static HAS_HELPERS: Cell<bool> = const { Cell::new(false) };
}

/// `task` of each of `items`, in order. Off a pool they run on this thread, as rayon's global pool hangs after a fork.
pub fn map<I: Send, T: Send>(items: impl IntoIterator<Item = I>, task: impl Fn(I) -> T + Sync) -> Vec<T> {
    let mut slots: Vec<_> = items.into_iter().map(|item| (Some(item), None)).collect();
    let job = |(item, found): &mut (Option<I>, Option<T>)| *found = item.take().map(&task);
    let mut jobs: Vec<_> = slots.iter_mut().map(|slot| || job(slot)).collect();
    run(&mut jobs.iter_mut().map(|job| job as Job).collect::<Vec<_>>());
    slots.into_iter().filter_map(|(_, found)| found).collect()
}

/// The same for two tasks of different kinds.
pub fn join<A: Send, B: Send>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
    let (mut one, mut other, mut first, mut second) = (Some(one), Some(other), None, None);
    run(&mut [&mut || first = one.take().map(|it| it()), &mut || second = other.take().map(|it| it())]);
    first.zip(second).expect("both have run")
}

/// A task without its type, so that rayon's loops are compiled once.
type Job<'a> = &'a mut (dyn FnMut() + Send);

fn run(jobs: &mut [Job]) {
    if IS_MEASURING.load(Relaxed) {
        let mut spans = Vec::new();
        jobs.iter_mut().for_each(|job| timed(job, &mut spans));
        overlap(&spans);
    } else if is_shared() {
        jobs.par_iter_mut().for_each(|job| job());
    } else {
        jobs.iter_mut().for_each(|job| job());
    }
}

/// The same as [`map`] for long tasks that share out their own work. They start in order, and no thread that waits within one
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
    found.sort_by_cached_key(|(at, _)| *at);
    found.into_iter().map(|(_, found)| found).collect()
}

/// Runs `chain`, and lets idle threads help with its [`shards`]. A thread that waits for help takes up other tasks
/// meanwhile, so `chain` must hold no lock, and the pool should have no long tasks waiting.
pub fn with_helpers<T>(chain: impl FnOnce() -> T) -> T {
    let before = HAS_HELPERS.replace(true);
    let found = chain();
    HAS_HELPERS.set(before);
    found
}

/// Whether [`shards`] may leave this thread.
pub fn has_helpers() -> bool {
    HAS_HELPERS.get() && (is_shared() || IS_MEASURING.load(Relaxed))
}

/// [`map`] within [`with_helpers`], and a plain loop elsewhere.
pub fn shards<I: Send, T: Send>(items: impl IntoIterator<Item = I>, task: impl Fn(I) -> T + Sync) -> Vec<T> {
    if has_helpers() { map(items, task) } else { items.into_iter().map(task).collect() }
}

fn is_shared() -> bool {
    rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1
}

/// What `work` gives, the time that it takes on one thread, and its span: the time of its longest chain of dependent tasks. Nothing
/// else in the process may use this module meanwhile.
pub fn work_and_span<T>(work: impl FnOnce() -> T) -> (T, Duration, Duration) {
    IS_MEASURING.store(true, Relaxed);
    let (started, mut spans) = (Instant::now(), Vec::new());
    let found = timed(work, &mut spans);
    IS_MEASURING.store(false, Relaxed);
    (found, started.elapsed(), Duration::from_nanos(spans[0]))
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
