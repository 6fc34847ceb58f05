//! Chains of stencils that run row by row give what plain loops give.

use crate::support::both_paths;
use fastrand::Rng;
use opsmith::direct::Runner;
use opsmith::ndarray::{Array, Array2, Array3, array};
use opsmith::prelude::*;

const CASES: u64 = 24;

/// Tall and wide images that roll, and others that are too small to.
const LARGE: [(usize, usize); 2] = [(683, 193), (33, 4001)];
const SMALL: [(usize, usize); 4] = [(1, 1), (2, 300), (0, 200), (40, 0)];

/// Makes a call, and tells whether it ran by rows.
pub fn rolls(program: &mut Program, call: impl FnOnce(&Program)) -> bool {
    let ((), kernels) = program.profile(|program| call(program));
    let mut summaries = kernels.iter().map(|kernel| &kernel.summary);
    summaries.any(|summary| summary == "stages by rows")
}

/// Ops that give `%v{n}`, an element of `source` near the point.
fn tap(random: &mut Rng, n: usize, source: &str, of: &str) -> String {
    let rows = random.choice([0, 0, -1, 1, -3, 2]).unwrap();
    let load = format!("memref.load {source}[%r#, %c#] : {of}");
    let read = match random.u8(..12) {
        0 => format!(
            "%far# = arith.addi %p#, %height : index
            %again# = arith.addi %far#, %height : index
            %more# = arith.addi %again#, %height : index
            %r# = arith.remui %more#, %height : index
            %v# = {load}"
        ),
        1..4 => format!(
            "%in# = arith.cmpi ult, %p#, %height : index
            %v# = scf.if %in# -> i32 {{
              %r# = arith.addi %p#, %zero : index
              %e# = {load}
              scf.yield %e# : i32
            }} else {{ scf.yield %three : i32 }}"
        ),
        _ => format!(
            "%m# = arith.maxsi %p#, %zero : index
            %r# = arith.minsi %m#, %bottom : index
            %v# = {load}"
        ),
    };
    let text = format!(
        "%down# = arith.constant {rows} : index
        %along# = arith.constant {} : index
        %p# = arith.addi %h, %down# : index
        %q# = arith.addi %w, %along# : index
        %l# = arith.maxsi %q#, %zero : index
        %c# = arith.minsi %l#, %right : index
        {read}\n",
        random.i8(-2..=2)
    );
    text.replace('#', &n.to_string())
}

/// A generic that mixes taps of the `known` images into `target`. The first tap is of the latest.
fn stage(random: &mut Rng, known: &[&str], target: &str, of: &str) -> String {
    let sources = Vec::from_iter(known.iter().filter(|&&source| source != target));
    let adds = known.contains(&target) && random.bool();
    let (mut body, mut total) = (
        String::new(),
        if adds { "%old" } else { "%own" }.to_string(),
    );
    for n in 0..random.usize(1..4) {
        let earliest = if n == 0 { sources.len() - 1 } else { 0 };
        let source = sources[random.usize(earliest..sources.len())];
        body += &tap(random, n, source, of);
        body += &format!(
            "%s{n} = arith.muli {total}, %three : i32
            %t{n} = arith.addi %s{n}, %v{n} : i32\n"
        );
        total = format!("%t{n}");
    }
    format!(
        "linalg.generic {{indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]}}
          ins({} : {of}) outs({target} : {of}) {{
        ^bb0(%own: i32, %old: i32):
          %h = linalg.index 0 : index
          %w = linalg.index 1 : index
          {body}
          linalg.yield {total} : i32
        }}\n",
        known[random.usize(..known.len())]
    )
}

/// Stages that write temporaries, some of them twice, and at times an output before the last does.
fn chain(random: &mut Rng, sizes: Option<(usize, usize)>) -> String {
    let (of, dynamic) = match sizes {
        Some((height, width)) => (format!("memref<{height}x{width}xi32>"), ""),
        None => ("memref<?x?xi32>".into(), "%height, %width"),
    };
    let (mut known, mut stages) = (vec!["%x"], String::new());
    for number in (0..random.usize(2..6)).rev() {
        let targets = ["%a", "%a", "%b", "%b", "%d", "%d", "%y", "%z"];
        let target = if number == 0 {
            "%y"
        } else {
            targets[random.usize(..8)]
        };
        if !known.contains(&target) && !["%y", "%z"].contains(&target) {
            stages += &format!("{target} = memref.alloc({dynamic}) : {of}\n");
        }
        stages += &stage(random, &known, target, &of);
        known.retain(|&other| other != target);
        known.push(target);
    }
    format!(
        "#same = affine_map<(h, w) -> (h, w)>
        func.func @f(%x: {of}, %y: {of}, %z: {of}) {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %three = arith.constant 3 : i32
          %height = memref.dim %x, %zero : {of}
          %width = memref.dim %x, %one : {of}
          %bottom = arith.subi %height, %one : index
          %right = arith.subi %width, %one : index
          {stages}
          return
        }}"
    )
}

