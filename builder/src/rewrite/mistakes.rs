//! Only rustc knows an op's operands, so only it can find some mistakes in a pattern. `#[rewrite]` sends
//! the parts of a match through these, so that the error gives the remedy.

use crate::ir::Value;

/// A tuple of operands that a pattern of `LISTED` operands fits, with a `..` among them or without.
#[diagnostic::on_unimplemented(
    message = "this pattern lists {LISTED} operand(s), but the op has another number",
    label = "the op's operands are `{Self}`",
    note = "list each operand, with `_` for one that may be anything, or `..` for all the rest",
    note = "variadic operands go in one `[a, b]`, and attributes are matched by name: `op {{ name, .. }}`"
)]
pub trait Fits<const LISTED: usize, const HAS_REST: bool> {
    /// The tuple itself. rustc does not know it if the pattern does not fit, and so reports no more.
    type Operands;

    /// The tuple itself.
    fn operands(self) -> Self::Operands;
}

/// `operands`, if a pattern of `LISTED` operands fits them.
#[inline(always)]
pub fn listing<const LISTED: usize, const HAS_REST: bool, T: Fits<LISTED, HAS_REST>>(
    operands: T,
) -> T::Operands {
    operands.operands()
}

macro_rules! fits {
    ([$($item:ident)*] $listed:literal $has_rest:literal) => {
        #[diagnostic::do_not_recommend]
        impl<$($item),*> Fits<$listed, $has_rest> for ($($item,)*) {
            type Operands = Self;

            #[inline(always)]
            fn operands(self) -> Self {
                self
            }
        }
    };
    ($items:tt [$($fewer:literal)*] $count:literal) => {
        fits!($items $count false);
        fits!($items $count true);
        $(fits!($items $fewer true);)*
    };
}

macro_rules! tuples {
    ($items:tt $fewer:tt $count:literal) => { fits!($items $fewer $count); };
    ([$($item:ident)*] [$($fewer:literal)*] $count:literal $next:ident $($more:tt)*) => {
        fits!([$($item)*] [$($fewer)*] $count);
        tuples!([$($item)* $next] [$($fewer)* $count] $($more)*);
    };
}
tuples!([] [] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N 14 O 15 P 16 Q 17 R 18 S 19 T 20 U 21 V 22 W 23 X 24);

/// A part of a match that is compared with a literal, a range or a constant of Rust.
pub struct Compared<'a, T>(&'a T);

/// Any part of a match.
pub trait Part: Sized {
    /// This is a method because rustc is silent about one whose receiver has no type after an earlier error.
    #[inline(always)]
    fn as_compared(&self) -> Compared<'_, Self> {
        Compared(self)
    }
}

impl<T> Part for T {}

/// Anything but an operand can be compared.
pub trait Comparable<'a, T> {
    /// The part.
    fn part(self) -> &'a T;
}

impl<'a, T> Comparable<'a, T> for Compared<'a, T> {
    #[inline(always)]
    fn part(self) -> &'a T {
        self.0
    }
}

/// Has no implementations, so that the methods that need it cannot be called.
#[diagnostic::on_unimplemented(
    message = "an operand is a value of the IR, so a bare number cannot match it",
    label = "this stands in the place of an operand",
    note = "match the op that defines it, as in `arith::constant(0)`, or as in `[arith::constant(0)]` for variadic operands"
)]
pub trait NoOperand {}

/// rustc prefers these methods to that of [`Comparable`].
macro_rules! operands {
    ($($operand:ty),*) => {$(
        impl<'a> Compared<'a, $operand> {
            /// Cannot be called, and the compile error says what to write.
            pub fn part<Any>(self) -> &'a Any
            where
                for<'any> &'any (): NoOperand,
            {
                unreachable!("the bound has no implementation")
            }
        }
    )*};
}
operands!(Value<'_>, Vec<Value<'_>>);
