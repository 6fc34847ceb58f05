//! Scans and scatters that are large enough for vectors and threads, against plain Rust.

use crate::dialects::{context, count};
use crate::support::both_paths;
use opsmith::ErrorKind;
use opsmith::dialects::tm_tensor;
use opsmith::ndarray::{Array1, Array2, Axis, array};
use opsmith::prelude::*;

fn compile(source: &str) -> [Program; 2] {
    both_paths(&Module::parse(&context(tm_tensor::dialect()), source).unwrap())
}

/// A region whose result depends on the order of its arguments, and of its calls.
const MIX: &str = "{
  ^bb0(%first: i32, %second: i32):
    %twice = arith.addi %second, %second : i32
    %mixed = arith.subi %first, %twice : i32
    tm_tensor.yield %mixed : i32
  }";

fn mix(first: i32, second: i32) -> i32 {
    first.wrapping_sub(second.wrapping_mul(2))
}

fn numbers(shape: (usize, usize)) -> Array2<i32> {
    let mut random = fastrand::Rng::with_seed(shape.1 as u64);
    Array2::from_shape_simple_fn(shape, || random.i32(..))
}

#[test]
fn a_running_sum_adds_in_order_along_either_axis() -> Result<()> {
    for (axis, sizes, rest) in [
        (0, "301x403", "403"),
        (1, "301x403", "301"),
        (0, "?x?", "?"),
        (1, "?x?", "?"),
    ] {
        let source = format!(
            "!x = tensor<{sizes}xf32>
            !last = tensor<{rest}xf32>
            func.func @f(%x: !x, %start: !last) -> (!x, !last) {{
              %y:2 = tm_tensor.scan dimension({axis}) inclusive(true) ins(%x : !x) outs(%x, %start : !x, !last) {{
              ^bb0(%total: f32, %term: f32):
                %next = arith.addf %total, %term : f32
                tm_tensor.yield %next : f32
              }} -> !x, !last
              return %y#0, %y#1 : !x, !last
            }}"
        );
        let mut x = numbers((301, 403)).mapv(|number| number as f32 / 7.0);
        (x[[0, 0]], x[[17, 17]], x[[40, 90]]) = (-0.0, f32::INFINITY, f32::NAN);
        let mut expected = x.clone();
        expected.accumulate_axis_inplace(Axis(axis), |&before, each| *each += before);
        let last = expected.index_axis(Axis(axis), x.shape()[axis] - 1);
        for program in compile(&source) {
            let start = last.mapv(|_| f32::NAN);
            let found: (Array2<f32>, Array1<f32>) = program.call("f", (&x, &start))?;
            assert!(found.0.mapv(f32::to_bits) == expected.mapv(f32::to_bits));
            assert_eq!(found.1.mapv(f32::to_bits), last.mapv(f32::to_bits));
        }
    }
    Ok(())
}

#[test]
fn a_scan_runs_its_region_only_where_it_has_a_pair() -> Result<()> {
    for (is_inclusive, x, expected) in [
        (true, array![0, 5, 2], array![0, 0, 0]),
        (false, array![5, 2, 0], array![70, 14, 7]),
    ] {
        let source = format!(
            "func.func @f(%x: memref<3xi32>, %y: memref<3xi32>, %start: memref<i32>) {{
              tm_tensor.scan dimension(0) inclusive({is_inclusive}) ins(%x : memref<3xi32>)
                  outs(%y, %start : memref<3xi32>, memref<i32>) {{
              ^bb0(%total: i32, %divisor: i32):
                %next = arith.divsi %total, %divisor : i32
                tm_tensor.yield %next : i32
              }}
              return
            }}"
        );
        for program in compile(&source) {
            let (mut y, mut start) = (array![9, 9, 9], opsmith::ndarray::arr0(70));
            program.call::<()>("f", (&x, &mut y, &mut start))?;
            assert_eq!((&y, start[()]), (&expected, expected[2]));
        }
    }
    Ok(())
}

