//! The column that the rows are in order of.

use slabnet_engine::posterior::diagnostics::mean;

use super::{Feature, Signal, Source, TrainingRows, Transform, number};
use crate::table::{CalendarPart, Column, Kind, Values, YEAR};

/// A season can be told from a trend once the dates cover so many days.
const OVER_A_YEAR: f64 = 400.0;

/// Each cycle with its phases, the days from one time to the next that it suits, and the days that it needs.
const CYCLES: [(CalendarPart, usize, [f64; 2], f64); 5] = [
    (CalendarPart::Hour, 24, [0.0, 0.75], 2.0),
    (CalendarPart::Weekday, 7, [0.0, 6.0], 14.0),
    (CalendarPart::MonthDay, 31, [0.0, 6.0], 90.0),
    (CalendarPart::Week, 52, [0.0, 25.0], OVER_A_YEAR),
    (CalendarPart::Month, 12, [25.0, 300.0], OVER_A_YEAR),
];

/// A column wanders if the squares of its changes from time to time add up to less than so many times its variance.
/// For a random walk that is about 6, and for noise twice the number of times.
const WANDERING: f64 = 30.0;
const FEWEST_TIMES: usize = 20;

/// A column with more of its variance on a straight line in time is that time in other units.
const STRAIGHT: f64 = 0.9999;
const FIRST_YEAR: f64 = 1000.0;

/// Whether `column` only tells the time in `rows`, which the `order` does: as its year, or in other units. Its effect could
/// not be told from the trend, and would be a guess at every later time.
pub(crate) fn is_clock(column: &Column, order: &Column, rows: &[usize]) -> bool {
    let (Values::Numbers(values) | Values::Times(values), Values::Numbers(times) | Values::Times(times)) =
        (column.values(), order.values())
    else {
        return false;
    };
    let (values, times): (Vec<f64>, Vec<f64>) =
        rows.iter().map(|&row| (values[row], times[row])).filter(|it| !it.0.is_nan()).unzip();
    let year = |time: f64| if order.kind() == Kind::Time { 1970.0 + time / YEAR } else { time };
    let is_year = values.iter().zip(&times).all(|(&value, &time)| {
        value.fract() == 0.0 && value >= FIRST_YEAR && (year(time) - value - 0.5).abs() < 1.0
    });
    let covariance = |a: &[f64], b: &[f64]| {
        let (of_a, of_b) = (mean(a), mean(b));
        a.iter().zip(b).map(|(a, b)| (a - of_a) * (b - of_b)).sum::<f64>()
    };
    let is_straight = covariance(&values, &times).powi(2)
        > STRAIGHT * covariance(&values, &values) * covariance(&times, &times);
    2 * values.len() > rows.len() && (is_year || is_straight)
}

impl Feature {
    /// If it is a number that wanders over `periods`, which are rows of `column` in order of time, it is read as it is.
    /// Later rows will leave its range, where a clip or a warp would hold its effect still.
    pub fn free_if_wandering(&mut self, column: &Column, periods: &[Vec<usize>]) {
        let (Values::Numbers(values), Some(Transform::Scaled { scale, .. })) =
            (column.values(), self.transforms().next())
        else {
            return;
        };
        let means = periods.iter().map(|rows| {
            mean(&rows.iter().map(|&row| values[row] / scale).filter(|it| !it.is_nan()).collect::<Vec<_>>())
        });
        let means: Vec<f64> = means.filter(|it| it.is_finite()).collect();
        let (centre, changes) =
            (mean(&means), means.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>());
        if means.len() >= FEWEST_TIMES
            && changes < WANDERING * mean(&means.iter().map(|it| (it - centre).powi(2)).collect::<Vec<_>>())
        {
            let inputs = &mut self.signals[0].inputs;
            inputs.retain(|input| !matches!(input, Transform::Position { .. }));
            if let Transform::Scaled { clip, .. } = &mut inputs[0] {
                *clip = None;
            }
        }
    }

    /// Makes it the order of a fit whose times cover this `length`, and are usually one `step` apart. Its position gets
    /// these `knots`, and a date gets an input for each cycle after that, shortest first. Gives how many those are.
    pub fn make_order(
        &mut self,
        column: &Column,
        training: TrainingRows,
        [step, length]: [f64; 2],
        knots: Vec<f64>,
    ) -> usize {
        let Signal { source: Source::Number(spread) | Source::Time(_, spread), inputs } =
            &mut self.signals[0]
        else {
            unreachable!("an order is a number or a time")
        };
        inputs.retain(|input| matches!(input, Transform::Scaled { .. }));
        if let Transform::Scaled { limits, .. } = &mut inputs[0] {
            *limits = Some([f64::MIN, spread.range().1]);
        }
        inputs.push(Transform::Position { knots, fill: spread.deciles[5] });

        let Values::Times(seconds) = column.values() else { return 0 };
        let suited = CYCLES
            .into_iter()
            .filter(|&(.., [least, most], days)| (least..most).contains(&step) && length >= days);
        // The season has its cycle. From its waves a network could tell the dates apart, and learn them by heart.
        self.signals.retain(|it| {
            !matches!(it.source, Source::Time(CalendarPart::SeasonSine | CalendarPart::SeasonCosine, _))
        });
        let signal = |(part, phases, ..): (CalendarPart, usize, _, _)| {
            let (spread, _) = number::learn(|row| part.value(seconds[row]), training);
            let position = Transform::Position {
                knots: (0..phases).map(|it| it as f64).collect(),
                fill: spread.deciles[5],
            };
            Signal { source: Source::Time(part, spread), inputs: vec![position] }
        };
        let cycles: Vec<Signal> = suited.map(signal).collect();
        let count = cycles.len();
        self.signals.splice(1..1, cycles);
        count
    }
}
