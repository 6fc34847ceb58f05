//! `outline` as the right side of a rule.

use super::{compile, count, functions};
use opsmith::dialects::{arith, linalg};
use opsmith::ndarray::Array0;
use opsmith::prelude::*;

#[rewrite]
fn chains(op: Op) -> Value {
    match op {
        arith::addf(arith::mulf(_, _), _) => outline("fma"),
    }
}

const SOURCE: &str = "func.func @f(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %a = arith.mulf %x, %two : f32
  %n = arith.negf %a : f32
  %b = arith.addf %a, %x : f32
  %c = arith.mulf %b, %n : f32
  %d = arith.addf %x, %c : f32
  %e = arith.mulf %d, %d : f32
  %between = arith.negf %e : f32
  %zero = arith.addf %e, %between : f32
  %r = arith.subf %d, %zero : f32
  return %r : f32 }";

#[test]
fn a_matched_chain_is_outlined_once_and_a_refused_one_stays() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, SOURCE)?;
    assert_eq!(chains().apply(&mut module)?.total(), 2);
    assert_eq!(
        functions(&module)[1..],
        [
            "fma_0: (f32) -> (f32, f32)",
            "fma_1: (f32, f32, f32) -> f32"
        ]
    );
    let found: Array0<f32> = compile(&module).call("f", (1f32,))?;
    assert_eq!(found.into_scalar(), -5.);
    let explained = chains().explain(&module, |op| op.name() == "arith.addf");
    assert!(
        explained[0]
            .to_string()
            .contains("it needs the result of `arith.negf`")
    );
    Ok(())
}

#[test]
fn many_ops_with_regions_are_outlined_in_one_run() -> Result<()> {
    #[op]
    fn double(x: Tensor<f32, N>, y: Out<f32, N>) {
        y[[n]] = x[[n]] * 2.0;
    }
    #[rewrite]
    fn kernels(op: Op) -> Value {
        match op {
            linalg::generic { .. } => outline(Outlining::new("kernel").merge_identical(true)),
        }
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([4])], |f, [x]| {
        Ok([(0..300).try_fold(x, |x, _| f.emit(double(x)))?])
    })?;
    Pipeline::new().pass(kernels).run(&mut module)?;
    assert_eq!(
        [count(&module, "func.call"), count(&module, "func.func")],
        [300, 2]
    );
    Ok(())
}

#[test]
fn outlining_in_a_function_pass_or_inside_an_op_is_an_error() -> Result<()> {
    #[pass]
    fn on_functions(func: &mut Func) -> Result<()> {
        func.apply(&chains()).map(drop)
    }
    #[rewrite]
    fn nested(op: Op) -> Value {
        match op {
            arith::negf(x) => arith::subf(x, outline("part")),
        }
    }
    let context = Context::new();
    let mut module = Module::parse(&context, SOURCE)?;
    let before = module.to_string();
    assert!(
        on_functions()
            .run(&mut module)
            .unwrap_err()
            .message()
            .contains("use a module pass")
    );
    assert!(
        nested()
            .apply(&mut module)
            .unwrap_err()
            .message()
            .contains("the whole right side")
    );
    assert_eq!(module.to_string(), before);
    Ok(())
}
