//! Mistakes in a declaration or in a use of one.

use std::fmt;

/// Names a piece of a declaration's source. `#[op]` keeps the span of each; zero is "nowhere".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(pub usize);

/// A mistake and the piece of syntax that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The offending syntax.
    pub origin: Origin,
    /// One line that gives the cause, and the remedy where there is one.
    pub message: String,
    /// Another piece of syntax that is as much to blame, and its part in the mistake.
    pub other: Option<(Origin, String)>,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] from the enclosing function.
macro_rules! fail {
    ($message:literal $($rest:tt)*) => {
        $crate::error::fail!($crate::Origin::default(), $message $($rest)*)
    };
    ($origin:expr, $($format:tt)+) => {
        return Err($crate::Error { origin: $origin, message: format!($($format)+), other: None })
    };
}
pub(crate) use fail;

/// Writes "1 subscript" or "2 subscripts".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
