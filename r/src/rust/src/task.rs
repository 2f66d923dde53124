//! Work on another thread, which R polls.

use std::{
    mem::take,
    ops::ControlFlow,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use slabnet::{Error, ErrorKind, Progress, Result, binding};

use crate::object::{Object, list};

/// What the library calls as a fit goes on.
pub type Watcher<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

pub struct Task(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    stage: Option<&'static str>,
    done: f64,
    notices: Vec<String>,
    losses: Vec<String>,
    warnings: Vec<String>,
    is_stopped: bool,
    result: Option<Result<Object>>,
}

impl Task {
    pub fn start(work: impl FnOnce(Watcher<'_>) -> Result<Object> + Send + 'static) -> Result<Self> {
        let task = Self(Arc::default());
        let shared = Arc::clone(&task.0);
        let run = move || {
            let result = binding::guard(|| work(&mut |progress| shared.note(progress)));
            shared.state().result = Some(result);
            shared.ended.notify_one();
        };
        let refused = |cause| Error::new(ErrorKind::Internal, format!("cannot start a thread: {cause}"));
        thread::Builder::new().spawn(run).map(|_| task).map_err(refused)
    }

    /// Waits a moment. Gives the news since the last call, with the `result` once there is one.
    pub fn poll(&self) -> Result<Object> {
        const PERIOD: Duration = Duration::from_millis(100);
        let waited = self.0.ended.wait_timeout_while(self.0.state(), PERIOD, |state| state.result.is_none());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        Ok(list!(
            result: state.result.take().transpose()?,
            stage: state.stage,
            done: state.done,
            notices: take(&mut state.notices),
            losses: take(&mut state.losses),
            warnings: take(&mut state.warnings)
        ))
    }

    /// Ends a fit's chains. Other work has no way to be stopped, and ends in the background.
    pub fn stop(&self) -> Object {
        self.0.state().is_stopped = true;
        Object::Null
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, progress: &Progress) -> ControlFlow<()> {
        let mut state = self.state();
        (state.stage, state.done) = (Some(progress.stage.name()), progress.done);
        state.notices.extend_from_slice(&progress.notices);
        state.losses.extend_from_slice(&progress.losses);
        state.warnings.extend_from_slice(&progress.warnings);
        if state.is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
