//! A kernel that skips what a mask of indices rules out gives what plain loops give.

use super::{assert_close, whole_numbers};
use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Arguments, KernelProfile};

/// Checks `f` against plain loops, and returns whether a kernel could skip.
#[track_caller]
fn skips<'a>(
    plain: &Program,
    profiled: &mut Program,
    arguments: impl Arguments<'a> + Clone,
) -> bool {
    let expected: ArrayD<f32> = plain.call("f", arguments.clone()).unwrap();
    let (found, kernels) = profiled.profile(|program| program.call("f", arguments));
    assert_close(&found.unwrap(), &expected);
    kernels
        .iter()
        .any(|KernelProfile { summary, .. }| summary.contains("masked"))
}

/// Attention in which `%keep` decides on each score, of the row `%i` and the column `%j`.
fn attention([rows, columns]: [&str; 2], keep: &str, adds: bool) -> String {
    let (q, k) = (
        format!("tensor<{rows}x8xf32>"),
        format!("tensor<{columns}x8xf32>"),
    );
    let (all, each) = (
        format!("tensor<{rows}x{columns}xf32>"),
        format!("tensor<{rows}xf32>"),
    );
    let sizes = |names: &str| {
        if rows == "?" {
            names.to_owned()
        } else {
            String::new()
        }
    };
    let (both, first) = (sizes("%m, %n"), sizes("%m"));
    let masked = if adds {
        "%bias = arith.select %keep, %zero, %least : f32\n%r = arith.addf %a, %bias : f32"
    } else {
        "%r = arith.select %keep, %a, %least : f32"
    };
    format!(
        r#"#all = affine_map<(i, j) -> (i, j)>
        #row = affine_map<(i, j) -> (i)>
        #each = {{indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}}
        #fold = {{indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}}
        func.func @f(%q: {q}, %k: {k}, %v: {k}) -> {q} {{
          %c0 = arith.constant 0 : index
          %zero = arith.constant 0.0 : f32
          %least = arith.constant 0xFF800000 : f32
          %m = tensor.dim %q, %c0 : {q}
          %n = tensor.dim %k, %c0 : {k}
          %all = tensor.empty({both}) : {all}
          %each = tensor.empty({first}) : {each}
          %zeros = linalg.fill ins(%zero : f32) outs(%all : {all}) -> {all}
          %s = linalg.matmul indexing_maps = [affine_map<(i, j, d) -> (i, d)>, affine_map<(i, j, d) -> (j, d)>,
            affine_map<(i, j, d) -> (i, j)>] ins(%q, %k : {q}, {k}) outs(%zeros : {all}) -> {all}
          %t = linalg.generic {{indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}}
            ins(%s : {all}) outs(%all : {all}) {{
          ^bb0(%a: f32, %o: f32):
            %i = linalg.index 0 : index
            %j = linalg.index 1 : index
            {keep}
            {masked}
            linalg.yield %r : f32
          }} -> {all}
          %lows = linalg.fill ins(%least : f32) outs(%each : {each}) -> {each}
          %top = linalg.generic #fold ins(%t : {all}) outs(%lows : {each}) {{
          ^bb0(%a: f32, %o: f32):
            %r = arith.maximumf %a, %o : f32
            linalg.yield %r : f32
          }} -> {each}
          %e = linalg.generic #each ins(%t, %top : {all}, {each}) outs(%all : {all}) {{
          ^bb0(%a: f32, %b: f32, %o: f32):
            %d = arith.subf %a, %b : f32
            %r = math.exp %d : f32
            linalg.yield %r : f32
          }} -> {all}
          %none = linalg.fill ins(%zero : f32) outs(%each : {each}) -> {each}
          %sum = linalg.generic #fold ins(%e : {all}) outs(%none : {each}) {{
          ^bb0(%a: f32, %o: f32):
            %r = arith.addf %a, %o : f32
            linalg.yield %r : f32
          }} -> {each}
          %p = linalg.generic #each ins(%e, %sum : {all}, {each}) outs(%all : {all}) {{
          ^bb0(%a: f32, %b: f32, %o: f32):
            %r = arith.divf %a, %b : f32
            linalg.yield %r : f32
          }} -> {all}
          %y = tensor.empty({first}) : {q}
          %start = linalg.fill ins(%zero : f32) outs(%y : {q}) -> {q}
          %r = linalg.matmul ins(%p, %v : {all}, {k}) outs(%start : {q}) -> {q}
          return %r : {q}
        }}"#
    )
}

