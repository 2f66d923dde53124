//! Adjusting the effect of a column for others that selection may have dropped.
//!
//! Each draw gains a regression on all those columns, with no spikes. Its coefficients are drawn given the network,
//! from a normal approximation: one step of Fisher scoring, plus noise. Only the one column's part is kept.

use std::ops::Range;

use faer::{Accum, Mat, Side};

use super::ensemble::{BLOCK_ROWS, Ensemble};
use crate::{
    base::{
        data::{Data, Input, InputKind, span},
        linear::{blocks, gaussian, multiply},
        parallel,
        random::Random,
    },
    likelihood::{self, Heads},
    network::Network,
};

/// The rows are summed in at most this many parts, whatever the number of threads.
const PARTS: usize = 32;

/// What to add to one draw's effect of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Adjustment {
    /// The output that it moves.
    pub output: usize,
    /// The input that it reads.
    pub input: usize,
    /// The slope in a number, or the value at each level.
    pub values: Vec<f32>,
}

impl Adjustment {
    /// Adds it to `network`.
    pub fn apply(&self, network: &mut Network) {
        match self.values[..] {
            [slope] => network.add_lookup(self.output, slope, self.input, []),
            _ => network.add_lookup(self.output, 1.0, self.input, self.values.iter().copied()),
        }
    }

    /// Whether it suits a model with these `inputs` and so many `outputs`.
    pub fn is_valid(&self, inputs: &[Input], outputs: usize) -> bool {
        inputs.get(self.input).is_some_and(|input| terms(input) == self.values.len())
            && self.output < outputs
            && self.values.iter().all(|value| value.is_finite())
    }
}

/// How many regressors `input` gives: a line, a bend in the rank, or a flag for each level.
pub fn terms(input: &Input) -> usize {
    if let InputKind::Level { levels } = input.kind { levels } else { 1 }
}

/// One function of one input, less its mean.
struct Regressor {
    input: usize,
    kind: InputKind,
    level: usize,
    mean: f64,
}

impl Regressor {
    fn at(&self, data: &Data, row: usize) -> f64 {
        let cell = f64::from(data.x.column(self.input)[row]);
        let value = match self.kind {
            InputKind::Number => cell,
            InputKind::Position { knots } => 3.0 * (2.0 * cell / (knots - 1) as f64 - 1.0).powi(2),
            InputKind::Level { .. } => f64::from(cell == self.level as f64),
        };
        value - self.mean
    }
}

/// For each draw, the adjustments of the `treatments`, which are among the `columns` of the regression. There are
/// none if it cannot be solved.
pub fn draw(
    ensemble: &Ensemble,
    data: &Data,
    (treatments, columns): (&[usize], &[usize]),
    random: &mut Random,
) -> Option<Vec<Vec<Adjustment>>> {
    let mut regressors = Vec::new();
    for input in columns.iter().flat_map(|&column| span(&data.inputs, column)) {
        let kind = data.inputs[input].kind;
        regressors.extend((0..terms(&data.inputs[input])).map(|level| Regressor {
            input,
            kind,
            level,
            mean: 0.0,
        }));
    }
    parallel::map(&mut regressors, |it| {
        it.mean = (0..data.rows()).map(|row| it.at(data, row)).sum::<f64>() / data.rows() as f64;
    });
    let parts: Vec<Range<usize>> =
        blocks(0..data.rows(), data.rows().div_ceil(PARTS).max(BLOCK_ROWS)).collect();
    let sums: Vec<_> = parallel::map(parts, |rows| sums(ensemble, data, &regressors, rows));
    let (information, mut steps) = sums.into_iter().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;

    // Each coefficient has a standard normal prior. With the precision LLᵀ, a draw is L⁻ᵀ(L⁻¹ score + noise).
    let size = information.nrows();
    let factor = (information + Mat::<f64>::identity(size, size)).llt(Side::Lower).ok()?;
    factor.L().solve_lower_triangular_in_place(steps.as_mut());
    let noise = gaussian(size * ensemble.draws(), random);
    steps += Mat::from_fn(size, ensemble.draws(), |term, draw| noise[draw * size + term]);
    factor.L().transpose().solve_upper_triangular_in_place(steps.as_mut());

    let is_wanted = |own: &Regressor| {
        treatments.contains(&data.inputs[own.input].column) && !matches!(own.kind, InputKind::Position { .. })
    };
    let of_draw = |draw: usize| {
        let (mut found, mut steps) = (Vec::new(), steps.col(draw).iter().copied());
        for output in Heads::new(ensemble.heads).means() {
            for own in regressors.chunk_by(|a, b| a.input == b.input) {
                let slopes: Vec<f64> = steps.by_ref().take(own.len()).collect();
                let centre: f64 = own.iter().zip(&slopes).map(|(it, slope)| it.mean * slope).sum();
                let centre = if own.len() > 1 { centre } else { 0.0 };
                let values = slopes.iter().map(|slope| (slope - centre) as f32).collect();
                found.extend(is_wanted(&own[0]).then_some(Adjustment {
                    output,
                    input: own[0].input,
                    values,
                }));
            }
            // The intercept.
            steps.next();
        }
        found
    };
    Some((0..ensemble.draws()).map(of_draw).collect())
}

