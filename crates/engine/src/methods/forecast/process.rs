//! A Gaussian process for a short series: a line, a random walk, smooth swings that die away, and noise.
//!
//! The size of each part, the length of the swings and how fast all but the line have grown are drawn by Metropolis
//! steps. Time is in lengths of the series, and is zero at its end.

use faer::{Mat, Par, Side, linalg::triangular_solve::solve_lower_triangular_in_place};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{base::random::Random, train::schedule::Effort};

/// The mean and the sd of a normal prior on each setting, for a series with an sd of 1. The settings are the logs of
/// the sizes of the line, the walk, the swings and the noise, the log length of the swings, and the growth.
const PRIOR: [(f64, f64); 6] = [(0.5, 1.5), (0.0, 1.5), (-1.0, 1.5), (-1.0, 2.0), (-2.5, 1.5), (0.0, 1.0)];
/// Swings shorter than this are noise.
const SHORTEST: f64 = 0.005;
/// The prior variance of the series' mean.
const CONSTANT: f64 = 25.0;
const STEP: f64 = 0.7;
/// The sweeps through the settings from one that is kept to the next.
const THINNING: usize = 4;

/// One value of the series, which is a mean over rows of this total weight.
pub(super) struct Point {
    pub(super) place: f64,
    pub(super) value: f64,
    pub(super) weight: f64,
}

/// The level at one later time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outlook {
    /// Its posterior mean.
    pub mean: f64,
    /// Its posterior standard deviation.
    pub sd: f64,
}

/// The series of `points`, which are in order, at the `later` places and without its noise.
pub(super) fn outlooks(
    mut points: Vec<Point>,
    later: &[f64],
    effort: Effort,
    random: &mut Random,
) -> Vec<Outlook> {
    let count = points.len() as f64;
    let total: f64 = points.iter().map(|point| point.weight).sum();
    let centre = points.iter().map(|point| point.weight * point.value).sum::<f64>() / total;
    let scale = (points.iter().map(|point| point.weight * (point.value - centre).powi(2)).sum::<f64>()
        / total)
        .sqrt();
    for point in &mut points {
        (point.value, point.weight) = ((point.value - centre) / scale, point.weight * count / total);
    }
    let Some(mut process) = Process::new(PRIOR.map(|(mean, _)| mean), &points).filter(|_| scale.is_normal())
    else {
        return vec![Outlook { mean: centre, sd: 0.0 }; later.len()];
    };
    let (burn_in, kept) = if effort == Effort::Quick { (16, 5) } else { (24, 14) };
    let mut moments = vec![[0.0; 2]; later.len()];
    for sweep in 1..=burn_in + kept * THINNING {
        for setting in 0..PRIOR.len() {
            let mut settings = process.settings;
            settings[setting] += STEP * random.sample::<f64, _>(StandardNormal);
            let least = process.log_density + random.random::<f64>().ln();
            process =
                Process::new(settings, &points).filter(|new| new.log_density > least).unwrap_or(process);
        }
        if sweep > burn_in && sweep % THINNING == 0 {
            for ([first, second], (mean, variance)) in moments.iter_mut().zip(process.at(later)) {
                *first += mean / kept as f64;
                *second += (variance + mean * mean) / kept as f64;
            }
        }
    }
    let outlook = |[first, second]: [f64; 2]| Outlook {
        mean: centre + scale * first,
        sd: scale * (second - first * first).max(0.0).sqrt(),
    };
    moments.into_iter().map(outlook).collect()
}

/// The covariance at some settings.
struct Kernel {
    line: f64,
    walk: f64,
    swings: f64,
    /// √3 over the length of the swings, which are Matérn's of order 3/2.
    rate: f64,
    growth: f64,
}

/// What the kernel needs of one place. Past the end nothing grows further.
struct Site {
    place: f64,
    size: f64,
    /// The integral of the squared size from the end to here, with its sign.
    clock: f64,
    /// The quotient of two of these is how much of a swing is left, which spares an exponential for each pair.
    fading: f64,
}

impl Kernel {
    fn site(&self, place: f64) -> Site {
        let log_size = self.growth * place.min(0.0);
        let stretch = if log_size == 0.0 { 1.0 } else { (2.0 * log_size).exp_m1() / (2.0 * log_size) };
        Site { place, size: log_size.exp(), clock: place * stretch, fading: (self.rate * place).exp() }
    }

    fn between(&self, early: &Site, late: &Site) -> f64 {
        let distance = self.rate * (late.place - early.place);
        let left = if distance > 0.0 { (1.0 + distance) * early.fading / late.fading } else { 1.0 };
        // The walk is measured from the end.
        let shared = (-late.clock).max(early.clock).max(0.0);
        CONSTANT
            + self.line * early.place * late.place
            + self.walk * shared
            + self.swings * early.size * late.size * left
    }
}

