//! MLIR's syntax for pipelines: `first{option=value},func.func(second,third)`.

use crate::{Error, ErrorKind, Result};
use std::fmt;

/// MLIR parses, prints and frees nested pipelines by recursion.
const DEEPEST: usize = 50;

/// One pass of a pipeline's text.
pub struct Mention<'t> {
    /// The ops that it is nested under, outermost first.
    pub anchors: Vec<&'t str>,
    pub name: &'t str,
    pub options: &'t str,
}

impl fmt::Display for Mention<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for anchor in &self.anchors {
            write!(formatter, "{anchor}(")?;
        }
        formatter.write_str(self.name)?;
        if !self.options.is_empty() {
            write!(formatter, "{{{}}}", self.options)?;
        }
        formatter.write_str(&")".repeat(self.anchors.len()))
    }
}

pub fn mistake(message: String) -> Error {
    Error::new(ErrorKind::Setting, message)
}

/// [`parse`], for text that may be wrapped in the anchor of the module itself.
pub fn parse_whole(text: &str) -> Result<Vec<Mention<'_>>> {
    let inside = |anchor| {
        text.trim()
            .strip_prefix(anchor)?
            .trim_start()
            .strip_prefix('(')?
            .strip_suffix(')')
    };
    let wrapped = ["builtin.module", "any"].into_iter().find_map(inside);
    match wrapped.map(parse) {
        Some(Ok(mentions)) => Ok(mentions),
        _ => parse(text),
    }
}

/// The passes of `text`, in order.
pub fn parse(text: &str) -> Result<Vec<Mention<'_>>> {
    check_depth(text)?;
    let expected = |what: &str, rest: &str| {
        let place = if rest.is_empty() {
            "at the end".into()
        } else {
            format!("before `{rest}`")
        };
        Err(mistake(format!(
            "expected {what} {place} in the pipeline `{text}`"
        )))
    };
    let (mut mentions, mut anchors, mut rest) = (Vec::new(), Vec::new(), text.trim());
    let mut may_be_empty = true;
    loop {
        let (name, after) = rest.split_at(
            rest.find(|each: char| each.is_whitespace() || ",(){}".contains(each))
                .unwrap_or(rest.len()),
        );
        rest = after.trim_start();
        if name.is_empty() {
            if !may_be_empty || !(rest.is_empty() || rest.starts_with(')')) {
                return expected("a pass", rest);
            }
        } else if let Some(inner) = rest.strip_prefix('(') {
            anchors.push(name);
            (rest, may_be_empty) = (inner.trim_start(), true);
            continue;
        } else {
            let mut options = "";
            if let Some(inner) = rest.strip_prefix('{') {
                let Some(end) = find_outside(inner, |each| each == '}') else {
                    return expected("a `}` or a closing quote", "");
                };
                (options, rest) = (inner[..end].trim(), inner[end + 1..].trim_start());
            }
            mentions.push(Mention {
                anchors: anchors.clone(),
                name,
                options,
            });
        }
        while let Some(after) = rest.strip_prefix(')').filter(|_| !anchors.is_empty()) {
            anchors.pop();
            rest = after.trim_start();
        }
        match rest.strip_prefix(',') {
            Some(after) => (rest, may_be_empty) = (after.trim_start(), false),
            None if !anchors.is_empty() => return expected("`,` or `)`", rest),
            None if !rest.is_empty() => return expected("`,`", rest),
            None => return Ok(mentions),
        }
    }
}

/// Quotes hide nothing here, since an option may hold a pipeline.
fn check_depth(text: &str) -> Result<()> {
    let mut depth = 0usize;
    for each in text.chars() {
        match each {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST {
            return Err(mistake(format!(
                "the pipeline is nested too deeply; the limit is {DEEPEST} levels"
            )));
        }
    }
    Ok(())
}

/// The names and values in `a=1 b="two words" c={x,y} flag`.
pub fn options(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let option;
        (option, text) =
            text.split_at(find_outside(text, char::is_whitespace).unwrap_or(text.len()));
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let unwrap = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
        let bare = [('"', '"'), ('\'', '\''), ('{', '}')]
            .into_iter()
            .find_map(unwrap);
        (!option.is_empty()).then_some((name, bare.unwrap_or(value)))
    })
}

/// The position of the first `wanted` character that is in no quotes or braces.
fn find_outside(text: &str, wanted: impl Fn(char) -> bool) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0usize);
    text.find(|each| {
        match (quote, each) {
            (Some(open), _) => quote = Some(open).filter(|&open| open != each),
            _ if depth == 0 && wanted(each) => return true,
            (_, '"' | '\'') => quote = Some(each),
            (_, '{') => depth += 1,
            (_, '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    })
}
