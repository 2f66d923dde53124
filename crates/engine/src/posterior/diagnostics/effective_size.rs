//! The effective sample size, from Geyer's initial monotone sequence of autocorrelations.

use super::{Trace, mean};

/// For at least two chains of at least two draws. Lags are computed only as far as they are needed.
pub(super) fn effective_size(trace: &Trace) -> f64 {
    let count = trace.values.len() as f64;
    if trace.is_constant() {
        return count;
    }
    let (within, whole) = trace.variances();
    let centred: Vec<Vec<f64>> = (trace.chains().map(|chain| (chain, mean(chain))))
        .map(|(chain, centre)| chain.iter().map(|value| value - centre).collect())
        .collect();
    let correlation = |lag: usize| {
        let products = centred.iter().flat_map(|chain| chain.iter().zip(&chain[lag..]).map(|(a, b)| a * b));
        1.0 - (within - products.sum::<f64>() / count) / whole
    };

    let (mut even, mut odd) = (1.0, correlation(1));
    let (mut total, mut ceiling) = (0.0, f64::INFINITY);
    let mut lag = 2;
    while lag + 2 < trace.length && even + odd > 0.0 {
        ceiling = ceiling.min(even + odd);
        total += ceiling;
        (even, odd) = (correlation(lag), correlation(lag + 1));
        lag += 2;
    }
    // Half of the pair that ended the sum still counts, which steadies the estimate for antithetic chains.
    let last = if even + odd >= 0.0 { even } else { even.max(0.0) };
    count / (2.0 * total - 1.0 + last).max(1.0 / count.log10())
}
