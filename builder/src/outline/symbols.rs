//! Names for new functions, without a search of the module for each.

use super::Outlining;
use super::fingerprint::Fingerprint;
use crate::Result;
use crate::ir::{Block, Builder, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is known of each module. It holds no handles, so it can last over several sweeps.
#[derive(Debug, Default)]
pub struct Symbols {
    tables: FxHashMap<Fingerprint, SymbolTable>,
    made: FxHashSet<Fingerprint>,
}

#[derive(Debug, Default)]
struct SymbolTable {
    taken: FxHashSet<String>,
    /// The last symbol of the module when it was last read.
    last: Option<String>,
    next_numbers: FxHashMap<String, usize>,
    by_content: FxHashMap<Fingerprint, String>,
}

impl Symbols {
    /// Whether `op` is, or is inside, a function that it has named.
    pub fn has_made(&self, op: Op) -> bool {
        !self.made.is_empty()
            && op
                .ancestors()
                .any(|op| self.made.contains(&Fingerprint::identity(op)))
    }

    /// Puts the finished `function` under a new name, or erases it in favour of an identical one.
    /// It must be the last op of `module`. Returns the name to call.
    pub fn name<'f>(
        &mut self,
        builder: &Builder<'f>,
        module: Block<'f>,
        function: Op<'f>,
        options: &Outlining,
    ) -> Result<String> {
        let table = self.tables.entry(Fingerprint::identity(module));
        let table = table.or_default();
        let content = options.merges.then(|| Fingerprint::content(function));
        if let Some(name) = content.as_ref().and_then(|key| table.by_content.get(key)) {
            builder.erase(function)?;
            return Ok(name.clone());
        }
        let unseen = function
            .back_to(None)
            .filter_map(Op::symbol)
            .take_while(|name| Some(&**name) != table.last.as_deref());
        table.taken.extend(unseen.map(String::from));
        let number = table.next_numbers.entry(options.prefix.clone());
        let number = number.or_default();
        let name = loop {
            let name = format!("{}_{number}", options.prefix);
            *number += 1;
            if !table.taken.contains(&name) {
                break name;
            }
        };
        builder.set_attribute(function, "sym_name", builder.string_attribute(&name))?;
        self.made.insert(Fingerprint::identity(function));
        table.last = Some(name.clone());
        if let Some(key) = content {
            table.by_content.insert(key, name.clone());
        }
        Ok(name)
    }
}
