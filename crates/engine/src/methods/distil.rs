//! Teaching one small network to give the means, or the class probabilities, of a whole ensemble.

use std::{f32::consts::PI, ops::Range};

use rand::RngExt;

use crate::{
    base::{
        data::{Data, InputKind, Matrix, span},
        linear::widen,
        math::{at_least, at_most, exp, sigmoid},
        random::{Random, random},
        simd::vectorised,
    },
    likelihood::{Heads, Likelihood, Link},
    network::{Grid, Network, passes::Evaluator},
    posterior::{diagnostics::mean, ensemble::Ensemble, predictive::likeliest},
    prior::{Architecture, blueprint::Assembly, default::DefaultPrior},
    train::{adam::Adam, start::first_values},
};

/// How many rows are made up to learn from.
const ROWS: Range<usize> = 1 << 16..1 << 18;
/// The share of a swapped row's columns that come from other rows.
const SWAPPED: f64 = 0.25;
const STEPS: usize = 16_000;
/// Each row teaches more where there are more outputs than this, and the rows and the steps fall in proportion.
const OUTPUTS: usize = 16;
const BATCH: usize = 256;
const RATE: f32 = 0.04;
const DEPTH: usize = 3;
const WIDTH: usize = 48;
/// The log odds of an amount that is never zero.
const CERTAIN: f32 = 30.0;

/// The likelihood under which a student gives what `head` does. Only the link matters, and a duration has none.
pub fn student_head(head: Likelihood) -> Option<Likelihood> {
    match head.link() {
        Link::Identity | Link::Log | Link::Hurdle | Link::Logit | Link::Softmax(_) => Some(head),
        Link::Cumulative(classes) => Some(Likelihood::Softmax { classes }),
        Link::Survival(_) => None,
    }
}

/// A network for these `heads` that imitates `teacher` on rows like those of `x`, with the constraints of
/// `architecture`. It keeps the teacher's mean effects of time and of the `groups`, and learns only the rest. Its outputs for noise mean nothing. It runs on the current pool.
pub fn run(
    teacher: &Ensemble,
    heads: &[Likelihood],
    x: &Matrix,
    (architecture, groups): (Architecture, &[usize]),
    seed: u64,
) -> Network {
    let random = &mut random(seed, 0);
    let share = (OUTPUTS as f32 / Heads::new(heads).means().count() as f32).clamp(0.15, 1.0);
    let (x, unchanged) = made_up(teacher, x, share, random);
    let averages = teacher.averages(&teacher.with_unknown_levels(x.clone()), 0..x.rows());
    let mut wanted = Matrix::from_fn(x.rows(), averages.len(), |row, run| averages[run][row] as f32);
    let simple: Vec<Likelihood> = heads.iter().map(Likelihood::baseline).collect();
    let effects = mean_effects(teacher, &simple, groups);
    let mut offsets = Ensemble::new(&simple, teacher.inputs, [&effects], None).outputs(&x, 0..x.rows());
    let centres: Vec<f32> =
        (0..offsets.columns()).map(|output| mean(&widen(offsets.column(output))) as f32).collect();
    for (output, centre) in centres.iter().enumerate() {
        offsets.column_mut(output).iter_mut().for_each(|offset| *offset -= centre);
    }
    let lines: Vec<[f32; 2]> = match heads {
        [head] if head.is_classes() => Vec::new(),
        _ => heads
            .iter()
            .enumerate()
            .map(|(at, head)| standardise(head.link(), wanted.column_mut(at), offsets.column_mut(at)))
            .collect(),
    };
    // Swaps would hide that columns are collinear, and the student would get no contrasts.
    let y = as_targets(heads, &wanted.select_rows(&unchanged));
    let data = Data { inputs: teacher.inputs.to_vec(), x: x.select_rows(&unchanged), y, ..Data::default() };
    let architecture = Architecture { depth: Some(DEPTH), width: Some(WIDTH), ..architecture };
    let mut prior = DefaultPrior::new(&data, &simple, &architecture);
    prior.blueprint.centres.fill(0.0);
    let read = prior.gates.iter().zip(teacher.columns_read()).filter(|(_, is_read)| *is_read);
    let first = first_values(&prior, read.map(|(gates, _)| gates.mean).collect(), random);
    let mut student =
        descend(&prior, &first, (&x, (share * STEPS as f32) as usize), &simple, (&wanted, &offsets));
    for (output, &[gain, shift]) in lines.iter().enumerate() {
        student.rescale(output, gain, shift);
    }
    for (output, centre) in centres.iter().enumerate() {
        student.rescale(output, 1.0, -centre);
        for (weight, input, knots) in effects.lookups_into(output, groups) {
            student.add_lookup(output, weight, input, knots.iter().copied());
        }
    }
    student.grids = effects.grids;
    if lines.is_empty() { student } else { with_noise_outputs(student, heads) }
}

