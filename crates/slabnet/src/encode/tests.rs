use rand::{RngExt, seq::SliceRandom};
use slabnet_engine::base::{
    data::{Data, InputKind},
    random::random,
};

use super::{transform::Transform, *};

fn uniform(rows: usize, seed: u64) -> Vec<f64> {
    let mut random = random(seed, 0);
    (0..rows).map(|_| random.random()).collect()
}

fn all_rows(column: &Column) -> Vec<usize> {
    (0..column.rows()).collect()
}

fn learn(column: &Column, style: InputStyle, raw: bool, weights: Option<&[f64]>) -> Encoder {
    Encoder::learn(
        &[column],
        &mut [Reading::Plain],
        TrainingRows { rows: &all_rows(column), weights, style, raw, private: false },
    )
}

fn lookups(column: &Column) -> Encoder {
    learn(column, InputStyle::Lookups, false, None)
}

fn encode(encoder: &Encoder, column: &Column) -> Matrix {
    encoder.encode(&[column], &[Reading::Plain], &all_rows(column))
}

fn kinds(column: &Column) -> Vec<InputKind> {
    lookups(column).inputs().iter().map(|input| input.kind).collect()
}

#[test]
fn each_kind_of_column_gives_its_inputs() {
    use InputKind::{Level, Number, Position};
    assert_eq!(kinds(&Column::numbers("x", uniform(5, 1).repeat(20))), [Number, Position { knots: 5 }]);
    assert_eq!(kinds(&Column::numbers("x", [0.0, 1.0, 1.0])), [Number]);
    assert_eq!(
        kinds(&Column::numbers("x", [0.0, 1.0, 5.0, f64::NAN])),
        [Number, Position { knots: 3 }, Number]
    );
    assert_eq!(kinds(&Column::numbers("x", [7.0, f64::NAN, 7.0])), [Number]);
    assert_eq!(kinds(&Column::text("x", ["no", "yes", " yes"])), [Number]);
    assert_eq!(kinds(&Column::text("x", ["a", "None", ""])), [Level { levels: 4 }]);
}

#[test]
fn numbers_are_standardised_clipped_placed_and_flagged() {
    let encoder = lookups(&Column::numbers("x", [1.0, 2.0, 6.0, f64::NAN]));
    let x = encode(&encoder, &Column::numbers("x", [3.0, 1e200, -5.0, f64::NAN, 2.0]));
    let z = -8.0 / (14.0_f32 / 3.0).sqrt();
    assert!(x.column(0)[0].abs() < 1e-7 && x.column(0)[1] == 4.0);
    assert!((x.column(0)[2] - z / (1.0 + z * z / 16.0).sqrt()).abs() < 1e-6);
    assert_eq!(x.column(0)[3], x.column(0)[4], "a blank is the median");
    assert_eq!(x.column(1), [1.25, 2.0, 0.0, 1.0, 1.0]);
    assert_eq!(x.column(2), [-0.25, -0.25, -0.25, 0.75, -0.25]);
}

#[test]
fn a_run_of_places_is_the_sum_of_the_shares_of_intervals_passed() {
    for count in [2, 3, 9, 64, 129, 300] {
        let mut knots = uniform(count, 1);
        knots.sort_unstable_by(f64::total_cmp);
        let values = [uniform(21, 2), knots.clone(), vec![f64::NAN, -9.0, 9.0, f64::NAN]].concat();
        let (fill, mut cells) = (knots[count / 2], vec![-1.0; values.len()]);
        Transform::Position { knots: knots.clone(), fill }.apply_to_all(&values, &mut cells);
        for (cell, value) in
            cells.into_iter().zip(values.iter().map(|&it| if it.is_nan() { fill } else { it }))
        {
            let passed =
                knots.windows(2).map(|ends| ((value - ends[0]) / (ends[1] - ends[0])).clamp(0.0, 1.0));
            assert_eq!(cell, passed.sum::<f64>() as f32, "{value} among {count}");
        }
    }
}

