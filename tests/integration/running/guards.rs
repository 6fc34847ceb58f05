//! Each tensor and memref op of the allow-list works, and each of its checks fires.

use super::Paths;
use opsmith::ndarray::{Array1, Array2, arr0, array, s};

const TYPES: &str = "
    !t = tensor<?xi32>
    !tt = tensor<?x?xi32>
    !m = memref<?xi32>
    !mm = memref<?x?xi32>
    !view = memref<?xi32, strided<[?], offset: ?>>
";

fn compile(functions: &str) -> Paths {
    Paths::new(&[TYPES, functions].concat())
}

#[test]
fn elements() {
    let paths = compile(
        "
        func.func @extract(%x: !t, %i: index) -> i32 {
          %y = tensor.extract %x[%i] : !t
          return %y : i32
        }
        func.func @insert(%x: !t, %i: index, %v: i32) -> !t {
          %y = tensor.insert %v into %x[%i] : !t
          return %y : !t
        }
        func.func @load(%x: !m, %i: index) -> i32 {
          %y = memref.load %x[%i] {alignment = 64} : !m
          return %y : i32
        }
        func.func @store(%i: index, %v: i32) -> memref<3xi32> {
          %x = memref.alloc() : memref<3xi32>
          memref.store %v, %x[%i] : memref<3xi32>
          return %x : memref<3xi32>
        }
        memref.global \"private\" constant @table : memref<3xi32> = dense<[4, 5, 6]>
        func.func @global(%i: index) -> i32 {
          %x = memref.get_global @table : memref<3xi32>
          %y = memref.load %x[%i] : memref<3xi32>
          return %y : i32
        }",
    );
    let x = array![1, 2, 3];
    paths.gives("extract", (&x, 2i64), 3);
    paths.gives("load", (&x, 1i64), 2);
    paths.gives("insert", (&x, 1i64, 9), array![1, 9, 3]);
    paths.gives("store", (1i64, 9), array![0, 9, 0]);
    paths.gives("global", 2i64, 6);
    assert_eq!(x, array![1, 2, 3]);
    for index in [3, -1, i64::MIN, 1 << 32] {
        paths.fails("extract", (&x, index), "out of range");
        paths.fails("load", (&x, index), "out of range");
        paths.fails("insert", (&x, index, 9), "out of range");
        paths.fails("store", (index, 9), "out of range");
        paths.fails("global", index, "out of range");
    }
}

#[test]
fn slices() {
    let paths = compile(
        "
        func.func @extract(%x: !t, %first: index, %count: index, %step: index) -> !t {
          %y = tensor.extract_slice %x[%first] [%count] [%step] : !t to !t
          return %y : !t
        }
        func.func @subview(%x: !m, %first: index, %count: index, %step: index) -> !view {
          %y = memref.subview %x[%first] [%count] [%step] : !m to !view
          return %y : !view
        }
        func.func @insert(%part: !t, %x: !t, %first: index, %count: index) -> !t {
          %y = tensor.insert_slice %part into %x[%first] [%count] [2] : !t into !t
          return %y : !t
        }
        func.func @column(%x: !tt, %column: index) -> tensor<2xi32> {
          %y = tensor.extract_slice %x[0, %column] [2, 1] [1, 1] : !tt to tensor<2xi32>
          return %y : tensor<2xi32>
        }",
    );
    let (x, part) = (array![1, 2, 3, 4, 5], array![8, 9]);
    for name in ["extract", "subview"] {
        paths.gives(name, (&x, 1i64, 2i64, 3i64), array![2, 5]);
        paths.gives(name, (&x, 4i64, 3i64, -2i64), array![5, 3, 1]);
        paths.gives(name, (&x, 5i64, 0i64, 1i64), Array1::<i32>::zeros(0));
        for (first, count, step) in [(4i64, 2i64, 1i64), (-1, 2, 1), (0, 2, -1), (0, 5, 1 << 62)] {
            paths.fails(name, (&x, first, count, step), "out of range");
        }
        paths.fails(name, (&x, 2i64, -1i64, 1i64), "negative");
    }
    paths.gives("insert", (&part, &x, 1i64, 2i64), array![1, 8, 3, 9, 5]);
    paths.fails("insert", (&part, &x, 3i64, 2i64), "out of range");
    paths.fails("insert", (&part, &x, 0i64, 3i64), "size of the slice");
    paths.gives("column", (&array![[1, 2], [3, 4]], 1i64), array![2, 4]);
    paths.fails("column", (&array![[1, 2], [3, 4]], 2i64), "out of range");
    paths.fails("column", (&array![[1, 2]], 0i64), "out of range");
}

