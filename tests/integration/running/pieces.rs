//! Generics that are split at their borders, or into quotient and remainder, give what plain loops give.

use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ndarray::{Array1, Array2, Array3, ArrayD, array, s};
use opsmith::prelude::*;
use opsmith::{ErrorKind, Native};
use std::fmt::Debug;

const CASES: u64 = 40;

/// What a read does with a position that is out of range.
#[derive(Clone, Copy, PartialEq)]
enum Border {
    Clamped,
    WrappedByBranch,
    WrappedBySelect,
    Guarded,
}

/// A dimension that is read at `stride * index + tap + shift`.
struct Axis {
    border: Border,
    stride: i64,
    taps: usize,
    /// `None` is the function's argument.
    shift: Option<i64>,
    /// The sizes of the input and the output, if they are static.
    sizes: Option<[usize; 2]>,
}

fn random_sizes(random: &mut Rng, least: usize) -> [usize; 2] {
    let size = random.choice([1, 2, 3, 5, 19, 40]).unwrap();
    let other = random.usize(least..45);
    [size, if random.u8(..4) == 0 { other } else { size }]
}

impl Axis {
    fn random(random: &mut Rng) -> Self {
        use Border::*;
        let borders = [Clamped, WrappedByBranch, WrappedBySelect, Guarded];
        Self {
            border: random.choice(borders).unwrap(),
            stride: random.choice([1, 1, 1, 1, 2, -1]).unwrap(),
            taps: random.choice([1, 1, 2, 3, 5]).unwrap(),
            shift: random.choice([None, Some(0), Some(-1), Some(-2)]).unwrap(),
            sizes: random.bool().then(|| random_sizes(random, 1)),
        }
    }