#[test]
fn units_and_offsets_make_no_difference() {
    let values: Vec<f64> = uniform(300, 2).iter().map(|value| (value * 1024.0).floor()).collect();
    let encoded = |scale: f64, offset: f64| {
        let column =
            Column::numbers("x", values.iter().map(|value| value * scale + offset).collect::<Vec<_>>());
        encode(&lookups(&column), &column)
    };
    let plain = encoded(1.0, 0.0);
    for (scale, offset) in [(1e-12, 0.0), (1e12, 0.0), (1.0, 1e12), (1e-250, 0.0), (1e250, 0.0)] {
        let other = encoded(scale, offset);
        let worst = plain.values().iter().zip(other.values()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(worst < 1e-5, "{scale} {offset}: {worst}");
    }
}

#[test]
fn a_weight_of_two_is_the_row_twice_in_any_order() {
    let mut values = uniform(400, 3);
    values[7] = f64::NAN;
    let weights: Vec<f64> = (0..400).map(|row| f64::from(1 + row % 3)).collect();
    let mut repeats: Vec<usize> = (0..400).flat_map(|row| vec![row; weights[row] as usize]).collect();
    repeats.shuffle(&mut random(3, 1));
    let numbers =
        |rows: &[usize]| Column::numbers("x", rows.iter().map(|&row| values[row]).collect::<Vec<_>>());
    let text = |rows: &[usize]| Column::text("x", rows.iter().map(|&row| format!("{:.1}", values[row])));
    let once: Vec<usize> = (0..400).collect();
    for (once, repeated) in [(numbers(&once), numbers(&repeats)), (text(&once), text(&repeats))] {
        assert_eq!(learn(&once, InputStyle::Lookups, false, Some(&weights)), lookups(&repeated));
    }
}

#[test]
fn ties_do_not_use_up_the_knots() {
    let values: Vec<f64> = (0..1000).map(|row| if row < 800 { 0.0 } else { f64::from(row) }).collect();
    let encoder = lookups(&Column::numbers("x", values));
    let Some(Transform::Position { knots, .. }) = encoder.features[0].transforms().nth(1) else { panic!() };
    assert_eq!(kinds(&Column::numbers("x", uniform(1000, 1)))[1].knots(), knots.len());
    assert_eq!((knots[0], knots[knots.len() - 1]), (0.0, 999.0));
    assert!(encoder.is_valid());
}

#[test]
fn styles_without_lookups_give_plain_numbers() {
    let (number, text) = (Column::numbers("x", [2.0, 4.0, 10.0]), Column::text("x", ["b", "a", "c", "a"]));
    let encoded = |column, style, raw| encode(&learn(column, style, raw, None), column).values().to_vec();
    assert_eq!(encoded(&number, InputStyle::Lookups, true), [2.0, 4.0, 10.0]);
    assert_eq!(encoded(&text, InputStyle::Plain, false)[..4], [-0.5, 0.5, -0.5, 0.5]);
}

#[test]
fn unseen_and_rare_categories_share_the_last_level() {
    let encoder = lookups(&Column::text("x", ["red", "green", "blue"]));
    let new = Column::text("x", ["BLUE ", "pink", "", "red"]);
    assert_eq!(encode(&encoder, &new).values(), [0.0, 3.0, 3.0, 2.0]);
    let odd = encoder.features[0].oddities(&new, &all_rows(&new));
    assert_eq!(odd, [(1, Oddity::UnseenCategory), (2, Oddity::UnseenBlank)]);

    // The commonest come first, then the rare ones, and then those that are pooled.
    let codes = (0..10_200).chain(200..10_200).chain(9200..10_200);
    let many = Column::text("x", codes.map(|code| format!("c{code}")));
    let x = encode(&lookups(&many), &many);
    assert!(x.values()[..200].iter().all(|&level| level == 10_000.0));
    assert!(x.values()[200..9200].iter().all(|level| (1000.0..10_000.0).contains(level)));
    assert!(x.values()[9200..10_200].iter().all(|&level| level < 1000.0));
}

#[test]
fn an_odd_number_is_found_wherever_it_stands_among_usual_ones() {
    let usual = || (0..200).map(|row| f64::from(row % 50 + row % 2 * 150)).collect::<Vec<_>>();
    for has_blanks in [false, true] {
        let mut training = usual();
        training.extend(has_blanks.then_some(f64::NAN));
        let encoder = lookups(&Column::numbers("x", training));
        let blank = (f64::NAN, (!has_blanks).then_some(Oddity::UnseenBlank));
        let cases = [blank, (100.0, Some(Oddity::InGap)), (-50.0, Some(Oddity::FarOut)), (205.0, None)];
        for (row, (value, oddity)) in (0..200).flat_map(|row| cases.map(|case| (row, case))) {
            let mut values = usual();
            values[row] = value;
            let new = Column::numbers("x", values);
            let expected = Vec::from_iter(oddity.map(|it| (row, it)));
            assert_eq!(encoder.features[0].oddities(&new, &all_rows(&new)), expected);
        }
    }
}

#[test]
fn a_time_gives_several_signals_and_one_blank_flag() {
    let mut seconds: Vec<f64> = (0..800).map(|day| 1.6e9 + 86_400.0 * f64::from(day)).collect();
    seconds[3] = f64::NAN;
    let encoder = lookups(&Column::times("when", seconds));
    let flags = encoder.features[0].transforms().filter(|input| matches!(input, Transform::Blank { .. }));
    assert!(encoder.features[0].signals.len() > 3 && encoder.is_valid());
    assert_eq!(flags.count(), 1);
}

fn verdicts(columns: Vec<Column>, vouched: bool) -> Vec<Option<Unusable>> {
    let rows = all_rows(&columns[0]);
    let candidate = |column| Candidate { column: std::borrow::Cow::Owned(column), vouched };
    screen(&columns.into_iter().map(candidate).collect::<Vec<_>>(), &rows)
}

#[test]
fn useless_columns_are_told_from_useful_ones() {
    let numbers = |name, value: fn(f64) -> f64| {
        Column::numbers(name, (0..60).map(f64::from).map(value).collect::<Vec<_>>())
    };
    let text = |name, cell: fn(usize) -> String| Column::text(name, (0..60).map(cell));
    let cases = [
        (numbers("empty", |_| f64::NAN), Some(Unusable::Empty)),
        (numbers("constant", |_| 3.0), Some(Unusable::Constant)),
        (numbers("instant", |row| row + 1.0), Some(Unusable::Id)),
        (numbers("customerId", |row| row * row), Some(Unusable::Id)),
        (numbers("store_id", |row| row % 5.0), None),
        (numbers("paid", |row| row * row), None),
        (numbers("year", |row| 1950.0 + row), None),
        (numbers("length", |row| row / 2.0), None),
        (text("code", |row| format!("A{row}")), Some(Unusable::Id)),
        (text("remark", |row| format!("the customer called {row} times")), Some(Unusable::FreeText)),
        (text("answer", |row| format!("I agree with statement {}", row % 4)), None),
        (text("Individual ID", |row| format!("N{}", row % 35)), Some(Unusable::Id)),
        (
            text("Comments", |row| format!("not enough blood in tube {}", row.min(2))),
            Some(Unusable::FreeText),
        ),
        (text("town", |row| format!("town {}", row % 25)), None),
    ];
    let (columns, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(verdicts(columns.clone(), false), expected);
    assert_eq!(verdicts(columns, true).iter().flatten().count(), 2, "only guesses can be overruled");
}

fn leak(columns: &[&Column], y: &[f64], is_class: bool) -> Option<String> {
    let rows = all_rows(columns[0]);
    let mut readings: Vec<Reading> = columns.iter().map(|_| Reading::Plain).collect();
    let encoder = Encoder::learn(
        columns,
        &mut readings,
        TrainingRows { rows: &rows, weights: None, style: InputStyle::Plain, raw: false, private: false },
    );
    let data = Data::numeric(
        encoder.encode(columns, &readings, &rows),
        Matrix::from_fn(y.len(), 1, |row, _| y[row] as f32),
    );
    leak_warning((&encoder, &[]), columns, &rows, &data, (0, "y", is_class))
}

#[test]
fn a_leak_is_found_and_a_merely_strong_column_is_not() {
    for seed in 0..10 {
        let (a, b) = (uniform(200, 2 * seed), uniform(200, 2 * seed + 1));
        let y: Vec<f64> = a.iter().zip(&b).map(|(a, b)| (6.0 * a + 2.0 * b).exp()).collect();
        let class: Vec<f64> = y.iter().map(|&y| f64::from(y > 50.0)).collect();
        let copy = Column::numbers("copy", y.iter().map(|y| -y.ln()).collect::<Vec<_>>());
        let verdict = Column::text("verdict", class.iter().map(f64::to_string));
        let (a, b) = (Column::numbers("a", a), Column::numbers("b", b));
        assert_eq!((leak(&[&a, &b], &y, false), leak(&[&a, &b], &class, true)), (None, None));
        assert!(leak(&[&a, &copy], &y, false).unwrap().starts_with("\"copy\" predicts"));
        assert!(leak(&[&a, &verdict], &class, true).unwrap().starts_with("\"verdict\" predicts"));
    }
}

#[test]
fn the_parts_of_a_total_are_a_leak() {
    let (a, b) = (uniform(50, 1), uniform(50, 2));
    let total = Column::numbers("total", a.iter().zip(&b).map(|(a, b)| a + b).collect::<Vec<_>>());
    let (a, b, other) =
        (Column::numbers("a", a), Column::numbers("b", b), Column::numbers("c", uniform(50, 3)));
    let warning = |columns: &[&Column], target| total_warning(columns, &all_rows(&a), target);
    assert!(warning(&[&a, &other, &b], &total).unwrap().contains("\"a\" plus \"b\""));
    assert!(warning(&[&b, &total], &a).unwrap().contains("\"total\" minus \"b\""));
    assert_eq!(warning(&[&a, &other], &total), None);
}

#[test]
fn repeated_rows_are_no_leak() {
    let repeated = |seed| uniform(25, seed).repeat(80);
    let (a, b) = (Column::numbers("a", repeated(1)), Column::numbers("b", repeated(2)));
    assert_eq!(leak(&[&a, &b], &repeated(3), false), None);
}
