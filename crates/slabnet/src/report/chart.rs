//! A drawing with two axes.

use super::{
    drawing::{Drawing, Spot, width},
    wording::tick,
};

pub(super) const WIDTH: f64 = 320.0;

/// The ends of an axis, its labelled places and its title.
pub(super) struct Axis {
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
    title: String,
}

impl Axis {
    /// One that holds all of `values`, with round numbers for ticks.
    pub fn over(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::with_least_step(title, values, 0.0)
    }

    /// The same with ticks at whole numbers only.
    pub fn counting(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::with_least_step(title, values, 1.0)
    }

    fn with_least_step(title: &str, values: impl IntoIterator<Item = f64>, least: f64) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) =
            finite.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let margin = if high > low { (high - low) / 40.0 } else { (high.abs() / 100.0).max(1.0) };
        let (low, high) = (low - margin, high + margin);
        let ticks = |most: f64| {
            let power = 10_f64.powf(((high - low) / most).log10().floor());
            let step = [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|it| it * most >= high - low);
            let step = step.unwrap_or(10.0 * power).max(least);
            let places = (0..=most as usize).map(|count| ((low / step).ceil() + count as f64) * step);
            places.filter(|&place| place <= high).map(|place| (place, tick(place, step))).collect::<Vec<_>>()
        };
        let fits = |ticks: &Vec<(f64, String)>| {
            ticks.iter().map(|it| width(&it.1) + 10.0).sum::<f64>() < 0.8 * WIDTH
        };
        let ticks = Some(ticks(6.5)).filter(fits).unwrap_or_else(|| ticks(3.5));
        Self { low, high, ticks, title: title.into() }
    }

    /// From 0% to 100%.
    pub fn percent(title: &str) -> Self {
        let ticks = (0..=4).map(|step| (f64::from(step) / 4.0, format!("{}%", 25 * step))).collect();
        Self { low: 0.0, high: 1.0, ticks, title: title.into() }
    }

    pub fn with_ticks(self, ticks: Vec<(f64, String)>) -> Self {
        Self { ticks, ..self }
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.low, self.high]
    }
}

pub(super) struct Chart {
    pub drawing: Drawing,
    /// For each axis, its ends in the data and in the drawing.
    scales: [([f64; 2], [f64; 2]); 2],
}

impl Chart {
    /// Draws the grid and the labels.
    pub fn new(height: f64, x: &Axis, y: &Axis) -> Self {
        let title_room = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { 17.0 };
        let labels = y.ticks.iter().map(|(_, label)| width(label)).fold(18.0, f64::max).min(0.38 * WIDTH);
        let (left, right) = (title_room(y) + labels + 9.0, WIDTH - 14.0);
        let (top, bottom) = (7.0, height - 20.0 - title_room(x));
        let scales = [(x.ends(), [left, right]), (y.ends(), [bottom, top])];
        let mut chart = Self { drawing: Drawing::new(WIDTH, height), scales };
        for (value, label) in &x.ticks {
            let (across, _) = chart.spot((*value, y.low));
            chart.drawing.path("grid", [(across, top), (across, bottom)]);
            let across = across.min(WIDTH - width(label) / 2.0 - 3.0);
            chart.drawing.label("middle", (across, bottom + 11.0), label, WIDTH);
        }
        for (value, label) in &y.ticks {
            let (_, down) = chart.spot((x.low, *value));
            chart.drawing.path("grid", [(left, down), (right, down)]);
            chart.drawing.label("end", (left - 5.0, down), label, labels);
        }
        chart.drawing.label("middle strong", ((left + right) / 2.0, height - 8.0), &x.title, right - left);
        chart.drawing.upright_label("middle strong", (6.0, (top + bottom) / 2.0), &y.title, bottom - top);
        chart
    }

    /// Where a point of the data is in the drawing.
    fn spot(&self, (x, y): Spot) -> Spot {
        let place = |value: f64, ([low, high], [start, end]): ([f64; 2], [f64; 2])| {
            start + (end - start) * ((value - low) / (high - low)).clamp(0.0, 1.0)
        };
        (place(x, self.scales[0]), place(y, self.scales[1]))
    }

    pub fn path(&mut self, class: &'static str, points: impl IntoIterator<Item = Spot>) {
        let spots: Vec<Spot> = points.into_iter().map(|point| self.spot(point)).collect();
        self.drawing.path(class, spots);
    }

    /// The area that has these (place, lower, upper).
    pub fn band(&mut self, class: &'static str, spans: &[(f64, f64, f64)]) {
        let lower = spans.iter().map(|&(x, lower, _)| (x, lower));
        self.path(class, lower.chain(spans.iter().rev().map(|&(x, _, upper)| (x, upper))));
    }

    pub fn dot(&mut self, class: &'static str, point: Spot, radius: f64) {
        self.drawing.dot(class, self.spot(point), radius);
    }

    pub fn rect(&mut self, class: &'static str, one: Spot, other: Spot, opacity: f64) {
        self.drawing.rect(class, self.spot(one), self.spot(other), opacity);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_differ_at_any_scale() {
        let labels =
            |low, high| Axis::over("", [low, high]).ticks.into_iter().map(|it| it.1).collect::<Vec<_>>();
        assert_eq!(labels(-0.1, 0.31), ["−0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(15_000.0, 490_000.0), ["100k", "200k", "300k", "400k", "500k"]);
        assert_eq!(labels(1999.5, 2003.0), ["2000", "2001", "2002", "2003"]);
        assert_eq!(labels(0.9e-12, 4.2e-12), ["1e−12", "2e−12", "3e−12", "4e−12"]);
    }
}
