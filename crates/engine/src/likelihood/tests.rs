//! The fast slopes against differences of the exact log densities, and those against their definitions.

use rand::RngExt;

use super::{Likelihood::*, *};
use crate::base::{
    data::{Data, Matrix},
    linear::widen,
    random::{Random, random},
};

const COUNTS: Likelihood = NegativeBinomial { least_shape: 0.05 };
const CLAIMS: Likelihood = Tweedie { log_rate: 0.3 };
const ALL: [Likelihood; 10] = [
    Gaussian { sd: 0.7 },
    Normal { floor: 0.1 },
    Mixture { floor: 0.1 },
    Bernoulli,
    Softmax { classes: 4 },
    Poisson,
    COUNTS,
    Gamma,
    Hurdle,
    CLAIMS,
];

fn target(head: Likelihood, random: &mut Random) -> f32 {
    match head {
        Survival { curve, .. } => {
            duration(random).clamp(-curve.range().1 as f32, curve.range().1 as f32) * 0.99
        }
        Bernoulli | Softmax { .. } | Ordinal { .. } => random.random_range(0..head.classes()) as f32,
        Poisson | NegativeBinomial { .. } => random.random_range(-2.0..4.0_f32).exp().floor(),
        Hurdle | Tweedie { .. } if random.random() => 0.0,
        Gamma | Hurdle | Tweedie { .. } => random.random_range(-3.0..2.0_f32).exp(),
        _ => random.random_range(-3.0..3.0),
    }
}

/// A weighted table with exposures, and a target for each likelihood.
fn table(heads: &[Likelihood], rows: usize, random: &mut Random) -> Data {
    let y = Matrix::from_fn(rows, heads.len(), |_, head| target(heads[head], random));
    let mut column = |low, high| Some((0..rows).map(|_| random.random_range(low..high)).collect());
    Data { y, weights: column(0.5, 2.0), offsets: column(-1.0, 1.0), ..Data::default() }
}

/// The likelihoods whose noise moves their mean.
fn cumulative() -> [Likelihood; 7] {
    let random = &mut random(4, 0);
    let rows = (0..200).map(|_| (duration(random).into(), 1.0)).collect();
    let curve = Curve::new(rows, 0.01);
    let [two, three, six] = [2, 3, 6].map(|classes| Ordinal { classes });
    let coarse = Curve { step: 0.4, zero: 0.2, ..curve };
    let [a, b, c, d] = [(curve, true), (curve, false), (coarse, true), (coarse, false)]
        .map(|(curve, flexible)| Survival { curve, flexible });
    [two, three, six, a, b, c, d]
}

fn duration(random: &mut Random) -> f32 {
    random.random_range(-3.0..1.0_f32).exp() * if random.random_bool(0.7) { 1.0 } else { -1.0 }
}

/// The loss of one `row`, from the log densities.
fn exact_loss(heads: &[Likelihood], data: &Data, row: usize, outputs: &[f32]) -> f64 {
    let of_head = |head: Head| {
        head.likelihood.log_density(&widen(&outputs[head.outputs]), Observed::new(data, head.target, row))
    };
    -f64::from(data.weight(row)) * Heads::new(heads).iter().map(of_head).sum::<f64>()
}

#[test]
fn losses_are_those_of_the_log_densities() {
    let random = &mut random(5, 0);
    for head in ALL.into_iter().chain(cumulative()) {
        let data = table(&[head], 160, random);
        let outputs = Matrix::from_fn(152, head.outputs(), |_, _| random.random_range(-6.0..6.0));
        for (place, fast) in losses(&[head], &data, 7..157, outputs.values()).into_iter().enumerate() {
            let slow = exact_loss(&[head], &data, 7 + place, &outputs.row(place).collect::<Vec<_>>());
            assert!(
                fast == slow || (fast - slow).abs() < 1e-4 * (1.0 + slow.abs()),
                "{head:?}: {fast} for {slow}"
            );
        }
    }
}

#[test]
fn slopes_match_differences_of_the_loss() {
    compare_slopes(&ALL, 3.0);
    // A steeper survival curve passes the bound on z, beyond which the loss is flat and its slopes still pull.
    compare_slopes(&cumulative(), 2.0);
}

