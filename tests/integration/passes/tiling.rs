//! Tiled code must compute what the untiled code does. The inputs are small whole numbers, so the
//! order of a sum does not matter.

use super::{compile, count};
use crate::support::{both_paths, stock};
use opsmith::ndarray::{Array, Array1, Array2, ArrayD, Axis, array};
use opsmith::prelude::*;

#[op]
fn product<T: Num>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = sum(|k| a[[m, k]] * b[[k, n]]);
}

#[op]
fn square<T: Num>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
    y[[..]] = x[[..]] * x[[..]];
}

fn numbers(shape: [usize; 2]) -> Array2<f32> {
    Array::from_shape_fn(shape, |(row, column)| {
        ((row * 5 + column * 3) % 7) as f32 - 3.
    })
}

/// `square(a)` times `b`, where the product has `tiling`.
fn layer<'c>(context: &'c Context, [m, k, n]: [usize; 3], tiling: &Tiling) -> Result<Module<'c>> {
    let mut module = Module::new(context);
    let inputs = [tensor::<f32>([m, k]), tensor::<f32>([k, n])];
    module.func("f", inputs, |f, [a, b]| {
        Ok([f.emit(product(square(a), b))?])
    })?;
    module.tile_each(|op| op.reductions().contains(&true).then(|| tiling.clone()))?;
    stock("mlir-opt", &[], &module.to_string());
    Ok(module)
}

fn check_layer(program: &Program) {
    let (a, b) = (numbers([7, 10]), numbers([10, 5]));
    let found: Array2<f32> = program.call("f", (&a, &b)).unwrap();
    assert_eq!(found, (&a * &a).dot(&b));
}

/// How many structured ops are outside every loop.
fn untiled(module: &Module) -> usize {
    let is_untiled = |op: &Op| op.name() == "linalg.generic" || op.name() == "linalg.fill";
    module.read(|body| {
        body.first()
            .unwrap()
            .body(0)
            .unwrap()
            .ops()
            .filter(is_untiled)
            .count()
    })
}

#[test]
fn each_kind_of_tiling_keeps_the_numbers() -> Result<()> {
    // With how many `scf.for` and `scf.forall`, and how many ops stay outside them.
    let cases = [
        (Tiling::new([3, 2, 4]).order([2, 0, 1]), [3, 0, 2]),
        (Tiling::innermost([usize::MAX, 3]), [2, 0, 2]),
        (Tiling::new([3, 2]).fuse_producers(), [2, 0, 0]),
        (
            Tiling::new([3, 0, 4]).fuse_producers().order([2, 1, 0]),
            [2, 0, 1],
        ),
        (Tiling::new([3, 2, 4]).threads(), [1, 1, 2]),
        (Tiling::new([3, 2, 4]).threads().fuse_producers(), [1, 1, 1]),
        (Tiling::new([4]).threads().fuse_producers(), [0, 1, 0]),
    ];
    let context = Context::new();
    for (tiling, expected) in cases {
        for sizes in [[7, 10, 5], [DYNAMIC; 3]] {
            let module = layer(&context, sizes, &tiling)?;
            let found = [
                count(&module, "scf.for"),
                count(&module, "scf.forall"),
                untiled(&module),
            ];
            assert_eq!(found, expected, "{tiling:?}\n{module}");
            both_paths(&module).iter().for_each(check_layer);
        }
    }
    Ok(())
}

