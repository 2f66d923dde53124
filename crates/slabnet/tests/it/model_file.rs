//! The model file: round trips, damage, and a file of version 1 that must load for ever.

use std::{env, fs, path::Path};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use slabnet::{Column, ErrorKind, Model, PredictOptions, Table};

use crate::support::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.slab");

/// A table with every kind of input.
fn fixture_table() -> Table {
    let table = simulate(60, 1);
    let mut a = numbers(&table, "a");
    a[5] = f64::NAN;
    let days: Vec<f64> = (0..60).map(|row| 1.7e9 + 86_400.0 * f64::from(row % 5)).collect();
    let answer = Column::text("answer", (0..60).map(|row| ["no", "yes"][row % 2]));
    with(&table, [Column::numbers("a", a), Column::times("when", days), answer])
}

fn figures(model: &Model) -> Vec<f64> {
    let rows = fixture_table().select_rows(&[0, 1, 5]);
    let predicted = model.predict(&rows, &PredictOptions::default()).unwrap().numbers.remove(0);
    [predicted.mean, predicted.lower, predicted.upper, predicted.sd_model].concat()
}

/// Puts the checksum right after an edit, so that the checks behind it are reached.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
    bytes
}

#[test]
fn a_file_of_version_1_predicts_as_it_always_did() {
    let expected = Path::new(FIXTURE).with_extension("json");
    let expected: Vec<f64> = serde_json::from_slice(&fs::read(expected).unwrap()).unwrap();
    assert!(rmse(&figures(&Model::load(FIXTURE).unwrap()), &expected) < 1e-4);
}

#[test]
fn a_saved_model_is_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.slab");
    MODEL.save(&path).unwrap();
    let loaded = Model::load(&path).unwrap();
    assert!(loaded.to_bytes().unwrap() == fs::read(&path).unwrap());
    let options = PredictOptions::default();
    assert_eq!(loaded.predict(&TABLE, &options).unwrap(), MODEL.predict(&TABLE, &options).unwrap());
    assert_eq!(loaded.columns(), MODEL.columns());
}

#[test]
fn the_error_says_what_is_wrong_with_a_file() {
    let bytes = MODEL.to_bytes().unwrap();
    for length in [0, 5, 8, 20, 500, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(Model::from_bytes(&bytes[..length]), &["truncated"]);
    }
    for place in [7, 8, 300, bytes.len() / 2, bytes.len() - 1] {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        assert_refused(Model::from_bytes(&damaged), &["corrupt"]);
    }
    assert_refused(Model::from_bytes(&[&bytes[..], b"\n"].concat()), &["corrupt"]);
    assert_refused(Model::from_bytes(b"a,b,c,d,e\n1,2,3,4,5\n"), &["not a slabnet model"]);
    let key = br#"version\":3"#;
    let mut newer = bytes.clone();
    newer[bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() - 1] = b'4';
    assert_refused(Model::from_bytes(&newer), &["version 4", "newer"]);
}

#[test]
fn a_whole_file_with_a_name_that_is_unknown_here_is_called_newer() {
    let bytes = MODEL.to_bytes().unwrap();
    for name in ["effort", "quick", "fingerprint", "calibrated", "unseen"] {
        let (mut edited, quoted) = (bytes.clone(), format!("\"{name}\\\""));
        let place = bytes.windows(quoted.len()).position(|window| window == quoted.as_bytes()).unwrap();
        edited[place + 1] = b'z';
        assert_refused(Model::from_bytes(&edited), &["corrupt"]);
        assert_refused(Model::from_bytes(&resealed(edited)), &["newer", &format!("z{}", &name[1..])]);
    }
}

#[test]
fn no_edit_makes_the_loader_or_a_loaded_model_panic() {
    let bytes = fs::read(FIXTURE).unwrap();
    let header = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let digits: Vec<usize> = (8..header).filter(|&place| bytes[place].is_ascii_digit()).collect();
    let rows = fixture_table().select_rows(&[0, 5]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let rounds = env::var("SLABNET_FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let mut loaded = 0;
    for round in 0..rounds {
        let mut edited = bytes.clone();
        match round % 4 {
            0 => edited[random.random_range(0..header)] = random.random(),
            1 => {
                edited[digits[random.random_range(0..digits.len())]] =
                    b"0123456789-e"[random.random_range(0..12)]
            }
            _ => {
                let word = [0, 1, 2, 77, 1 << 31, u32::MAX, f32::MAX.to_bits()][random.random_range(0..7)];
                let place = header + 4 * random.random_range(0..(bytes.len() - header) / 4);
                edited[place..place + 4].copy_from_slice(&word.to_le_bytes());
            }
        }
        let outcome = Model::from_bytes(&resealed(edited)).and_then(|model| {
            loaded += 1;
            drop((model.summary(), model.columns()));
            model.predict(&rows, &PredictOptions::default())
        });
        if let Err(error) = outcome {
            assert_eq!(error.kind(), ErrorKind::Input, "round {round}: {error}");
        }
    }
    assert!(loaded > rounds / 10 && loaded < rounds * 9 / 10, "{loaded} of {rounds} edits loaded");
}
