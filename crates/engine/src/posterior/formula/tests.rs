use super::*;
use crate::{
    base::data::{InputKind, Matrix},
    network::{Grid, Path},
    posterior::{
        ensemble::Ensemble,
        imputation::{Imputation, UNKNOWN},
        kriging::{Axis, Basis, Features, Metric},
    },
};

const HEADS: [Likelihood; 1] = [Likelihood::Normal { floor: 0.0 }];
const INPUTS: [Input; 2] =
    [Input { column: 0, kind: InputKind::Number }, Input { column: 1, kind: InputKind::Level { levels: 2 } }];

/// Its first output is this `slope` times the first input.
fn line(slope: f32, outputs: usize) -> Network {
    let mut network = Network { outputs, ..Network::default() };
    let node = network.push_lookup(0, []);
    (0..outputs).for_each(|at| _ = network.push_unit(0.0, (at == 0).then_some((node, slope))));
    network
}

/// A kernel whose mean is 3x, with a variance of 4 of which x² is unknown. It weighs 0.25 beside the networks' 0.75.
fn stack() -> Stack {
    let basis = Basis {
        metric: Metric { map: line(1.0, 1), axes: vec![Axis::Number] },
        frequencies: Matrix::zeros(1, 1),
    };
    let coefficients =
        Matrix::from_fn(3, 2, |feature, column| if feature == 2 { [3.0, 1.0][column] } else { 0.0 });
    let term = Term::Features(Features { basis, coefficients, variances: vec![4.0] });
    Stack {
        centres: vec![1.0],
        parts: vec![Arc::new(Part { name: "kernel".into(), roles: vec![Role::Target], term })],
        weights: vec![Weights { own: 0.75, channels: vec![0.25] }],
        doubt: Some(Doubt { tested: 1.0, steepness: 2, untested: 3.0, hands_over: true }),
        ..Stack::plain(&HEADS[0])
    }
}

/// Both outputs of each of four draws of 5x, at `x` and in a group whose effect is 10.
fn outputs(stack: Stack, mode: Mode, x: f32) -> Vec<f32> {
    let mut network = line(5.0, 2);
    network.add_lookup(0, 2.0, 1, [0.0, 5.0]);
    let formula = Formula { draws: PHASES, groups: vec![1], imputes: false, stacks: vec![stack] };
    assert!(formula.is_valid(&HEADS, &INPUTS));
    let draws = Ensemble::new(&HEADS, &INPUTS, [&network], None).through(&formula).in_mode(mode);
    draws.outputs(&Matrix::from_fn(1, 2, |_, input| [x, 1.0][input]), 0..1).values().to_vec()
}

fn assert_means(found: &[f32], mean: f32, error: f32) {
    let expected = [error, error, -error, -error].map(|error| mean + error);
    assert!(
        found.iter().step_by(2).zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "{found:?} for {expected:?}"
    );
}

#[test]
fn the_weights_hold_where_they_were_tested_and_spare_the_groups() {
    let mean = 1.0 + 0.75 * (2.5 - 1.0) + 0.25 * 1.5 + 10.0;
    assert_means(&outputs(stack(), Mode::Whole, 0.5), mean, 0.5 * (0.25_f32 * 4.0).sqrt());
    assert_means(&outputs(stack(), Mode::Steady, 0.5), mean, 0.0);
    assert_means(&outputs(stack(), Mode::Networks, 0.5), 12.5, 0.0);
}

#[test]
fn beyond_that_the_kernel_takes_over_with_wider_errors() {
    let (own, weight) = (0.75 / 16.0, 1.0 - 0.75 / 16.0_f32);
    let error = 2.0 * (weight * 4.0 * (3.0 - 2.0 / 16.0)).sqrt();
    assert_means(&outputs(stack(), Mode::Whole, 2.0), 1.0 + own * 9.0 + weight * 6.0 + 10.0, error);
}

#[test]
fn a_kernel_that_may_not_take_over_fades_to_the_centre_with_the_networks() {
    let doubt = stack().doubt.map(|it| Doubt { hands_over: false, ..it });
    let (own, weight) = (0.75 / 16.0, 0.25 / 16.0_f32);
    let error = 2.0 * (weight * 4.0 * (3.0 - 2.0 / 16.0)).sqrt();
    let found = outputs(Stack { doubt, ..stack() }, Mode::Whole, 2.0);
    assert_means(&found, 1.0 + own * 9.0 + weight * 6.0 + 10.0, error);
}

#[test]
fn lines_come_last_and_moderation_shrinks_a_lonely_row() {
    let plain = outputs(stack(), Mode::Whole, 0.5);
    let found = outputs(Stack { lines: vec![[2.0, 1.0], [1.0, -3.0]], ..stack() }, Mode::Whole, 0.5);
    assert_eq!(found[..2], [2.0 * plain[0] + 1.0, -3.0]);
    let moderation = Some(Moderation { usual: 0.05, rate: 0.5 });
    assert!((outputs(Stack { moderation, ..stack() }, Mode::Whole, 0.5)[0] / plain[0] - 0.9).abs() < 1e-6);
}

#[test]
fn a_formula_that_does_not_add_up_is_refused() {
    let faults = [
        Stack { weights: Vec::new(), ..stack() },
        Stack { centres: vec![f32::NAN], ..stack() },
        Stack { parts: Vec::new(), ..stack() },
        Stack { proven: vec![2], ..stack() },
    ];
    for stack in faults {
        assert!(!Formula { stacks: vec![stack], ..Formula::plain(&HEADS, 1) }.is_valid(&HEADS, &INPUTS));
    }
}

#[test]
fn a_path_gives_what_its_rows_do_with_groups_time_and_unknown_cells() {
    let mut network = line(5.0, 2);
    network.add_lookup(0, 2.0, 1, [0.0, 5.0]);
    network.grids.push(Grid {
        output: 0,
        series: Some(1),
        input: 0,
        knots: 2,
        values: vec![1.0, 2.0, 4.0, 8.0],
    });
    let formula = Formula { draws: 2 * PHASES, groups: vec![1], imputes: true, stacks: vec![stack()] };
    let imputation =
        Imputation { count: 2, columns: vec![(0..1, Matrix::from_fn(3, 1, |row, _| row as f32))] };
    let draws =
        Ensemble::new(&HEADS, &INPUTS, [&network], None).through(&formula).with_imputation(&imputation);
    let cells = [[0.2, 0.0], [0.7, 1.0], [UNKNOWN, 1.0], [1.5, 0.0]];
    let x = Matrix::from_fn(4, 2, |row, input| cells[row][input]);
    let path = Path::new(&x, 0, [1..2, 0..1].into_iter());
    let steps = Rows { x: &x, range: 1..4, path: Some(&path) }.to_matrix();
    assert_eq!(steps.column(0), [0.2, 0.2, 0.2, 0.2, 0.2, 0.2, 0.7, UNKNOWN, 1.5]);
    for draw in 0..formula.draws {
        let (found, plain) =
            (draws.along(&path, &x, 1..4).means(draw, None), draws.means(draw, &steps, None));
        assert!((0..9).all(|at| (found[at] - plain[at]).abs() < 1e-4), "{found:?} for {plain:?}");
    }
}
