//! The one error type of opsmith.

use std::fmt;

/// A result whose error is opsmith's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that went wrong, with its cause and place.
#[derive(Clone, thiserror::Error)]
#[error("{}{}{}", prefix(&.0.place), .0.message, notes(&.0.notes))]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    notes: Vec<(Option<Place>, String)>,
}

/// The stage at which an [`Error`] arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An op that was declared at run time has a mistake.
    Declaration,
    /// An op does not fit its operands or attributes.
    Emission,
    /// IR does not parse or verify, a pass failed, or a handle is stale.
    Ir,
    /// A rule chose not to apply, or asked for a constant that its type cannot have.
    Declined,
    /// A rule or a pass failed or panicked, or rules did not reach a fixed point.
    Rewrite,
    /// The input has an op that a pass cannot handle. That is no fault of the pass or its rules.
    Unsupported,
    /// The safe entry cannot vouch for a module.
    Refused,
    /// A module cannot be turned into machine code.
    Compilation,
    /// The arguments of a call do not fit its function.
    Argument,
    /// A check failed while compiled code ran.
    Runtime,
}

/// A position in a Rust or MLIR file. Lines and columns count from one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Error {
    /// An error with no place.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            place: None,
            notes: Vec::new(),
        }))
    }

    /// Gives it a place, unless it has one.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.0.place = self.0.place.or(place.into());
        self
    }

    /// Puts `context` in front of its message.
    #[doc(hidden)]
    pub fn prefixed(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds a line of explanation.
    pub fn with_note(mut self, place: Option<Place>, note: impl Into<String>) -> Self {
        self.0.notes.push((place, note.into()));
        self
    }

    /// The stage at which it arose.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Its cause, without the place and the notes.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it arose.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Its further lines, each with its own place.
    pub fn notes(&self) -> &[(Option<Place>, String)] {
        &self.0.notes
    }

    pub(crate) fn ir(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Ir, message)
    }
}

/// What goes before a message at `place`.
pub(crate) fn prefix(place: &Option<Place>) -> String {
    place
        .as_ref()
        .map(|place| format!("{place}: "))
        .unwrap_or_default()
}

fn notes(notes: &[(Option<Place>, String)]) -> String {
    notes
        .iter()
        .map(|(place, note)| format!("\n{}note: {note}", prefix(place)))
        .collect()
}

/// Reads as the message does, since `unwrap` and `main` print errors this way.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<opsmith_model::Error> for Error {
    fn from(error: opsmith_model::Error) -> Self {
        Self::new(ErrorKind::Declaration, error.message)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl From<&std::panic::Location<'_>> for Place {
    fn from(location: &std::panic::Location) -> Self {
        Self {
            file: location.file().to_owned(),
            line: location.line(),
            column: location.column(),
        }
    }
}

/// Runs users' code, and gives the message of its panic as an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref::<&str>().copied());
        text.unwrap_or("no message").to_owned()
    })
}

/// Runs a rule or a pass, whose panic becomes its error.
#[inline]
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(work).unwrap_or_else(|panic| {
        Err(Error::new(
            ErrorKind::Rewrite,
            format!("it panicked: {panic}"),
        ))
    })
}
