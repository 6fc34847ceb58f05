//! Contractions of narrow integers run on words, and those of packed weights by digits. Both give what
//! plain loops give.

mod constants;

use super::vector_targets;
use fastrand::Rng;
use opsmith::ndarray::{Array1, Array2, ArrayD};
use opsmith::prelude::*;
use opsmith::{Arguments, Native};

/// Random bits, with many of the extremes, on which an instruction that saturates would.
fn bytes(random: &mut Rng, shape: &[usize]) -> ArrayD<i8> {
    ArrayD::from_shape_simple_fn(shape, || {
        let any = random.i8(..);
        random.choice([any, any, -128, 127, -1]).unwrap()
    })
}

fn hex(bytes: &ArrayD<i8>) -> String {
    String::from_iter(bytes.iter().map(|byte| format!("{byte:02X}")))
}

fn tensor_of(shape: &[usize], element: &str, is_static: bool) -> String {
    let size = |size: &usize| {
        if is_static {
            format!("{size}x")
        } else {
            "?x".into()
        }
    };
    format!(
        "tensor<{}{element}>",
        String::from_iter(shape.iter().map(size))
    )
}

/// Checks `main` against plain loops, and returns the summaries of the kernels that ran.
#[track_caller]
fn check<'a>(text: &str, arguments: impl Arguments<'a> + Copy, target: &Target) -> Vec<String> {
    let context = Context::new();
    let module = Module::parse(&context, text).unwrap();
    let plain = Program::compile(&module, &Target::host().plain_loops()).unwrap();
    let expected: ArrayD<i32> = plain.call("main", arguments).unwrap();
    let mut program = Program::compile(&module, target).unwrap();
    let call = |program: &Program| program.call::<ArrayD<i32>>("main", arguments);
    let (found, kernels) = program.profile(call);
    assert_eq!(found.unwrap(), expected, "{text}");
    kernels.into_iter().map(|kernel| kernel.summary).collect()
}

/// Each makes `%f#` of the byte `%e#` and the number `%z#`, which is the same along a row.
const FACTORS: [&str; 6] = [
    "%f# = arith.extsi %e# : i8 to i32",
    "%f# = arith.extui %e# : i8 to i32",
    "%w# = arith.extui %e# : i8 to i32 %f# = arith.subi %w#, %z# : i32",
    "%w# = arith.extsi %e# : i8 to i32 %c# = arith.constant 100 : i32 %f# = arith.subi %w#, %c# : i32",
    // These fit 16 bits only if they are moved, and not at all.
    "%s# = arith.extsi %e# : i8 to i16 %f# = arith.extui %s# : i16 to i32",
    "%w# = arith.extsi %e# : i8 to i32 %f# = arith.addi %w#, %z# : i32",
];

#[test]
fn products_of_bytes_are_exact() {
    let mut random = Rng::with_seed(1);
    for case in 0..36 {
        let [m, n] = random
            .choice([[1, 601], [19, 45], [45, 13], [601, 2]])
            .unwrap();
        let (k, is_static) = (random.choice([64, 65, 66, 131]).unwrap(), random.bool());
        let (maps, shapes) = random
            .choice([
                (["m, k", "k, n"], [[m, k], [k, n]]),
                (["m, k", "n, k"], [[m, k], [n, k]]),
                (["k, m", "n, k"], [[k, m], [n, k]]),
            ])
            .unwrap();
        let [a, b] = shapes.map(|shape| tensor_of(&shape, "i8", is_static));
        let [p, q, y] = [&[m][..], &[n], &[m, n]].map(|it| tensor_of(it, "i32", is_static));
        let [left, right] = [(case / 6, "0"), (case % 6, "1")]
            .map(|(factor, number)| FACTORS[factor].replace('#', number));
        let maps = [maps[0], maps[1], "m", "n", "m, n"]
            .map(|it| format!("affine_map<(m, n, k) -> ({it})>"));
        let text = format!(
            r#"func.func @main(%a: {a}, %b: {b}, %p: {p}, %q: {q}, %y: {y}) -> {y} {{
              %r = linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel", "parallel", "reduction"]}}
                ins(%a, %b, %p, %q : {a}, {b}, {p}, {q}) outs(%y : {y}) {{
              ^bb0(%e0: i8, %e1: i8, %z0: i32, %z1: i32, %total: i32):
                {left}
                {right}
                %term = arith.muli %f0, %f1 : i32
                %next = arith.addi %term, %total : i32
                linalg.yield %next : i32
              }} -> {y}
              return %r : {y}
            }}"#,
            maps.join(", ")
        );
        let [a, b] = shapes.map(|shape| bytes(&mut random, &shape));
        let [p, q, y] =
            [&[m][..], &[n], &[m, n]].map(|it| ArrayD::from_shape_simple_fn(it, || random.i32(..)));
        let target = random.choice(vector_targets()).unwrap();
        check(&text, (&a, &b, &p, &q, &y), &target);
    }
}

