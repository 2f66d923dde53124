//! Kriging from rows, as graph. It mirrors the engine's two solvers, in doubles.

use slabnet_engine::posterior::kriging::{
    Axis, Covariance, Exact, Kriging, LEAST_PIVOT, LEAST_ROOM, Metric, Neighbourhood, Observations,
};

use super::{
    graph::{Graph, Value},
    networks::{self, Readings},
    proto::{Attribute, Element},
};

/// What `kriging` says at `points`: the means, the variances, and the share that is unknown.
pub(super) fn field(graph: &mut Graph, kriging: &Kriging, points: Value) -> [Value; 3] {
    let seen = kriging.observations();
    let channels = seen.values.columns();
    if let Some(exact) = kriging.exact() {
        let [means, unknown] =
            graph.in_blocks(points, [channels, 1], |graph, points| from_all(graph, seen, exact, points));
        return [means, graph.doubles(&[channels, 1], &exact.variances), unknown];
    }
    let near = seen.neighbourhood.expect("a solver that is not exact has one");
    graph.in_blocks(points, [channels, channels, 1], |graph, points| from_nearest(graph, seen, near, points))
}

/// The rows as points, in floats.
pub(super) fn points(graph: &mut Graph, readings: &Readings, metric: &Metric) -> Value {
    let mapped = networks::forward(graph, readings, &metric.map);
    let clip = |axis: &Axis| {
        if let &Axis::Clipped { limit, scale } = axis { (limit, scale) } else { (f32::MAX, 1.0) }
    };
    let (limits, scales): (Vec<f32>, Vec<f32>) = metric.axes.iter().map(clip).unzip();
    let [limits, scales] = [limits, scales].map(|column| graph.floats(&[column.len(), 1], &column));
    let [one, least] = [1.0, LEAST_ROOM].map(|number| graph.floats(&[], &[number]));
    let share = graph.apply("Div", &[mapped, limits]);
    let used = graph.apply("Mul", &[share, share]);
    let room = graph.apply("Sub", &[one, used]);
    let room = graph.apply("Max", &[room, least]);
    let root = graph.apply("Sqrt", &[room]);
    let factors = graph.apply("Div", &[scales, root]);
    graph.apply("Mul", &[mapped, factors])
}

/// The squared distances between the two tensors of floats that `pair` gives for each axis, summed as `element`.
fn squares(
    graph: &mut Graph,
    seen: &Observations,
    element: Element,
    pair: impl Fn(&mut Graph, usize) -> [Value; 2],
) -> Value {
    let mut sum = None;
    for (position, axis) in seen.metric.axes.iter().enumerate() {
        let pair = pair(graph, position).map(|side| graph.cast(side, element));
        let gaps = graph.apply("Sub", &pair);
        let mut term = graph.apply("Mul", &[gaps, gaps]);
        if let Axis::Category { cap } = *axis {
            let cap = graph.floats(&[], &[cap]);
            let cap = graph.cast(cap, element);
            term = graph.apply("Min", &[term, cap]);
        }
        sum = Some(sum.map_or(term, |sum| graph.apply("Add", &[sum, term])));
    }
    sum.expect("a metric has an axis")
}

fn covariances(graph: &mut Graph, Covariance([a, b, c, d]): Covariance, squares: Value) -> Value {
    let distances = graph.apply("Sqrt", &[squares]);
    let mut polynomial = graph.chain(distances, &[("Mul", d), ("Add", c)]);
    for coefficient in [b, a, 1.0] {
        let raised = graph.apply("Mul", &[polynomial, distances]);
        polynomial = graph.chain(raised, &[("Add", coefficient)]);
    }
    let negated = graph.apply("Neg", &[distances]);
    let decays = graph.apply("Exp", &[negated]);
    graph.apply("Mul", &[polynomial, decays])
}

/// The sums of the products of two tensors along `axis`, which they lose.
fn inner(graph: &mut Graph, pair: [Value; 2], axis: usize) -> Value {
    let (products, axes) = (graph.apply("Mul", &pair), graph.indices(&[1], &[axis]));
    graph.apply_with("ReduceSum", &[products, axes], vec![Attribute::of_int("keepdims", 0)])
}

fn unsqueezed(graph: &mut Graph, value: Value, axis: usize) -> Value {
    let axes = graph.indices(&[1], &[axis]);
    graph.apply("Unsqueeze", &[value, axes])
}

/// The means, and the share that is unknown.
fn from_all(graph: &mut Graph, seen: &Observations, exact: &Exact, points: Value) -> [Value; 2] {
    let (count, channels) = (seen.points.rows(), seen.values.columns());
    let squares = squares(graph, seen, Element::Double, |graph, axis| {
        [graph.floats(&[count, 1], seen.points.column(axis)), graph.pick(points, [axis])]
    });
    let covariances = covariances(graph, seen.covariance, squares);
    let (coefficients, by_columns) = (
        graph.doubles(&[channels, count], &exact.coefficients),
        graph.doubles(&[count, count], &exact.whitening),
    );
    let whitening = graph.apply("Transpose", &[by_columns]);
    let [means, whitened] = [coefficients, whitening].map(|left| graph.apply("MatMul", &[left, covariances]));
    let known = inner(graph, [whitened; 2], 0);
    let unknown = graph.chain(known, &[("Mul", -1.0), ("Add", 1.0)]);
    [means, unsqueezed(graph, unknown, 0)]
}

