//! The default sampler's constants, each with its reason.

/// The steps between changes of structure. Laying out a network costs about as much as two steps.
pub(super) const BLOCK: usize = 10;
/// The least rows behind each gradient. With fewer, the work outside the SIMD passes outweighs them.
pub(super) const BATCH: usize = 256;
/// The same for the optimiser that finds a start, which can bear more noise.
pub(super) const START_BATCH: usize = 128;
/// The share of its momentum that a live parameter loses in a step: enough to shed the minibatches' heat.
pub(super) const FRICTION: f32 = 0.05;
/// The largest change of momentum in one step, which keeps a wild gradient from throwing the chain.
pub(super) const LARGEST_KICK: f32 = 1.5;
/// The step shrinks while the mean squared momentum is above this. At equilibrium that is 1.
pub(super) const MOST_HEAT: f32 = 1.12;
/// How fast masses follow the gradient in burn-in, and then slowly enough not to bias the draws much.
pub(super) const MASS_RATES: [f32; 2] = [0.01, 0.001];
/// The least mass in a model of numbers, as a share of the usual one. The links of a silent unit have next to none, and
/// on precise rows their long strides throw the chain when it wakes. Classes bear those strides, and gain by them.
pub(super) const LEAST_MASS: f32 = 0.01;
/// How far the point at which the choice of main effects approximates the loss follows the chain in four blocks, in
/// burn-in and after. On a long table, where choices are rare, it is nearly the state at the last one.
pub(super) const ANCHOR_RATES: [f32; 2] = [0.5, 0.1];
/// A table of so many rows gets so many tries at flipping a gate in each block, which are a few hundredths of its work.
pub(super) const FLIPPED_ROWS: usize = 1200;
pub(super) const FLIPS: f32 = 0.3;
/// The share of the steps for which a gate that the scout opened cannot close, so that its links can learn.
pub(super) const SHELTER: f32 = 0.1;
/// The held-out log likelihood that a sparse start may give up for all the gates that it closes: odds of 20 to 1.
pub(super) const TOLERANCE: f64 = 3.0;
/// At first the noise is held above this share of the error on rows set aside, or the start would overfit.
pub(super) const NOISE_FLOOR: f32 = 0.8;
/// That floor then fades, by about a factor of e in this share of the steps. On exact rows the noise follows it down,
/// and a sudden end would leave the chain far surer than it is right.
pub(super) const NOISE_FADE: f32 = 0.045;
/// The share of the pull on the mean that is least squares at first, since a learned noise can explain hard rows away.
pub(super) const LEAST_SQUARES: f32 = 0.6;

// The ends of a chain's stages, as shares of its steps.
/// The spikes have widened from nothing. At full width they would at once kill links that the start needs.
pub(super) const SPIKES_WIDE: f32 = 0.1;
/// Least squares has faded out.
pub(super) const UNBLENDED: f32 = 0.25;
/// When the scout looks for missing columns: early enough for those that it opens to settle.
pub(super) const SCOUTED: [f32; 3] = [0.08, 0.16, 0.24];
/// Adaptation slows, and the draws to be scored begin. From here on every step and move has the posterior as its target.
pub(super) const BURNT_IN: f32 = 0.35;
/// Those are made, and the held-out rows join the rest.
pub(super) const SCORED: f32 = 0.47;
/// The draws to be kept begin.
pub(super) const ABSORBED: f32 = 0.5;
