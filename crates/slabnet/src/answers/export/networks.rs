//! A network as graph: its lookups by two gathers, and each of its layers by one dense product, in floats.

use std::collections::{BTreeMap, BTreeSet};

use slabnet_engine::network::{Activation, Grid, InputNode, Network};

use super::{
    graph::{Graph, Value},
    proto::Element,
};

/// Each way in which an input node reads an input, as the interval of its lookup and the place within that. An input node without
/// a lookup reads the line through 0 and 1.
pub(super) struct Readings {
    /// The input and the length of the lookup, in order.
    kinds: Vec<(u32, u32)>,
    intervals: Value,
    fractions: Value,
}

impl Readings {
    /// For the input nodes of `networks`. `input` makes the doubles of an input.
    pub fn new(graph: &mut Graph, networks: &[&Network], input: impl Fn(&mut Graph, usize) -> Value) -> Self {
        let input_nodes = networks.iter().flat_map(|network| &network.input_nodes);
        let grids = networks.iter().flat_map(|network| &network.grids).flat_map(kinds_of).flatten();
        let kinds: Vec<_> = input_nodes
            .map(|input_node| (input_node.input, input_node.knots))
            .chain(grids)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let inputs: Vec<Value> = kinds.iter().map(|&(position, _)| input(graph, position as usize)).collect();
        let places = graph.across("Concat", &inputs);
        let places = graph.cast(places, Element::Float);
        let mut clip = |value: Value, floor: &str, low: &dyn Fn(u32) -> f32, high: &dyn Fn(u32) -> f32| {
            let value = graph.apply(floor, &[value]);
            [("Max", low), ("Min", high)].into_iter().fold(value, |value, (operator, end)| {
                let ends: Vec<f32> = kinds.iter().map(|&(_, knots)| end(knots)).collect();
                let ends = graph.floats(&[ends.len(), 1], &ends);
                graph.apply(operator, &[value, ends])
            })
        };
        let first = |knots: u32| if knots == 0 { f32::MIN } else { 0.0 };
        let last = |knots: u32| if knots == 0 { f32::MAX } else { (knots - 1) as f32 };
        let places = clip(places, "Identity", &first, &last);
        let starts = clip(places, "Floor", &|_| 0.0, &|knots| knots.saturating_sub(2) as f32);
        let (intervals, fractions) =
            (graph.cast(starts, Element::Int64), graph.apply("Sub", &[places, starts]));
        Self { kinds, intervals, fractions }
    }

    /// The values of the input nodes of `network`.
    fn input_nodes(&self, graph: &mut Graph, network: &Network) -> Value {
        let (mut starts, mut heights, mut rises) = (Vec::new(), Vec::new(), Vec::new());
        for input_node in &network.input_nodes {
            let knots =
                if input_node.knots == 0 { &[0.0, 1.0][..] } else { &network.knots[input_node.lookup()] };
            starts.push(heights.len());
            heights.extend(&knots[..knots.len() - 1]);
            rises.extend(knots.windows(2).map(|pair| pair[1] - pair[0]));
        }
        let kind = |input_node: &InputNode| {
            self.kinds.partition_point(|&kind| kind < (input_node.input, input_node.knots))
        };
        let [intervals, fractions] =
            [self.intervals, self.fractions].map(|all| graph.pick(all, network.input_nodes.iter().map(kind)));
        let starts = graph.indices(&[starts.len(), 1], &starts);
        let intervals = graph.apply("Add", &[intervals, starts]);
        let [heights, rises] = [heights, rises].map(|table| {
            let table = graph.floats(&[table.len()], &table);
            graph.apply("Gather", &[table, intervals])
        });
        let climbed = graph.apply("Mul", &[rises, fractions]);
        graph.apply("Add", &[heights, climbed])
    }

    /// The value of `grid`.
    fn grid(&self, graph: &mut Graph, grid: &Grid) -> Value {
        let [place, series] = kinds_of(grid)
            .map(|own| Some(self.kinds.partition_point(|&kind| Some(kind) < own)).filter(|_| own.is_some()));
        let [mut interval, fraction] = [self.intervals, self.fractions].map(|all| graph.pick(all, place));
        if series.is_some() {
            // The last series is at the end of the last interval.
            let [start, rest] = [self.intervals, self.fractions].map(|all| graph.pick(all, series));
            let pair = [start, graph.cast(rest, Element::Int64)];
            let pair = [graph.apply("Add", &pair), graph.indices(&[1, 1], &[grid.knots])];
            let start = graph.apply("Mul", &pair);
            interval = graph.apply("Add", &[interval, start]);
        }
        let (table, one) = (graph.floats(&[grid.values.len()], &grid.values), graph.indices(&[1, 1], &[1]));
        let [low, high] =
            [interval, graph.apply("Add", &[interval, one])].map(|at| graph.apply("Gather", &[table, at]));
        let rise = graph.apply("Sub", &[high, low]);
        let climbed = graph.apply("Mul", &[rise, fraction]);
        graph.apply("Add", &[low, climbed])
    }
}

