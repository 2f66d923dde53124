//! Limits on time and memory are kept, or named.

use crate::support::*;

#[test]
fn every_method_says_when_the_time_was_too_short() {
    let folder = Folder::new();
    folder.write("shop.csv", shop(1000));
    for method in ["sample", "exact", "em", "vb", "bootstrap", "convex", "kernel"] {
        let model =
            folder.json(&format!("fit shop.csv --target sales --ignore grade --method {method} --time 1e-6"));
        assert_has(&model["warnings"].to_string(), &["--time cut the fit short"]);
    }
    folder.refuses("fit shop.csv --target sales --width 1500 --time 1", &["million links", "--time is 1"]);
}

#[test]
fn a_cap_that_does_not_bite_changes_no_prediction() {
    let folder = Folder::new();
    folder.write("shop.csv", shop(450));
    let predictions = |flags: &str| {
        let model =
            folder.json(&format!("fit shop.csv --target sales --ignore grade --effort quick {flags}"));
        assert!(!model["warnings"].to_string().contains("--time"));
        folder.run("predict shop.slab shop.csv --mean-only")
    };
    assert_eq!(predictions("--method kernel --time 1e6"), predictions("--method kernel"));
}

#[cfg(target_os = "linux")]
#[test]
fn too_little_memory_is_a_message() {
    let folder = Folder::with_shop();
    let with_kilobytes = |limit: usize, line: &str| {
        let script = format!("ulimit -d {limit}; exec \"$0\" {line} --threads 1");
        let mut shell = std::process::Command::new("sh");
        let done = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_slabnet")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        (done.status.code(), String::from_utf8(done.stderr).unwrap())
    };
    let (code, message) = with_kilobytes(300_000, "fit shop.csv --target sales --width 2000 -o wide.slab");
    assert_eq!(code, Some(2), "{message}");
    assert_has(&message, &["needs about", "GB of memory", "--width"]);
    folder.write("long.csv", "x,y\n".to_owned() + &"1,2\n".repeat(2_000_000));
    let (code, message) = with_kilobytes(20_000, "fit long.csv --target y");
    assert_eq!((code, message.lines().count()), (Some(1), 1), "{message}");
    assert_has(&message, &["out of memory"]);
}
