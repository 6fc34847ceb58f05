//! Refuses the text that is known to crash MLIR's parser or printer, before they see it.

mod aliases;
mod elements;
mod linalg;
mod opaque;
mod tokens;

pub(super) use elements::{Class, survives};

use crate::{Error, Place, Result};
use aliases::Aliases;
use opaque::Expansion;
use tokens::{Brackets, Tokens};

/// Regions overflow a 2 MB stack, Rust's default for a thread, somewhere above 500 levels.
const DEEPEST: usize = 200;

/// An affine expression recurses once for each of its operators, with no bracket to count.
const MOST_OPERATORS: usize = 1000;

pub fn check(text: &str, file: &str) -> Result<()> {
    prepare(text, file, |_| false).map(drop)
}

/// [`check`], which also gives the text to parse instead if aliases have to be written out.
/// `is_opaque` says whether a name such as `ttnn.layout` is that of something that is kept as text.
pub fn prepare(text: &str, file: &str, is_opaque: impl Fn(&str) -> bool) -> Result<Option<String>> {
    let mut expansion = Expansion::default();
    let (mut tokens, mut brackets) = (Tokens::new(text), Brackets::default());
    let mut aliases = Aliases::new(text.len());
    // For each depth, the operators since the last comma.
    let mut operators = [0; DEEPEST + 2];
    let mut is_in_resources = false;
    while let Some(token) = tokens.next() {
        let (rest, outer) = (tokens.rest(), brackets.depth());
        let depth = brackets.follow(token);
        expansion.follow(depth);
        let mut outcome = Ok(());
        match token.as_bytes() {
            _ if depth > outer => {
                operators[depth] = 0;
                is_in_resources |= token == "{" && rest.starts_with("-#");
            }
            b"," | b"=" | b":" => operators[depth] = 0,
            b"+" | b"-" | b"*" => operators[depth] += 1,
            b"#-" => is_in_resources = false,
            [b'#' | b'!', ..] if rest.starts_with('<') => {
                expansion.open(depth, || is_opaque(&token[1..]));
            }
            [b'#' | b'!', ..] if depth == 0 => outcome = aliases.define(token, rest),
            [b'#' | b'!', ..] => {
                expansion.replace(&text[..text.len() - rest.len()], token, &aliases);
            }
            // A blob starts with its alignment, which MLIR passes to the allocator.
            [b'"', ..] if is_in_resources && token.starts_with("\"0x00000000") => {
                outcome = Err("this blob starts with an alignment of zero".into());
            }
            [b'l', ..] if token.starts_with("linalg.") => {
                outcome = linalg::check(token, rest, &aliases)
                    .map_err(|problem| format!("`{token}` {problem}"));
            }
            [.., b'm', b'o', b'd'] | [.., b'd', b'i', b'v'] => operators[depth] += 1,
            _ => {}
        }
        if depth > DEEPEST || operators[depth] > MOST_OPERATORS {
            outcome = Err(format!(
                "this is nested too deeply; the limits are {DEEPEST} levels of brackets and {MOST_OPERATORS} operators in a row"
            ));
        }
        if let Err(problem) = outcome {
            let before = &text[..text.len() - rest.len() - token.len()];
            return Err(Error::ir(problem).at(place_after(before, file)));
        }
    }
    // MLIR would take the end for the value of a resource, and read on past it.
    if is_in_resources {
        let end = place_after(text.trim_end_matches(['\0', '\r', '\n']), file);
        return Err(Error::ir("the file ends inside its resources, with no `#-}`").at(end));
    }
    Ok(expansion.finish(text))
}

fn place_after(before: &str, file: &str) -> Place {
    let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1;
    Place {
        file: file.to_owned(),
        line: before.matches('\n').count() as u32 + 1,
        column: column as u32,
    }
}
