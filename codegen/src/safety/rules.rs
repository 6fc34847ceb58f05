//! The table of the ops that the safe entry takes, and of what makes each safe.
//!
//! An op that is not here is refused, and so is one whose rule cannot decide. Named linalg ops, the
//! affine dialect and whatever else has a lowering are already rewritten to these.

mod admission;
mod layouts;
mod maps;
mod reads;
mod sizes;
mod values;

use super::checker::Checker;
use opsmith_builder::{Op, Result};
use opsmith_transforms::aliasing::aliases::Aliases;

type Check = for<'f> fn(&mut Checker<'f>) -> Result<()>;

pub enum Rule {
    /// It is defined on all operands.
    Total,
    /// It is safe unless this gives a reason.
    Admission(for<'f> fn(Op<'f>, &Aliases<'f>) -> Option<&'static str>),
    /// This checks its operands, or gives it a meaning for all of them.
    Values(Check),
    /// This checks its sizes. MLIR's verifier compares only static ones.
    Sizes(Check),
}

pub fn rule(name: &str) -> Option<Rule> {
    use Rule::{Admission, Sizes, Total, Values};
    Some(match name.split_once('.')? {
        ("func", "func") => Admission(admission::function),
        ("func", "call" | "return") => Total,

        ("cf", "assert" | "br" | "cond_br" | "switch") => Total,
        ("scf", "for") => Values(values::rounds),
        ("scf", "while" | "condition" | "if" | "execute_region" | "yield") => Total,

        ("linalg", "generic") => Sizes(maps::generic),
        ("linalg", "index" | "yield") => Total,

        ("tensor", "from_elements" | "yield") => Total,
        ("tensor", "empty" | "generate" | "splat") => Sizes(sizes::new_tensor),
        ("tensor", "insert_slice") => Sizes(sizes::insert_slice),
        ("tensor", "extract_slice") | ("memref", "subview") => Sizes(sizes::slice),
        ("tensor", "cast") => Sizes(sizes::cast),
        ("tensor" | "memref", "expand_shape") => Sizes(sizes::expand),
        ("tensor", "collapse_shape") => Sizes(sizes::collapse),
        ("tensor", "concat") => Sizes(sizes::concat),
        ("tensor", "pad") => Sizes(sizes::pad),
        ("tensor" | "memref", "dim") => Values(reads::dimension),
        ("tensor", "extract") | ("memref", "load") => Values(reads::read),
        ("tensor", "insert") | ("memref", "store") => Values(reads::write),

        ("memref", "global") => Admission(admission::global),
        ("memref", "get_global") => Admission(admission::constant_memref),
        ("memref", "extract_strided_metadata") => Admission(admission::metadata),
        ("memref", "extract_aligned_pointer_as_index") => Total,
        ("memref", "alloc" | "alloca") => Sizes(layouts::allocate),
        ("memref", "dealloc") => Values(layouts::free),
        ("memref", "cast") => Sizes(layouts::cast),
        ("memref", "collapse_shape") => Sizes(layouts::collapse),
        ("memref", "copy") => Sizes(sizes::copy),

        ("arith", "constant") => Sizes(sizes::constant),
        ("arith", "bitcast" | "index_cast" | "index_castui") => Admission(admission::scalar_cast),
        ("arith", "divsi" | "floordivsi" | "ceildivsi") => Values(values::signed_quotient),
        ("arith", "remsi") => Values(values::signed_remainder),
        ("arith", "divui" | "remui" | "ceildivui") => Values(values::division),
        ("arith", "shli" | "shrui" | "shrsi") => Values(values::shift),
        ("arith", "fptosi" | "fptoui") => Values(values::freeze),
        (
            "arith",
            "addi" | "subi" | "muli" | "addui_extended" | "mulsi_extended" | "mului_extended"
            | "andi" | "ori" | "xori" | "maxsi" | "maxui" | "minsi" | "minui" | "cmpi" | "select"
            | "extsi" | "extui" | "trunci" | "sitofp" | "uitofp" | "extf" | "truncf" | "addf"
            | "subf" | "mulf" | "divf" | "remf" | "negf" | "maximumf" | "maxnumf" | "minimumf"
            | "minnumf" | "cmpf",
        ) => Total,

        ("math", "ipowi") => Values(values::power),
        (
            "math",
            "absf" | "absi" | "ctlz" | "cttz" | "ctpop" | "copysign" | "fma" | "ceil" | "floor"
            | "round" | "roundeven" | "trunc" | "isfinite" | "isnan" | "sqrt" | "rsqrt" | "cbrt"
            | "powf" | "fpowi" | "exp" | "exp2" | "expm1" | "log" | "log2" | "log10" | "log1p"
            | "erf" | "erfc" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh"
            | "cosh" | "tanh" | "asinh" | "acosh" | "atanh",
        ) => Total,

        (
            "complex",
            "constant" | "create" | "re" | "im" | "conj" | "neg" | "add" | "sub" | "mul" | "div"
            | "eq" | "neq" | "abs" | "angle" | "sign" | "sqrt" | "rsqrt" | "pow" | "powi" | "exp"
            | "expm1" | "log" | "log1p" | "sin" | "cos" | "tan" | "tanh" | "atan2",
        ) => Total,
        _ => return None,
    })
}
