//! A model as one function per draw, from inputs to what the user cares about: a mean, or a class's probability.

use std::ops::Range;

use slabnet_engine::{
    base::data::Matrix,
    posterior::ensemble::{Ensemble, Evaluation},
};

use crate::{
    error::{Error, Result},
    model::Model,
    table::category_key,
};

/// One number that a model predicts.
pub(crate) struct Response {
    /// The target's name, or the class's label.
    pub name: String,
    /// The position of its target.
    pub head: usize,
    pub class: Option<usize>,
}

impl Response {
    /// Its place among the runs of a draw's means. Several targets of classes have two each.
    pub fn run(&self) -> usize {
        self.class.map_or(self.head, |class| 2 * self.head + class)
    }
}

/// Some responses of a model, in the user's units and at an exposure of 1 and an offset of 0.
pub(crate) struct Surface<'a> {
    pub model: &'a Model,
    pub responses: Vec<Response>,
    /// Without the parts that only describe the noise.
    pub ensemble: Ensemble<'a>,
    /// For each draw, the features that it depends on, in order.
    pub reads: Vec<Vec<usize>>,
    /// The model's background rows, encoded.
    pub background: Matrix,
}

impl<'a> Surface<'a> {
    /// The response called `wanted`, or else each target, the positive one of two classes, or each of more.
    pub fn new(model: &'a Model, wanted: Option<&str>) -> Result<Self> {
        let ensemble = model.ensemble_of_means();
        let reads = (0..ensemble.draws()).map(|draw| ensemble.columns_felt(draw)).collect();
        let (responses, background) =
            (responses(model, wanted)?, model.sketch.background.encoded(&model.encoder));
        Ok(Self { model, responses, ensemble, reads, background })
    }

    /// Keeps the first response alone, and gives a warning if there were others.
    pub fn keep_first(&mut self) -> Option<String> {
        let others = self.responses.split_off(1);
        let name = &self.model.targets[self.responses[0].head].name;
        (!others.is_empty()).then(|| format!("this is about {name:?}; --target chooses another"))
    }

    /// Whether its responses are several classes of one target.
    pub fn has_rival_classes(&self) -> bool {
        self.responses.len() > 1 && self.model.targets.len() == 1
    }

    pub fn draws(&self) -> usize {
        self.reads.len()
    }

    /// Whether the spread of the draws is uncertainty.
    pub fn is_uncertain(&self) -> bool {
        self.model.posterior && self.draws() > 1
    }

    /// The features that some draw depends on, in order.
    pub fn features(&self) -> Vec<usize> {
        let mut features = self.reads.concat();
        features.sort_unstable();
        features.dedup();
        features
    }

    /// About how many multiplications it takes to run a draw on a row, once for each feature that it reads.
    /// So many draws are run on the same rows, and are `sharing` the work of the parts.
    pub fn sweep_cost(&self, sharing: usize) -> usize {
        const OVERHEAD: usize = 200;
        let of_kernel = self.model.training.rows * (self.ensemble.inputs.len() + OVERHEAD);
        let of_draw = |draw: usize| {
            let links = self.ensemble.network(draw).map_or(of_kernel, |network| network.weights.len());
            let shared = self.ensemble.shared_cost() / sharing.max(self.ensemble.formulas().len());
            (links + shared + OVERHEAD * self.responses.len()) * (self.reads[draw].len() + 1)
        };
        (0..self.draws()).map(of_draw).sum::<usize>() / self.draws()
    }

    /// The draws on the rows of `x`, for [`responses`](Self::responses).
    pub fn at<'e>(&'e self, x: &'e Matrix) -> Evaluation<'e> {
        self.ensemble.at(x, 0..x.rows())
    }

    /// One draw's responses on the rows of `x`: a run of rows for each response.
    pub fn respond(&self, draw: usize, x: &Matrix) -> Vec<f64> {
        self.responses(draw, &self.at(x), None)
    }

    /// The same on rows that other draws are run on too, with `offsets` on their log odds.
    pub fn responses(&self, draw: usize, at: &Evaluation, offsets: Option<&[f32]>) -> Vec<f64> {
        let means = at.means(draw, offsets);
        let mut values = Vec::with_capacity(self.responses.len() * at.rows());
        for response in &self.responses {
            let (target, run) = (&self.model.targets[response.head], &means[response.run() * at.rows()..]);
            values.extend(run[..at.rows()].iter().map(|mean| target.center + target.scale * mean));
        }
        values
    }

