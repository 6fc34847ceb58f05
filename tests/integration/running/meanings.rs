//! What the ops mean at the edges of their operands.

use super::Paths;
use opsmith::ndarray::{Array1, array};

#[test]
fn a_shift_by_the_width_or_more_leaves_zero_or_the_sign() {
    let shift = |name| {
        format!(
            "func.func @{name}(%x: tensor<?xi8>, %n: tensor<?xi8>) -> tensor<?xi8> {{
              %y = arith.{name} %x, %n : tensor<?xi8>
              return %y : tensor<?xi8>
            }}"
        )
    };
    let paths = Paths::everywhere(&["shli", "shrui", "shrsi"].map(shift).concat());
    let counts = Array1::from_iter(i8::MIN..=i8::MAX);
    for value in [77i8, -77] {
        let x = Array1::from_elem(counts.len(), value);
        let each =
            |shift: fn(i8, u32) -> i8| counts.mapv(|count| shift(value, (count as u8).into()));
        paths.gives("shli", (&x, &counts), each(i8::unbounded_shl));
        paths.gives("shrsi", (&x, &counts), each(i8::unbounded_shr));
        paths.gives(
            "shrui",
            (&x, &counts),
            each(|x, count| (x as u8).unbounded_shr(count) as i8),
        );
    }
}

#[test]
fn a_loop_runs_each_round_up_to_the_limit_of_its_type() {
    let sum = |name, kind| {
        format!(
            "func.func @{name}(%start: i8, %end: i8, %step: i8) -> i32 {{
              %zero = arith.constant 0 : i32
              %r = scf.for {kind} %i = %start to %end step %step iter_args(%n = %zero) -> i32 : i8 {{
                %wide = arith.extui %i : i8 to i32
                %m = arith.addi %n, %wide : i32
                scf.yield %m : i32
              }}
              return %r : i32
            }}"
        )
    };
    let paths = Paths::everywhere(&(sum("signed", "") + &sum("unsigned", "unsigned")));
    let edges = [0u8, 1, 10, 120, 127, 128, 130, 255];
    for (start, end) in edges
        .into_iter()
        .flat_map(|start| edges.map(|end| (start, end)))
    {
        for step in edges.into_iter().skip(1) {
            let unsigned = (start..end).step_by(step.into()).map(i32::from);
            paths.gives("unsigned", (start, end, step), unsigned.sum::<i32>());
            let signed = (start as i8..end as i8).step_by(step.into());
            match step as i8 > 0 {
                true => paths.gives(
                    "signed",
                    (start, end, step),
                    signed.map(|i| i32::from(i as u8)).sum::<i32>(),
                ),
                false => paths.fails("signed", (start, end, step), "step is not positive"),
            }
        }
    }
}

#[test]
fn a_subscript_with_a_division_is_refused_just_where_it_is_out_of_range() {
    type Subscript = (&'static str, fn(i64) -> i64);
    let subscripts: [Subscript; 5] = [
        ("(2 - d) floordiv 4", |d| (2 - d).div_euclid(4)),
        ("(d - 6) floordiv 4 + 5", |d| (d - 6).div_euclid(4) + 5),
        ("(d - 3) ceildiv 2 + 1", |d| (d - 2).div_euclid(2) + 1),
        ("(7 - d * 3) mod 4 + (1 - d) floordiv 3", |d| {
            (7 - d * 3).rem_euclid(4) + (1 - d).div_euclid(3)
        }),
        ("(2 - d * 100000000001) floordiv 4", |d| {
            (2 - d * 100_000_000_001).div_euclid(4)
        }),
    ];
    for (text, subscript) in subscripts {
        let paths = Paths::new(&format!(
            r#"func.func @f(%a: tensor<?xi64>, %o: tensor<?xi64>) -> tensor<?xi64> {{
              %r = linalg.generic {{indexing_maps = [affine_map<(d) -> ({text})>, affine_map<(d) -> (d)>], iterator_types = ["parallel"]}}
                  ins(%a : tensor<?xi64>) outs(%o : tensor<?xi64>) {{
              ^bb0(%x: i64, %y: i64):
                linalg.yield %x : i64
              }} -> tensor<?xi64>
              return %r : tensor<?xi64>
            }}"#
        ));
        for (size, count) in (0..7).flat_map(|size| (0..12).map(move |count| (size, count))) {
            let (a, read) = (
                Array1::from_iter(0..size),
                Array1::from_iter((0..count).map(subscript)),
            );
            match read.iter().all(|position| (0..size).contains(position)) {
                true => paths.gives("f", (&a, &read), read.clone()),
                false => paths.fails("f", (&a, &read), "out of range"),
            }
        }
    }
}