    /// Ops that give the position `%p{n}`, and `%g{n + 1}`: whether to read.
    fn text(&self, n: usize, rank: usize) -> String {
        let (stride, tap, next) = (self.stride, rank + n, n + 1);
        let shift = match self.shift {
            Some(shift) => format!("arith.constant {shift} : index"),
            None => "arith.index_cast %shift : i64 to index".into(),
        };
        let start = if stride < 0 { "%last" } else { "%zero" };
        let wrap = "%r# = arith.remsi %q#, %size# : index
            %more# = arith.addi %r#, %size# : index
            %w# = arith.remsi %more#, %size# : index";
        let position = match self.border {
            Border::Clamped => "%m# = arith.maxsi %q#, %zero# : index
                %p# = arith.minsi %m#, %last# : index"
                .into(),
            Border::WrappedByBranch => format!(
                "%p# = scf.if %in# -> index {{ scf.yield %q# : index }}
                else {{ {wrap}\n scf.yield %w# : index }}"
            ),
            Border::WrappedBySelect => format!("{wrap}\n%p# = arith.select %in#, %q#, %w# : index"),
            Border::Guarded => "%p# = arith.addi %q#, %zero# : index".into(),
        };
        let guard = match self.border {
            Border::Guarded => "%in#",
            _ => "%g0",
        };
        let text = format!(
            "%zero# = arith.constant 0 : index
            %one# = arith.constant 1 : index
            %last# = arith.subi %size#, %one# : index
            %stride# = arith.constant {stride} : index
            %shift# = {shift}
            %i# = linalg.index {n} : index
            %t# = linalg.index {tap} : index
            %a# = arith.muli %i#, %stride# : index
            %b# = arith.addi %a#, %t# : index
            %c# = arith.addi %b#, {start}# : index
            %q# = arith.addi %c#, %shift# : index
            %low# = arith.cmpi sge, %q#, %zero# : index
            %high# = arith.cmpi slt, %q#, %size# : index
            %in# = arith.andi %low#, %high# : i1
            {position}
            %g{next} = arith.andi %g#, {guard} : i1\n"
        );
        text.replace('#', &n.to_string())
    }
}

/// A function that sums weighted taps of `%x` into a temporary, and writes that plus one to `%y`.
fn stencil(axes: &[Axis], element: &str) -> String {
    let rank = axes.len();
    let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..rank).map(item)).join(", ");
    let memref = |size: &dyn Fn(&Axis) -> Option<usize>| {
        let show = |axis| size(axis).map_or("?x".into(), |size| format!("{size}x"));
        format!(
            "memref<{}{element}>",
            String::from_iter(axes.iter().map(show))
        )
    };
    let [x, y] = [0, 1].map(|side| memref(&|axis| Some(axis.sizes?[side])));
    let weights = memref(&|axis| Some(axis.taps));
    let (mut sizes, mut dynamic) = (String::new(), Vec::new());
    for (n, axis) in axes.iter().enumerate() {
        sizes += &format!(
            "%axis{n} = arith.constant {n} : index
            %size{n} = memref.dim %x, %axis{n} : {x}
            %extent{n} = memref.dim %y, %axis{n} : {y}\n"
        );
        dynamic.extend(axis.sizes.is_none().then(|| format!("%extent{n}")));
    }
    let (points, taps) = (list(&|n| format!("i{n}")), list(&|n| format!("t{n}")));
    let parallel = list(&|_| "\"parallel\"".into());
    let reductions = list(&|_| "\"reduction\"".into());
    let positions = String::from_iter((0..rank).map(|n| axes[n].text(n, rank)));
    let (position, dynamic) = (list(&|n| format!("%p{n}")), dynamic.join(", "));
    format!(
        "func.func @f(%x: {x}, %weights: {weights}, %shift: i64, %y: {y}) {{
          {sizes}
          %g0 = arith.constant true
          %unit = arith.constant 1 : {element}
          %sums = memref.alloc({dynamic}) : {y}
          linalg.fill ins(%unit : {element}) outs(%sums : {y})
          linalg.generic {{iterator_types = [{parallel}, {reductions}], indexing_maps = [
              affine_map<({points}, {taps}) -> ({taps})>, affine_map<({points}, {taps}) -> ({points})>]}}
              ins(%weights : {weights}) outs(%sums : {y}) {{
          ^bb0(%weight: {element}, %sum: {element}):
            {positions}
            %value = scf.if %g{rank} -> {element} {{
              %read = memref.load %x[{position}] : {x}
              scf.yield %read : {element}
            }} else {{ scf.yield %unit : {element} }}
            %term = arith.muli %value, %weight : {element}
            %next = arith.addi %sum, %term : {element}
            linalg.yield %next : {element}
          }}
          linalg.generic {{iterator_types = [{parallel}], indexing_maps = [
              affine_map<({points}) -> ({points})>, affine_map<({points}) -> ({points})>]}}
              ins(%sums : {y}) outs(%y : {y}) {{
          ^bb0(%sum: {element}, %old: {element}):
            %new = arith.addi %sum, %unit : {element}
            linalg.yield %new : {element}
          }}
          return
        }}"
    )
}

fn check_stencil<T: Native + From<i8> + PartialEq + Debug>(seed: u64, element: &str) {
    let random = &mut Rng::with_seed(seed);
    let axes = Vec::from_iter((0..random.usize(1..=3)).map(|_| Axis::random(random)));
    let text = stencil(&axes, element);
    let programs = both_paths(&Module::parse(&Context::new(), &text).unwrap());
    for shift in [0, 0, -1, -1, -3, 2, 50, i64::MAX, i64::MIN + 1] {
        let mut sizes = Vec::new();
        for axis in &axes {
            sizes.push(axis.sizes.unwrap_or_else(|| {
                let [input, output] = random_sizes(random, 0);
                [if random.u8(..16) == 0 { 0 } else { input }, output]
            }));
        }
        let mut filled = |shape: Vec<_>| ArrayD::from_shape_fn(shape, |_| T::from(random.i8(..)));
        let [x, y] = [0, 1].map(|side| filled(sizes.iter().map(|pair| pair[side]).collect()));
        let weights = filled(axes.iter().map(|axis| axis.taps).collect());
        let [expected, found] = programs.each_ref().map(|program| {
            let mut y = y.clone();
            let outcome = program.call::<()>("f", (&x, &weights, shift, &mut y));
            outcome.map(|()| y).map_err(|error| error.kind())
        });
        assert!(found == expected, "seed {seed}, {sizes:?}, {shift}\n{text}");
    }
}

