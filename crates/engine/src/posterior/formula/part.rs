//! A function that joins the networks in the formula.

use crate::{
    base::data::Input,
    network::{Network, Rows},
    posterior::kriging::{Features, Field, Kriging, Metric, Wave},
};

/// What one channel of a [`Part`] was fitted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What the networks leave, so it adds to them.
    Residual,
    /// The target less its centre, so it is a rival to them.
    Target,
}

/// How a [`Part`] is evaluated.
#[derive(Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a model has only a few, and each is shared")]
pub enum Term {
    /// A sum of one effect of each input.
    Additive(Network),
    /// A Gaussian process that holds no rows.
    Features(Features),
    /// One that holds them.
    Neighbours {
        /// Its mean, and what that leaves unknown.
        kriging: Kriging,
        /// Its errors.
        waves: Vec<Wave>,
    },
}

/// It has a value for each of its roles and each output of its head's mean, in that order.
#[derive(Debug, PartialEq)]
pub struct Part {
    /// As users see it.
    pub name: String,
    /// One for each channel.
    pub roles: Vec<Role>,
    /// The function itself.
    pub term: Term,
}

impl Part {
    /// What it says at `rows`.
    pub fn at(&self, rows: &Rows, with_errors: bool) -> Field {
        match &self.term {
            Term::Additive(network) => Field { means: rows.outputs(network), ..Field::default() },
            Term::Features(features) => features.at(rows, with_errors),
            Term::Neighbours { kriging, waves } => {
                let field = kriging.at(rows);
                Field { errors: Wave::errors(if with_errors { waves } else { &[] }, &field), ..field }
            }
        }
    }

    /// The one network through which it reads the inputs.
    pub fn network(&self) -> &Network {
        match &self.term {
            Term::Additive(network) => network,
            Term::Features(features) => &features.basis.metric.map,
            Term::Neighbours { kriging, .. } => &kriging.observations().metric.map,
        }
    }

    /// The different training rows that it holds.
    pub fn rows(&self) -> usize {
        if let Term::Neighbours { kriging, .. } = &self.term {
            kriging.observations().points.rows()
        } else {
            0
        }
    }

    /// How many [`Field::errors`] it has.
    pub fn errors(&self) -> usize {
        match &self.term {
            Term::Additive(_) => 0,
            Term::Features(features) => features.coefficients.columns() - features.variances.len(),
            Term::Neighbours { waves, .. } => 2 * waves.len(),
        }
    }

    /// About what one row costs, in links of a network.
    pub fn cost(&self) -> usize {
        match &self.term {
            Term::Additive(network) => network.weights.len() + 8 * network.input_nodes.len(),
            Term::Features(features) => features.cost(),
            Term::Neighbours { kriging, .. } => kriging.cost(),
        }
    }

    /// Whether it is safe to run for a mean of so many `outputs`, as one from a file may not be.
    pub(super) fn is_valid(&self, inputs: &[Input], outputs: usize) -> bool {
        let fits =
            |metric: &Metric, values: usize| metric.is_valid(inputs) && values == self.roles.len() * outputs;
        match &self.term {
            Term::Additive(network) => {
                network.is_valid(inputs) && network.outputs == self.roles.len() * outputs
            }
            Term::Features(it) => it.is_valid() && fits(&it.basis.metric, it.variances.len()),
            Term::Neighbours { kriging, waves } => {
                let seen = kriging.observations();
                fits(&seen.metric, seen.values.columns())
                    && waves.iter().all(|it| it.is_valid(seen.metric.axes.len()))
            }
        }
    }
}
