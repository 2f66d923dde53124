//! Blending a kernel part into the outputs of a draw, as graph.

use std::f32::consts::TAU;

use slabnet_engine::posterior::process::{Blend, Process};

use super::{
    graph::{Graph, Value},
    kriging::{self, Field},
    networks::Readings,
    proto::Element,
};

/// A kernel part on the rows.
pub(super) struct Blender<'a> {
    process: &'a Process,
    field: Field,
    /// The factor on the networks' part of a number.
    trust: Value,
    /// That on the log odds of classes.
    moderation: Option<Value>,
}

impl<'a> Blender<'a> {
    pub fn new(graph: &mut Graph, readings: &Readings, process: &'a Process) -> Self {
        let (field, tested) =
            (kriging::field(graph, readings, &process.kriging), process.blending.tested.into());
        let pair = [graph.scalar(tested), graph.chain(field.unknown, &[("Max", tested)])];
        let rate = process.blending.moderation;
        let moderation = process.blending.usual.map(|usual| {
            graph.chain(field.unknown, &[("Mul", (-rate).into()), ("Add", (1.0 + rate * usual).into())])
        });
        Self { process, field, trust: graph.apply("Div", &pair), moderation }
    }

    /// The outputs of the mean of `draw`, from all the `outputs` of its network. Both are doubles.
    pub fn blend(&self, graph: &mut Graph, draw: usize, outputs: Value) -> Value {
        let (blend, _) = self.process.blend(draw);
        let centres: Vec<f64> = self.process.blending.centres.iter().map(|&centre| centre.into()).collect();
        let (own, centres) =
            (graph.pick(outputs, 0..centres.len()), graph.doubles(&[centres.len(), 1], &centres));
        let own = graph.apply("Sub", &[own, centres]);
        let own = graph.chain(own, &[("Mul", blend.gain.into())]);
        let terms = if self.process.has_level() {
            let own = graph.apply("Mul", &[own, self.trust]);
            [own, centres, self.weighed(graph, blend, self.field.means)]
                .into_iter()
                .chain(self.wave(graph, draw))
                .collect()
        } else {
            vec![own, centres, graph.chain(self.field.means, &[("Mul", blend.residual.into())])]
        };
        let sum = graph.apply("Sum", &terms);
        self.moderation.map_or(sum, |factor| graph.apply("Mul", &[sum, factor]))
    }

    /// The sum of the two `channels` of a number, with the factors of `blend`.
    fn weighed(&self, graph: &mut Graph, blend: &Blend, channels: Value) -> Value {
        let factors = graph.doubles(&[1, 2], &[blend.residual, -blend.gain].map(f64::from));
        let change = graph.apply("MatMul", &[factors, channels]);
        let terms = [graph.apply("Mul", &[change, self.trust]), graph.pick(channels, [1])];
        graph.apply("Add", &terms)
    }

    fn wave(&self, graph: &mut Graph, draw: usize) -> Option<Value> {
        let (blend, ahead) = self.process.blend(draw);
        let wave = blend.wave.as_ref()?;
        let frequencies = graph.floats(&[1, wave.frequencies.len()], &wave.frequencies);
        let [phase, tau] = [wave.phase + ahead, TAU].map(|number| graph.floats(&[], &[number]));
        let turns = graph.apply("Gemm", &[frequencies, self.field.points, phase]);
        let angles = graph.apply("Mul", &[turns, tau]);
        let cosines = graph.apply("Cos", &[angles]);
        let whole = self.weighed(graph, blend, self.field.variances);
        let variance = graph.apply("Mul", &[whole, self.field.unknown]);
        let untested = self.process.blending.untested;
        let doubt = graph.chain(self.trust, &[("Mul", (1.0 - untested).into()), ("Add", untested.into())]);
        let variance = graph.apply("Mul", &[variance, doubt]);
        let variance = graph.chain(variance, &[("Max", 0.0)]);
        let pair = [graph.apply("Sqrt", &[variance]), graph.cast(cosines, Element::Double)];
        let heights = graph.apply("Mul", &pair);
        Some(graph.chain(heights, &[("Mul", wave.radius.into())]))
    }
}
