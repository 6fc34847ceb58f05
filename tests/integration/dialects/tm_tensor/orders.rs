//! Sorts and their first elements, at sizes that take each way of finding them, against Rust's sort.

use crate::dialects::{context, count};
use crate::language::number::{Exact, Number};
use crate::support::{both_paths, stock};
use opsmith::dialects::tm_tensor;
use opsmith::ndarray::{ArrayD, Axis, Slice};
use opsmith::prelude::*;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
struct Case {
    shape: &'static [usize],
    axis: usize,
    kept: usize,
    is_static: bool,
    element: &'static str,
    comparison: &'static str,
}

const DESCENDING: Case = Case {
    shape: &[],
    axis: 1,
    kept: usize::MAX,
    is_static: true,
    element: "f32",
    comparison: "cmpf oge",
};

impl Case {
    fn sized(self, shape: &'static [usize], axis: usize, kept: usize) -> Self {
        Self {
            shape,
            axis,
            kept,
            ..self
        }
    }

    /// The function that torch-mlir exports for `sort` or `topk`.
    fn module(self, context: &Context) -> Module<'_> {
        let Self {
            axis,
            kept,
            element,
            comparison,
            ..
        } = self;
        let rank = self.shape.len();
        let list = |item: &dyn Fn(usize) -> String, separator| {
            Vec::from_iter((0..rank).map(item)).join(separator)
        };
        let or_static = |at: usize, dynamic: String| match self.is_static {
            true => self.shape[at].to_string(),
            false => dynamic,
        };
        let is_cut = |at| at == axis && kept != usize::MAX;
        let or_kept = |at, whole| {
            if is_cut(at) {
                kept.to_string()
            } else {
                or_static(at, whole)
            }
        };
        let whole = list(&|at| or_static(at, "?".into()), "x");
        let part = list(&|at| or_kept(at, "?".into()), "x");
        let sizes = list(
            &|at| {
                format!("%c{at} = arith.constant {at} : index\n%n{at} = tensor.dim %x, %c{at} : !v")
            },
            "\n",
        );
        let dynamic = if self.is_static {
            String::new()
        } else {
            list(&|at| format!("%n{at}"), ", ")
        };
        let (loops, kinds) = (
            list(&|at| format!("d{at}"), ", "),
            list(&|_| "\"parallel\"".into(), ", "),
        );
        let slice = format!(
            "[{}] [{}] [{}]",
            list(&|_| "0".into(), ", "),
            list(&|at| or_kept(at, format!("%n{at}")), ", "),
            list(&|_| "1".into(), ", ")
        );
        let end = match kept {
            usize::MAX => "return %r#0, %r#1 : !w, !q".into(),
            _ => format!(
                "%values = tensor.extract_slice %r#0{slice} : !v to !w
                %positions = tensor.extract_slice %r#1{slice} : !p to !q
                return %values, %positions : !w, !q"
            ),
        };
        let source = format!(
            "!v = tensor<{whole}x{element}>
            !p = tensor<{whole}xi64>
            !w = tensor<{part}x{element}>
            !q = tensor<{part}xi64>
            func.func @f(%x: !v) -> (!w, !q) {{
              {sizes}
              %empty = tensor.empty({dynamic}) : !p
              %all = linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>], iterator_types = [{kinds}]}}
                  outs(%empty : !p) {{
              ^bb0(%old: i64):
                %index = linalg.index {axis} : index
                %position = arith.index_cast %index : index to i64
                linalg.yield %position : i64
              }} -> !p
              %r:2 = tm_tensor.sort dimension({axis}) outs(%x, %all : !v, !p) {{
              ^bb0(%left: {element}, %right: {element}, %a: i64, %b: i64):
                %ordered = arith.{comparison}, %left, %right : {element}
                tm_tensor.yield %ordered : i1
              }} -> !v, !p
              {end}
            }}"
        );
        Module::parse(context, &source).unwrap()
    }

    fn compare(self, left: Exact, right: Exact) -> Ordering {
        let ascending = match (left, right) {
            (Exact::Float(a, _), Exact::Float(b, _)) => {
                a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
            }
            (Exact::Integer(a), Exact::Integer(b)) if self.comparison.contains(" u") => {
                (a as u128).cmp(&(b as u128))
            }
            (Exact::Integer(a), Exact::Integer(b)) => a.cmp(&b),
            _ => unreachable!(),
        };
        if self.comparison.contains('g') {
            ascending.reverse()
        } else {
            ascending
        }
    }

    fn check_on<T: Number>(self, programs: &[Program], x: &ArrayD<T>) {
        let (axis, mut values, mut positions) = (Axis(self.axis), x.clone(), x.mapv(|_| 0i64));
        for (mut values, mut positions) in values
            .lanes_mut(axis)
            .into_iter()
            .zip(positions.lanes_mut(axis))
        {
            let mut pairs = Vec::from_iter(values.iter().copied().zip(0..));
            pairs.sort_by(|left, right| self.compare(left.0.exact(), right.0.exact()));
            for (at, pair) in pairs.into_iter().enumerate() {
                (values[at], positions[at]) = pair;
            }
        }
        let first = Slice::from(..self.kept.min(x.len_of(axis)));
        // The text tells the zeros apart, and takes a NaN for a NaN.
        let text = |value: T| format!("{value:?}");
        for program in programs {
            let found: (ArrayD<T>, ArrayD<i64>) = program.call("f", x).unwrap();
            assert!(
                found.1 == positions.slice_axis(axis, first),
                "{self:?} of {x:?}"
            );
            assert!(
                found.0.mapv(text) == values.slice_axis(axis, first).mapv(text),
                "{self:?}"
            );
        }
    }

    /// Runs on numbers that are random, rising, falling, all the same, or drawn from `special`.
    fn check_with<T: Number>(self, programs: &[Program], special: &[T]) {
        let mut random = fastrand::Rng::with_seed(1);
        for kind in 0..6 {
            let mut counter = 0.0;
            let x = ArrayD::from_shape_simple_fn(self.shape, || {
                counter += 1.0;
                match kind {
                    0 => T::of((random.f64() - 0.5) * 2f64.powi(random.i32(0..64))),
                    1 => T::of(counter),
                    2 => T::of(-counter),
                    3 => special[random.usize(..special.len())],
                    _ => special[kind - 4],
                }
            });
            self.check_on(programs, &x);
        }
    }

    fn check<T: Number>(self, special: &[T]) {
        self.check_with(
            &both_paths(&self.module(&context(tm_tensor::dialect()))),
            special,
        );
    }
}

