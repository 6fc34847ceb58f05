//! Faults that users have met in other rewriting tools.

use super::{count_prefixed, function, keeps, plain_loops, rewrites};
use opsmith::dialects::{arith, linalg, math};
use opsmith::ndarray::{Array0, Array1, Array2, arr0, array};
use opsmith::prelude::*;

#[path = "../../../examples/fuse_elementwise.rs"]
mod example;

const INTEGERS: &str = "(%a: i8, %b: i8) -> i8";

#[test]
fn a_rule_builds_linalg_with_its_body_and_segments() -> Result<()> {
    #[op]
    fn times_transposed<T: Num>(a: Tensor<T, M, K>, b: Tensor<T, N, K>, c: Out<T, M, N>) {
        c[[m, n]] += sum(|k| a[[m, k]] * b[[n, k]]);
    }
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            linalg::matmul(
                a,
                linalg::transpose {
                    input,
                    permutation: [1, 0],
                    ..
                },
                c,
            ) => times_transposed(a, input).into(c),
        }
    }
    let context = Context::new();
    let mut module = function(
        &context,
        "(%a: tensor<1x2xf32>, %b: tensor<1x2xf32>, %c: tensor<1x1xf32>) -> tensor<1x1xf32>",
        "%e = tensor.empty() : tensor<2x1xf32>
         %t = linalg.transpose ins(%b : tensor<1x2xf32>) outs(%e : tensor<2x1xf32>) permutation = [1, 0]
         %r = linalg.matmul ins(%a, %t : tensor<1x2xf32>, tensor<2x1xf32>) outs(%c : tensor<1x1xf32>) -> tensor<1x1xf32>
         return %r : tensor<1x1xf32>",
    );
    assert_eq!(rules().apply(&mut module)?.total(), 1);
    let generic = crate::support::stock(
        "mlir-opt",
        &["--mlir-print-op-generic"],
        &module.to_string(),
    );
    assert!(
        generic.contains("array<i32: 2, 1>")
            && generic.contains("arith.mulf")
            && !generic.contains("linalg.transpose"),
        "{generic}"
    );
    let arguments = (&array![[1f32, 2.]], &array![[3f32, 4.]], &array![[0f32]]);
    assert_eq!(
        plain_loops(&module).call::<Array2<f32>>("f", arguments)?,
        array![[11.]]
    );
    Ok(())
}

#[test]
fn overflow_flags_are_not_carried_over() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::addi(arith::addi(x, arith::constant(a)), arith::constant(b))
                if let (Constant::Integer(a), Constant::Integer(b)) = (a, b) =>
            {
                arith::addi(x, (a + b) as i8)
            }
        }
    }
    rewrites(
        rules(),
        INTEGERS,
        "%c = arith.constant -128 : i8  %d = arith.constant -1 : i8
         %s = arith.addi %a, %c overflow<nsw> : i8  %r = arith.addi %s, %d overflow<nsw> : i8  return %r : i8",
        "%c = arith.constant 127 : i8  %r = arith.addi %a, %c : i8  return %r : i8",
    );
}

#[test]
fn only_a_symmetric_comparison_commutes() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::cmpi {
                predicate: arith::CmpIPredicate::Eq | arith::CmpIPredicate::Sgt,
                lhs,
                rhs: arith::constant(0),
            } => arith::trunci(lhs),
        }
    }
    let signature = "(%a: i8) -> i1";
    let body =
        |test| format!("%z = arith.constant 0 : i8  %r = arith.cmpi {test} : i8  return %r : i1");
    for test in ["eq, %a, %z", "eq, %z, %a", "sgt, %a, %z"] {
        rewrites(
            rules(),
            signature,
            &body(test),
            "%r = arith.trunci %a : i8 to i1  return %r : i1",
        );
    }
    for test in ["slt, %a, %z", "slt, %z, %a", "sgt, %z, %a"] {
        keeps(rules(), signature, &body(test));
    }
}

#[test]
fn a_guard_that_fails_changes_nothing() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::addi(x, y) if x == y => arith::muli(x, 2),
        }
    }
    keeps(
        rules(),
        INTEGERS,
        "%r = arith.addi %a, %b : i8  return %r : i8",
    );
}

#[test]
fn rewriting_always_ends() -> Result<()> {
    #[rewrite]
    fn identity(op: Op) -> Value {
        match op {
            arith::addi(x, arith::constant(0)) => x,
        }
    }
    #[rewrite]
    fn swap(op: Op) -> Value {
        match op {
            arith::addi(a, b) => arith::addi(b, a),
        }
    }
    let context = Context::new();
    let mut own = Module::parse(
        &context,
        "%c = arith.constant 0 : i8  %0 = arith.addi %0, %c : i8",
    )?;
    assert_eq!(identity().apply(&mut own)?.total(), 0);
    let mut mutual = Module::parse(
        &context,
        "%c = arith.constant 0 : i8  %0 = arith.addi %1, %c : i8  %1 = arith.addi %0, %c : i8",
    )?;
    assert_eq!(identity().apply(&mut mutual)?.total(), 1);
    mutual.verify()?;
    let error = swap()
        .apply(&mut function(
            &context,
            INTEGERS,
            "%r = arith.addi %a, %b : i8  return %r : i8",
        ))
        .unwrap_err();
    assert!(
        error.message().contains("`arith::addi(a, b)` of `swap`"),
        "{error}"
    );
    Ok(())
}