/// The named op `op` on bytes with two zero points.
fn quantized(op: &str, shapes: [&[usize]; 3], is_static: bool) -> String {
    let [a, b] = [0, 1].map(|operand| tensor_of(shapes[operand], "i8", is_static));
    let y = tensor_of(shapes[2], "i32", is_static);
    format!(
        "func.func @main(%a: {a}, %b: {b}, %p: i32, %q: i32, %y: {y}) -> {y} {{
          %r = linalg.{op} ins(%a, %b, %p, %q : {a}, {b}, i32, i32) outs(%y : {y}) -> {y}
          return %r : {y}
        }}"
    )
}

fn check_quantized(op: &str, shapes: [&[usize]; 3], is_static: bool) -> Vec<String> {
    let mut random = Rng::with_seed(2);
    let [a, b] = [0, 1].map(|operand| bytes(&mut random, shapes[operand]));
    let y = ArrayD::from_shape_simple_fn(shapes[2], || random.i32(..));
    let arguments = (&a, &b, 7, -70_001, &y);
    check(
        &quantized(op, shapes, is_static),
        arguments,
        &Target::host(),
    )
}

#[test]
fn quantized_ops_are_exact() {
    let strided = "conv_2d_nchw_fchw_q {strides = dense<2> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}";
    let cases: [(&str, [&[usize]; 3]); 8] = [
        (
            "quantized_batch_matmul",
            [&[3, 17, 35], &[3, 35, 21], &[3, 17, 21]],
        ),
        (
            "conv_2d_nhwc_hwcf_q",
            [&[2, 9, 10, 7], &[3, 2, 7, 19], &[2, 7, 9, 19]],
        ),
        (
            "conv_2d_nhwc_fhwc_q",
            [&[1, 9, 9, 32], &[19, 1, 1, 32], &[1, 9, 9, 19]],
        ),
        (strided, [&[1, 3, 22, 26], &[17, 3, 3, 3], &[1, 17, 10, 11]]),
        (
            "depthwise_conv_2d_nhwc_hwc_q",
            [&[1, 14, 14, 19], &[5, 5, 19], &[1, 10, 10, 19]],
        ),
        ("quantized_matmul", [&[40, 0], &[0, 40], &[40, 40]]),
        ("quantized_matmul", [&[0, 40], &[40, 40], &[0, 40]]),
        ("quantized_matmul", [&[200, 1], &[1, 200], &[200, 200]]),
    ];
    for (op, shapes) in cases {
        for is_static in [true, false] {
            check_quantized(op, shapes, is_static);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_large_product_runs_on_words() {
    for is_static in [true, false] {
        let kernels = check_quantized(
            "quantized_matmul",
            [&[30, 200], &[200, 50], &[30, 50]],
            is_static,
        );
        let on_words = ["30x50 over 100", "30x50 over 50", "?x? over ?"];
        let runs = |summary: &String| on_words.iter().any(|it| summary.starts_with(it));
        assert!(kernels.len() > 2 && kernels.iter().any(runs), "{kernels:?}");
    }
}

#[test]
fn constant_bytes_serve_any_number_of_rows() {
    let mut random = Rng::with_seed(5);
    let weights = bytes(&mut random, &[260, 192]);
    let hex = hex(&weights);
    for (stated, rows) in [("1", 1), ("20", 20), ("?", 0), ("?", 2), ("?", 20)] {
        let (a, y) = (
            format!("tensor<{stated}x260xi8>"),
            format!("tensor<{stated}x192xi32>"),
        );
        let text = format!(
            r#"func.func @main(%a: {a}, %y: {y}) -> {y} {{
              %b = arith.constant dense<"0x{hex}"> : tensor<260x192xi8>
              %r = linalg.matmul ins(%a, %b : {a}, tensor<260x192xi8>) outs(%y : {y}) -> {y}
              return %r : {y}
            }}"#
        );
        let (a, y) = (
            bytes(&mut random, &[rows, 260]),
            Array2::from_elem((rows, 192), 3),
        );
        let kernels = check(&text, (&a, &y), &Target::host());
        let is_on_words = |it: &String| it.contains("over 130") || it.contains("over 65");
        let has_words = rows > 0 && cfg!(target_arch = "x86_64");
        assert!(!has_words || kernels.iter().any(is_on_words), "{kernels:?}");
    }
}

#[test]
fn constant_bytes_are_packed_once_for_each_way_of_reading_them() {
    let mut random = Rng::with_seed(6);
    let hex = hex(&bytes(&mut random, &[256, 256]));
    let program = |uses: usize| {
        let mut text = format!(
            r#"func.func @main(%a: tensor<20x256xi8>, %y0: tensor<20x256xi32>) -> tensor<20x256xi32> {{
              %b = arith.constant dense<"0x{hex}"> : tensor<256x256xi8>"#
        );
        for step in 0..uses {
            let cast = ["cast_signed", "cast_unsigned"][step % 2];
            text += &format!(
                "\n%y{} = linalg.matmul {{cast = #linalg.type_fn<{cast}>}}
                  ins(%a, %b : tensor<20x256xi8>, tensor<256x256xi8>) outs(%y{step} : tensor<20x256xi32>) -> tensor<20x256xi32>",
                step + 1
            );
        }
        text + &format!("\nreturn %y{uses} : tensor<20x256xi32> }}")
    };
    let (a, y) = (
        bytes(&mut random, &[20, 256]),
        Array2::from_elem((20, 256), 3),
    );
    check(&program(4), (&a, &y), &Target::host());
    let context = Context::new();
    let [few, many] = [2, 8].map(|uses| {
        let module = Module::parse(&context, &program(uses).replace("@main", "@f")).unwrap();
        Object::compile(&module, &Target::host(), "tied")
            .unwrap()
            .bytes()
            .len()
    });
    assert!(many < few + 256 * 256, "{few} and {many} bytes");
}

#[test]
fn halves_are_widened_once() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let types = [tensor::<bf16>([50, 37]), tensor::<bf16>([37, 49])];
    module
        .func("main", types, |f, operands| {
            Ok([f.emit(einsum("mk,kn->mn", operands))?])
        })
        .unwrap();
    let mut random = Rng::with_seed(4);
    let [mut a, b] = [(50, 37), (37, 49)]
        .map(|it| Array2::from_shape_simple_fn(it, || f32::from(random.i8(1..))));
    a[[3, 3]] = f32::INFINITY;
    let halves = [&a, &b].map(|it| it.mapv(bf16::from_f32));
    let mut program = Program::compile(&module, &Target::host()).unwrap();
    let (found, kernels) =
        program.profile(|it| it.call::<Array2<bf16>>("main", (&halves[0], &halves[1])));
    assert_eq!(found.unwrap(), a.dot(&b).mapv(bf16::from_f32));
    assert!(
        kernels.iter().any(|it| it.summary == "37x49"),
        "{kernels:?}"
    );
}

