//! The sticky sampler on its prior, and on problems whose columns are known.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::{
    base::{
        data::{Input, InputKind, Matrix},
        random::{Random, random},
    },
    methods::exact,
    network::passes::Evaluator,
    posterior::{
        chain::Draw,
        diagnostics::{Trace, mean, standard_error},
        predictive::{Calibration, Predictive},
    },
    prior::{Architecture, blueprint::Role},
    train::schedule::Effort,
};

pub(super) const MIXTURE: [Likelihood; 1] = [Likelihood::Mixture { floor: 1e-3 }];

fn normal(random: &mut Random) -> f32 {
    random.sample(StandardNormal)
}

/// Standard normal columns, and the target `f(row, noise)`.
pub(super) fn table(rows: usize, columns: usize, f: impl Fn(&[f32], f32) -> f32) -> Data {
    seeded_table(1, rows, columns, f)
}

fn seeded_table(seed: u64, rows: usize, columns: usize, f: impl Fn(&[f32], f32) -> f32) -> Data {
    let random = &mut random(seed, 0);
    let x = Matrix::from_fn(rows, columns, |_, _| normal(random));
    let y = Matrix::from_fn(rows, 1, |row, _| f(&x.row(row).collect::<Vec<_>>(), normal(random)));
    Data::numeric(x, y)
}

fn draws(data: &Data, architecture: &Architecture) -> Vec<Draw> {
    let settings = Settings::new(data, &MIXTURE, Effort::Standard, architecture);
    (0..4).flat_map(|index| run(data, &MIXTURE, &settings, 1, index, &()).draws).collect()
}

fn small() -> Architecture {
    Architecture { depth: Some(2), width: Some(16), ..Architecture::default() }
}

/// The columns that most draws join to the outputs for which `counts` holds.
fn selected(data: &Data, draws: &[Draw], counts: fn(usize) -> bool) -> Vec<usize> {
    let used: Vec<usize> =
        draws.iter().flat_map(|draw| draw.network.columns_used(&data.inputs, counts)).collect();
    let is_usual = |column: &usize| 2 * used.iter().filter(|used| *used == column).count() > draws.len();
    (0..data.columns()).filter(is_usual).collect()
}

#[test]
fn without_data_it_draws_from_the_prior() {
    let data = Data { weights: Some(vec![0.0; 4]), ..table(4, 4, |_, noise| noise) };
    let heads = [Likelihood::Gaussian { sd: 1.0 }];
    let architecture =
        Architecture { depth: Some(1), width: Some(6), background: Some(0), ..Architecture::default() };
    let settings = Settings::new(&data, &heads, Effort::Standard, &architecture);
    let blueprint = &settings.prior.blueprint;
    let objective = Objective::new(&data, blueprint, &heads, 0..0);
    let [values, masses] = [0.5, 0.0].map(|value| vec![value; blueprint.roles.len()]);
    let adaptation = &mut Adaptation::new(&objective, &settings.prior, &values, masses, settings.step_size);
    let mut state = State::new(objective, &settings, random(1, 0), values);

    let mut traces: [Vec<f64>; 6] = Default::default();
    for block in 0..20_000 {
        state.advance(Pace { spike: 1.0, burning_in: block < 500 }, adaptation);
        // The hidden units' links lie behind no gate, so they are always up to date.
        let first_hidden = blueprint.first_hidden();
        let groups = blueprint.groups.iter().filter(
            |group| matches!(group.destination, crate::prior::blueprint::Destination::Links { source, .. } if source >= first_hidden),
        );
        let links: Vec<usize> = groups.clone().flat_map(|group| group.parameters.clone()).collect();
        let scales: Vec<usize> = groups.flat_map(|group| group.factors.clone()).collect();
        let gates: Vec<usize> =
            (0..blueprint.roles.len()).filter(|&at| blueprint.roles[at] == Role::Gate).collect();
        let mean = |parameters: &[usize], term: fn(f32) -> f32| {
            parameters.iter().map(|&at| f64::from(term(state.values[at]))).sum::<f64>()
                / parameters.len() as f64
        };
        let (live, square) = (|value: f32| f32::from(value != 0.0), |value: f32| value * value);
        let width = [blueprint.spike.unwrap().parameter];
        let figures = [
            mean(&links, live),
            mean(&links, square),
            mean(&scales, square),
            mean(&gates, live),
            mean(&width, live),
            mean(&width, square),
        ];
        traces.iter_mut().zip(figures).for_each(|(trace, figure)| trace.push(figure));
    }
    // Of the ways to include a plain number, its effect alone has odds of 0.5, and those with the gate 2 × 1.5.
    let gate_rate = f64::from(settings.prior.inclusion[Role::Gate as usize].mean()) * 3.0 / 3.5;
    for (trace, expected) in traces.iter().zip([0.3, 0.3, 1.0, gate_rate, 0.9, 0.9]) {
        let trace = Trace::new(&[trace[500..].to_vec()]).unwrap();
        // Steps of finite size bias the result by up to 2%.
        let allowed = 4.0 * trace.standard_error() + 0.02 * expected;
        assert!((trace.mean() - expected).abs() < allowed, "{} for {expected}", trace.mean());
    }
}

