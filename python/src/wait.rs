//! Waiting for the library without the GIL, and without going deaf to Ctrl-C.

use std::{
    ops::ControlFlow,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};
use slabnet::Progress;

use crate::convert::exception;

/// Runs `work` that has no way to be stopped. Ctrl-C raises at once, and leaves it to end in the background.
pub fn unstoppable<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> slabnet::Result<T> + Send + 'static,
) -> PyResult<T> {
    const PERIOD: Duration = Duration::from_millis(50);
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(PERIOD) {
                Ok(result) => return result.map_err(exception),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("a fault in slabnet, not in your input"));
                }
            }
        }
    })
}

/// What the library calls as a fit goes on.
pub type Watcher<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

/// Runs `work` until it ends, or until a signal or `show` raises. Gives its result so far, and that exception.
pub fn stoppable<T: Send>(
    py: Python<'_>,
    show: impl Fn(Python<'_>, &Progress) -> PyResult<()> + Sync,
    work: impl FnOnce(Watcher<'_>) -> slabnet::Result<T> + Send,
) -> PyResult<(T, Option<PyErr>)> {
    let mut raised = None;
    let result = py.detach(|| {
        work(&mut |progress| {
            if raised.is_none() {
                raised = Python::attach(|py| py.check_signals().and_then(|()| show(py, progress))).err();
            }
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    match result {
        Ok(value) => Ok((value, raised)),
        Err(error) => Err(raised.unwrap_or_else(|| exception(error))),
    }
}