#[test]
fn casts_and_reshapes() {
    let functions = |kind: &str, one: &str, two: &str| {
        format!(
            "
        func.func @{kind}_cast(%x: {one}) -> {kind}<6xi32> {{
          %y = {kind}.cast %x : {one} to {kind}<6xi32>
          return %y : {kind}<6xi32>
        }}
        func.func @{kind}_expand(%x: {one}, %m: index, %n: index) -> {two} {{
          %y = {kind}.expand_shape %x [[0, 1]] output_shape [%m, %n] : {one} into {two}
          return %y : {two}
        }}
        func.func @{kind}_collapse(%x: {two}) -> {one} {{
          %y = {kind}.collapse_shape %x [[0, 1]] : {two} into {one}
          return %y : {one}
        }}"
        )
    };
    let paths = compile(&[&functions("tensor", "!t", "!tt"), &functions("memref", "!m", "!mm"), "
        func.func @corner(%x: !tt, %n: index) -> !t {
          %y = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : !tt to !tt
          %z = tensor.collapse_shape %y [[0, 1]] : !tt into !t
          return %z : !t
        }
        func.func @column(%x: !tt, %n: index) -> (!t, !t) {
          %y = tensor.extract_slice %x[0, 1] [%n, 1] [1, 1] : !tt to tensor<?x1xi32>
          %column = tensor.collapse_shape %y [[0, 1]] : tensor<?x1xi32> into !t
          %z = tensor.extract_slice %x[1, 0] [1, %n] [1, 2] : !tt to tensor<1x?xi32>
          %row = tensor.collapse_shape %z [[0, 1]] : tensor<1x?xi32> into !t
          return %column, %row : !t, !t
        }
        func.func @fixed(%x: tensor<2x3xi32>) -> tensor<2xi32> {
          %y = tensor.extract_slice %x[0, 1] [2, 1] [1, 1] : tensor<2x3xi32> to tensor<2x1xi32>
          %z = tensor.collapse_shape %y [[0, 1]] : tensor<2x1xi32> into tensor<2xi32>
          return %z : tensor<2xi32>
        }
        func.func @backwards(%x: !view, %n: index, %m: index) -> memref<?x?xi32, strided<[?, ?], offset: ?>> {
          %y = memref.expand_shape %x [[0, 1]] output_shape [%n, %m] : !view into memref<?x?xi32, strided<[?, ?], offset: ?>>
          return %y : memref<?x?xi32, strided<[?, ?], offset: ?>>
        }
        func.func @reshape(%x: tensor<2x3xi32>, %shape: tensor<2xi32>) -> tensor<?x2xi32> {
          %y = tensor.reshape %x(%shape) : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<?x2xi32>
          return %y : tensor<?x2xi32>
        }
        func.func @flatten(%x: !t, %shape: tensor<1xindex>) -> !t {
          %y = tensor.reshape %x(%shape) : (!t, tensor<1xindex>) -> !t
          return %y : !t
        }"].concat());
    let (flat, rows, empty) = (
        array![1, 2, 3, 4, 5, 6],
        array![[1, 2, 3], [4, 5, 6]],
        Array1::<i32>::zeros(0),
    );
    for kind in ["tensor", "memref"] {
        let [cast, expand, collapse] =
            ["cast", "expand", "collapse"].map(|name| format!("{kind}_{name}"));
        paths.gives(&cast, &flat, flat.clone());
        paths.fails(&cast, &array![1, 2], "dimension 0 is not 6");
        paths.gives(&expand, (&flat, 2i64, 3i64), rows.clone());
        paths.gives(&expand, (&empty, 0i64, 3i64), Array2::<i32>::zeros((0, 3)));
        paths.gives(&expand, (&empty, 3i64, 0i64), Array2::<i32>::zeros((3, 0)));
        paths.fails(&expand, (&flat, 2i64, 4i64), "do not multiply");
        paths.fails(&expand, (&flat, -2i64, -3i64), "negative");
        paths.fails(&expand, (&empty, 1i64 << 32, 1i64 << 32), "do not multiply");
        paths.gives(&collapse, rows.t(), array![1, 4, 2, 5, 3, 6]);
    }
    paths.gives("corner", (&rows, 2i64), array![1, 2, 4, 5]);
    paths.gives("column", (&rows, 2i64), (array![2, 5], array![4, 6]));
    paths.gives("fixed", &rows, array![2, 5]);
    paths.gives(
        "backwards",
        (flat.slice(s![..;-1]), 2i64, 3i64),
        array![[6, 5, 4], [3, 2, 1]],
    );
    paths.gives(
        "reshape",
        (&rows, &array![3, 2]),
        array![[1, 2], [3, 4], [5, 6]],
    );
    paths.fails("reshape", (&rows, &array![4, 2]), "do not multiply");
    paths.fails("reshape", (&rows, &array![2, 3]), "dimension 1");
    paths.gives("flatten", (&flat, &array![6usize]), flat.clone());
    paths.fails("flatten", (&flat, &array![7usize]), "do not multiply");
}

#[test]
fn joining_padding_and_copying() {
    let paths = compile(
        "
        func.func @concat(%x: !tt, %y: !tt) -> tensor<?x3xi32> {
          %z = tensor.concat dim(1) %x, %y : (!tt, !tt) -> tensor<?x3xi32>
          return %z : tensor<?x3xi32>
        }
        func.func @pad(%x: !t, %low: index, %high: index) -> !t {
          %y = tensor.pad %x low[%low] high[%high] {
          ^bb0(%i: index):
            %v = arith.index_cast %i : index to i32
            tensor.yield %v : i32
          } : !t to !t
          return %y : !t
        }
        func.func @copy(%x: !view, %n: index) -> !m {
          %y = memref.alloc(%n) : !m
          memref.copy %x, %y : !view to !m
          return %y : !m
        }
        func.func @make(%n: index, %v: i32) -> (!t, !t, tensor<2xi32>, tensor<i32>) {
          %splat = tensor.splat %v[%n] : !t
          %count = tensor.generate %n {
          ^bb0(%i: index):
            %w = arith.index_cast %i : index to i32
            tensor.yield %w : i32
          } : !t
          %pair = tensor.from_elements %v, %v : tensor<2xi32>
          %one = tensor.from_elements %v : tensor<i32>
          return %splat, %count, %pair, %one : !t, !t, tensor<2xi32>, tensor<i32>
        }",
    );
    let (x, column) = (array![8, 9], array![[1], [2]]);
    paths.gives(
        "concat",
        (&column, &array![[3, 4], [5, 6]]),
        array![[1, 3, 4], [2, 5, 6]],
    );
    paths.fails(
        "concat",
        (&column, &array![[3, 4]]),
        "differ in dimension 0",
    );
    paths.fails("concat", (&column, &column), "dimension 1 is not 3");
    paths.gives("pad", (&x, 2i64, 1i64), array![0, 1, 8, 9, 4]);
    paths.gives("pad", (&x, -1i64, 1i64), array![9, 1]);
    paths.gives("pad", (&x, 3i64, -4i64), array![0]);
    paths.gives("pad", (&x, -5i64, 5i64), array![0, 1]);
    paths.fails("pad", (&x, -2i64, -1i64), "cropped by more than its size");
    paths.fails("pad", (&x, i64::MAX, i64::MAX), "too large");
    paths.gives("copy", (&x, 2i64), x.clone());
    paths.fails("copy", (&x, 1i64), "differ in dimension 0");
    paths.gives(
        "make",
        (3i64, 7),
        (array![7, 7, 7], array![0, 1, 2], array![7, 7], arr0(7)),
    );
    paths.fails("make", (-3i64, 7), "negative");
}

#[test]
fn subscripts_of_a_generic() {
    let function = |name: &str, subscript: &str| {
        format!(
            r#"
        func.func @{name}(%x: !t, %n: index) -> !t {{
          %empty = tensor.empty(%n) : !t
          %y = linalg.generic {{indexing_maps = [affine_map<(i) -> ({subscript})>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
              ins(%x : !t) outs(%empty : !t) {{
          ^bb0(%v: i32, %old: i32):
            linalg.yield %v : i32
          }} -> !t
          return %y : !t
        }}"#
        )
    };
    let x = array![10, 11, 12, 13];
    let cases = [
        ("odd", "2 * i + 1", array![11, 13]),
        ("back", "2 - i", array![12, 11, 10]),
        (
            "half",
            "i floordiv 2",
            array![10, 10, 11, 11, 12, 12, 13, 13],
        ),
        ("wrap", "(i * 3) mod 5", array![10, 13, 11]),
    ];
    let paths = compile(
        &cases
            .iter()
            .map(|(name, subscript, _)| function(name, subscript))
            .collect::<String>(),
    );
    for (name, _, expected) in cases {
        paths.fails(name, (&x, expected.len() + 1), "out of range");
        paths.gives(name, (&x, expected.len()), expected);
        paths.gives(
            name,
            (&Array1::<i32>::zeros(0), 0usize),
            Array1::<i32>::zeros(0),
        );
    }
}

#[test]
fn unwritten_memory_reads_as_zeros() {
    let paths = compile(
        r#"
        func.func @dirty(%x: !t) -> !t {
          %y = arith.addi %x, %x : !t
          %z = tensor.concat dim(0) %y, %y : (!t, !t) -> !t
          return %z : !t
        }
        func.func @sum(%x: !tt, %n: index) -> !t {
          %empty = tensor.empty(%n) : !t
          %y = linalg.reduce { arith.addi } ins(%x : !tt) outs(%empty : !t) dimensions = [1]
          return %y : !t
        }
        func.func @diagonal(%x: !t, %n: index) -> !tt {
          %empty = tensor.empty(%n, %n) : !tt
          %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
              ins(%x : !t) outs(%empty : !tt) {
          ^bb0(%v: i32, %old: i32):
            linalg.yield %v : i32
          } -> !tt
          return %y : !tt
        }
        func.func @last(%x: !tt, %n: index) -> !t {
          %empty = tensor.empty(%n) : !t
          %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
              ins(%x : !tt) outs(%empty : !t) {
          ^bb0(%v: i32, %old: i32):
            linalg.yield %v : i32
          } -> !t
          return %y : !t
        }
        func.func @fresh(%n: index) -> (!m, !t) {
          %x = memref.alloc(%n) : !m
          %empty = tensor.empty(%n) : !t
          %y = linalg.copy ins(%empty : !t) outs(%empty : !t) -> !t
          return %x, %y : !m, !t
        }"#,
    );
    let dirty = || paths.gives("dirty", &array![1, 2], array![2, 4, 2, 4]);
    dirty();
    paths.gives("sum", (&array![[1, 2], [3, 4]], 2usize), array![3, 7]);
    dirty();
    paths.gives("diagonal", (&array![1, 2], 2usize), array![[1, 0], [0, 2]]);
    dirty();
    paths.gives(
        "last",
        (&Array2::<i32>::zeros((4, 0)), 4usize),
        array![0, 0, 0, 0],
    );
    paths.gives("last", (&array![[1, 2], [3, 4]], 2usize), array![2, 4]);
    dirty();
    paths.gives("fresh", 4usize, (array![0, 0, 0, 0], array![0, 0, 0, 0]));
}
