//! Whole fits, against an independent solver and against the definitions.

mod oracle;

use super::{frank_wolfe::StepRule, *};
use crate::{
    base::{
        data::Data,
        linear::{gaussian, length},
        random::random,
    },
    likelihood::Likelihood,
    network::Network,
    train::schedule::Watch,
};

const SQUARED: Likelihood = Likelihood::Gaussian { sd: 1.0 };

/// Gaussian columns, and for each head a target that bends in the first two.
fn table(rows: usize, columns: usize, heads: &[Likelihood], seed: u64) -> Data {
    let cells = gaussian(rows * (columns + heads.len()), &mut random(seed, 9));
    let x = Matrix::from_fn(rows, columns, |row, column| cells[column * rows + row] as f32);
    let y = Matrix::from_fn(rows, heads.len(), |row, target| {
        let bend = (x.column(0)[row] + 0.5 * x.column(columns.min(2) - 1)[row] + target as f32).abs() - 1.0;
        let value = bend + 0.3 * cells[(columns + target) * rows + row] as f32;
        match heads[target] {
            Likelihood::Bernoulli => f32::from(value > 0.0),
            Likelihood::Softmax { .. } => (value + 1.0).round().clamp(0.0, 2.0),
            Likelihood::Poisson | Likelihood::NegativeBinomial { .. } => (2.0 * value + 2.0).round().max(0.0),
            Likelihood::Gamma => (0.5 * value).exp(),
            Likelihood::Hurdle | Likelihood::Tweedie { .. } => value.max(0.0),
            _ => value,
        }
    });
    Data::numeric(x, y)
}

fn given(form: Form) -> Settings {
    Settings { form: Some(form), holds_out: false, ..Settings::default() }
}

fn network_of(fit: &Fit) -> &Network {
    let Predictor::Network(network) = &fit.predictor else { panic!("a kernel") };
    network
}

fn outputs(fit: &Fit, x: &Matrix) -> Vec<Vec<f64>> {
    match &fit.predictor {
        Predictor::Network(network) => (0..x.rows())
            .map(|row| network.evaluate(&x.row(row).map(f64::from).collect::<Vec<_>>()))
            .collect(),
        Predictor::Kernel(kernel) => {
            let outputs = kernel.outputs(x, 0..x.rows());
            (0..x.rows()).map(|row| outputs.row(row).map(f64::from).collect()).collect()
        }
    }
}

fn squared_loss(fit: &Fit, data: &Data) -> f64 {
    let errors: Vec<f64> =
        outputs(fit, &data.x).iter().zip(data.y.column(0)).map(|(f, &y)| f[0] - f64::from(y)).collect();
    0.5 * length(&errors).powi(2) / data.rows() as f64
}

/// Checks that the optimum lies between the fit's objective and its dual.
fn assert_brackets(certificate: Certificate, optimum: f64) {
    let Certificate { objective, gap, .. } = certificate;
    assert!(
        objective - gap <= optimum + 2e-7 && optimum - 2e-7 <= objective,
        "{certificate:?} against {optimum}"
    );
}

#[test]
fn the_objective_is_that_of_an_independent_solver() {
    for (rows, columns) in [(20, 1), (11, 2), (8, 3)] {
        for (seed, head) in (0..).zip([SQUARED, Likelihood::Bernoulli, Likelihood::Poisson]) {
            let mut data = table(rows, columns, &[head], seed);
            if head == Likelihood::Poisson {
                data.weights = Some((0..rows).map(|row| 1.0 + (row % 3) as f32).collect());
                data.offsets = Some((0..rows).map(|row| 0.3 * (row % 2) as f32).collect());
            }
            for (form, norm) in [
                (Form::Penalty(0.01), Norm::L2),
                (Form::Radius(1.5), Norm::L2),
                (Form::Penalty(0.01), Norm::L1),
                (Form::Radius(1.5), Norm::L1),
            ] {
                let certificate =
                    network::fit(&data, &[head], &Settings { norm, ..given(form) }, 0, &()).certificate;
                assert!(certificate.certified, "{columns} {head:?} {form:?} {norm:?} {certificate:?}");
                assert_brackets(certificate, oracle::optimum(&data, head, form, norm));
            }
        }
    }
}

#[test]
fn the_gap_of_an_unfinished_fit_is_never_below_the_true_one() {
    for (seed, columns) in (0..).zip([1, 2, 3, 9]) {
        let data = table(8, columns, &[SQUARED], seed);
        for form in [Form::Penalty(0.02), Form::Radius(1.0)] {
            let optimum = oracle::optimum(&data, SQUARED, form, Norm::L1);
            for (classic, neurons) in
                [(None, 1), (Some(StepRule::LineSearch), 3), (Some(StepRule::Harmonic), 20)]
            {
                let settings = Settings { classic, neurons: Some(neurons), norm: Norm::L1, ..given(form) };
                let certificate = network::fit(&data, &[SQUARED], &settings, 0, &()).certificate;
                assert_brackets(certificate, optimum);
                assert!(
                    !certificate.certified || certificate.objective - optimum <= 1e-3 * certificate.objective
                );
            }
        }
    }
}