#[test]
fn a_read_out_of_range_is_an_error_unless_a_select_discards_it() {
    let paths = Paths::everywhere(
        r#"
        #same = affine_map<(i) -> (i)>
        func.func @f(%table: tensor<?xf32>, %ids: tensor<?xi64>, %low: i64, %high: i64) -> tensor<?xf32> {
          %axis = arith.constant 0 : index
          %zero = arith.constant 0.0 : f32
          %n = tensor.dim %ids, %axis : tensor<?xi64>
          %empty = tensor.empty(%n) : tensor<?xf32>
          %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
              ins(%ids : tensor<?xi64>) outs(%empty : tensor<?xf32>) {
          ^bb0(%id: i64, %old: f32):
            %at = arith.index_cast %id : i64 to index
            %read = tensor.extract %table[%at] : tensor<?xf32>
            %twice = arith.addf %read, %read : f32
            %is_low = arith.cmpi slt, %id, %low : i64
            %inner = arith.select %is_low, %zero, %twice : f32
            %fits = arith.cmpi slt, %id, %high : i64
            %outer = arith.select %fits, %inner, %zero : f32
            linalg.yield %outer : f32
          } -> tensor<?xf32>
          return %y : tensor<?xf32>
        }"#,
    );
    let (table, ids) = (array![1f32, 2.], array![-1i64, 0, 1, 2, 1 << 40]);
    paths.gives(
        "f",
        (&table, &ids, 0i64, 2i64),
        array![0f32, 2., 4., 0., 0.],
    );
    paths.gives(
        "f",
        (&Array1::<f32>::zeros(0), &ids, 0i64, 0i64),
        Array1::<f32>::zeros(5),
    );
    paths.fails("f", (&table, &ids, -1i64, 2i64), "out of range");
    paths.fails("f", (&table, &ids, 0i64, 3i64), "out of range");
}

#[test]
fn a_select_on_whole_tensors_discards_a_read_out_of_range() {
    let mut paths = Paths::everywhere(
        r#"
        #same = affine_map<(i) -> (i)>
        func.func @f(%table: tensor<?xf32>, %ids: tensor<?xi64>, %mask: tensor<?xi1>, %other: tensor<?xf32>) -> tensor<?xf32> {
          %axis = arith.constant 0 : index
          %n = tensor.dim %ids, %axis : tensor<?xi64>
          %empty = tensor.empty(%n) : tensor<?xf32>
          %gathered = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
              ins(%ids : tensor<?xi64>) outs(%empty : tensor<?xf32>) {
          ^bb0(%id: i64, %old: f32):
            %at = arith.index_cast %id : i64 to index
            %read = tensor.extract %table[%at] : tensor<?xf32>
            linalg.yield %read : f32
          } -> tensor<?xf32>
          %same = arith.maximumf %gathered, %gathered : tensor<?xf32>
          %sum = arith.addf %same, %other : tensor<?xf32>
          %y = arith.select %mask, %sum, %other : tensor<?xi1>, tensor<?xf32>
          return %y : tensor<?xf32>
        }"#,
    );
    // Outlining puts the select in another function, from where it discards nothing.
    paths.0.pop();
    let (table, ids, other) = (
        array![1f32, 2.],
        array![-1i64, 1, 0, 2],
        array![10f32, 20., 30., 40.],
    );
    let mask = array![false, true, true, false];
    paths.gives(
        "f",
        (&table, &ids, &mask, &other),
        array![10f32, 22., 31., 40.],
    );
    paths.fails(
        "f",
        (&table, &ids, &array![false, true, true, true], &other),
        "out of range",
    );
    // Affine loops do not compare sizes.
    paths.0.pop();
    paths.fails("f", (&table, &array![0i64, 1], &mask, &other), "differs");
}

