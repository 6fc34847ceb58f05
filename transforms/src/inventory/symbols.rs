//! Copies ops together with the functions and globals that they refer to.

use opsmith_builder::ir::{Attribute, Block, Mapping};
use opsmith_builder::{Builder, Op, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// Whether `attribute` is or holds a reference to a symbol.
pub fn is_mentioned_in(attribute: Attribute) -> bool {
    let mut items = attribute.as_list().into_iter().flatten();
    let mut entries = attribute.entries().into_iter();
    attribute.is_symbol()
        || items.any(is_mentioned_in)
        || entries.any(|(_, value)| is_mentioned_in(value))
}

/// The module in which `op` finds its symbols.
pub fn scope(op: Op<'_>) -> Option<Op<'_>> {
    let mut holders = op.ancestors().skip(1);
    holders.find(|holder| holder.name().ends_with("module"))
}

/// Appends each symbol once. Those of nested modules may share a name, so it renames as needed.
pub struct Linker<'f> {
    end: Builder<'f>,
    taken: FxHashSet<String>,
    tables: FxHashMap<Op<'f>, FxHashMap<Cow<'f, str>, Op<'f>>>,
    names: FxHashMap<Op<'f>, String>,
    /// Originals and their copies, whose references are still the old ones.
    pending: Vec<(Op<'f>, Op<'f>)>,
}

impl<'f> Linker<'f> {
    pub fn new(end: &Builder<'f>, taken: &[String]) -> Self {
        Self {
            end: *end,
            taken: taken.iter().cloned().collect(),
            tables: FxHashMap::default(),
            names: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    /// [`Builder::copy`], with no locations, and with all that the copy needs.
    pub fn copy(
        &mut self,
        builder: &Builder<'f>,
        op: Op<'f>,
        mapping: &mut Mapping<'f>,
    ) -> Result<Op<'f>> {
        let result = builder.copy(op, mapping)?;
        self.pending.push((op, result));
        while let Some((root, copy)) = self.pending.pop() {
            for (original, copy) in root.walk().into_iter().zip(copy.walk()) {
                builder.set_name(copy, None)?;
                // What is inside a copied module finds its symbols there.
                let Some(scope) = scope(original).filter(|&found| Some(found) == scope(root))
                else {
                    continue;
                };
                for (name, value) in original.attributes() {
                    if is_mentioned_in(value) {
                        builder.set_attribute(copy, name, self.link(scope, value)?)?;
                    }
                }
            }
        }
        Ok(result)
    }

    /// `attribute`, with references to copies.
    fn link(&mut self, scope: Op<'f>, attribute: Attribute<'f>) -> Result<Attribute<'f>> {
        let builder = self.end;
        if !is_mentioned_in(attribute) {
            Ok(attribute)
        } else if let Some(items) = attribute.as_list() {
            let items = items.into_iter().map(|item| self.link(scope, item));
            Ok(builder.list_attribute(&items.collect::<Result<Vec<_>>>()?))
        } else if !attribute.is_symbol() {
            let entries = attribute.entries().into_iter();
            let entries = entries.map(|(name, value)| Ok((name, self.link(scope, value)?)));
            Ok(builder.dictionary_attribute(&entries.collect::<Result<Vec<_>>>()?))
        } else {
            let text = attribute.to_string();
            let (root, rest) = match attribute.as_text() {
                Some(_) => (attribute, ""),
                None => {
                    let (root, rest) = text.split_at(text.find("::@").unwrap_or(text.len()));
                    (builder.parse_attribute(root)?, rest)
                }
            };
            let name = self.provide(scope, &root.as_text().unwrap_or_default())?;
            builder.parse_attribute(&format!("{}{rest}", builder.symbol_attribute(&name)))
        }
    }

    /// The name of the copy of a symbol. A name that stands for nothing stays.
    fn provide(&mut self, scope: Op<'f>, name: &str) -> Result<String> {
        let table = self.tables.entry(scope).or_insert_with(|| {
            let ops = scope.blocks().flat_map(Block::ops);
            ops.filter_map(|op| Some((op.symbol()?, op))).collect()
        });
        let Some(&symbol) = table.get(name) else {
            return Ok(name.to_owned());
        };
        if let Some(known) = self.names.get(&symbol) {
            return Ok(known.clone());
        }
        let mut name = name.to_owned();
        while !self.taken.insert(name.clone()) {
            name += &format!("_{}", self.taken.len());
        }
        let builder = self.end;
        let copy = builder.copy(symbol, &mut Mapping::default())?;
        builder.set_attribute(copy, "sym_name", builder.string_attribute(&name))?;
        if copy.name() == "func.func" {
            builder.set_attribute(copy, "sym_visibility", builder.string_attribute("private"))?;
        }
        self.pending.push((symbol, copy));
        self.names.insert(symbol, name.clone());
        Ok(name)
    }
}
