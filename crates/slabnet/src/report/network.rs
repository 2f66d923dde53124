//! A drawing of one draw's network: the columns, the units and the links that carry most of its signal.

use std::collections::BTreeMap;

use slabnet_engine::{base::sort::sortable, network::Network};

use super::{
    drawing::{Drawing, Spot, width},
    page::Figure,
    wording::counted,
};
use crate::answers::explain::{Surface, mean_and_sd};

const WIDTH: f64 = 400.0;
const SPACING: f64 = 21.0;
const MOST_PER_LAYER: usize = 12;
const MOST_LAYERS: usize = 6;
const MOST_LINKS: usize = 70;
const ROWS: usize = 64;

/// What the drawing shows as one dot. A column stands for its input nodes and for the linear units that mix them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dot {
    Column(usize),
    /// With its depth and its node.
    Unit(usize, usize),
    Output(usize),
}

/// The share of the outputs' variation that passes between two dots, and the same with the weights' signs.
type Flows = BTreeMap<(Dot, Dot), (f64, f64)>;

/// The draw of median size. There is none for the closed-form kernel, or if that draw is a constant.
pub(super) fn figure(surface: &Surface) -> Option<Figure> {
    let mut networks = surface.ensemble.networks();
    networks.sort_by_key(|network| network.weights.len());
    let network = *networks.get(networks.len() / 2)?;
    let caption = format!(
        "Its prediction takes {} and {}, of which the strongest are drawn. A wider line carries more of the \
         signal. Blue weights are positive and orange ones negative.",
        counted((0..network.biases.len()).filter(|&unit| network.is_hidden(unit)).count(), "hidden unit"),
        counted(network.weights.len(), "link")
    );
    let title = if networks.len() > 1 { "One typical draw" } else { "The network" };
    Some(Figure::new(title, caption, draw(surface, &flows(surface, network))?))
}

fn draw(surface: &Surface, flows: &Flows) -> Option<Drawing> {
    let layers = layers(flows);
    let names =
        |layer: &[Dot]| layer.iter().filter_map(|&dot| name(surface, dot)).map(width).fold(0.0, f64::max);
    let (left, right) =
        (names(layers.first()?).min(115.0) + 14.0, WIDTH - names(layers.last()?).min(80.0) - 14.0);
    let height = SPACING * layers.iter().map(Vec::len).max()?.max(3) as f64;
    let mut spots: BTreeMap<Dot, Spot> = BTreeMap::new();
    for (depth, layer) in layers.iter().enumerate() {
        let across = left + (right - left) * depth as f64 / (layers.len() - 1) as f64;
        let spacing = (height / layer.len() as f64).min(2.0 * SPACING);
        let down = |place: usize| (height + spacing * (2.0 * place as f64 + 1.0 - layer.len() as f64)) / 2.0;
        spots.extend(layer.iter().enumerate().map(|(place, &dot)| (dot, (across, down(place)))));
    }
    let mut links: Vec<_> =
        flows.iter().filter(|((a, b), _)| spots.contains_key(a) && spots.contains_key(b)).collect();
    links.sort_by_cached_key(|it| sortable(-it.1.0));
    let (strongest, mut drawing, mut joined) = (links.first()?.1.0, Drawing::new(WIDTH, height), Vec::new());
    for (rank, &(&(from, to), &(flow, signed))) in links.iter().enumerate() {
        // Each dot keeps its strongest link in and its strongest link out.
        if rank < MOST_LINKS || !joined.contains(&(from, true)) || !joined.contains(&(to, false)) {
            let class = if signed < 0.0 { "link other" } else { "link" };
            drawing.link(class, spots[&from], spots[&to], 0.3 + 3.5 * (flow / strongest).powf(0.7));
            joined.extend([(from, true), (to, false)]);
        }
    }
    for (&dot, &(x, y)) in &spots {
        drawing.dot("unit", (x, y), 4.5);
        match (dot, name(surface, dot)) {
            (Dot::Column(_), Some(name)) => drawing.label("end strong", (x - 9.0, y), name, left - 14.0),
            (_, Some(name)) => drawing.label("strong", (x + 9.0, y), name, WIDTH - right - 14.0),
            _ => {}
        }
    }
    Some(drawing)
}

