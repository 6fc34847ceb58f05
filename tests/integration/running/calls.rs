//! Arguments and results.

use super::Paths;
use crate::support::both_paths;
use opsmith::ndarray::{Array1, Array2, ArrayView2, array, s};
use opsmith::prelude::*;
use opsmith::{ErrorKind, Output};

fn counting(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        (row * columns + column) as f32
    })
}

#[track_caller]
fn message<T>(result: Result<T>) -> String {
    let error = result.err().expect("the call must fail");
    assert_eq!(error.kind(), ErrorKind::Argument, "{error}");
    error.to_string()
}

const ADD: &str = "
    func.func @add(%x: tensor<2x?xf32>, %y: tensor<2x?xf32>) -> tensor<2x?xf32> {
      %sum = linalg.add ins(%x, %y : tensor<2x?xf32>, tensor<2x?xf32>) outs(%x : tensor<2x?xf32>) -> tensor<2x?xf32>
      return %sum : tensor<2x?xf32>
    }
    func.func @square(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xi32>) {
      %y = arith.mulf %x, %x : tensor<2x3xf32>
      %c = arith.constant dense<[4, 5]> : tensor<2xi32>
      return %y, %y, %x, %c : tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xi32>
    }";

type Squares = (Array2<f32>, Array2<f32>, Array2<f32>, Array1<i32>);

#[test]
fn a_wrong_call_names_what_is_wrong() {
    let (program, x) = (Paths::new(ADD).0.remove(1), counting(2, 3));
    type Sum = Array2<f32>;
    let second = "`add`: argument 1 is `tensor<2x?xf32>`, but it is given";
    for (found, expected) in [
        (
            message(program.call::<Sum>("add", (&x, &x.mapv(f64::from)))),
            format!("{second} `f64` of shape [2, 3]"),
        ),
        (
            message(program.call::<Sum>("add", (&x, x.row(0)))),
            format!("{second} `f32` of shape [3]"),
        ),
        (
            message(program.call::<Sum>("add", (&x, x.t()))),
            format!("{second} `f32` of shape [3, 2]"),
        ),
        (
            message(program.call::<Sum>("add", (&x, 1f32))),
            format!("{second} `f32` of shape []"),
        ),
        (
            message(program.call::<Sum>("add", &x)),
            "`add`: the number of arguments is 2, but the call has 1".into(),
        ),
        (
            message(program.call::<()>("add", (&x, &x))),
            "`add`: the number of results is 1, but the call has 0".into(),
        ),
        (
            message(program.call::<Array1<f32>>("add", (&x, &x))),
            "`add`: result 0 is `tensor<2x?xf32>`, not of rank 1".into(),
        ),
        (
            message(program.call::<(Sum, Sum, Array2<i8>, Output)>("square", &x)),
            "`square`: result 2 is `tensor<2x3xf32>`, not of `i8`".into(),
        ),
        (
            message(program.call::<()>("sum", ())),
            "there is no public function `sum`; the program has [`add`, `square`]".into(),
        ),
    ] {
        assert_eq!(found, expected);
    }
}

#[test]
fn every_view_suits_every_kind_of_parameter() {
    let double = |name: &str, of: &str| {
        format!(
            "func.func @{name}(%x: {of}, %y: {of}) {{
           linalg.add ins(%x, %x : {of}, {of}) outs(%y : {of})
           return
         }}"
        )
    };
    let paths = Paths::new(
        &[
            double("rows", "memref<?x?xf32>"),
            double("strided", "memref<?x?xf32, strided<[?, ?], offset: ?>>"),
            double("pitched", "memref<?x?xf32, strided<[?, 1], offset: 3>>"),
            "func.func @tensor(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
           %y = arith.addf %x, %x : tensor<?x?xf32>
           return %y : tensor<?x?xf32>
         }"
            .into(),
        ]
        .concat(),
    );
    let (x, row) = (counting(19, 37), counting(1, 37));
    let views: [ArrayView2<f32>; 9] = [
        x.view(),
        x.t(),
        x.slice(s![..;-1, ..;-1]),
        x.slice(s![2..9, 3..30]),
        x.slice(s![1..;3, ..;-2]),
        row.broadcast((5, 37)).unwrap(),
        x.slice(s![..0, ..]),
        x.slice(s![.., 4..4]),
        x.slice(s![.., 4..5]),
    ];
    for view in views {
        let (expected, (rows, columns)) = (&view * 2.0, view.dim());
        paths.gives("tensor", view, expected.clone());
        for program in &paths.0 {
            for name in ["rows", "strided", "pitched"] {
                for step in [1, -2] {
                    let mut whole = Array2::from_elem((rows + 1, 2 * columns), -1f32);
                    let part = s![1.., ..columns * isize::unsigned_abs(step);step];
                    let mut wanted = whole.clone();
                    wanted.slice_mut(part).assign(&expected);
                    program
                        .call::<()>(name, (view, whole.slice_mut(part)))
                        .unwrap();
                    assert_eq!(whole, wanted, "{name} on the strides {:?}", view.strides());
                }
            }
        }
    }
}

