//! The parts that join the networks.

use std::sync::LazyLock;

use slabnet::{Column, FitOptions, Model, Table};

use crate::support::{coverage, flagged, means, numbers, part, quick, rmse, uniform, with};

fn table(rows: usize, seed: u64, y: impl Fn(f64, f64, f64) -> f64) -> Table {
    let [a, b, decoy, noise] = [0, 1, 2, 3].map(|stream| uniform(rows, 4 * seed + stream));
    let y: Vec<f64> = (0..rows).map(|row| y(a[row], b[row], noise[row])).collect();
    let columns = [("a", a), ("b", b), ("decoy", decoy), ("y", y)];
    Table::new(columns.map(|(name, values)| Column::numbers(name, values)).into()).unwrap()
}

/// A slope with ripples that are too fine for a small network.
fn rippled(rows: usize, seed: u64) -> Table {
    table(rows, seed, |a, b, noise| {
        2.0 * (a + b) + (20.0 * a * b + 9.0 * (3.0 * (a - b)).sin()).sin() + 0.1 * noise
    })
}

fn keeping(mut options: FitOptions) -> FitOptions {
    options.keep_rows = true;
    options
}

static ROWS: LazyLock<Table> = LazyLock::new(|| rippled(1500, 1));
static MODEL: LazyLock<Model> = LazyLock::new(|| Model::fit(&ROWS, &keeping(quick("y"))).unwrap());

fn error(model: &Model, table: &Table) -> f64 {
    rmse(&means(model, table), &numbers(table, "y"))
}

#[test]
fn neighbours_follow_detail_that_a_default_model_misses() {
    let (plain, new) = (Model::fit(&ROWS, &quick("y")).unwrap(), rippled(1000, 2));
    assert!(error(&MODEL, &new) < 0.92 * error(&plain, &new));
    assert!((0.85..0.96).contains(&coverage(&MODEL, &new)));
    assert!(
        part(&MODEL, "neighbours").weight > Some(0.3)
            && part(&plain, "neighbours").reason.unwrap().contains("--keep-rows")
    );
    assert_eq!((MODEL.summary().kernel_rows, plain.summary().kernel_rows), (1500, 0));
    assert!(MODEL.held_rows().unwrap().contains("1500 training rows") && plain.held_rows().is_none());
}

fn smooth(rows: usize, seed: u64) -> Table {
    table(rows, seed, |a, b, _| (3.0 * a).sin() * b + a * a)
}

#[test]
fn the_kernel_is_all_but_exact_on_a_few_rows_of_a_smooth_function() {
    let (model, new) = (Model::fit(&smooth(100, 1), &FitOptions::new("y")).unwrap(), smooth(500, 2));
    assert!(error(&model, &new) < 0.005 && coverage(&model, &new) > 0.8 && model.held_rows().is_none());
    assert!(model.columns().columns.iter().all(|it| it.selected == (it.name != "decoy")));
}

#[test]
fn a_few_exact_runs_that_crowd_together_show_that_the_kernel_follows_them() {
    let own_weight = |seed: u64| {
        let [a, b] = [0, 1].map(|stream| {
            let spread = uniform(30, 2 * seed + stream).into_iter().enumerate();
            spread.map(|(row, it)| if row < 15 { it } else { 0.3 + 0.05 * it }).collect::<Vec<_>>()
        });
        let y: Vec<f64> =
            a.iter().zip(&b).map(|(a, b)| (b - a * a).powi(2) + 0.3 * (6.0 * a).cos()).collect();
        let columns = [("a", a), ("b", b), ("y", y)].map(|(name, values)| Column::numbers(name, values));
        let options = flagged(&[("family", "normal"), ("effort", "standard")]);
        part(&Model::fit(&Table::new(columns.into()).unwrap(), &options).unwrap(), "networks").weight.unwrap()
    };
    let weights: Vec<f64> = (0..10).map(own_weight).collect();
    assert!(weights.iter().filter(|&&it| it < 0.1).count() >= 7, "{weights:?}");
}

#[test]
fn it_is_so_under_any_flag_family_or_size() {
    let amounts = |table: &Table| {
        with(table, [Column::numbers("y", numbers(table, "y").iter().map(|y| y.exp()).collect::<Vec<_>>())])
    };
    let (rows, new) = (smooth(200, 1), smooth(500, 2));
    let positive = Model::fit(&amounts(&rows), &flagged(&[("family", "positive")])).unwrap();
    assert!(
        rmse(&means(&positive, &new).iter().map(|it| it.ln()).collect::<Vec<_>>(), &numbers(&new, "y"))
            < 0.005
    );
    assert!(error(&Model::fit(&rows, &flagged(&[("depth", "3")])).unwrap(), &new) < 0.005);
    assert!(error(&Model::fit(&smooth(700, 1), &quick("y")).unwrap(), &new) < 0.005);
    let mut several = quick("y");
    several.targets.push("z".into());
    let z = Column::numbers("z", numbers(&rows, "a").iter().map(|a| (2.0 * a).cos()).collect::<Vec<_>>());
    assert!(error(&Model::fit(&with(&rows, [z]), &several).unwrap(), &new) < 0.005);
}