#[test]
fn random_stencils_are_right_at_their_borders() {
    for seed in 0..CASES {
        if seed % 2 == 0 {
            check_stencil::<i8>(seed, "i8");
        } else {
            check_stencil::<i32>(seed, "i32");
        }
    }
}

#[op]
fn smooth(x: Tensor<u8, H, W, C>, taps: Tensor<u16, 5>, y: Out<u8, H, W, C>) {
    y[[h, w, c]] =
        ((sum(|j| taps[[j]] * x.get([h, (w + j - 2).max(0).min(W - 1), c]).unwrap() as u16) + 128)
            >> 8) as u8;
}

fn summaries(program: &mut Program, call: impl FnOnce(&Program)) -> Vec<String> {
    let ((), kernels) = program.profile(|program| call(program));
    kernels.into_iter().map(|kernel| kernel.summary).collect()
}

#[test]
fn the_interior_of_a_filter_is_one_elementwise_kernel() -> Result<()> {
    let context = Context::new();
    let x = Array3::from_shape_fn((9, 50, 3), |(h, w, c)| (h * 31 + w * w + c * 77) as u8);
    let taps = array![16u16, 64, 96, 64, 16];
    let expected = Array3::from_shape_fn(x.dim(), |(h, w, c)| {
        let term = |j: usize| taps[j] * u16::from(x[[h, (w + j).saturating_sub(2).min(49), c]]);
        (((0..5).map(term).sum::<u16>() + 128) >> 8) as u8
    });
    for (shape, summary) in [([9, 50, 3], "9x46x3"), ([DYNAMIC; 3], "?x?x?")] {
        let mut module = Module::new(&context);
        let inputs = [tensor::<u8>(shape), tensor::<u16>([5])];
        module.func("f", inputs, |f, [x, taps]| Ok([f.emit(smooth(x, taps))?]))?;
        let mut program = Program::compile(&module, &Target::host())?;
        let kernels = summaries(&mut program, |program| {
            let y: Array3<u8> = program.call("f", (&x, &taps)).unwrap();
            assert_eq!(y, expected);
        });
        assert_eq!(kernels, [summary]);
    }
    Ok(())
}

#[test]
fn a_border_is_read_through_a_strided_view() -> Result<()> {
    let text = "!view = memref<?x?xf32, strided<[?, ?], offset: ?>>
        func.func @f(%x: !view, %y: !view) {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          linalg.generic {iterator_types = [\"parallel\", \"parallel\"],
              indexing_maps = [affine_map<(i, j) -> (i, j)>]} outs(%y : !view) {
          ^bb0(%old: f32):
            %i = linalg.index 0 : index
            %j = linalg.index 1 : index
            %before = arith.subi %j, %one : index
            %left = arith.maxsi %before, %zero : index
            %read = memref.load %x[%i, %left] : !view
            %new = arith.addf %old, %read : f32
            linalg.yield %new : f32
          }
          return
        }";
    let x = Array2::from_shape_fn((6, 70), |(i, j)| (i * 100 + j) as f32);
    let x = x.slice(s![1..;-1, 3..;2]);
    for program in both_paths(&Module::parse(&Context::new(), text)?) {
        let mut y = Array2::<f32>::ones((5, 40));
        program.call::<()>("f", (x, y.slice_mut(s![.., 2..37])))?;
        for ((i, j), &found) in y.indexed_iter() {
            let read = (2..37).contains(&j).then(|| x[[i, j.saturating_sub(3)]]);
            assert_eq!(found, 1.0 + read.unwrap_or(0.0));
        }
        let error = program.call::<()>("f", (x, y.view_mut())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Runtime);
    }
    Ok(())
}

/// A function that sets `%y[h, j, c]` to `%x[h, j / period, c] + j % period + j`.
fn interleaving(period: usize, [x, y]: [String; 2], element: &str) -> String {
    format!(
        "func.func @f(%x: memref<{x}x{element}>, %y: memref<{y}x{element}>) {{
          %period = arith.constant {period} : index
          linalg.generic {{iterator_types = [\"parallel\", \"parallel\", \"parallel\"], indexing_maps = [
              affine_map<(h, j, c) -> (h, j floordiv {period}, c)>, affine_map<(h, j, c) -> (h, j, c)>]}}
              ins(%x : memref<{x}x{element}>) outs(%y : memref<{y}x{element}>) {{
          ^bb0(%read: {element}, %old: {element}):
            %j = linalg.index 1 : index
            %phase = arith.remsi %j, %period : index
            %both = arith.addi %phase, %j : index
            %number = arith.index_cast %both : index to {element}
            %new = arith.addi %read, %number : {element}
            linalg.yield %new : {element}
          }}
          return
        }}"
    )
}

