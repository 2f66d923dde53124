//! Regressions that try a doubtful column on held-out rows, beside the others, and that give a text its scores.

use slabnet_engine::{
    base::{parallel, sort::sortable},
    methods::crossfit::{Design, Ridge, Task},
};

use super::text::{Scored, Terms};
use crate::table::{Column, Values};

/// A wider table is represented by the columns that follow the target most closely.
const MOST_COLUMNS: usize = 48;

/// Some rows, and the columns that a doubtful one must add to.
pub(crate) struct Trial<'a> {
    task: Task,
    rows: &'a [usize],
    others: Vec<(&'a Column, Design)>,
}

impl<'a> Trial<'a> {
    /// `task` has the targets in `rows`.
    pub fn new(task: Task, rows: &'a [usize], others: &[&'a Column]) -> Self {
        let mut others = others.to_vec();
        if others.len() > MOST_COLUMNS {
            let mut ranked = parallel::map(others, |it| (it, task.relevance(&design(it, rows))));
            ranked.sort_by_cached_key(|it| sortable(-it.1));
            others = ranked.into_iter().take(MOST_COLUMNS).map(|it| it.0).collect();
        }
        Self { task, rows, others: parallel::map(others, |column| (column, design(column, rows))) }
    }

    /// For each of `columns`, the [evidence](Ridge::evidence_over) that it predicts: a number by a curve, and text by
    /// its terms. Text that comes with `true` must beat its own reading as a category.
    pub fn evidence(&self, columns: &[(&Column, bool)]) -> Vec<f64> {
        let base = self.base();
        parallel::map(columns, |&(column, is_category)| {
            let own = self.others.iter().find(|other| other.0.name() == column.name());
            let (rest, whole) = (base.frozen(own.map(|other| &other.1)), design(column, self.rows));
            if !matches!(column.values(), Values::Text { .. }) {
                return rest.clone().with(&[&whole]).evidence_over(&rest);
            }
            let terms = Terms::new(column, self.rows, self.task.outputs());
            let rival = if is_category { rest.clone().with(&[&whole]) } else { rest.clone() };
            terms.added_to(rest).evidence_over(&rival)
        })
    }

    /// The scores of `texts`, from one fit to them all.
    pub fn scores(&self, texts: &[&Column]) -> Vec<Scored> {
        let terms = parallel::map(texts, |column| Terms::new(column, self.rows, self.task.outputs()));
        let ridge = terms.iter().fold(self.base(), |ridge, terms| terms.added_to(ridge));
        terms.iter().map(|terms| terms.scored(&ridge, self.rows)).collect()
    }

    /// The fit to the other columns, with a penalty for the numbers and one for the categories.
    fn base(&self) -> Ridge<'_> {
        let designs = |is_text: bool| -> Vec<&Design> {
            let alike =
                self.others.iter().filter(|it| matches!(it.0.values(), Values::Text { .. }) == is_text);
            alike.map(|it| &it.1).collect()
        };
        Ridge::new(&self.task).with(&designs(false)).with(&designs(true))
    }
}

fn design(column: &Column, rows: &[usize]) -> Design {
    match column.values() {
        Values::Text { levels, codes } => {
            Design::of_categories(rows.iter().map(|&row| Some(codes[row].min(levels.len() as u32))))
        }
        Values::Numbers(values) | Values::Times(values) => {
            Design::of_curve(&rows.iter().map(|&row| values[row]).collect::<Vec<_>>())
        }
    }
}
