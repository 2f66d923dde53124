//! The diagnostics against ArviZ, and at their edges.

use super::*;

/// Autoregressive chains from the Park-Miller generator, which is easy to repeat in any language.
/// Chain k is stretched by `1 + k * spread` and moved by `k * shift`; a `grid` above zero makes ties.
fn chains(count: usize, length: usize, [memory, shift, spread, grid]: [f64; 4]) -> Vec<Vec<f64>> {
    let mut state = 1_u64;
    let mut chain = |k: f64| {
        let mut level = 0.0;
        let draw = |_| {
            state = state * 48_271 % 2_147_483_647;
            level = memory * level + state as f64 / 2_147_483_647.0 - 0.5;
            let value = level * (1.0 + spread * k) + shift * k;
            if grid > 0.0 { (value / grid).floor() } else { value }
        };
        (0..length).map(draw).collect()
    };
    (0..count).map(|k| chain(k as f64)).collect()
}

#[test]
fn matches_arviz() {
    // rhat, ess(method="bulk") and ess(method="tail") of ArviZ 0.23.4.
    let cases = [
        (4, 200, [0.0, 0.0, 0.0, 0.0], [1.000_921_505_8, 748.401_557_74, 736.406_144_40]),
        (4, 301, [0.9, 0.0, 0.0, 0.0], [1.062_166_997_4, 62.771_609_499, 195.809_557_64]),
        (3, 100, [0.5, 0.4, 0.0, 0.0], [1.433_994_845_7, 6.647_842_775_3, 35.231_348_029]),
        (4, 100, [0.0, 0.0, 2.0, 0.0], [1.351_401_022_6, 408.158_746_76, 69.016_439_148]),
        (2, 150, [-0.7, 0.0, 0.0, 0.0], [1.001_062_857_4, 743.136_376_42, 253.586_746_20]),
        (4, 120, [0.6, 0.0, 0.0, 0.25], [1.038_865_338_1, 122.625_795_16, 221.817_906_44]),
        (8, 9, [0.8, 0.0, 0.0, 0.0], [2.062_209_796_2, 115.595_518_33, 115.595_518_33]),
    ];
    for (count, length, shape, expected) in cases {
        let trace = Trace::new(&chains(count, length, shape)).unwrap();
        for (found, expected) in
            [trace.r_hat(), trace.bulk_size(), trace.tail_size()].into_iter().zip(expected)
        {
            assert!((found / expected - 1.0).abs() < 1e-7, "{shape:?}: {found} against {expected}");
        }
    }
}

#[test]
fn a_constant_has_converged() {
    let trace = Trace::new(&[vec![2.0; 10], vec![2.0; 10]]).unwrap();
    assert_eq!([trace.r_hat(), trace.bulk_size(), trace.tail_size()], [1.0, 20.0, 20.0]);
}

#[test]
fn chains_stuck_apart_have_not() {
    assert!(Trace::new(&[vec![1.0; 10], vec![2.0; 10]]).unwrap().r_hat() > 100.0);
}

#[test]
fn uneven_chains_keep_their_ends() {
    let trace = Trace::new(&[vec![9.0, 1.0, 1.0, 1.0, 1.0], vec![3.0; 4]]).unwrap();
    assert_eq!(trace.mean(), 2.0);
}

#[test]
fn short_or_broken_chains_are_not_judged() {
    assert!(Trace::new(&[]).is_none());
    assert!(Trace::new(&[vec![1.0; 3]]).is_none());
    assert!(Trace::new(&[vec![1.0, 2.0, f64::NAN, 3.0]]).is_none());
}
