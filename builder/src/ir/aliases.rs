//! MLIR does not look inside a type or an attribute that is kept as text, so an alias in there would lose
//! its definition when the module is printed. This writes such aliases out. Every line keeps its number.

use super::tokens::Tokens;
use rustc_hash::FxHashMap;

/// A longer alias stays as it is, since each of a chain of them could double in length.
const LONGEST_ALIAS: usize = 1 << 14;

/// The aliases of a text, as far as its tokens have been followed.
#[derive(Default)]
pub struct Aliases<'t> {
    source: &'t str,
    defined: FxHashMap<&'t str, &'t str>,
    /// The depth of the opaque type or attribute that the tokens are inside.
    opaque_depth: Option<usize>,
    lines: FxHashMap<&'t str, Option<String>>,
    /// What stands for the first `covered` bytes of the source.
    written: String,
    covered: usize,
}

impl<'t> Aliases<'t> {
    pub fn new(source: &'t str) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }

    /// Takes in `token`, which `rest` follows, and after which brackets are `depth` deep.
    /// `is_opaque` says whether a name such as `ttnn.layout` is that of something that is kept as text.
    pub fn follow(
        &mut self,
        token: &'t str,
        rest: &'t str,
        depth: usize,
        is_opaque: impl Fn(&str) -> bool,
    ) {
        self.opaque_depth.take_if(|outer| depth <= *outer);
        let Some(name) = token.strip_prefix(['#', '!']) else {
            return;
        };
        let mut after = Tokens::new(rest);
        if self.opaque_depth.is_some() {
            self.write_out(token, self.source.len() - rest.len());
        } else if rest.starts_with('<') && is_opaque(name) {
            self.opaque_depth = Some(depth);
        } else if depth == 0 && after.eat("=") {
            self.defined.insert(token, self.resolve(after.value()));
        }
    }

    /// What `value` stands for, if it is an alias, or else itself.
    pub fn resolve(&self, value: &'t str) -> &'t str {
        self.defined.get(value).unwrap_or(&value)
    }

    /// What takes the place of the source, unless nothing was written out.
    pub fn written_out(self) -> Option<String> {
        (self.covered > 0).then(|| self.written + &self.source[self.covered..])
    }

    /// Replaces `name`, which ends at `end`, if it is an alias.
    fn write_out(&mut self, name: &'t str, end: usize) {
        if self.defined.contains_key(name) && !self.lines.contains_key(name) {
            self.lines.insert(name, self.one_line(name));
        }
        if let Some(Some(line)) = self.lines.get(name) {
            self.written += &self.source[self.covered..end - name.len()];
            self.written += line;
            self.covered = end;
        }
    }

    /// What `name` stands for, with no alias, comment or line break, unless that is too long or
    /// cannot stand in such text.
    fn one_line(&self, name: &'t str) -> Option<String> {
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
            match self.defined.get(token) {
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
}
