//! The convex network and the kernel, from a table to a saved model and its intervals.

use std::ops::ControlFlow;

use slabnet::{Column, FitOptions, Job, Method, Model, PredictOptions, Steps, Table};

use crate::support::{TABLE, assert_refused, means, numbers, quick, rmse, simulate, uniform, with};

fn options(method: Method, flags: &[(&str, &str)]) -> FitOptions {
    let mut options = quick("y");
    options.method = Some(method);
    flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
    options
}

#[test]
fn intervals_from_held_out_residuals_cover_new_rows() {
    let (table, new) = (simulate(400, 2), simulate(2000, 3));
    for method in [Method::Convex, Method::Kernel] {
        let model = Model::fit(&table, &options(method, &[])).unwrap();
        let (predicted, y) =
            (model.predict(&new, &PredictOptions::default()).unwrap().numbers.remove(0), numbers(&new, "y"));
        assert!(rmse(&predicted.mean, &y) < 0.33);
        let covered = (0..y.len())
            .filter(|&row| (predicted.lower[row]..=predicted.upper[row]).contains(&y[row]))
            .count();
        let error = (0.9 * 0.1 * (1.0 / 400.0 + 1.0 / 2000.0_f64)).sqrt();
        assert!((covered as f64 / 2000.0 - 0.9).abs() < 4.0 * error, "{method}: {covered}");
        assert!(model.summary().targets[0].intervals.contains("residuals"));
        let columns = model.columns().columns;
        assert!(columns[0].importance.unwrap() > 5.0 * columns[2].importance.unwrap());
        assert_eq!(columns[0].inclusion, None);
    }
}

#[test]
fn a_file_and_a_job_give_the_same_model_as_a_fit() {
    for options in [
        options(Method::Convex, &[("penalty", "0.05")]),
        options(Method::Kernel, &[("keep-rows", "true")]),
        options(Method::Kernel, &[("features", "40")]),
    ] {
        let model = Model::fit(&TABLE, &options).unwrap();
        let bytes = model.to_bytes().unwrap();
        assert_eq!(means(&Model::from_bytes(&bytes).unwrap(), &TABLE), means(&model, &TABLE));
        let job = Job::new(&TABLE, &options).unwrap();
        let part = job.run_chain(0, |_| ControlFlow::Continue(())).unwrap();
        assert_eq!(job.finish([part]).unwrap().to_bytes().unwrap(), bytes);
    }
}

#[test]
fn a_raw_objective_is_in_the_units_of_the_table() {
    let x: Vec<f64> = uniform(60, 4).iter().map(|x| 3.0 + 2.0 * x).collect();
    let y: Vec<f64> =
        x.iter().zip(uniform(60, 5)).map(|(x, noise)| 40.0 + 10.0 * (x - 3.0).abs() + noise).collect();
    let table = Table::new(vec![Column::numbers("x", x), Column::numbers("y", y.clone())]).unwrap();
    for (flag, penalty) in [(("penalty", "0.01"), 0.01), (("radius", "30"), 0.0)] {
        let model = Model::fit(&table, &options(Method::Convex, &[("raw", "true"), flag])).unwrap();
        let facts = model.summary().facts;
        let [objective, gap, norm] = ["objective", "gap", "norm"].map(|name| facts[name].as_f64().unwrap());
        assert!(
            ((rmse(&means(&model, &table), &y).powi(2) / 2.0 + penalty * norm) / objective - 1.0).abs()
                < 1e-5
        );
        assert!(facts["certified"] == true && gap <= 1e-3 * objective);
    }
}

#[test]
fn l1_inputs_leave_the_decoys_out() {
    let decoys = (0..20).map(|decoy| Column::numbers(format!("decoy {decoy}"), uniform(200, 100 + decoy)));
    let model = Model::fit(
        &with(&TABLE, decoys),
        &options(Method::Convex, &[("input-norm", "l1"), ("penalty", "0.05")]),
    )
    .unwrap();
    let selected: Vec<String> = model
        .columns()
        .columns
        .into_iter()
        .filter(|column| column.selected)
        .map(|column| column.name)
        .collect();
    assert_eq!(selected, ["a", "colour"]);
}

#[test]
fn classic_steps_need_a_problem_and_a_network() {
    let mut options = options(Method::Convex, &[]);
    options.steps = Some(Steps::Harmonic);
    assert_refused(Model::fit(&TABLE, &options), &["--steps harmonic", "--radius"]);
    options.method = Some(Method::Kernel);
    assert_refused(Model::fit(&TABLE, &options), &["--steps", "--method convex"]);
}
