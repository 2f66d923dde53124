//! The fitting methods, and what each can fit. Their code is in `fit/methods`.

use super::{FitOptions, Prior, Width};
use crate::choice::choice;

choice! {
    /// How a model is fitted.
    pub enum Method ("method") {
        /// Draws from the posterior by a fast, approximate sampler.
        Sample = "sample",
        /// Draws from the posterior by a slower sampler that is exact.
        Exact = "exact",
        /// One sparse network at a mode of the posterior.
        Em = "em",
        /// Draws from a mean-field approximation to the posterior.
        Vb = "vb",
        /// Modes under random weights on the rows and the prior.
        Bootstrap = "bootstrap",
        /// One hidden layer, grown to solve a convex problem.
        Convex = "convex",
        /// The arc-cosine kernel, in closed form or by random features.
        Kernel = "kernel",
    }
}

/// The kind of work that a method does, which decides the options that it reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Solver {
    Sampler,
    Optimiser,
    Convex,
}

impl Method {
    pub(super) fn solver(self) -> Solver {
        match self {
            Self::Sample | Self::Exact => Solver::Sampler,
            Self::Em | Self::Vb | Self::Bootstrap => Solver::Optimiser,
            Self::Convex | Self::Kernel => Solver::Convex,
        }
    }

    fn priors(self) -> &'static [Prior] {
        match self {
            Self::Sample | Self::Em | Self::Bootstrap | Self::Convex | Self::Kernel => &[Prior::Default],
            Self::Exact => &[Prior::Default, Prior::Paper],
            Self::Vb => &[Prior::Default, Prior::Horseshoe, Prior::Dropout],
        }
    }
}

impl Prior {
    /// The methods that can fit it.
    pub(super) fn methods(self) -> impl Iterator<Item = Method> {
        Method::ALL.iter().copied().filter(move |method| method.priors().contains(&self))
    }
}

impl FitOptions {
    /// The method that was asked for, or else the first that suits the prior and the width.
    pub(crate) fn method(&self) -> Method {
        let by_abc = |method: &Method| self.width == Some(Width::Abc) && method.solver() == Solver::Optimiser;
        let suitable = || self.prior.methods().find(by_abc).or(self.prior.methods().next());
        self.method.or_else(suitable).unwrap_or(Method::Sample)
    }
}
