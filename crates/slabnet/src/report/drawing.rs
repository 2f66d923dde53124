//! Inline SVG. Text gets in only through escaping, and styles are classes of the page's style sheet.

use std::fmt;

use askama::filters::{Html, escape};

/// Across and down.
pub(super) type Spot = (f64, f64);

/// About how wide a character is.
const CHARACTER: f64 = 6.3;

pub(super) struct Drawing {
    size: Spot,
    /// For those who cannot see it.
    description: String,
    shapes: String,
}

impl Drawing {
    pub fn new(width: f64, height: f64) -> Self {
        Self { size: (width, height), description: String::new(), shapes: String::new() }
    }

    pub fn described(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Straight lines through `spots`, which the class strokes or fills.
    pub fn path(&mut self, class: &'static str, spots: impl IntoIterator<Item = Spot>) {
        let spots = spots.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        let points: Vec<String> = spots.map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.shapes += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.join(" "));
    }

    /// A curve that leaves and arrives level.
    pub fn link(&mut self, class: &'static str, (x0, y0): Spot, (x1, y1): Spot, width: f64) {
        let middle = (x0 + x1) / 2.0;
        let curve = format!("M{x0:.1} {y0:.1}C{middle:.1} {y0:.1} {middle:.1} {y1:.1} {x1:.1} {y1:.1}");
        self.shapes += &format!(r#"<path class="{class}" stroke-width="{width:.2}" d="{curve}"/>"#);
    }

    pub fn dot(&mut self, class: &'static str, (x, y): Spot, radius: f64) {
        if x.is_finite() && y.is_finite() {
            self.shapes += &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius:.1}"/>"#);
        }
    }

    /// The rectangle between two corners.
    pub fn rect(&mut self, class: &'static str, one: Spot, other: Spot, opacity: f64) {
        let (x, y) = (one.0.min(other.0), one.1.min(other.1));
        let (width, height) = ((one.0 - other.0).abs(), (one.1 - other.1).abs());
        let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        self.shapes += &format!(r#"<rect class="{class}" {place} fill-opacity="{opacity:.2}"/>"#);
    }

    /// `text`, centred on the height of its spot. What does not fit in `room` shows when the pointer rests on it.
    pub fn label(&mut self, class: &'static str, (x, y): Spot, text: &str, room: f64) {
        let content = fitted(text, room);
        self.shapes += &format!(r#"<text class="{class}" x="{x:.1}" y="{:.1}">{content}</text>"#, y + 4.0);
    }

    /// The same, reading upwards.
    pub fn upright_label(&mut self, class: &'static str, (x, y): Spot, text: &str, room: f64) {
        let turn = format!("translate({:.1} {y:.1})rotate(-90)", x + 4.0);
        self.shapes += &format!(r#"<text class="{class}" transform="{turn}">{}</text>"#, fitted(text, room));
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((width, height), description) = (self.size, escaped(&self.description));
        write!(f, r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="{description}">"#)?;
        write!(f, "{}</svg>", self.shapes)
    }
}

/// About how wide `text` is.
pub(super) fn width(text: &str) -> f64 {
    // From here on come the scripts whose characters are square.
    const WIDE: char = '\u{2e80}';
    text.chars().map(|c| if c >= WIDE { 2.0 * CHARACTER } else { CHARACTER }).sum()
}

fn fitted(text: &str, room: f64) -> String {
    if width(text) <= room + 0.1 {
        return escaped(text);
    }
    let ends = text.char_indices().map(|(end, _)| end);
    let end = ends.take_while(|&end| width(&text[..end]) + CHARACTER <= room).last().unwrap_or(0);
    format!("{}…<title>{}</title>", escaped(&text[..end]), escaped(text))
}

fn escaped(text: &str) -> String {
    let Ok(safe) = escape(text, Html);
    safe.0.to_string()
}
