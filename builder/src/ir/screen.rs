//! MLIR's parser crashes on a few mistakes that people make: brackets nested too deeply, a file that is cut
//! short, and some slips in linalg's syntax. This refuses them before the parser sees them.

mod elements;
mod linalg;

pub(super) use elements::{Class, survives};

use super::aliases::Aliases;
use super::tokens::{Brackets, Tokens};
use crate::{Error, Place, Result};

/// Regions overflow a 2 MB stack, Rust's default for a thread, somewhere above 500 levels.
const DEEPEST: usize = 200;

pub fn check(text: &str, file: &str) -> Result<()> {
    prepare(text, file, |_| false)?;
    Ok(())
}

/// [`check`], which also gives the text to parse instead if [`Aliases`] have to be written out.
pub fn prepare(text: &str, file: &str, is_opaque: impl Fn(&str) -> bool) -> Result<Option<String>> {
    let (mut tokens, mut brackets) = (Tokens::new(text), Brackets::default());
    let mut aliases = Aliases::new(text);
    let mut is_in_resources = false;
    while let Some(token) = tokens.next() {
        let (rest, depth) = (tokens.rest(), brackets.follow(token));
        let refuse = |problem| {
            let before = &text[..text.len() - rest.len() - token.len()];
            Err(Error::ir(problem).at(place_after(before, file)))
        };
        aliases.follow(token, rest, depth, &is_opaque);
        if depth > DEEPEST {
            return refuse(format!(
                "this is nested too deeply; the limit is {DEEPEST} levels of brackets"
            ));
        } else if token == "{" && rest.starts_with("-#") {
            is_in_resources = true;
        } else if token == "#-" {
            is_in_resources = false;
        } else if is_in_resources && token.starts_with("\"0x00000000") {
            // A blob starts with its alignment, which MLIR passes to the allocator.
            return refuse("this blob starts with an alignment of zero".into());
        } else if token.starts_with("linalg.")
            && let Err(problem) = linalg::check(token, Tokens::new(rest), &aliases)
        {
            return refuse(format!("`{token}` {problem}"));
        }
    }
    // MLIR would take the end for the value of a resource, and read on past it.
    if is_in_resources {
        let end = place_after(text.trim_end_matches(['\0', '\r', '\n']), file);
        return Err(Error::ir("the file ends inside its resources, with no `#-}`").at(end));
    }
    Ok(aliases.written_out())
}

fn place_after(before: &str, file: &str) -> Place {
    let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1;
    Place {
        file: file.to_owned(),
        line: before.matches('\n').count() as u32 + 1,
        column: column as u32,
    }
}
