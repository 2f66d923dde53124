//! Lookups that go straight to an output of a finished network.

use super::Network;

impl Network {
    /// Adds `weight` times a lookup over `input` to `output`.
    pub fn add_lookup(
        &mut self,
        output: usize,
        weight: f32,
        input: usize,
        knots: impl IntoIterator<Item = f32>,
    ) {
        let node = self.push_lookup(input, knots) as u32;
        self.sources.iter_mut().for_each(|source| *source += u32::from(*source >= node));
        let unit = self.biases.len() - self.outputs + output;
        let link = self.links(unit).end;
        self.sources.insert(link, node);
        self.weights.insert(link, weight);
        self.ends[unit..].iter_mut().for_each(|end| *end += 1);
    }

    /// The weight, the input and the knots of each lookup over one of `inputs` that goes straight to `output`.
    pub fn lookups_into<'a>(
        &'a self,
        output: usize,
        inputs: &'a [usize],
    ) -> impl Iterator<Item = (f32, usize, &'a [f32])> {
        let links =
            if inputs.is_empty() { 0..0 } else { self.links(self.biases.len() - self.outputs + output) };
        links.filter_map(move |link| {
            let node = self.input_nodes.get(self.sources[link] as usize)?;
            let input = node.input as usize;
            inputs.contains(&input).then(|| (self.weights[link], input, &self.knots[node.lookup()]))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_that_output_changes() {
        let mut network = Network { outputs: 2, ..Network::default() };
        let input = network.push_lookup(0, []);
        let hidden = network.push_unit(1.0, [(input, 2.0)]);
        network.push_unit(0.5, [(hidden, 1.0)]);
        network.push_unit(0.0, [(hidden, -1.0), (input, 1.0)]);
        assert_eq!(network.evaluate(&[3.0, 1.5]), [7.5, -4.0]);
        network.add_lookup(0, 10.0, 1, [0.0, 1.0, 3.0]);
        assert_eq!(network.evaluate(&[3.0, 1.5]), [27.5, -4.0]);
    }
}
