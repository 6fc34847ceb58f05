//! Stock ops whose result types need not be given. MLIR's verifier judges each type.

use opsmith::dialects::{
    affine, arith, bufferization, complex, func, memref, tensor, tosa, vector,
};
use opsmith::prelude::*;
use opsmith::{ErrorKind, IntoValues};

/// The types of the results that `build` gives for arguments of `types`.
fn inferred(
    types: &[&str],
    build: impl for<'f> FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<opsmith::Values<'f>>,
) -> Result<String> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let listed = module.edit(|f| -> Result<_> {
        let types: Vec<_> = types.iter().map(|of| f.parse_type(of).unwrap()).collect();
        let (_, block) = f.define_function("f", &types, &[])?;
        let results = build(&f.at_end(block), &Vec::from_iter(block.arguments()))?;
        f.at_end(block).op("func.return").build()?;
        Ok(Vec::from_iter(
            results.iter().map(|it| it.type_ref().to_string()),
        ))
    })?;
    module.verify()?;
    Ok(listed.join(", "))
}

macro_rules! cases {
    ($($($name:ident: $of:literal),* => $op:expr => $expected:literal;)*) => {$(
        let found = inferred(&[$($of),*], |f, arguments| {
            let &[$($name),*] = arguments else { unreachable!() };
            $op.into_values(f, &[])
        });
        assert_eq!(found.unwrap(), $expected, "{}", stringify!($op));
    )*};
}

#[test]
fn a_usize_is_an_index_and_the_unit_is_no_operands() {
    cases! {
        => arith::constant(3usize) => "index";
        => arith::addi(3usize, 4usize) => "index";
        x: "i32" => arith::addi(x, 4usize) => "i32";
        x: "memref<f32>" => memref::load(x, ()) => "f32";
        x: "tensor<2x3xi8>" => tensor::extract(x, (1usize, 2usize)) => "i8";
    }
    let too_large = inferred(&["i8"], |f, x| {
        arith::addi(x[0], 300usize).into_values(f, &[])
    });
    assert_eq!(too_large.unwrap_err().kind(), ErrorKind::Emission);
}

#[test]
fn scalars_and_memrefs() {
    cases! {
        x: "memref<4xf16>", i: "index" => affine::load(x, [i], "affine_map<(i) -> (i)>") => "f16";
        x: "memref<i8>" => affine::load(x, (), "affine_map<() -> ()>") => "i8";
        x: "vector<2xi8>" => arith::addui_extended(x, x) => "vector<2xi8>, vector<2xi1>";
        => arith::constant_from("dense<1> : tensor<2xi16>") => "tensor<2xi16>";
        x: "f64" => complex::create(x, x) => "complex<f64>";
        => complex::constant("[1.0 : f32, 2.0 : f32]") => "complex<f32>";
        g: "(i8) -> (f32, i1)", x: "i8" => func::call_indirect(g, [x]) => "f32, i1";
        x: "memref<2xf32>", y: "memref<i8>" => memref::distinct_objects([x, y]) => "memref<2xf32>, memref<i8>";
        x: "memref<?xf32>" => memref::extract_strided_metadata(x) => "memref<f32>, index, index, index";
        x: "memref<?xf32>" => bufferization::clone(x) => "memref<?xf32>";
        x: "memref<?x2xf32>" => bufferization::to_tensor(x) => "tensor<?x2xf32>";
        x: "tensor<?x2xf32>" => bufferization::to_buffer(x) => "memref<?x2xf32>";
        x: "tensor<2xf32>" => bufferization::materialize_in_destination(x, x) => "tensor<2xf32>";
        x: "memref<f32>", c: "i1" => bufferization::dealloc([x], [c], [x, x]) => "i1, i1";
    }
}

#[test]
fn the_expected_types_say_how_many_variadic_results_there_are() {
    let digits = inferred(&["index"], |f, x| {
        affine::delinearize_index(x[0], (), [2, 3]).into_values(f, &[f.index_type(); 2])
    });
    assert_eq!(digits.unwrap(), "index, index");
}

