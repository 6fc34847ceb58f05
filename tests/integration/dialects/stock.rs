//! The constructors and patterns that come from MLIR's `.td` files.

use crate::support::{both_paths, stock};
use opsmith::dialects::{
    affine, arith, cf, complex, func, math, memref, scf, tensor, tosa, vector,
};
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

/// linalg with no formulas, so that MLIR builds the body of each op.
#[dialect(
    stock,
    name = "linalg",
    import = "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td"
)]
mod linalg {}

/// Checks that stock `mlir-opt` takes the module, and prints each of `pieces` for it.
#[track_caller]
fn prints(module: &Module, pieces: &[&str]) {
    let text = stock("mlir-opt", &[], &module.to_string());
    for piece in pieces {
        assert!(text.contains(piece), "no `{piece}` in\n{text}");
    }
}

#[test]
fn scalar_ops_take_enums_flags_and_numbers() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [scalar::<f32>(), scalar::<i16>()], |f, [x, i]| {
        let is_less = f.emit(arith::cmpf(x, 2.0, arith::CmpFPredicate::Olt))?;
        let found = is_less
            .definition()
            .unwrap()
            .fields::<arith::cmpf>()
            .unwrap();
        assert_eq!((found.predicate, found.lhs), (arith::CmpFPredicate::Olt, x));
        f.emit(cf::assert(is_less, "too large"))?;
        let z = f.emit(complex::create(x, math::fma(x, x, 1.0)).result(scalar::<Complex32>()))?;
        assert!(z.definition().unwrap().is::<complex::create>());
        assert!(f.emit(arith::addi(x, x)).is_err() && f.emit(arith::addi(i, 70000)).is_err());
        Ok([
            f.emit(arith::select(
                is_less,
                math::sqrt(x).fastmath("#arith.fastmath<fast>"),
                0.0,
            ))?,
            f.emit(
                arith::extsi(arith::addi(i, 1).overflow_flags("#arith.overflow<nsw>"))
                    .result("i64"),
            )?,
            f.emit(complex::abs(complex::mul(z, z)))?,
        ])
    })?;
    prints(
        &module,
        &[
            "cmpf olt",
            "cf.assert %0, \"too large\"",
            "fastmath<fast>",
            "overflow<nsw> : i16",
            "i16 to i64",
            "complex.abs",
        ],
    );
    Ok(())
}

#[test]
fn shaped_ops_fill_in_their_segments() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [tensor::<f32>([4, 6]), scalar::<usize>()],
        |f, [x, n]| {
            let slice = tensor::extract_slice(x, [n], [], [], [i64::MIN, 0], [2, 3], [1, 2]);
            let slice = f.emit(slice.result(tensor::<f32>([2, 3])))?;
            let found = slice
                .definition()
                .unwrap()
                .fields::<tensor::extract_slice>()
                .unwrap();
            assert_eq!(
                (found.offsets, found.sizes, found.static_strides),
                (vec![n], vec![], vec![1, 2])
            );
            let flat =
                f.emit(tensor::collapse_shape(slice, [vec![0, 1]]).result(tensor::<f32>([6])))?;
            let buffer = f.emit(
                memref::alloc([n], [])
                    .alignment(64)
                    .result(memref::<f32>([DYNAMIC])),
            )?;
            f.emit(memref::store(tensor::extract(flat, (5,)), buffer, (0,)))?;
            let lanes =
                f.emit(vector::broadcast(memref::load(buffer, (0,))).result("vector<4xf32>"))?;
            let sum = f.emit(
                vector::reduction(vector::fma(lanes, lanes, lanes), "#vector.kind<add>")
                    .result("f32"),
            )?;
            let doubled = tosa::add(flat, flat).result(flat.type_ref());
            let joined = f.emit(tosa::concat((doubled, flat), 0).result(tensor::<f32>([12])))?;
            assert_eq!(
                joined
                    .definition()
                    .unwrap()
                    .fields::<tosa::concat>()
                    .unwrap()
                    .input1[1],
                flat
            );
            Ok([sum, joined, f.emit(tensor::dim(x, 1))?])
        },
    )?;
    prints(
        &module,
        &[
            "[%arg1, 0] [2, 3] [1, 2]",
            "[[0, 1]]",
            "alloc(%arg1) {alignment = 64",
            "vector.reduction <add>",
            "tosa.concat",
        ],
    );
    Ok(())
}

