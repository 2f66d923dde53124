//! What a row adds to its prediction besides its inputs: its exposure and its offset.

use slabnet_engine::likelihood::Link;

use super::{
    Target,
    roles::{numbers, require},
};
use crate::{error::Result, options::FitOptions, table::Table};

/// A log mean or log odds has bounds, which a larger offset would leave no room within.
const LARGEST_LOG: f64 = 25.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset {
    /// The mean is proportional to it.
    pub exposure: f64,
    /// On the scale of the link.
    pub added: f64,
}

impl Default for Offset {
    fn default() -> Self {
        Self { exposure: 1.0, added: 0.0 }
    }
}

impl Offset {
    /// That of each row of `table`, unless the `options` name neither column.
    pub fn read(table: &Table, options: &FitOptions) -> Result<Option<Vec<Self>>> {
        if options.exposure.is_none() && options.offset.is_none() {
            return Ok(None);
        }
        let mut offsets = vec![Self::default(); table.rows()];
        if let Some(name) = &options.exposure {
            let exposures = numbers(table, name)?;
            let rule = "an exposure must be a number of 0 or more; correct the row or remove it";
            require(table, name, &exposures, |exposure| exposure >= 0.0, rule)?;
            offsets.iter_mut().zip(exposures).for_each(|(offset, exposure)| offset.exposure = exposure);
        }
        if let Some(name) = &options.offset {
            let added = numbers(table, name)?;
            require(table, name, &added, |it| !it.is_nan(), "each row needs an offset; write 0 for none")?;
            offsets.iter_mut().zip(added).for_each(|(offset, added)| offset.added = added);
        }
        Ok(Some(offsets))
    }

    /// Refuses offsets, one for each row of `table`, that cannot be on the scale of this `link`.
    pub fn check(offsets: &[Self], table: &Table, options: &FitOptions, link: Link) -> Result<()> {
        let Some(name) = options.offset.as_ref().filter(|_| link != Link::Identity) else { return Ok(()) };
        let added: Vec<f64> = offsets.iter().map(|offset| offset.added).collect();
        let rule = format!(
            "an offset is added to {}, so it must lie within ±{LARGEST_LOG}; give the logarithm",
            scale_of(link)
        );
        require(table, name, &added, |it| it.abs() <= LARGEST_LOG, &rule)
    }

    /// What it adds to a log mean.
    pub fn log(self) -> f64 {
        self.exposure.max(f64::MIN_POSITIVE).ln() + self.added
    }
}

/// What an offset is added to, in words.
pub(super) fn scale_of(link: Link) -> &'static str {
    match link {
        Link::Identity => "the mean",
        Link::Log | Link::Hurdle => "the log of the mean",
        Link::Logit | Link::Softmax(_) | Link::Cumulative(_) | Link::Survival(_) => "the log odds",
    }
}

/// The rows with no exposure, of which none may have a target above zero. They say nothing about any rate.
pub(crate) fn unexposed(table: &Table, options: &FitOptions) -> Result<Vec<bool>> {
    let Some(name) = options.exposure.as_ref().filter(|name| table.column(name).is_ok()) else {
        return Ok(vec![false; table.rows()]);
    };
    let exposures = numbers(table, name)?;
    let mut unexposed: Vec<bool> = exposures.iter().map(|&exposure| exposure == 0.0).collect();
    for target in options.targets.iter().filter(|_| exposures.contains(&0.0)) {
        let y = numbers(table, target)?;
        let claimed: Vec<f64> =
            y.iter().zip(&unexposed).map(|(&y, &none)| if none { y } else { 0.0 }).collect();
        let rule = format!("its exposure {name:?} is 0 there; correct the row or remove it");
        require(table, target, &claimed, |y| y == 0.0 || y.is_nan(), &rule)?;
        unexposed.iter_mut().zip(y).for_each(|(none, y)| *none &= !y.is_nan());
    }
    Ok(unexposed)
}

impl Target {
    /// What `offset` adds to the first of its outputs.
    pub fn shift(&self, offset: Offset) -> f64 {
        if self.likelihood.link() == Link::Identity { offset.added / self.scale } else { offset.log() }
    }

    /// Puts `averages` of draws in the user's units. The draws were given the logs of any `offsets` in single precision.
    pub fn restore_means(&self, averages: &mut [f64], offsets: Option<&[Offset]>) {
        for (average, &offset) in averages.iter_mut().zip(offsets.unwrap_or_default()) {
            if self.likelihood.link().is_log() {
                let lost = offset.log() - f64::from(offset.log() as f32);
                *average *= lost.exp() * f64::from(offset.exposure > 0.0);
            } else {
                *average += self.subtracted(offset);
            }
        }
        averages.iter_mut().for_each(|mean| *mean = self.center + self.scale * *mean);
    }

    /// What is taken from the target before a method sees it. With any other link the likelihood adds the offset.
    pub fn subtracted(&self, offset: Offset) -> f64 {
        if self.likelihood.link() == Link::Identity { self.shift(offset) } else { 0.0 }
    }
}
