//! Why a command failed, as the user sees it.

use crate::input::Source;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use opsmith_builder::ir::{Diagnostic, Severity};
use opsmith_builder::{Error, Place};
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// The bytes of a source line that are shown on each side of a place. Weights make a line
/// megabytes long.
const REACH: usize = 60;

/// The bytes of a message that are shown, since MLIR may quote those weights.
const LONGEST_MESSAGE: usize = 4000;

/// The text for standard error, and the exit status.
pub struct Failure {
    text: String,
    status: u8,
}

impl Failure {
    /// An error about a whole file.
    pub fn new(file: impl Display, message: impl Display) -> Self {
        Self {
            text: heading(file, "error", &message.to_string()),
            status: 1,
        }
    }

    /// An error of the library, with the lines of `source` that it points at.
    pub fn in_source(source: &Source, error: &Error) -> Self {
        Self {
            text: render(source, &[error.into()]),
            status: 1,
        }
    }

    /// An error that has been shown already.
    pub fn shown() -> Self {
        Self {
            text: String::new(),
            status: 1,
        }
    }

    /// Arguments that do not parse.
    pub fn usage(error: &clap::Error) -> Self {
        Self {
            text: error.to_string(),
            status: 2,
        }
    }

    /// Blames the command line, and not a file.
    pub fn wrong_call(self) -> Self {
        Self { status: 2, ..self }
    }

    pub fn report(self) -> ExitCode {
        tell(&self.text);
        ExitCode::from(self.status)
    }
}

/// Writes to standard error. If that fails too, only the status is left to tell.
pub fn tell(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Runs `work`. If that crashes, the command ends with this error about `file`.
pub fn exit_on_crash<T>(file: &str, message: &str, work: impl FnOnce() -> T) -> T {
    opsmith_builder::ir::exit_on_crash(heading(file, "error", message), work)
}

/// Each diagnostic and its notes, with the lines of `source` that they point at.
pub fn render(source: &Source, diagnostics: &[Diagnostic]) -> String {
    if diagnostics.is_empty() {
        return String::new();
    }
    let text = source.text();
    let lines: Vec<_> = text.lines().collect();
    let entry = |(severity, place, message): (Severity, &Option<Place>, &String)| match place {
        Some(place) => {
            let line = excerpt(&lines, place).filter(|_| place.file == source.name);
            heading(place, severity.name(), message) + &line.unwrap_or_default()
        }
        None => heading(&source.name, severity.name(), message),
    };
    diagnostics.iter().flat_map(entries).map(entry).collect()
}

/// A diagnostic with no notes.
pub fn plain(severity: Severity, place: Option<Place>, message: String) -> Diagnostic {
    Diagnostic {
        severity,
        place,
        message,
        notes: Vec::new(),
    }
}

/// A diagnostic, and then its notes.
pub fn entries(
    diagnostic: &Diagnostic,
) -> impl Iterator<Item = (Severity, &Option<Place>, &String)> {
    let notes = diagnostic.notes.iter();
    let notes = notes.map(|(place, note)| (Severity::Note, place, note));
    std::iter::once((diagnostic.severity, &diagnostic.place, &diagnostic.message)).chain(notes)
}

fn heading(place: impl Display, level: &str, message: &str) -> String {
    let (shown, rest) = message.split_at(message.floor_char_boundary(LONGEST_MESSAGE));
    format!("{place}: {level}: {shown}{}\n", ellipsis(!rest.is_empty()))
}

/// The line at `place` with a mark under it, if there is one.
fn excerpt(lines: &[&str], place: &Place) -> Option<String> {
    let number = place.line as usize;
    let line = lines.get(number.checked_sub(1)?)?;
    // MLIR counts columns in bytes.
    let column = line.floor_char_boundary((place.column as usize).saturating_sub(1));
    let start = line.floor_char_boundary(column.saturating_sub(REACH));
    let end = line.floor_char_boundary(column + REACH);
    let (before, after) = (ellipsis(start > 0), ellipsis(end < line.len()));
    let mark = before.len() + column - start;
    let snippet = Snippet::source(format!("{before}{}{after}", &line[start..end]))
        .line_start(number)
        .annotation(AnnotationKind::Primary.span(mark..mark));
    let group = Group::with_level(Level::ERROR).element(snippet);
    Some(Renderer::plain().render(&[group]) + "\n")
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { "..." } else { "" }
}