#[test]
fn slices_are_scattered_in_order() -> Result<()> {
    let sizes = [("?", &[0, 1, 19, 700][..]), ("19", &[19]), ("700", &[700])];
    for (container, (size, widths)) in ["tensor", "memref"]
        .into_iter()
        .flat_map(|it| sizes.map(|size| (it, size)))
    {
        let (result, end) = match container {
            "tensor" => ("%r =", "-> !m\nreturn %r : !m"),
            _ => ("", "return %base : !m"),
        };
        let source = format!(
            "!m = {container}<?x{size}xi32>
            !i = {container}<?x1xi64>
            func.func @f(%updates: !m, %rows: !i, %base: !m) -> !m {{
              {result} tm_tensor.scatter {{dimension_map = array<i64: 0>}} unique_indices(false)
                  ins(%updates, %rows : !m, !i) outs(%base : !m) {MIX} {end}
            }}"
        );
        for (program, &width) in compile(&source)
            .iter()
            .flat_map(|it| widths.iter().map(move |width| (it, width)))
        {
            let (updates, base) = (numbers((300, width)), numbers((11, width)));
            let mut rows = numbers((300, 1)).mapv(|number| i64::from(number).rem_euclid(11));
            let mut expected = base.clone();
            for ((row, column), &update) in updates.indexed_iter() {
                let element = &mut expected[[rows[[row, 0]] as usize, column]];
                *element = mix(update, *element);
            }
            let run = |rows: &Array2<i64>| {
                program.call::<Array2<i32>>("f", (&updates, rows, &mut base.clone()))
            };
            assert_eq!(run(&rows)?, expected);
            for wrong in [-1, 11].into_iter().filter(|_| width > 0) {
                rows[[200, 0]] = wrong;
                assert_eq!(run(&rows).unwrap_err().kind(), ErrorKind::Runtime);
            }
        }
    }
    Ok(())
}