#[test]
fn the_order_nests_the_loops() -> Result<()> {
    let context = Context::new();
    let module = layer(
        &context,
        [7, 10, 5],
        &Tiling::new([3, 2, 4]).order([2, 0, 1]),
    )?;
    let steps: Vec<_> = module.read(|body| {
        let loops = body
            .ops()
            .flat_map(Op::walk)
            .filter(|op| op.name() == "scf.for");
        loops.filter_map(|op| op.operand(2)?.as_integer()).collect()
    });
    assert_eq!(steps, [4, 3, 2]);
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn vectorised_tiles_keep_the_numbers() -> Result<()> {
    let context = Context::new();
    let partial = Tiling::new([2, 4, 4]).vectorize();
    let cases = [
        ([7, 10, 5], Tiling::new([1, 0, 2]).vectorize()),
        ([7, 10, 5], partial.clone()),
        ([DYNAMIC; 3], partial.fuse_producers().threads()),
    ];
    for (sizes, tiling) in cases {
        let module = layer(&context, sizes, &tiling)?;
        assert_eq!(count(&module, "vector.multi_reduction"), 1);
        // SAFETY: Each vector stops at the end of its tile.
        check_layer(&unsafe { Program::compile_trusted(&module, &Target::host(), &[]) }?);
    }
    Ok(())
}

#[test]
fn memrefs_are_tiled_in_a_function_pass() -> Result<()> {
    #[pass]
    fn tile(func: &mut Func) -> Result<()> {
        let tiling = Tiling::new([3, 2, 4]).fuse_producers();
        let tiling = if func.name() == "threaded" {
            tiling.threads()
        } else {
            tiling
        };
        func.tile_each(|_| Some(tiling.clone()))
    }
    let of = "memref<?x?xf32>";
    let function = |name| {
        format!(
            "func.func @{name}(%a: {of}, %b: {of}, %c: {of}) {{
      linalg.matmul ins(%a, %b : {of}, {of}) outs(%c : {of})
      return }}"
        )
    };
    let context = Context::new();
    let mut module = Module::parse(&context, &["plain", "threaded"].map(function).concat())?;
    tile().run(&mut module)?;
    assert_eq!(
        [count(&module, "scf.for"), count(&module, "scf.forall")],
        [4, 1]
    );
    for (program, name) in both_paths(&module).iter().zip(["threaded", "plain"]) {
        let (a, b, mut c) = (numbers([7, 10]), numbers([10, 5]), numbers([7, 5]));
        program.call::<()>(name, (&a, &b, &mut c))?;
        assert_eq!(c, numbers([7, 5]) + a.dot(&b));
    }
    Ok(())
}

fn gather(read: &str, written: &str) -> String {
    format!("func.func @f(%given: tensor<20xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {{
      %x = linalg.add ins(%given, %given : tensor<20xf32>, tensor<20xf32>) outs(%given : tensor<20xf32>) -> tensor<20xf32>
      %r = linalg.generic {{iterator_types = [\"parallel\"], indexing_maps = [
          affine_map<(i) -> ({read})>, affine_map<(i) -> (i)>, affine_map<(i) -> ({written})>]}}
          ins(%x, %y : tensor<20xf32>, tensor<8xf32>) outs(%y : tensor<8xf32>) {{
      ^bb0(%a: f32, %b: f32, %o: f32): linalg.yield %a : f32 }} -> tensor<8xf32>
      return %r : tensor<8xf32> }}")
}

