//! Takes a module from one set of ops and types to another, in one pass from the top down.
//!
//! Each op that is converted gets casts around it, so nothing needs to be rolled back. The casts between two converted
//! ops then cancel. None is made for a user in the same block that must be converted too.

mod casts;
mod legality;
mod run;
mod structure;
mod types;

pub(super) use casts::Converted;
pub use legality::Selector;

use super::RuleSet;
use crate::Result;
use crate::dialect::DialectType;
use crate::ir::{Builder, Module, Op, TypeRef, Value};
use legality::Legality;
use opsmith_model::Type;
use std::sync::Arc;

type TypeRule =
    dyn for<'f> Fn(&Builder<'f>, TypeRef<'f>) -> Result<Option<Vec<TypeRef<'f>>>> + Send + Sync;
type Materializer = dyn for<'f> Fn(&Builder<'f>, &[Value<'f>], &[TypeRef<'f>]) -> Result<Option<Vec<Value<'f>>>>
    + Send
    + Sync;

/// Which ops and types must go, and the rules that replace them. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Conversion {
    types: Vec<Arc<TypeRule>>,
    legality: Vec<(Selector, Legality)>,
    rules: Option<RuleSet>,
    materializers: Vec<Arc<Materializer>>,
    is_full: bool,
}

impl Conversion {
    /// A partial conversion that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces each declared type `T` with the types that `convert` gives, of which there may be any number.
    #[must_use]
    pub fn types<T: for<'f> DialectType<'f>, L: IntoIterator<Item = Type>>(
        self,
        convert: impl Fn(T) -> L + Send + Sync + 'static,
    ) -> Self {
        self.types_with(move |builder, of| {
            let parts = |declared| {
                convert(declared)
                    .into_iter()
                    .map(|part| builder.type_ref(&part))
                    .collect()
            };
            T::of(of).map(parts).transpose()
        })
    }

    /// Replaces each type for which `convert` gives others. The first function that answers counts. Its
    /// answer is converted in turn, as are the types inside tensors, memrefs, vectors and function types.
    #[must_use]
    pub fn types_with(
        mut self,
        convert: impl for<'f> Fn(&Builder<'f>, TypeRef<'f>) -> Result<Option<Vec<TypeRef<'f>>>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.types.push(Arc::new(convert));
        self
    }

    /// These ops must go. Where two marks choose one op, the later counts.
    #[must_use]
    pub fn illegal(self, ops: impl Into<Selector>) -> Self {
        self.mark(ops.into(), Legality::Illegal)
    }

    /// These ops stay, and no rule is tried on them.
    #[must_use]
    pub fn legal(self, ops: impl Into<Selector>) -> Self {
        self.mark(ops.into(), Legality::Legal)
    }

    /// These ops stay, and take the new types as they are. Functions, calls, branches, loops and returns
    /// always do.
    #[must_use]
    pub fn retyping(self, ops: impl Into<Selector>) -> Self {
        self.mark(ops.into(), Legality::Retyped)
    }

    /// These ops stay, with their old types, even if they only pass values on.
    #[must_use]
    pub fn keeping(self, ops: impl Into<Selector>) -> Self {
        self.mark(ops.into(), Legality::Kept)
    }

    fn mark(mut self, ops: Selector, legality: Legality) -> Self {
        self.legality.push((ops, legality));
        self
    }

    /// Adds rules. They see converted operands, and give values of the converted types.
    #[must_use]
    pub fn rules(mut self, rules: RuleSet) -> Self {
        self.rules = Some(match self.rules {
            Some(earlier) => earlier.and(rules),
            None => rules,
        });
        self
    }

    /// Lets `build` spell out the casts that are left between converted ops and others. It gets the values
    /// and the types that are wanted of them, and gives `None` to leave a cast as it is.
    #[must_use]
    pub fn materialize(
        mut self,
        build: impl for<'f> Fn(
            &Builder<'f>,
            &[Value<'f>],
            &[TypeRef<'f>],
        ) -> Result<Option<Vec<Value<'f>>>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.materializers.push(Arc::new(build));
        self
    }

    /// Makes it full. Each op that is not marked must then go, and no cast may be left.
    #[must_use]
    pub fn full(self) -> Self {
        Self {
            is_full: true,
            ..self
        }
    }

    /// Converts `module`.
    ///
    /// # Errors
    ///
    /// If the module does not verify before or after, a rule or a function fails, or an op or a cast that
    /// must go stays. The error names that op and the rules that were tried. The module keeps the changes made
    /// until then.
    pub fn apply(&self, module: &mut Module) -> Result<()> {
        module.verify()?;
        module.edit(|builder| self.apply_here(builder))?;
        module
            .verify()
            .map_err(|error| error.prefixed("the conversion left invalid IR"))
    }

    /// [`apply_within`](Self::apply_within) the op that `builder` inserts into, which in [`Module::edit`] is the module.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_here(&self, builder: &Builder) -> Result<()> {
        let root = builder.block()?.parent();
        root.map_or(Ok(()), |root| self.apply_within(builder, root))
    }

    /// [`apply`](Self::apply), for the ops inside `op`, from a pass of your own. It verifies only new ops.
    /// `op` keeps its own types, and so do the arguments and the terminators of its blocks.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_within<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
        let outcome = run::run(self, builder, op);
        builder.forget_facts();
        outcome
    }
}

impl std::fmt::Debug for Conversion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Conversion")
            .field("is_full", &self.is_full)
            .finish_non_exhaustive()
    }
}
