//! Building an ONNX graph. Inside it every tensor has the table's rows along its last axis.

use std::collections::{HashMap, HashSet};

use prost::Message;

use super::proto::{Attribute, Element, GraphProto, ModelProto, Node, OperatorSet, Tensor, ValueInfo};

const IR_VERSION: i64 = 8;
const ML_DOMAIN: &str = "ai.onnx.ml";
const OPERATOR_SETS: [(&str, i64); 2] = [("", 17), (ML_DOMAIN, 2)];

/// A tensor in a [`Graph`].
#[derive(Clone, Copy)]
pub(super) struct Value(usize);

#[derive(Default)]
pub(super) struct Graph {
    proto: GraphProto,
    names: Vec<String>,
    /// The names of inputs and outputs, which no other tensor may take.
    reserved: HashSet<String>,
    /// By their bits.
    scalars: HashMap<u64, Value>,
}

impl Graph {
    pub fn new(reserved: HashSet<String>) -> Self {
        Self { reserved, ..Self::default() }
    }

    fn named(&mut self, name: String) -> Value {
        self.names.push(name);
        Value(self.names.len() - 1)
    }

    fn fresh(&mut self) -> Value {
        let mut name = format!("_{}", self.names.len());
        while self.reserved.contains(&name) {
            name.push('_');
        }
        self.named(name)
    }

    /// Declares an input of shape [rows, 1].
    pub fn input(&mut self, name: &str, element: Element, about: &str) -> Value {
        self.proto.input.push(ValueInfo::column(name, element, about));
        self.named(name.into())
    }

    /// Declares an output, and gives it `value`, of shape [1, rows], as a column.
    pub fn output(&mut self, name: &str, element: Element, value: Value) {
        self.proto.output.push(ValueInfo::column(name, element, ""));
        let output = self.named(name.into());
        self.push("Transpose", &[value], Vec::new(), &[output]);
    }

    fn push(&mut self, operator: &str, inputs: &[Value], attribute: Vec<Attribute>, outputs: &[Value]) {
        let [input, output] =
            [inputs, outputs].map(|all| all.iter().map(|it| self.names[it.0].clone()).collect());
        self.proto.node.push(Node {
            input,
            output,
            op_type: operator.into(),
            attribute,
            domain: if operator == "LabelEncoder" { ML_DOMAIN.into() } else { String::new() },
        });
    }

    pub fn apply_with(&mut self, operator: &str, inputs: &[Value], attributes: Vec<Attribute>) -> Value {
        let output = self.fresh();
        self.push(operator, inputs, attributes, &[output]);
        output
    }

    pub fn apply(&mut self, operator: &str, inputs: &[Value]) -> Value {
        self.apply_with(operator, inputs, Vec::new())
    }

    /// Applies `operator` along the first axis.
    pub fn across(&mut self, operator: &str, inputs: &[Value]) -> Value {
        self.along(operator, inputs, 0)
    }

    pub fn along(&mut self, operator: &str, inputs: &[Value], axis: i64) -> Value {
        self.apply_with(operator, inputs, vec![Attribute::of_int("axis", axis)])
    }

    /// The `count` least values along the first axis, in rising order, and their places.
    pub fn least(&mut self, value: Value, count: usize) -> [Value; 2] {
        let (count, outputs) = (self.indices(&[1], &[count]), [self.fresh(), self.fresh()]);
        let attributes = ["axis", "largest"].map(|name| Attribute::of_int(name, 0));
        self.push("TopK", &[value, count], attributes.into(), &outputs);
        outputs
    }

