//! A scratch folder in which to run the command.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    sync::LazyLock,
};

use serde_json::Value;
use tempfile::TempDir;

/// A model of [`shop`]'s `sales`, fitted once.
static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.write("shop.csv", shop(150));
    folder.run("fit shop.csv --target sales --effort quick --ignore grade");
    folder.read("shop.slab")
});

/// Sales are 20 × size, plus 30 in the north, plus noise in ±5. The grade says whether they pass 120.
pub fn shop(rows: usize) -> String {
    let row = |row: usize| {
        let wobble = |step: f64| (row as f64 * step).fract();
        let (size, region) = (10.0 * wobble(0.618_034), ["north", "south", "west"][row % 3]);
        let sales = 20.0 * size + if region == "north" { 30.0 } else { 0.0 } + 10.0 * wobble(0.414_214) - 5.0;
        let grade = if sales > 120.0 { "=High" } else { "-1" };
        format!("{row:04},{size:.3},{region},{:.3},{grade},{sales:.2}\n", wobble(0.732_051))
    };
    "id,size,region,decoy,grade,sales\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `shop.csv` and its model `shop.slab`.
    pub fn with_shop() -> Self {
        let folder = Self::new();
        folder.write("shop.csv", shop(150));
        folder.write("shop.slab", &*MODEL);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of its files, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command with the arguments that spaces separate in `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slabnet"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command
    }

    /// Standard output and standard error of a run that must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(code), "{line}: {stderr}");
        (stdout, stderr)
    }

    /// Standard output of a run that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.exits(0, line).0
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Asserts that `line` exits with 2, prints no result, and says all of `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let (stdout, stderr) = self.exits(2, line);
        assert_eq!(stdout, "");
        assert_has(&stderr, words);
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in:\n{text}");
}

/// The cells of CSV that has no quotes.
pub fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}
