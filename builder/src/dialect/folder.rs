//! The two forms of a `fold` function.

use super::Folded;
use crate::ir::{Attribute, Builder, Op};

/// A function that the option `fold` takes. `Form` only tells the two apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot fold an op",
    note = "write `fn(Op) -> Option<Folded>`, or `fn(&Builder, Op, &[Option<Attribute>]) -> Option<Folded>` to see constant operands"
)]
pub trait Folder<'f, Form> {
    /// `constants` has the value of each operand that is known.
    fn fold(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        constants: &[Option<Attribute<'f>>],
    ) -> Option<Folded<'f>>;
}

impl<'f, F: Fn(Op<'f>) -> Option<Folded<'f>>> Folder<'f, Op<'f>> for F {
    fn fold(&self, _: &Builder<'f>, op: Op<'f>, _: &[Option<Attribute<'f>>]) -> Option<Folded<'f>> {
        self(op)
    }
}

impl<'f, F> Folder<'f, Builder<'f>> for F
where
    F: Fn(&Builder<'f>, Op<'f>, &[Option<Attribute<'f>>]) -> Option<Folded<'f>>,
{
    fn fold(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        constants: &[Option<Attribute<'f>>],
    ) -> Option<Folded<'f>> {
        self(builder, op, constants)
    }
}
