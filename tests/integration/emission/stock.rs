//! Formulas that stand for stock ops give the IR that MLIR itself gives.

use super::emitted;
use opsmith::dialects::linalg;
use opsmith::prelude::*;

#[op(stock = "linalg.conv_2d_nhwc_hwcf")]
fn conv<T: Num>(
    image: Tensor<T, N, H, W, C>,
    filter: Tensor<T, KH, KW, C, F>,
    out: Out<T, N, OH, OW, F>,
    strides: [usize; 2],
    dilations: [usize; 2],
) {
    out[[n, y, x, f]] += sum(|i, j, c| {
        image[[
            n,
            y * strides[0] + i * dilations[0],
            x * strides[1] + j * dilations[1],
            c,
        ]] * filter[[i, j, c, f]]
    });
}

#[op(stock = "linalg.pooling_nwc_max")]
fn pool<T: Num>(
    x: Tensor<T, N, W, C>,
    window: Shape<K>,
    y: Out<T, N, P, C>,
    strides: [usize; 1],
    dilations: [usize; 1],
) {
    y[[n, p, c]] = y[[n, p, c]].max(max(0..K, |k| x[[n, p * strides[0] + k * dilations[0], c]]));
}

macro_rules! assert_generalises {
    ($name:literal, $inputs:expr, |$($value:ident),*| $call:expr) => {{
        let generic = emitted($inputs, &[], |f, [$($value),*]| Ok([f.emit($call)?]));
        let [named, generalised] = [&[][..], &["--linalg-generalize-named-ops"]]
            .map(|passes| emitted($inputs, passes, |f, [$($value),*]| Ok([f.emit($call.named())?])));
        assert!(named.contains($name) && !named.contains("linalg.generic"), "{named}");
        assert_eq!(generic, generalised);
    }};
}

#[test]
fn the_generic_form_is_what_mlir_generalises_the_named_one_to() {
    let (a, b) = (tensor::<i8>([4, 16]), tensor::<i16>([16, 8]));
    assert_generalises!(
        "linalg.matmul",
        [a.clone(), b.clone(), tensor::<i32>([4, 8])],
        |a, b, c| linalg::matmul(a, b).into(c)
    );
    assert_generalises!(
        "linalg.copy",
        [a.clone(), tensor::<f32>([4, 16])],
        |a, b| linalg::copy(a).into(b)
    );
    assert_generalises!("linalg.fill", [scalar::<i8>(), a.clone()], |value, a| {
        linalg::fill(value).into(a)
    });
    let inputs = [[1, 9, 11, 3], [2, 3, 3, 5], [1, 3, 3, 5]].map(tensor::<f32>);
    assert_generalises!("linalg.conv_2d_nhwc_hwcf", inputs.clone(), |x, w, y| conv(
        x,
        w,
        [2, 3],
        [3, 2]
    )
    .into(y));
    let inputs =
        [&[1, 9, 2][..], &[3], &[1, 3, 2]].map(|shape| tensor::<f32>(shape.iter().copied()));
    assert_generalises!("linalg.pooling_nwc_max", inputs.clone(), |x, window, y| {
        pool(x, window, [2], [2]).into(y)
    });
}

#[test]
fn a_named_op_that_would_mean_something_else_is_refused() {
    #[op(stock = "linalg.add")]
    fn subtract(a: Tensor<f32, N>, b: Tensor<f32, N>, c: Out<f32, N>) {
        c[[i]] = a[[i]] - b[[i]];
    }
    emitted([tensor::<f32>([2])], &[], |f, [x]| {
        // `as` saturates, and the cast of `linalg.copy` does not.
        let saturating = linalg::copy(x).result(scalar::<i8>()).named();
        for error in [
            f.emit(subtract(x, x).named()).unwrap_err(),
            f.emit(saturating).unwrap_err(),
        ] {
            assert!(
                error.message().contains("does not compute this formula"),
                "{error}"
            );
        }
        Ok([])
    });
}