    /// The matrices of doubles that `work` makes of a matrix of `floats`. It gets a few rows at a time, so that the
    /// memory which it needs does not grow with the batch. `heights` has the length of each one's first axis.
    pub fn in_blocks<const N: usize>(
        &mut self,
        floats: Value,
        heights: [usize; N],
        work: impl FnOnce(&mut Self, Value) -> [Value; N],
    ) -> [Value; N] {
        const BLOCK: usize = 64;
        let [zero, one, most] = [0, 1, BLOCK].map(|count| self.indices(&[], &[count]));
        let shape = self.apply("Shape", &[floats]);
        let rows = self.apply("Gather", &[shape, one]);
        // The last block is filled up with a row of zeros, and an empty batch has that row alone.
        let some = self.apply("Max", &[rows, one]);
        let size = self.apply("Min", &[some, most]);
        let (starts, within) =
            (self.apply("Range", &[zero, some, size]), self.apply("Range", &[zero, size, one]));
        let second_axis = self.indices(&[1], &[1]);
        let starts = self.apply("Unsqueeze", &[starts, second_axis]);
        let places = self.apply("Add", &[starts, within]);
        let (places, pads) = (self.apply("Min", &[places, rows]), self.indices(&[4], &[0, 0, 0, 1]));
        let padded = self.apply("Pad", &[floats, pads]);
        let blocks = self.along("Gather", &[padded, places], 1);

        let (outer, block) = (std::mem::take(&mut self.proto.node), self.fresh());
        let results = work(self, block);
        let body = GraphProto {
            node: std::mem::replace(&mut self.proto.node, outer),
            name: format!("block{}", block.0),
            input: vec![ValueInfo::matrix(&self.names[block.0], Element::Float)],
            output: results.iter().map(|it| ValueInfo::matrix(&self.names[it.0], Element::Double)).collect(),
            initializer: Vec::new(),
        };
        let attributes = vec![
            Attribute::of_graph("body", body),
            Attribute::of_int("num_scan_inputs", 1),
            Attribute::of_ints("scan_input_axes", vec![1]),
            Attribute::of_ints("scan_output_axes", vec![1; N]),
        ];
        let stacks = heights.map(|_| self.fresh());
        self.push("Scan", &[blocks], attributes, &stacks);
        let real = self.apply("Range", &[zero, rows, one]);
        std::array::from_fn(|at| {
            // Narrowing makes −1 of the greatest size, which stands for all the rest.
            let shape = self.indices(&[2], &[heights[at], usize::MAX]);
            let flat = self.apply("Reshape", &[stacks[at], shape]);
            self.along("Gather", &[flat, real], 1)
        })
    }

    /// Applies each operator in turn, with its double as the second operand.
    pub fn chain(&mut self, value: Value, steps: &[(&str, f64)]) -> Value {
        steps.iter().fold(value, |value, &(operator, operand)| {
            let operand = self.scalar(operand);
            self.apply(operator, &[value, operand])
        })
    }

    pub fn cast(&mut self, value: Value, to: Element) -> Value {
        self.apply_with("Cast", &[value], vec![Attribute::of_int("to", to as i64)])
    }

    /// The parts of `value` at these `places` of its first axis.
    pub fn pick(&mut self, value: Value, places: impl IntoIterator<Item = usize>) -> Value {
        let places: Vec<usize> = places.into_iter().collect();
        let places = self.indices(&[places.len()], &places);
        self.apply("Gather", &[value, places])
    }

    pub fn scalar(&mut self, value: f64) -> Value {
        let known = self.scalars.get(&value.to_bits()).copied();
        let scalar = known.unwrap_or_else(|| self.doubles(&[], &[value]));
        self.scalars.insert(value.to_bits(), scalar);
        scalar
    }

    pub fn doubles(&mut self, shape: &[usize], values: &[f64]) -> Value {
        self.constant(shape, Element::Double, values.iter().flat_map(|it| it.to_le_bytes()).collect(), &[])
    }

    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> Value {
        self.constant(shape, Element::Float, values.iter().flat_map(|it| it.to_le_bytes()).collect(), &[])
    }

    pub fn indices(&mut self, shape: &[usize], values: &[usize]) -> Value {
        let bytes = values.iter().flat_map(|&it| (it as i64).to_le_bytes());
        self.constant(shape, Element::Int64, bytes.collect(), &[])
    }

    pub fn strings(&mut self, values: &[String]) -> Value {
        self.constant(&[values.len()], Element::String, Vec::new(), values)
    }

    fn constant(
        &mut self,
        shape: &[usize],
        element: Element,
        raw_data: Vec<u8>,
        strings: &[String],
    ) -> Value {
        let value = self.fresh();
        self.proto.initializer.push(Tensor {
            dims: shape.iter().map(|&length| length as i64).collect(),
            data_type: element as i32,
            string_data: strings.to_vec(),
            name: self.names[value.0].clone(),
            raw_data,
        });
        value
    }

    /// The bytes of the file.
    pub fn finish(self) -> Vec<u8> {
        let operators = OPERATOR_SETS.map(|(domain, version)| OperatorSet { domain: domain.into(), version });
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: "slabnet".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: Some(GraphProto { name: "slabnet".into(), ..self.proto }),
            opset_import: operators.into(),
        };
        model.encode_to_vec()
    }
}
