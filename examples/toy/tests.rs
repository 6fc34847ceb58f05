//! Toy programs print what `ndarray` computes, and mistakes name their place.

use super::{SAMPLE, STAGES, compile};
use opsmith::ndarray::{ArrayD, IxDyn};

#[test]
fn the_sample_runs_and_stops_at_each_stage() {
    let expected = "1.500000 20.000000\n3.000000 40.000000\n5.000000 60.250000\n";
    assert_eq!(compile(SAMPLE, "s.toy", None).unwrap(), expected);
    let marks = [
        ("Function", "toy."),
        ("toy.call @apply", "affine."),
        ("toy.cast", "!toy.struct"),
        ("toy.mul", "tensor<*"),
        ("toy.print", "tensor<"),
        ("affine.for", "toy."),
        ("llvm.func @main", "affine."),
    ];
    for (stage, (present, absent)) in STAGES.into_iter().zip(marks) {
        let text = compile(SAMPLE, "s.toy", Some(stage)).unwrap();
        assert!(
            text.contains(present) && !text.contains(absent),
            "{stage}: {text}"
        );
    }
}

#[test]
fn random_programs_print_what_ndarray_computes() {
    let shapes: [&[usize]; 4] = [&[12], &[3, 4], &[4, 3], &[2, 3, 2]];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let numbers = Vec::from_iter((0..12).map(|_| f64::from(random.u8(..4))));
        let mut text = format!(
            "struct Inner {{ var a; }} struct Outer {{ Inner inner; }}
            def first(Outer outer) {{ return outer.inner.a; }}
            def flip(x) {{ return transpose(x); }}
            def mix(x, y) {{ return x * y + x; }}
            def main() {{ Outer outer = {{{{{numbers:?}}}}}; var v0 = first(outer);\n"
        );
        let mut value = ArrayD::from_shape_vec(IxDyn(&[12]), numbers).unwrap();
        for step in 0..6 {
            let shape = random.choice(shapes).unwrap();
            let (next, sizes) = (
                step + 1,
                format!("{shape:?}").replace('[', "<").replace(']', ">"),
            );
            let (line, result) = match random.u8(..4) {
                0 => (
                    format!("var v{next} = flip(v{step});"),
                    value.t().to_owned(),
                ),
                1 => (
                    format!("var v{next} = mix(v{step}, v{step});"),
                    &value * &value + &value,
                ),
                _ => {
                    let flat = value.iter().copied().collect();
                    (
                        format!("var v{next}{sizes} = v{step};"),
                        ArrayD::from_shape_vec(shape, flat).unwrap(),
                    )
                }
            };
            (text, value) = (text + &line, result);
        }
        let printed = compile(&(text.clone() + "print(v6); }"), "r.toy", None).unwrap();
        let expected = Vec::from_iter(value.iter().map(|number| format!("{number:.6}")));
        assert_eq!(
            Vec::from_iter(printed.split_whitespace()),
            expected,
            "{text}"
        );
    }
}

#[test]
fn mistakes_name_their_place() {
    for (body, expected) in [
        ("print([1, 2] + [1, 2, 3]);", "mixes"),
        ("var a<2, 2> = [1, 2, 3]; print(a);", "of 3 numbers"),
        ("var a<0> = [1];", "a size above 0"),
        (
            "var a<4294967296, 4294967296> = [1]; print(a);",
            "of 1 numbers",
        ),
        ("print(b);", "no variable `b`"),
        ("print([[1], [2, 3]]);", "one shape"),
        ("main();", "no function `main` so far"),
        ("print({1});", "needs a tensor"),
        ("var a = 1 2;", "expected `;`"),
    ] {
        let error = compile(&format!("def main() {{\n{body}\n}}"), "m.toy", None)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("m.toy:2:") && error.contains(expected),
            "{error}"
        );
    }
}
