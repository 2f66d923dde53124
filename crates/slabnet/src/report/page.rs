//! The parts of a page. The template escapes all their text, and only a [`Drawing`] goes in as markup.

use askama::Template;

use super::drawing::Drawing;
use crate::{
    error::{Error, ErrorKind, Result},
    table::printable,
};

#[derive(Template)]
#[template(path = "report.html")]
pub(super) struct Page {
    pub title: String,
    pub byline: String,
    /// Alerts that come before all else.
    pub shortfalls: Vec<String>,
    pub lead: Vec<String>,
    pub alerts: Vec<String>,
    pub sections: Vec<Section>,
    pub version: &'static str,
}

impl Page {
    pub fn html(&self) -> Result<String> {
        let html = self.render().map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))?;
        Ok(html.lines().map(|line| printable(line).into_owned() + "\n").collect())
    }
}

pub(super) struct Section {
    pub heading: &'static str,
    pub parts: Vec<Part>,
}

pub(super) enum Part {
    Heading(String),
    Text(String),
    /// Small print.
    Note(String),
    Figures(Layout, Vec<Figure>),
    /// The header, and the rows.
    Table(Vec<String>, Vec<Vec<Cell>>),
}

impl Part {
    pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self::Table(header.iter().map(|&name| name.into()).collect(), rows.into_iter().collect())
    }
}

/// How many figures stand side by side on a wide screen.
pub(super) enum Layout {
    Single,
    Pairs,
    Panels,
}

impl Layout {
    fn class(&self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Pairs => "pairs",
            Self::Panels => "panels",
        }
    }
}

pub(super) struct Figure {
    title: String,
    caption: String,
    drawing: Drawing,
}

impl Figure {
    pub fn new(title: &str, caption: impl Into<String>, drawing: Drawing) -> Self {
        Self { title: title.into(), caption: caption.into(), drawing: drawing.described(title) }
    }
}

pub(super) struct Cell {
    text: String,
    bar: Option<Drawing>,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), bar: None }
    }

    /// `text` beside a bar that is this `share` full.
    pub fn bar(text: String, share: f64) -> Self {
        let mut bar = Drawing::new(100.0, 12.0);
        bar.rect("track", (0.0, 0.0), (100.0, 12.0), 1.0);
        bar.rect("solid", (0.0, 0.0), (100.0 * share.clamp(0.0, 1.0), 12.0), 1.0);
        Self { bar: Some(bar.described(&text)), text }
    }
}
