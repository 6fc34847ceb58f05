//! Registers a dialect in a context that melior owns, and applies rules to a melior module.

use melior::ir::operation::OperationLike;
use opsmith::dialects::arith;
use opsmith::melior;
use opsmith::prelude::*;

#[dialect]
mod toy {
    /// `x * x`
    #[op(same_type, format = "$x attr-dict `:` type($x)")]
    fn square(x: Value<Float>) -> Value;
}

#[rewrite]
fn find_squares(op: Op) -> Value {
    match op {
        arith::mulf(x, x) => toy::square(x),
        toy::square(arith::negf(x)) => toy::square(x),
    }
}

const SOURCE: &str = "
func.func @fourth_power(%x: f32) -> f32 {
  %negated = arith.negf %x : f32
  %square = toy.square %negated : f32
  %fourth = arith.mulf %square, %square : f32
  return %fourth : f32
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = melior::Context::new();
    let borrowed = Context::borrow(&context);
    borrowed.register(toy::dialect())?;
    let parsed = melior::ir::Module::parse(&context, SOURCE).ok_or("the source does not parse")?;

    let mut module = Module::from_melior(&borrowed, parsed)?;
    let report = find_squares().apply(&mut module)?;
    assert_eq!(report.total(), 2);

    let rewritten = module.as_melior().as_operation();
    assert!(rewritten.verify());
    println!("{report}\n{rewritten}");
    Ok(())
}
