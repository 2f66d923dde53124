//! Where each target's outputs lie among those of a network.

use std::ops::Range;

use super::{Likelihood, definition::Sample};
use crate::base::data::Data;

/// The likelihoods of a model's targets, whose outputs follow one another.
#[derive(Clone, Copy, Debug)]
pub struct Heads<'a>(&'a [Likelihood]);

/// One target's part of a network's outputs.
#[derive(Clone, Debug)]
pub struct Head {
    /// What its outputs mean.
    pub likelihood: Likelihood,
    /// Its column of [`Data::y`].
    pub target: usize,
    /// All its outputs. Any after `noises` are shared by all rows, so nothing may link to them.
    pub outputs: Range<usize>,
    /// Those that decide the mean or the classes. They come first.
    pub means: Range<usize>,
    /// Those that describe each row's noise.
    pub noises: Range<usize>,
}

impl<'a> Heads<'a> {
    /// The heads of these likelihoods, in order.
    pub fn new(likelihoods: &'a [Likelihood]) -> Self {
        Self(likelihoods)
    }

    /// Each head in turn.
    pub fn iter(self) -> impl Iterator<Item = Head> + Clone + 'a {
        self.0.iter().enumerate().scan(0, |next, (target, &likelihood)| {
            let counts = likelihood.properties().outputs;
            let means = *next..*next + counts.mean;
            let noises = means.end..means.end + counts.noise;
            *next = noises.end + counts.shared;
            Some(Head { likelihood, target, outputs: means.start..*next, means, noises })
        })
    }

    /// The head of `target`.
    pub fn get(self, target: usize) -> Head {
        self.iter().nth(target).expect("each target has a head")
    }

    /// How many outputs they read between them.
    pub fn outputs(self) -> usize {
        self.0.iter().map(Likelihood::outputs).sum()
    }

    /// The outputs that decide a mean or a class.
    pub fn means(self) -> impl Iterator<Item = usize> + 'a {
        self.iter().flat_map(|head| head.means)
    }

    /// Whether `output` is one of those.
    pub fn is_mean(self, output: usize) -> bool {
        self.iter().any(|head| head.means.contains(&output))
    }

    /// Whether `output` has any say in a mean or a class, as under some links the noise has.
    pub fn moves_mean(self, output: usize) -> bool {
        self.is_mean(output)
            || self.iter().any(|it| it.likelihood.link().reads_noise() && it.outputs.contains(&output))
    }

    /// The outputs that are the log odds of an outlier.
    pub fn outlier_odds(self) -> impl Iterator<Item = usize> + 'a {
        self.iter().filter_map(|head| Some(head.outputs.start + head.likelihood.ask(|it| it.outlier_odds())?))
    }

    /// The outputs of a good constant model. Dispersions match the variance, and a mixture starts near one part.
    pub fn constants(self, data: &Data) -> Vec<f32> {
        let own = |head: Head| head.likelihood.ask(|it| it.constant(&Sample { data, target: head.target }));
        self.iter().flat_map(own).map(|output| output as f32).collect()
    }
}
