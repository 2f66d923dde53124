//! Refusing a fit that cannot fit in memory, before it takes any.

use std::{fs, path::Path};

use crate::error::{Error, Result};

/// Below this there is no need to ask the system.
const SMALL: f64 = 50e6;

/// Refuses a fit that needs `bytes` more than the process has now, if there are not that many.
pub(super) fn check(bytes: f64, remedy: &str) -> Result<()> {
    let free = (bytes > SMALL).then(|| free(&|path| fs::read_to_string(path).ok())).flatten();
    let Some(free) = free.filter(|&free| free < bytes) else { return Ok(()) };
    let (needed, free) = (size(bytes), size(free));
    Err(Error::input(format!("this fit needs about {needed} of memory, and {free} is free; {remedy}")))
}

fn size(bytes: f64) -> String {
    if bytes < 1e9 { format!("{:.0} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}

/// The least that the machine, the container and `ulimit` leave, by the files that `read` gives. Only Linux has them.
fn free(read: &dyn Fn(&Path) -> Option<String>) -> Option<f64> {
    let field = |path: &Path, label: &str| {
        read(path)?
            .lines()
            .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse::<f64>().ok())
    };
    let kernel = |file: &str, label| field(&Path::new("/proc").join(file), label);
    let machine = kernel("meminfo", "MemAvailable:")
        .map(|it| 1024.0 * (it + kernel("meminfo", "SwapFree:").unwrap_or(0.0)));
    let limited = |limit, used| Some(kernel("self/limits", limit)? - 1024.0 * kernel("self/status", used)?);
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let containers = Path::new(own_group).ancestors().map(|group| {
        let folder = Path::new("/sys/fs/cgroup").join(group);
        // The rest of what a container holds is cache, which gives way.
        Some(field(&folder.join("memory.max"), "")? - field(&folder.join("memory.stat"), "anon ")?)
    });
    let limits = [machine, limited("Max address space", "VmSize:"), limited("Max data size", "VmData:")];
    limits.into_iter().chain(containers).flatten().reduce(f64::min).map(|free| free.max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_decides() {
        let files = [
            ("/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   700 kB\nSwapFree: 300 kB\n"),
            ("/proc/self/status", "VmSize:\t100 kB\nVmData:\t10 kB\n"),
            (
                "/proc/self/limits",
                "Max data size  unlimited  unlimited  bytes\nMax address space  602400  unlimited  bytes",
            ),
            ("/proc/self/cgroup", "0::/jobs/ours\n"),
            ("/sys/fs/cgroup/jobs/ours/memory.max", "max\n"),
            ("/sys/fs/cgroup/jobs/memory.max", "300000\n"),
            ("/sys/fs/cgroup/jobs/memory.stat", "anon 100000\nfile 150000\n"),
        ];
        let with_first = |count: usize| {
            free(&|path| {
                files[..count].iter().find(|file| Path::new(file.0) == path).map(|file| file.1.into())
            })
        };
        assert_eq!([0, 1, 5, 7].map(with_first), [None, Some(1_024_000.0), Some(500_000.0), Some(200_000.0)]);
    }
}