#[test]
fn only_a_sample_that_is_padded_with_zeros_is_zero_beyond_the_untested_border() {
    let paths = Paths::everywhere(
        "
        func.func @sample(%image: tensor<1x1x2x2xf32>, %at: f32) -> f32 {
          %zero = arith.constant 0.0 : f32
          %first = arith.constant 0 : i64
          %plane = arith.constant 0 : index
          %whole = arith.fptosi %at : f32 to i64
          %is_before = arith.cmpf olt, %at, %zero : f32
          %clamped = arith.select %is_before, %first, %whole : i64
          %index = arith.index_cast %clamped : i64 to index
          %read = tensor.extract %image[%plane, %plane, %index, %index] : tensor<1x1x2x2xf32>
          %y = arith.select %is_before, %zero, %read : f32
          return %y : f32
        }
        func.func @look_up(%table: tensor<2xf32>, %at: f32) -> f32 {
          %zero = arith.constant 0.0 : f32
          %whole = arith.fptosi %at : f32 to i64
          %index = arith.index_cast %whole : i64 to index
          %read = tensor.extract %table[%index] : tensor<2xf32>
          %is_before = arith.cmpf olt, %at, %zero : f32
          %y = arith.select %is_before, %zero, %read : f32
          return %y : f32
        }",
    );
    for (at, sample) in [(-9f32, 0f32), (0.5, 5.), (1.5, 6.), (9., 0.)] {
        paths.gives("sample", (&array![[[[5f32, 1.], [2., 6.]]]], at), sample);
    }
    paths.gives("look_up", (&array![5f32, 6.], -9f32), 0f32);
    paths.fails("look_up", (&array![5f32, 6.], 9f32), "out of range");
}

#[test]
fn no_fold_hides_a_mistake_from_its_check() {
    let paths = Paths::new(
        "
        func.func @cast(%x: tensor<?xi32>) -> index {
          %axis = arith.constant 0 : index
          %fixed = tensor.cast %x : tensor<?xi32> to tensor<5xi32>
          %size = tensor.dim %fixed, %axis : tensor<5xi32>
          return %size : index
        }
        func.func @read(%v: i32, %i: index) -> i32 {
          %x = tensor.splat %v : tensor<4xi32>
          %y = tensor.extract %x[%i] : tensor<4xi32>
          return %y : i32
        }",
    );
    paths.fails("cast", &array![1, 2], "is not 5");
    paths.gives("read", (7, 3usize), 7);
    paths.fails("read", (7, 4usize), "out of range");
}

#[test]
fn casts_remainders_and_resources_keep_their_values() {
    let paths = Paths::everywhere(
        r#"
        func.func @narrow(%x: index) -> index {
          %byte = arith.index_cast %x : index to i8
          %y = arith.index_cast %byte : i8 to index
          return %y : index
        }
        func.func @remainder(%a: i32, %b: i32) -> i32 {
          %y = arith.remsi %a, %b : i32
          return %y : i32
        }
        func.func @bits() -> tensor<3xi1> {
          %y = arith.constant dense_resource<b> : tensor<3xi1>
          return %y : tensor<3xi1>
        }
        {-# dialect_resources: {builtin: {b: "0x01000000010001"}} #-}"#,
    );
    paths.gives("narrow", 300usize, 44usize);
    paths.gives("remainder", (i32::MIN, -1), 0);
    paths.gives("remainder", (-7, 2), -1);
    paths.gives("bits", (), array![true, false, true]);
}
