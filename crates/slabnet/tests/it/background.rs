//! The spike's width: many small effects add up, and strong columns still stand out.

use slabnet::{Column, FitOptions, Model, PredictOptions, Table};

use crate::inclusion::{independent, normal};

/// The first `rows` rows of normal columns with the target `f(row)` plus unit noise, and 1,000 more without noise.
fn tables(rows: usize, columns: u64, f: impl Fn(&[f64]) -> f64) -> (Table, Table, Vec<f64>) {
    let x = independent(rows + 1000, columns);
    let truth: Vec<f64> =
        (0..rows + 1000).map(|row| f(&x.iter().map(|it| it[row]).collect::<Vec<_>>())).collect();
    let y: Vec<f64> = truth.iter().zip(normal(rows + 1000, 0)).map(|(mean, noise)| mean + noise).collect();
    let inputs = x.into_iter().enumerate().map(|(at, values)| Column::numbers(format!("x{at}"), values));
    let all = Table::new(inputs.chain([Column::numbers("y", y)]).collect()).unwrap();
    let [train, test] = [0..rows, rows..rows + 1000].map(|it| all.select_rows(&it.collect::<Vec<_>>()));
    (train, test, truth[rows..].to_vec())
}

fn means(model: &Model, table: &Table) -> Vec<f64> {
    model.predict(table, &PredictOptions::default()).unwrap().numbers.remove(0).mean
}

fn inclusions(model: &Model) -> Vec<f64> {
    model.columns().columns.iter().map(|column| column.inclusion.unwrap()).collect()
}

#[test]
fn many_small_effects_add_up_beside_one_that_stands_out() {
    let (train, test, truth) = tables(300, 61, |x| 1.5 * x[0] + 0.1 * x[1..].iter().sum::<f64>());
    let model = Model::fit(&train, &FitOptions::new("y")).unwrap();
    let squares: f64 =
        means(&model, &test).iter().zip(&truth).map(|(found, truth)| (found - truth).powi(2)).sum();
    // Without the small effects the mean square is 0.6. A ridge that knew their size would have 0.18, give or take 0.04.
    assert!(squares / 1000.0 < 0.32, "{}", squares / 1000.0);
    let (found, share) = (inclusions(&model), model.columns().dense_share.unwrap());
    assert!(found[0] > 0.99 && found.iter().filter(|&&it| it > 0.5).count() < 10, "{found:.2?}");
    // They make a fifth of the true variance, and less of the prediction's.
    assert!((0.05..0.3).contains(&share), "{share}");
    let saved = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(saved.columns(), model.columns());
}

#[test]
fn columns_that_are_all_strong_do_not_hide_in_the_background() {
    for (rows, columns) in [(80, 3), (300, 12)] {
        let model = Model::fit(&tables(rows, columns, |x| x.iter().sum()).0, &FitOptions::new("y")).unwrap();
        assert!(inclusions(&model).iter().all(|&it| it > 0.95), "{:.2?}", inclusions(&model));
        assert!(model.columns().dense_share.unwrap() < 0.01);
    }
}

#[test]
fn a_sparse_table_has_next_to_no_background() {
    let model =
        Model::fit(&tables(400, 30, |x| 2.0 * x[0] + 2.0 * x[1].abs()).0, &FitOptions::new("y")).unwrap();
    let found = model.columns();
    let read: f64 = found.columns[2..].iter().map(|column| column.inclusion_in_draws.unwrap()).sum();
    assert!(found.dense_share.unwrap() < 0.005 && read / 28.0 < 0.5, "{found:?}");
}

#[test]
fn a_monotone_column_in_the_background_stays_monotone() {
    let (train, test, _) = tables(200, 30, |x| 0.2 * x[1..].iter().sum::<f64>() - 0.1 * x[0]);
    let mut options = FitOptions::new("y");
    options.increasing = vec!["x0".into()];
    let model = Model::fit(&train, &options).unwrap();
    assert!(model.columns().dense_share.unwrap() > 0.1);
    let at = |value: f64| {
        let others = test.columns()[1..].iter().cloned();
        means(
            &model,
            &Table::new(others.chain([Column::numbers("x0", vec![value; 1000])]).collect()).unwrap(),
        )
    };
    let curves = [-2.0, -0.5, 0.5, 2.0].map(at);
    assert!(
        curves.windows(2).all(|pair| pair[0].iter().zip(&pair[1]).all(|(low, high)| *high >= low - 1e-6))
    );
}
