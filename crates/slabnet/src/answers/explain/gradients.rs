//! The derivative of each row's prediction by each numeric column, in the user's units.

use slabnet_engine::base::data::Matrix;

use super::{
    ExplainOptions, Explanations, Surface, mean_and_sd,
    rows::{self, Block},
};
use crate::{
    encode::Feature,
    error::{Error, Result},
    model::{Model, column_for},
    table::{ReadOptions, Table},
};

pub(crate) fn gradients(model: &Model, table: &Table, options: &ExplainOptions) -> Result<Explanations> {
    let features = &model.encoder.features;
    let numeric: Vec<usize> = (0..features.len()).filter(|&it| step(&features[it]).is_some()).collect();
    if numeric.is_empty() {
        return Err(Error::input("gradients need a numeric column that varies, and the model has none"));
    }
    let (surface, warnings) = rows::surface(model, options)?;
    let table = &*table.interpret(&model.read_options(ReadOptions::default()))?;
    let every_row: Vec<usize> = (0..table.rows()).collect();
    let mut axes = Vec::new();
    for (position, feature) in model.used_features() {
        if let Some(step) = step(feature) {
            axes.push((position, step, feature.values(&*column_for(model, feature, table)?, &every_row)));
        }
    }
    let spread = options.spread && surface.is_uncertain();
    let mut gradients = rows::gather(&surface, table, &numeric, spread, |block| {
        let mut x = block.x.clone();
        let [mut means, mut sds] = [(); 2].map(|()| vec![Vec::new(); features.len()]);
        for (feature, step, values) in &axes {
            let values = &values[block.rows.clone()];
            let [below, above] = [-step, *step].map(|shift| {
                surface.set(&mut x, *feature, &values.iter().map(|it| it + shift).collect::<Vec<_>>());
                in_each_draw(&surface, block, *feature, &x)
            });
            surface.copy(&mut x, *feature, &block.x);
            let of_row = |(row, value): (usize, &f64)| {
                // The run is NaN for a blank, which has no derivative.
                let run = (value + step) - (value - step);
                mean_and_sd(above.iter().zip(&below).map(|(above, below)| (above[row] - below[row]) / run))
            };
            (means[*feature], sds[*feature]) = values.iter().enumerate().map(of_row).unzip();
        }
        [means, sds]
    })?;
    gradients.baseline.clear();
    gradients.warnings.extend(warnings);
    Ok(gradients)
}

/// Each row's own response in each draw, or zeros in a draw that does not read `feature`.
fn in_each_draw(surface: &Surface, block: &Block, feature: usize, x: &Matrix) -> Vec<Vec<f64>> {
    let at = surface.at(x);
    let of_draw = |draw: usize| match surface.reads[draw].binary_search(&feature) {
        Ok(_) => block.respond(surface, draw, &at, 0..x.rows()),
        Err(_) => vec![0.0; block.rows.len()],
    };
    (0..surface.draws()).map(of_draw).collect()
}

/// How far to nudge a numeric feature each way: little beside its spread, and much beside the rounding of f32.
pub(super) fn step(feature: &Feature) -> Option<f64> {
    let deciles = feature.spread()?.deciles;
    let widths = [deciles[9] - deciles[1], deciles[10] - deciles[0]];
    widths.into_iter().find(|&width| width > 0.0).map(|width| width / 1000.0)
}
