//! Standard output is written in place, and a signal leaves no draft.

use std::{
    fs::File,
    io::Write,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
};

use crate::support::*;

#[test]
fn a_redirected_stream_keeps_what_it_held() {
    let folder = Folder::with_shop();
    let expected = folder.run("predict shop.slab shop.csv");
    for name in ["/dev/stdout", "/dev/fd/1", "-"] {
        let mut log = File::create(folder.path("log")).unwrap();
        log.write_all(b"before\n").unwrap();
        let mut command = folder.command(&format!("predict shop.slab shop.csv -o {name}"));
        assert!(command.stdout(log.try_clone().unwrap()).status().unwrap().success());
        log.write_all(b"after\n").unwrap();
        assert_eq!(folder.read("log"), format!("before\n{expected}after\n").as_bytes());
    }
}

#[test]
fn a_model_on_standard_output_is_alone_there() {
    let folder = Folder::with_shop();
    let fit = "fit shop.csv --target sales --effort quick --ignore grade -o -";
    assert!(folder.command(fit).output().unwrap().stdout == folder.read("shop.slab"));
    assert_eq!(folder.files(), ["shop.csv", "shop.slab"]);
    folder.refuses(&format!("{fit} --json"), &["--json", "file"]);
}

#[test]
fn a_signal_in_mid_output_leaves_the_folder_as_it_was() {
    let folder = Folder::with_shop();
    folder.write("out.csv", "earlier");
    for signal in ["TERM", "HUP", "KILL", "INT"] {
        let mut command = folder.command("predict shop.slab - --mean-only -o out.csv");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The pipe holds much less than this, so the first batches are written when it returns.
        let mut input = child.stdin.take().unwrap();
        input.write_all(shop(20_000).as_bytes()).unwrap();
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        // Under nohup the hang-up is ignored, and the command then waits for the rest.
        let _ = input.write_all(b"broken\n1\n");
        drop(input);
        let status = child.wait().unwrap();
        assert!(signal == "HUP" || status.signal().is_some(), "{status}");
        assert_eq!(folder.files(), ["out.csv", "shop.csv", "shop.slab"]);
        assert_eq!(folder.read("out.csv"), b"earlier");
    }
}