#[test]
fn the_classic_steps_are_within_delta_squared_over_t() {
    let data = table(20, 1, &[SQUARED], 4);
    // The largest mean square of a neuron is at most that of z, and the ball's diameter is twice its radius.
    let square = 1.0 + data.x.values().iter().map(|&x| f64::from(x * x)).sum::<f64>() / 20.0;
    for (radius, rule) in [1.0, 4.0]
        .into_iter()
        .flat_map(|radius| [(radius, StepRule::LineSearch), (radius, StepRule::Harmonic)])
    {
        let optimum = oracle::optimum(&data, SQUARED, Form::Radius(radius), Norm::L2);
        for steps in [4, 40, 400, 4000] {
            let settings = Settings {
                classic: Some(rule),
                neurons: Some(steps),
                tolerance: 1e-12,
                ..given(Form::Radius(radius))
            };
            let fit = network::fit(&data, &[SQUARED], &settings, 0, &());
            assert!(fit.norm <= radius * (1.0 + 1e-9));
            assert!(
                fit.certificate.objective - optimum <= 8.0 * square * radius * radius / (steps + 1) as f64
            );
        }
    }
}

#[test]
fn the_saved_network_has_the_reported_objective() {
    for (columns, norm) in [(2, Norm::L2), (12, Norm::L1), (90, Norm::L2)] {
        let data = table(40, columns, &[SQUARED], 5);
        let fit = network::fit(
            &data,
            &[SQUARED],
            &Settings { norm, effort: Effort::Quick, ..given(Form::Penalty(0.01)) },
            0,
            &(),
        );
        let network = network_of(&fit);
        let last = network.biases.len() - 1;
        let weights =
            |unit: usize| network.weights[network.links(unit)].iter().map(|&weight| f64::from(weight));
        for unit in 0..last {
            assert!(
                (norm.of(&weights(unit).chain([network.biases[unit].into()]).collect::<Vec<_>>()) - 1.0)
                    .abs()
                    < 1e-6
            );
        }
        let objective = squared_loss(&fit, &data) + 0.01 * weights(last).map(f64::abs).sum::<f64>();
        assert!((objective / fit.certificate.objective - 1.0).abs() < 1e-6);
    }
}

#[test]
fn every_loss_and_shared_neurons_are_certified() {
    use Likelihood::{Bernoulli, Gamma, Hurdle, NegativeBinomial, Softmax, Tweedie};
    let (counts, claims) = (NegativeBinomial { least_shape: 0.1 }, Tweedie { log_rate: 0.0 });
    for heads in
        [&[Softmax { classes: 3 }][..], &[Gamma], &[Hurdle], &[claims], &[counts, SQUARED, Bernoulli]]
    {
        let data = table(40, 2, heads, 6);
        for fit in [network::fit, ridge::fit] {
            for form in [Form::Penalty(0.01), Form::Radius(2.0)] {
                let fit = fit(&data, heads, &given(form), 0, &());
                assert!(fit.certificate.certified, "{heads:?} {form:?} {:?}", fit.certificate);
                assert_eq!(outputs(&fit, &data.x)[0].len(), crate::likelihood::Heads::new(heads).outputs());
            }
        }
    }
}

#[test]
fn learned_neurons_beat_the_kernel_on_a_hidden_direction() {
    let (data, test) = (table(300, 12, &[SQUARED], 7), table(1000, 12, &[SQUARED], 8));
    let settings = Settings { effort: Effort::Quick, ..Settings::default() };
    let noise = 0.5 * 0.3 * 0.3;
    let [learned, kernel] = [network::fit, ridge::fit]
        .map(|fit| squared_loss(&fit(&data, &[SQUARED], &settings, 0, &()), &test) - noise);
    assert!(learned < 0.5 * kernel, "{learned} {kernel}");
}

