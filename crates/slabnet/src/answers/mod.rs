//! What can be asked of a model, besides its predictions.

mod by;
pub(crate) mod columns;
pub(crate) mod compact;
pub(crate) mod contrast;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod parts;
pub(crate) mod score;
pub(crate) mod suggest;
pub(crate) mod summary;

use crate::{
    error::Result,
    metrics::Score,
    model::Model,
    pool,
    table::{Table, TableReader},
};
use columns::Columns;
use compact::CompactOptions;
use contrast::{Contrast, ContrastOptions};
use explain::{EffectOptions, Effects, ExplainOptions, Explanations};
use export::{Export, ExportOptions};
use score::ScoreOptions;
use suggest::{SuggestOptions, Suggestions};
use summary::Summary;

impl Model {
    /// The model's settings, columns, size, score and warnings.
    pub fn summary(&self) -> Summary {
        summary::summary(self)
    }

    /// The inclusion probability and the importance of each input column.
    pub fn columns(&self) -> Columns {
        columns::columns(self)
    }

    /// The same, selecting as many columns as keep the expected share of false picks within `fdr`.
    ///
    /// A column that is not more likely than not to matter is never selected, however much room the others leave.
    pub fn columns_at(&self, fdr: f64) -> Result<Columns> {
        columns::columns_at(self, fdr)
    }

    /// Scores the rows of `table` that have a target. If the model was fitted with weights, they count here too.
    pub fn score(&self, table: &Table, options: &ScoreOptions) -> Result<Score> {
        pool::run(options.threads, || score::score(self, table, options.by.as_deref()))
    }

    /// Scores a file in bounded memory. Open it with [`labelled_read_options`](Self::labelled_read_options), and
    /// name the column to score by in [`verbatim`](crate::ReadOptions::verbatim).
    pub fn score_stream(&self, reader: &mut TableReader, options: &ScoreOptions) -> Result<Score> {
        pool::run(options.threads, || score::score_stream(self, reader, options))
    }

    /// Each column's effect curve, mean slope and share of the variance, and the strongest interactions.
    pub fn effects(&self, options: &EffectOptions) -> Result<Effects> {
        pool::run(options.threads, || explain::effects(self, options))
    }

    /// Splits each row's prediction, less a baseline, into one contribution per column.
    ///
    /// The contributions are Shapley values, estimated by sampling, and add up exactly. No row affects another's.
    pub fn explain(&self, table: &Table, options: &ExplainOptions) -> Result<Explanations> {
        pool::run(options.threads, || explain::explain(self, table, options))
    }

    /// The derivative of each row's prediction by each numeric column, as a central difference in every draw.
    pub fn gradients(&self, table: &Table, options: &ExplainOptions) -> Result<Explanations> {
        pool::run(options.threads, || explain::gradients(self, table, options))
    }

    /// The mean change in the prediction over the rows of `table`, when one column goes from one value to another.
    pub fn contrast(&self, table: &Table, options: &ContrastOptions) -> Result<Contrast> {
        pool::run(options.threads, || contrast::contrast(self, table, options))
    }

    /// Different settings to try next: rows of `candidates`, or else points within the training ranges.
    pub fn suggest(&self, candidates: Option<&Table>, options: &SuggestOptions) -> Result<Suggestions> {
        pool::run(options.threads, || suggest::suggest(self, candidates, options))
    }

    /// One small network that imitates the means, or the class probabilities, on rows like those of `table`.
    ///
    /// It gives no intervals. The `compact` of its [`facts`](Summary::facts) says how close it is.
    pub fn compact(&self, table: &Table, options: &CompactOptions) -> Result<Self> {
        pool::run(options.threads, || compact::compact(self, table, options))
    }

    /// The model as ONNX, with one input per column and outputs named as in the CSV of predictions.
    pub fn export(&self, options: &ExportOptions) -> Result<Export> {
        pool::guard(|| export::export(self, options))
    }
}
