//! The one error type of opsmith. It says what kind of thing went wrong, where, and because of what.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// A result whose error is opsmith's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that went wrong, with its cause and place.
///
/// Its message is complete. Where it wraps another error, such as that of a pass or a rule of yours,
/// [`source`](std::error::Error::source) gives that one too, for code that needs its kind or its type.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    notes: Vec<(Option<Place>, String)>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    is_declining: bool,
}

/// What an [`Error`] blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An op that was declared at run time has a mistake.
    Declaration,
    /// An op does not fit its operands or attributes.
    Emission,
    /// IR does not parse or verify, a stock pass failed, or a handle is stale.
    Ir,
    /// A rule or a pass failed or panicked, or rules did not reach a fixed point.
    Rewrite,
    /// The input has something that a pass or a check cannot handle. That is no fault of theirs.
    Unsupported,
    /// A setting is wrong: a pipeline, an option of a pass, a tiling, a target or an object's name.
    Setting,
    /// The safe entry cannot vouch for a module.
    Refused,
    /// A module cannot be turned into machine code.
    Compilation,
    /// The arguments of a call do not fit its function.
    Argument,
    /// A check failed while compiled code ran.
    Runtime,
    /// A file cannot be read or written.
    Io,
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
            source: None,
            is_declining: false,
        }))
    }

    /// Gives it a place, unless it has one.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.0.place = self.0.place.or(place.into());
        self
    }

    /// Records the error that it is the consequence of.
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// An error of the same kind and place, which has `context` in front of the message, and this one
    /// as its source.
    pub fn prefixed(self, context: &str) -> Self {
        let (kind, place) = (self.kind(), self.0.place.clone());
        self.reworded(kind, context).at(place)
    }

    /// [`prefixed`](Self::prefixed), with another kind and no place.
    pub(crate) fn reworded(self, kind: ErrorKind, context: &str) -> Self {
        let is_declining = self.0.is_declining;
        let mut outer = self.wrapped(kind, context);
        outer.0.is_declining = is_declining;
        outer
    }

    /// [`reworded`](Self::reworded), as a failure even if this error declines.
    pub(crate) fn wrapped(self, kind: ErrorKind, context: &str) -> Self {
        let mut outer = Self::new(kind, format!("{context}: {}", self.message()));
        outer.0.notes.clone_from(&self.0.notes);
        outer.with_source(self)
    }

    /// Lets the right side of a rule give up with this error. The rule then declines, and
    /// [`explain`](crate::rewrite::RuleSet::explain) gives the message as the reason. Anywhere else
    /// it is an error like any other.
    pub fn declining(mut self) -> Self {
        self.0.is_declining = true;
        self
    }

    pub(crate) fn is_declining(&self) -> bool {
        self.0.is_declining
    }

    /// Adds a line of explanation.
    pub fn with_note(mut self, place: Option<Place>, note: impl Into<String>) -> Self {
        self.0.notes.push((place, note.into()));
        self
    }

    /// What it blames.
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

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", prefix(&self.0.place), self.message())?;
        for (place, note) in self.notes() {
            write!(formatter, "\n{}note: {note}", prefix(place))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

// The source is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Reads as the message does, since `unwrap` and `main` print errors this way.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<opsmith_model::Error> for Error {
    fn from(error: opsmith_model::Error) -> Self {
        Self::new(ErrorKind::Declaration, &error.message).with_source(error)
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