fn floats<T: Number>() -> [T; 9] {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    [-infinity, nan, -nan, infinity, -0.0, 0.0, 1e-40, -1.5, 1.5].map(T::of)
}

#[test]
fn floats_are_put_in_order_at_any_static_size() {
    for (shape, axis, kept) in [
        (&[19, 7][..], 1, 7),
        (&[3, 70, 5], 1, 3),
        (&[2, 5, 37], 2, 37),
        (&[131, 9], 0, 131),
        (&[1003], 0, 1),
        (&[9, 3001], 1, 40),
        (&[130, 3], 0, 48),
        (&[2, 3, 2051], 2, 70),
        (&[3, 211], 1, 50),
        (&[0, 300], 1, usize::MAX),
        (&[2, 0], 1, usize::MAX),
    ] {
        DESCENDING.sized(shape, axis, kept).check(&floats::<f32>());
    }
}

#[test]
fn floats_are_put_in_order_at_any_dynamic_size() {
    let ascending = Case {
        is_static: false,
        comparison: "cmpf olt",
        ..DESCENDING
    };
    let shapes: [&[usize]; 9] = [
        &[2, 0, 3],
        &[1, 1, 1],
        &[0, 200, 3],
        &[3, 31, 2],
        &[2, 60, 1],
        &[1, 128, 2],
        &[2, 129, 2],
        &[1, 700, 1],
        &[3, 2500, 3],
    ];
    for kept in [1, 20, 60, usize::MAX] {
        let context = context(tm_tensor::dialect());
        let programs = both_paths(&ascending.sized(shapes[0], 1, kept).module(&context));
        for shape in shapes {
            if kept <= shape[1] || kept == usize::MAX {
                ascending
                    .sized(shape, 1, kept)
                    .check_with(&programs, &floats::<f32>());
                continue;
            }
            for program in &programs {
                let outcome =
                    program.call::<(ArrayD<f32>, ArrayD<i64>)>("f", &ArrayD::<f32>::zeros(shape));
                assert_eq!(outcome.unwrap_err().kind(), opsmith::ErrorKind::Runtime);
            }
        }
    }
}