#[test]
fn it_passes_through_a_few_exact_rows_and_not_through_noisy_ones() {
    let misfit = |noise: f64| {
        let rows = table(50, 1, |a, b, luck| (3.0 * a).sin() * b + a * a + noise * luck);
        error(&Model::fit(&rows, &FitOptions::new("y")).unwrap(), &rows)
    };
    assert!(misfit(0.0) < 1e-3 && misfit(0.5) > 0.1, "{} and {}", misfit(0.0), misfit(0.5));
}

#[test]
fn each_part_has_a_weight_or_a_reason() {
    for (flag, reason) in
        [(("private", "true"), "--private"), (("noise", "0.1"), "--noise"), (("method", "em"), "--method")]
    {
        let summary = Model::fit(&smooth(100, 1), &flagged(&[flag])).unwrap().summary();
        assert!(
            summary.parts.iter().all(|it| it.weight.is_some() != it.reason.is_some())
                && summary.parts.len() == 5
        );
        assert!(
            summary
                .parts
                .iter()
                .any(|it| it.name == "kernel" && it.reason.as_ref().unwrap().contains(reason))
        );
    }
}

#[test]
fn celsius_and_kelvin_give_one_model() {
    let fit = |zero: f64| {
        let rows = table(300, 1, |a, b, noise| zero + 8.0 * a + 3.0 * b + (3.0 * noise).exp());
        let far = with(&table(2, 2, |_, _, _| 0.0), [Column::numbers("a", vec![0.5, 60.0])]);
        means(&Model::fit(&rows, &quick("y")).unwrap(), &far)
            .iter()
            .map(|mean| mean - zero)
            .collect::<Vec<_>>()
    };
    // Rounding makes another chain of the same seed. The noise has an sd of 5.
    let (celsius, kelvin) = (fit(0.0), fit(273.15));
    assert!(
        (celsius[0] - kelvin[0]).abs() < 0.5 && (celsius[1] / kelvin[1] - 1.0).abs() < 0.3,
        "{celsius:?} and {kelvin:?}"
    );
}

#[test]
fn neighbours_are_off_where_the_networks_leave_only_noise() {
    for y in [|_, _, noise| noise, |a: f64, b: f64, noise: f64| a.abs() - b + noise] {
        assert_eq!(Model::fit(&table(2000, 3, y), &keeping(quick("y"))).unwrap().summary().kernel_rows, 0);
    }
}

#[test]
fn they_survive_a_file_and_a_merge() {
    let (new, other) = (rippled(200, 2), {
        let mut options = keeping(quick("y"));
        options.seed = 1;
        Model::fit(&ROWS, &options).unwrap()
    });
    let merged = Model::merge([MODEL.clone(), other.clone()]).unwrap();
    let average: Vec<f64> =
        means(&MODEL, &new).iter().zip(means(&other, &new)).map(|(a, b)| (a + b) / 2.0).collect();
    assert!(rmse(&means(&merged, &new), &average) < 1e-5);
    assert_eq!(means(&Model::from_bytes(&merged.to_bytes().unwrap()).unwrap(), &new), means(&merged, &new));
}

#[test]
fn they_keep_a_monotone_column_so() {
    let mut options = keeping(quick("y"));
    options.increasing = vec!["c".into()];
    let (c, y) = (uniform(ROWS.rows(), 20), numbers(&ROWS, "y"));
    let y: Vec<f64> = c.iter().zip(y).map(|(c, y)| y + c + 0.2 * (9.0 * c).sin()).collect();
    let model =
        Model::fit(&with(&ROWS, [Column::numbers("c", c), Column::numbers("y", y)]), &options).unwrap();
    assert!(model.summary().kernel_rows > 0);
    let along = (0..200).map(|step| f64::from(step) / 100.0 - 1.0).collect::<Vec<_>>();
    let others = ["a", "b", "decoy"].map(|name| Column::numbers(name, vec![0.3; 200]));
    let line = with(&Table::new(others.into()).unwrap(), [Column::numbers("c", along)]);
    assert!(means(&model, &line).windows(2).all(|pair| pair[1] >= pair[0] - 1e-5));
}
