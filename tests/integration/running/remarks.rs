//! Scalar loops and calls of libm each get a remark, if they run often.

use opsmith::prelude::*;

fn remarks<const N: usize>(
    inputs: [Type; N],
    body: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<Value<'f>>,
) -> Vec<String> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func("f", inputs, |f, all| Ok([body(f, all)?]))
        .unwrap();
    let program = Program::compile(&module, &Target::host()).unwrap();
    assert!(program.remarks().iter().all(|it| it.place.is_some()));
    program.remarks().iter().map(|it| it.text.clone()).collect()
}

#[op]
fn histogram(x: Tensor<u8, H, W>, count: Out<i32, 256>) {
    count[[x[[h, w]]]] += 1;
}

#[op]
fn row_totals(x: Tensor<f32, N, D>, segment: Tensor<u8, N>, y: Out<f32, 256, D>) {
    y[[segment[[n]], d]] += x[[n, d]];
}

#[test]
fn a_scatter_of_single_elements_has_a_remark() {
    let of = |size| remarks([tensor::<u8>([size; 2])], |f, [x]| f.emit(histogram(x)));
    let expected =
        ["scalar loops, since the position that it writes in dimension 0 comes from data"];
    assert_eq!(of(100), expected);
    assert_eq!(of(DYNAMIC), expected);
    assert!(of(10).is_empty());
    let inputs = [tensor::<f32>([5000, 64]), tensor::<u8>([5000])];
    assert!(remarks(inputs, |f, [x, at]| f.emit(row_totals(x, at))).is_empty());
}

#[op]
fn echo(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[n]] = x[[n]] + 0.5 * y.get([n - 100]).unwrap_or(0.0);
}

#[op]
fn paths(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
    y[[i, j]] = x[[i, j]]
        + y.get([i - 1, j])
            .unwrap_or(0.0)
            .min(y.get([i, j - 1]).unwrap_or(0.0));
}

#[test]
fn a_recurrence_with_no_parallel_index_has_a_remark() {
    assert_eq!(
        remarks([tensor::<f32>([5000])], |f, [x]| f.emit(echo(x))),
        ["scalar loops, since each round may read what an earlier one wrote"]
    );
    assert_eq!(
        remarks([tensor::<f32>([100, 100])], |f, [x]| f.emit(paths(x))),
        ["scalar loops, since it has no parallel loop, and its reduction must keep its order"]
    );
}

#[op]
fn wave<T: Float>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[n]] = x[[n]].sin() * x[[n]].exp().powf(0.5);
}

#[test]
fn a_call_of_libm_has_a_remark() {
    let of = |input| remarks([input], |f, [x]| f.emit(wave(x)));
    assert_eq!(
        of(tensor::<f64>([5000])),
        ["a call of libm for each element, since `math.sin` on `f64` is not computed in line"]
    );
    assert!(of(tensor::<f32>([5000])).is_empty());
    assert!(of(tensor::<f64>([50])).is_empty());
}