fn name<'a>(surface: &'a Surface, dot: Dot) -> Option<&'a str> {
    let mut of_outputs = surface.model.targets.iter().flat_map(|target| {
        let (outputs, labels) = (target.likelihood.outputs(), target.labels());
        (0..outputs).map(move |own| if labels.len() == outputs { &*labels[own] } else { &*target.name })
    });
    match dot {
        Dot::Column(column) => Some(&surface.model.encoder.features[column].name),
        Dot::Unit(..) => None,
        Dot::Output(output) => of_outputs.nth(output),
    }
}

/// Hands the outputs' variation back through the links, in proportion to how much each varies on typical rows.
fn flows(surface: &Surface, network: &Network) -> Flows {
    let of_row = |row| network.node_values(&surface.background.row(row).map(f64::from).collect::<Vec<_>>());
    let values: Vec<Vec<f64>> = (0..surface.background.rows().min(ROWS)).map(of_row).collect();
    let sd = |node: usize| mean_and_sd(values.iter().map(|it| it[node] - values[0][node])).1;
    let sds: Vec<f64> = (0..network.nodes()).map(sd).collect();
    let (input_nodes, first_output, depths) =
        (network.input_nodes.len(), network.first_output(), network.depths());
    let dot = |node: usize| match node.checked_sub(first_output) {
        Some(output) => Dot::Output(output),
        None if node < input_nodes => {
            Dot::Column(surface.ensemble.inputs[network.input_nodes[node].input as usize].column)
        }
        None => Dot::Unit(depths[node], node),
    };
    // The dots that a unit reads, each with its signed share of what the unit takes in.
    let mut intakes: Vec<Vec<(Dot, f64)>> = Vec::new();
    for unit in 0..network.biases.len() {
        let mut intake = Vec::new();
        let size = |link: usize| f64::from(network.weights[link]) * sds[network.sources[link] as usize];
        let total: f64 = network.links(unit).map(|link| size(link).abs()).sum();
        for link in network.links(unit).filter(|&link| size(link) != 0.0) {
            let (source, share) = (network.sources[link] as usize, size(link) / total);
            match source.checked_sub(input_nodes).filter(|&unit| unit < network.linear) {
                Some(linear) => intake.extend(intakes[linear].iter().map(|&(dot, part)| (dot, part * share))),
                None => intake.push((dot(source), share)),
            }
        }
        intakes.push(intake);
    }
    let mut carried = sds;
    carried[..first_output].fill(0.0);
    let mut flows = Flows::new();
    for (unit, intake) in intakes.iter().enumerate().skip(network.linear).rev() {
        for &(from, share) in intake {
            let signed = carried[input_nodes + unit] * share;
            let flow = flows.entry((from, dot(input_nodes + unit))).or_default();
            *flow = (flow.0 + signed.abs(), flow.1 + signed);
            if let Dot::Unit(_, node) = from {
                carried[node] += signed.abs();
            }
        }
    }
    flows.retain(|_, flow| flow.0 > 0.0);
    flows
}

/// The busiest dots of each layer, the busiest first.
fn layers(flows: &Flows) -> Vec<Vec<Dot>> {
    let mut loads: BTreeMap<Dot, f64> = BTreeMap::new();
    for (&(from, to), &(flow, _)) in flows {
        [from, to].into_iter().for_each(|dot| *loads.entry(dot).or_default() += flow);
    }
    let mut layers: BTreeMap<usize, Vec<Dot>> = BTreeMap::new();
    for &dot in loads.keys() {
        let depth = match dot {
            Dot::Column(_) => 0,
            Dot::Unit(depth, _) => depth,
            Dot::Output(_) => usize::MAX,
        };
        layers.entry(depth).or_default().push(dot);
    }
    let mut layers: Vec<Vec<Dot>> = layers.into_values().collect();
    for layer in &mut layers {
        layer.sort_by_cached_key(|it| sortable(-loads[it]));
        layer.truncate(MOST_PER_LAYER);
    }
    while layers.len() > MOST_LAYERS + 2 {
        let load = |layer: &[Dot]| layer.iter().map(|dot| loads[dot]).sum::<f64>();
        let idlest = (1..layers.len() - 1).min_by(|&a, &b| load(&layers[a]).total_cmp(&load(&layers[b])));
        layers.remove(idlest.unwrap_or(1));
    }
    layers
}
