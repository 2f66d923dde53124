//! The one error type, and the wording that many errors share.

use std::{fmt, io, path::Path};

/// The result of every call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Who can put an [`Error`] right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data, a model file or an option is at fault.
    Input,
    /// The system refused a read or a write.
    Io(io::ErrorKind),
    /// The caller stopped the work before it had a result.
    Interrupted,
    /// A fault in slabnet.
    Internal,
}

/// A failure, with a message that names the cause and, where there is one, the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    row: Option<usize>,
    column: Option<String>,
    option: Option<String>,
}

impl Error {
    /// An error of any kind, for programs that wrap the library.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), row: None, column: None, option: None }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The row at fault, counted from 1 as the message does: a file's line, or the row of a sheet or a table.
    pub fn row(&self) -> Option<usize> {
        self.row
    }

    /// The name of the column at fault.
    pub fn column(&self) -> Option<&str> {
        self.column.as_deref()
    }

    /// The option that is wrong or is needed, as a flag without its dashes: `date-order`.
    pub fn option(&self) -> Option<&str> {
        self.option.as_deref()
    }

    #[doc(hidden)]
    pub fn with_row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }

    #[doc(hidden)]
    pub fn with_column(self, name: &str) -> Self {
        Self { column: Some(name.into()), ..self }
    }

    #[doc(hidden)]
    pub fn with_option(self, flag: &str) -> Self {
        Self { option: Some(flag.into()), ..self }
    }

    /// Sets the option, and says it, as in "--carry: …".
    #[doc(hidden)]
    pub fn in_option(self, flag: &str) -> Self {
        self.within(format_args!("--{flag}")).with_option(flag)
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// `action` completes "cannot … PATH".
    #[doc(hidden)]
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(ErrorKind::Io(cause.kind()), format!("cannot {action} {}: {cause}", path.display()))
    }

    /// `name` is not among `known`; the message lists the nearest of them.
    #[doc(hidden)]
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let wanted = name.to_lowercase();
        let mut ranked: Vec<(f64, &str)> = known
            .into_iter()
            .map(|other| (strsim::jaro_winkler(&wanted, &other.to_lowercase()), other))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let nearest: Vec<String> = ranked.iter().take(3).map(|(_, other)| format!("{other:?}")).collect();
        Self::input(format!("there is no {what} {name:?}; the nearest are {}", nearest.join(", ")))
    }

    /// Says where the error happened, as in "houses.csv: …".
    #[doc(hidden)]
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// For a write to an output. An [`OutputFile`](crate::OutputFile) has already put its name in the cause.
impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let kind = ErrorKind::Io(cause.kind());
        cause.downcast().unwrap_or_else(|cause| Self::new(kind, format!("cannot write the output: {cause}")))
    }
}