/// On `rows`: the information about the coefficients, and a column for each draw with its score.
fn sums(
    ensemble: &Ensemble,
    data: &Data,
    regressors: &[Regressor],
    rows: Range<usize>,
) -> (Mat<f64>, Mat<f64>) {
    let (heads, draws, width) = (Heads::new(ensemble.heads), ensemble.draws(), regressors.len() + 1);
    let means: Vec<usize> = heads.means().collect();
    let size = means.len() * width;
    let (mut information, mut scores) = (Mat::zeros(size, size), Mat::zeros(size, draws));
    for rows in blocks(rows, BLOCK_ROWS) {
        let (outputs, each) = (ensemble.outputs(&data.x, rows.clone()), heads.outputs() * rows.len());
        let mut slopes = vec![0.0; outputs.values().len()];
        for (outputs, slopes) in outputs.values().chunks_exact(each).zip(slopes.chunks_exact_mut(each)) {
            likelihood::slopes(ensemble.heads, data, rows.clone(), outputs, slopes);
        }
        let score = |row: usize, draw: usize, output: usize| {
            -f64::from(slopes[draw * each + output * rows.len() + row])
        };
        let design = Mat::from_fn(rows.len(), width, |row, term| {
            regressors.get(term).map_or(1.0, |it| it.at(data, rows.start + row))
        });
        for (at, &output) in means.iter().enumerate() {
            let own = Mat::from_fn(rows.len(), draws, |row, draw| score(row, draw, output));
            multiply(scores.subrows_mut(at * width, width), Accum::Add, design.transpose(), own.as_ref());
        }
        // The outer product of the scores serves every likelihood. The rows take the draws in turn.
        let products = Mat::from_fn(rows.len(), size, |row, term| {
            let weight = f64::from(data.weight(rows.start + row)).max(f64::MIN_POSITIVE);
            score(row, (rows.start + row) % draws, means[term / width]) * design[(row, term % width)]
                / weight.sqrt()
        });
        multiply(information.as_mut(), Accum::Add, products.transpose(), products.as_ref());
    }
    (information, scores)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{data::Matrix, random::random},
        likelihood::Likelihood,
        network::InputNode,
        posterior::diagnostics::mean,
    };

    #[test]
    fn draws_that_credit_a_treatment_with_a_confounder_end_as_least_squares_would() {
        const ROWS: usize = 4000;
        const DRAWS: usize = 200;
        let random = &mut random(1, 0);
        let [confounder, luck, noise] = [(); 3].map(|()| gaussian(ROWS, random));
        let treatment = |row: usize| confounder[row] + luck[row];
        let x = Matrix::from_fn(ROWS, 2, |row, input| [treatment(row), confounder[row]][input] as f32);
        let y = Matrix::from_fn(ROWS, 1, |row, _| {
            (0.3 * treatment(row) + 0.2 * confounder[row] + noise[row]) as f32
        });
        let (data, heads) = (Data::numeric(x, y), [Likelihood::Gaussian { sd: 1.0 }]);
        let mut network =
            Network { input_nodes: vec![InputNode::plain(0)], outputs: 1, ..Network::default() };
        network.push_unit(0.0, [(0, 0.4)]);
        let ensemble = Ensemble::new(&heads, &data.inputs, [&network; DRAWS], None);
        let effect = |adjustments: &Vec<Adjustment>| {
            let mut network = network.clone();
            adjustments.iter().for_each(|it| it.apply(&mut network));
            network.evaluate(&[1.0, 5.0])[0] - network.evaluate(&[0.0, 0.0])[0]
        };
        let effects: Vec<f64> =
            draw(&ensemble, &data, (&[0], &[1, 0]), random).unwrap().iter().map(effect).collect();
        let (centre, error) = (mean(&effects), (ROWS as f64).sqrt().recip());
        let spread = mean(&effects.iter().map(|it| (it - centre).powi(2)).collect::<Vec<_>>()).sqrt();
        assert!((centre - 0.3).abs() < 4.0 * error, "{centre}");
        assert!((spread / error - 1.0).abs() < 4.0 / (2.0 * DRAWS as f64).sqrt(), "{spread}");
    }
}