#[test]
fn fixed_strides_and_writes_are_checked() {
    let paths = Paths::new(
        "
        func.func @clear(%x: memref<2x2xf32, strided<[4, 1]>>) {
          %zero = arith.constant 0.0 : f32
          linalg.fill ins(%zero : f32) outs(%x : memref<2x2xf32, strided<[4, 1]>>)
          return
        }
        func.func @outer(%x: memref<2x2xf32, strided<[4, 1]>>) {
          call @clear(%x) : (memref<2x2xf32, strided<[4, 1]>>) -> ()
          return
        }",
    );
    for program in &paths.0 {
        let mut x = counting(2, 4);
        for name in ["clear", "outer"] {
            assert_eq!(
                message(program.call::<()>(name, x.slice(s![.., 1..3]))),
                format!("`{name}`: argument 0 is written, so it needs a mutable view")
            );
        }
        assert!(
            message(program.call::<()>("clear", &mut counting(2, 2)))
                .ends_with("it is given the strides [2, 1]")
        );
        program
            .call::<()>("outer", x.slice_mut(s![.., 1..3]))
            .unwrap();
        assert_eq!(x, array![[0., 0., 0., 3.], [4., 0., 0., 7.]]);
    }
}

#[test]
fn inputs_and_constants_are_never_overwritten() {
    let (paths, mut x) = (Paths::new(ADD), counting(2, 3));
    for program in &paths.0 {
        let sum: Array2<f32> = program
            .call("add", (x.view_mut(), &counting(2, 3)))
            .unwrap();
        assert_eq!((&sum, &x), (&(counting(2, 3) * 2.0), &counting(2, 3)));
        for _ in 0..2 {
            let (mut first, second, mut same, mut constant): Squares =
                program.call("square", &x).unwrap();
            assert_eq!((&first, &same, &constant), (&(&x * &x), &x, &array![4, 5]));
            first.fill(9.0);
            same.fill(9.0);
            constant.fill(9);
            assert_eq!((&second, &x), (&(&x * &x), &counting(2, 3)));
        }
    }
}

#[test]
fn results_go_into_the_callers_views() {
    let x = counting(2, 3);
    for program in Paths::new(ADD).0 {
        let (mut first, mut second, mut same, mut constant) = (
            counting(2, 3),
            counting(3, 2),
            counting(2, 3) + 1.0,
            array![0, 0],
        );
        program
            .call_into(
                "square",
                &x,
                (
                    &mut first,
                    second.view_mut().reversed_axes(),
                    &mut same,
                    &mut constant,
                ),
            )
            .unwrap();
        assert_eq!(
            (&first, second.t(), &same, constant),
            (&(&x * &x), (&x * &x).view(), &x, array![4, 5])
        );
        program.call_into("add", (&x, &x), &mut first).unwrap();
        assert_eq!(first, &x * 2.0);
        assert_eq!(
            message(program.call_into("add", (&x, &x), &mut counting(2, 4))),
            "`add`: result 0 has the shape [2, 3], but it is given a view of shape [2, 4]"
        );
        assert_eq!(
            message(program.call_into("add", (&x, &x), &first)),
            "`add`: result 0 is written, so it needs a mutable view"
        );
    }
}

#[test]
fn scalars_go_in_and_out() {
    let types = "i1, i8, i16, i64, index, f16, bf16, f64, complex<f32>, complex<f64>";
    let names: Vec<_> = (0..10).map(|position| format!("%x{position}")).collect();
    let parameters: Vec<_> = names
        .iter()
        .zip(types.split(", "))
        .map(|(name, of)| format!("{name}: {of}"))
        .collect();
    let paths = Paths::new(&format!(
        "func.func @same({}) -> ({types}) {{ return {} : {types} }}",
        parameters.join(", "),
        names.join(", ")
    ));
    let values = (
        true,
        -3i8,
        60_000u16,
        i64::MIN,
        7usize,
        f16::PI,
        bf16::E,
        0.1f64,
        Complex32::new(1., -2.),
        Complex64::new(3., 4.),
    );
    paths.gives("same", values, values);
}

#[test]
fn only_a_built_function_remembers_its_signs() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func("same", [tensor::<i8>([1]), tensor::<u8>([1])], |_, both| {
            Ok(both)
        })
        .unwrap();
    let (signed, unsigned) = (array![-1i8], array![255u8]);
    for program in both_paths(&module) {
        let same: (Array1<i8>, Array1<u8>) = program.call("same", (&signed, &unsigned)).unwrap();
        assert_eq!(same, (signed.clone(), unsigned.clone()));
        assert!(
            message(program.call::<Vec<Output>>("same", (&unsigned, &unsigned)))
                .contains("argument 0")
        );
        assert!(
            message(program.call::<Vec<Output>>("same", (&signed, &signed))).contains("argument 1")
        );
        assert!(
            message(program.call::<(Array1<u8>, Output)>("same", (&signed, &unsigned)))
                .contains("result 0")
        );
    }
    let parsed = Paths::new(
        "func.func @same(%x: tensor<1xi8>) -> tensor<1xi8> { return %x : tensor<1xi8> }",
    );
    parsed.gives("same", &signed, unsigned.clone());
    parsed.gives("same", &unsigned, signed);
}

#[test]
fn threads_share_a_program_and_do_not_change_its_results() {
    let programs = {
        let context = Context::new();
        let mut module = Module::new(&context);
        module
            .func("cube", [tensor::<f32>([DYNAMIC, DYNAMIC])], |f, [x]| {
                Ok([f.emit(einsum(
                    "ik,kj->ij",
                    [f.emit(einsum("ik,jk->ij", [x, x]))?, x],
                ))?])
            })
            .unwrap();
        [1, 2, 7, 0, usize::MAX]
            .map(|threads| Program::compile(&module, &Target::host().threads(threads)).unwrap())
    };
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let programs = &programs;
            scope.spawn(move || {
                let x = counting(150 + seed, 170).mapv(f32::sin);
                let expected: Array2<f32> = programs[0].call("cube", &x).unwrap();
                for program in programs.iter().cycle().take(20) {
                    assert!(program.call::<Array2<f32>>("cube", &x).unwrap() == expected);
                }
            });
        }
    });
}