#[test]
fn tensors() {
    cases! {
        x: "f32" => tensor::from_elements([x, x, x]) => "tensor<3xf32>";
        x: "tensor<2x?xi8>", y: "tensor<3x4xi8>" => tensor::concat([x, y], 0) => "tensor<5x4xi8>";
        x: "tensor<2x?xi8>" => tensor::concat([x, x], 1) => "tensor<2x?xi8>";
        x: "tensor<2x3x?x4xi8>" => tensor::collapse_shape(x, [vec![0, 1], vec![2, 3]]) => "tensor<6x?xi8>";
        x: "tensor<6xi8>" => tensor::expand_shape(x, (), [vec![0, 1]], [2, 3]) => "tensor<2x3xi8>";
        x: "tensor<8x8xi8>", n: "index" => tensor::extract_slice(x, (), [n], (), [0, 0], [i64::MIN, 2], [1, 1]) => "tensor<?x2xi8>";
    }
    let padded = inferred(&["tensor<2x?xf32>", "f32"], |f, x| {
        let filler = x[1];
        let pad = tensor::pad(x[0], (), (), [1, 1], [2, 0]);
        pad.body(&[f.index_type(); 2], move |f, _| {
            f.emit(tensor::r#yield(filler))
        })
        .into_values(f, &[])
    });
    assert_eq!(padded.unwrap(), "tensor<5x?xf32>");
}

#[test]
fn vectors() {
    cases! {
        x: "vector<2x3xf32>" => vector::extract(x, (), [1]) => "vector<3xf32>";
        x: "vector<2x3xf32>" => vector::extract(x, (), [1, 2]) => "f32";
        x: "vector<4x3xf32>" => vector::extract_strided_slice(x, [1], [2], [1]) => "vector<2x3xf32>";
        x: "vector<2x3xf32>" => vector::transpose(x, [1, 0]) => "vector<3x2xf32>";
        x: "vector<2x5xi8>" => vector::shuffle(x, x, [0, 3, 1]) => "vector<3x5xi8>";
        x: "vector<2xi8>" => vector::to_elements(x) => "i8, i8";
        x: "i8" => vector::from_elements([x, x]) => "vector<2xi8>";
        x: "vector<2xi8>" => vector::reduction(x, "#vector.kind<add>") => "i8";
        x: "memref<8xi8>", m: "vector<2xi1>", v: "vector<2xi8>" => vector::maskedload(x, (0,), m, v) => "vector<2xi8>";
    }
}

#[test]
fn tosa_ops() {
    cases! {
        x: "tensor<2xf32>" => tosa::tanh(x) => "tensor<2xf32>";
        x: "tensor<1x3x?xf32>", y: "tensor<2x1x4xf32>" => tosa::add(x, y) => "tensor<2x3x4xf32>";
        x: "tensor<1x3xf32>", y: "tensor<2x1xf32>" => tosa::greater(x, y) => "tensor<2x3xi1>";
        c: "tensor<2xi1>", x: "tensor<1xi8>" => tosa::select(c, x, x) => "tensor<2xi8>";
        x: "tensor<2x3xf32>" => tosa::reduce_sum(x, 1) => "tensor<2x1xf32>";
        x: "tensor<2x3xf32>" => tosa::transpose(x, [1, 0]) => "tensor<3x2xf32>";
        x: "tensor<2x3xf32>" => tosa::concat([x, x], 1) => "tensor<2x6xf32>";
        => tosa::r#const("dense<1> : tensor<2xi16>") => "tensor<2xi16>";
    }
}

#[test]
fn wrong_parts_are_errors() {
    let errors = [
        inferred(&["f32"], |f, x| {
            affine::load(x[0], (), "affine_map<() -> ()>").into_values(f, &[])
        }),
        inferred(&["vector<2xf32>"], |f, x| {
            vector::transpose(x[0], [7]).into_values(f, &[])
        }),
        inferred(&["vector<2xf32>"], |f, x| {
            vector::extract(x[0], (), [0, 0]).into_values(f, &[])
        }),
        inferred(&["tensor<2xf32>"], |f, x| {
            tosa::reduce_sum(x[0], 3).into_values(f, &[])
        }),
        inferred(&["tensor<2xf32>", "tensor<3xf32>"], |f, x| {
            tosa::add(x[0], x[1]).into_values(f, &[])
        }),
        inferred(&["tensor<*xf32>"], |f, x| {
            tensor::concat([x[0]], 0).into_values(f, &[])
        }),
        inferred(&[], |f, _| tensor::from_elements(()).into_values(f, &[])),
    ];
    for (position, outcome) in errors.into_iter().enumerate() {
        assert!(outcome.is_err(), "{position}: {outcome:?}");
    }
}
