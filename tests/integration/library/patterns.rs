//! The ops in rules, and what their patterns must not match.

use opsmith::dialects::linalg;
use opsmith::model::Function;
use opsmith::prelude::*;

#[rewrite]
fn merge(op: Op) -> Value {
    match op {
        linalg::transpose {
            input:
                linalg::transpose {
                    input,
                    permutation: inner,
                    ..
                },
            permutation: outer,
            ..
        } => {
            let both: Vec<_> = outer.iter().map(|&axis| inner[axis as usize]).collect();
            linalg::transpose(input, both).named()
        }
        linalg::matmul(
            linalg::transpose {
                input, permutation, ..
            },
            b,
            c,
        ) if permutation == [1, 0] => linalg::contract(input, b, [[2, 0], [2, 1], [0, 1]])
            .into(c)
            .named(),
    }
}

#[test]
fn rules_see_both_forms() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [tensor::<f32>([2, 3, 4]), tensor::<f32>([5, 5])];
    module
        .func("main", inputs, |f, [x, m]| {
            let turned = linalg::transpose(linalg::transpose(x, [1, 2, 0]).named(), [0, 2, 1]);
            let product = linalg::matmul(linalg::transpose(m, [1, 0]), m)
                .into(m)
                .named();
            Ok([f.emit(turned)?, f.emit(product)?])
        })
        .unwrap();
    assert_eq!(merge().apply(&mut module).unwrap().total(), 2);
    let text = crate::support::stock("mlir-opt", &[], &module.to_string());
    assert!(
        text.contains("permutation = [1, 0, 2]") && text.contains("linalg.contract"),
        "{text}"
    );
    assert!(!text.contains("linalg.generic"), "{text}");
}

#[test]
fn near_misses_do_not_match() {
    let context = Context::new();
    let inputs = [
        tensor::<i32>([4, 4]),
        tensor::<i32>([4]),
        tensor::<i32>([4, 4, 4, 4]),
    ];
    Module::new(&context)
        .func("main", inputs, |f, [m, v, image]| {
            let turned = f.emit(einsum("ij->ji", [m]))?.definition().unwrap();
            assert!(turned.is::<linalg::transpose>());
            assert!(!turned.is::<linalg::broadcast>() && !turned.is::<linalg::copy>());
            let diagonal = f.emit(einsum("ii->i", [m]))?.definition().unwrap();
            assert!(!diagonal.is::<linalg::transpose>() && !diagonal.is::<linalg::broadcast>());
            let spread = f
                .emit(linalg::broadcast(v, [1]).into(m))?
                .definition()
                .unwrap();
            assert!(!spread.is::<linalg::transpose>() && !spread.is::<linalg::elementwise>());
            let product = f
                .emit(linalg::matvec(m, v).into(v).named())?
                .definition()
                .unwrap();
            assert!(product.is::<linalg::contract>() && !product.is::<linalg::vecmat>());
            let sum = f.emit(einsum("ij->i", [m]))?.definition().unwrap();
            assert!(!sum.is::<linalg::contract>());
            let difference = f.emit(linalg::sub(m, m).named())?.definition().unwrap();
            assert_eq!(
                difference.fields::<linalg::elementwise>().unwrap().kind,
                Function::Sub
            );
            assert!(!difference.is::<linalg::add>());
            let pool = linalg::pooling_nhwc_max(image, m).result(scalar::<i32>());
            let pool = f.emit(pool)?.definition().unwrap();
            assert!(pool.is::<linalg::pooling_nhwc_max>());
            assert!(
                !pool.is::<linalg::pooling_nhwc_max_unsigned>()
                    && !pool.is::<linalg::pooling_nhwc_min>()
            );
            assert!(!pool.is::<linalg::pooling_nchw_max>() && !pool.is::<linalg::contract>());
            Ok([])
        })
        .unwrap();
}
