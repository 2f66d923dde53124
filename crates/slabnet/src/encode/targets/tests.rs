//! Choosing a family, and what each family refuses.

use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};
use slabnet_engine::base::random::{Random, random};

use super::{prepare::Prepared, *};
use crate::{options::FitOptions, table::Column};

fn prepared(table: &Table, flags: &[(&str, &str)]) -> Result<Prepared> {
    let mut options = FitOptions::new("y");
    flags.iter().try_for_each(|(name, value)| options.set(name, value))?;
    prepare(table, &(0..table.rows()).collect::<Vec<_>>(), None, None, &options, Noise::Learned)
}

fn of_numbers(y: &[f64]) -> Table {
    Table::new(vec![Column::numbers("y", y)]).unwrap()
}

/// The family for a target that `draw` makes from twelve standard normal inputs.
fn chosen(draw: impl Fn(&[f64], &mut Random) -> f64) -> Family {
    let random = &mut random(1, 0);
    let x: Vec<[f64; 12]> = (0..1500).map(|_| [(); 12].map(|()| random.sample(StandardNormal))).collect();
    let input =
        |at: usize| Column::numbers(format!("x{at}"), x.iter().map(|row| row[at]).collect::<Vec<_>>());
    let y = Column::numbers("y", x.iter().map(|row| draw(row, random)).collect::<Vec<_>>());
    prepared(&Table::new((0..11).map(input).chain([y]).collect()).unwrap(), &[]).unwrap().targets[0].family()
}

fn largest(x: &[f64]) -> f64 {
    (0..x.len()).max_by(|&a, &b| x[a].total_cmp(&x[b])).unwrap() as f64
}

#[test]
fn auto_tells_codes_from_amounts() {
    assert_eq!(chosen(|x, _| x[0].signum()), Family::Class);
    assert_eq!(chosen(|x, _| largest(&x[..10])), Family::Class);
    assert_eq!(chosen(|x, _| 100.0 * largest(&x[..7])), Family::Class);
    assert_eq!(chosen(|x, _| largest(&[x[0] + 1.5, x[1] + 0.5, x[2], x[3], x[4] - 0.5])), Family::Class);
    assert_eq!(chosen(|x, _| (1.0 + x[0]).round().clamp(0.0, 2.0)), Family::Class);
    assert_eq!(
        chosen(|x, _| [-0.84, -0.25, 0.25, 0.84].iter().filter(|&&cut| x[0] > cut).count() as f64),
        Family::Class
    );
    assert_eq!(chosen(|x, _| (5.5 + 0.5 * x[0] + 0.6 * x[11]).round()), Family::Normal);
    assert_eq!(chosen(|x, _| (5.0 + 2.5 * x[0]).round().clamp(1.0, 9.0)), Family::Normal);
}

#[test]
fn auto_finds_counts_and_skewed_amounts() {
    for log_mean in [-2.5, 0.0, 2.0] {
        let count = |x: &[f64], random: &mut Random| {
            random.sample(Poisson::new((log_mean + 0.4 * x[0]).exp()).unwrap())
        };
        assert_eq!(chosen(count), Family::Count);
    }
    assert_eq!(chosen(|x, _| (x[0] + x[11]).exp()), Family::Positive);
    assert_eq!(chosen(|x, _| if x[0] > 0.0 { 0.0 } else { x[11].exp() }), Family::ZeroHeavy);
    assert_eq!(chosen(|x, _| 0.5 * (2.0 + x[0]).floor().clamp(0.0, 4.0)), Family::Normal);
    assert_eq!(chosen(|x, _| 50.0 + x[0]), Family::Normal);
    assert_eq!(chosen(|x, _| (100.0 * x[0]).round().clamp(0.0, 100.0)), Family::Normal);
}

#[test]
fn auto_tells_money_in_whole_units_from_counts() {
    let spent = |x: &[f64]| (4.0 + x[0] + x[11]).exp().round();
    assert_eq!(chosen(|x, _| if x[1] > 0.7 { 0.0 } else { spent(x) }), Family::ZeroHeavy);
    assert_eq!(chosen(|x, _| (8.0 + x[0] + x[11]).exp().round()), Family::Positive);
    let family = |y: &dyn Fn(f64, f64) -> f64| {
        let random = &mut random(2, 0);
        let t: Vec<f64> = (0..2000).map(|_| random.random_range(-2.0..2.0_f64).exp()).collect();
        let y: Vec<f64> = t.iter().map(|&t| y(t, random.sample(StandardNormal)).round()).collect();
        let offsets: Vec<Offset> = t.iter().map(|&exposure| Offset { exposure, added: 0.0 }).collect();
        let options = FitOptions { exposure: Some("t".into()), ..FitOptions::new("y") };
        let rows: Vec<usize> = (0..2000).collect();
        prepare(&of_numbers(&y), &rows, None, Some(&offsets), &options, Noise::Learned).unwrap().targets[0]
            .family()
    };
    assert_eq!(family(&|_, z| if z < 1.5 { 0.0 } else { 300.0 * z * z }), Family::Tweedie);
    assert_eq!(family(&|t, z| 3000.0 * t * z.exp()), Family::Positive);
    assert_eq!(family(&|t, z| 0.3 * t * z.exp()), Family::Count);
    assert_eq!(family(&|t, z| 3000.0 * t * (0.1 * z).exp()), Family::Count);
}

