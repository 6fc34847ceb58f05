//! Each kind of right side.

use super::{keeps, rewrites};
use opsmith::dialects::{arith, func, math, memref, tensor};
use opsmith::prelude::*;

const FLOATS: &str = "(%a: f32, %b: f32) -> f32";

#[test]
fn a_block_builds_with_its_builder() {
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            math::fpowi(x, arith::constant(4)) => {
                let square = f.emit(arith::mulf(x, x))?;
                arith::mulf(square, square)
            }
        }
    }
    rewrites(
        rules(),
        FLOATS,
        "%n = arith.constant 4 : i32  %r = math.fpowi %a, %n : f32, i32  return %r : f32",
        "%s = arith.mulf %a, %a : f32  %r = arith.mulf %s, %s : f32  return %r : f32",
    );
}

#[test]
fn a_rule_that_declines_leaves_nothing_and_the_next_is_tried() {
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            arith::subf(x, y) => {
                let negated = f.emit(arith::negf(x))?;
                if x == y { Ok(negated) } else { decline() }
            }
            arith::subf(x, y) => (y.use_count() == 2).then_some(x),
        }
    }
    keeps(
        rules(),
        FLOATS,
        "%r = arith.subf %a, %b : f32  return %r : f32",
    );
    rewrites(
        rules(),
        FLOATS,
        "%r = arith.subf %a, %a : f32  return %r : f32",
        "%r = arith.negf %a : f32  return %r : f32",
    );
    rewrites(
        rules(),
        FLOATS,
        "%r = arith.subf %a, %b : f32  %s = arith.addf %r, %b : f32  return %s : f32",
        "%s = arith.addf %a, %b : f32  return %s : f32",
    );
}

#[test]
fn a_tuple_replaces_several_results() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::addui_extended(x, arith::constant(0)) => (x, arith::constant(false)),
        }
    }
    rewrites(
        rules(),
        "(%a: i32) -> (i32, i1)",
        "%z = arith.constant 0 : i32  %s, %c = arith.addui_extended %z, %a : i32, i1  return %s, %c : i32, i1",
        "%c = arith.constant false  return %a, %c : i32, i1",
    );
}

#[test]
fn only_an_unused_op_is_erased() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            memref::copy(buffer, buffer) => erase(),
            memref::alloc(..) => erase(),
        }
    }
    let body = |target| {
        format!(
            "%m = memref.alloc() : memref<f32>  memref.copy %m, {target} : memref<f32> to memref<f32>  return"
        )
    };
    rewrites(rules(), "(%out: memref<f32>)", &body("%m"), "return");
    keeps(rules(), "(%out: memref<f32>)", &body("%out"));
}

#[test]
fn a_more_static_tensor_is_cast_back() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::exp(tensor::cast(x)) => math::exp(x),
        }
    }
    let cast = "tensor<4xf32> to tensor<?xf32>";
    rewrites(
        rules(),
        "(%x: tensor<4xf32>) -> tensor<?xf32>",
        &format!(
            "%c = tensor.cast %x : {cast}  %r = math.exp %c : tensor<?xf32>  return %r : tensor<?xf32>"
        ),
        &format!(
            "%r = math.exp %x : tensor<4xf32>  %c = tensor.cast %r : {cast}  return %c : tensor<?xf32>"
        ),
    );
}

#[test]
fn a_terminator_is_replaced_by_one_that_verifies() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            func::r#return([arith::negf(x) | arith::truncf(x)]) => func::r#return([x]),
        }
    }
    rewrites(
        rules(),
        FLOATS,
        "%r = arith.negf %a : f32  return %r : f32",
        "return %a : f32",
    );
    let context = Context::new();
    let mut module = super::function(
        &context,
        "(%a: f64) -> f32",
        "%r = arith.truncf %a : f64 to f32  return %r : f32",
    );
    let error = rules().apply(&mut module).unwrap_err();
    assert!(
        error.message().contains("of `rules`") && error.message().contains("invalid IR"),
        "{error}"
    );
}
