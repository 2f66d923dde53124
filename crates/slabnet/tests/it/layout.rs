//! Imports point down the lists of `docs/architecture.md`, and no folders import each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

const LIBRARY: [&str; 8] = ["report", "answers", "fit", "store", "model", "metrics", "encode", "options"];
const ENGINE: [&str; 8] =
    ["refine", "methods", "train", "posterior", "prior", "likelihood", "network", "base"];
const TABLES: [&str; 6] = ["write", "read", "parse", "frame", "cell", "base"];
/// The library's names for modules of the tables' crate, which lies below all of its own.
const BORROWED: [&str; 3] = ["table", "error", "words"];

type Module = Vec<String>;

/// Each module of a crate, with its code less comments and tests.
fn modules(folder: &Path, module: Module, found: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [&module[..], &[name.to_owned()]].concat();
        if name == "tests" {
            continue;
        } else if path.is_dir() {
            modules(&path, child, found);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code =
                code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            found.insert(if ["mod", "lib"].contains(&name) { module.clone() } else { child }, code);
        }
    }
}

fn read(name: &str) -> BTreeMap<Module, String> {
    let (folder, mut found): (PathBuf, _) =
        ([env!("CARGO_MANIFEST_DIR"), "..", name, "src"].iter().collect(), BTreeMap::new());
    modules(&folder, Vec::new(), &mut found);
    found
}

/// The paths that the tree at the start of `text` spells out under `path`, and the text after it.
fn expand<'a>(text: &'a str, mut path: Module, found: &mut Vec<Module>) -> &'a str {
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            let after = expand(rest.trim_start(), path.clone(), found);
            rest = after[after.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    match word {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        _ => path.push(word.to_owned()),
    }
    match rest.strip_prefix("::") {
        Some(rest) => expand(rest, path, found),
        None => {
            found.push(path);
            rest
        }
    }
}

/// Every path from `crate` or `super` in the `code` of `module`.
fn imports(module: &Module, code: &str) -> Vec<Module> {
    let mut found = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if !code[..start].ends_with("::") {
            expand(&code[start..], module.clone(), &mut found);
        }
    }
    found
}

/// What is wrong with the imports among `modules`, whose top folders are in this `order`.
fn faults(modules: &BTreeMap<Module, String>, order: &[&str]) -> BTreeSet<String> {
    let is_folder =
        |module: &[String]| modules.keys().any(|it| it.len() > module.len() && it.starts_with(module));
    let rank = |name: &str| order.iter().position(|&folder| folder == name).unwrap_or(order.len());
    let (mut faults, mut edges) = (BTreeSet::new(), BTreeSet::new());
    for (from, code) in modules.iter().filter(|(module, _)| !module.is_empty()) {
        for to in imports(from, code).into_iter().filter(|to| !BORROWED.contains(&&*to[0])) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            if !modules.contains_key(&to[..1]) {
                faults.insert(format!(
                    "{} takes {} from the root, not from its module",
                    from.join("/"),
                    to[0]
                ));
            } else if rank(&to[0]) < rank(&from[0]) && is_folder(&from[..1]) {
                faults.insert(format!("{} imports {}, which is above it", from.join("/"), to[0]));
            } else if shared < from.len().min(to.len()) {
                edges.insert((from[..=shared].to_vec(), to[..=shared].to_vec()));
            }
        }
    }
    for folder in modules.keys().filter(|module| !module.is_empty() && is_folder(module)) {
        let mut reached = BTreeSet::new();
        while let Some((_, to)) = edges
            .iter()
            .find(|(from, to)| (from == folder || reached.contains(from)) && !reached.contains(to))
        {
            reached.insert(to);
        }
        if reached.contains(folder) {
            let back = edges.iter().filter(|(from, to)| to == folder && reached.contains(from));
            faults.extend(
                back.map(|(from, _)| format!("{} is in a cycle with {}", folder.join("/"), from.join("/"))),
            );
        }
    }
    faults
}

#[test]
fn imports_point_down() {
    let crates = [("slabnet", &LIBRARY[..]), ("engine", &ENGINE), ("table", &TABLES)];
    let faults = crates.map(|(name, order)| (name, faults(&read(name), order)));
    assert!(faults.iter().all(|(_, faults)| faults.is_empty()), "{faults:#?}");
}

#[test]
fn each_kind_of_fault_is_found() {
    let modules = [
        ("high", "use crate::{low::{a::A, b}, Root};"),
        ("high/x", ""),
        ("low", ""),
        ("low/a", "use super::b::B;"),
        ("low/a/x", "fn f() { crate::high::f() }"),
        ("low/b", "use super::{a::{self as other, x}, Thing};"),
    ];
    let modules = modules.map(|(path, code)| (path.split('/').map(String::from).collect(), code.into()));
    let expected = [
        "high takes Root from the root, not from its module",
        "low/a is in a cycle with low/b",
        "low/a/x imports high, which is above it",
    ];
    assert_eq!(faults(&modules.into(), &["high", "low"]), expected.map(String::from).into());
}

#[test]
fn a_model_has_its_methods_in_one_block_for_each_folder() {
    let blocks = read("slabnet")
        .into_iter()
        .flat_map(|(module, code)| vec![module.join("/"); code.matches("impl Model {").count()]);
    assert_eq!(blocks.collect::<Vec<_>>(), ["answers", "fit", "model", "report", "store"]);
}
