//! MLIR does not look inside an attribute that is kept as text. So an alias there would lose its
//! definition when the module is printed.

use std::borrow::Cow;
use std::collections::HashMap;

/// A longer alias stays as it is, since each of a chain of them could double in length.
const LONGEST_ALIAS: usize = 1 << 14;

type Aliases<'t> = HashMap<&'t str, String>;

/// `source`, with the aliases inside the types and attributes of `ttir`, `ttcore` and `ttnn` written
/// out. Every line keeps its number. The command line does this to each file that it reads.
pub fn expand_aliases(source: &str) -> Cow<'_, str> {
    let defines = |line: &str| {
        let line = line.trim_start();
        line.starts_with(['#', '!']) && !line.starts_with("#loc")
    };
    if !(source.contains("#tt") || source.contains("!tt")) || !source.lines().any(defines) {
        return source.into();
    }
    let (mut expanded, mut aliases) = (String::with_capacity(source.len()), Aliases::new());
    let mut rest = source;
    while let Some(token) = tokens(rest).next() {
        rest = &rest[token.len()..];
        expanded += token;
        let Some(name) = token.strip_prefix(['#', '!']) else {
            continue;
        };
        let is_opaque = matches!(name.split('.').next(), Some("ttir" | "ttcore" | "ttnn"));
        if is_opaque && rest.starts_with('<') {
            let body = up_to(rest, ">");
            expanded.extend(substituted(body, &aliases));
            rest = &rest[body.len()..];
        } else if let Some(value) = rest.trim_start().strip_prefix('=') {
            match one_line(value, &aliases) {
                Some(value) => aliases.insert(token, value),
                None => aliases.remove(token),
            };
        }
    }
    expanded.into()
}

/// The value of an alias at the start of `text`, unless it is too long.
fn one_line(text: &str, aliases: &Aliases) -> Option<String> {
    let text = text.trim_start();
    let start = &text[..text.floor_char_boundary(LONGEST_ALIAS + 1)];
    let (value, mut line) = (up_to(start, "\n"), String::new());
    for token in substituted(value, aliases).filter(|token| !token.starts_with("//")) {
        line += if token == "\n" { " " } else { token };
        (line.len() <= LONGEST_ALIAS).then_some(())?;
    }
    (value.len() < start.len() || start == text).then(|| line.trim_end().to_owned())
}

fn substituted<'a>(text: &'a str, aliases: &'a Aliases) -> impl Iterator<Item = &'a str> {
    tokens(text).map(|token| aliases.get(token).map_or(token, String::as_str))
}

/// `text` up to and with the first `last` that leaves no bracket open.
fn up_to<'t>(text: &'t str, last: &str) -> &'t str {
    let (mut length, mut depth) = (0, 0isize);
    for token in tokens(text) {
        length += token.len();
        depth += match token {
            "<" | "(" | "[" | "{" => 1,
            ">" | ")" | "]" | "}" => -1,
            _ => 0,
        };
        if token == last && depth <= 0 {
            break;
        }
    }
    &text[..length]
}

/// Cuts `text` into strings, comments, names after `#` or `!`, operators and single characters.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let (after, mut is_escaped) = (&text[first.len_utf8()..], false);
        let closes = |letter| {
            let closes = letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            closes
        };
        let ends_name = |letter: char| !letter.is_ascii_alphanumeric() && !"_$.".contains(letter);
        let more = match first {
            '"' => after.find(closes).map(|quote| quote + 1),
            '#' | '!' => after.find(ends_name),
            '/' if after.starts_with('/') => after.find('\n'),
            '-' if after.starts_with('>') => Some(1),
            ' ' if after.starts_with(">=") || after.starts_with("<=") => Some(2),
            _ => Some(0),
        };
        let token;
        (token, text) = text.split_at(first.len_utf8() + more.unwrap_or(after.len()));
        Some(token)
    })
}