#[test]
fn random_chains_are_right() {
    let mut rolled = 0;
    for seed in 0..CASES {
        let random = &mut Rng::with_seed(seed);
        let fixed = random.bool().then_some(LARGE[seed as usize % 2]);
        let text = chain(random, fixed);
        let [plain, mut fast] = both_paths(&Module::parse(&Context::new(), &text).unwrap());
        let mut has_rolled = false;
        for shape in fixed.map_or([&LARGE[..], &SMALL].concat(), |shape| vec![shape]) {
            let [x, y, z] =
                [(); 3].map(|()| Array2::from_shape_simple_fn(shape, || random.i32(..)));
            let run = |program: &Program| {
                let (mut y, mut z) = (y.clone(), z.clone());
                program.call::<()>("f", (&x, &mut y, &mut z)).unwrap();
                (y, z)
            };
            has_rolled |= rolls(&mut fast, |fast| {
                assert!(
                    run(fast) == run(&plain),
                    "seed {seed} at {shape:?}:\n{text}"
                );
            });
        }
        rolled += u64::from(has_rolled);
    }
    assert!(rolled >= CASES / 3, "only {rolled} chains ran by rows");
}

#[op]
fn across(x: Tensor<u8, H, W, C>, k: Tensor<u16, 5>, t: Out<u16, H, Q, C>) {
    t[[h, w, c]] = sum(|j| k[[j]] * x[[h, w + j, c]] as u16);
}

#[op]
fn down(t: Tensor<u16, H, W, C>, k: Tensor<u16, 5>, y: Out<u8, P, W, C>) {
    y[[h, w, c]] = (sum(|i| k[[i]] * t[[h + i, w, c]]) >> 8) as u8;
}

#[test]
fn filters_without_borders_roll_on_tensors() {
    let (context, mut random) = (Context::new(), Rng::with_seed(0));
    let mut module = Module::new(&context);
    let inputs = [tensor::<u8>([211, 223, 3]), tensor::<u16>([5])];
    module
        .func("f", inputs, |f, [x, k]| {
            Ok([f.emit(down(across(x, k), k))?])
        })
        .unwrap();
    let x = Array3::from_shape_simple_fn((211, 223, 3), || random.u8(..));
    let k = array![1u16, 3, 7, 4, 1];
    let expected = Array3::from_shape_fn((207, 219, 3), |(h, w, c)| {
        let taps = (0..5).flat_map(|i| (0..5).map(move |j| (i, j)));
        let terms = taps.map(|(i, j)| k[i] * k[j] * u16::from(x[[h + i, w + j, c]]));
        (terms.sum::<u16>() >> 8) as u8
    });
    let [_, mut fast] = both_paths(&module);
    assert!(rolls(&mut fast, |fast| {
        assert_eq!(fast.call::<Array3<u8>>("f", (&x, &k)).unwrap(), expected);
    }));
}

/// Its middle image is taller than its first.
#[op]
fn closing(x: Tensor<f32, C, H, W>, y: Out<f32, C, H, W>) {
    let wide: Tensor<f32, C, H, W>;
    let padded: Tensor<f32, C, { H + 2 }, W>;
    wide[[c, h, w]] = max(0..3, |j| x.mirrored([c, h + 1, w + j - 1]));
    padded[[c, h, w]] = wide.clamped([c, h - 1, w]);
    y[[c, h, w]] = min(0..3, |i| padded[[c, h + i, w]]);
}

#[test]
fn planes_keep_their_nans_and_infinities() {
    let mut random = Rng::with_seed(0);
    let plain = Runner::for_target(
        &closing::definition().unwrap(),
        Target::host().plain_loops(),
    );
    for shape in [(2, 331, 201), (1, 1, 1), (3, 2, 7), (0, 40, 200)] {
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
        let x = Array::from_shape_simple_fn(shape, || {
            *odd.get(random.usize(..90)).unwrap_or(&random.f32())
        });
        let shown = |y: Array3<f32>| y.mapv(|it| (!it.is_nan()).then_some(it));
        let (expected, mut y) = (shown(plain.run(&x).unwrap()), Array3::zeros(shape));
        assert_eq!(shown(closing::run(&x).unwrap()), expected);
        closing::run_into(&x, &mut y).unwrap();
        assert_eq!(shown(y), expected);
    }
}
