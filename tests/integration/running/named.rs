//! Each kind of named linalg op, against values worked out apart from MLIR.

use super::Paths;
use opsmith::ndarray::{Array, Array2, Array4, Axis, array, s};

/// A function that applies `op` to its arguments, the last of which is the output.
fn function(name: &str, types: &[&str], op: &str) -> String {
    let (output, inputs) = types.split_last().unwrap();
    let names: Vec<_> = (0..inputs.len())
        .map(|position| format!("%x{position}"))
        .collect();
    let parameters: String = names
        .iter()
        .zip(inputs)
        .map(|(name, of)| format!("{name}: {of}, "))
        .collect();
    let op = op
        .replace(
            '@',
            &format!(
                "ins({} : {}) outs(%y : {output})",
                names.join(", "),
                inputs.join(", ")
            ),
        )
        .replace('$', output);
    format!(
        "func.func @{name}({parameters}%y: {output}) -> {output} {{\n %r = {op}\n return %r : {output}\n}}\n"
    )
}

#[test]
fn ops_on_matrices() {
    let (matrix, vector) = ("tensor<?x?xf32>", "tensor<?xf32>");
    let maps = "[affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]";
    let paths = Paths::new(
        &[
            function("map", &[matrix; 3], "linalg.map { arith.subf } @"),
            function(
                "reduce",
                &[matrix, vector],
                "linalg.reduce { arith.addf } @ dimensions = [0]",
            ),
            function(
                "transpose",
                &[matrix; 2],
                "linalg.transpose @ permutation = [1, 0]",
            ),
            function(
                "broadcast",
                &[vector, matrix],
                "linalg.broadcast @ dimensions = [1]",
            ),
            function(
                "contract",
                &[matrix; 3],
                &format!("linalg.contract indexing_maps = {maps} @ -> $"),
            ),
            function(
                "elementwise",
                &[matrix; 3],
                "linalg.elementwise kind = #linalg.elementwise_kind<mul> @ -> $",
            ),
            function("matvec", &[matrix, vector, vector], "linalg.matvec @ -> $"),
            function("dot", &[vector, vector, "tensor<f32>"], "linalg.dot @ -> $"),
            function(
                "widen",
                &["tensor<?x?xi8>", "tensor<?x?xi8>", "tensor<?x?xi32>"],
                "linalg.matmul @ -> $",
            ),
        ]
        .concat(),
    );
    let (x, y, v) = (
        array![[1f32, 2.], [3., 4.]],
        array![[5f32, 7.], [6., 9.]],
        array![1f32, -2.],
    );
    paths.gives("map", (&x, &y, &x), &x - &y);
    paths.gives("reduce", (&x, &v), x.sum_axis(Axis(0)) + &v);
    paths.gives("transpose", (&x, &y), x.t().to_owned());
    paths.gives("broadcast", (&v, &y), array![[1f32, 1.], [-2., -2.]]);
    paths.gives("contract", (&x, &y, &x), x.t().dot(&y) + &x);
    paths.gives("elementwise", (&x, &y, &x), &x * &y);
    paths.gives("matvec", (&x, &v, &v), x.dot(&v) + &v);
    paths.gives("dot", (&v, &v, 1f32), 6f32);
    paths.gives(
        "widen",
        (&array![[-128i8, 127]], &array![[-128i8], [2]], &array![[1]]),
        array![[16639]],
    );
    paths.fails("matvec", (&x, &array![1f32], &v), "differs from");
}

#[test]
fn ones_times_twos_on_memrefs() {
    let operands = "ins(%a, %b : memref<4x16xf32>, memref<16x8xf32>) outs(%c : memref<4x8xf32>)";
    let paths = Paths::new(&format!(
        "func.func @matmul(%a: memref<4x16xf32>, %b: memref<16x8xf32>, %c: memref<4x8xf32>) {{ linalg.matmul {operands} return }}"
    ));
    for program in paths.0 {
        let mut c = Array2::<f32>::zeros((4, 8));
        program
            .call::<()>(
                "matmul",
                (
                    &Array2::<f32>::ones((4, 16)),
                    &Array2::from_elem((16, 8), 2f32),
                    &mut c,
                ),
            )
            .unwrap();
        assert_eq!(c, Array2::from_elem((4, 8), 32.0));
    }
}

