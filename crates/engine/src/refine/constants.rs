//! The numbers that were chosen by experiment. None is needed to read a stored model.

use std::f64::consts::PI;

/// The most rows that a part learns from.
pub(super) const MOST_ROWS: usize = 1 << 16;
/// The draws whose average stands for all of them.
pub(super) const CONSENSUS_DRAWS: usize = 24;
/// A row this many times as far out as the worst twentieth counts by half, so that one slip cannot steer a part.
pub(super) const WILD: f64 = 8.0;
/// An exponential bends ever more on the way up, so Newton's step towards a large count would go far past it.
pub(super) const LONGEST_LOG_STEP: f32 = 3.0;

/// The mean and the sd of the slab of each weight. Half of its prior is a spike at zero.
pub(super) const RIVAL_PRIOR: [f64; 2] = [0.4, 0.35];
pub(super) const RESIDUAL_PRIOR: [f64; 2] = [0.6, 0.6];
/// The same for the change in the inverse of the temperature of classes.
pub(super) const TEMPERATURE_PRIOR: [f64; 2] = [0.0, 0.15];
/// A held-out row counts by the kernel's precision on it, with at least this share of its variance as noise. Or else the
/// row nearest to another would decide alone.
pub(super) const LEAST_NOISE: f32 = 1e-5;
/// A part with less weight is not worth its place in the model.
pub(super) const LEAST_WEIGHT: f32 = 0.05;
/// Log odds that settle a question.
pub(super) const PROOF: f64 = 5.0;
/// That of the noise behind a label, on the scale of its log odds.
pub(super) const LOGISTIC_VARIANCE: f64 = PI * PI / 3.0;
/// The nats for each row that handing the lonelier ones over to the kernel may cost. Networks level off where rows end,
/// and no held-out row can show that.
pub(super) const HANDED_COST: f64 = 0.001;
/// The same over a whole table. Its error falls as it grows, and so must what the kernel may add.
pub(super) const MOST_HANDED_COST: f64 = 2.0;
/// The factor on a kernel's variance far from the rows, where its covariance is untested.
pub(super) const UNTESTED: f32 = 3.0;
/// How steeply the weights fade there, if the held-out rows asked for the kernel. Along a straight line its variance grows
/// slowly, while the networks soon level off.
pub(super) const STEEPNESS: usize = 4;

/// Distances along more axes than this say little, and cost much.
pub(super) const MOST_AXES: usize = 64;
/// The rows in a block on which a metric is learned.
pub(super) const BLOCK: usize = 128;
/// The prior sds of a log scale about its start, and of an entry of the mixing matrix about the identity's.
pub(super) const SCALE_SD: f32 = 2.0;
pub(super) const MIXING_SD: f32 = 0.5;
/// For classes the first grows with the rows, by 1 for so many, from the least.
pub(super) const LABELS_PER_SD: f32 = 4000.0;
pub(super) const LEAST_SCALE_SD: f32 = 0.3;
/// Numbers are mixed where there are this many rows for each entry of the matrix.
pub(super) const ROWS_PER_ENTRY: usize = 40;

/// The most rows that the kernel learns from.
pub(super) const KERNEL_ROWS: usize = 1 << 14;
/// Its frequencies and the steps that learn its metric, on a noisy table.
pub(super) const FREQUENCIES: usize = 128;
pub(super) const KERNEL_STEPS: usize = 30;
/// It gets more of both where the noise is under this share of its variance. Under the square, it counts as exact.
pub(super) const GRADE: f64 = 0.032;
/// It gets another set of frequencies for each so many axes of its metric, up to so many sets.
pub(super) const AXES_PER_SET: usize = 12;
pub(super) const MOST_SETS: usize = 3;
/// With up to so many columns it is offered them all, since a few rows may hide one from a network.
pub(super) const MOST_OFFERED: usize = 24;

/// The neighbours: the steps that learn their metric, on the target less this share of what the networks explain.
pub(super) const NEIGHBOUR_STEPS: usize = 250;
pub(super) const EXPLAINED: f32 = 0.6;
/// They make a model large and slow, so they need these log odds for each held-out row, and at least the second.
pub(super) const PRICE_PER_ROW: f64 = 0.002;
pub(super) const LEAST_PRICE: f64 = 2.0;

/// The ridge: the prior sd of what a category adds, or two sds of a number do, as a share of the noise's.
pub(super) const RIDGE_SD: f64 = 0.28;
/// Naive Bayes: each category has so many more rows, spread over the classes as the table's are.
pub(super) const PRIOR_ROWS: f64 = 3.0;
/// The variance of a number within a class gains this share of its whole, or one that parts them would rule alone.
pub(super) const LEAST_SPREAD: f64 = 0.02;
