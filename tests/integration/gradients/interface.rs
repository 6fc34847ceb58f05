//! The ways to ask for a gradient, to give one of one's own, and to be refused.

use super::context;
use opsmith::ErrorKind;
use opsmith::dialects::{arith, autodiff};
use opsmith::gradient::{Differentiation, vjp};
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

#[op]
fn scaled<T: Float>(x: Tensor<T, N>, factor: Scalar<T>, y: Out<T, N>, #[default(0.0)] shift: f64) {
    y[[n]] = (x[[n]] + shift as T).square() * factor;
}

#[dialect]
mod own {
    /// Its gradient passes as if it did not round.
    #[op(vjp = |_, _, cotangents| Ok(vec![Some(cotangents[0])]))]
    fn quantize(x: Tensor<f32, N>, y: Out<f32, N>) {
        y[[n]] = x[[n]].round();
    }

    #[op(same_type, vjp = |_, _, _| Ok(Vec::new()))]
    fn careless(x: Value) -> Value;

    #[op(same_type)]
    fn unknown(x: Value) -> Value;
}

fn derived(text: &str, chosen: &Differentiation) -> Result<String> {
    let context = context();
    context.register(own::dialect())?;
    let mut module = Module::parse(&context, text)?;
    let (before, outcome) = (module.to_string(), chosen.apply(&mut module));
    assert!(outcome.is_ok() || module.to_string() == before);
    outcome.map(|()| module.to_string())
}

#[test]
fn a_direct_call_gives_outputs_and_then_gradients() -> Result<()> {
    let (x, ones) = (array![1., 2.], Array1::<f64>::ones(2));
    assert_eq!(
        scaled::vjp(&x, 3., &ones)?,
        (array![3., 12.], array![6., 12.], opsmith::ndarray::arr0(5.))
    );
    assert_eq!(
        scaled::with().shift(1.0).vjp(&x, 1., &ones)?.1,
        array![4., 6.]
    );
    let error = scaled::vjp(&x, 3., &array![1.]).unwrap_err();
    assert!(
        error.message().contains("the sizes of its result"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_gradient_can_be_emitted_stopped_and_replaced() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [tensor::<f32>([2]), tensor::<f32>([2])],
        |f, [x, cotangent]| {
            let (results, gradients) = vjp(f, &[x], &[cotangent], |f| {
                Ok(vec![f.emit(arith::mulf(
                    own::quantize(x),
                    autodiff::stop_gradient(x),
                ))?])
            })?;
            Ok([results[0], gradients[0]])
        },
    )?;
    let found: (Array1<f32>, Array1<f32>) = Program::compile(&module, &Target::host())?
        .call("f", (&array![1.25f32, 2.75], &array![1f32, 2.]))?;
    assert_eq!(found, (array![1.25, 8.25], array![1.25, 5.5]));
    Ok(())
}

#[test]
fn an_emitted_loop_may_count_in_a_narrow_integer() -> Result<()> {
    use opsmith::model::{Constant, Element, ScalarOp};
    let context = context();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [scalar::<f64>(), scalar::<f64>()],
        |f, [x, cotangent]| {
            let (_, gradients) = opsmith::gradient::vjp(f, &[x], &[cotangent], |f| {
                let [start, end, step] = [-128, 127, 100]
                    .map(|it| f.constant(Constant::Integer(it), f.element_type(Element::I8)));
                f.for_loop([start?, end?, step?], &[x], |inside, _, own| {
                    Ok(vec![inside.apply(ScalarOp::MulF, &[own[0], x])?])
                })
            })?;
            Ok([gradients[0]])
        },
    )?;
    assert_eq!(
        Program::compile(&module, &Target::host())?.call::<f64>("f", (2.0, 1.0))?,
        32.0
    );
    Ok(())
}

#[test]
fn a_formula_does_not_stand_in_for_an_own_derivative() -> Result<()> {
    let (definition, x) = (
        <own::quantize as opsmith::Declared>::definition()?,
        array![1.5f32],
    );
    let called =
        opsmith::direct::Runner::new(&definition).vjp::<(Array1<f32>, Array1<f32>)>((&x, &x));
    let library =
        opsmith::Library::new("own").export(opsmith::Export::new(definition).with_gradient());
    let shipped = library.publish(tempfile::tempdir().unwrap(), &["aarch64-unknown-linux-gnu"]);
    for error in [called.unwrap_err(), shipped.unwrap_err()] {
        assert!(error.to_string().contains("its own derivative"), "{error}");
    }
    Ok(())
}