    /// The average of [`respond`](Self::respond) over `draws`.
    pub fn average(&self, draws: impl ExactSizeIterator<Item = usize>, x: &Matrix) -> Vec<f64> {
        self.average_at(draws, x, None)
    }

    /// The average of [`responses`](Self::responses) over `draws`.
    pub fn average_at(
        &self,
        draws: impl ExactSizeIterator<Item = usize>,
        x: &Matrix,
        offsets: Option<&[f32]>,
    ) -> Vec<f64> {
        let (count, at) = (draws.len() as f64, self.at(x));
        let mut means = vec![0.0; self.responses.len() * x.rows()];
        for draw in draws {
            means.iter_mut().zip(self.responses(draw, &at, offsets)).for_each(|(mean, own)| *mean += own);
        }
        means.into_iter().map(|sum| sum / count).collect()
    }

    /// The mean prediction of each response over the background.
    pub fn baselines(&self) -> Vec<f64> {
        let rows = self.background.rows();
        let means = self.average(0..self.draws(), &self.background);
        means.chunks_exact(rows).map(|run| run.iter().sum::<f64>() / rows as f64).collect()
    }

    /// Gives `feature` these `values` in the rows of `x`.
    pub fn set(&self, x: &mut Matrix, feature: usize, values: &[f64]) {
        self.model.encoder.features[feature].encode_values(values, self.cells_mut(x, feature));
    }

    /// The inputs of `feature` in `x`, one after another.
    pub fn cells_mut<'x>(&self, x: &'x mut Matrix, feature: usize) -> &'x mut [f32] {
        let cells = self.cells(x, feature);
        &mut x.values_mut()[cells]
    }

    /// Gives `feature` in `x` its cells in `source`, which is as long.
    pub fn copy(&self, x: &mut Matrix, feature: usize, source: &Matrix) {
        let cells = self.cells(x, feature);
        x.values_mut()[cells.clone()].copy_from_slice(&source.values()[cells]);
    }

    /// Gives `feature` in each row of `x` its cell in the background row `donor(row)`.
    pub fn borrow(&self, x: &mut Matrix, feature: usize, donor: impl Fn(usize) -> usize) {
        for input in self.model.span(feature) {
            let typical = self.background.column(input);
            x.column_mut(input).iter_mut().enumerate().for_each(|(row, cell)| *cell = typical[donor(row)]);
        }
    }

    fn cells(&self, x: &Matrix, feature: usize) -> Range<usize> {
        let span = self.model.span(feature);
        span.start * x.rows()..span.end * x.rows()
    }
}

fn responses(model: &Model, wanted: Option<&str>) -> Result<Vec<Response>> {
    let (targets, labels) = (&model.targets, model.targets[0].labels());
    let of_target = |head: usize| {
        let (name, positive) = (&targets[head].name, targets[head].positive());
        Response { name: positive.unwrap_or(name).clone(), head, class: positive.map(|_| 1) }
    };
    let of_class = |class: usize| Response { name: labels[class].clone(), head: 0, class: Some(class) };
    let by_target = labels.is_empty() || targets.len() > 1;
    let (what, names, mut all): (_, Vec<&String>, Vec<Response>) = match by_target {
        true => (
            "target",
            targets.iter().map(|it| &it.name).collect(),
            (0..targets.len()).map(of_target).collect(),
        ),
        false => ("class", labels.iter().collect(), (0..labels.len()).map(of_class).collect()),
    };
    let Some(wanted) = wanted else { return Ok(all.split_off(usize::from(!by_target && labels.len() == 2))) };
    let exact = names.iter().position(|&name| name == wanted);
    match exact.or_else(|| names.iter().position(|name| category_key(name) == category_key(wanted))) {
        Some(position) => Ok(vec![all.swap_remove(position)]),
        None if wanted == targets[0].name => responses(model, None),
        None => Err(Error::unknown(what, wanted, names.iter().map(|name| name.as_str()))),
    }
}