/// The `wanted` means as a table's targets. Of many classes that is the likeliest.
fn as_targets(heads: &[Likelihood], wanted: &Matrix) -> Matrix {
    Matrix::from_fn(wanted.rows(), heads.len(), |row, head| match heads[head].link() {
        Link::Softmax(_) => likeliest(wanted.row(row).map(f64::from)) as f32,
        _ => wanted.column(head)[row],
    })
}

/// The mean over `teacher`'s draws of their effects of time and of `groups`, as a network for these `heads`. Classes in
/// order have none, since the student's scores are not the teacher's.
fn mean_effects(teacher: &Ensemble, heads: &[Likelihood], groups: &[usize]) -> Network {
    let (networks, mut effects) =
        (teacher.networks(), Network { outputs: Heads::new(heads).outputs(), ..Network::default() });
    (0..effects.outputs).for_each(|_| _ = effects.push_unit(0.0, []));
    let share = 1.0 / networks.len() as f32;
    let add = |sums: &mut Vec<f32>, weight: f32, values: &[f32]| {
        sums.resize(sums.len().max(values.len()), 0.0);
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * weight * value);
    };
    let pairs = Heads::new(teacher.heads).iter().zip(Heads::new(heads).iter());
    let pairs = pairs.filter(|(own, _)| !matches!(own.likelihood.link(), Link::Cumulative(_)));
    for (own, output) in pairs.flat_map(|(own, student)| own.means.zip(student.means)) {
        for input in groups.chunks(1) {
            let (mut knots, mut spread) = (Vec::new(), 0.0);
            for (weight, _, values) in networks.iter().flat_map(|it| it.lookups_into(own, input)) {
                add(&mut knots, weight, values);
                spread += share * weight.abs();
            }
            if spread > 0.0 {
                effects.add_lookup(output, spread, input[0], knots.iter().map(|knot| knot / spread));
            }
        }
        for (at, grid) in
            networks.iter().take(1).flat_map(|it| it.grids.iter().enumerate()).filter(|it| it.1.output == own)
        {
            let mut values = Vec::new();
            networks
                .iter()
                .filter_map(|it| it.grids.get(at))
                .for_each(|grid| add(&mut values, 1.0, &grid.values));
            effects.grids.push(Grid { output, values, ..*grid });
        }
    }
    effects
}

/// How a row is made from a real one.
#[derive(Clone, Copy)]
enum Change {
    None,
    Swapped,
    /// Its numbers go this share of the way to those of another row. Unlike a swap, that keeps collinear columns so.
    Blended(f32, usize),
}

