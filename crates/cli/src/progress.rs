//! Showing how far a fit has come: a bar on a terminal, and one line per stage elsewhere.

use std::{
    io::{self, Write},
    ops::ControlFlow,
};

use indicatif::{ProgressBar, ProgressStyle};
use slabnet::{Progress, Stage};

use crate::{interrupt, output};

const STEPS: f64 = 1000.0;

/// Watches a fit. It shows progress, notices and warnings, and passes Ctrl-C on.
pub struct Display {
    bar: ProgressBar,
    stages: Vec<Stage>,
    /// Cross-validation says the same things in every fold.
    said: Vec<String>,
}

impl Display {
    pub fn new() -> Self {
        interrupt::defer();
        let style = ProgressStyle::with_template("{msg:10} [{bar:36}] {percent:>3}%  {elapsed}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { bar: ProgressBar::new(STEPS as u64).with_style(style), stages: Vec::new(), said: Vec::new() }
    }

    pub fn update(&mut self, progress: &Progress) -> ControlFlow<()> {
        progress.notices.iter().for_each(|text| self.say_once(text, output::note));
        progress.warnings.iter().for_each(|text| self.say_once(text, output::warn));
        if !self.bar.is_hidden() {
            self.bar.set_message(if interrupt::pressed() { "stopping" } else { progress.stage.name() });
            self.bar.set_position((progress.done * STEPS) as u64);
        } else if !self.stages.contains(&progress.stage) {
            self.stages.push(progress.stage);
            let _ = writeln!(io::stderr(), "{}", progress.stage);
        }
        if interrupt::pressed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn say_once(&mut self, text: &String, say: fn(&str)) {
        if !self.said.contains(text) {
            self.bar.suspend(|| say(text));
            self.said.push(text.clone());
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
