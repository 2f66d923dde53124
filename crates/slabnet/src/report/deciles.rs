//! Predicted against observed totals, from the tenth of the exposure with the lowest rates to that with the highest.

use slabnet_engine::base::sort::sortable;

use super::{
    chart::{Axis, Chart},
    page::{Cell, Figure, Layout, Part},
    wording::{count, figure},
};
use crate::metrics::Amount;

const GROUPS: usize = 10;

/// The sums over the rows of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Decile {
    rows: usize,
    exposure: f64,
    predicted: f64,
    observed: f64,
}

impl Decile {
    /// The groups of weighted `rows`. There are fewer than ten if one row fills a group or equal rates share one.
    pub fn split(mut rows: Vec<(Amount, f64)>) -> Vec<Self> {
        rows.sort_by_cached_key(|it| sortable(it.0.rate()));
        let exposure =
            |rows: &[(Amount, f64)]| rows.iter().map(|(it, weight)| weight * it.exposure).sum::<f64>();
        let (whole, mut below, mut deciles) = (exposure(&rows), 0.0, [Self::default(); GROUPS]);
        for ties in rows.chunk_by(|a, b| (a.0.rate() - b.0.rate()).abs() <= 1e-9 * a.0.rate().abs()) {
            let middle = (below + exposure(ties) / 2.0) / whole;
            let decile = &mut deciles[((middle * GROUPS as f64) as usize).min(GROUPS - 1)];
            below += exposure(ties);
            for (amount, weight) in ties {
                decile.rows += 1;
                decile.exposure += weight * amount.exposure;
                decile.predicted += weight * amount.predicted;
                decile.observed += weight * amount.observed;
            }
        }
        deciles.into_iter().filter(|decile| decile.rows > 0).collect()
    }
}

/// A chart and a table of the `deciles` of `target`, whose exposure may have a name.
pub(super) fn parts(target: &str, exposure: Option<&String>, deciles: &[Decile]) -> [Part; 2] {
    let unit = exposure.map_or("row".into(), |name| format!("unit of {name}"));
    let rates = |total: fn(&Decile) -> f64| {
        (1..).zip(deciles).map(move |(at, it)| (f64::from(at), total(it) / it.exposure))
    };
    let (predicted, observed) = (rates(|it| it.predicted), rates(|it| it.observed));
    let x = Axis::counting("Decile of the prediction", predicted.clone().map(|point| point.0));
    let heights = predicted.clone().chain(observed.clone()).map(|point| point.1).chain([0.0]);
    let mut chart = Chart::new(280.0, &x, &Axis::over(&format!("{target} per {unit}"), heights));
    chart.path("line", predicted);
    observed.for_each(|point| chart.dot("solid", point, 3.2));
    let caption = format!(
        "The line is predicted and the dots are observed. Each decile holds about a tenth of the {}.",
        if exposure.is_some() { "exposure" } else { "rows" }
    );
    let whole = deciles.iter().fold(Decile::default(), |sum, it| Decile {
        rows: sum.rows + it.rows,
        exposure: sum.exposure + it.exposure,
        predicted: sum.predicted + it.predicted,
        observed: sum.observed + it.observed,
    });
    let row = |(name, it): (String, &Decile)| {
        let balance = if it.observed > 0.0 { figure(it.predicted / it.observed) } else { "–".into() };
        [name, count(it.rows), figure(it.predicted), figure(it.observed), balance].map(Cell::text).into()
    };
    let named = (1..).map(|at| format!("{at}")).zip(deciles).chain([("All".into(), &whole)]);
    [
        Part::Figures(Layout::Pairs, vec![Figure::new("Totals by decile", caption, chart.drawing)]),
        Part::table(&["Decile", "Rows", "Predicted total", "Observed total", "Balance"], named.map(row)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deciles_go_by_rate_and_hold_equal_exposures() {
        let row =
            |rate: f64, exposure: f64| (Amount { predicted: rate * exposure, observed: 1.0, exposure }, 1.0);
        let short = (0..10).map(|at| row(100.0 + f64::from(at), 0.5));
        let deciles = Decile::split(short.chain((0..5).map(|at| row(80.0 + f64::from(at), 1.0))).collect());
        assert_eq!(deciles.iter().map(|it| it.rows).collect::<Vec<_>>(), [[1; 5], [2; 5]].concat());
        assert_eq!(deciles[5], Decile { rows: 2, exposure: 1.0, predicted: 100.5, observed: 2.0 });
        assert_eq!(Decile::split(vec![row(3.0, 1.0); 50]).len(), 1);
    }
}
