//! What the right side of a rule can say, and how its values are fitted to the op that they replace.

use crate::emit::{decline, fit_results};
use crate::ir::{Builder, Op, Replacing, Value};
use crate::sign::sign_of_use;
use crate::{Error, ErrorKind, IntoValues, Operand, Result, Values};

/// The builder on the right side of a rule. It adds ops, and changes nothing else.
pub struct Rewriter<'f>(pub(super) Builder<'f>);

impl<'f> std::ops::Deref for Rewriter<'f> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        &self.0
    }
}

/// Has no implementations, so that the methods that need it cannot be called.
#[diagnostic::on_unimplemented(
    message = "a rule cannot erase or replace ops itself",
    label = "the matched op is still in use by the rule",
    note = "return what takes its place, or `erase()`; the ops that this leaves unused are removed"
)]
pub trait OutsideRule {}

/// These hide the methods of [`Builder`], so that a call gets a compile error that says what to do.
impl Rewriter<'_> {
    /// Cannot be called. A rule returns [`erase()`] instead.
    pub fn erase(&self, _: impl OutsideRule) -> Result<()> {
        decline()
    }

    /// Cannot be called. A rule returns what replaces its op.
    pub fn replace<T>(&self, _: impl OutsideRule, _: T) -> Result<()> {
        decline()
    }

    /// Cannot be called. A rule returns what replaces its op.
    pub fn replace_uses<T>(&self, _: impl OutsideRule, _: T) -> Result<()> {
        decline()
    }
}

/// The right side of a rule that removes its op. The op's results, if it has any, must be unused.
pub fn erase<'f>() -> [Value<'f>; 0] {
    []
}

/// `replacement`, whose last op also gets the discardable attributes of `from`.
pub fn keep_attributes<'f>(from: Op<'f>, replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    Operand::Op(Box::new(move |builder, expected| {
        let before = builder.last_inserted();
        let values = replacement.into_values(builder, expected)?;
        if let Some(new) = builder.last_inserted().filter(|&last| Some(last) != before) {
            for (name, value) in from.discardable_attributes() {
                builder.set_attribute(new, name, value)?;
            }
        }
        Ok(values)
    }))
}

/// `replacement`, whose types may differ from those of the old results. Their users see the new types.
pub fn retyped<'f>(replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    replacing(Replacing::Retyped, replacement)
}

/// `replacement` takes the place of each op that uses the matched one, and that is removed. The rule
/// declines unless there are such ops, each with no effects and results of the same types.
pub fn replace_users<'f>(replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    replacing(Replacing::Users, replacement)
}

fn replacing<'f>(what: Replacing, replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    Operand::Op(Box::new(move |builder, _| {
        builder.replacing().set(what);
        replacement.into_values(builder, &[])
    }))
}

pub fn users(op: Op) -> impl Iterator<Item = Op> {
    op.results().flat_map(Value::uses).map(|(user, _)| user)
}

/// Whether some user of `value` reads it with a sign that it does not have.
fn is_read_otherwise(value: Value) -> bool {
    let differs = |&(user, position): &(Op, usize)| {
        let signs = sign_of_use(user, position).zip(value.is_signed());
        signs.is_some_and(|(read, own)| read != own)
    };
    value.holds_integers() && value.uses().iter().any(differs)
}

/// `values`, if they can take the place of what the right side of the rule at `root` says.
pub fn fit<'f>(builder: &Builder<'f>, root: Op<'f>, values: Values<'f>) -> Result<Values<'f>> {
    let is_unused = || root.results().all(Value::is_unused);
    let is_replaceable = |user: Op<'f>| {
        let types = values.iter().map(|value| value.type_ref());
        !values.is_empty() && user.is_effect_free() && user.results().map(Value::type_ref).eq(types)
    };
    let problem = match builder.replacing().get() {
        Replacing::Users if root.results().any(is_read_otherwise) => {
            "a user reads the op's result with the other sign"
        }
        Replacing::Users if !is_unused() && users(root).all(is_replaceable) => return Ok(values),
        Replacing::Users => "the op is unused, or a user has effects or other result types",
        Replacing::Retyped if values.len() == root.results().len() => return Ok(values),
        _ if !values.is_empty() => return fit_results(builder, root, values),
        _ if is_unused() => return Ok(values),
        _ => "it erases the op, whose results are still used",
    };
    Err(Error::new(ErrorKind::Rewrite, problem).declining())
}