/// This `share` of the usual number of rows of `x` and rows near them, since a few real ones would leave the student free in between.
/// It also says which are unchanged.
fn made_up(teacher: &Ensemble, x: &Matrix, share: f32, random: &mut Random) -> (Matrix, Vec<usize>) {
    let count = (share * (2 * x.rows()).clamp(ROWS.start, ROWS.end) as f32) as usize;
    let any = |random: &mut Random| random.random_range(0..x.rows());
    let change = |random: &mut Random| match random.random_range(0..8) {
        0..2 => Change::None,
        2..5 => Change::Swapped,
        _ => Change::Blended(random.random_range(0.0..0.5), any(random)),
    };
    let bases: Vec<(usize, Change)> = (0..count).map(|_| (any(random), change(random))).collect();
    let mut made = Matrix::zeros(count, x.columns());
    for (column, _) in teacher.columns_read().into_iter().enumerate().filter(|&(_, is_read)| is_read) {
        let donor = |&(base, change): &(usize, Change)| {
            if matches!(change, Change::Swapped) && random.random_bool(SWAPPED) { any(random) } else { base }
        };
        let donors: Vec<usize> = bases.iter().map(donor).collect();
        let inputs = span(teacher.inputs, column);
        let is_continuous =
            teacher.inputs[inputs.clone()].iter().any(|it| matches!(it.kind, InputKind::Position { .. }));
        for input in inputs {
            let cells = made.column_mut(input);
            cells.iter_mut().zip(&donors).for_each(|(cell, &donor)| *cell = x.column(input)[donor]);
            // The rows may lack some categories, and they lack the last, which stands for an unknown one.
            if let InputKind::Level { levels } = teacher.inputs[input].kind {
                for _ in 0..count / 20 {
                    cells[random.random_range(0..count)] =
                        random.random_range(0..=levels * 5 / 4).min(levels - 1) as f32;
                }
            } else if is_continuous {
                for (cell, &(_, change)) in cells.iter_mut().zip(&bases) {
                    if let Change::Blended(share, other) = change {
                        *cell += share * (x.column(input)[other] - *cell);
                    }
                }
            }
        }
    }
    (made, (0..count).filter(|&row| matches!(bases[row].1, Change::None)).collect())
}

/// Moves the `offsets` into `means`, brings those to a size of 1, and gives the gain and the shift that undo that on the scale of the `link`.
fn standardise(link: Link, means: &mut [f32], offsets: &mut [f32]) -> [f32; 2] {
    for (mean, offset) in means.iter_mut().zip(offsets.iter_mut().map(std::mem::take)) {
        *mean = if link.is_log() { *mean / offset.exp() } else { *mean - offset };
    }
    let average =
        |term: &dyn Fn(f64) -> f64| means.iter().map(|&it| term(it.into())).sum::<f64>() / means.len() as f64;
    let centre = average(&|mean| mean);
    let sd = average(&|mean| (mean - centre).powi(2)).sqrt().max(1e-30);
    let (subtracted, scale) = if link.is_log() { (0.0, centre.max(1e-30)) } else { (centre, sd) };
    means.iter_mut().for_each(|mean| *mean = ((f64::from(*mean) - subtracted) / scale) as f32);
    if link.is_log() { [1.0, scale.ln() as f32] } else { [sd as f32, centre as f32] }
}

/// Adam from the `first` values, on the deviance of each link. The rows of `x` are in random order.
fn descend(
    prior: &DefaultPrior,
    first: &[f32],
    (x, steps): (&Matrix, usize),
    heads: &[Likelihood],
    wanted: (&Matrix, &Matrix),
) -> Network {
    let (blueprint, mut assembly, mut evaluator) = (&prior.blueprint, Assembly::default(), Evaluator::new());
    assembly.build(blueprint, |parameter| first[parameter] != 0.0);
    evaluator.prepare(&assembly.network);
    let (mut values, mut gradient) = (assembly.gather(first), Vec::new());
    let mut adam = Adam::new(values.len());
    for step in 0..steps {
        let start = step % (x.rows() / BATCH) * BATCH;
        assembly.set(blueprint, &values);
        let slopes =
            &mut |rows, outputs: &[f32], slopes: &mut [f32]| pull(heads, wanted, rows, outputs, slopes);
        let found =
            evaluator.gradient(&assembly.network, x, std::slice::from_ref(&(start..start + BATCH)), slopes);
        assembly.pull_back(blueprint, &values, found, 1.0, &mut gradient);
        let done = step as f32 / steps as f32;
        adam.step(&mut values, &gradient, RATE * (50.0 * done).min(0.5 + 0.5 * (PI * done).cos()));
    }
    assembly.set(blueprint, &values);
    assembly.network.pruned()
}

