//! The formula of a fit: the long arrays of its parts as tensors, and the rest as JSON.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use slabnet_engine::{
    base::data::Matrix,
    network::Network,
    posterior::{
        formula::{Formula, Part, Term},
        kriging::{Basis, Covariance, Features, Kriging, Metric, Observations},
    },
};

use super::{
    archive::{Reader, Writer, corrupt},
    record::Record,
    schema::{self, Axis, Neighbourhood, Role, Wave},
};
use crate::error::Result;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FormulaRecord {
    draws: usize,
    groups: Vec<usize>,
    imputes: bool,
    stacks: Vec<schema::Stack>,
    /// Those of each stack.
    parts: Vec<Vec<PartRecord>>,
}

/// Its one network is among the others, after those of its chain.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PartRecord {
    name: String,
    roles: Vec<Role>,
    /// What the names of its tensors start with.
    tensors: String,
    term: TermRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum TermRecord {
    Additive,
    Features {
        axes: Vec<Axis>,
        variances: Vec<f32>,
    },
    Neighbours {
        axes: Vec<Axis>,
        covariance: [f64; 4],
        neighbourhood: Option<Neighbourhood>,
        waves: Vec<Wave>,
    },
}

/// Adds the tensors of the `formula` of chain number `chain` to `writer`, and gives what else must be stored.
pub(super) fn write(writer: &mut Writer, chain: usize, formula: &Formula) -> FormulaRecord {
    let mut count = 0;
    let mut record = |part: &Arc<Part>| {
        let tensors = format!("part_{chain}_{count}");
        let mut add = |name: &str, values: &[f32]| writer.add(&format!("{tensors}_{name}"), values);
        let term = match &part.term {
            Term::Additive(_) => TermRecord::Additive,
            Term::Features(Features { basis, coefficients, variances }) => {
                add("frequencies", basis.frequencies.transposed().values());
                add("coefficients", coefficients.values());
                TermRecord::Features { axes: Record::of(&basis.metric.axes), variances: variances.clone() }
            }
            Term::Neighbours { kriging, waves } => {
                let Observations { metric, covariance, neighbourhood, points, values, noises } =
                    kriging.observations();
                add("points", points.values());
                add("values", values.values());
                add("noises", noises);
                let (axes, neighbourhood) = (Record::of(&metric.axes), Record::of(neighbourhood));
                TermRecord::Neighbours {
                    axes,
                    covariance: covariance.0,
                    neighbourhood,
                    waves: Record::of(waves),
                }
            }
        };
        count += 1;
        PartRecord { name: part.name.clone(), roles: Record::of(&part.roles), tensors, term }
    };
    let parts = formula.stacks.iter().map(|stack| stack.parts.iter().map(&mut record).collect()).collect();
    let Formula { draws, groups, imputes, stacks } = formula;
    FormulaRecord {
        draws: *draws,
        groups: groups.clone(),
        imputes: *imputes,
        stacks: Record::of(stacks),
        parts,
    }
}

/// The formula that [`write`] stored, given the `networks` that come next. Whether it suits the model is still to be checked.
pub(super) fn read(
    reader: &Reader,
    record: FormulaRecord,
    mut networks: impl Iterator<Item = Network>,
) -> Result<Formula> {
    let unsound = || corrupt("the sizes of a part of its formula do not add up");
    let mut part = |PartRecord { name, roles, tensors, term }| -> Result<Arc<Part>> {
        let map = networks.next().ok_or_else(unsound)?;
        let tensor = |name: &str| reader.get::<f32>(&format!("{tensors}_{name}"));
        let matrix = |cells: Vec<f32>, rows: usize| {
            let columns = cells.len().checked_div(rows).filter(|columns| columns * rows == cells.len());
            columns
                .map(|it| Matrix::from_fn(rows, it, |row, column| cells[column * rows + row]))
                .ok_or_else(unsound)
        };
        let term = match term {
            TermRecord::Additive => Term::Additive(map),
            TermRecord::Features { axes, variances } => {
                let cells = tensor("frequencies")?;
                let count = cells.len().checked_div(axes.len()).unwrap_or(0);
                let basis = Basis {
                    metric: Metric { map, axes: axes.restore() },
                    frequencies: matrix(cells, count)?.transposed(),
                };
                Term::Features(Features {
                    coefficients: matrix(tensor("coefficients")?, basis.size())?,
                    basis,
                    variances,
                })
            }
            TermRecord::Neighbours { axes, covariance, neighbourhood, waves } => {
                let noises = tensor("noises")?;
                let kriging = Kriging::new(Observations {
                    metric: Metric { map, axes: axes.restore() },
                    covariance: Covariance(covariance),
                    neighbourhood: neighbourhood.restore(),
                    points: matrix(tensor("points")?, noises.len())?,
                    values: matrix(tensor("values")?, noises.len())?,
                    noises,
                });
                Term::Neighbours { kriging: kriging.ok_or_else(unsound)?, waves: waves.restore() }
            }
        };
        Ok(Arc::new(Part { name, roles: roles.restore(), term }))
    };
    let mut stacks = record.stacks.restore();
    for (stack, parts) in stacks.iter_mut().zip(record.parts) {
        stack.parts = parts.into_iter().map(&mut part).collect::<Result<_>>()?;
    }
    Ok(Formula { draws: record.draws, groups: record.groups, imputes: record.imputes, stacks })
}
