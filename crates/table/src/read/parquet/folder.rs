//! A folder of Parquet parts as one table, as Spark, Dask and pandas write it.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    vec,
};

use percent_encoding::percent_decode_str;

use crate::{
    base::{Error, Result, printable},
    parse::options::ReadOptions,
    read::record::{Declared, Framing, Opened, Record, RowSource},
};

/// What such programs call a blank in the name of a folder.
const BLANK: &str = "__HIVE_DEFAULT_PARTITION__";

/// The parts are read in the order of their paths. A folder such as `year=2024` gives a column of categories.
pub(in crate::read) fn open_folder(root: &Path, options: &ReadOptions) -> Result<Opened> {
    let place = printable(&root.to_string_lossy()).into_owned();
    let mut paths = Vec::new();
    add_files(root, &mut paths).map_err(|cause| Error::io("read", root, &cause))?;
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    let other = paths.iter().find(|path| is_other(path));
    if paths.is_empty() || other.is_some() {
        let fault = other.map_or("it is empty".into(), |path| format!("{path:?} is not Parquet"));
        let message = format!(
            "a folder is read only if it holds the Parquet parts of one table, and {fault}; name one file"
        );
        return Err(Error::input(message).within(place));
    }
    let mut paths = paths.into_iter();
    let (first, names) = Part::open(root, &paths.next().unwrap_or_default(), options)?;
    let (notices, mut declared) = (first.file.notices.clone(), first.file.declared.clone());
    declared.resize(names.len(), Declared { is_categories: true, ..Declared::default() });
    let (root, options) = (root.to_owned(), options.clone());
    let parts = Parts { root, paths, options, names: names.clone(), current: first, line: 0 };
    Ok(Opened { notices, declared, ..Opened::new(parts, Framing::Named(names), &place) })
}

/// Names that start with `_` or `.` are the writer's own records.
fn add_files(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(['_', '.']) {
            continue;
        } else if entry.file_type()?.is_dir() {
            add_files(&entry.path(), paths)?;
        } else {
            paths.push(entry.path());
        }
    }
    Ok(())
}

/// Whether `path` is plainly not Parquet. One that cannot be opened gets its own error later.
fn is_other(path: &Path) -> bool {
    let starts_otherwise = |file: File| !io::read_to_string(file.take(4)).is_ok_and(|start| start == "PAR1");
    !path.is_file() || File::open(path).is_ok_and(starts_otherwise)
}

struct Part {
    file: Opened,
    /// The cells that its path adds to each row.
    keys: Vec<String>,
    /// Where its rows have each of the table's columns, if not in the same order.
    order: Option<Vec<usize>>,
}

impl Part {
    /// The part, and the names of its columns.
    fn open(root: &Path, path: &Path, options: &ReadOptions) -> Result<(Self, Vec<String>)> {
        let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
        let file = super::open(file, &printable(&path.to_string_lossy()), options)?;
        let mut names = if let Framing::Named(names) = &file.framing { names.clone() } else { Vec::new() };
        let mut keys = Vec::new();
        for folder in path.strip_prefix(root).ok().and_then(Path::parent).into_iter().flatten() {
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            if let Some((name, value)) = folder.to_str().and_then(|folder| folder.split_once('='))
                && !names.contains(&decoded(name))
            {
                names.push(decoded(name));
                keys.push(if value == BLANK { String::new() } else { decoded(value) });
            }
        }
        Ok((Self { file, keys, order: None }, names))
    }
}

struct Parts {
    root: PathBuf,
    paths: vec::IntoIter<PathBuf>,
    options: ReadOptions,
    names: Vec<String>,
    current: Part,
    line: usize,
}

impl RowSource for Parts {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while !self.current.file.source.read(record)? {
            let Some(path) = self.paths.next() else { return Ok(false) };
            let (mut part, names) = Part::open(&self.root, &path, &self.options)?;
            if names != self.names {
                let mut all = names.iter().chain(&self.names);
                if let Some(name) = all.find(|name| !names.contains(name) || !self.names.contains(name)) {
                    let message = format!(
                        "column {name:?} is in only some of the parts; save them with the same columns"
                    );
                    return Err(Error::input(message).within(&part.file.place).with_column(name));
                }
                part.order = self.names.iter().map(|name| names.iter().position(|it| it == name)).collect();
            }
            self.current = part;
        }
        self.current.keys.iter().for_each(|key| record.push_text(key));
        if let Some(order) = &self.current.order {
            record.slots = order.iter().map(|&at| record.slots[at]).collect();
        }
        self.line += 1;
        record.line = self.line;
        Ok(true)
    }
}