fn compare_slopes(heads: &[Likelihood], largest: f32) {
    let random = &mut random(1, 0);
    let (data, rows, stride, count) = (table(heads, 160, random), 7..157, 152, Heads::new(heads).outputs());
    let values: Vec<f32> = (0..count * stride).map(|_| random.random_range(-2.0..largest)).collect();
    let mut fast = vec![f32::NAN; values.len()];
    slopes(heads, &data, rows.clone(), &values, &mut fast);
    for (place, row) in rows.clone().enumerate() {
        for output in 0..count {
            let moved = |step: f32| {
                let mut own: Vec<f32> = values.iter().skip(place).step_by(stride).copied().collect();
                own[output] += step;
                (f64::from(own[output]), exact_loss(heads, &data, row, &own))
            };
            let (above, below) = (moved(1e-4), moved(-1e-4));
            let slow = (above.1 - below.1) / (above.0 - below.0);
            // The slopes of a Tweedie sum a series over a fixed number of terms.
            let slack =
                if heads.ends_with(&[CLAIMS]) && output >= count - CLAIMS.outputs() { 1e-2 } else { 2e-4 };
            let fast = f64::from(fast[output * stride + place]);
            assert!((fast - slow).abs() < slack * (1.0 + slow.abs()), "output {output}: {fast} and {slow}");
        }
    }
    assert!(fast.chunks(stride).all(|run| run[rows.len()..] == [0.0; 2]));
}

#[test]
fn dispersion_slopes_keep_their_digits_at_the_extremes() {
    let cases = [(1e6, 1.001e6, -12.0), (3.0, 5.0, -12.0), (1e7, 2.0, 1.0), (0.01, 40.0, 5.0)];
    for head in [COUNTS, Gamma] {
        for (mean, y, log_dispersion) in cases {
            let data = Data { y: Matrix::from_fn(1, 1, |_, _| y), ..Data::default() };
            let at =
                |step: f32| [f32::ln(mean), log_dispersion + step, 0.0, 0.0, 0.0][..head.outputs()].to_vec();
            let mut fast = at(0.0);
            slopes(&[head], &data, 0..1, &at(0.0), &mut fast);
            let [above, below] = [1.0, -1.0].map(|side| loss(&[head], &data, 0..1, &at(side / 128.0)));
            let slow = 64.0 * (above - below);
            assert!(
                (f64::from(fast[1]) - slow).abs() < 1e-3 * (1.0 + slow.abs()),
                "{head:?} {fast:?} {slow}"
            );
        }
    }
}

