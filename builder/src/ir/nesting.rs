//! Refuses text that would overflow the stack of MLIR's recursive parser.

use crate::{Error, Place, Result};

/// Regions overflow a 2 MB stack, Rust's default for a thread, somewhere above 500 levels.
const DEEPEST: usize = 200;

/// An affine expression recurses once for each of its operators, with no bracket to count.
const MOST_OPERATORS: usize = 1000;

pub fn check(text: &str, file: &str) -> Result<()> {
    let bytes = text.as_bytes();
    // For each open bracket, the operators since the last comma.
    let (mut operators, mut chained, mut position) = (Vec::new(), 0, 0);
    while let Some(&byte) = bytes.get(position) {
        let rest = &text[position..];
        let mut length = rest.chars().next().map_or(1, char::len_utf8);
        match byte {
            b'"' => length = string_length(rest),
            b'/' if rest.starts_with("//") => {
                length = rest.find(['\n', '\r']).unwrap_or(rest.len())
            }
            b'-' if rest.starts_with("->") => length = 2,
            b'>' if rest.starts_with(">=") => length = 2,
            b'<' if rest.starts_with("<=") => length = 2,
            b'(' | b'[' | b'{' | b'<' => operators.push(std::mem::take(&mut chained)),
            b')' | b']' | b'}' | b'>' => chained = operators.pop().unwrap_or(0),
            b',' | b'=' | b':' => chained = 0,
            b'+' | b'-' | b'*' => chained += 1,
            b'm' | b'd' if rest.starts_with("mod ") || rest.starts_with("div ") => chained += 1,
            _ => {}
        }
        if operators.len() > DEEPEST || chained > MOST_OPERATORS {
            let before = &text[..position];
            let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1;
            let place = Place {
                file: file.to_owned(),
                line: before.matches('\n').count() as u32 + 1,
                column: column as u32,
            };
            let limit = format!(
                "the limits are {DEEPEST} levels of brackets and {MOST_OPERATORS} operators in a row"
            );
            return Err(Error::ir(format!("this is nested too deeply; {limit}")).at(place));
        }
        position += length;
    }
    Ok(())
}

/// The length of the string literal that `text` starts with. Weights are such strings, so this
/// leaves the search to `find`.
fn string_length(text: &str) -> usize {
    let mut end = 1;
    while let Some(quote) = text[end..].find('"') {
        end += quote + 1;
        if text[..end - 1]
            .bytes()
            .rev()
            .take_while(|&byte| byte == b'\\')
            .count()
            % 2
            == 0
        {
            return end;
        }
    }
    text.len()
}