/// Writes the slopes on a tile. Under each link that is what the student gives with its `offsets`, less what is `wanted`.
fn pull(
    heads: &[Likelihood],
    (wanted, offsets): (&Matrix, &Matrix),
    rows: Range<usize>,
    outputs: &[f32],
    slopes: &mut [f32],
) {
    let count = heads.iter().map(Likelihood::outputs).sum::<usize>();
    let width = outputs.len() / count;
    let (mut tops, mut totals) = (vec![f32::MIN; rows.len()], vec![0.0; rows.len()]);
    slopes.fill(0.0);
    vectorised(
        #[inline(always)]
        || {
            for (output, (given, own)) in
                slopes.chunks_exact_mut(width).zip(outputs.chunks_exact(width)).enumerate()
            {
                let cells = given.iter_mut().zip(own).zip(&offsets.column(output)[rows.clone()]);
                for (((given, own), offset), top) in cells.zip(&mut tops) {
                    (*given, *top) = (own + offset, at_least(own + offset, *top));
                }
            }
            for (output, given) in slopes.chunks_exact_mut(width).enumerate() {
                let given = given[..rows.len()].iter_mut();
                match heads[output.min(heads.len() - 1)].link() {
                    Link::Identity => {}
                    Link::Log | Link::Hurdle | Link::Survival(_) => {
                        given.for_each(|it| *it = exp(at_most(*it, 20.0)))
                    }
                    Link::Logit => given.for_each(|it| *it = sigmoid(*it)),
                    Link::Softmax(_) | Link::Cumulative(_) => {
                        for (given, (top, total)) in given.zip(tops.iter().zip(&mut totals)) {
                            *given = exp(at_least(*given - top, -30.0));
                            *total += *given;
                        }
                    }
                }
            }
            for (output, given) in slopes.chunks_exact_mut(width).enumerate() {
                // Two classes have one output, which is about the second.
                let wanted = &wanted.column(output + wanted.columns() - count)[rows.clone()];
                for ((given, wanted), &total) in given.iter_mut().zip(wanted).zip(&totals) {
                    *given = *given / if total > 0.0 { total } else { 1.0 } - wanted;
                }
            }
        },
    );
}

/// `student`, which has one output for each of `heads`, with constants for their others.
fn with_noise_outputs(mut student: Network, heads: &[Likelihood]) -> Network {
    let first = student.biases.len() - student.outputs;
    for (unit, head) in (first..first + heads.len()).zip(heads).rev() {
        for output in (1..head.outputs()).rev() {
            student.biases.insert(unit + 1, if output < head.mean_outputs() { CERTAIN } else { 0.0 });
            student.ends.insert(unit + 1, student.ends[unit]);
            student.outputs += 1;
            student.grids.iter_mut().for_each(|grid| grid.output += usize::from(grid.output > unit - first));
        }
    }
    student
}

#[cfg(test)]
mod tests {
    use rand_distr::StandardNormal;

    use super::*;
    use crate::{base::data::Input, network::InputNode};

    #[test]
    fn a_student_gets_the_contrasts_that_its_teacher_reads() {
        let kinds = [InputKind::Number, InputKind::Position { knots: 3 }];
        let inputs: Vec<Input> = (0..4).flat_map(|column| kinds.map(|kind| Input { column, kind })).collect();
        let random = &mut random(0, 0);
        let normals: Vec<[f32; 5]> =
            (0..300).map(|_| [(); 5].map(|()| random.sample(StandardNormal))).collect();
        let x = Matrix::from_fn(normals.len(), inputs.len(), |row, input| {
            let number = normals[row][4] + 0.01 * normals[row][input / 2];
            if input % 2 == 0 { number } else { 1.0 + number.tanh() }
        });
        for head in [Likelihood::Mixture { floor: 0.0 }, Likelihood::Softmax { classes: 3 }] {
            let (heads, input_nodes) = ([head], [0, 2, 4, 6].map(InputNode::plain).to_vec());
            let mut network = Network { input_nodes, outputs: head.outputs(), ..Network::default() };
            for weight in (0..head.outputs()).map(|output| 50.0 * (1.0 - output as f32)) {
                network.push_unit(0.0, [(0, weight), (1, -weight), (2, weight), (3, -weight)]);
            }
            let teacher = Ensemble::new(&heads, &inputs, [&network], None);
            let student = run(&teacher, &heads, &x, (Architecture::default(), &[]), 0);
            assert!(student.linear > 0, "{head:?}");
        }
    }
}