#[test]
fn one_wild_value_does_not_change_the_family() {
    let family = |y: &[f64]| prepared(&of_numbers(y), &[]).unwrap().targets[0].family();
    let evenly = |value: fn(f64) -> f64| {
        (0..200).map(|row| value((f64::from(row) * 0.618).fract())).collect::<Vec<_>>()
    };
    let tables = [
        (evenly(|u| 1.0 + 20.0 * u), Family::Normal),
        (evenly(|u| (100.0 * u).floor()), Family::Normal),
        (evenly(|u| (-4.0 * (1.0 - u).ln()).floor()), Family::Count),
        (evenly(|u| (7.0 * u * u * u).exp()), Family::Positive),
        (evenly(f64::round), Family::Class),
    ];
    for (y, expected) in tables {
        assert_eq!(family(&y), expected);
        for wild in [3000.0, 999_999.0] {
            assert_eq!(family(&[&y[..], &[wild]].concat()), expected, "{wild}");
        }
    }
}

#[test]
fn a_target_named_as_a_number_is_never_classes() {
    let table = of_numbers(&[-1.0, 1.0].repeat(10));
    assert_eq!(prepared(&table, &[]).unwrap().targets[0].labels(), ["-1", "1"]);
    assert_eq!(prepared(&table, &[("number", "y")]).unwrap().targets[0].family(), Family::Normal);
}

#[test]
fn the_scale_and_offset_of_a_target_change_nothing() {
    let encoded = |scale: f64, offset: f64| {
        let y: Vec<f64> = (0..40).map(|row| offset + scale * f64::from(row * row % 23)).collect();
        let Prepared { y, targets, .. } = prepared(&of_numbers(&y), &[("family", "normal")]).unwrap();
        let Likelihood::Mixture { floor } = targets[0].likelihood else { panic!("{targets:?}") };
        [y.values(), &[floor]].concat()
    };
    for (scale, offset) in [(1e-12, 0.0), (1e200, 0.0), (1e-200, 0.0), (1.0, 1e12)] {
        assert!(encoded(scale, offset).iter().zip(encoded(1.0, 0.0)).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn labels_keep_their_spelling_and_are_found_under_another() {
    let table = |cells: &[&str]| Table::new(vec![Column::text("y", cells)]).unwrap();
    let written = table(&["Yes", "no", "10", "YES", "9"]);
    let Prepared { targets, warnings, .. } =
        prepared(&written.interpret(&Default::default()).unwrap(), &[]).unwrap();
    assert_eq!(targets[0].labels(), ["9", "10", "no", "Yes"]);
    assert!(warnings[0].contains("fewer than 5 rows"));
    let found = targets[0].observed(&table(&[" yes", "maybe", "9.0", ""])).unwrap();
    assert!(found[..3] == [3.0, 4.0, 0.0] && found[3].is_nan());
}

#[test]
fn a_refusal_names_the_row_or_the_flag() {
    let refusal = |y: &[f64], flags| prepared(&of_numbers(y), flags).err().unwrap().to_string();
    let cases = [
        (refusal(&[2.0, 2.0], &[]), "is constant"),
        (refusal(&[1.0, f64::INFINITY], &[]), "row 2"),
        (refusal(&[1.0, 2.5], &[("family", "count")]), "row 2: column \"y\" is 2.5"),
        (refusal(&[0.0, 2.5], &[("family", "positive")]), "use zero-heavy"),
        (refusal(&[1.0, 0.0, -1.0], &[("family", "zero-heavy")]), "row 3"),
        (refusal(&[1.0, 2.0], &[("family", "count"), ("noise", "1")]), "--noise"),
        (refusal(&[1.0, 2.0], &[("family", "normal"), ("exposure", "t")]), "--exposure"),
        (refusal(&(0..30).map(f64::from).collect::<Vec<_>>(), &[("family", "class")]), "too many"),
    ];
    for (message, part) in cases {
        assert!(message.contains(part), "{message}");
    }
}
