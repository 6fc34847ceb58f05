//! Mistakes that only operands reveal.

use crate::language::ops::*;
use opsmith::dialects::linalg;
use opsmith::prelude::*;
use opsmith::{Call, Emit, ErrorKind};

/// Emitting `op` fails with `message`, at the caller's file, and leaves the block as it was.
#[track_caller]
fn assert_refused<'f>(builder: &Builder<'f>, op: impl Emit<'f>, message: &str) {
    let ops = || builder.block().unwrap().ops().collect::<Vec<_>>();
    let before = ops();
    let error = builder.emit(op).map(drop).unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Emission, message)
    );
    assert_eq!(error.place().unwrap().file, file!());
    assert!(ops() == before);
}

fn with_values<const N: usize>(
    inputs: [Type; N],
    test: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]),
) {
    super::emitted(inputs, &[], |f, values| {
        test(f, values);
        Ok([])
    });
}

#[test]
fn sizes_and_ranks() {
    let inputs = [&[4, 16][..], &[15, 8], &[8], &[DYNAMIC, 8]]
        .map(|shape| tensor::<f32>(shape.iter().copied()));
    with_values(inputs, |f, [x, w, b, open]| {
        let mismatch = "`dense`: size `K` is 16 in dimension 1 of `x` but 15 in dimension 0 of `w`";
        assert_refused(f, dense(x, w, b), mismatch);
        f.emit(relu(x)).unwrap();
        assert_refused(f, dense(softmax(relu(x)), relu(w), b), mismatch);
        assert_refused(f, relu(dense(x, w, b)), mismatch);
        assert_refused(
            f,
            dense(b, open, b),
            "`dense`: `x` needs 2 dimensions, but it has 1",
        );
        assert_refused(
            f,
            add(x, b),
            "`add`: `[B]` is 2 dimensions in `a` but 1 in `b`",
        );
        assert_refused(
            f,
            relu(b).result(tensor::<f32>([9])),
            "`relu`: size `B[0]` is 8 in dimension 0 of `x` but 9 in dimension 0 of `y`",
        );
        assert_refused(
            f,
            conv_1d(b, b).result(tensor::<f32>([2])),
            "`conv_1d`: the subscript `x * stride + k * dilation` of `signal` passes the end of dimension 0, of size `W` (position 8, size 8); to pad, write `signal.get([..]).unwrap_or(..)`",
        );
        assert_refused(
            f,
            linalg::fill(1.0),
            "`fill`: the size `[B]` cannot be inferred; pass the output with `.into(..)`, or give its type with `.result(..)`",
        );
    });
}

#[test]
fn element_types() {
    let inputs = [
        tensor::<f32>([2]),
        tensor::<i32>([2]),
        tensor::<u8>([2]),
        tensor::<bool>([2, 2]),
    ];
    with_values(inputs, |f, [floats, integers, bytes, truths]| {
        assert_refused(
            f,
            add(floats, integers),
            "`add`: `T` is `f32` in `a` but `i32` in `b`",
        );
        assert_refused(
            f,
            relu(integers),
            "`relu`: `x` needs a float, but it has `i32`",
        );
        assert_refused(
            f,
            pool(bytes, 1),
            "`pool`: `x` needs a float or a signed integer, but it has `u8`",
        );
        assert_refused(
            f,
            pool(add(bytes, bytes), 1),
            "`pool`: `x` needs a float or a signed integer, but it has `u8`",
        );
        assert_refused(
            f,
            map(integers, UnaryFn::Exp),
            "`map`: `exp` needs a float or a complex number, not `i32`",
        );
        assert_refused(
            f,
            linalg::matmul(truths, truths).into(truths),
            "`matmul`: `a` needs a float or an integer or a complex number, but it has `bool`",
        );
        assert_refused(
            f,
            linalg::copy(floats),
            "`copy`: the type `U` cannot be inferred; pass the output with `.into(..)`, or give its type with `.result(..)`",
        );
        assert_refused(
            f,
            add(bytes, 256),
            "`add`: `b` has the type `u8`, which cannot hold the `i32` that it is given",
        );
    });
}

#[test]
fn containers() {
    with_values(
        [tensor::<f32>([2]), memref::<f32>([2]), scalar::<f32>()],
        |f, [value, buffer, number]| {
            assert_refused(
                f,
                relu(value).into(buffer),
                "`relu`: `x` is `tensor<2xf32>` but `y` is `memref<2xf32>`; use all tensors or all memrefs",
            );
            assert_refused(
                f,
                relu(buffer),
                "`relu`: the memref `y` must be passed with `.into(..)`",
            );
            assert_refused(
                f,
                relu(buffer).into(buffer),
                "`relu`: the output `y` is the same memref as `x`; an output must not overlap another operand",
            );
            assert_refused(
                f,
                softmax(number),
                "`softmax`: `x` needs a ranked tensor or memref of a known element type, but it is `f32`",
            );
            assert_refused(
                f,
                relu(value).into(value).into(value),
                "`relu`: it is given more outputs than the 1 that it has",
            );
        },
    );
}

#[test]
fn attributes() {
    with_values(
        [
            tensor::<f32>([8]),
            tensor::<f32>([1; 4]),
            tensor::<f32>([DYNAMIC]),
        ],
        |f, [x, image, open]| {
            for x in [x, open] {
                assert_refused(
                    f,
                    conv_1d(x, x).stride(0),
                    "`conv_1d`: `OW` cannot be inferred, since a stride or a size that scales it is not positive",
                );
            }
            assert_refused(
                f,
                conv_1d(x, x).stride(usize::MAX),
                "`conv_1d`: the attribute `stride` needs a `usize`, and its value is not one",
            );
            let conv = || Call::new(&conv_2d::definition().unwrap(), [image, image]);
            assert_refused(
                f,
                conv().attribute("strides", [2]),
                "`conv_2d`: the attribute `strides` takes 2 items, but it is given 1",
            );
            assert_refused(
                f,
                conv().attribute("stride", [2, 2]),
                "`conv_2d`: it has no attribute `stride`",
            );
            assert_refused(
                f,
                Call::new(&pool::definition().unwrap(), [x]),
                "`pool`: the attribute `window` needs a value",
            );
        },
    );
}
