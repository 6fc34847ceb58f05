//! The constructs of formulas, and the layers of `nn`.

use super::{Data, check, compare, random};
use opsmith::model::{Definition, Type};
use opsmith::prelude::*;
use opsmith::{Call, Declared};

#[op]
fn recurrent(x: Tensor<f64, S, D>, w: Tensor<f64, D, D>, h: Out<f64, S, D>) {
    h[[s, d]] = (x[[s, d]] + sum(|k| w[[d, k]] * h.get([s - 1, k]).unwrap_or(0.0))).tanh();
}

#[op]
fn aligned(x: Tensor<f64, S, D>, w: Tensor<f64, D, D>, y: Out<f64, S, D>) {
    y[[s, d]] = x[[s, d]] * y.get([s, d - 1]).unwrap_or(1.0)
        + (w[[d, d]] * y.get([s - 1, d - 1]).unwrap_or(0.5)).sin();
}

#[op]
fn blurred(x: Tensor<f64, S, D>, w: Tensor<f64, D, D>, y: Out<f64, S, D>) {
    y[[s, d]] = sum(|k| x.clamped([s + k - 1, d]) * w[[d, k]]) * min(|k| w[[k, d]]);
}

#[op]
fn products(x: Tensor<f64, S, D>, w: Tensor<f64, D, D>, y: Out<f64, S, D>) {
    y[[s, d]] = product(|k| x[[s, k]] + w[[k, d]]);
}

#[test]
fn recurrences_borders_and_folds_are_right() {
    let mut source = fastrand::Rng::with_seed(0);
    let definitions: [Result<Definition>; 4] = [
        aligned::definition(),
        recurrent::definition(),
        blurred::definition(),
        products::definition(),
    ];
    for (definition, is_static) in definitions
        .iter()
        .flatten()
        .flat_map(|it| [(it, true), (it, false)])
    {
        let (context, shapes) = (Context::new(), [[5, 3], [3, 3]]);
        let types: [Type; 2] = shapes
            .map(|shape| tensor::<f64>(shape.map(|size| if is_static { size } else { DYNAMIC })));
        let mut module = Module::new(&context);
        module
            .variadic_func("f", &types, |f, inputs| {
                f.emit(Call::new(definition, inputs.iter().copied()))
            })
            .unwrap();
        let inputs = shapes.map(|shape| Data::Floats(random(&mut source, &shape)));
        assert_eq!(
            compare(&module, &inputs, &mut source),
            Ok(()),
            "{}",
            definition.name()
        );
    }
}

#[test]
fn second_derivatives_of_a_product_are_right_at_its_zeros() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func(
            "f",
            [tensor::<f64>([3, 3]), tensor::<f64>([3, 3])],
            |f, [x, w]| Ok([f.emit(products(x, w))?]),
        )
        .unwrap();
    let x = opsmith::ndarray::array![[0., 2., 3.], [0., 0., 3.], [0., 0., 0.]].into_dyn();
    let inputs = [Data::Floats(x.clone()), Data::Floats(x * 0.0)];
    assert_eq!(
        compare(&module, &inputs, &mut fastrand::Rng::with_seed(0)),
        Ok(())
    );
}

#[test]
fn layers_are_right() {
    let (matrix, row) = (
        ("tensor<3x4xf64>", &[3, 4][..]),
        ("tensor<4xf64>", &[4][..]),
    );
    let layers = [
        ("softmax", "", vec![matrix]),
        ("log_softmax", "", vec![matrix]),
        ("gelu", "", vec![matrix]),
        ("layer_norm", "", vec![matrix, row, row]),
        ("rms_norm", "", vec![matrix, row]),
        ("attention", "causal = true", vec![matrix; 3]),
    ];
    for (name, attributes, operands) in layers {
        let (types, shapes): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
        let arguments = Vec::from_iter(
            types
                .iter()
                .enumerate()
                .map(|(position, of)| format!("%x{position}: {of}")),
        );
        let values = Vec::from_iter((0..types.len()).map(|position| format!("%x{position}")));
        let (arguments, values, types, of) = (
            arguments.join(", "),
            values.join(", "),
            types.join(", "),
            matrix.0,
        );
        let text = format!(
            "func.func @f({arguments}) -> {of} {{ %y = \"nn.{name}\"({values}) {{{attributes}}} : ({types}) -> {of}\nreturn %y : {of} }}"
        );
        check(&text, &shapes);
    }
}

#[op]
fn smooth_maximum(x: Tensor<f64, M, N>, y: Out<f64, M>) {
    top[[m]] = max(|n| x[[m, n]]);
    y[[m]] = sum(|n| (x[[m, n]] - top[[m]]).exp()).ln() + top[[m]];
}

/// Like a softmax, but the maximum of one row scales the terms of others.
#[op]
fn crossed(x: Tensor<f64, M, M>, y: Out<f64, M>) {
    top[[m]] = max(|n| x[[m, n]]);
    weight[[m, n]] = (x[[m, n]] - top[[m]]).exp();
    y[[m]] = weight[[m, m]] / sum(|n| weight[[n, m]]);
}

#[op]
fn padded(x: Tensor<f64, M, N>, y: Out<f64, M>) {
    top[[m]] = max(|n| x[[m, n]]);
    y[[m]] = (x[[m, 0]] - top[[m]]).exp() / (sum(|n| (x[[m, n]] - top[[m]]).exp()) + 1.0);
}

#[test]
fn only_a_maximum_that_cancels_gets_no_gradient() {
    let mut source = fastrand::Rng::with_seed(0);
    for (definition, cancels) in [
        (smooth_maximum::definition(), true),
        (crossed::definition(), false),
        (padded::definition(), false),
    ] {
        let (context, definition) = (Context::new(), definition.unwrap());
        let mut module = Module::new(&context);
        module
            .variadic_func("f", &[tensor::<f64>([4, 4])], |f, x| {
                f.emit(Call::new(&definition, [x[0]]))
            })
            .unwrap();
        assert_eq!(
            compare(
                &module,
                &[Data::Floats(random(&mut source, &[4, 4]))],
                &mut source
            ),
            Ok(())
        );
        opsmith::gradient::Differentiation::new()
            .apply(&mut module)
            .unwrap();
        assert_eq!(
            !module.to_string().contains("cmpf uge"),
            cancels,
            "{module}"
        );
    }
}
