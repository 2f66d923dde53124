//! From the target columns of a training table to the likelihoods and numbers that a method fits.

use slabnet_engine::{
    base::data::Matrix,
    likelihood::{Likelihood, Support},
    posterior::predictive::Calibration,
};

use super::{
    Family, Intervals, Labels, Noise, Offset, Target,
    choose::for_amount,
    codes::reason_for_classes,
    durations,
    family::Exposed,
    offset::scale_of,
    profile::Profile,
    roles::{numbers, refusal},
};
use crate::{
    encode::CROWD,
    error::{Error, Result},
    options::FitOptions,
    table::{Column, Kind, Table},
    words::{counted, listed},
};

const MOST_CLASSES: usize = 1000;
const MOST_LEVELS: usize = 100;
/// A class with fewer rows than this gets a warning.
const RARE_ROWS: usize = CROWD;
/// A lone value that is this many times the others' range away from them is probably a slip.
const SLIP: f64 = 10.0;
/// Negative amounts are exceptions in up to one row of so many.
const FEW_REFUNDS: usize = 50;
/// With `--raw`, squared errors must fit in an `f32`.
pub(crate) const LARGEST_RAW: f64 = 1e9;

/// The targets of a fit.
#[derive(Default)]
pub(crate) struct Prepared {
    pub targets: Vec<Target>,
    /// One column per target.
    pub y: Matrix,
    /// For each target, whether it is an ordinary number whose total the fit should match.
    pub has_total: Vec<bool>,
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
}

/// Learns and encodes the targets in `rows`, which are in random order and have no blank target.
/// `weights` and `offsets` have one entry for each of them, and `options` has exact column names.
pub(crate) fn prepare(
    table: &Table,
    rows: &[usize],
    weights: Option<&[f32]>,
    offsets: Option<&[Offset]>,
    options: &FitOptions,
    noise: Noise,
) -> Result<Prepared> {
    if options.offset.is_some() && options.targets.len() > 1 {
        return Err(Error::input("--offset is on the scale of one target, so fit each on its own")
            .with_option("offset"));
    }
    let mut prepared =
        Prepared { y: Matrix::zeros(rows.len(), options.targets.len()), ..Prepared::default() };
    let has_two_values = |name: &String| {
        !options.number.contains(name)
            && table.column(name).is_ok_and(|it| Labels::learn(it, rows).spellings.len() == 2)
    };
    let is_multilabel = options.targets.len() > 1
        && matches!(options.family, Family::Auto | Family::Class)
        && (options.exposure.is_none() && options.noise.is_none())
        && options.targets.iter().all(has_two_values);
    for (head, name) in options.targets.iter().enumerate() {
        let column = TargetColumn {
            table,
            rows,
            weights,
            offsets,
            options,
            noise,
            is_multilabel,
            name,
            column: table.column(name)?,
        };
        let target = with_positive(column.learn(&mut prepared)?, options)?;
        if let Some(positive) =
            target.positive().filter(|_| options.increasing.len() + options.decreasing.len() > 0)
        {
            prepared
                .notices
                .push(format!("the constraints hold for the probability that {name:?} is {positive:?}"));
        }
        let observed = target.observed(table)?;
        for (place, (y, &row)) in prepared.y.column_mut(head).iter_mut().zip(rows).enumerate() {
            *y = (observed[row] - target.subtracted(column.offset(place))).clamp(-1e15, 1e15) as f32;
        }
        prepared.has_total.resize(head + 1, false);
        if let Some(offset) = &options.offset {
            let scale = scale_of(target.likelihood.link());
            prepared.notices.push(format!("the offset {offset:?} is added to {scale} of {name:?}"));
        }
        if matches!(target.likelihood.support(), Support::Positive | Support::NonNegative) {
            // Narrowing must not turn a tiny amount into a zero.
            let amounts =
                prepared.y.column_mut(head).iter_mut().zip(rows).filter(|&(_, &row)| observed[row] > 0.0);
            amounts.for_each(|(y, _)| *y = y.max(1e-30));
        }
        match rare_classes(&target, prepared.y.column(head)) {
            Some(rare) if options.private => {
                let fault =
                    format!("--private cannot name {rare}; merge them into others, or remove their rows");
                return Err(Error::input(fault).with_option("private"));
            }
            rare => prepared.warnings.extend(rare),
        }
        prepared.targets.push(target);
    }
    Ok(prepared)
}

