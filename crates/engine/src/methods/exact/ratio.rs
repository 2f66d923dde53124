//! The terms of every acceptance ratio. They have names so that the tests can leave each one out.

/// One factor of a Metropolis ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Likelihood,
    /// The density of the Gaussian slabs.
    Slab,
    Kinetic,
    /// The prior odds that a factor is open.
    Odds,
    /// The density from which a factor that opens draws its value.
    Proposal,
    /// With s fixed: the ways to spread the remaining links over the slots that a trajectory left alone.
    Remainder,
    /// π(N)
    WidthPrior,
    /// The ways to choose the core's units in layers of 12pN.
    Labels,
    /// The ways to spread the idle links over the idle slots.
    IdlePattern,
    /// 1 / C(T, s)
    Pattern,
    /// 1 / Z_N, which normalises the prior on s.
    Normaliser,
}

#[cfg(test)]
thread_local! {
    /// The term that a test has removed from the ratios on its thread.
    pub(super) static REMOVED: std::cell::Cell<Option<Term>> = const { std::cell::Cell::new(None) };
}

/// The sum of the logs of these factors.
pub(super) fn ln_product(terms: &[(Term, f64)]) -> f64 {
    let terms = terms.iter();
    // A factor of zero marks an impossible state, which even a broken sampler must not enter.
    #[cfg(test)]
    let terms = terms.filter(|&&(term, ln)| REMOVED.get() != Some(term) || !ln.is_finite());
    terms.map(|&(_, ln)| ln).sum()
}

/// The chance of accepting a move with this log ratio. Zero if it is not a number.
pub(super) fn chance(ln_ratio: f64) -> f64 {
    if ln_ratio.is_nan() { 0.0 } else { ln_ratio.min(0.0).exp() }
}