/// Ops that compare `a * %i + shift` with `b * %j`, into `name`.
fn comparison(name: &str, predicate: &str, [a, b, shift]: [i64; 3]) -> String {
    format!(
        "{name}a = arith.constant {a} : index
        {name}b = arith.constant {b} : index
        {name}c = arith.constant {shift} : index
        {name}i = arith.muli %i, {name}a : index
        {name}l = arith.addi {name}i, {name}c : index
        {name}r = arith.muli %j, {name}b : index
        {name} = arith.cmpi {predicate}, {name}l, {name}r : index\n"
    )
}

fn random_mask(random: &mut Rng) -> String {
    let [a, b] = random
        .choice([[1, 1], [1, 1], [2, 3], [3, 1], [-1, -1], [-1, 1]])
        .unwrap();
    let shift = random.choice([0, 0, -5, 70, 250]).unwrap();
    if random.bool() {
        let predicate = random.choice(["sge", "sgt", "sle", "slt"]).unwrap();
        return comparison("%keep", predicate, [a, b, shift]);
    }
    let (upper, lower) = ([a, b, shift], [a, b, shift - random.i64(-20..90)]);
    comparison("%u", "sge", upper)
        + &comparison("%w", "slt", lower)
        + "%keep = arith.andi %u, %w : i1"
}

#[test]
fn attention_skips_under_random_masks_and_keeps_each_nan() {
    for seed in 0..10 {
        let mut random = Rng::with_seed(seed);
        let (rows, columns, is_dynamic) = (
            random.usize(260..330),
            random.usize(200..330),
            seed % 3 == 0,
        );
        let sizes = [rows, columns].map(|size| {
            if is_dynamic {
                "?".into()
            } else {
                size.to_string()
            }
        });
        let text = attention(
            [&sizes[0], &sizes[1]],
            &random_mask(&mut random),
            seed % 2 == 0,
        );
        let module = Module::parse(&Context::new(), &text).map(|it| both_paths(&it));
        let [plain, mut fast] = module.unwrap();
        let mut shapes = vec![[rows, columns]; 8];
        if is_dynamic {
            shapes.extend([[1, 1], [70, 3], [3, 200], [5, 0], [0, 5]]);
        }
        for (trial, [rows, columns]) in shapes.into_iter().enumerate() {
            let mut inputs =
                [rows, columns, columns].map(|size| whole_numbers(&mut random, &[size, 8]) / 8.0);
            if (1..8).contains(&trial) {
                let input = &mut inputs[trial % 3];
                let place = [random.usize(..input.shape()[0]), 3];
                input[place] = random
                    .choice([f32::NAN, f32::INFINITY, f32::NEG_INFINITY])
                    .unwrap();
            }
            let [q, k, v] = &inputs;
            assert!(
                skips(&plain, &mut fast, (q, k, v)) || rows == 0,
                "seed {seed}"
            );
        }
    }
}

#[op]
fn lower_product(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
    y[[i, m]] = sum(|j| if j <= i { l[[i, j]] * x[[j, m]] } else { 0.0 });
}

#[op]
fn counts_the_rest(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
    y[[i, m]] = sum(|j| if j <= i { l[[i, j]] * x[[j, m]] } else { 1.0 });
}