#[op]
fn nibble_product(
    x: Tensor<f32, M, K>,
    w: Tensor<u8, N, H>,
    scale: Tensor<f32, N, G>,
    y: Out<f32, M, N>,
) {
    y[[m, n]] = sum(|k| {
        let byte = w[[n, k / 2]];
        let nibble = if k % 2 == 0 { byte & 15 } else { byte >> 4 };
        (nibble as f32 - 8.0) * scale[[n, k / 32]] * x[[m, k]]
    });
}

#[op]
fn integer_nibble_product(x: Tensor<i8, M, K>, w: Tensor<u8, N, H>, y: Out<i32, M, N>) {
    y[[m, n]] =
        sum(|k| (((w[[n, k / 2]] >> (k % 2 * 4) as u8) & 15) as i32 - 8) * x[[m, k]] as i32);
}

fn typed<T: Native>(array: &Array2<T>, is_static: bool) -> opsmith::model::Type {
    let sizes = [array.nrows(), array.ncols()];
    tensor::<T>(if is_static { sizes } else { [DYNAMIC; 2] })
}

#[test]
fn packed_weights_give_what_rust_gives() {
    let mut random = Rng::with_seed(3);
    for [m, n, k] in [
        [1, 37, 128],
        [1, 5, 101],
        [2, 3, 1],
        [3, 9, 30],
        [21, 35, 96],
        [21, 35, 77_usize],
    ] {
        let w = Array2::from_shape_simple_fn((n, k.div_ceil(2)), || random.u8(..));
        let bytes = Array2::from_shape_simple_fn((m, k), || random.i8(..));
        // Sums of whole numbers are the same in any order.
        let x = bytes.mapv(f32::from);
        let mut scale =
            Array2::from_shape_simple_fn((n, k.div_ceil(32)), || f32::from(random.i8(-4..4)));
        scale[[n - 1, 0]] = f32::NAN;
        let levels = Array2::from_shape_fn((k, n), |(k, n)| {
            i32::from(w[[n, k / 2]] >> (k % 2 * 4) & 15) - 8
        });
        let weights =
            Array2::from_shape_fn((k, n), |(k, n)| levels[[k, n]] as f32 * scale[[n, k / 32]]);
        let known = |y: Array2<f32>| {
            Array1::from_iter(y.into_iter().map(|it| (!it.is_nan()).then_some(it)))
        };
        for is_static in [true, false] {
            let context = Context::new();
            let mut module = Module::new(&context);
            let types = [
                typed(&x, is_static),
                typed(&w, is_static),
                typed(&scale, is_static),
            ];
            module
                .func("float", types, |f, [x, w, scale]| {
                    Ok([f.emit(nibble_product(x, w, scale))?])
                })
                .unwrap();
            let types = [typed(&bytes, is_static), typed(&w, is_static)];
            module
                .func("integer", types, |f, [x, w]| {
                    Ok([f.emit(integer_nibble_product(x, w))?])
                })
                .unwrap();
            let target = random.choice(vector_targets()).unwrap();
            let mut program = Program::compile(&module, &target).unwrap();
            let (found, kernels) =
                program.profile(|program| program.call("float", (&x, &w, &scale)));
            assert_eq!(
                known(found.unwrap()),
                known(x.dot(&weights)),
                "{m}x{n} over {k}"
            );
            let found: Array2<i32> = program.call("integer", (&bytes, &w)).unwrap();
            assert_eq!(
                found,
                bytes.mapv(i32::from).dot(&levels),
                "{m}x{n} over {k}"
            );
            let has_digits = kernels.iter().any(|kernel| kernel.summary.contains("16x2"));
            assert!(has_digits || k < 32, "{m}x{n} over {k}: {kernels:?}");
        }
    }
}
