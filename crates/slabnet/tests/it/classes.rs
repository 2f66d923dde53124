//! What the default model adds to the networks of a class: the ridge, naive Bayes and neighbours.

use slabnet::{Column, Model, PredictOptions, Table};

use crate::support::{column, flagged, normal, part, uniform};

/// It leaves out every part, and these tables need no scaling.
const PLAIN: (&str, &str) = ("raw", "true");

fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn labelled(mut columns: Vec<Column>, chances: &[f64], seed: u64) -> Table {
    let luck = uniform(chances.len(), seed);
    columns.push(column("y", chances.len(), |row| f64::from(0.5 + luck[row] / 2.0 < chances[row])));
    Table::new(columns).unwrap()
}

fn default_and_plain(table: &Table) -> [Model; 2] {
    [&[][..], &[PLAIN]].map(|flags| Model::fit(table, &flagged(flags)).unwrap())
}

fn predicted(model: &Model, table: &Table) -> Vec<f64> {
    model.predict(table, &PredictOptions::default()).unwrap().classes.unwrap().probabilities.remove(1)
}

/// The mean square error of the probabilities.
fn error(model: &Model, table: &Table, chances: &[f64]) -> f64 {
    predicted(model, table).iter().zip(chances).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        / chances.len() as f64
}

#[test]
fn many_weak_effects_are_given_back() {
    let simulate = |seed: u64| {
        let x: Vec<Vec<f64>> = (0..30).map(|at| normal(1000, 100 * seed + at)).collect();
        let chances: Vec<f64> =
            (0..1000).map(|row| chance(0.2 * x.iter().map(|it| it[row]).sum::<f64>())).collect();
        let columns = x.into_iter().enumerate().map(|(at, cells)| Column::numbers(format!("x{at}"), cells));
        (labelled(columns.collect(), &chances, 100 * seed + 99), chances)
    };
    let ((table, _), (new, chances)) = (simulate(1), simulate(2));
    let [model, plain] = default_and_plain(&table);
    let errors = [&model, &plain].map(|model| error(model, &new, &chances));
    assert!(errors[0] < 0.95 * errors[1], "{errors:?}");
    assert!(part(&plain, "ridge").reason.unwrap().contains("--raw"));
}

#[test]
fn a_category_too_rare_for_the_networks_has_its_own_effect() {
    // The first thousand have six rows each, and the other 300 have four.
    let codes: Vec<usize> = (0..1300).flat_map(|code| vec![code; if code < 1000 { 6 } else { 4 }]).collect();
    let chances: Vec<f64> = codes.iter().map(|code| if code % 2 == 0 { 0.1 } else { 0.9 }).collect();
    let shops = Column::text("shop", codes.iter().map(|code| format!("shop {code}")));
    let table = labelled(vec![shops], &chances, 1);
    let found = predicted(&Model::fit(&table, &flagged(&[])).unwrap(), &table);
    let gap = (6000..7200).map(|row| found[row] * (chances[row] - 0.5).signum()).sum::<f64>() / 600.0;
    assert!(gap > 0.2, "{gap}");
}

#[test]
fn classes_that_hardly_overlap_are_learned_from_all_their_rows() {
    // Given the class, each of 24 letters is its own one with a chance of a half, and else any of the other three.
    let simulate = |rows: usize, seed: u64| {
        let (mut columns, mut log_odds) = (Vec::new(), vec![0.0; rows]);
        for at in 0..24 {
            let letter = |(row, luck): (usize, f64)| (row % 2 + (luck.max(0.0) * 3.0).ceil() as usize) % 4;
            let letters: Vec<usize> =
                uniform(rows, 100 * seed + at).into_iter().enumerate().map(letter).collect();
            log_odds
                .iter_mut()
                .zip(&letters)
                .for_each(|(sum, &it)| *sum += [-1.0, 1.0, 0.0, 0.0][it] * 3_f64.ln());
            columns.push(Column::text(format!("x{at}"), letters.iter().map(|&it| ["a", "c", "g", "t"][it])));
        }
        columns.push(column("y", rows, |row| (row % 2) as f64));
        (Table::new(columns).unwrap(), log_odds.into_iter().map(chance).collect::<Vec<_>>())
    };
    let ((table, _), (new, chances)) = (simulate(600, 1), simulate(4000, 2));
    let errors = default_and_plain(&table).map(|model| error(&model, &new, &chances));
    assert!(errors[0] < 0.7 * errors[1], "{errors:?}");
}

#[test]
fn pairs_of_categories_have_effects_of_their_own() {
    let effects = normal(2 * 40 * 40, 0);
    let simulate = |seed: u64| {
        let code = |luck: f64| (20.0 * (luck + 1.0)) as usize;
        let codes =
            [0, 1, 2].map(|at| uniform(5000, 10 * seed + at).into_iter().map(code).collect::<Vec<_>>());
        let of_row = |row: usize| {
            let [a, b, c] = codes.each_ref().map(|codes| codes[row]);
            let own: f64 = [a, b, c].iter().map(|code| (code % 2) as f64 - 0.5).sum();
            chance(own + 1.5 * (effects[40 * a + b] + effects[1600 + 40 * b + c]))
        };
        let chances: Vec<f64> = (0..5000).map(of_row).collect();
        let named =
            |(name, codes): (&str, &Vec<usize>)| Column::text(name, codes.iter().map(|it| format!("k{it}")));
        (
            labelled(["a", "b", "c"].into_iter().zip(&codes).map(named).collect(), &chances, 10 * seed + 9),
            chances,
        )
    };
    let ((table, _), (new, chances)) = (simulate(1), simulate(2));
    let fits = [&[("keep-rows", "true")][..], &[]].map(|flags| Model::fit(&table, &flagged(flags)).unwrap());
    let errors = fits.map(|model| error(&model, &new, &chances));
    assert!(errors[0] < 0.8 * errors[1], "{errors:?}");
}