#[test]
fn wild_outputs_give_finite_slopes() {
    let random = &mut random(2, 0);
    let wild = [0.0, 50.0, -50.0, 1e8, -1e8, 1e38, -1e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut heads = [&ALL[..], &cumulative()].concat();
    let data = table(&heads, 2000, random);
    heads[1..3].copy_from_slice(&[Normal { floor: 0.0 }, Mixture { floor: 0.0 }]);
    let values: Vec<f32> =
        (0..Heads::new(&heads).outputs() * 2000).map(|_| wild[random.random_range(0..10)]).collect();
    let mut found = vec![0.0; values.len()];
    slopes(&heads, &data, 0..2000, &values, &mut found);
    assert_eq!(found.iter().position(|slope| !(slope * slope).is_finite()), None);
}

#[test]
fn each_density_sums_to_one_and_has_the_stated_mean() {
    let (values, offset) = ([0.4, -1.9, -1.1, -0.8, -1.5], 0.2);
    for head in ALL {
        let (start, step) = match head {
            Gaussian { .. } | Normal { .. } | Mixture { .. } => (-50.0, 0.005),
            Gamma | Hurdle | Tweedie { .. } => (0.0005, 0.001),
            _ => (0.0, 1.0),
        };
        let points = if head.is_classes() { head.classes() } else { 60_000 };
        // The last output of a mixture gives its wide part a fair share.
        let values = [&values[..head.outputs() - 1], &[if head.outputs() > 4 { 2.5 } else { -0.5 }]].concat();
        let values = if head == CLAIMS { vec![0.4, -0.5, -0.3, 0.2, -1.2] } else { values };
        let mass = |y| head.log_density(&values, Observed { y, offset }).exp();
        let grid = (0..points).map(|point| start + step * point as f64);
        let (total, mean) = grid.fold((0.0, 0.0), |(a, b), y| (a + step * mass(y), b + step * y * mass(y)));
        let atom = if head.support() == Support::NonNegative { mass(0.0) } else { 0.0 };
        assert!((total + atom - 1.0).abs() < 1e-5, "{head:?} sums to {total}");
        assert!((mean - head.mean(&values, offset)).abs() < 1e-5, "{head:?} has the mean {mean}");
    }
}

#[test]
fn ordinal_probabilities_are_the_steps_of_a_logistic_cdf() {
    let (head, outputs, mut found) = (Ordinal { classes: 4 }, [0.3, -0.5, 0.8], [0.0; 4]);
    let cuts = [f64::MIN, -f64::exp(-0.5), 0.0, f64::exp(0.8), f64::MAX];
    let below = cuts.map(|cut| 1.0 / (1.0 + (0.3 - cut).exp()));
    head.probabilities(&outputs, &mut found);
    for (class, found) in found.into_iter().enumerate() {
        let (step, observed) = (below[class + 1] - below[class], Observed { y: class as f64, offset: 0.0 });
        assert!((found - step).abs() + (head.log_density(&outputs, observed).exp() - step).abs() < 1e-12);
    }
}

#[test]
fn the_density_of_a_duration_adds_up_to_its_survival_curve() {
    let (head, random) = (cumulative()[3], &mut random(5, 0));
    // The second time is past the curve's end.
    for delay in [0.0, 3.0] {
        let mut outputs: Vec<f64> = (0..head.outputs()).map(|_| random.random_range(-0.5..0.5)).collect();
        outputs[0] += delay;
        let at = |y: f64| head.log_density(&outputs, Observed { y, offset: 0.0 }).exp();
        let time = 1.0 + 2.0 * delay;
        let logs = (0..200_000).map(|step| (-2e-4 * (f64::from(step) + 0.5)).exp());
        let ended: f64 = logs.map(|share| 2e-4 * share * time * at(share * time)).sum();
        assert!((ended + at(-time) - 1.0).abs() < 1e-3, "{ended} by {time}");
    }
}

#[test]
fn the_steps_of_coarse_durations_share_out_all_the_probability() {
    // The first stands for zero.
    let times = [0.5, 1.0, 2.0, 3.0, 4.0];
    let curve = Curve::new(times.iter().cycle().take(50).map(|&time| (time, 1.0)).collect(), 0.5);
    let (head, outputs) = (Survival { curve, flexible: true }, [0.3; 12]);
    let at = |y: f64| head.log_density(&outputs, Observed { y, offset: 0.0 }).exp();
    let ended: f64 = times.iter().zip([0.5, 0.5, 1.0, 1.0, 1.0]).map(|(&time, width)| width * at(time)).sum();
    assert!(curve.step == 1.0 && (ended + at(-4.0) - 1.0).abs() < 1e-9, "{ended}");
}

#[test]
fn the_constant_model_is_level_in_its_mean_outputs() {
    let mut data = table(&ALL, 500, &mut random(3, 0));
    data.offsets = None;
    let biases = Heads::new(&ALL).constants(&data);
    let values: Vec<f32> = biases.iter().flat_map(|&bias| [bias; 500]).collect();
    let mut found = vec![0.0; values.len()];
    slopes(&ALL, &data, 0..500, &values, &mut found);
    let means: Vec<usize> = Heads::new(&ALL).means().collect();
    assert_eq!(means, [0, 1, 3, 8, 9, 10, 11, 12, 13, 14, 16, 21, 22, 27]);
    for output in means {
        let slope = found[output * 500..][..500].iter().sum::<f32>() / 500.0;
        // The mixtures start from the best constant for their narrow part, and the Tweedie from its moments.
        assert!(
            slope.abs()
                < if output == 27 {
                    0.1
                } else if [3, 16, 21].contains(&output) {
                    0.05
                } else {
                    1e-3
                },
            "output {output} has the slope {slope}"
        );
    }
}

#[test]
fn tweedie_slopes_and_densities_hold_from_rare_amounts_to_thousands() {
    for log_number in [-9.0_f32, -1.0, 1.5, 2.5, 5.0, 8.0] {
        for (log_dispersion, excess) in [(-3.0_f32, 0.0), (0.0, 2.0), (1.0, -0.5), (0.0, -0.9)] {
            let number = log_number.exp();
            let y = (number + excess * number.sqrt()).max(0.7);
            let data = Data { y: Matrix::from_fn(1, 1, |_, _| y), ..Data::default() };
            let outputs = [log_number, 0.0, 0.0, -25.0, log_dispersion];
            let (shape, y) = (1.0 / (f64::from(log_dispersion).exp() + 0.005), f64::from(y));
            let term = |n: f64| {
                let count = n * f64::from(log_number) - f64::from(log_number).exp() - libm::lgamma(n + 1.0);
                (count + n * shape * (shape * y).ln() - shape * y - libm::lgamma(n * shape)).exp() / y
            };
            let whole: f64 = (1..4000).map(|n| term(n.into())).sum();
            assert!((loss(&[CLAIMS], &data, 0..1, &outputs) + whole.ln()).abs() < 1e-5, "{outputs:?}");
            let mut fast = outputs;
            slopes(&[CLAIMS], &data, 0..1, &outputs, &mut fast);
            for output in [0, 2, 4] {
                let [above, below] = [1.0, -1.0].map(|side| {
                    let mut moved = outputs;
                    moved[output] += side / 1024.0;
                    loss(&[CLAIMS], &data, 0..1, &moved)
                });
                let slow = 512.0 * (above - below);
                let gap = (f64::from(fast[output]) - slow).abs();
                assert!(gap < 0.01 * (1.0 + slow.abs()), "{outputs:?}: {fast:?} for {slow} in {output}");
            }
        }
    }
}