#[test]
fn a_sum_skips_a_triangle_only_of_zeros() {
    let mut random = Rng::with_seed(0);
    let (mut l, x) = (
        whole_numbers(&mut random, &[203, 203]),
        whole_numbers(&mut random, &[203, 37]),
    );
    l[[3, 150]] = f32::NAN;
    for has_zeros in [true, false] {
        let context = Context::new();
        let mut module = Module::new(&context);
        let inputs = [tensor::<f32>([203, 203]), tensor::<f32>([203, 37])];
        let built = module.func("f", inputs, |f, [l, x]| {
            Ok([if has_zeros {
                f.emit(lower_product(l, x))?
            } else {
                f.emit(counts_the_rest(l, x))?
            }])
        });
        built.unwrap();
        let [plain, mut fast] = both_paths(&module);
        assert_eq!(skips(&plain, &mut fast, (&l, &x)), has_zeros);
    }
}

#[op]
fn band_product(l: Tensor<f32, Q, K>, x: Tensor<f32, K, M>, width: Scalar<i64>, y: Out<f32, Q, M>) {
    y[[i, m]] = sum(|j| {
        let last = i + (K - Q);
        if j <= last && j + width as usize > last {
            l[[i, j]] * x[[j, m]]
        } else {
            0.0
        }
    });
}

#[op]
fn far_product(l: Tensor<f32, Q, K>, x: Tensor<f32, K, M>, width: Tensor<i32>, y: Out<f32, Q, M>) {
    y[[i, m]] = sum(|j| {
        if j > i + (width[[]] / 2) as usize {
            l[[i, j]] * x[[j, m]]
        } else {
            0.0
        }
    });
}

#[test]
fn a_mask_may_hold_sizes_and_scalars_of_any_magnitude() {
    let (mut random, context) = (Rng::with_seed(0), Context::new());
    let matrix = || tensor::<f32>([DYNAMIC; 2]);
    let [mut band, mut far] = [(); 2].map(|()| Module::new(&context));
    let inputs = [matrix(), matrix(), scalar::<i64>()];
    band.func("f", inputs, |f, [l, x, width]| {
        Ok([f.emit(band_product(l, x, width))?])
    })
    .unwrap();
    let inputs = [matrix(), matrix(), tensor::<i32>([])];
    far.func("f", inputs, |f, [l, x, width]| {
        Ok([f.emit(far_product(l, x, width))?])
    })
    .unwrap();
    let ([plain_band, mut band], [plain_far, mut far]) = (both_paths(&band), both_paths(&far));
    for [rows, terms] in [[150, 211], [211, 150], [1, 70], [60, 1], [5, 0]] {
        let [l, x] = [[rows, terms], [terms, 19]].map(|shape| whole_numbers(&mut random, &shape));
        for width in [
            0,
            1,
            37,
            500,
            -60,
            1 << 40,
            i64::MAX - 99,
            i64::MAX,
            i64::MIN,
        ] {
            assert!(skips(&plain_band, &mut band, (&l, &x, width)));
            let width =
                opsmith::ndarray::arr0(width.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
            assert!(skips(&plain_far, &mut far, (&l, &x, &width)));
        }
    }
}

#[test]
fn attention_skips_under_a_causal_mask_with_an_offset() {
    let offset = "%lead = arith.subi %n, %m : index
        %last = arith.addi %i, %lead : index
        %keep = arith.cmpi sle, %j, %last : index";
    let module = Module::parse(&Context::new(), &attention(["?"; 2], offset, false))
        .map(|it| both_paths(&it));
    let ([plain, mut fast], mut random) = (module.unwrap(), Rng::with_seed(0));
    for [rows, columns] in [[200, 331], [331, 200], [1, 150]] {
        let [q, k, mut v] =
            [rows, columns, columns].map(|size| whole_numbers(&mut random, &[size, 8]) / 8.0);
        assert!(skips(&plain, &mut fast, (&q, &k, &v)));
        v[[columns - 1, 0]] = f32::INFINITY;
        assert!(skips(&plain, &mut fast, (&q, &k, &v)));
    }
}
