//! Refusing a fit that cannot fit in memory, before it takes any.

use crate::error::{Error, Result};

/// Below this there is no need to ask the system.
const SMALL: f64 = 50e6;

/// Refuses a fit that needs `bytes` more than the process has now, if there are not that many.
pub(super) fn check(bytes: f64, remedy: &str) -> Result<()> {
    let free = (bytes > SMALL).then(free).flatten().map(|free| free as f64);
    let Some(free) = free.filter(|&free| free < bytes) else { return Ok(()) };
    let (needed, free) = (size(bytes), size(free));
    Err(Error::input(format!("this fit needs about {needed} of memory, and {free} is free; {remedy}")))
}

fn size(bytes: f64) -> String {
    if bytes < 1e9 { format!("{:.0} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}

/// The least that the machine, the container and `ulimit` leave.
#[cfg(target_os = "linux")]
fn free() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
    let process = system.process(id)?;
    let under = |limit, used| Some(getrlimit(limit).current?.saturating_sub(used));
    let limits = [
        Some(system.available_memory() + system.free_swap()),
        // Its `free_memory` counts the cache as taken, though that gives way.
        process.cgroup_limits().map(|container| container.total_memory.saturating_sub(container.rss)),
        under(Resource::As, process.virtual_memory()),
        under(Resource::Data, process.memory()),
    ];
    limits.into_iter().flatten().min()
}

/// Other systems grow their swap on demand, so what is free now is no limit.
#[cfg(not(target_os = "linux"))]
fn free() -> Option<u64> {
    None
}
