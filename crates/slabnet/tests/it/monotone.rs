//! `--increasing` and `--decreasing` hold for all inputs, in every family and method that takes them.

use slabnet::{Column, EffectOptions, Model, PredictOptions, Table};

use crate::support::*;

/// The target falls with `a` in the middle and rises with `b` there, against the constraints that it is fitted under.
fn wavy(family: &str) -> Table {
    let [a, b, c, noise] = [0, 1, 2, 3].map(|stream| uniform(160, 40 + stream));
    let y = |row: usize| {
        let signal =
            2.0 * a[row] - (4.0 * a[row]).sin() - b[row] + (5.0 * b[row]).sin() * c[row] + noise[row];
        match family {
            "normal" => signal,
            "class" => f64::from(signal > 0.0),
            _ => signal.exp().floor(),
        }
    };
    let y = Column::numbers("y", (0..160).map(y).collect::<Vec<_>>());
    Table::new(vec![Column::numbers("a", a), Column::numbers("b", b), Column::numbers("c", c), y]).unwrap()
}

#[test]
fn a_constraint_holds_on_every_line_in_and_beyond_the_table() {
    let cases = [
        ("normal", "method", "sample"),
        ("class", "activation", "tanh"),
        ("tweedie", "method", "em"),
        ("zero-heavy", "method", "vb"),
        ("count", "prior", "dropout"),
        ("normal", "prior", "horseshoe"),
        ("class", "method", "exact"),
    ];
    let (steps, lines) = (41, 25);
    let along: Vec<f64> = (0..steps * lines).map(|row| ((row % steps) as f64 / 10.0 - 2.0).powi(3)).collect();
    let held =
        |seed: u64| uniform(lines, seed).iter().flat_map(|it| vec![3.0 * it; steps]).collect::<Vec<_>>();
    for (family, name, value) in cases {
        let mut options = quick("y");
        let flags = [("family", family), (name, value), ("increasing", "a"), ("decreasing", "b")];
        flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
        let model = Model::fit(&wavy(family), &options).unwrap();
        for (moved, other, direction) in [("a", "b", 1.0), ("b", "a", -1.0)] {
            let columns = [(moved, along.clone()), (other, held(1)), ("c", held(2))];
            let rows =
                Table::new(columns.map(|(name, values)| Column::numbers(name, values)).into()).unwrap();
            let mut found = model.predict(&rows, &PredictOptions::means()).unwrap();
            let found =
                found.classes.map_or_else(|| found.numbers.remove(0).mean, |it| it.probabilities[1].clone());
            for line in found.chunks(steps) {
                let is_ordered =
                    |pair: &[f64]| direction * (pair[1] - pair[0]) >= -1e-6 * (1.0 + pair[0].abs());
                assert!(line.windows(2).all(is_ordered), "{flags:?} along {moved}: {line:?}");
            }
            let rise: f64 = found.chunks(steps).map(|line| line[steps - 1] - line[0]).sum();
            assert!(moved == "b" || rise > 0.2 * lines as f64, "{flags:?}: {rise}");
        }
        // The ends of this interval are the slopes of the most extreme draws.
        let mut options = EffectOptions::default();
        (options.level, options.points, options.columns) = (0.9999, 2, vec!["a".into()]);
        let slope = model.effects(&options).unwrap().responses[0].columns[0].slope.unwrap();
        assert!(slope.lower.unwrap_or(slope.mean) >= 0.0, "{flags:?}: {slope:?}");
    }
}

#[test]
fn a_constraint_that_cannot_hold_is_refused() {
    let refused = |target: &str, flags: &[(&str, &str)], words: &[&str]| {
        let mut options = quick(target);
        flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
        assert_refused(Model::fit(&TABLE, &options), words);
    };
    refused("y", &[("increasing", "colour")], &["--increasing", "\"colour\"", "numbers"]);
    refused("y", &[("increasing", "a"), ("decreasing", "a")], &["\"a\"", "both"]);
    refused("colour", &[("decreasing", "a")], &["3 classes"]);
    refused("y", &[("increasing", "a"), ("method", "kernel")], &["--increasing", "--method sample"]);
}