/// `scatter` along the last axis, as torch-mlir exports it, but with `count` rows.
fn exported_scatter(count: &str) -> String {
    format!(
        "!m = tensor<?x?xi32>
        !c = tensor<?x1xi64>
        !t = tensor<?x2xi64>
        #column = affine_map<(d0) -> (d0, 0)>
        func.func @f(%base: !m, %columns: tensor<?x?xi64>, %updates: !m) -> !m {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %height = tensor.dim %columns, %c0 : tensor<?x?xi64>
          %width = tensor.dim %columns, %c1 : tensor<?x?xi64>
          %count = {count} : index
          %column = tensor.empty(%count) : !c
          %flat = tensor.empty(%count) : tensor<?xi32>
          %all:3 = linalg.generic {{indexing_maps = [#column, #column, affine_map<(d0) -> (d0)>], iterator_types = [\"parallel\"]}}
              outs(%column, %column, %flat : !c, !c, tensor<?xi32>) {{
          ^bb0(%a: i64, %b: i64, %c: i32):
            %number = linalg.index 0 : index
            %j = arith.remsi %number, %width : index
            %rest = arith.divsi %number, %width : index
            %i = arith.remsi %rest, %height : index
            %to = tensor.extract %columns[%i, %j] : tensor<?x?xi64>
            %update = tensor.extract %updates[%i, %j] : !m
            %row = arith.index_cast %i : index to i64
            linalg.yield %row, %to, %update : i64, i64, i32
          }} -> (!c, !c, tensor<?xi32>)
          %empty = tensor.empty(%count) : !t
          %half = tensor.insert_slice %all#0 into %empty[0, 0] [%count, 1] [1, 1] : !c into !t
          %table = tensor.insert_slice %all#1 into %half[0, 1] [%count, 1] [1, 1] : !c into !t
          %r = tm_tensor.scatter {{dimension_map = array<i64: 0, 1>}} unique_indices(false)
              ins(%all#2, %table : tensor<?xi32>, !t) outs(%base : !m) {MIX} -> !m
          return %r : !m
        }}"
    )
}

#[test]
fn an_exported_scatter_builds_no_table() -> Result<()> {
    let product: fn(usize, usize) -> usize = |height, width| height * width;
    // The second has the same digits, but they do not count its rows.
    let counts = [
        ("arith.muli %height, %width", product),
        ("arith.muli %width, %width", |_, width| width * width),
    ];
    for (text, rows) in counts {
        let context = context(tm_tensor::dialect());
        let mut module = Module::parse(&context, &exported_scatter(text))?;
        opsmith::dialect::lower_to_linalg(&mut module)?;
        assert_eq!(count(&module, "linalg.generic"), 0);
        for program in both_paths(&module) {
            for (height, width) in [(3, 0), (1, 1), (3, 7), (150, 201)] {
                let (base, updates) = (numbers((height, 13)), numbers((height, width)));
                let mut columns = updates.mapv(|number| i64::from(number).rem_euclid(13));
                let mut expected = base.clone();
                for number in 0..rows(height, width) {
                    let from = [number / width % height, number % width];
                    let element = &mut expected[[from[0], columns[from] as usize]];
                    *element = mix(updates[from], *element);
                }
                let run = |columns: &Array2<i64>| {
                    program.call::<Array2<i32>>("f", (&base, columns, &updates))
                };
                assert_eq!(run(&columns)?, expected);
                if let Some(last) = columns.last_mut() {
                    *last = 13;
                    assert_eq!(run(&columns).unwrap_err().kind(), ErrorKind::Runtime);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn an_exported_index_add_builds_no_table() -> Result<()> {
    let spread = |name, source, index, size| {
        format!(
            "%{name}_all = linalg.generic {{indexing_maps = [affine_map<(i, j) -> ({index})>, affine_map<(i, j) -> (i, j)>],
                iterator_types = [\"parallel\", \"parallel\"]}} ins({source} : tensor<{size}xi64>) outs(%empty : !i) {{
            ^bb0(%new: i64, %old: i64):
              linalg.yield %new : i64
            }} -> !i
            %{name}_flat = tensor.collapse_shape %{name}_all [[0, 1]] : !i into tensor<450xi64>
            %{name} = tensor.expand_shape %{name}_flat [[0, 1]] output_shape [450, 1] : tensor<450xi64> into !c"
        )
    };
    let (rows, columns) = (
        spread("rows", "%counted", "i", 9),
        spread("columns", "%to", "j", 50),
    );
    let source = format!(
        "!m = tensor<9x13xi32>
        !i = tensor<9x50xi64>
        !c = tensor<450x1xi64>
        func.func @f(%base: !m, %to: tensor<50xi64>, %updates: tensor<9x50xi32>) -> !m {{
          %line = tensor.empty() : tensor<9xi64>
          %counted = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}}
              outs(%line : tensor<9xi64>) {{
          ^bb0(%old: i64):
            %index = linalg.index 0 : index
            %row = arith.index_cast %index : index to i64
            linalg.yield %row : i64
          }} -> tensor<9xi64>
          %empty = tensor.empty() : !i
          {rows}
          {columns}
          %table = tensor.concat dim(1) %rows, %columns : (!c, !c) -> tensor<450x2xi64>
          %flat = tensor.collapse_shape %updates [[0, 1]] : tensor<9x50xi32> into tensor<450xi32>
          %each = tensor.expand_shape %flat [[0, 1, 2]] output_shape [450, 1, 1] : tensor<450xi32> into tensor<450x1x1xi32>
          %r = tm_tensor.scatter {{dimension_map = array<i64: 0, 1>}} unique_indices(false)
              ins(%each, %table : tensor<450x1x1xi32>, tensor<450x2xi64>) outs(%base : !m) {MIX} -> !m
          return %r : !m
        }}"
    );
    let context = context(tm_tensor::dialect());
    let mut module = Module::parse(&context, &source)?;
    opsmith::dialect::lower_to_linalg(&mut module)?;
    assert_eq!(count(&module, "linalg.generic"), 0);
    let (base, updates) = (numbers((9, 13)), numbers((9, 50)));
    let (to, mut expected) = (
        Array1::from_shape_fn(50, |at| at as i64 * 5 % 13),
        base.clone(),
    );
    for ((row, column), &update) in updates.indexed_iter() {
        let element = &mut expected[[row, to[column] as usize]];
        *element = mix(update, *element);
    }
    for program in both_paths(&module) {
        assert_eq!(
            program.call::<Array2<i32>>("f", (&base, &to, &updates))?,
            expected
        );
    }
    Ok(())
}
