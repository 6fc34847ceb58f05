//! Checks that fail while a program runs.

use super::Paths;
use opsmith::ndarray::{Array1, array};

#[test]
fn a_failure_in_a_callee_has_its_own_place() {
    let paths = Paths::new(
        r#"func.func private @check(%ok: i1, %x: tensor<?xf32>) -> tensor<?xf32> {
      cf.assert %ok, "not ok"
      %y = arith.negf %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }
    func.func @twice(%ok: i1, %x: tensor<?xf32>) -> tensor<?xf32> {
      %y = call @check(%ok, %x) : (i1, tensor<?xf32>) -> tensor<?xf32>
      %z = call @check(%ok, %y) : (i1, tensor<?xf32>) -> tensor<?xf32>
      return %z : tensor<?xf32>
    }"#,
    );
    let x = array![1f32, 2.];
    for program in &paths.0 {
        assert_eq!(
            program
                .call::<Array1<f32>>("twice", (false, &x))
                .unwrap_err()
                .to_string(),
            "-:2:7: not ok"
        );
    }
    paths.gives("twice", (true, &x), x.clone());
}

#[test]
fn to_reach_what_is_unreachable_is_an_error() {
    let paths = Paths::new(
        "func.func @f(%ok: i1, %x: tensor<?xf32>) -> tensor<?xf32> { cf.cond_br %ok, ^good, ^bad
         ^bad: ub.unreachable
         ^good: %any = ub.poison : tensor<?xf32>
           %y = arith.select %ok, %x, %any : tensor<?xf32>
           return %y : tensor<?xf32> }",
    );
    let x = array![1f32, 2.];
    for program in &paths.0 {
        let error = program.call::<Array1<f32>>("f", (false, &x)).unwrap_err();
        assert_eq!(error.to_string(), "-:2:16: `ub.unreachable` is reached");
    }
    paths.gives("f", (true, &x), x.clone());
}

#[test]
fn a_failure_in_any_lane_or_thread_is_an_error() {
    let paths = Paths::new("
        func.func @divide(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
          %z = arith.divsi %x, %y : tensor<?xi32>
          return %z : tensor<?xi32>
        }
        func.func @gather(%table: tensor<?xi32>, %ids: tensor<?xi32>) -> tensor<?xi32> {
          %rows = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]} outs(%ids : tensor<?xi32>) {
          ^bb0(%id: i32):
            %index = arith.index_cast %id : i32 to index
            %row = tensor.extract %table[%index] : tensor<?xi32>
            linalg.yield %row : i32
          } -> tensor<?xi32>
          return %rows : tensor<?xi32>
        }");
    let table = array![5, 6];
    let ids = array![0, 1, 0, 1, 1, 9, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3];
    paths.fails("gather", (&table, &ids), "the index is 9,");
    for length in [1, 37, 1_000_003] {
        let (ones, least) = (
            Array1::<i32>::ones(length),
            Array1::from_elem(length, i32::MIN),
        );
        for place in [0, length / 2, length - 1] {
            let with = |value| {
                let mut changed = ones.clone();
                changed[place] = value;
                changed
            };
            paths.fails("divide", (&least, &with(0)), "division by zero");
            paths.fails("divide", (&least, &with(-1)), "division overflows");
            for index in [2, -1] {
                let fault = format!("out of range: the index is {index}, but the size is 2");
                paths.fails("gather", (&table, &with(index)), &fault);
            }
        }
        let fault = format!("differs from dimension 0 of operand 0: 2 != {length}");
        paths.fails("divide", (&ones, &table), &fault);
        paths.gives("divide", (&least, &ones), least.clone());
        paths.gives("gather", (&table, &ones), Array1::from_elem(length, 6));
    }
}