#[test]
fn a_function_can_name_its_own_derivative() -> Result<()> {
    let text = "func.func @round(%x: f32) -> f32 attributes {opsmith.vjp = @through} { %y = math.round %x : f32\nreturn %y : f32 }
        func.func private @through(%x: f32, %g: f32) -> (f32, f32) { %y = call @round(%x) : (f32) -> f32\nreturn %y, %g : f32, f32 }
        func.func @f(%x: f32) -> f32 { %y = call @round(%x) : (f32) -> f32\n%z = arith.mulf %y, %y : f32\nreturn %z : f32 }";
    let context = context();
    let program = Program::compile(
        &Module::parse(&context, &derived(text, &Differentiation::new())?)?,
        &Target::host(),
    )?;
    assert_eq!(
        program.call::<(f32, f32)>("f_vjp", (2.75f32, 1f32))?,
        (9., 6.)
    );
    assert_eq!(
        program.call::<(f32, f32)>("round_vjp", (2.75f32, 2f32))?,
        (3., 2.)
    );
    Ok(())
}

const MIXED: &str =
    "func.func @f(%a: f32, %n: i32, %b: f64) -> (i32, f32) { return %n, %a : i32, f32 }
    func.func private @g() { return }";

#[test]
fn the_signature_follows_the_floats_and_the_options() -> Result<()> {
    let all = derived(MIXED, &Differentiation::new())?;
    assert!(
        all.contains(
            "@f_vjp(%arg0: f32, %arg1: i32, %arg2: f64, %arg3: f32) -> (i32, f32, f32, f64)"
        ) && !all.contains("@g_vjp"),
        "{all}"
    );
    assert!(derived(MIXED, &Differentiation::new().wrt([2]))?.contains("-> (i32, f32, f64)"));
    assert!(derived(&all, &Differentiation::new())?.contains("@f_vjp_vjp"));
    for (text, chosen, expected) in [
        (
            MIXED,
            Differentiation::new().wrt([1]),
            "no float argument 1",
        ),
        (MIXED, Differentiation::new().wrt([0, 0]), "twice"),
        (
            MIXED,
            Differentiation::new().functions(["h"]),
            "no function `@h`",
        ),
        (
            &all,
            Differentiation::new().functions(["f"]),
            "`@f_vjp` already",
        ),
    ] {
        let error = derived(text, &chosen).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Setting && error.message().contains(expected),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn what_has_no_derivative_is_an_error_at_its_place() {
    let cases = [
        (
            "%y = \"own.unknown\"(%x) : (f32) -> f32",
            "`own.unknown` cannot be differentiated",
        ),
        (
            "%y = \"own.careless\"(%x) : (f32) -> f32",
            "for each operand",
        ),
        (
            "%y = call @outside(%x) : (f32) -> f32",
            "`@outside` has no body",
        ),
        (
            "%i = arith.bitcast %x : f32 to i32 %y = arith.bitcast %i : i32 to f32",
            "the bits of another",
        ),
        (
            "%m = memref.alloca() : memref<f32> memref.store %x, %m[] : memref<f32> %y = memref.load %m[] : memref<f32>",
            "through memory",
        ),
        (
            "%c = complex.create %x, %x : complex<f32> %y = complex.abs %c : complex<f32>",
            "`complex.abs` cannot",
        ),
        (
            "%y = scf.while (%a = %x) : (f32) -> f32 { %c = arith.cmpf olt, %a, %x : f32 scf.condition(%c) %a : f32 } do { ^b(%b: f32): scf.yield %b : f32 }",
            "only `scf.for`",
        ),
    ];
    for (body, expected) in cases {
        let text = format!(
            "func.func private @outside(f32) -> f32 func.func @f(%x: f32) -> f32 {{\n{body}\nreturn %y : f32 }}"
        );
        let error = derived(&text, &Differentiation::new()).unwrap_err();
        assert!(
            error.message().contains(expected) && error.place().is_some_and(|it| it.line == 2),
            "{error}"
        );
    }
}

#[test]
fn the_split_form_saves_no_scores() -> Result<()> {
    let text = r#"func.func @f(%x: T) -> T { %y = "nn.attention"(%x, %x, %x) : (T, T, T) -> T
        return %y : T }"#;
    let context = context();
    let mut module = Module::parse(&context, &text.replace('T', "tensor<40x2xf64>"))?;
    Differentiation::new().apply(&mut module)?;
    Differentiation::new()
        .functions(["f"])
        .split()
        .apply(&mut module)?;
    let program = Program::compile(&module, &Target::host())?;
    let x = super::Data::Floats(
        Array2::from_shape_fn((40, 2), |(i, j)| (i * 3 + j) as f64 / 50.0).into_dyn(),
    );
    let whole = super::call(&program, "f_vjp", &[x.clone(), x.clone()]);
    let forward = super::call(&program, "f_forward", std::slice::from_ref(&x));
    assert!(forward.len() > 1 && forward.iter().all(|saved| saved.len() <= 80));
    let saved = forward[1..].iter().cloned().map(super::Data::Floats);
    let backward = super::call(
        &program,
        "f_backward",
        &Vec::from_iter([x.clone()].into_iter().chain(saved).chain([x])),
    );
    for (found, expected) in [&forward[0], &backward[0]].into_iter().zip(&whole) {
        assert!((found - expected).iter().all(|error| error.abs() < 1e-12));
    }
    Ok(())
}

#[test]
fn state_and_results_that_have_no_cotangent_are_refused() {
    let global = "ml_program.global private mutable @seed(dense<1.0> : T) : T
        func.func private @put(%x: T) { ml_program.global_store @seed = %x : T\nreturn }
        func.func private @pass(%x: T) { call @put(%x) : (T) -> ()\nreturn }
        func.func @f(%x: T) -> T { call @pass(%x) : (T) -> ()\n%y = ml_program.global_load @seed : T\nreturn %y : T }";
    let complex = "func.func @f(%x: f32) -> complex<f32> { %y = complex.create %x, %x : complex<f32>\nreturn %y : complex<f32> }";
    for (text, expected) in [(global, "through memory"), (complex, "is complex")] {
        let error =
            derived(&text.replace('T', "tensor<f32>"), &Differentiation::new()).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
fn the_split_form_checks_the_sizes_of_cotangents() -> Result<()> {
    let text = "func.func @f(%x: T) -> T { %y = tensor.concat dim(0) %x, %x : (T, T) -> T\nreturn %y : T }";
    let (context, text) = (
        context(),
        derived(
            &text.replace('T', "tensor<?xf32>"),
            &Differentiation::new().split(),
        )?,
    );
    let program = Program::compile(&Module::parse(&context, &text)?, &Target::host())?;
    let call = |count| {
        program.call::<Array1<f32>>(
            "f_backward",
            (&array![1f32, 2.], &Array1::<f32>::ones(count)),
        )
    };
    assert_eq!(call(4)?, array![2., 2.]);
    assert!(
        call(6)
            .unwrap_err()
            .message()
            .contains("the sizes of its result")
    );
    Ok(())
}

#[test]
fn nested_loops_on_scalars_do_not_multiply_the_code() -> Result<()> {
    let lines = |depth: usize| {
        let mut body = String::from("%y0 = math.sin %x0 : f32");
        for (inner, outer) in (0..depth).zip(1..) {
            body = format!(
                "%y{outer} = scf.for %i{inner} = %n to %m step %n iter_args(%x{inner} = %x{outer}) -> f32 {{ {body}
                   %z{inner} = arith.mulf %y{inner}, %y{inner} : f32
                   scf.yield %z{inner} : f32 }}"
            );
        }
        let text = format!(
            "func.func @f(%x{depth}: f32, %n: index, %m: index) -> f32 {{ {body}\nreturn %y{depth} : f32 }}"
        );
        derived(&text, &Differentiation::new()).map(|it| it.lines().count())
    };
    assert!(lines(8)? <= 4 * lines(4)?);
    Ok(())
}
