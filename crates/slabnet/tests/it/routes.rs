//! The methods that optimise, and their priors.

use slabnet::{Column, Family, FitOptions, Method, Model, PredictOptions, Table};

use crate::support::{TABLE, assert_refused, means, numbers, quick, rmse, simulate, uniform, with};

const ROUTES: [&str; 6] = [
    "method=em",
    "method=em spike=laplace",
    "method=vb",
    "method=bootstrap",
    "prior=horseshoe",
    "prior=dropout",
];

fn options(flags: &str) -> FitOptions {
    let mut options = quick("y");
    for (name, value) in flags.split(' ').filter_map(|flag| flag.split_once('=')) {
        options.set(name, value).unwrap();
    }
    options
}

fn fit(table: &Table, flags: &str) -> Model {
    Model::fit(table, &options(flags)).unwrap()
}

/// A smooth function of 3 columns among 8, with this much uniform `noise`.
fn smooth(seed: u64, noise: f64) -> Table {
    let x: Vec<Vec<f64>> = (0..9).map(|stream| uniform(1000, 9 * seed + stream)).collect();
    let y = |row: usize| (2.0 * x[0][row] + x[1][row]).sin() + x[1][row] * x[2][row] + noise * x[8][row];
    let inputs = (0..8).map(|at| Column::numbers(format!("x{at}"), x[at].clone()));
    Table::new(inputs.chain([Column::numbers("y", (0..1000).map(y).collect::<Vec<_>>())]).collect()).unwrap()
}

#[test]
fn each_route_and_activation_learns_a_smooth_function_and_its_columns() {
    let (table, new) = (smooth(1, 0.4), smooth(2, 0.0));
    let (truth, noisy) = (numbers(&new, "y"), smooth(3, 0.4));
    let spread = rmse(&truth, &[truth.iter().sum::<f64>() / 1000.0; 1000]);
    for flags in ROUTES.into_iter().chain(["activation=sigmoid", "activation=tanh", "width=abc"]) {
        let model = fit(&table, &format!("{flags}{}", if flags.contains("abc") { "" } else { " width=16" }));
        let error = rmse(&means(&model, &new), &truth);
        assert!(error < spread / 4.0, "{flags}: {error} against {spread}");
        let columns = model.columns().columns;
        assert!(columns[..3].iter().all(|column| column.selected), "{flags}: {columns:?}");
        let is_sampled = model.summary().method == slabnet::Method::Sample;
        assert_eq!(columns[0].inclusion.is_some(), is_sampled, "{flags}");
        let coverage = model.score(&noisy, &slabnet::ScoreOptions::default()).unwrap().coverage_90.unwrap();
        // Calibration on a few hundred rows and a test on 1,000 others give a standard error of about 0.02.
        assert!((coverage - 0.9).abs() < 0.08, "{flags}: {coverage}");
    }
}

#[test]
fn each_route_learns_classes_and_counts_from_text_and_blanks() {
    let table = simulate(400, 5);
    let (y, mut a) = (numbers(&table, "y"), numbers(&table, "a"));
    a.iter_mut().step_by(20).for_each(|cell| *cell = f64::NAN);
    let classes = y.iter().map(|&y| ["low", "middle", "high"][usize::from(y > -0.5) + usize::from(y > 1.5)]);
    let counts: Vec<f64> = y.iter().map(|y| (0.6 * y).exp().floor()).collect();
    for (family, y) in
        [(Family::Class, Column::text("y", classes)), (Family::Count, Column::numbers("y", counts))]
    {
        let table = with(&table, [y, Column::numbers("a", a.clone())]);
        for flags in ROUTES {
            let summary = fit(&table, &format!("{flags} width=8")).summary();
            let held_out = summary.held_out.unwrap();
            let [model, constant] =
                [held_out.model, held_out.constant].map(|it| it.log_loss.or(it.rmse).unwrap());
            assert!(
                summary.family == family && model < 0.7 * constant,
                "{flags}: {model} against {constant}"
            );
        }
    }
}

#[test]
fn em_gives_one_small_network_and_invents_no_uncertainty_about_it() {
    for flags in &ROUTES[..2] {
        let model = fit(&TABLE, flags);
        let summary = model.summary();
        assert!(summary.draws == 1 && summary.links_mean.unwrap() < 100.0, "{:?}", summary.links_mean);
        let columns = model.columns().columns;
        let found: Vec<_> = columns.iter().map(|column| (column.selected, column.inclusion)).collect();
        assert_eq!(found, [(true, None), (true, None), (false, None)], "{flags}");
        let predictions = model.predict(&TABLE, &PredictOptions::default()).unwrap();
        assert!(predictions.numbers[0].sd_model.iter().all(|sd| sd.is_nan()));
    }
}

#[test]
fn a_kept_column_stays_in_however_useless() {
    let table = with(&TABLE, [Column::text("shift", (0..200).map(|row| ["a", "b", "c", "d"][row / 7 % 4]))]);
    for flags in ["method=em", "method=em spike=laplace", "method=vb", "prior=horseshoe"] {
        let columns = fit(&table, &format!("{flags} keep=decoy,shift width=8")).columns().columns;
        assert!(columns.iter().all(|column| column.selected), "{flags}: {columns:?}");
    }
}

#[test]
fn a_prior_without_spikes_picks_vb_and_gives_no_inclusion() {
    for flags in ["prior=horseshoe width=4", "prior=dropout width=4"] {
        let model = fit(&TABLE, flags);
        assert_eq!(model.summary().method, Method::Vb);
        assert!(model.columns().columns.iter().all(|column| column.inclusion.is_none()), "{flags}");
    }
}

#[test]
fn abc_follows_its_prior_and_gives_one_model_at_any_number_of_threads() {
    let [one, three] =
        [1, 3].map(|threads| fit(&TABLE, &format!("method=vb width=abc width-rate=1e-6 threads={threads}")));
    assert_eq!(one.summary().facts["width"], 8);
    assert_eq!(means(&one, &TABLE), means(&three, &TABLE));
}

#[test]
fn combinations_without_a_meaning_are_refused() {
    for (flags, words) in [
        ("method=em prior=dropout", ["--prior dropout", "--method vb"]),
        ("method=vb prior=paper", ["--prior paper", "--method exact"]),
        ("method=sample width=abc", ["--width abc", "--method bootstrap"]),
        ("method=vb spike=laplace", ["--spike", "--method em"]),
        ("method=em width-rate=2", ["--width-rate", "--method em"]),
        ("width=abc width-rate=1000", ["--width-rate", "at most 32"]),
    ] {
        assert_refused(Model::fit(&TABLE, &options(flags)), &words);
    }
}