#[test]
fn subscripts_that_mlir_would_slice_wrongly_are_right() -> Result<()> {
    let cases = [
        ("i mod 4", [0, 1, 2, 3, 0, 1, 2, 3]),
        ("i floordiv 2", [0, 0, 1, 1, 2, 2, 3, 3]),
        ("i ceildiv 2", [0, 1, 1, 2, 2, 3, 3, 4]),
        ("9 - i", [9, 8, 7, 6, 5, 4, 3, 2]),
        ("2 * i + 3", [3, 5, 7, 9, 11, 13, 15, 17]),
        ("5", [5; 8]),
    ];
    let (context, x) = (Context::new(), Array::range(0f32, 10., 0.5));
    for (subscript, expected) in cases {
        for tiling in [Tiling::new([3]), Tiling::new([3]).fuse_producers()] {
            let mut module = Module::parse(&context, &gather(subscript, "i"))?;
            module.tile_each(|_| Some(tiling.clone()))?;
            let found: Array1<f32> = compile(&module).call("f", (&x, &Array1::<f32>::zeros(8)))?;
            assert_eq!(
                found.to_vec(),
                expected.map(|place| place as f32),
                "{subscript}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_loop_keeps_its_size_when_its_only_operand_is_read_by_index() -> Result<()> {
    #[op]
    fn repeat_sums(x: Tensor<f32, M, K>, y: Out<f32, { 2 * M }>) {
        y[[i]] = sum(|k| x[[i / 2, k]]);
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([DYNAMIC; 2])], |f, [x]| {
        Ok([f.emit(repeat_sums(x))?])
    })?;
    module.tile_each(|op| (op.loop_sizes().len() == 2).then(|| Tiling::new([3, 2])))?;
    let program = compile(&module);
    let found: Array1<f32> =
        program.call("f", &array![[1f32, 2., 3.], [4., 5., 6.], [7., 8., 9.]])?;
    assert_eq!(found, array![6., 6., 15., 15., 24., 24.]);
    let empty: ArrayD<f32> = program.call("f", &Array2::<f32>::zeros([0, 3]))?;
    assert_eq!(empty.shape(), [0]);
    Ok(())
}

#[test]
fn a_tiling_that_does_not_suit_is_refused_and_changes_nothing() -> Result<()> {
    let cases = [
        (
            "i + 1",
            "i",
            Tiling::innermost([2, 2]),
            "it has 1 loop(s), but there are 2 tile sizes",
        ),
        (
            "i + 1",
            "i",
            Tiling::new([2]).order([1]),
            "the order [1] does not list",
        ),
        (
            "i + 1",
            "7 - i",
            Tiling::new([3]),
            "divides or reverses a tiled loop",
        ),
    ];
    let context = Context::new();
    for (read, written, tiling, reason) in cases {
        let mut module = Module::parse(&context, &gather(read, written))?;
        let before = module.to_string();
        let problem = module.tile_each(|_| Some(tiling.clone())).unwrap_err();
        assert!(
            problem
                .message()
                .starts_with("`linalg.generic` cannot be tiled")
        );
        assert!(problem.message().contains(reason), "{problem}");
        assert_eq!(problem.place().map(|place| place.line), Some(3));
        assert_eq!(module.to_string(), before);
    }
    let reason = |sizes, tiling: Tiling| {
        layer(&context, sizes, &tiling.vectorize())
            .unwrap_err()
            .to_string()
    };
    assert!(reason([DYNAMIC; 3], Tiling::new([2, 2])).contains("loop 2 is dynamic"));
    assert!(reason([100; 3], Tiling::new([2])).contains("too large for a vector"));
    Ok(())
}

/// Exports broadcast with constant subscripts, which the vectoriser treats on their own.
#[test]
#[allow(unsafe_code)]
fn a_vectorised_op_is_right_whatever_its_subscripts() -> Result<()> {
    let reads = [
        "j, i",
        "0, j",
        "i, 0",
        "2, j",
        "0, 0",
        "i, i",
        "i + 1, j",
        "i mod 2, j",
    ];
    let (context, x) = (Context::new(), numbers([6, 6]));
    let y = Array2::<f32>::zeros([5, 5]);
    for read in reads {
        let mut module = Module::parse(&context, &format!(
            "func.func @f(%x: tensor<?x?xf32>, %y: tensor<5x5xf32>) -> tensor<5x5xf32> {{
              %r = linalg.generic {{iterator_types = [\"parallel\", \"parallel\"], indexing_maps = [
                  affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ({read})>, affine_map<(i, j) -> (i, j)>]}}
                  ins(%y, %x : tensor<5x5xf32>, tensor<?x?xf32>) outs(%y : tensor<5x5xf32>) {{
              ^bb0(%b: f32, %a: f32, %o: f32):
                %i = linalg.index 1 : index
                %n = arith.index_cast %i : index to i32
                %v = arith.sitofp %n : i32 to f32
                %s = arith.addf %a, %v : f32
                linalg.yield %s : f32
              }} -> tensor<5x5xf32>
              return %r : tensor<5x5xf32> }}"
        ))?;
        let rows = if read.starts_with("i + 1") { 6 } else { 5 };
        let x = x.slice(opsmith::ndarray::s![..rows, ..5]);
        let expected: Array2<f32> = compile(&module).call("f", (x, &y))?;
        module.tile_each(|_| Some(Tiling::new([2, 4]).vectorize()))?;
        assert_eq!(count(&module, "vector.transfer_write"), 1);
        // SAFETY: Each vector stops at the end of its tile.
        let program = unsafe { Program::compile_trusted(&module, &Target::host(), &[]) }?;
        assert_eq!(
            program.call::<Array2<f32>>("f", (x, &y))?,
            expected,
            "{read}"
        );
    }
    Ok(())
}

