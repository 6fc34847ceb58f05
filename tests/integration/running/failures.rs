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
            paths.fails("gather", (&table, &with(2)), "out of range");
            paths.fails("gather", (&table, &with(-1)), "out of range");
        }
        paths.fails("divide", (&ones, &table), "differs from");
        paths.gives("divide", (&least, &ones), least.clone());
        paths.gives("gather", (&table, &ones), Array1::from_elem(length, 6));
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
    paths.fails("zeros", (-1i64, -1i64), "negative");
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