/// How `grid` reads its place, and its series if it has several.
fn kinds_of(grid: &Grid) -> [Option<(u32, u32)>; 2] {
    let series = grid.series.map(|input| (input as u32, (grid.values.len() / grid.knots) as u32));
    [Some((grid.input as u32, grid.knots as u32)), series]
}

/// `network` with at least one input node, from which even a constant takes the number of rows.
pub(super) fn with_a_input_node(network: &Network) -> Network {
    let mut network = network.clone();
    if network.input_nodes.is_empty() {
        network.input_nodes.push(InputNode::plain(0));
        network.sources.iter_mut().for_each(|source| *source += 1);
    }
    network
}

/// The outputs of `network` in doubles, within its bound and with its grids.
pub(super) fn bounded(graph: &mut Graph, readings: &Readings, network: &Network) -> Value {
    let outputs = forward(graph, readings, network);
    let mut outputs = graph.cast(outputs, Element::Double);
    if let Some(bound) = network.bound {
        for (operator, sign) in [("Max", -1.0), ("Min", 1.0)] {
            let mut ends = vec![sign * f64::MAX; network.outputs];
            ends[0] = sign * f64::from(bound);
            let ends = graph.doubles(&[ends.len(), 1], &ends);
            outputs = graph.apply(operator, &[outputs, ends]);
        }
    }
    network.grids.iter().fold(outputs, |outputs, grid| {
        let (value, chosen) =
            (readings.grid(graph, grid), (0..network.outputs).map(|it| f64::from(it == grid.output)));
        let pair = [
            graph.cast(value, Element::Double),
            graph.doubles(&[network.outputs, 1], &chosen.collect::<Vec<_>>()),
        ];
        let added = graph.apply("Mul", &pair);
        graph.apply("Add", &[outputs, added])
    })
}

/// The outputs of `network`, before any bound.
pub(super) fn forward(graph: &mut Graph, readings: &Readings, network: &Network) -> Value {
    let mut nodes = readings.input_nodes(graph, network);
    // Where each node is in `nodes`.
    let mut places: Vec<usize> = (0..network.nodes()).collect();
    let mut filled = network.input_nodes.len();
    for units in layers(network) {
        let mut layer = sums(graph, network, &units, nodes, &places);
        if network.is_hidden(units[0]) {
            let operator = match network.activation {
                Activation::Relu => "Relu",
                Activation::Sigmoid => "Sigmoid",
                Activation::Tanh => "Tanh",
            };
            layer = graph.apply(operator, &[layer]);
        }
        nodes = graph.across("Concat", &[nodes, layer]);
        for unit in units {
            places[network.input_nodes.len() + unit] = filled;
            filled += 1;
        }
    }
    let outputs: Vec<usize> = (network.biases.len() - network.outputs..network.biases.len()).collect();
    sums(graph, network, &outputs, nodes, &places)
}

/// The units before the outputs, in groups that read only earlier groups and are all hidden or all linear.
fn layers(network: &Network) -> Vec<Vec<usize>> {
    let (depths, mut layers) = (network.depths(), BTreeMap::<_, Vec<usize>>::new());
    for unit in 0..network.biases.len() - network.outputs {
        layers
            .entry((depths[network.input_nodes.len() + unit], network.is_hidden(unit)))
            .or_default()
            .push(unit);
    }
    layers.into_values().collect()
}

/// The weighted sums of `units`, over just the nodes that one of them reads.
fn sums(graph: &mut Graph, network: &Network, units: &[usize], nodes: Value, places: &[usize]) -> Value {
    let place = |link: usize| places[network.sources[link] as usize];
    let read: BTreeSet<usize> = units.iter().flat_map(|&unit| network.links(unit)).map(place).collect();
    let read: Vec<usize> = if read.is_empty() { vec![0] } else { read.into_iter().collect() };
    let mut weights = vec![0.0; units.len() * read.len()];
    for (&unit, row) in units.iter().zip(weights.chunks_exact_mut(read.len())) {
        for link in network.links(unit) {
            row[read.partition_point(|&other| other < place(link))] += network.weights[link];
        }
    }
    let biases: Vec<f32> = units.iter().map(|&unit| network.biases[unit]).collect();
    let weights = graph.floats(&[units.len(), read.len()], &weights);
    let (biases, sources) = (graph.floats(&[units.len(), 1], &biases), graph.pick(nodes, read));
    graph.apply("Gemm", &[weights, sources, biases])
}