#[test]
fn a_subscript_of_an_untiled_loop_keeps_its_whole_dimension() -> Result<()> {
    let cases = [
        ("2 - c", "c", [2, 1, 0]),
        ("c mod 2", "c", [0, 1, 0]),
        ("(c + 1) mod 3", "c", [1, 2, 0]),
        ("c", "2 - c", [2, 1, 0]),
    ];
    let (context, x) = (Context::new(), numbers([3, 9]));
    for (read, written, rows) in cases {
        for tiling in [
            Tiling::new([0, 4]),
            Tiling::new([0, 4]).threads().fuse_producers(),
        ] {
            let mut module = Module::parse(&context, &format!(
                "func.func @f(%given: tensor<3x9xf32>) -> tensor<3x9xf32> {{
                  %x = linalg.add ins(%given, %given : tensor<3x9xf32>, tensor<3x9xf32>) outs(%given : tensor<3x9xf32>) -> tensor<3x9xf32>
                  %r = linalg.generic {{iterator_types = [\"parallel\", \"parallel\"], indexing_maps = [
                      affine_map<(c, w) -> ({read}, w)>, affine_map<(c, w) -> ({written}, w)>]}}
                      ins(%x : tensor<3x9xf32>) outs(%given : tensor<3x9xf32>) {{
                  ^bb0(%a: f32, %o: f32): linalg.yield %a : f32 }} -> tensor<3x9xf32>
                  return %r : tensor<3x9xf32> }}"
            ))?;
            module.tile_each(|_| Some(tiling.clone()))?;
            assert_eq!(untiled(&module), 0);
            let found: Array2<f32> = compile(&module).call("f", &x)?;
            assert_eq!(found, x.select(Axis(0), &rows) * 2., "{read}, {written}");
        }
    }
    Ok(())
}

#[test]
fn an_op_with_a_size_of_zero_is_left_as_it_is() -> Result<()> {
    let context = Context::new();
    for sizes in [[0, 10, 5], [7, 0, 5], [7, 10, 0]] {
        for tiling in [
            Tiling::new([3, 2, 4]),
            Tiling::new([2]).fuse_producers().vectorize(),
        ] {
            let module = layer(&context, sizes, &tiling)?;
            assert_eq!(count(&module, "scf.for"), 0);
            let (a, b) = (numbers([sizes[0], sizes[1]]), numbers([sizes[1], sizes[2]]));
            let found: Array2<f32> = compile(&module).call("f", (&a, &b))?;
            assert_eq!(found, Array2::<f32>::zeros([sizes[0], sizes[2]]));
        }
    }
    Ok(())
}

