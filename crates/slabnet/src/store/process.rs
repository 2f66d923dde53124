//! The kernel part of a fit: its rows as tensors, and the rest as JSON.

use serde::{Deserialize, Serialize};
use slabnet_engine::{
    base::data::Matrix,
    network::Network,
    posterior::process::{Covariance, Kriging, Metric, Observations, Process},
};

use super::{
    archive::{Reader, Writer, corrupt},
    record::Record,
    schema::{Axis, Blending, Neighbourhood},
};
use crate::error::Result;

/// Its metric's map is among the networks, after those of its chain.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProcessRecord {
    axes: Vec<Axis>,
    covariance: [f64; 4],
    neighbourhood: Option<Neighbourhood>,
    blending: Blending,
}

fn name(tensor: &str, chain: usize) -> String {
    format!("process_{chain}_{tensor}")
}

/// Adds the rows of the `process` of chain number `chain` to `writer`, and gives what else must be stored.
pub(super) fn write(writer: &mut Writer, chain: usize, process: &Process) -> ProcessRecord {
    let Observations { metric, covariance, neighbourhood, points, values, noises } =
        process.kriging.observations();
    writer.add(&name("points", chain), points.values());
    writer.add(&name("values", chain), values.values());
    writer.add(&name("noises", chain), noises);
    ProcessRecord {
        axes: Record::of(&metric.axes),
        covariance: covariance.0,
        neighbourhood: Record::of(neighbourhood),
        blending: Record::of(&process.blending),
    }
}

/// The process that [`write`] stored. Whether it suits the model is still to be checked.
pub(super) fn read(reader: &Reader, chain: usize, record: ProcessRecord, map: Network) -> Result<Process> {
    let (axes, covariance, blending) =
        (record.axes.restore(), Covariance(record.covariance), record.blending.restore());
    let unsound = || corrupt("the rows of its kernel part do not add up");
    let noises: Vec<f32> = reader.get(&name("noises", chain))?;
    let matrix = |tensor: &str| -> Result<Matrix> {
        let (cells, rows): (Vec<f32>, _) = (reader.get(&name(tensor, chain))?, noises.len());
        let columns = cells.len().checked_div(rows).filter(|columns| columns * rows == cells.len());
        Ok(Matrix::from_fn(rows, columns.ok_or_else(unsound)?, |row, column| cells[column * rows + row]))
    };
    let (points, values) = (matrix("points")?, matrix("values")?);
    let (metric, neighbourhood) = (Metric { map, axes }, record.neighbourhood.restore());
    let kriging = Kriging::new(Observations { metric, covariance, neighbourhood, points, values, noises });
    Ok(Process { kriging: kriging.ok_or_else(unsound)?, blending })
}