/// `target`, with any class of `--positive` as its second.
fn with_positive(target: Target, options: &FitOptions) -> Result<Target> {
    let Some(label) = &options.positive else { return Ok(target) };
    let (name, family) = (&target.name, target.family());
    if target.likelihood != Likelihood::Bernoulli {
        let has = match family {
            Family::Class => counted(target.labels().len(), "label"),
            _ => format!("the family {family}"),
        };
        return Err(Error::input(format!("--positive chooses one of two classes, and {name:?} has {has}"))
            .with_option("positive"));
    }
    let unknown = || {
        Error::unknown(
            &format!("class of {name:?} called"),
            label,
            target.labels().iter().map(String::as_str),
        )
    };
    let labels = target.labels.clone().with_second(label).ok_or_else(|| unknown().in_option("positive"))?;
    Ok(Target { labels, ..target })
}

/// What there is to learn one target from.
struct TargetColumn<'a> {
    table: &'a Table,
    rows: &'a [usize],
    weights: Option<&'a [f32]>,
    offsets: Option<&'a [Offset]>,
    options: &'a FitOptions,
    noise: Noise,
    /// Whether it is one of several targets that all have two classes.
    is_multilabel: bool,
    name: &'a String,
    column: &'a Column,
}

impl TargetColumn<'_> {
    fn offset(&self, place: usize) -> Offset {
        self.offsets.map_or_else(Offset::default, |offsets| offsets[place])
    }

    /// The profile of `term`, given each of `y` and its offset.
    fn profile(&self, y: &[f64], term: impl Fn(f64, Offset) -> f64) -> Profile {
        Profile::new(
            y.iter().enumerate().map(|(place, &y)| (term(y, self.offset(place)), self.weight(place))),
        )
    }

    fn weight(&self, place: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[place].into())
    }

    fn learn(&self, prepared: &mut Prepared) -> Result<Target> {
        let Self { name, options, .. } = *self;
        let auto = options.family == Family::Auto;
        let mut explain = |family: Family, reason: &str, remedy: &str| {
            prepared.notices.push(format!("family {family} for {name:?}, because {reason} ({remedy})"));
        };
        if self.column.kind() == Kind::Time {
            return Err(Error::input(format!(
                "the target {name:?} holds dates or times; make it a number, such as a count of days, \
                 or name it in --category"
            )));
        }
        if let Some(event) = &options.event {
            let found =
                durations::learn(self.table, (name, event, &options.event_value), self.rows, |place| {
                    self.weight(place)
                })?;
            prepared.notices.push(found.notice);
            prepared.warnings.extend(found.warnings);
            return Ok(Target {
                event: Some(event.clone()),
                event_values: options.event_value.clone(),
                ..self.target(found.likelihood, 0.0, found.scale)
            });
        }
        if auto && self.is_multilabel {
            explain(Family::Class, "each target has two values", "--family overrides this");
            return self.classes();
        }
        let is_text = self.column.kind() == Kind::Text;
        if matches!(options.family, Family::Class | Family::Ordinal)
            || (auto && is_text && !options.number.contains(name))
        {
            if auto {
                explain(Family::Class, "it holds text", "--family overrides this");
            }
            return self.classes();
        }
        let all =
            numbers(self.table, name).map_err(|error| error.within(format_args!("the target {name:?}")))?;
        let y: Vec<f64> = self.rows.iter().map(|&row| all[row]).collect();
        let profile = self.profile(&y, |y, _| y);
        if profile.values.len() < 2 {
            return Err(self.constant());
        }
        let mut family = options.family;
        if auto {
            if let Some(reason) = self.reason_for_classes(&profile, &y) {
                explain(Family::Class, &reason, "if they are amounts, use --family normal or --family count");
                return self.classes();
            }
            let reason;
            let rates = options.exposure.as_ref().map(|_| self.profile(&y, |y, offset| y / offset.exposure));
            (family, reason) = for_amount(&profile, rates.as_ref().unwrap_or(&profile), options, self.noise);
            let may_be_codes = profile.is_whole() && profile.values.len() <= 30;
            let remedy = if may_be_codes && options.targets.len() > 1 {
                "if they are codes, fit it on its own"
            } else if may_be_codes {
                "if they are codes, use --family class"
            } else {
                "--family overrides this"
            };
            explain(family, &reason, remedy);
            prepared.warnings.extend(self.refunds(family, &y));
        }
        self.check(family, &y)?;
        let outlier = self.outlier(family, &profile, &y);
        let target = self.amounts(family, &profile, &y)?;
        // Least squares matches totals by itself, and one slip must not move every prediction.
        let is_robust = matches!(target.likelihood, Likelihood::Mixture { .. }) && outlier.is_none();
        prepared.has_total.push(is_robust && options.offset.is_none());
        prepared.warnings.extend(outlier);
        Ok(target)
    }

    fn reason_for_classes(&self, profile: &Profile, y: &[f64]) -> Option<String> {
        let FitOptions { targets, number, ignore, exposure, offset, noise, raw, .. } = self.options;
        if targets.len() > 1 || number.contains(self.name) || exposure.is_some() || noise.is_some() {
            return None;
        }
        let (slip, tame) = (profile.wild(SLIP), profile.without_wild(SLIP));
        let profile = tame.as_ref().unwrap_or(profile);
        let (y, rows): (Vec<f64>, Vec<usize>) =
            y.iter().zip(self.rows).filter(|&(&y, _)| Some(y) != slip).unzip();
        if profile.values.len() == 2 {
            return Some("it has two values".into());
        }
        let is_input = |column: &&Column| {
            !targets.iter().chain(ignore).chain(self.options.weighing()).any(|it| it == column.name())
        };
        let inputs: Vec<&Column> = self.table.columns().iter().filter(is_input).collect();
        reason_for_classes(profile, &y, &rows, &inputs).filter(|_| !raw && offset.is_none())
    }

    fn constant(&self) -> Error {
        let (name, value) = (self.name, self.column.cell(self.rows[0]));
        Error::input(format!(
            "the target {name:?} is constant: it is {value:?} in every row, and a fit needs at least two \
             different values or classes"
        ))
    }

    fn classes(&self) -> Result<Target> {
        let Self { name, options, .. } = *self;
        let (seen, is_ordinal) = (Labels::learn(self.column, self.rows), options.family == Family::Ordinal);
        if seen.spellings.len() < 2 {
            return Err(self.constant());
        }
        let labels = if is_ordinal {
            Labels::in_order(self.table, self.column, self.rows, &options.levels)?
        } else {
            seen
        };
        let (classes, rows) = (labels.spellings.len(), self.rows.len());
        let amounts = "if it holds amounts, use --family normal";
        let fault = if options.targets.len() > 1 && !self.is_multilabel {
            "holds classes, but several targets must all be numbers, or all have two classes; fit it on its own".to_owned()
        } else if options.exposure.is_some() {
            "holds classes, but --exposure needs counts or amounts".to_owned()
        } else if options.offset.is_some() && is_ordinal {
            "is ordinal, but --offset needs numbers or --family class".to_owned()
        } else if is_ordinal && classes > MOST_LEVELS {
            format!("has {classes} levels, and the limit is {MOST_LEVELS}; merge some or, {amounts}")
        } else if options.offset.is_some() && classes > 2 {
            format!("has {classes} classes, but --offset needs numbers or two classes")
        } else if classes > 2 && options.increasing.len() + options.decreasing.len() > 0 {
            format!("has {classes} classes, but --increasing and --decreasing need numbers or two classes")
        } else if options.noise.is_some() {
            "holds classes, but --noise is for --family normal".to_owned()
        } else if classes > MOST_CLASSES {
            format!(
                "has {classes} classes, and the limit is {MOST_CLASSES}; merge the rare ones or, {amounts}"
            )
        } else if classes > 20 && 3 * classes > 2 * rows {
            format!("has {classes} different values in {rows} rows, too many to learn as classes; {amounts}")
        } else {
            let likelihood = match classes {
                _ if is_ordinal => Likelihood::Ordinal { classes },
                2 => Likelihood::Bernoulli,
                _ => Likelihood::Softmax { classes },
            };
            return Ok(Target { labels, ..self.target(likelihood, 0.0, 1.0) });
        };
        Err(Error::input(format!("the target {name:?} {fault}")))
    }

    /// Refuses options and values that `family` cannot take.
    fn check(&self, family: Family, y: &[f64]) -> Result<()> {
        let options = self.options;
        if options.noise.is_some() && family != Family::Normal {
            let cause =
                if options.exposure.is_some() { "--exposure".into() } else { format!("--family {family}") };
            return Err(Error::input(format!(
                "--noise fixes Gaussian noise, so it does not go with {cause}"
            )));
        }
        if options.exposure.is_some() && family == Family::Normal {
            return Err(Error::input(
                "--exposure needs --family count, tweedie, positive or zero-heavy, not normal",
            ));
        }
        let fault = |y: f64| {
            (y < 0.0 && options.exposure.is_some())
                .then_some("a target with an exposure cannot be negative")
                .or(family.refuses(y))
                .or((options.raw && y.abs() > LARGEST_RAW)
                    .then_some("the limit with --raw is 1e9; rescale the column"))
                .or((y.abs() > 1e300).then_some("the limit for a target is 1e300"))
        };
        let faults = self.rows.iter().zip(y).filter_map(|(&row, &y)| Some((row, y, fault(y)?)));
        match faults.min_by_key(|&(row, ..)| row) {
            Some((row, y, rule)) => Err(refusal(self.table, self.name, row, y, rule)),
            None => Ok(()),
        }
    }

    /// A warning if `auto` chose the `family` normal only for a few negative values among amounts.
    fn refunds(&self, family: Family, y: &[f64]) -> Option<String> {
        let negative = self.rows.iter().zip(y).filter(|&(_, &y)| y < 0.0).map(|(&row, _)| row);
        let (count, first) = (negative.clone().count(), negative.min().filter(|_| family == Family::Normal)?);
        let others = y.iter().enumerate().filter(|&(_, &y)| y >= 0.0);
        let is_few = count <= (y.len() / FEW_REFUNDS).max(1) && count < y.len();
        let others = is_few.then(|| Profile::new(others.map(|(place, &y)| (y, self.weight(place)))))?;
        let better =
            (others.values.len() > 2).then(|| for_amount(&others, &others, self.options, self.noise).0)?;
        (better != Family::Normal).then(|| {
            format!(
                "the target {:?} is negative in {} (first: {}), and only for that its family is normal, whose \
                 predictions and intervals may go below zero; if those are refunds or slips, blank them to get the \
                 family {better}",
                self.name,
                counted(count, "row"),
                self.table.locate(first)
            )
        })
    }

    /// A warning if one value, perhaps a slip or a code for "unknown", sets the scale for all the others.
    fn outlier(&self, family: Family, profile: &Profile, y: &[f64]) -> Option<String> {
        let distance = |y: f64| (y - profile.mean).abs() / profile.sd;
        let (&row, &y) = self.rows.iter().zip(y).max_by(|a, b| distance(*a.1).total_cmp(&distance(*b.1)))?;
        let dominates = distance(y) > 8.0 && distance(y).powi(2) * profile.share(y) > 0.9;
        let is_slip = profile.wild(SLIP) == Some(y);
        (is_slip || (dominates && family == Family::Normal && profile.values.len() > 2)).then(|| {
            let (name, cell, place) = (self.name, self.column.cell(row), self.table.locate(row));
            format!("the target {name:?} is {cell} at {place}, far from all other rows; if that is a slip, blank it")
        })
    }

    fn amounts(&self, family: Family, profile: &Profile, y: &[f64]) -> Result<Target> {
        let is_shifted = family == Family::Normal && self.options.offset.is_some();
        let residuals = is_shifted.then(|| self.profile(y, |y, offset| y - offset.added));
        let profile = residuals.as_ref().unwrap_or(profile);
        if profile.values.len() < 2 {
            let name = self.name;
            return Err(Error::input(format!(
                "the target {name:?} is its offset plus a constant in every row"
            )));
        }
        // The wide part of the noise takes a slip, as long as that does not set the scale.
        let can_discount =
            family == Family::Normal && self.noise == Noise::Learned && self.options.noise.is_none();
        let tame = profile.without_wild(SLIP).filter(|tame| can_discount && profile.sd < 1e5 * tame.sd);
        let profile = tame.as_ref().unwrap_or(profile);
        let exposed = |(place, &y): (usize, &f64)| Exposed {
            y,
            exposure: self.offset(place).log().exp(),
            weight: self.weight(place),
        };
        let exposed: Vec<Exposed> = y.iter().enumerate().map(exposed).collect();
        let (likelihood, center, scale) = family.likelihood(profile, &exposed, self.options, self.noise)?;
        let mut target = self.target(likelihood, center, scale);
        if target.intervals == Intervals::Residuals && family == Family::Normal {
            target.calibration.noise = profile.sd / scale;
        }
        Ok(target)
    }

    fn target(&self, likelihood: Likelihood, center: f64, scale: f64) -> Target {
        let intervals = match (self.options.noise, self.noise) {
            (Some(_), _) => Intervals::FixedNoise,
            (None, Noise::Residual) => Intervals::Residuals,
            (None, _) => Intervals::Calibrated,
        };
        let (labels, calibration) = (Labels::default(), Calibration::default());
        Target {
            name: self.name.clone(),
            likelihood,
            center,
            scale,
            labels,
            event: None,
            event_values: Vec::new(),
            intervals,
            calibration,
            limits: Default::default(),
            is_share: false,
        }
    }
}

fn rare_classes(target: &Target, classes: &[f32]) -> Option<String> {
    let mut sizes = vec![0; target.labels().len()];
    if !sizes.is_empty() {
        classes.iter().for_each(|&class| sizes[class as usize] += 1);
    }
    let rare = target.labels().iter().zip(sizes).filter(|&(_, size)| size < RARE_ROWS);
    let rare: Vec<&str> = rare.map(|(label, _)| label.as_str()).collect();
    (!rare.is_empty()).then(|| {
        let (labels, name) = (counted(rare.len(), "label"), &target.name);
        format!(
            "{labels} of {name:?} with fewer than {RARE_ROWS} rows, too few to learn much from: {}",
            listed(&rare)
        )
    })
}
