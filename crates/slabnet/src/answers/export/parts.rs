//! What a part of the formula says at the rows, as graph.

use std::f32::consts::TAU;

use slabnet_engine::posterior::{
    formula::{Part, Term},
    kriging::{Features, Wave},
};

use super::{
    graph::{Graph, Value},
    kriging,
    networks::{self, Readings},
    proto::Element,
};

/// The engine's `Field`, in doubles.
pub(super) struct Field {
    pub means: Value,
    /// An additive part has none.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub variances: Value,
    pub unknown: Value,
    pub errors: Value,
}

pub(super) fn field(graph: &mut Graph, readings: &Readings, part: &Part) -> Field {
    match &part.term {
        Term::Additive(network) => Field {
            means: networks::bounded(graph, readings, &networks::with_a_input_node(network)),
            doubt: None,
        },
        Term::Features(features) => of_features(graph, readings, features),
        Term::Neighbours { kriging, waves } => {
            let points = kriging::points(graph, readings, &kriging.observations().metric);
            let [means, variances, unknown] = kriging::field(graph, kriging, points);
            let errors = if waves.is_empty() { unknown } else { of_waves(graph, waves, points, unknown) };
            Field { means, doubt: Some(Doubt { variances, unknown, errors }) }
        }
    }
}

/// The cosines of `frequencies` × `points` + `phases`, all in turns. Runtimes have them in floats alone, and lose digits
/// on whole turns.
fn cosines(graph: &mut Graph, frequencies: &[f32], points: Value, phases: &[f32]) -> Value {
    let frequencies = graph.floats(&[phases.len(), frequencies.len() / phases.len()], frequencies);
    let (phases, tau) = (graph.floats(&[phases.len(), 1], phases), graph.floats(&[], &[TAU]));
    let turns = graph.apply("Gemm", &[frequencies, points, phases]);
    let whole = graph.apply("Round", &[turns]);
    let turns = graph.apply("Sub", &[turns, whole]);
    let angles = graph.apply("Mul", &[turns, tau]);
    graph.apply("Cos", &[angles])
}

fn of_features(
    graph: &mut Graph,
    readings: &Readings,
    Features { basis, coefficients, variances }: &Features,
) -> Field {
    let (count, width, channels) = (basis.frequencies.columns(), coefficients.columns(), variances.len());
    let points = kriging::points(graph, readings, &basis.metric);
    let [values] = graph.in_blocks(points, [width], |graph, points| {
        let frequencies = basis.frequencies.values().repeat(2);
        let waves = cosines(graph, &frequencies, points, &[vec![0.0; count], vec![-0.25; count]].concat());
        let pair = [
            graph.floats(&[width, basis.size()], coefficients.values()),
            graph.across("Concat", &[waves, points]),
        ];
        let values = graph.apply("MatMul", &pair);
        [graph.cast(values, Element::Double)]
    });
    let (means, errors) = (graph.pick(values, 0..channels), graph.pick(values, channels..width));
    let shares = vec![1.0 / (width - channels) as f64; width - channels];
    let pair = [graph.doubles(&[1, shares.len()], &shares), graph.apply("Mul", &[errors, errors])];
    let variances =
        graph.doubles(&[channels, 1], &variances.iter().map(|&it| it.into()).collect::<Vec<f64>>());
    Field { means, doubt: Some(Doubt { variances, unknown: graph.apply("MatMul", &pair), errors }) }
}

fn of_waves(graph: &mut Graph, waves: &[Wave], points: Value, unknown: Value) -> Value {
    let frequencies: Vec<f32> = waves.iter().flat_map(|wave| wave.frequencies.repeat(2)).collect();
    let phases: Vec<f32> = waves.iter().flat_map(|wave| [wave.phase, wave.phase + 0.25]).collect();
    let radii: Vec<f64> = waves.iter().flat_map(|wave| [wave.radius.into(); 2]).collect();
    let (cosines, unknown) =
        (cosines(graph, &frequencies, points, &phases), graph.chain(unknown, &[("Max", 0.0)]));
    let pair = [graph.doubles(&[radii.len(), 1], &radii), graph.apply("Sqrt", &[unknown])];
    let pair = [graph.apply("Mul", &pair), graph.cast(cosines, Element::Double)];
    graph.apply("Mul", &pair)
}
