//! The flags that several commands share. The library parses the options of a fit, so Python's errors are the same.

use clap::Args;
use slabnet::{DateOrder, DecimalMark, FitOptions, ReadOptions, Result};

/// Defines [`FitFlags`]. Each flag is an option or a list of text that goes to the library under its own name.
macro_rules! fit_flags {
    ($($heading:literal { $($(#[$doc:meta])* $name:ident: $holder:ident<$value:literal>,)+ })+) => {
        #[derive(Args)]
        pub struct FitFlags {
            $($(
                $(#[$doc])*
                #[arg(long, value_name = $value, help_heading = $heading, allow_negative_numbers = true)]
                $name: $holder<String>,
            )+)+
            /// Take numeric inputs and the target as they are: no scaling, clipping or warps
            #[arg(long, help_heading = "Network")]
            raw: bool,
        }

        impl FitFlags {
            /// The options that the flags give, checked.
            pub fn options(&self) -> Result<FitOptions> {
                let mut options = FitOptions::default();
                $($(self.$name.iter().try_for_each(|value| options.set(stringify!($name), value))?;)+)+
                options.raw = self.raw;
                options.check()?;
                Ok(options)
            }
        }
    };
}

fit_flags! {
    "Fit" {
        /// The column to predict, or several numeric ones
        target: Vec<"COL">,
        /// quick, standard or thorough [default: standard]
        effort: Option<"EFFORT">,
        /// auto, normal, class, count, positive or zero-heavy [default: auto]
        family: Option<"FAMILY">,
        /// Cap the wall time. A fit that this cuts short is not repeatable
        time: Option<"SECONDS">,
        /// One seed gives one model, at any number of threads [default: 0]
        seed: Option<"N">,
        /// [default: one per core]
        threads: Option<"N">,
    }
    "Columns (lists are comma-separated or repeated)" {
        /// Leave these columns out
        ignore: Vec<"COLS">,
        /// Force these columns into the model
        keep: Vec<"COLS">,
        /// Treat these columns as categories
        category: Vec<"COLS">,
        /// Treat these columns as numbers
        number: Vec<"COLS">,
        /// How many times each row counts
        weight: Option<"COL">,
        /// The time or size that each row's count is proportional to
        exposure: Option<"COL">,
    }
    "Network" {
        /// sample, exact, em, vb, bootstrap, convex or kernel [default: sample, or what suits the prior]
        method: Option<"METHOD">,
        /// default, paper, horseshoe or dropout
        prior: Option<"PRIOR">,
        /// Hidden layers, or `theory` for the paper's depth
        depth: Option<"N">,
        /// Units per layer, or `abc` to choose them by simulation
        width: Option<"N">,
        /// relu, sigmoid or tanh [default: relu]
        activation: Option<"NAME">,
        /// gaussian or laplace, for em and bootstrap [default: gaussian]
        spike: Option<"SHAPE">,
        /// Fix a constant Gaussian noise, in the target's units
        noise: Option<"SD">,
    }
    "With --prior paper" {
        /// Fix N, for layers of 12pN units
        width_multiplier: Option<"N">,
        /// The rate of the Poisson prior on N
        width_rate: Option<"RATE">,
        /// Fix the number of nonzero parameters
        links: Option<"S">,
        /// The cost of each nonzero parameter in the log prior
        link_penalty: Option<"LAMBDA">,
        /// Clip the function to [-F, F]
        bound: Option<"F">,
    }
    "With --method convex or kernel" {
        /// The weight of the norm in the objective
        penalty: Option<"LAMBDA">,
        /// A bound on the norm, in place of a penalty
        radius: Option<"DELTA">,
        /// l1 or l2: the norm on each neuron's input weights
        input_norm: Option<"NORM">,
        /// Random features in place of the closed-form kernel; for convex, the most neurons
        features: Option<"N">,
        /// The gap to stop at, relative to the objective [default: 0.001]
        tolerance: Option<"GAP">,
        /// refit, line-search or harmonic: the Frank-Wolfe step [default: refit]
        steps: Option<"KIND">,
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading the table (each is detected unless given)")]
pub struct ReadFlags {
    /// The sheet of a workbook, by name or by number from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The character between cells, or `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<char>,
    /// point or comma
    #[arg(long, value_name = "MARK", value_parser = decimal)]
    decimal: Option<DecimalMark>,
    /// day-first, month-first or year-first
    #[arg(long, value_name = "ORDER", value_parser = date_order)]
    date_order: Option<DateOrder>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The text encoding, such as utf-8, windows-1252 or shift_jis
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

impl ReadFlags {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.sheet = self.sheet.clone();
        options.separator = self.separator;
        options.decimal = self.decimal;
        options.date_order = self.date_order;
        options.header = (self.header || self.no_header).then_some(self.header);
        options.encoding = self.encoding.clone();
        options
    }
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn separator(text: &str) -> Parsed<char> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "give one character, `tab` or `space`"),
    }
}

fn decimal(text: &str) -> Parsed<DecimalMark> {
    match text {
        "point" | "dot" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("give `point` or `comma`"),
    }
}

fn date_order(text: &str) -> Parsed<DateOrder> {
    match text {
        "day-first" | "dmy" => Ok(DateOrder::DayFirst),
        "month-first" | "mdy" => Ok(DateOrder::MonthFirst),
        "year-first" | "ymd" => Ok(DateOrder::YearFirst),
        _ => Err("give `day-first`, `month-first` or `year-first`"),
    }
}
