//! What a method needs of the machine, roughly, from the size of its problem.

use slabnet_engine::prior::default::default_size;

use super::sample;
use crate::{
    error::{Error, Result},
    fit::{Problem, memory},
    options::Prior,
};

/// Measured on the default sampler: the bytes that a running chain and a kept draw take for each possible link, and
/// the seconds for each that a chain takes to its first draw.
const CHAIN_BYTES: f64 = 150.0;
const DRAW_BYTES: f64 = 8.0;
const SECONDS: f64 = 1e-6;

/// Refuses a network that is too large for the memory or for `--time`. Each of its `chains` keeps `draws`.
pub(super) fn check_network(problem: &Problem, chains: usize, draws: usize) -> Result<()> {
    let Problem { data, heads, options, .. } = problem;
    // The paper's prior stores only its live links.
    if options.prior == Prior::Paper {
        return Ok(());
    }
    let (chosen, usual) = (sample::architecture(problem), default_size(data.rows(), heads));
    let (depth, width) = (chosen.depth.unwrap_or(usual.0) as f64, chosen.width.unwrap_or(usual.1) as f64);
    // Links from columns that are left out cost little, so only those between the layers count.
    let links = (depth - 1.0) * width * width;
    let lanes = chains.min(rayon::current_num_threads());
    let bytes = links * (CHAIN_BYTES * lanes as f64 + DRAW_BYTES * (draws * chains) as f64);
    memory::check(bytes, "lower --width, --depth, --effort or --threads")?;
    // Machines differ, so only a cap that is plainly out of reach is refused.
    match options.time.filter(|&time| links * SECONDS > time.max(1.0)) {
        Some(time) => Err(Error::input(format!(
            "a network of {:.1} million links takes {:.0} seconds or more to give one draw, and --time is {time}; \
             raise that, or lower --width or --depth",
            links / 1e6,
            links * SECONDS
        ))
        .with_option("time")),
        None => Ok(()),
    }
}

/// Refuses a convex method that would hold so many `cells` of dense matrices, if they do not fit.
pub(super) fn check_cells(cells: usize, remedy: &str) -> Result<()> {
    memory::check(cells as f64 * size_of::<f64>() as f64, remedy)
}