/// The means, the variances, and the share that is unknown.
fn from_nearest(graph: &mut Graph, seen: &Observations, near: Neighbourhood, points: Value) -> [Value; 3] {
    let count = seen.points.rows();
    let coordinates: Vec<Value> =
        (0..seen.points.columns()).map(|axis| graph.floats(&[count], seen.points.column(axis))).collect();
    let (nearest, tapers) = neighbours(graph, seen, near, &coordinates, points);
    // A row of the system for each neighbour, then one for the query, and then one for each channel.
    let squares = squares(graph, seen, Element::Double, |graph, axis| {
        let (theirs, own) =
            (graph.apply("Gather", &[coordinates[axis], nearest]), graph.pick(points, [axis]));
        let all = graph.across("Concat", &[theirs, own]);
        [unsqueezed(graph, all, 1), theirs]
    });
    let covariances = covariances(graph, seen.covariance, squares);
    let [among, to_query] =
        [0..near.count, near.count..near.count + 1].map(|rows| graph.pick(covariances, rows));
    let [values, noises] = [seen.values.values(), &seen.noises].map(|table| {
        let table = graph.floats(&[table.len() / count, count], table);
        let gathered = graph.along("Gather", &[table, nearest], 1);
        graph.cast(gathered, Element::Double)
    });
    let row_tapers = unsqueezed(graph, tapers, 1);
    let among = graph.apply("Mul", &[among, row_tapers]);
    let system = graph.across("Concat", &[among, to_query, values]);
    let system = graph.apply("Mul", &[system, tapers]);
    let diagonal = graph.chain(noises, &[("Add", 1.0)]);
    let solved = eliminate(graph, system, diagonal, near.count, seen.values.columns());
    let [own, values] = [0..1, 1..1 + seen.values.columns()].map(|rows| graph.pick(solved, rows));
    let [known, means, sums] =
        [[own, own], [own, values], [values, values]].map(|pair| inner(graph, pair, 1));
    let (variances, unknown) = (
        graph.chain(sums, &[("Div", near.count as f64)]),
        graph.chain(known, &[("Mul", -1.0), ("Add", 1.0)]),
    );
    [means, variances, unknown]
}

/// Which points are nearest to each row, and how much each counts.
fn neighbours(
    graph: &mut Graph,
    seen: &Observations,
    near: Neighbourhood,
    coordinates: &[Value],
    points: Value,
) -> (Value, Value) {
    let squares = squares(graph, seen, Element::Float, |graph, axis| {
        [unsqueezed(graph, coordinates[axis], 1), graph.pick(points, [axis])]
    });
    let jitters: Vec<f32> = (0..seen.points.rows()).map(|point| near.stretch(point)).collect();
    let jitters = graph.floats(&[jitters.len(), 1], &jitters);
    let squares = graph.apply("Mul", &[squares, jitters]);
    let [least, nearest] = graph.least(squares, near.count + 1);
    let least = graph.cast(least, Element::Double);
    let [edge, first_fading] = [near.count, near.count - near.fading].map(|place| graph.pick(least, [place]));
    let within = graph.pick(least, 0..near.count);
    let [room, margin] = [within, first_fading].map(|squares| graph.apply("Sub", &[edge, squares]));
    let margin = graph.chain(margin, &[("Max", f32::MIN_POSITIVE.into())]);
    let tapers = graph.apply("Div", &[room, margin]);
    (graph.pick(nearest, 0..near.count), graph.chain(tapers, &[("Min", 1.0)]))
}

/// L⁻¹ times the last rows of `system`, for Cholesky's factor L of its first `count`. Their `diagonal` is given apart.
fn eliminate(
    graph: &mut Graph,
    mut system: Value,
    mut diagonal: Value,
    count: usize,
    channels: usize,
) -> Value {
    let mut columns = Vec::new();
    for step in 0..count {
        let place = graph.indices(&[1], &[step]);
        let [column, pivot] = [system, diagonal].map(|all| graph.along("Gather", &[all, place], 1));
        let pivot = graph.chain(pivot, &[("Max", LEAST_PIVOT.into())]);
        let root = graph.apply("Sqrt", &[pivot]);
        let column = graph.apply("Div", &[column, root]);
        columns.push(graph.pick(column, count..count + 1 + channels));
        let (top, first) = (graph.pick(column, 0..count), graph.indices(&[], &[0]));
        let row = graph.along("Gather", &[top, first], 1);
        [system, diagonal] = [(system, column), (diagonal, row)].map(|(all, factor)| {
            let explained = graph.apply("Mul", &[factor, row]);
            graph.apply("Sub", &[all, explained])
        });
    }
    graph.along("Concat", &columns, 1)
}
