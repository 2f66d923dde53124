//! Drawing the effects anew, given the network.

use std::ops::Range;

use super::{
    GroupEffects,
    field::{Field, Law},
    independent::{reapportion, trade_levels},
    losses::Losses,
    quadratic::Quadratic,
};
use crate::{
    likelihood::{Heads, Likelihood},
    network::Network,
};

/// How fast a cell's information follows its curvature once the chain samples: slowly enough not to bias it much.
const INFORMATION_RATE: f32 = 0.1;
/// The rounds in which effects of time first share out the target, before any of their settings is learned. In the first
/// few each series is nearly still, so that what they all do is put down to the effects that they share.
const FIRST_ROUNDS: usize = 5;
const STILL_ROUNDS: usize = 3;

impl GroupEffects<'_> {
    /// Draws the effects on the next output in turn.
    pub(super) fn update(&mut self, network: &Network, heads: &[Likelihood], in_use: &Range<usize>) {
        let (data, rows, means) = (self.data, 0..self.data.rows(), self.nest[0].fields.len());
        let (mean, is_first) = (self.updates % means, self.updates < means);
        self.updates += 1;
        self.follow(network, rows.clone());
        let mut outputs = self.evaluator.outputs(network, &data.x, rows.clone());
        self.shift(rows.clone(), outputs.values_mut(), rows.len());
        let output = self.fields[self.nest[0].fields[mean]].direction[0].0;
        let head =
            Heads::new(heads).iter().find(|head| head.means.contains(&output)).expect("it decides a mean");
        let mut losses = Losses { data, heads, head, outputs };

        if self.structure.time.is_some() {
            if !is_first && !self.is_sampling {
                self.centre_phases(&mut losses, (mean, output));
            }
            for round in 0..if is_first { FIRST_ROUNDS } else { 1 } {
                self.draw_drifts(&mut losses, (mean, output), is_first.then_some(round));
            }
        }
        // Under the noise's floor, which lasts until the chain samples, its size says nothing. It is dear to draw.
        let draws_noise = self.is_sampling && ((self.updates - 1) / means).is_multiple_of(2);
        let rate = self.information_rate();
        for field in self
            .fields
            .iter_mut()
            .filter(|it| it.mean == mean && (draws_noise || it.direction[0].0 == output))
        {
            let Field { direction, law: Law::Independent(law), effects, information, .. } = field else {
                continue;
            };
            let cells = &self.partitions[field.cells];
            let is_nested = self.nest.iter().any(|tier| tier.cells == field.cells);
            let is_used = |&cell: &usize| {
                !is_nested || [0, rows.end].iter().any(|lap| in_use.contains(&(cells.firsts[cell] + lap)))
            };
            let used: Option<Vec<usize>> =
                self.is_sampling.then(|| (0..cells.count()).filter(is_used).collect());
            let (drawn, curvatures) = law.draw(
                (&losses, (cells, direction)),
                (effects, information),
                used.as_deref(),
                &mut self.random,
            );
            losses.replace((cells, direction), effects, drawn);
            field.inform(curvatures, rate);
        }
        self.pin(mean);
    }

    fn information_rate(&self) -> f32 {
        if self.is_sampling { INFORMATION_RATE } else { 1.0 }
    }

    /// Moves each phase of each cycle by the median of what it misses, a series' own first. A peak that comes every year
    /// would otherwise pass for a run of outliers, and never be fitted. One wild value moves no median.
    fn centre_phases(&mut self, losses: &mut Losses, (mean, output): (usize, usize)) {
        let mut quadratic = Quadratic::new(losses, output, true);
        for field in self.fields.iter_mut().rev() {
            let cells = &self.partitions[field.cells];
            if field.mean != mean || cells.cycle.is_none() || !matches!(field.law, Law::Drift(_)) {
                continue;
            }
            let (misses, mut moved) = (quadratic.readings(cells, |_| 0.0), field.effects.clone());
            for track in &cells.tracks {
                // The zero keeps a phase that was seen once where it is.
                let mut own: Vec<f64> =
                    misses[track.cells.clone()].iter().map(|it| it.value).chain([0.0]).collect();
                own.sort_unstable_by(f64::total_cmp);
                let median = 0f64.clamp(own[(own.len() - 1) / 2], own[own.len() / 2]);
                moved[track.cells.clone()].iter_mut().for_each(|effect| *effect += median as f32);
            }
            quadratic.follow(cells, &field.effects, &moved);
            losses.replace((cells, &field.direction), &mut field.effects, moved);
        }
    }

    /// Draws the effects of time on `output`, which is number `mean`: each alone, and then each cycle with its trend. In a
    /// `first` round their settings are not learned.
    fn draw_drifts(&mut self, losses: &mut Losses, (mean, output): (usize, usize), first: Option<usize>) {
        let (rate, means) = (self.information_rate(), self.nest[0].fields.len());
        let Self { ref partitions, ref mut fields, ref mut seasonals, ref mut random, .. } = *self;
        let mut quadratic = Quadratic::new(losses, output, first.is_some());
        let mut replace = |quadratic: &mut Quadratic, field: &mut Field, drawn: Vec<f32>| {
            quadratic.follow(&partitions[field.cells], &field.effects, &drawn);
            losses.replace((&partitions[field.cells], &field.direction), &mut field.effects, drawn);
        };
        for field in fields.iter_mut().filter(|field| field.mean == mean) {
            let (Law::Drift(drift), cells) = (&mut field.law, &partitions[field.cells]) else { continue };
            let readings = quadratic.readings(cells, |cell| field.effects[cell]);
            match first {
                Some(round) => drift.restart(cells, round < STILL_ROUNDS),
                None => drift.learn(cells, &readings, random),
            }
            drift.draw_ends(cells, &readings, random);
            let drawn = drift.draw(cells, &readings, random);
            replace(&mut quadratic, field, drawn);
            field.inform(readings.iter().map(|it| it.precision as f32), rate);
        }
        let trends: Vec<usize> = seasonals.iter().map(|it| it.partitions[0]).collect();
        for seasonal in seasonals {
            let cycles = trends.iter().filter(|&&it| it == seasonal.partitions[0]).count();
            let passes = if first.is_some() { 1 } else { seasonal.passes(cycles) };
            let pair = fields.get_disjoint_mut(seasonal.partitions.map(|at| at * means + mean));
            let [trend, cycle] = pair.expect("a cycle is not its trend");
            let (Law::Drift(of_trend), Law::Drift(of_cycle), 1..) = (&mut trend.law, &mut cycle.law, passes)
            else {
                continue;
            };
            let cells = seasonal.partitions.map(|at| &partitions[at]);
            let sum = |cell: usize| {
                cycle.effects[cell] + trend.effects[cells[0].owners[cells[1].firsts[cell]] as usize]
            };
            let readings = quadratic.readings(cells[1], sum);
            let drawn = seasonal.draw(([&mut **of_trend, &mut **of_cycle], cells), &readings, passes, random);
            [trend, cycle]
                .into_iter()
                .zip(drawn)
                .for_each(|(field, drawn)| replace(&mut quadratic, field, drawn));
        }
    }

    /// Pins the effects on output number `mean` where they stand, once they have shared out their sums anew.
    fn pin(&mut self, mean: usize) {
        let mut all: Vec<Vec<f32>> =
            self.nest.iter().map(|tier| self.fields[tier.fields[mean]].information.clone()).collect();
        let (outermost, means) = (self.nest[0].fields[mean], self.nest[0].fields.len());
        let is_crossed =
            |at: &usize| self.structure.time.is_none() && self.nest.iter().all(|it| it.cells != *at);
        for at in (0..self.partitions.len()).filter(is_crossed) {
            let pair = self.fields.get_disjoint_mut([outermost, at * means + mean]).expect("they differ");
            trade_levels(pair.map(Field::independent), &mut self.random);
        }
        for tier in (1..self.nest.len()).rev().filter(|_| self.structure.time.is_none()) {
            let weights = &all[tier];
            let parents: Vec<usize> = (0..weights.len()).map(|cell| self.parent(tier, cell)).collect();
            let pair = self.fields.get_disjoint_mut([tier - 1, tier].map(|it| self.nest[it].fields[mean]));
            let [outer, inner] = pair.expect("they differ").map(Field::independent);
            let (count, spread) = (outer.0.len(), inner.1);
            reapportion(outer, inner, |cell| parents[cell], &mut self.random);
            // An outer effect is resisted only as far as the inner ones do not give way to it.
            let mut sums = vec![0.0; count];
            parents.iter().zip(weights).for_each(|(&at, it)| sums[at] += it / (1.0 + it * spread.powi(2)));
            all[tier - 1] = sums;
        }
        for (tier, weights) in self.nest.iter().zip(all) {
            let field = &mut self.fields[tier.fields[mean]];
            field.pin((&self.partitions[tier.cells], &tier.blocks), field.pinned().means.clone(), weights);
        }
        for crossed in &self.crossed {
            let (field, cells) = (&mut self.fields[crossed.fields[mean]], &self.partitions[crossed.cells]);
            field.pin((cells, &[]), field.pinned().means.clone(), field.information.clone());
        }
    }
}
