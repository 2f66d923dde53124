//! Ctrl-C.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
};

use crate::support::*;

#[test]
fn ctrl_c_saves_the_draws_so_far() {
    let folder = Folder::new();
    folder.write("shop.csv", shop(3000));
    let mut command = folder.command("fit shop.csv --target sales --effort thorough --threads 1");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let is_under_way = |line: String| ["scouting", "fitting", "burning in", "sampling"].contains(&&*line);
    assert!(remarks.any(is_under_way));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_has(&remarks.collect::<String>(), &["saved in shop.slab"]);
    // A shell goes on with its loop after a command that only exits with 130.
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(folder.files(), ["shop.csv", "shop.slab"]);
    assert_has(&folder.json("inspect shop.slab")["warnings"].to_string(), &["interrupted"]);
}
