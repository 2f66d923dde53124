//! The paper's prior, the exact sampler, `theory` and the diagnostics.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, cells, shop};

const FIT: &str = "fit shop.csv --target sales --ignore grade --effort quick";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("shop.csv", shop(120));
    folder
}

fn number(summary: &Value, path: &str) -> f64 {
    summary.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in {summary}"))
}

#[test]
fn the_paper_prior_learns_and_shows_its_width_and_sparsity() {
    let folder = folder();
    let summary = folder.json(&format!("{FIT} --prior paper"));
    assert_eq!(summary["method"], "exact");
    // The noise alone has a standard deviation of 2.9, and the target one of 60.
    assert!(number(&summary, "/held_out/model/rmse") < 4.5);
    assert_eq!(summary["sparsity_posterior"]["mean"], summary["links_mean"]);
    assert_eq!(summary["width_posterior"]["median"], 1);
    assert_has(&folder.run("inspect shop.slab"), &["width N", "sparsity s", "R-hat"]);
}

#[test]
fn the_width_grows_to_hold_a_slope_that_twelve_units_cannot() {
    let folder = Folder::new();
    let line = |row: u32| format!("{},{}\n", f64::from(row) / 200.0, f64::from(row) * 0.15);
    folder.write("steep.csv", "x,y\n".to_owned() + &(0..200).map(line).collect::<String>());
    let summary =
        folder.json("fit steep.csv --target y --effort quick --prior paper --raw --noise 1 --depth 1");
    // Each unit adds at most 1 to the slope, which is 30. With N = 1 the error is above 5.
    assert!(number(&summary, "/width_posterior/median") >= 3.0);
    assert!(number(&summary, "/held_out/model/rmse") < 2.0);
}

#[test]
fn a_fixed_width_and_sparsity_hold_in_every_draw_at_the_depth_of_the_theory() {
    let summary =
        folder().json(&format!("{FIT} --prior paper --depth theory --width-multiplier 2 --links 200"));
    assert_eq!(summary["width_posterior"]["probabilities"], json!({"2": 1.0}));
    assert_eq!(summary["sparsity_posterior"]["probabilities"], json!({"200": 1.0}));
    assert!(number(&summary, "/depth") > 40.0);
    assert!(number(&summary, "/held_out/model/rmse") < 8.0);
}

#[test]
fn with_overwhelming_noise_the_posterior_is_the_prior() {
    let summary =
        folder().json(&format!("{FIT} --prior paper --raw --noise 1e9 --link-penalty 0.5 --width-rate 3"));
    // 120 nearly independent draws give standard errors of 0.18 and 0.15.
    assert!((number(&summary, "/links_mean") - 1.0 / 0.5_f64.exp_m1()).abs() < 0.8);
    assert!((number(&summary, "/width_posterior/mean") + 3.0 / (-3.0_f64).exp_m1()).abs() < 0.7);
}

#[test]
fn the_bound_clips_predictions() {
    let folder = folder();
    let (_, remarks) = folder.exits(0, &format!("{FIT} --prior paper --raw --noise 1 --bound 0.5"));
    assert_has(&remarks, &["beyond --bound", "without --raw"]);
    let predictions = folder.run("predict shop.slab shop.csv");
    assert!(cells(&predictions)[1..].iter().all(|row| row[0].parse::<f64>().unwrap().abs() <= 0.5));
}

#[test]
fn the_exact_sampler_fits_the_default_prior_at_any_thread_count() {
    let folder = folder();
    let summary = folder.json(&format!("{FIT} --method exact --width 6 --threads 1"));
    assert!(number(&summary, "/held_out/model/rmse") < 4.5);
    assert_eq!(summary["sparsity_posterior"], Value::Null);
    folder.run(&format!("{FIT} --method exact --width 6 --threads 3 --out again.slab"));
    assert!(folder.read("shop.slab") == folder.read("again.slab"));
}

#[test]
fn impossible_settings_are_refused() {
    let folder = folder();
    for (flags, words) in [
        ("--width 2 --links 500", "more than the"),
        ("--width-multiplier 100000 --depth 400", "the limit is"),
        ("--width-multiplier 100 --link-penalty 0", "raise it to"),
        ("--width-rate 1e9", "at most 1000"),
        ("--family positive --bound 3", "--family normal"),
    ] {
        folder.refuses(&format!("{FIT} --prior paper {flags}"), &[words]);
    }
}

#[test]
fn a_sound_fit_has_diagnostics_and_no_warning_about_its_chains() {
    let summary = Folder::with_shop().json("inspect shop.slab");
    assert!(number(&summary, "/diagnostics/r_hat") <= number(&summary, "/diagnostics/r_hat_max"));
    assert!(number(&summary, "/diagnostics/prediction_error") < 2.0);
    assert!(!summary["warnings"].to_string().contains("chains"));
}

#[test]
fn theory_prints_figures_of_any_size() {
    let folder = Folder::new();
    let small = folder.json("theory --rows 10000 --columns 2 --smoothness 1 --constant 2 --delta 1.5");
    assert_eq!(
        [&small["depth"], &small["width_multiplier"], &small["width_multiplier_ceiling"]],
        [44, 20, 16966]
    );
    let wide = folder.json("theory --rows 1000000 --columns 5000 --smoothness 9");
    assert!(wide["links"].as_str().unwrap().ends_with("e10016"), "{wide}");
    assert_has(
        &folder.run("theory --rows 100 --columns 3 --smoothness 2"),
        &["L*", "N*", "s*", "N_n", "s_n"],
    );
    folder.refuses("theory --rows 1 --columns 2 --smoothness 1", &["--rows"]);
    folder.refuses("theory --rows 10 --columns 2 --smoothness -1", &["--smoothness"]);
    folder.refuses("theory --rows 10 --columns 2 --smoothness 1 --delta 1", &["--delta"]);
}
