//! The aliases of attributes and types. They can nest without brackets, and double at each step.

use super::tokens::{Brackets, Tokens};
use std::collections::HashMap;

/// MLIR's printer recurses into each.
const DEEPEST: usize = 1000;

/// How many times longer than the whole text one alias may be when it is written out.
const MOST_GROWTH: usize = 1000;

struct Alias<'t> {
    value: &'t str,
    depth: usize,
    /// The bytes that it takes where it is used.
    length: usize,
}

pub struct Aliases<'t> {
    defined: HashMap<&'t str, Alias<'t>>,
    longest: usize,
}

impl<'t> Aliases<'t> {
    pub fn new(text_length: usize) -> Self {
        Self {
            defined: HashMap::new(),
            longest: text_length.saturating_mul(MOST_GROWTH),
        }
    }

    /// Records `name`, if `rest` starts with its definition.
    pub fn define(&mut self, name: &'t str, rest: &'t str) -> Result<(), String> {
        let mut tokens = Tokens::new(rest);
        if !tokens.eat("=") {
            return Ok(());
        }
        let value = tokens.value();
        let (mut brackets, mut depth, mut length) = (Brackets::default(), 0, value.len());
        for token in Tokens::new(value) {
            let used = self.defined.get(token);
            depth = depth.max(brackets.follow(token) + used.map_or(0, |used| used.depth));
            length = length.saturating_add(used.map_or(0, |used| used.length));
        }
        let value = self.resolve(value);
        // Locations and debug information share their parts, and are printed as aliases again.
        if value.starts_with("loc") || value.starts_with('#') {
            length = name.len();
        }
        if depth > DEEPEST {
            return Err(format!(
                "`{name}` is nested too deeply; the limit is {DEEPEST} levels through aliases"
            ));
        } else if length > self.longest {
            return Err(format!(
                "`{name}` stands for over {MOST_GROWTH} times as much text as the whole file has"
            ));
        }
        let alias = Alias {
            value,
            depth,
            length,
        };
        self.defined.insert(name, alias);
        Ok(())
    }

    /// What `name` stands for, if it is an alias.
    pub fn value(&self, name: &str) -> Option<&'t str> {
        let alias = name.starts_with(['#', '!']).then(|| self.defined.get(name));
        alias.flatten().map(|alias| alias.value)
    }

    /// What `value` stands for, if it is an alias, or else itself.
    pub fn resolve(&self, value: &'t str) -> &'t str {
        self.value(value).unwrap_or(value)
    }
}
