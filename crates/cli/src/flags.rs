//! The flags that several commands share. The library parses the options of a fit, so Python's errors are the same.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};
use slabnet::{DateOrder, DecimalMark, FitOptions, Flag, ReadOptions, Result};

/// The library's options, but for `--missing`, which is one of the [`ReadFlags`] and reaches a fit in the table.
fn fit_flags() -> impl Iterator<Item = &'static Flag> {
    FitOptions::flags().iter().filter(|flag| flag.keyword != "missing")
}

/// The flags of the library's table of options, each with the text that it was given.
pub struct FitFlags(Vec<(&'static str, String)>);

impl FitFlags {
    /// The options that the flags give, checked.
    pub fn options(&self) -> Result<FitOptions> {
        self.unchecked().and_then(|options| options.check().map(|()| options))
    }

    /// The same, whether or not they go together.
    pub fn unchecked(&self) -> Result<FitOptions> {
        let mut options = FitOptions::default();
        self.0.iter().try_for_each(|(name, text)| options.set(name, text)).map(|()| options)
    }
}

impl Args for FitFlags {
    fn augment_args(command: Command) -> Command {
        command.args(fit_flags().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for FitFlags {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let given = |flag: &'static Flag| {
            matches
                .get_many(flag.keyword)
                .into_iter()
                .flatten()
                .map(|text: &String| (flag.keyword, text.clone()))
        };
        Ok(Self(fit_flags().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn argument(flag: &Flag) -> Arg {
    let mut help = flag.help.trim_end_matches('.').to_owned();
    if !flag.words().is_empty() {
        help += &format!(" [one of: {}]", flag.words().join(", "));
    }
    if let default @ (Value::String(_) | Value::Number(_)) = &json!(FitOptions::default())[flag.keyword] {
        help += &format!(" [default: {}]", default.to_string().trim_matches('"'));
    }
    let action = if flag.is_list() { ArgAction::Append } else { ArgAction::Set };
    // clap wants a name that lasts, and this runs once.
    let argument = Arg::new(flag.keyword).long(&*flag.name().leak()).action(action).help(help);
    match flag.value_name {
        "" => argument.num_args(0).default_missing_value("true"),
        // A list of levels may start with a negative one.
        name => argument
            .value_name(name)
            .allow_negative_numbers(true)
            .allow_hyphen_values(flag.keyword == "levels"),
    }
    .help_heading(flag.heading)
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
    /// The line or row on which the table starts, counted from 1 as an editor shows
    #[arg(long, value_name = "N")]
    header_row: Option<usize>,
    /// The line or row on which its data start, past any rows of types or widths below the header
    #[arg(long, value_name = "N")]
    first_row: Option<usize>,
    /// The line or row on which it ends. No row up to there is taken for a total or a note
    #[arg(long, value_name = "N")]
    last_row: Option<usize>,
    /// More spellings of a blank, such as -999 or ***. A model remembers those of its fit
    #[arg(long, value_name = "TEXTS", allow_hyphen_values = true, value_parser = missing)]
    missing: Vec<String>,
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
        (options.header_row, options.last_row) = (self.header_row, self.last_row);
        options.first_row = self.first_row;
        options.missing = self.missing.clone();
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

fn missing(text: &str) -> Parsed<String> {
    let is_flag = text.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    if is_flag { Err("give the text of a blank, such as -999") } else { Ok(text.into()) }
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
