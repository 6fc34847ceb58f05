//! `Debug` for the public types that hold closures or MLIR's state, so that users' types can derive it.

use crate::ir::NewOp;
use crate::pass::Func;
use crate::rewrite::RuleSet;
use crate::{BorrowedContext, Builder, Call, Context, Operand};
use std::fmt::{Debug, Formatter, Result};

macro_rules! shows {
    ($($name:ident $(<$($lifetime:lifetime),*>)? { $($method:ident),* })*) => {$(
        impl Debug for $name $(<$($lifetime),*>)? {
            fn fmt(&self, formatter: &mut Formatter) -> Result {
                let mut shown = formatter.debug_struct(stringify!($name));
                shown$(.field(stringify!($method), &self.$method()))*.finish_non_exhaustive()
            }
        }
    )*};
}

shows! {
    BorrowedContext<'_> {}
    Builder<'_> { location }
    Call<'_> {}
    Context {}
    Func<'_> { name }
    NewOp<'_, '_> {}
    Operand<'_> {}
    RuleSet { name }
}
