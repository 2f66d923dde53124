//! One page of HTML about a model and a table, which needs no other file and runs no script.

mod accuracy;
mod chart;
mod deciles;
mod drawing;
mod evaluation;
mod influence;
mod lead;
mod network;
mod page;
mod survival;
mod wording;
mod workings;

use crate::{
    answers::{
        columns::Columns,
        explain::{EffectOptions, Effects, ResponseEffects, Surface},
        summary::Summary,
    },
    error::{Error, Result},
    model::Model,
    pool,
    table::Table,
};
use evaluation::Evaluation;
use page::Page;
use wording::{counted, sentence, series};

/// How to write a report.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The page's heading. The default names the targets.
    pub title: Option<String>,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

/// All that the sections tell of.
struct Findings {
    summary: Summary,
    columns: Columns,
    effects: Effects,
    evaluation: Evaluation,
}

impl Findings {
    fn is_classes(&self) -> bool {
        !self.summary.targets[0].labels.is_empty()
    }

    /// What `response` is, in words.
    fn subject(&self, response: &ResponseEffects) -> String {
        let (target, name) = (&response.target, &response.name);
        let subject = match &self.summary.settings.exposure {
            _ if self.is_classes() => format!("the probability that {target} is {name}"),
            _ if self.summary.settings.event.is_some() => format!("the restricted mean of {name}"),
            Some(exposure) => format!("the predicted {name} per unit of {exposure}"),
            None => format!("the predicted {name}"),
        };
        self.summary
            .settings
            .offset
            .iter()
            .fold(subject, |subject, offset| format!("{subject} where {offset} is 0"))
    }
}

impl Model {
    /// A page of HTML on how the model fares on `table`, what it has found, and whether to trust it.
    ///
    /// The table needs the targets: read a file with [`labelled_read_options`](Self::labelled_read_options).
    pub fn report(&self, table: &Table, options: &ReportOptions) -> Result<String> {
        if self.is_compact() {
            return Err(Error::input("a compact model has no uncertainty to report; report the whole model"));
        }
        pool::run(options.threads, || {
            let (evaluation, surface) = (Evaluation::gather(self, table)?, Surface::new(self, None)?);
            let features: Vec<usize> = (0..self.encoder.features.len()).collect();
            let curves = influence::curves_for(surface.responses.len());
            let effects = surface.effects(&features, curves, &EffectOptions::default());
            let findings = Findings { summary: self.summary(), columns: self.columns(), effects, evaluation };
            let (rows, columns) =
                (counted(self.training.rows, "row"), counted(findings.columns.columns.len(), "column"));
            let page = Page {
                title: options
                    .title
                    .clone()
                    .unwrap_or_else(|| format!("A model of {}", series(&self.options.targets))),
                byline: format!("Fitted to {rows} and {columns}"),
                shortfalls: findings.summary.shortfalls.iter().map(|it| sentence(it)).collect(),
                lead: lead::paragraphs(&findings),
                alerts: lead::alerts(&findings),
                sections: vec![
                    accuracy::section(&findings),
                    influence::columns(&findings),
                    influence::effects(&findings),
                    workings::structure(&surface),
                    workings::diagnostics(&findings, &self.traces()),
                ],
                version: env!("CARGO_PKG_VERSION"),
            };
            page.html()
        })
    }
}