#[test]
fn an_adapted_norm_finds_two_directions_among_thirty_better() {
    let [data, truth] = [(7, 0.3), (8, 0.0)].map(|(seed, sd)| {
        let (x, noise) = (table(1000, 30, &[SQUARED], seed).x, gaussian(1000, &mut random(seed, 1)));
        let y =
            |row: usize, _| x.column(0)[row].abs() + (2.0 * x.column(1)[row]).tanh() + sd * noise[row] as f32;
        let y = Matrix::from_fn(1000, 1, y);
        Data::numeric(x, y)
    });
    let [plain, adapted] = [false, true].map(|adapts| {
        let settings = Settings { effort: Effort::Quick, adapts, ..Settings::default() };
        network::fit(&data, &[SQUARED], &settings, 0, &())
    });
    assert!(adapted.is_adapted && !plain.is_adapted);
    let errors = [&plain, &adapted].map(|fit| squared_loss(fit, &truth));
    assert!(errors[1] < 0.6 * errors[0], "{errors:?}");
    let Form::Penalty(penalty) = adapted.form else { panic!("a radius") };
    let objective = squared_loss(&adapted, &data) + penalty * adapted.norm;
    assert!((objective / adapted.certificate.objective - 1.0).abs() < 1e-4, "{objective} {adapted:?}");
}

#[test]
fn the_path_goes_on_to_a_signal_with_no_linear_part() {
    let [data, test] = [13, 14].map(|seed| {
        let x = table(300, 8, &[SQUARED], seed).x;
        let y = Matrix::from_fn(300, 1, |row, _| x.column(0)[row] * x.column(1)[row]);
        Data::numeric(x, y)
    });
    let fit = ridge::fit(&data, &[SQUARED], &Settings::default(), 0, &());
    // The best constant has a loss of 0.5.
    assert!(squared_loss(&fit, &test) < 0.125);
}

#[test]
fn random_features_approach_the_closed_form() {
    let (data, test) = (table(200, 3, &[SQUARED], 9), table(50, 3, &[SQUARED], 10));
    let fit =
        |neurons| ridge::fit(&data, &[SQUARED], &Settings { neurons, ..given(Form::Penalty(1e-3)) }, 0, &());
    let (closed, few, many) = (fit(None), fit(Some(50)), fit(Some(20_000)));
    for fit in [&closed, &few, &many] {
        assert!(
            ((squared_loss(fit, &data) + 0.5e-3 * fit.norm * fit.norm) / fit.certificate.objective - 1.0)
                .abs()
                < 1e-5
        );
    }
    let distance = |fit: &Fit| {
        length(
            &outputs(fit, &test.x)
                .iter()
                .zip(outputs(&closed, &test.x))
                .map(|(own, exact)| own[0] - exact[0])
                .collect::<Vec<_>>(),
        )
    };
    assert!(distance(&many) < 0.25 * distance(&few), "{} {}", distance(&many), distance(&few));
}

#[test]
fn one_seed_gives_one_network_on_any_number_of_threads() {
    let data = table(2500, 8, &[Likelihood::Bernoulli], 11);
    let settings =
        Settings { effort: Effort::Quick, holds_out: true, tolerance: 0.01, ..given(Form::Penalty(0.01)) };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| network::fit(&data, &[Likelihood::Bernoulli], &settings, 3, &()))
    });
    assert_eq!((network_of(&one), &one.held_out), (network_of(&three), &three.held_out));
}

#[test]
fn a_stopped_fit_still_gives_a_model_and_a_true_gap() {
    struct Stopped;
    impl Watch for Stopped {
        fn stopped(&self) -> bool {
            true
        }
    }
    let data = table(10, 2, &[SQUARED], 12);
    for fit in [network::fit, ridge::fit] {
        assert!(squared_loss(&fit(&data, &[SQUARED], &Settings::default(), 0, &Stopped), &data).is_finite());
    }
    let certificate = network::fit(&data, &[SQUARED], &given(Form::Penalty(0.01)), 0, &Stopped).certificate;
    assert!(!certificate.certified);
    assert_brackets(certificate, oracle::optimum(&data, SQUARED, Form::Penalty(0.01), Norm::L2));
}

#[test]
fn a_kernel_short_of_time_fits_fewer_rows_to_the_end() {
    use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
    /// Each step of a path of penalties takes a hundredth of the time.
    #[derive(Default)]
    struct Slow(AtomicU32, AtomicBool);
    impl Watch for Slow {
        fn report(&self, _: crate::train::schedule::Stage, _: f64) {
            self.0.fetch_add(1, Relaxed);
        }
        fn time_spent(&self) -> f64 {
            f64::from(self.0.load(Relaxed)) / 100.0
        }
        fn hurry(&self) {
            self.1.store(true, Relaxed);
        }
    }
    let (data, watch) = (table(6400, 2, &[SQUARED], 12), Slow::default());
    let settings = Settings { neurons: Some(60), ..Settings::default() };
    let [hurried, whole] = [&watch as &dyn Watch, &()]
        .map(|watch| squared_loss(&ridge::fit_in_time(&data, &[SQUARED], &settings, 0, watch), &data));
    assert!(watch.1.load(Relaxed) && watch.time_spent() < 1.0);
    assert!(hurried < 1.5 * whole, "{hurried} against {whole}");
}
