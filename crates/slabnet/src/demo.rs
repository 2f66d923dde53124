//! A simulated table whose truth is known, for a first look at slabnet.

use std::io::Write;

use rand::RngExt;
use rand_distr::StandardNormal;
use slabnet_engine::base::random::random;

use crate::{
    error::Result,
    table::{Column, CsvWriter, Table},
};

const ROWS: usize = 600;
const DECOYS: usize = 20;
const DISTRICTS: [(&str, f64); 4] = [("north", 1.6), ("east", 1.9), ("south", 2.2), ("harbour", 2.8)];

/// Simulated house prices. Five columns decide the price, and twenty decoys have nothing to do with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Demo {
    /// The houses.
    pub table: Table,
    /// The column to predict.
    pub target: &'static str,
    /// Each column that matters, and what it does to the price.
    pub truth: &'static [(&'static str, &'static str)],
    /// The standard deviation of the noise, which no model's error can stay below.
    pub noise: f64,
}

impl Demo {
    /// The table that `seed` gives.
    pub fn new(seed: u64) -> Result<Self> {
        const NOISE: f64 = 15.0;
        let mut random = random(seed, 0);
        let mut whole = |from: u32, to: u32| -> Vec<f64> {
            (0..ROWS).map(|_| random.random_range(from..=to).into()).collect()
        };
        let (area, age, garden, district) = (whole(40, 200), whole(0, 120), whole(0, 1), whole(0, 3));
        let distance: Vec<f64> = whole(2, 200).iter().map(|tenths| tenths / 10.0).collect();
        let decoys: Vec<Column> =
            (1..=DECOYS).map(|number| Column::numbers(format!("decoy_{number}"), whole(0, 999))).collect();
        let price: Vec<f64> = (0..ROWS)
            .map(|row| {
                let mean = 60.0
                    + area[row] * DISTRICTS[district[row] as usize].1
                    + 160.0 * (-distance[row] / 4.0).exp()
                    + 0.02 * (age[row] - 60.0).powi(2)
                    + 25.0 * garden[row];
                (10.0 * (mean + NOISE * random.sample::<f64, _>(StandardNormal))).round() / 10.0
            })
            .collect();
        let columns = [
            Column::numbers("price", price),
            Column::numbers("area", area),
            Column::text("district", district.iter().map(|&district| DISTRICTS[district as usize].0)),
            Column::numbers("distance", distance),
            Column::numbers("age", age),
            Column::text("garden", garden.iter().map(|&garden| if garden > 0.0 { "yes" } else { "no" })),
        ];
        let truth = &[
            ("area", "raises the price"),
            ("district", "sets the price of area"),
            ("distance", "lowers it, steeply at first"),
            ("age", "new and old are dearest"),
            ("garden", "adds a little"),
        ];
        let table = Table::new(columns.into_iter().chain(decoys).collect())?;
        Ok(Self { table, target: "price", truth, noise: NOISE })
    }

    /// Writes the table as CSV.
    pub fn write_csv(&self, output: impl Write) -> Result<()> {
        let (mut csv, columns) = (CsvWriter::new(output), self.table.columns());
        columns.iter().try_for_each(|column| csv.text(column.name()))?;
        csv.end_row()?;
        for row in 0..self.table.rows() {
            columns.iter().try_for_each(|column| csv.text(&column.cell(row)))?;
            csv.end_row()?;
        }
        csv.finish()?;
        Ok(())
    }
}