#[test]
fn loops_and_calls_run() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "sum",
        [tensor::<f32>([DYNAMIC]), scalar::<f32>()],
        |f, [x, start]| {
            let size = f.emit(tensor::dim(x, 0))?;
            let types = [size.type_ref(), start.type_ref()];
            let forward = scf::r#for(0, size, 1, [start]).body(&types, move |f, arguments| {
                f.emit(scf::r#yield((arith::addf(
                    arguments[1],
                    tensor::extract(x, [arguments[0]]),
                ),)))
            });
            let sum = f.emit(forward)?[0];
            assert_eq!(
                sum.definition()
                    .unwrap()
                    .fields::<scf::r#for>()
                    .unwrap()
                    .init_args,
                [start]
            );
            let thrice = affine::r#for(
                [],
                [],
                [sum],
                "affine_map<() -> (0)>",
                "affine_map<() -> (3)>",
                1,
            );
            let doubled = thrice.body(&types, |f, arguments| {
                f.emit(affine::r#yield((arith::mulf(arguments[1], 2.0),)))
            });
            Ok([f.emit(doubled)?[0]])
        },
    )?;
    module.func(
        "f",
        [tensor::<f32>([DYNAMIC]), scalar::<bool>()],
        |f, [x, wanted]| {
            let choice = scf::r#if(wanted)
                .result("f32")
                .body(&[], move |f, _| {
                    f.emit(scf::r#yield((func::call((x, 1f32), "sum").result("f32"),)))
                })
                .body(&[], |f, _| f.emit(scf::r#yield((-1f32,))));
            Ok([f.emit(choice)?[0]])
        },
    )?;
    prints(
        &module,
        &["scf.for", "affine.for %arg2 = 0 to 3", "call @sum"],
    );
    for program in both_paths(&module) {
        assert_eq!(program.call::<f32>("f", (&array![2f32, 3.], true))?, 48.);
        assert_eq!(program.call::<f32>("f", (&array![2f32, 3.], false))?, -1.);
    }
    Ok(())
}

#[test]
fn a_branch_takes_successors() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.edit(|f| {
        let (flag, number) = (f.parse_type("i1")?, f.parse_type("f32")?);
        let (_, entry) = f.define_function("f", &[flag], &[number])?;
        let exit = f.add_block_after(entry)?;
        f.at_end(exit)
            .emit(func::r#return([f.add_argument(exit, number)?]))?;
        let branch = cf::cond_br(entry.arguments().next().unwrap(), (1f32,), (2f32,));
        f.at_end(entry).emit(branch.successor(exit).successor(exit))
    })?;
    prints(
        &module,
        &["cf.cond_br %arg0, ^bb1(%cst : f32), ^bb1(%cst_0 : f32)"],
    );
    Ok(())
}

#[test]
fn named_linalg_ops_get_their_hidden_regions() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [
        tensor::<f32>([2, 2]),
        tensor::<i8>([2, 2]),
        tensor::<f32>([2]),
    ];
    module.func("f", inputs, |f, [x, bytes, row]| {
        let turned = f.emit(linalg::transpose(x, x, [1, 0]))?[0];
        let product = linalg::matmul([turned, bytes], [x]).cast("#linalg.type_fn<cast_unsigned>");
        let negated = linalg::elementwise((product,), [x], "#linalg.elementwise_kind<negf>");
        Ok([
            f.emit(linalg::add((negated, turned), [x]))?[0],
            f.emit(linalg::matvec([x, row], [row]))?[0],
        ])
    })?;
    prints(
        &module,
        &[
            "permutation = [1, 0]",
            "cast_unsigned",
            "linalg.add",
            "linalg.matvec",
        ],
    );
    let (x, bytes) = (array![[1f32, 2.], [3., 4.]], array![[-1i8, 0], [0, 1]]);
    for program in both_paths(&module) {
        let found: (Array2<f32>, Array1<f32>) =
            program.call("f", (&x, &bytes, &array![1f32, 10.]))?;
        assert_eq!(
            found,
            (array![[-255., -2.], [-511., -4.]], array![22., 53.])
        );
    }
    Ok(())
}

/// Stock `mlir-opt` crashes on several of these.
#[test]
fn named_linalg_ops_refuse_wrong_types_and_counts() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let shape = [2, 2, 2];
    let inputs = [
        tensor::<f32>(shape),
        tensor::<i32>(shape),
        tensor::<bool>(shape),
        tensor::<Complex32>(shape),
        tensor::<usize>(shape),
    ];
    module.func("f", inputs, |f, all @ [x, i, ..]| {
        assert!(f.emit(linalg::exp([i], [i])).is_err());
        assert!(f.emit(linalg::add([x, i], [x])).is_err());
        for inputs in [&[][..], &[x], &[x; 3]] {
            assert!(f.emit(linalg::add(inputs, [x])).is_err());
        }
        assert!(f.emit(linalg::add([x, x], [])).is_err());
        assert!(f.emit(linalg::quantized_batch_matmul([i, i], [i])).is_err());
        assert!(f.emit(linalg::batch_matmul([x], [x])).is_err());
        assert!(f.emit(linalg::transpose(x, i, [0, 1, 2])).is_err());
        assert!(f.emit(linalg::transpose(x, x, [0, 7])).is_err());
        assert!(f.emit(linalg::elementwise([x], [x], "1")).is_err());
        assert!(f.emit(linalg::map([x], x)).is_err());
        assert!(f.block()?.first().is_none());
        for (left, right) in all
            .into_iter()
            .flat_map(|left| all.map(|right| (left, right)))
        {
            let product = f.emit(linalg::batch_matmul([left, left], [right]));
            assert!(product.is_ok() || left != x || right != x);
            for inputs in [
                &[left][..],
                &[left, right],
                &[left, right, right],
                &[left; 4],
            ] {
                _ = f.emit(linalg::copy(inputs, [right]));
                _ = f.emit(linalg::max(inputs, [right]));
                _ = f.emit(linalg::div_unsigned(inputs, [right]));
                _ = f.emit(linalg::select(inputs, [right]));
                _ = f.emit(linalg::matmul(inputs, [right]));
                _ = f.emit(linalg::batch_reduce_matmul(inputs, [right]));
                _ = f.emit(linalg::quantized_batch_matmul(inputs, [right]));
                _ = f.emit(linalg::pooling_nwc_max(inputs, [right]));
            }
            for kind in [
                "exp",
                "add",
                "sub",
                "div",
                "div_unsigned",
                "max_signed",
                "min_unsigned",
                "powf",
                "select",
            ] {
                for inputs in [&[left][..], &[left, right], &[left, right, right]] {
                    let kind = format!("#linalg.elementwise_kind<{kind}>");
                    _ = f.emit(linalg::elementwise(inputs, [right], kind.as_str()));
                }
            }
        }
        Ok([])
    })?;
    prints(
        &module,
        &["kind<exp>", "kind<select>", "kind<div_unsigned>"],
    );
    Ok(())
}
