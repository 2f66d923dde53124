//! Ctrl-C: it ends the process at once, unless a command has work to save.

use std::{
    io::{self, Write},
    process,
    sync::{
        Arc, LazyLock, Once,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use signal_hook::{consts::SIGINT, flag, low_level};
use slabnet::{Error, ErrorKind, Result};

pub const EXIT_CODE: u8 = 130;

static IMMEDIATE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static PRESSED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C end the process.
pub fn install() {
    static HANDLERS: Once = Once::new();
    IMMEDIATE.store(true, SeqCst);
    PRESSED.store(false, SeqCst);
    HANDLERS.call_once(|| {
        // Where handlers cannot be set, Ctrl-C keeps its usual effect.
        let _ = match dies_of_signals() {
            true => flag::register_conditional_default(SIGINT, Arc::clone(&*IMMEDIATE)),
            false => flag::register_conditional_shutdown(SIGINT, EXIT_CODE.into(), Arc::clone(&*IMMEDIATE)),
        };
        let _ = flag::register(SIGINT, Arc::clone(&*PRESSED));
    });
}

/// Ends the process by the signal that it had put off. A shell stops its loop or script only for a command that died of
/// the signal, and shows that as [`EXIT_CODE`].
pub fn resume() {
    if dies_of_signals() {
        let _ = io::stdout().flush();
        let _ = low_level::emulate_default_handler(SIGINT);
    }
}

/// The first process of a container is immune to them.
fn dies_of_signals() -> bool {
    cfg!(unix) && process::id() != 1
}

/// From now on the first Ctrl-C only sets [`pressed`]. A later one still ends the process.
pub fn defer() {
    /// One press can arrive twice, from the terminal and from a parent process.
    const ECHO: Duration = Duration::from_millis(500);
    if IMMEDIATE.swap(false, SeqCst) {
        let rearm = || {
            while !pressed() {
                thread::sleep(ECHO);
            }
            thread::sleep(ECHO);
            IMMEDIATE.store(true, SeqCst);
        };
        drop(thread::Builder::new().spawn(rearm));
    }
}

/// Whether Ctrl-C was pressed since [`defer`].
pub fn pressed() -> bool {
    PRESSED.load(SeqCst)
}

/// An error that gives [`EXIT_CODE`] and `message`, if Ctrl-C was pressed.
pub fn check(message: &str) -> Result<()> {
    if pressed() { Err(Error::new(ErrorKind::Interrupted, message)) } else { Ok(()) }
}