fn check_interleaving<T: Native + From<i8> + PartialEq + Debug>(seed: u64, element: &str) {
    let random = &mut Rng::with_seed(seed);
    let (period, inner) = (random.usize(2..=5), random.choice([1, 1, 2, 3]).unwrap());
    let (is_static, mut lengths) = (random.bool(), vec![random.usize(1..200)]);
    let show = |length: usize| match is_static {
        true => format!("3x{length}x{inner}"),
        false => format!("?x?x{inner}"),
    };
    let shapes = [lengths[0].div_ceil(period), lengths[0]].map(show);
    let text = interleaving(period, shapes, element);
    let programs = both_paths(&Module::parse(&Context::new(), &text).unwrap());
    if !is_static {
        lengths.extend([0, 1, period, 32 * period, 33 * period + 1]);
    }
    for length in lengths {
        let shape = (3, length.div_ceil(period), inner);
        let x = Array3::from_shape_fn(shape, |_| T::from(random.i8(..)));
        let [expected, found] = programs.each_ref().map(|program| {
            let mut y = Array3::from_elem((3, length, inner), T::from(-1));
            program.call::<()>("f", (&x, &mut y)).unwrap();
            y
        });
        assert!(found == expected, "seed {seed}, {length}\n{text}");
    }
}

#[test]
fn random_interleavings_are_right() {
    for seed in 0..CASES {
        match seed % 3 {
            0 => check_interleaving::<i8>(seed, "i8"),
            1 => check_interleaving::<i32>(seed, "i32"),
            _ => check_interleaving::<i64>(seed, "i64"),
        }
    }
}

#[op]
fn alternate(even: Tensor<f32, N>, odd: Tensor<f32, N>, y: Out<f32, { 2 * N }>) {
    y[[j]] = if j % 2 == 0 {
        even[[j / 2]]
    } else {
        odd[[j / 2]]
    };
}

#[test]
fn an_interleaving_runs_as_quotient_and_remainder() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [[DYNAMIC]; 2].map(tensor::<f32>);
    module.func("f", inputs, |f, [a, b]| Ok([f.emit(alternate(a, b))?]))?;
    let mut program = Program::compile(&module, &Target::host())?;
    let [even, odd] = [0., 1.].map(|first| Array1::<f32>::range(first, 74., 2.));
    let kernels = summaries(&mut program, |program| {
        let y: Array1<f32> = program.call("f", (&even, &odd)).unwrap();
        assert_eq!(y, Array1::range(0., 74., 1.));
    });
    assert_eq!(kernels, ["?x2"]);
    Ok(())
}

#[test]
fn a_store_with_a_step_leaves_the_gaps_alone() -> Result<()> {
    for step in [2, 3, 7] {
        let text = format!(
            "!view = memref<?xi16, strided<[{step}]>>
            func.func @f(%x: memref<?xi16>, %y: !view) {{
              linalg.copy ins(%x : memref<?xi16>) outs(%y : !view)
              return
            }}"
        );
        let x = Array1::from_iter(1..=75i16);
        for program in both_paths(&Module::parse(&Context::new(), &text)?) {
            let [mut y, mut expected] = [75 * step as usize; 2].map(Array1::<i16>::zeros);
            program.call::<()>("f", (&x, y.slice_mut(s![..;step])))?;
            expected.slice_mut(s![..;step]).assign(&x);
            assert_eq!(y, expected);
        }
    }
    Ok(())
}