#[test]
fn convolution_and_pooling() {
    let (image, window) = (
        "tensor<?x?x?x?xf32>",
        "{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}",
    );
    let paths = Paths::new(
        &[
            function(
                "convolve",
                &[image; 3],
                &format!("linalg.conv_2d_nchw_fchw {window} @ -> $"),
            ),
            function(
                "pool",
                &[image, "tensor<3x3xf32>", image],
                &format!("linalg.pooling_nchw_max {window} @ -> $"),
            ),
        ]
        .concat(),
    );
    let data = |shape| {
        Array4::from_shape_fn(shape, |(a, b, c, d)| {
            ((a * 7 + b * 5 + c * 3 + d * d) % 11) as f32
        })
    };
    let (x, filter, zeros) = (
        data((2, 3, 9, 39)),
        data((3, 3, 3, 3)),
        Array4::<f32>::zeros((2, 3, 4, 19)),
    );
    let patch = |n, h: usize, w: usize| x.slice(s![n, .., 2 * h..2 * h + 3, 2 * w..2 * w + 3]);
    let convolved = Array::from_shape_fn(zeros.dim(), |(n, f, h, w)| {
        (&patch(n, h, w) * &filter.index_axis(Axis(0), f)).sum()
    });
    let pooled = Array::from_shape_fn(zeros.dim(), |(n, c, h, w)| {
        patch(n, h, w)
            .index_axis(Axis(0), c)
            .fold(0f32, |a, &b| a.max(b))
    });
    paths.gives("convolve", (&x, &filter, &zeros), convolved);
    paths.gives("pool", (&x, &Array2::<f32>::zeros((3, 3)), &zeros), pooled);
    paths.fails(
        "convolve",
        (&data((2, 3, 9, 38)), &filter, &zeros),
        "out of range",
    );
}

#[test]
fn softmax() {
    let paths = Paths::new(
        &(function(
            "columns",
            &["tensor<?x2xf32>"; 2],
            "linalg.softmax dimension(0) @ -> $",
        ) + "
        func.func @rows(%x: memref<2x2xf64>) -> memref<2x2xf64> {
          %y = memref.alloc() : memref<2x2xf64>
          linalg.softmax dimension(1) ins(%x : memref<2x2xf64>) outs(%y : memref<2x2xf64>)
          return %y : memref<2x2xf64>
        }"),
    );
    let x = array![[-900f32, 900.], [-900., 0.]];
    paths.gives("columns", (&x, &x), array![[0.5f32, 1.], [0.5, 0.]]);
    paths.gives("rows", &x.t().mapv(f64::from), array![[0.5, 0.5], [1., 0.]]);
    paths.fails("columns", (&x, &array![[0f32, 0.]]), "differs from");
}

#[test]
fn pack_and_unpack() {
    let layout = "outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]";
    let paths = Paths::new(&format!(
        "
        !plain = tensor<?x?xi32>
        !packed = tensor<?x?x2xi32>
        func.func @padded(%x: !plain, %y: !packed, %padding: i32) -> !packed {{
          %z = linalg.pack %x padding_value(%padding : i32) {layout} into %y : !plain -> !packed
          return %z : !packed
        }}
        func.func @exact(%x: !plain, %y: !packed) -> !packed {{
          %z = linalg.pack %x {layout} into %y : !plain -> !packed
          return %z : !packed
        }}
        func.func @unpack(%x: !packed, %y: !plain) -> !plain {{
          %z = linalg.unpack %x {layout} into %y : !packed -> !plain
          return %z : !plain
        }}"
    ));
    let (plain, packed) = (
        array![[1, 2, 3], [4, 5, 6]],
        array![[[1, 2], [4, 5]], [[3, -1], [6, -1]]],
    );
    paths.gives("padded", (&plain, &(&packed + 9), -1), packed.clone());
    paths.gives(
        "exact",
        (&array![[1, 2, 3, -1], [4, 5, 6, -1]], &(&packed + 9)),
        packed.clone(),
    );
    paths.fails("exact", (&plain, &packed), "out of range");
    paths.gives("unpack", (&packed, &(&plain + 9)), plain);
    paths.fails(
        "unpack",
        (&packed, &Array2::<i32>::zeros((2, 5))),
        "out of range",
    );
}
