//! Threads for one call, and the net that keeps a panic from reaching the caller.

use std::{
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};

/// How many threads to start when the caller asks for `threads`.
pub(crate) fn size(threads: Option<usize>) -> usize {
    const SPARE: usize = 64;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    threads.map_or(cores, |threads| threads.clamp(1, cores + SPARE))
}

/// A pool of its own for each call: rayon's global pool hangs in a process that has forked.
pub(crate) fn new(threads: Option<usize>) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(size(threads)).build();
    pool.map_err(|cause| {
        Error::new(ErrorKind::Internal, format!("cannot start threads: {cause}; try a smaller --threads"))
    })
}

/// Runs `work` in a new pool.
pub(crate) fn run<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    new(threads)?.install(|| guard(work))
}

/// Runs `work`, and turns a panic into an error.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no details");
        Err(Error::new(ErrorKind::Internal, format!("a fault in slabnet, not in your input: {cause}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_another_thread_becomes_an_error() {
        let error = run(Some(2), || Ok(rayon::join(|| (), || panic!("broken {}", 7)))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.to_string().ends_with("broken 7"));
    }
}
