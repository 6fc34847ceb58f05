//! `--verify-diagnostics`: holds diagnostics against comments such as `expected-error @+1 {{text}}`.

use crate::input::Source;
use crate::report::{entries, plain};
use opsmith_builder::Place;
use opsmith_builder::ir::{Diagnostic, Severity};
use regex_lite::{Captures, Regex};
use std::sync::LazyLock;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}$";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Strictness {
    /// Each diagnostic must be expected
    All,
    /// Those that are not expected are ignored
    OnlyExpected,
}

struct Expectation<'t> {
    severity: &'t str,
    /// The line that the diagnostic points at. One that points at none is `@unknown`.
    line: Option<i64>,
    text: &'t str,
    pattern: Regex,
    /// Where the comment is.
    place: Place,
    is_met: bool,
}

/// An error for each diagnostic that `source` does not expect, and each that it expects in vain.
pub fn compare(
    source: &Source,
    diagnostics: &[Diagnostic],
    strictness: Strictness,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    let mut complain = |place, message| problems.push(plain(Severity::Error, place, message));
    let text = source.text();
    let comment = |line| {
        if !str::contains(line, "expected-") {
            return None;
        }
        COMMENT.captures(str::trim_end(line))
    };
    let comments: Vec<_> = text.lines().map(comment).collect();
    let mut expectations = Vec::new();
    for (index, comment) in comments.iter().enumerate() {
        let Some(comment) = comment else { continue };
        let place = Place {
            file: source.name.clone(),
            line: index as u32 + 1,
            column: comment.get(0).map_or(0, |all| all.start()) as u32 + 1,
        };
        let (severity, text) = (&comment[1], &comment[4]);
        match pattern(text, comment.get(2).is_some()) {
            Ok(pattern) => expectations.push(Expectation {
                severity,
                line: target(&comments, index),
                text,
                pattern,
                place,
                is_met: false,
            }),
            Err(problem) => complain(Some(place), format!("invalid regex: {problem}")),
        }
    }
    for (severity, place, message) in diagnostics.iter().flat_map(entries) {
        let severity = severity.name();
        let line = place.as_ref().map(|place| i64::from(place.line));
        let is_here = place.as_ref().is_none_or(|place| place.file == source.name);
        let is_near =
            |it: &&mut Expectation| is_here && it.line == line && it.pattern.is_match(message);
        let mut near: Vec<_> = expectations.iter_mut().filter(is_near).collect();
        near.sort_by_key(|expected| (expected.severity != severity, expected.is_met));
        match near.first_mut() {
            Some(expected) if expected.severity == severity => expected.is_met = true,
            _ if strictness == Strictness::OnlyExpected => {}
            Some(expected) => {
                let wanted = expected.severity;
                let message =
                    format!("'{severity}' diagnostic emitted when expecting a '{wanted}'");
                complain(Some(expected.place.clone()), message);
            }
            None => complain(place.clone(), format!("unexpected {severity}: {message}")),
        }
    }
    for expected in expectations.into_iter().filter(|expected| !expected.is_met) {
        let Expectation { severity, text, .. } = expected;
        let message = format!("expected {severity} \"{text}\" was not produced");
        complain(Some(expected.place), message);
    }
    problems
}

/// The number of the line that the comment at `index` is about.
fn target(comments: &[Option<Captures>], index: usize) -> Option<i64> {
    let is_plain = |&other: &usize| comments[other].is_none();
    let number = |index: Option<usize>| index.map_or(0, |index| index as i64 + 1);
    let designator = comments[index].as_ref()?.get(3);
    Some(match designator.map_or("0", |it| it.as_str()) {
        "unknown" => return None,
        "above" => number((0..index).rfind(is_plain)),
        "below" => number((index..comments.len()).find(is_plain)),
        offset => number(Some(index)).saturating_add(offset.parse().unwrap_or(i64::MAX)),
    })
}

/// In the `-re` form, what stands between `{{` and `}}` is a regular expression.
fn pattern(mut text: &str, has_expressions: bool) -> Result<Regex, String> {
    let mut pattern = String::new();
    while let Some((literal, rest)) = text.split_once("{{").filter(|_| has_expressions) {
        let expression;
        (expression, text) = rest.split_once("}}").ok_or("`{{` has no `}}`")?;
        pattern += &format!("{}(?s:{expression})", regex_lite::escape(literal));
    }
    Regex::new(&(pattern + &regex_lite::escape(text))).map_err(|error| error.to_string())
}
