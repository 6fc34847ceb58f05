//! Right sides whose branches have different types.

use super::{keeps, rewrites};
use opsmith::Operand;
use opsmith::dialects::{arith, math};
use opsmith::prelude::*;

const FLOATS: &str = "(%a: f32, %b: f32) -> f32";

fn power(exponent: i32) -> String {
    format!(
        "%n = arith.constant {exponent} : i32  %r = math.fpowi %a, %n : f32, i32  return %r : f32"
    )
}

fn only(op: &str) -> String {
    format!("%r = {op} : f32  return %r : f32")
}

#[test]
fn each_branch_of_an_if_has_its_own_constructor() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::fpowi(x, arith::constant(n)) => {
                if n == 1 {
                    x
                } else if n == 2 {
                    arith::mulf(x, x)
                } else if n == 0 {
                    arith::constant(1.0)
                } else {
                    decline()
                }
            }
        }
    }
    rewrites(rules(), FLOATS, &power(1), "return %a : f32");
    rewrites(rules(), FLOATS, &power(2), &only("arith.mulf %a, %a"));
    rewrites(rules(), FLOATS, &power(0), &only("arith.constant 1.0"));
    keeps(rules(), FLOATS, &power(3));
}

#[test]
fn a_match_at_the_end_of_a_block_may_mix_every_kind_of_right_side() {
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            math::fpowi(x, count) => {
                let square = f.emit(arith::mulf(x, x))?;
                match count.as_integer() {
                    Some(2) => square,
                    Some(3) => arith::mulf(square, x),
                    Some(n @ (4 | 5)) => {
                        let fourth = f.emit(arith::mulf(square, square))?;
                        if n == 4 { [fourth] } else { erase() }
                    }
                    Some(6) => None,
                    Some(7) => Err(op.unsupported("is too high").declining()),
                    Some(8) => return decline(),
                    Some(1) => Some(x),
                    _ => unreachable!("the test has no other power"),
                }
            }
        }
    }
    let after = |op| format!("%s = arith.mulf %a, %a : f32  {}", only(op));
    rewrites(rules(), FLOATS, &power(1), "return %a : f32");
    rewrites(rules(), FLOATS, &power(2), &only("arith.mulf %a, %a"));
    rewrites(rules(), FLOATS, &power(3), &after("arith.mulf %s, %a"));
    rewrites(rules(), FLOATS, &power(4), &after("arith.mulf %s, %s"));
    for exponent in 5..=8 {
        keeps(rules(), FLOATS, &power(exponent));
    }
}

#[test]
fn branches_of_one_type_still_tell_each_other_that_type() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::fpowi(x, count) => {
                if count.as_integer() == Some(1) {
                    return Ok(x.into());
                }
                match count.as_integer() {
                    Some(2) => arith::mulf(x, x).into(),
                    Some(-1) => Operand::from(arith::divf(1.0, x)),
                    _ => arith::constant(1.0).into(),
                }
            }
        }
    }
    rewrites(rules(), FLOATS, &power(1), "return %a : f32");
    rewrites(rules(), FLOATS, &power(2), &only("arith.mulf %a, %a"));
    rewrites(rules(), FLOATS, &power(0), &only("arith.constant 1.0"));
}
