//! Which ops a conversion must remove, and which it leaves.

use super::Conversion;
use crate::dialect::Dialect;
use crate::error::guarded;
use crate::ir::{CAST, Context, Op};
use crate::region::dialect_of;
use crate::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

/// Some ops: those of a declared dialect, those with a name such as `"scf.for"`, those of a dialect with a
/// name such as `"scf"`, or those that pass a [test](Self::test).
#[derive(Clone, Copy, Debug)]
pub struct Selector(Choice);

#[derive(Clone, Copy, Debug)]
enum Choice {
    All,
    Name(&'static str),
    Dialect(&'static Dialect),
    Test(fn(Op) -> bool),
}

impl Selector {
    /// Every op.
    pub const ALL: Self = Self(Choice::All);

    /// The ops for which `test` holds, before their operands are converted.
    pub fn test(test: fn(Op) -> bool) -> Self {
        Self(Choice::Test(test))
    }

    /// Whether it has `op`, unless that depends on more than its name.
    fn has_name(self, op: Op) -> Option<bool> {
        match self.0 {
            Choice::All => Some(true),
            Choice::Name(name) => Some(op.name() == name || dialect_of(op) == name),
            Choice::Dialect(dialect) => Some(dialect_of(op) == dialect.name),
            Choice::Test(_) => None,
        }
    }

    fn has(self, op: Op) -> Result<bool> {
        match self.0 {
            Choice::Test(test) => guarded(|| Ok(test(op))),
            _ => Ok(self.has_name(op) == Some(true)),
        }
    }
}

impl From<&'static str> for Selector {
    fn from(name: &'static str) -> Self {
        Self(Choice::Name(name))
    }
}

impl From<&'static Dialect> for Selector {
    fn from(dialect: &'static Dialect) -> Self {
        Self(Choice::Dialect(dialect))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Legality {
    Legal,
    /// It is legal, and takes converted types.
    Retyped,
    /// It is legal, and keeps its types even if it only passes values on.
    Kept,
    /// Rules are tried on it, but it may stay.
    Unmarked,
    Illegal,
}

/// The legality of each op. Where only names decide, it is worked out once for each name.
pub struct Marks<'a> {
    conversion: &'a Conversion,
    /// By the address of the name, which the context keeps. It is `None` where a test may decide.
    by_name: FxHashMap<*const u8, Option<Legality>>,
}

impl<'a> Marks<'a> {
    /// Fails on a misspelt name, which would leave its ops unmarked.
    pub fn new(conversion: &'a Conversion, context: &Context) -> Result<Self> {
        for (ops, _) in &conversion.legality {
            if let Choice::Name(name) = ops.0
                && !context.may_have(name)
            {
                return Err(Error::new(
                    ErrorKind::Setting,
                    format!("the conversion marks `{name}`, which is no dialect and no op"),
                ));
            }
        }
        Ok(Self {
            conversion,
            by_name: FxHashMap::default(),
        })
    }

    pub fn legality(&mut self, op: Op) -> Result<Legality> {
        if let Some(legality) = self.of_name(op) {
            return Ok(legality);
        }
        for &(ops, legality) in self.conversion.legality.iter().rev() {
            if ops.has(op)? {
                return Ok(legality);
            }
        }
        Ok(self.unmarked(op))
    }

    /// The legality of `op`, if its name decides that.
    pub fn of_name(&mut self, op: Op) -> Option<Legality> {
        if let Some(&known) = self.by_name.get(&op.name().as_ptr()) {
            return known;
        }
        let mut marks = self.conversion.legality.iter().rev();
        let found = match marks.find(|(ops, _)| ops.has_name(op) != Some(false)) {
            _ if op.name() == CAST => Some(Legality::Legal),
            Some(&(ops, legality)) => ops.has_name(op).and(Some(legality)),
            None => Some(self.unmarked(op)),
        };
        self.by_name.insert(op.name().as_ptr(), found);
        found
    }

    fn unmarked(&self, op: Op) -> Legality {
        if self.conversion.is_full && op.name() != "builtin.module" {
            Legality::Illegal
        } else {
            Legality::Unmarked
        }
    }
}