#[test]
fn a_failure_gives_the_numbers_to_blame() {
    let paths = Paths::new(
        r#"func.func @slice(%x: tensor<?xi32>, %first: index, %count: index, %step: index) -> tensor<?xi32> {
          %y = tensor.extract_slice %x[%first] [%count] [%step] : tensor<?xi32> to tensor<?xi32>
          return %y : tensor<?xi32>
        }
        func.func @fifth(%x: tensor<?xi32>) -> i32 {
          %four = arith.constant 4 : index
          %y = tensor.extract %x[%four] : tensor<?xi32>
          return %y : i32
        }
        func.func @masked(%table: tensor<?x?xi32>, %row: index, %ids: tensor<?xi32>) -> tensor<?xi32> {
          %zero = arith.constant 0 : i32
          %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%ids : tensor<?xi32>) {
          ^bb0(%id: i32):
            %column = arith.index_cast %id : i32 to index
            %read = tensor.extract %table[%row, %column] : tensor<?x?xi32>
            %is_padding = arith.cmpi slt, %id, %zero : i32
            %chosen = arith.select %is_padding, %zero, %read : i32
            linalg.yield %chosen : i32
          } -> tensor<?xi32>
          return %y : tensor<?xi32>
        }
        func.func @own(%a: index, %b: index) {
          %same = arith.cmpi eq, %a, %b : index
          cf.assert %same, "mine"
          return
        }"#,
    );
    let (x, table) = (array![1, 2, 3], array![[1, 2, 3], [4, 5, 6]]);
    let beyond = |index: &str, size| format!("the index is {index}, but the size is {size}");
    paths.fails("slice", (&x, -2i64, 1i64, 1i64), &beyond("-2", 3));
    paths.fails("slice", (&x, 1i64, 3i64, 2i64), &beyond("5", 3));
    let huge = beyond("9223372036854775807 or more", 3);
    paths.fails("slice", (&x, 1i64, 5i64, 1i64 << 62), &huge);
    paths.fails("fifth", &x, &beyond("4", 3));
    paths.fails(
        "masked",
        (&table, 1i64, &array![-1, 2, 7, 8]),
        &beyond("7", 3),
    );
    paths.fails("masked", (&table, 6i64, &array![-1, 2]), &beyond("6", 2));
    for program in &paths.0 {
        let error = program.call::<()>("own", (1i64, 2i64)).unwrap_err();
        assert_eq!(error.message(), "mine");
    }
}

#[test]
fn an_impossible_allocation_is_an_error() {
    let paths = Paths::new(
        "
        func.func @zeros(%m: index, %n: index) -> tensor<?x?xi32> {
          %x = tensor.empty(%m, %n) : tensor<?x?xi32>
          return %x : tensor<?x?xi32>
        }
        func.func @stack(%n: index, %i: index) -> i32 {
          %x = memref.alloca(%n) : memref<?xi32>
          %y = memref.load %x[%i] : memref<?xi32>
          return %y : i32
        }
        func.func @splat() -> tensor<1000000000000000000xf32> {
          %one = arith.constant 1.0 : f32
          %x = tensor.splat %one : tensor<1000000000000000000xf32>
          return %x : tensor<1000000000000000000xf32>
        }",
    );
    paths.fails("zeros", (1i64 << 30, 1i64 << 30), "not enough memory");
    paths.fails("zeros", (1i64 << 32, 1i64 << 32), "not enough memory");
    paths.fails("zeros", (-1i64, -1i64), "negative: -1 < 0");
    paths.fails("stack", (1i64 << 60, 0i64), "not enough memory");
    paths.fails("splat", (), "not enough memory");
    paths.gives("stack", (5_000_000i64, 7i64), 0);
    paths.gives("zeros", (1i64, 2i64), array![[0, 0]]);
}

#[test]
fn a_later_static_size_is_not_assumed_by_earlier_ops() {
    let paths = Paths::new(
        "
        !any = tensor<?xf32>
        !large = tensor<50000000xf32>
        func.func @chain(%x: !any, %i: index) -> (f32, f32) {
          %zero = arith.constant 0 : index
          %n = tensor.dim %x, %zero : !any
          %empty = tensor.empty(%n) : !any
          %y = linalg.negf ins(%x : !any) outs(%empty : !any) -> !any
          %first = tensor.extract %y[%zero] : !any
          %z = tensor.cast %y : !any to !large
          %second = tensor.extract %z[%i] : !large
          return %first, %second : f32, f32
        }
        func.func @sliced(%x: !any, %n: index) -> (!large, !any) {
          %part = tensor.extract_slice %x[0] [%n] [1] : !any to !any
          %y = arith.negf %part : !any
          %z = tensor.cast %y : !any to !large
          return %z, %y : !large, !any
        }",
    );
    paths.fails("chain", (&array![1f32, 2.], 0usize), "dimension 0");
    paths.fails("sliced", (&array![1f32, 2.], 2usize), "dimension 0");
}