#[test]
fn only_an_op_whose_memrefs_may_overlap_is_left_as_it_is() -> Result<()> {
    let of = "memref<4x4xf32>";
    let cases = [
        ("i, j", "%a, %a", true),
        ("j, i", "%a, %b", true),
        ("j, i", "%a, %a", false),
    ];
    let context = Context::new();
    for (read, passed, is_tiled) in cases {
        let copy = |from: &str, to: &str| {
            format!(
            "linalg.generic {{iterator_types = [\"parallel\", \"parallel\"], indexing_maps = [
                affine_map<(i, j) -> ({read})>, affine_map<(i, j) -> (i, j)>]}} ins({from} : {of}) outs({to} : {of}) {{
            ^bb0(%v: f32, %o: f32): linalg.yield %v : f32 }}")
        };
        let (from, to) = passed.split_once(", ").unwrap();
        let direct = format!(
            "func.func @f(%a: {of}, %b: {of}) {{ {} return }}",
            copy(from, to)
        );
        let called = format!(
            "func.func private @g(%x: {of}, %y: {of}) {{ {} return }}
            func.func @f(%a: {of}, %b: {of}) {{ call @g({passed}) : ({of}, {of}) -> () return }}",
            copy("%x", "%y")
        );
        for (text, is_tiled) in [(direct, is_tiled), (called, from != to)] {
            let mut module = Module::parse(&context, &text)?;
            module.tile_each(|_| Some(Tiling::new([3, 2])))?;
            assert_eq!(count(&module, "scf.for") > 0, is_tiled, "{text}");
        }
    }
    Ok(())
}

#[test]
fn a_function_pass_keeps_the_order_of_an_op_whose_arguments_overlap() -> Result<()> {
    let of = "memref<4x4xf32>";
    let text = format!(
        "func.func private @g(%x: {of}, %y: {of}) {{
          linalg.transpose ins(%x : {of}) outs(%y : {of}) permutation = [1, 0]
          return
        }}
        func.func @f(%a: {of}, %b: {of}) {{
          call @g(%a, %b) : ({of}, {of}) -> ()
          call @g(%a, %a) : ({of}, {of}) -> ()
          return
        }}"
    );
    let context = Context::new();
    let mut module = Module::parse(&context, &text)?;
    let tiling = Tiling::new([3, 2]).order([1, 0]);
    Pass::function("tile", "", move |func, _| {
        func.tile_each(|_| Some(tiling.clone()))
    })
    .run(&mut module)?;
    assert_eq!(count(&module, "scf.for"), 2);
    let start = Array::from_shape_fn([4, 4], |(i, j)| (4 * i + j) as f32);
    let mut in_order = start.clone();
    for (i, j) in opsmith::ndarray::indices((4, 4)) {
        in_order[[i, j]] = in_order[[j, i]];
    }
    for program in both_paths(&module) {
        let (mut a, mut b) = (start.clone(), Array2::<f32>::zeros([4, 4]));
        program.call::<()>("f", (&mut a, &mut b))?;
        assert_eq!((a, b), (in_order.clone(), start.t().to_owned()));
    }
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn a_tiled_sum_of_narrow_floats_does_not_stall() -> Result<()> {
    let context = Context::new();
    for tiling in [
        Tiling::new([0, 0, 3]),
        Tiling::new([1, 1, 3]).fuse_producers().vectorize(),
    ] {
        let mut module = Module::new(&context);
        let inputs = [tensor::<bf16>([1, 4096]), tensor::<bf16>([4096, 1])];
        module.func("f", inputs, |f, [a, b]| Ok([f.emit(product(a, b))?]))?;
        module.tile_each(|op| (op.loop_sizes().len() == 3).then(|| tiling.clone()))?;
        // SAFETY: Each vector stops at the end of its tile.
        let program = unsafe { Program::compile_trusted(&module, &Target::host(), &[]) }?;
        let ones = Array2::from_elem([1, 4096], bf16::ONE);
        let found: Array2<bf16> = program.call("f", (&ones, ones.t()))?;
        assert_eq!(found[[0, 0]].to_f32(), 4096.);
    }
    Ok(())
}
