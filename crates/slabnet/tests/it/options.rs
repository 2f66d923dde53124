//! Setting and checking the options of a fit.

use slabnet::{Depth, FitOptions, Result, Width};

use crate::support::assert_refused;

fn checked(settings: &[(&str, &str)]) -> Result<FitOptions> {
    let mut options = FitOptions::new("y");
    settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
    options.check().map(|()| options)
}

#[test]
fn every_field_can_be_set_by_its_name() {
    let fields = serde_json::to_value(FitOptions::default()).unwrap();
    for name in fields.as_object().unwrap().keys() {
        let error = FitOptions::default().set(name, "1").err().map(|error| error.to_string());
        assert!(!error.unwrap_or_default().contains("no option"), "{name}");
    }
    let mut options = FitOptions::default();
    for (name, value) in [("--link-penalty", "2.5"), ("depth", "Theory"), ("width", "7"), ("raw", "True")] {
        options.set(name, value).unwrap();
    }
    assert_eq!(
        (options.link_penalty, options.depth, options.width),
        (Some(2.5), Some(Depth::Theory), Some(Width::Units(7)))
    );
    assert!(options.raw);
    assert_eq!(
        serde_json::from_value::<FitOptions>(serde_json::to_value(&options).unwrap()).unwrap(),
        options
    );
}

#[test]
fn a_misspelling_gets_the_nearest_names() {
    assert_refused(checked(&[("efort", "quick")]), &["\"efort\"", "\"effort\""]);
    assert_refused(checked(&[("effort", "thorogh")]), &["--effort", "\"thorough\""]);
    assert_refused(checked(&[("depth", "deep")]), &["--depth", "theory"]);
}

#[test]
fn a_value_out_of_range_is_refused_with_the_range() {
    assert_refused(FitOptions::default().check(), &["--target"]);
    assert_refused(checked(&[("width", "0")]), &["--width", "from 1 to", "not 0"]);
    assert_refused(checked(&[("seed", "-1")]), &["--seed", "whole number"]);
    assert_refused(checked(&[("family", "Poisson")]), &["--family", "use \"count\""]);
    for flag in ["time", "noise", "threads"] {
        assert_refused(checked(&[(flag, "0")]), &[flag, "above 0"]);
    }
    for value in ["nan", "inf", "-2"] {
        assert_refused(checked(&[("time", value)]), &["--time", "above 0"]);
    }
}

#[test]
fn senseless_combinations_are_refused_with_the_reason() {
    assert_refused(checked(&[("penalty", "0.1")]), &["--penalty", "no meaning for --method sample"]);
    assert_refused(checked(&[("noise", "1"), ("family", "class")]), &["--noise", "--family class"]);
    assert_refused(checked(&[("links", "20")]), &["--links", "--prior paper"]);
    assert_refused(
        checked(&[("prior", "paper"), ("method", "sample")]),
        &["--prior paper", "--method exact"],
    );
    assert_refused(checked(&[("prior", "paper"), ("links", "20"), ("link-penalty", "1")]), &["not both"]);
    assert!(checked(&[("prior", "paper"), ("links", "20")]).is_ok());
}