#[test]
fn it_finds_a_pure_product_among_decoys() {
    let data = table(400, 100, |x, noise| 0.8 * x[17] * x[60] + 0.4 * x[3] + 0.4 * noise);
    assert_eq!(selected(&data, &draws(&data, &small()), |output| output == 0), [3, 17, 60]);
}

#[test]
fn it_seldom_selects_a_column_in_pure_noise() {
    let false_picks = |seed: u64| {
        let data = seeded_table(seed, 150, 100, |_, noise| noise);
        selected(&data, &draws(&data, &small()), |output| output == 0).len()
    };
    // A column can look real by chance, but of these 600 hardly one.
    assert!((0..6).map(false_picks).sum::<usize>() <= 1);
}

/// For each column, the mean and the standard error of its inclusion over `chains`. The error is at most that of three
/// independent draws in each chain, so that chains which do not mix earn no more room.
fn inclusions(data: &Data, chains: &[Vec<Draw>]) -> Vec<(f64, f64)> {
    let of_column = |column: usize| {
        let uses =
            |draw: &Draw| f64::from(draw.network.columns_used(&data.inputs, |it| it == 0).contains(&column));
        let shares: Vec<f64> =
            chains.iter().map(|draws| mean(&draws.iter().map(uses).collect::<Vec<_>>())).collect();
        let share = mean(&shares);
        (share, standard_error(&shares).min((share * (1.0 - share) / (3 * chains.len()) as f64).sqrt()))
    };
    (0..data.columns()).map(of_column).collect()
}

fn assert_agree(data: &Data, sides: &[Vec<Vec<Draw>>; 2]) {
    let [a, b] = sides.each_ref().map(|chains| inclusions(data, chains));
    let agree = |(a, b): (&(f64, f64), &(f64, f64))| (a.0 - b.0).abs() < 0.1 + 3.0 * a.1.hypot(b.1);
    assert!(a.iter().zip(&b).all(agree), "{a:.2?} and {b:.2?}");
    assert!(a[0].0.min(b[0].0) > 0.95 && a[5].0.max(b[5].0) < 0.5, "{a:.2?} and {b:.2?}");
}

#[test]
fn open_and_closed_starts_agree_on_a_long_table() {
    let data = table(5000, 6, |x, noise| 0.5 * x[0].max(0.0) + 0.3 * x[1] * x[2] + 0.04 * x[3] + noise);
    let usual = Settings::new(&data, &MIXTURE, Effort::Standard, &small());
    let side = |start: Start| {
        let settings = Settings { starts: [start; 2], ..usual.clone() };
        (0..6).map(|index| run(&data, &MIXTURE, &settings, 1, index, &()).draws).collect()
    };
    assert_agree(&data, &[Start::Full, Start::Empty].map(side));
}

#[test]
fn on_a_long_table_idle_gates_close() {
    let plain = table(20_000, 6, |x, noise| 0.8 * x[0].max(0.0) + 0.4 * (0.4 * x[5]).exp() * noise);
    let usual = Settings::new(&plain, &MIXTURE, Effort::Standard, &small());
    let settings = Settings { starts: [Start::Full; 2], ..usual };
    let chains: Vec<_> = (0..4).map(|index| run(&plain, &MIXTURE, &settings, 1, index, &()).draws).collect();
    let found = inclusions(&plain, &chains);
    assert!(
        found[0].0 == 1.0 && found[1..].iter().all(|(share, error)| *share < 0.2 + 3.0 * error),
        "{found:.2?}"
    );
}