const SIZES: [(&[usize], usize); 5] = [
    (&[9, 20], 4),
    (&[2, 33], 33),
    (&[2, 700], 9),
    (&[2, 700], 60),
    (&[2, 140], 140),
];

#[test]
fn each_type_is_put_in_order_up_to_its_limits() {
    for (shape, kept) in SIZES {
        let of = |element, comparison| {
            Case {
                element,
                comparison,
                ..DESCENDING
            }
            .sized(shape, 1, kept)
        };
        of("f64", "cmpf ugt").check(&floats::<f64>());
        of("f16", "cmpf ole").check(&floats::<f16>());
        of("bf16", "cmpf ogt").check(&floats::<bf16>());
        of("i8", "cmpi sge").check(&[i8::MIN, i8::MAX, 0, -1]);
        of("i16", "cmpi ult").check(&[i16::MIN, -1, 0, i16::MAX]);
        of("i32", "cmpi sle").check(&[i32::MIN, i32::MAX, 0, -1]);
        of("i64", "cmpi ugt").check(&[0, -1, i64::MIN, i64::MAX]);
    }
}

#[test]
fn each_way_survives_affine_loops_and_stock_mlir() -> Result<()> {
    let context = context(tm_tensor::dialect());
    for (shape, kept) in SIZES {
        let case = DESCENDING.sized(shape, 1, kept);
        let mut module = case.module(&context);
        opsmith::lower_to_affine(&mut module)?;
        assert!(kept < shape[1] || count(&module, "scf.for") == 0);
        let module = Module::parse(&context, &stock("mlir-opt", &[], &module.to_string()))?;
        case.check_with(&both_paths(&module), &floats::<f32>());
    }
    Ok(())
}

#[test]
fn threads_share_even_two_rows() -> Result<()> {
    let context = context(tm_tensor::dialect());
    let x = ArrayD::<f32>::zeros(&[1, 2, 9000][..]);
    for kept in [5, 100, 9000] {
        let module = DESCENDING.sized(&[1, 2, 9000], 2, kept).module(&context);
        let mut program = Program::compile(&module, &Target::host())?;
        let (found, kernels) =
            program.profile(|program| program.call::<(ArrayD<f32>, ArrayD<i64>)>("f", &x));
        found?;
        assert!(
            kernels.iter().any(|kernel| kernel.summary == "a loop"),
            "{kept}"
        );
    }
    Ok(())
}

#[test]
fn any_other_comparison_is_merged() -> Result<()> {
    let source = "func.func @f(%x: tensor<?xi64>) -> tensor<?xi64> {
      %y = tm_tensor.sort dimension(0) outs(%x : tensor<?xi64>) {
      ^bb0(%left: i64, %right: i64):
        %a = math.absi %left : i64
        %b = math.absi %right : i64
        %ordered = arith.cmpi sle, %a, %b : i64
        tm_tensor.yield %ordered : i1
      } -> tensor<?xi64>
      return %y : tensor<?xi64>
    }";
    let mut random = fastrand::Rng::with_seed(1);
    for program in both_paths(&Module::parse(&context(tm_tensor::dialect()), source)?) {
        for length in (0..20).chain([64, 65, 1000]) {
            let x = ArrayD::from_shape_simple_fn(&[length][..], || random.i64(-9..9));
            let mut expected = Vec::from_iter(x.iter().copied());
            expected.sort_by_key(|value| value.abs());
            assert!(
                program
                    .call::<ArrayD<i64>>("f", &x)?
                    .into_iter()
                    .eq(expected)
            );
        }
    }
    Ok(())
}
