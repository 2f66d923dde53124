//! The inputs that a column of times gives a model: trend, season, weekday and hour.

use std::f64::consts::TAU;

/// Seconds in a day.
pub const DAY: f64 = 86_400.0;
/// Seconds in the mean Gregorian year. A date's place in it is within two days of the calendar's.
pub const YEAR: f64 = 365.2425 * DAY;
/// Sines are rounded to one part in this many. Otherwise those of 2:00 and 10:00 differ in their last bit, which
/// a warp can tell apart and another machine's sine cannot repeat.
pub const WAVE_STEPS: f64 = (1 << 24) as f64;

/// The days from 1 March of the year 0 to 1970.
pub const FROM_MARCH: f64 = 719_468.0;
/// The days in 400 years, and in the usual 100, 4 and 1. Each but the first has a last one, which takes any leap day.
pub const ERAS: [f64; 4] = [146_097.0, 36_524.0, 1461.0, 365.0];
/// The number of that last one, from zero.
pub const LAST_ERAS: [f64; 3] = [3.0, 24.0, 3.0];

/// One number made from a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalendarPart {
    /// Days since 1970.
    Trend,
    /// Of the place in the year.
    SeasonSine,
    /// Likewise.
    SeasonCosine,
    /// From 0 on Monday to 6 on Sunday.
    Weekday,
    /// 1 on Saturday and Sunday, otherwise 0.
    Weekend,
    /// From 0 up to 24.
    Hour,
    /// Of the time of day.
    HourSine,
    /// Likewise.
    HourCosine,
    /// From 0 in March to 11 in February.
    Month,
    /// Whole weeks since 1 March, so that a leap day moves no other date.
    Week,
    /// From 0 on the first of the month.
    MonthDay,
}

impl CalendarPart {
    /// The part of a time in seconds since 1970; NaN for a blank. It takes only arithmetic, floor, sine and
    /// cosine, so that an exported graph can do the same.
    pub fn value(self, seconds: f64) -> f64 {
        let within = |x: f64, period: f64| x - period * (x / period).floor();
        let angle = |period: f64| within(seconds, period) * (TAU / period);
        let rounded = |wave: f64| (wave * WAVE_STEPS + 0.5).floor() / WAVE_STEPS;
        // 1970 began on a Thursday.
        let weekday = || within((seconds / DAY).floor() + 3.0, 7.0);
        let since_march = || {
            let days = within((seconds / DAY).floor() + FROM_MARCH, ERAS[0]);
            ERAS[1..]
                .iter()
                .zip(LAST_ERAS)
                .fold(days, |days, (era, last)| days - era * (days / era).floor().min(last))
        };
        let month = || ((5.0 * since_march() + 2.0) / 153.0).floor();
        match self {
            Self::Trend => seconds / DAY,
            Self::SeasonSine => rounded(angle(YEAR).sin()),
            Self::SeasonCosine => rounded(angle(YEAR).cos()),
            Self::Weekday => weekday(),
            Self::Weekend => (weekday() / 5.0).floor(),
            Self::Hour => within(seconds, DAY) / 3600.0,
            Self::HourSine => rounded(angle(DAY).sin()),
            Self::HourCosine => rounded(angle(DAY).cos()),
            Self::Month => month(),
            Self::Week => (since_march() / 7.0).floor(),
            Self::MonthDay => since_march() - ((153.0 * month() + 2.0) / 5.0).floor(),
        }
    }

