//! Compiling plain loops for the widest vectors that the machine has.

/// Runs `work`, which must be marked `#[inline(always)]`, and so must what it calls.
///
/// The bound matters. A closure given straight to `pulp` is reached through a shim, which may stay on narrow vectors.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
