//! Multiple imputation as graph. A row with an unknown cell is repeated for each turn, and each draw picks its own copy.

use super::{
    graph::{Graph, Value},
    proto::{Attribute, Element},
};

/// For each turn, where each row's outputs lie among those of the rows and their copies. The last has the rows themselves.
pub(super) struct Copies(Vec<Value>);

impl Copies {
    /// Adds the copies to `columns`, which are of shape [rows, 1]. None if no feature is `imputed`.
    pub fn add(graph: &mut Graph, columns: &mut [Value], imputed: &[(usize, Vec<f64>)]) -> Option<Self> {
        let turns = imputed.first()?.1.len();
        let [zero, one] = [0, 1].map(|count| graph.indices(&[], &[count]));
        let length = |graph: &mut Graph, value: Value| {
            let shape = graph.apply("Shape", &[value]);
            graph.apply("Gather", &[shape, zero])
        };
        // Narrowing makes −1 of the greatest size, which stands for all the rest.
        let flat = |graph: &mut Graph, value: Value| {
            let shape = graph.indices(&[1], &[usize::MAX]);
            graph.apply("Reshape", &[value, shape])
        };
        let blanks: Vec<Value> =
            imputed.iter().map(|(at, _)| graph.apply("IsNaN", &[columns[*at]])).collect();
        let has_gap = blanks.into_iter().reduce(|a, b| graph.apply("Or", &[a, b]))?;
        let has_gap = flat(graph, has_gap);
        let rows = length(graph, has_gap);
        let own = graph.apply("Range", &[zero, rows, one]);
        let places = graph.apply("Compress", &[own, has_gap]);
        let (count, times) = (length(graph, places), graph.indices(&[1], &[turns]));
        let copies = graph.apply("Tile", &[places, times]);
        let sources = graph.across("Concat", &[own, copies]);

        // The turn of each copy. The rows themselves get one more, whose value is a blank.
        let (total, some) = (length(graph, copies), graph.apply("Max", &[count, one]));
        let steps = graph.apply("Range", &[zero, total, one]);
        let (none, last) = (graph.apply("Mul", &[own, zero]), graph.indices(&[], &[turns]));
        let both = [graph.apply("Add", &[none, last]), graph.apply("Div", &[steps, some])];
        let turn_of = graph.across("Concat", &both);
        columns.iter_mut().for_each(|column| *column = graph.apply("Gather", &[*column, sources]));
        for (at, values) in imputed {
            let values = graph.doubles(&[turns + 1, 1], &[&values[..], &[f64::NAN]].concat());
            let (is_blank, values) =
                (graph.apply("IsNaN", &[columns[*at]]), graph.apply("Gather", &[values, turn_of]));
            columns[*at] = graph.apply("Where", &[is_blank, values, columns[*at]]);
        }

        let flags = graph.cast(has_gap, Element::Int64);
        let before = graph.apply_with("CumSum", &[flags, zero], vec![Attribute::of_int("exclusive", 1)]);
        let mut copy = graph.apply("Add", &[before, rows]);
        let of_turn = |_| {
            let places = graph.apply("Where", &[has_gap, copy, own]);
            copy = graph.apply("Add", &[copy, count]);
            places
        };
        Some(Self((0..turns).map(of_turn).chain([own]).collect()))
    }

    /// Of the `outputs` of a draw that has this `turn` or none, those that stand for the rows.
    pub fn pick(&self, graph: &mut Graph, outputs: Value, turn: Option<usize>) -> Value {
        graph.along("Gather", &[outputs, self.0[turn.unwrap_or(self.0.len() - 1)]], 1)
    }
}