#[test]
fn on_minibatches_it_agrees_with_the_exact_sampler_started_apart() {
    let data = table(2000, 6, |x, noise| x[0].abs() + 0.03 * x[1] + 0.4 * (0.4 * x[2]).exp() * noise);
    let architecture = Architecture { depth: Some(1), width: Some(16), ..Architecture::default() };
    let usual = Settings::new(&data, &MIXTURE, Effort::Standard, &architecture);
    let unstarted = Settings { warm_steps: 0, steps: 0, ..usual.clone() };
    let plan = exact::Plan { chains: 1, draws: 30, gradients: 20_000 };
    let sides = [
        (0..6).map(|index| run(&data, &MIXTURE, &usual, 1, index, &()).draws).collect::<Vec<_>>(),
        (0..4)
            .map(|seed| exact::default::run(&data, &MIXTURE, &unstarted, &plan, seed, 0, &()).draws)
            .collect(),
    ];
    assert_agree(&data, &sides);
    let width = |chains: &Vec<Vec<Draw>>, row: usize| {
        let x: Vec<f64> = data.x.row(row).map(f64::from).collect();
        let outputs: Vec<Vec<f64>> = chains.iter().flatten().map(|draw| draw.network.evaluate(&x)).collect();
        let mut predictive = Predictive::new(MIXTURE[0], Calibration::default());
        predictive.set(outputs.iter().map(Vec::as_slice), 0.0);
        predictive.quantile(0.95) - predictive.quantile(0.05)
    };
    let gaps: Vec<f64> =
        (0..50).map(|row| (width(&sides[0], row) / width(&sides[1], row) - 1.0).abs()).collect();
    assert!(mean(&gaps) < 0.1, "{gaps:.2?}");
}

#[test]
fn a_kept_column_is_in_every_draw() {
    let data = table(150, 100, |_, noise| noise);
    let draws = draws(&data, &Architecture { keep: vec![7], ..small() });
    assert!(
        draws.iter().all(|draw| draw.network.columns_used(&data.inputs, |output| output == 0).contains(&7))
    );
}

#[test]
fn a_column_can_matter_to_the_noise_alone() {
    let data = table(600, 12, |x, noise| 0.8 * x[0] + 0.4 * (0.6 * x[5]).exp() * noise);
    let draws = draws(&data, &small());
    assert_eq!(selected(&data, &draws, |output| output == 0), [0]);
    assert!(selected(&data, &draws, |output| output > 0).contains(&5));
}

#[test]
fn it_learns_from_a_faint_difference_between_collinear_columns() {
    let hidden = table(300, 4, |x, noise| x[1] - x[2] + 0.1 * noise);
    // Each column is a number and then a place for its warp, as the encoder makes them.
    let kinds = [InputKind::Number, InputKind::Position { knots: 3 }];
    let inputs = (0..6).map(|input| Input { column: input / 2, kind: kinds[input % 2] }).collect();
    let cell = |row, input: usize| hidden.x.column(0)[row] + 0.002 * hidden.x.column(1 + input / 2)[row];
    let data = Data { inputs, x: Matrix::from_fn(300, 6, cell), ..hidden.clone() };
    let outputs = Evaluator::new().outputs(&draws(&data, &small())[0].network, &data.x, 0..300);
    let squares: f32 =
        outputs.column(0).iter().zip(data.y.column(0)).map(|(mean, y)| (mean - y).powi(2)).sum();
    assert!((squares / 300.0).sqrt() < 0.2, "{squares}");
}

#[test]
fn a_chain_that_runs_out_of_time_or_is_stopped_still_gives_a_draw() {
    struct Hurried(bool);
    impl Watch for Hurried {
        fn stopped(&self) -> bool {
            self.0
        }
        fn time_spent(&self) -> f64 {
            2.0
        }
    }
    let data = table(50, 3, |x, noise| x[0] + noise);
    let settings = Settings::new(&data, &MIXTURE, Effort::Quick, &small());
    for stopped in [false, true] {
        let chain = run(&data, &MIXTURE, &settings, 1, 0, &Hurried(stopped));
        assert!(chain.draws.len() == 1 && chain.draws[0].network.is_valid(&data.inputs));
    }
}