#[test]
fn locations_are_fused_and_attributes_are_kept_on_request() -> Result<()> {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::cos(arith::negf(x)) => math::cos(x),
            math::absf(arith::negf(x)) => keep_attributes(op, math::absf(x)),
        }
    }
    let context = Context::new();
    for (name, is_kept) in [("cos", false), ("absf", true)] {
        let body = format!(
            "%n = arith.negf %a : f32 loc(\"a.py\":2:1)  %r = math.{name} %n {{my.tag = 1}} : f32 loc(\"a.py\":3:1)  return %r : f32"
        );
        let mut module = function(&context, "(%a: f32) -> f32", &body);
        assert_eq!(rules().apply(&mut module)?.total(), 1);
        let text = module.to_string_with_locations();
        assert!(
            text.contains("\"a.py\":2:1") && text.contains("\"a.py\":3:1"),
            "{text}"
        );
        assert_eq!(text.contains("my.tag"), is_kept, "{text}");
    }
    Ok(())
}

#[test]
fn a_producer_with_effects_runs_once() -> Result<()> {
    let maps = "{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}";
    let body = format!(
        "%one = arith.constant 1 : i32
         %p = linalg.generic {maps} ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) {{
         ^bb0(%in: i32, %out: i32):
           %old = memref.load %counter[] : memref<i32>
           %new = arith.addi %old, %one : i32
           memref.store %new, %counter[] : memref<i32>
           linalg.yield %in : i32
         }} -> tensor<4xi32>
         %r = linalg.generic {maps} ins(%p : tensor<4xi32>) outs(%x : tensor<4xi32>) {{
         ^bb0(%in: i32, %out: i32):
           %twice = arith.addi %in, %in : i32
           linalg.yield %twice : i32
         }} -> tensor<4xi32>
         return %r : tensor<4xi32>"
    );
    let context = Context::new();
    let mut module = function(
        &context,
        "(%x: tensor<4xi32>, %counter: memref<i32>) -> tensor<4xi32>",
        &body,
    );
    assert_eq!(example::fuse_elementwise().apply(&mut module)?.total(), 0);
    let mut counter: Array0<i32> = arr0(0);
    let doubled: Array1<i32> =
        plain_loops(&module).call("f", (&array![1, 2, 3, 4], &mut counter))?;
    assert_eq!((doubled, counter), (array![2, 4, 6, 8], arr0(4)));
    Ok(())
}

#[test]
fn a_producer_with_other_users_stays() -> Result<()> {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::addf(arith::mulf(a, b), c) => math::fma(a, b, c),
        }
    }
    let context = Context::new();
    let body =
        "%t = arith.mulf %a, %b : f32  %r = arith.addf %t, %c : f32  return %r, %t : f32, f32";
    let mut module = function(&context, "(%a: f32, %b: f32, %c: f32) -> (f32, f32)", body);
    assert_eq!(rules().apply(&mut module)?.total(), 1);
    assert_eq!(
        plain_loops(&module).call::<(f32, f32)>("f", (2f32, 3f32, 4f32))?,
        (10., 6.)
    );
    Ok(())
}

#[test]
fn elementwise_ops_fuse_into_one_generic() -> Result<()> {
    #[op]
    fn add<T: Num>(a: Tensor<T, N>, b: Tensor<T, N>, c: Out<T, N>) {
        c[[n]] = a[[n]] + b[[n]];
    }
    #[op]
    fn multiply<T: Num>(a: Tensor<T, N>, b: Tensor<T, N>, c: Out<T, N>) {
        c[[n]] = a[[n]] * b[[n]];
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [(); 3].map(|()| tensor::<i32>([2])), |f, [a, b, c]| {
        Ok([f.emit(multiply(add(a, b), c))?])
    })?;
    example::fuse_elementwise().apply(&mut module)?;
    assert_eq!(count_prefixed(&module, "linalg.generic"), 1);
    let arguments = (&array![1, 2], &array![3, 4], &array![5, 6]);
    assert_eq!(
        plain_loops(&module).call::<Array1<i32>>("f", arguments)?,
        array![20, 36]
    );
    Ok(())
}

#[test]
fn fusion_composes_maps_and_loop_indices() -> Result<()> {
    example::main()
}