    /// The word for this part in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trend => "trend",
            Self::SeasonSine | Self::SeasonCosine | Self::Month | Self::Week => "season",
            Self::MonthDay => "day of the month",
            Self::Weekday | Self::Weekend => "weekday",
            Self::Hour | Self::HourSine | Self::HourCosine => "hour",
        }
    }

    /// The parts that say something about these times, of which NaN is blank. A cycle counts once the times
    /// go round most of it; before that, it would only repeat the trend. None for a constant column.
    pub fn useful(seconds: &[f64]) -> Vec<Self> {
        let spread = |part: Self| {
            let values = seconds.iter().map(|&time| part.value(time));
            let (low, high) =
                values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
            high - low
        };
        let days = spread(Self::Trend);
        let round_the_clock = days >= 0.75;
        // Yearly dates drift by a day or two within the mean year, which is not a season.
        let seasonal = days >= 270.0 && spread(Self::SeasonSine).max(spread(Self::SeasonCosine)) > 0.1;
        let weekly = days >= 6.0 && !is_monthly(seconds);
        let candidates = [
            (Self::Trend, true),
            (Self::SeasonSine, seasonal),
            (Self::SeasonCosine, seasonal),
            (Self::Weekday, weekly),
            (Self::Weekend, weekly),
            (Self::Hour, days >= 1.0),
            (Self::HourSine, round_the_clock),
            (Self::HourCosine, round_the_clock),
        ];
        let varies = |part| spread(part) > if part == Self::Trend { 0.0 } else { 1e-9 };
        candidates
            .into_iter()
            .filter(|&(part, wanted)| wanted && varies(part))
            .map(|(part, _)| part)
            .collect()
    }
}

/// Whether the dates are a month or more apart. They then name periods, and their weekdays mean nothing.
fn is_monthly(seconds: &[f64]) -> bool {
    let mut days: Vec<i64> =
        seconds.iter().filter(|time| !time.is_nan()).map(|time| (time / DAY).floor() as i64).collect();
    days.sort_unstable();
    days.dedup();
    days.windows(2).all(|pair| pair[1].saturating_sub(pair[0]) >= 28)
}

#[cfg(test)]
mod tests {
    use super::{CalendarPart::*, *};

    fn useful(step: f64, count: usize) -> Vec<&'static str> {
        let times: Vec<f64> =
            (0..count).map(|i| 19_000.0 * DAY + i as f64 * step).chain([f64::NAN]).collect();
        let mut names: Vec<_> = CalendarPart::useful(&times).into_iter().map(CalendarPart::name).collect();
        names.dedup();
        names
    }

    #[test]
    fn parts_match_the_calendar() {
        let saturday_2024_03_02_at_18_30 = 1_709_404_200.0;
        let parts = [Weekday, Weekend, Hour].map(|part| part.value(saturday_2024_03_02_at_18_30));
        assert_eq!(parts, [5.0, 1.0, 18.5]);
        assert_eq!([Weekday, Weekend, Hour].map(|part| part.value(-3600.0)), [2.0, 0.0, 23.0]);
        assert_eq!([2.0, 10.0].map(|hour| HourSine.value(hour * 3600.0)), [0.5, 0.5]);
        assert!(SeasonCosine.value(1_719_878_400.0) < -0.999, "2 July is the middle of the year");
        assert!(Weekend.value(f64::NAN).is_nan() && MonthDay.value(f64::NAN).is_nan());
        // 1969-12-31, 2000-02-29, 2024-03-02 and 2100-03-01.
        let dates = [-1.0, 11_016.0, 19_784.0, 47_541.0]
            .map(|day| [Month, Week, MonthDay].map(|it| it.value(day * DAY)));
        assert_eq!(dates, [[9.0, 43.0, 30.0], [11.0, 52.0, 28.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]]);
    }

    #[test]
    fn only_cycles_that_the_times_show_are_used() {
        assert_eq!(useful(3600.0, 20_000), ["trend", "season", "weekday", "hour"]);
        assert_eq!(useful(DAY, 60), ["trend", "weekday"]);
        assert_eq!(useful(30.0 * DAY, 60), ["trend", "season"]);
        assert_eq!(useful(365.0 * DAY, 8), ["trend"]);
        assert_eq!(useful(60.0, 100), ["trend"]);
        assert!(useful(0.0, 10).is_empty());
    }
}
