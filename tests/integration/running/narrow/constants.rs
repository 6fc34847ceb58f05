//! Constant bytes are packed once, and their range chooses the instruction.

use super::*;

/// The least and the greatest weight. Pairs of products of the first four can be kept from saturating.
const RANGES: [(i32, i32); 7] = [
    (-64, 64),
    (-100, 28),
    (60, 188),
    (5, 5),
    (-65, 64),
    (-128, 127),
    (0, 255),
];

/// Mostly runs of the ends of `range`, which give the greatest sums of neighbours.
fn weights(random: &mut Rng, shape: &[usize], (least, greatest): (i32, i32)) -> ArrayD<i8> {
    ArrayD::from_shape_simple_fn(shape, || {
        let any = random.i32(least..=greatest);
        random
            .choice([any, least, least, greatest, greatest])
            .unwrap() as i8
    })
}

/// Checks a product of `m` rows with constant weights, and gives its kernels.
fn check_product(
    random: &mut Rng,
    ([m, n, k], is_static): ([usize; 3], bool),
    (range, factors): ((i32, i32), [&str; 2]),
    target: &Target,
) -> Vec<String> {
    let (map, shape) = random.choice([("k, n", [k, n]), ("n, k", [n, k])]).unwrap();
    let (b, hex) = (
        tensor_of(&shape, "i8", true),
        hex(&weights(random, &shape, range)),
    );
    let rows = if is_static { m.to_string() } else { "?".into() };
    let [left, right] = [factors[0].replace('#', "0"), factors[1].replace('#', "1")];
    let maps = ["m, k", map, "m", "n", "m, n"].map(|it| format!("affine_map<(m, n, k) -> ({it})>"));
    let text = format!(
        r#"!a = tensor<{rows}x{k}xi8> !p = tensor<{rows}xi32> !q = tensor<{n}xi32> !y = tensor<{rows}x{n}xi32>
        func.func @main(%a: !a, %p: !p, %q: !q, %y: !y) -> !y {{
          %b = arith.constant dense<"0x{hex}"> : {b}
          %r = linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel", "parallel", "reduction"]}}
            ins(%a, %b, %p, %q : !a, {b}, !p, !q) outs(%y : !y) {{
          ^bb0(%e0: i8, %e1: i8, %z0: i32, %z1: i32, %total: i32):
            {left}
            {right}
            %term = arith.muli %f0, %f1 : i32
            %next = arith.addi %term, %total : i32
            linalg.yield %next : i32
          }} -> !y
          return %r : !y
        }}"#,
        maps.join(", ")
    );
    let a = bytes(random, &[m, k]);
    let [p, q, y] =
        [&[m][..], &[n], &[m, n]].map(|it| ArrayD::from_shape_simple_fn(it, || random.i32(..)));
    check(&text, (&a, &p, &q, &y), target)
}

#[test]
fn products_with_constants_are_exact() {
    let mut random = Rng::with_seed(6);
    for case in 0..49 {
        let range = RANGES[case % 7];
        let m = random.choice([0, 1, 1, 3, 13, 19]).unwrap();
        let [n, k] = random
            .choice([[128, 257], [72, 514], [45, 131], [1, 4099], [37, 900]])
            .unwrap();
        // Most cases read the weights with the sign that their range is meant for.
        let signs = if range.1 > 127 { [1, 2] } else { [0, 3] };
        let right = if case < 35 {
            signs[random.usize(..2)]
        } else {
            random.usize(..6)
        };
        let factors = [FACTORS[random.usize(..5)], FACTORS[right]];
        let (sizes, target) = (
            ([m, n, k], random.bool()),
            random.choice(vector_targets()).unwrap(),
        );
        check_product(&mut random, sizes, (range, factors), &target);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn weights_that_cannot_saturate_run_four_to_a_word_with_no_copy() {
    let mut random = Rng::with_seed(7);
    if !is_x86_feature_detected!("avx2") {
        return;
    }
    let target = Target::cpu("avx2").unwrap();
    for (range, words) in [((-64, 64), 128), ((-100, 28), 128), ((-65, 64), 256)] {
        for m in [1, 20] {
            let factors = [FACTORS[1], FACTORS[0]];
            let kernels =
                check_product(&mut random, ([m, 64, 512], true), (range, factors), &target);
            let runs = |it: &String| it.contains(&format!("16 over {words}"));
            assert!(kernels.iter().any(runs), "{range:?}: {kernels:?}");
            let copies = |it: &String| {
                let sizes = it.split('x').map(|size| size.parse().unwrap_or(0));
                sizes.product::<usize>() >= 64 * 512
            };
            assert!(!kernels.iter().any(copies), "{range:?}: {kernels:?}");
        }
    }
}

#[test]
fn convolutions_with_constants_are_exact() {
    let mut random = Rng::with_seed(8);
    let cases: [(&str, [&[usize]; 3]); 4] = [
        (
            "conv_2d_nchw_fchw_q",
            [&[1, 63, 7, 9], &[64, 63, 3, 3], &[1, 64, 5, 7]],
        ),
        (
            "conv_2d_nchw_fchw_q",
            [&[2, 260, 3, 5], &[128, 260, 1, 1], &[2, 128, 3, 5]],
        ),
        (
            "conv_2d_nhwc_hwcf_q",
            [&[2, 9, 10, 7], &[3, 2, 7, 19], &[2, 7, 9, 19]],
        ),
        (
            "depthwise_conv_2d_nhwc_hwc_q",
            [&[1, 14, 14, 19], &[5, 5, 19], &[1, 10, 10, 19]],
        ),
    ];
    for (op, shapes) in cases {
        for range in [(-100, 28), (-128, 127)] {
            let [a, b] = [0, 1].map(|operand| tensor_of(shapes[operand], "i8", true));
            let (y, hex) = (
                tensor_of(shapes[2], "i32", true),
                hex(&weights(&mut random, shapes[1], range)),
            );
            let text = format!(
                r#"func.func @main(%a: {a}, %p: i32, %q: i32, %y: {y}) -> {y} {{
                  %b = arith.constant dense<"0x{hex}"> : {b}
                  %r = linalg.{op} ins(%a, %b, %p, %q : {a}, {b}, i32, i32) outs(%y : {y}) -> {y}
                  return %r : {y}
                }}"#
            );
            let a = bytes(&mut random, shapes[0]);
            let y = ArrayD::from_shape_simple_fn(shapes[2], || random.i32(..));
            check(&text, (&a, 7, -70_001, &y), &Target::host());
        }
    }
}