/// The posterior of the series at some settings.
struct Process {
    settings: [f64; 6],
    kernel: Kernel,
    sites: Vec<Site>,
    /// The Cholesky factor of the points' covariance, and their values divided by it.
    factor: Mat<f64>,
    whitened: Mat<f64>,
    /// That of the settings, up to a constant.
    log_density: f64,
}

impl Process {
    fn new(settings: [f64; 6], points: &[Point]) -> Option<Self> {
        let [line, walk, swings, noise, ..] = settings.map(|log| (2.0 * log).exp());
        let length = Some(settings[4].exp()).filter(|&length| length > SHORTEST)?;
        let kernel = Kernel { line, walk, swings, rate: 3.0_f64.sqrt() / length, growth: settings[5] };
        let sites: Vec<Site> = points.iter().map(|point| kernel.site(point.place)).collect();
        let mut covariance = Mat::zeros(sites.len(), sites.len());
        for (at, (early, point)) in sites.iter().zip(points).enumerate() {
            let cells = &mut covariance.col_as_slice_mut(at)[at..];
            cells.iter_mut().zip(&sites[at..]).for_each(|(cell, late)| *cell = kernel.between(early, late));
            cells[0] += noise * early.size.powi(2) / point.weight;
        }
        let factor = covariance.llt(Side::Lower).ok()?.L().to_owned();
        let mut whitened = Mat::from_fn(points.len(), 1, |at, _| points[at].value);
        solve_lower_triangular_in_place(factor.as_ref(), whitened.as_mut(), Par::Seq);
        let prior: f64 = settings.iter().zip(PRIOR).map(|(it, (mean, sd))| ((it - mean) / sd).powi(2)).sum();
        let volume: f64 = (0..points.len()).map(|at| factor[(at, at)].ln()).sum();
        let log_density = -0.5 * (prior + whitened.squared_norm_l2()) - volume;
        Some(Self { settings, kernel, sites, factor, whitened, log_density })
    }

    /// The mean and the variance at each of the `later` places.
    fn at(&self, later: &[f64]) -> Vec<(f64, f64)> {
        let later: Vec<Site> = later.iter().map(|&place| self.kernel.site(place)).collect();
        let mut across = Mat::from_fn(self.sites.len(), later.len(), |early, late| {
            self.kernel.between(&self.sites[early], &later[late])
        });
        solve_lower_triangular_in_place(self.factor.as_ref(), across.as_mut(), Par::Seq);
        let of_site = |(at, site): (usize, &Site)| {
            let own = across.col(at);
            (own.transpose() * self.whitened.col(0), self.kernel.between(site, site) - own.squared_norm_l2())
        };
        later.iter().enumerate().map(of_site).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::random;

    fn ahead(seed: u64, mut next: impl FnMut(f64) -> f64) -> (Outlook, f64) {
        let random = &mut random(seed, 0);
        let values: Vec<f64> = (0..46).map(|_| next(random.sample(StandardNormal))).collect();
        let point =
            |(at, &value): (usize, &f64)| Point { place: (at as f64 - 40.0) / 40.0, value, weight: 1.0 };
        let points = values[..=40].iter().enumerate().map(point).collect();
        (outlooks(points, &[5.0 / 40.0], Effort::Quick, random)[0], values[45])
    }

    #[test]
    fn a_line_carries_on() {
        let mut steps = 0.0;
        let (outlook, _) = ahead(1, |noise| {
            steps += 1.0;
            steps + 0.5 * noise
        });
        // A random walk with these steps would stay 5 short, with an sd of 2.7.
        assert!((outlook.mean - 46.0).abs() < 1.5 && outlook.sd < 2.0, "{outlook:?}");
    }

    #[test]
    fn the_errors_on_random_walks_are_about_as_large_as_it_says() {
        const WALKS: u64 = 300;
        let of_walk = |seed| {
            let mut level = 0.0;
            let (outlook, truth) = ahead(seed, |step| {
                level += step;
                level
            });
            f64::from((truth - outlook.mean).abs() < 1.645 * outlook.sd)
        };
        let covered = (0..WALKS).map(of_walk).sum::<f64>() / WALKS as f64;
        // The prior also allows swings that die away and noise, so a 90% interval holds about 85% of pure walks.
        assert!((covered - 0.85).abs() < 4.0 * (0.85 * 0.15 / WALKS as f64).sqrt(), "{covered}");
    }
}
