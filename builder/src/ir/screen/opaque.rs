//! Writes out the aliases inside types and attributes that are kept as text. MLIR does not look in
//! there, so such an alias would lose its definition when the module is printed.

use super::aliases::Aliases;
use super::tokens::Tokens;
use std::collections::HashMap;

/// A longer alias stays as it is, since each of a chain of them could double in length.
const LONGEST_ALIAS: usize = 1 << 14;

/// Follows the tokens of a text. Every line keeps its number.
#[derive(Default)]
pub struct Expansion<'t> {
    /// The depth of the type or attribute that the tokens are inside.
    opaque_depth: Option<usize>,
    values: HashMap<&'t str, Option<String>>,
    /// What stands for the first `covered` bytes.
    text: String,
    covered: usize,
}

impl<'t> Expansion<'t> {
    /// Notes that the brackets are `depth` deep now.
    pub fn follow(&mut self, depth: usize) {
        self.opaque_depth.take_if(|outer| depth <= *outer);
    }

    /// Notes that the bracket which is about to open at `depth` holds text, if `is_opaque`.
    pub fn open(&mut self, depth: usize, is_opaque: impl FnOnce() -> bool) {
        self.opaque_depth = self.opaque_depth.or_else(|| is_opaque().then_some(depth));
    }

    /// Replaces `name`, which `read` ends with, if it is an alias inside such text.
    pub fn replace(&mut self, read: &str, name: &'t str, aliases: &Aliases<'t>) {
        if self.opaque_depth.is_some()
            && aliases.value(name).is_some()
            && let Some(value) =
                (self.values.entry(name)).or_insert_with(|| one_line(name, aliases))
        {
            self.text += &read[self.covered..read.len() - name.len()];
            self.text += value;
            self.covered = read.len();
        }
    }

    /// What takes the place of `source`, unless nothing was replaced.
    pub fn finish(self, source: &str) -> Option<String> {
        (self.covered > 0).then(|| self.text + &source[self.covered..])
    }
}

/// What `name` stands for, with no alias, comment or line break, unless that is too long or
/// cannot stand in such text.
fn one_line<'t>(name: &'t str, aliases: &Aliases<'t>) -> Option<String> {
    let (mut line, mut pending) = (String::new(), vec![Tokens::new(name)]);
    while let Some(tokens) = pending.last_mut() {
        let before = tokens.rest().len();
        let Some(token) = tokens.next() else {
            pending.pop();
            continue;
        };
        if before > token.len() + tokens.rest().len() {
            line.push(' ');
        }
        match aliases.value(token) {
            Some(value) => pending.push(Tokens::new(value)),
            None => line += token,
        }
        // An alias that uses itself may add only to the second.
        if line.len().max(pending.len()) > LONGEST_ALIAS {
            return None;
        }
    }
    // MLIR would take the comparisons of an `affine_set` for brackets.
    let mut tokens = Tokens::new(&line);
    (!tokens.any(|token| token == "affine_set")).then_some(line)
}
