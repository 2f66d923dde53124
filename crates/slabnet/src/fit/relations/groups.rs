//! The groups of `--group`.

use slabnet_engine::base::{data::Data, random::Random};

use super::Arrangement;
use crate::{
    encode::{Feature, Levels},
    error::{Error, Result},
    table::{Column, Table},
    words::counted,
};

/// With fewer groups than this, the fit warns that their spread is a guess.
const FEW_GROUPS: usize = 8;

/// The feature of the groups in `rows` of `column`, and any warnings about them.
pub(in crate::fit) fn group_feature(
    table: &Table,
    column: &Column,
    rows: &[usize],
) -> Result<(Feature, Vec<String>)> {
    let (feature, name) = (Feature::of_groups(column, rows), column.name());
    let known = feature.levels().map_or(&[][..], |Levels { known, .. }| known);
    if known.len() < 2 {
        let what = known.first().map_or("no group".into(), |only| format!("only the group {:?}", only.label));
        return Err(Error::input(format!(
            "column {name:?} has {what} in the {} from {} on, and --group needs two or more; name another column, or \
             leave --group out",
            counted(rows.len(), "row"),
            table.locate(rows[0])
        ))
        .with_column(name)
        .with_option("group"));
    }
    let values = feature.values(column, rows);
    let blanks: Vec<usize> = rows.iter().zip(values).filter(|it| it.1.is_nan()).map(|it| *it.0).collect();
    let blank = blanks.first().map(|&first| {
        let (rows, place) = (counted(blanks.len(), "row"), table.locate(first));
        format!("took {rows} with a blank {name:?} as unrelated to any other (first: {place})")
    });
    let doubt = if known.iter().all(|group| group.count == 1.0) {
        Some(format!(
            "no two rows share a value of {name:?}, so a group's effect cannot be told from the noise"
        ))
    } else {
        (known.len() < FEW_GROUPS).then(|| {
            format!(
                "column {name:?} has only {} groups, too few to learn their spread or to score new ones well; if no new \
                 group will come, name it in --category and leave --group out",
                known.len()
            )
        })
    };
    Ok((feature, blank.into_iter().chain(doubt).collect()))
}

/// `rows` of `data`, whose last input is the group, one group after another.
pub(crate) fn by_group(data: &Data, rows: impl Iterator<Item = usize>, random: &mut Random) -> Arrangement {
    let input = data.inputs.len() - 1;
    let (groups, unknown) = (data.x.column(input), (data.inputs[input].kind.knots() - 1) as u64);
    Arrangement::by_key(rows.map(|row| (row, Some(groups[row] as u64).filter(|&it| it != unknown))), random)
}
