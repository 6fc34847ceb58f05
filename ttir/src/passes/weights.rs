//! Tells the values that depend on weights alone, and so are computed once.

use opsmith_builder::ir::Fact;
use opsmith_builder::rewrite::decline;
use opsmith_builder::{Builder, Result, Value};

/// What a value is computed from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// No argument.
    Literals,
    /// Only arguments that are the same in each call.
    Weights,
    Activations,
}

impl Fact for Origin {
    fn of(value: Value, operands: &[Self]) -> Self {
        let kind = || {
            let function = value
                .block()?
                .parent()
                .filter(|it| it.body(0) == value.block())?;
            let attributes = function.attribute("arg_attrs")?.item(value.position())?;
            Some(attributes.entry("ttcore.argument_type")?.to_string())
        };
        match value.definition() {
            Some(_) => operands.iter().copied().max().unwrap_or(Self::Literals),
            None if kind()
                .is_some_and(|it| it.ends_with("<parameter>") || it.ends_with("<constant>")) =>
            {
                Self::Weights
            }
            None => Self::Activations,
        }
    }
}

pub fn is_weight<'f>(f: &Builder<'f>, x: Value<'f>) -> bool {
    f.fact::<Origin>(x) == Origin::Weights
}

/// Declines if `x` is on a weight path.
pub fn off_weight_paths<'f>(f: &Builder<'f>, x: Value<'f>) -> Result<()> {
    if is_weight(f, x) { decline() } else { Ok(()) }
}
