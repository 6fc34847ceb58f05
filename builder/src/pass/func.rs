//! What a function pass sees.

use crate::ir::{Block, Builder, Module, Op, Value};
use crate::rewrite::{Report, RuleSet};
use crate::{Error, Result};

/// One function, taken out of its module while a function pass runs on it. Its op has no parent,
/// so nothing leads to the module or to another function.
pub struct Func<'f> {
    builder: Builder<'f>,
    op: Op<'f>,
    is_called: bool,
}

impl<'f> Func<'f> {
    pub(super) fn new(builder: &Builder<'f>, op: Op<'f>, is_called: bool) -> Self {
        Self {
            builder: *builder,
            op,
            is_called,
        }
    }

    /// Its name.
    pub fn name(&self) -> String {
        self.op.symbol().unwrap_or_default().into_owned()
    }

    /// Its `func.func`.
    pub fn op(&self) -> Op<'f> {
        self.op
    }

    /// Whether a `func.call` of the module named it when the pass began.
    pub fn is_called(&self) -> bool {
        self.is_called
    }

    /// Its first block.
    ///
    /// # Errors
    ///
    /// Never: a function pass runs only on functions with a body, and no builder removes a block.
    pub fn body(&self) -> Result<Block<'f>> {
        self.op
            .body(0)
            .ok_or_else(|| Error::ir("the function has no body"))
    }

    /// Every op in it, each before those that it holds.
    pub fn ops(&self) -> Vec<Op<'f>> {
        self.op.walk().split_off(1)
    }

    /// A builder at its start.
    pub fn builder(&mut self) -> Builder<'f> {
        self.builder
    }

    /// Applies `rules` to it.
    ///
    /// # Errors
    ///
    /// As [`RuleSet::apply`].
    pub fn apply(&mut self, rules: &RuleSet) -> Result<Report> {
        rules.apply_within(&self.builder, self.op)
    }
}

/// Has no implementations, so that the methods that need it cannot be called.
#[diagnostic::on_unimplemented(
    message = "a function pass cannot reach the module or another function",
    label = "other threads are changing the other functions",
    note = "use a module pass: `#[pass] fn name(module: &mut Module)`"
)]
pub trait InModulePass {}

/// What people try in order to get at the module. Each has the signature that `Module` gives it, so
/// that the one error is that which says what to do.
macro_rules! module_methods {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        impl Func<'_> {$(
            /// Cannot be called: only a module pass can do this, and the compile error says so.
            pub fn $name(&mut self, $(_: $parameter),*) -> $result
            where
                for<'a> &'a (): InModulePass,
            {
                unreachable!("the bound has no implementation")
            }
        )*}
    };
}
module_methods! {
    module() -> &mut Module<'static>;
    parent() -> &mut Module<'static>;
    outline_each(impl Sized, impl FnMut(Op) -> bool) -> Result<Vec<String>>;
}

impl Func<'_> {
    /// Cannot be called: only a module pass can add a function, and the compile error says so.
    pub fn func<const N: usize, const M: usize>(
        &mut self,
        _: &str,
        _: [crate::model::Type; N],
        _: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
    ) -> Result<()>
    where
        for<'a> &'a (): InModulePass,
    {
        unreachable!("the bound has no implementation")
    }
}
