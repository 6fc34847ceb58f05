//! The options of a pass, which are given as text.

use super::syntax::mistake;
use crate::Result;

/// An option that a pass declares.
#[derive(Debug)]
pub struct PassOption {
    /// Its name, where each `_` is a `-`.
    pub name: &'static str,
    /// Its type in Rust.
    pub type_name: &'static str,
    /// Its default as written in Rust, if it has one.
    pub default: Option<&'static str>,
    /// Its documentation.
    pub doc: &'static str,
    /// Says what is wrong with a value.
    pub check: fn(&str) -> Result<(), String>,
}

/// A type that an option can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an option of a pass",
    note = "an option is a number, a `bool`, a `&str` or `String`, a `PathBuf`, or an `Option` or `Vec` of those; for your own type, implement `OptionValue`"
)]
pub trait OptionValue: Sized {
    /// Reads it from the command line.
    ///
    /// # Errors
    ///
    /// What is wrong with `text`.
    fn parse(text: &str) -> Result<Self, String>;

    /// Its value where it is not given and has no default. Without one it must be given.
    fn absent() -> Option<Self> {
        None
    }

    /// The same as [`Options::get`]. Called this way, a type that is no option gives one compile error, not two.
    ///
    /// # Errors
    ///
    /// As [`Options::get`].
    fn read(options: &Options, name: &str, default: impl FnOnce() -> Option<Self>) -> Result<Self> {
        options.get(name, default)
    }
}

macro_rules! from_str {
    ($($native:ty)*) => {$(
        impl OptionValue for $native {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse().map_err(|error| format!("{error}"))
            }
        }
    )*};
}
from_str!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 String std::path::PathBuf);

/// The name alone sets it, as with stock passes.
impl OptionValue for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" | "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("expected `true` or `false`".into()),
        }
    }

    fn absent() -> Option<Self> {
        Some(false)
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        T::parse(text).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

/// The items are between commas.
impl<T: OptionValue> OptionValue for Vec<T> {
    fn parse(text: &str) -> Result<Self, String> {
        text.split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(T::parse)
            .collect()
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }
}

/// The values that a pass was given.
#[derive(Clone, Debug, Default)]
pub struct Options {
    declared: &'static [PassOption],
    given: Vec<(&'static str, String)>,
}

impl Options {
    pub(super) fn new(declared: &'static [PassOption]) -> Self {
        Self {
            declared,
            given: Vec::new(),
        }
    }

    pub(super) fn declared(&self) -> &'static [PassOption] {
        self.declared
    }

    pub(super) fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        let (mut declared, spelt) = (self.declared.iter(), name.replace('_', "-"));
        let Some(option) = declared.find(|option| option.name == spelt) else {
            let hint = super::suggestion(name, self.declared.iter().map(|option| option.name));
            return Err(format!("there is no option `{name}`{hint}"));
        };
        (option.check)(&value).map_err(|problem| {
            format!(
                "the option `{name}` needs a `{}`, not `{value}`: {problem}",
                option.type_name
            )
        })?;
        self.given.push((option.name, value));
        Ok(())
    }

    /// The option `name`, or else what `default` gives.
    ///
    /// # Errors
    ///
    /// If it has no value, or is not a `T`.
    pub fn get<T: OptionValue>(
        &self,
        name: &str,
        default: impl FnOnce() -> Option<T>,
    ) -> Result<T> {
        let value = match self.given.iter().rfind(|(given, _)| *given == name) {
            Some((_, text)) => T::parse(text),
            None => default()
                .or_else(T::absent)
                .ok_or_else(|| "it needs a value".to_owned()),
        };
        value.map_err(|problem| mistake(format!("the option `{name}`: {problem}")))
    }
}
