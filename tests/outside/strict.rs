//! A caller that knows opsmith as `smith`, allows no lint, and has its own meaning for common names.
//! `scripts/outside.sh` builds it.
#![forbid(unsafe_code)]
#![deny(missing_docs, unused_qualifications, unused_results, unreachable_pub)]

use smith::ndarray::{Array1, array};
use smith::prelude::*;

/// Uses each macro where the standard names are taken.
pub mod shadowed {
    use smith::dialects::arith;
    use smith::prelude::{Builder, Func, Module, Op, OutlineEach, TypeRef, Value};

    macro_rules! shadow {
        ($($name:ident)*) => {$(#[allow(dead_code)] struct $name;)*};
    }
    shadow!(Result Option Vec Box Some None Ok Err Error Default Clone Copy Into From Iterator IntoIterator Send Sync Sized Fn FnOnce);
    mod std {}
    mod core {}
    mod opsmith {}
    #[allow(unused_imports)]
    use ::std::{
        column as assert, column as format, column as matches, column as panic, column as vec,
    };

    /// A scalar helper.
    #[smith::op]
    pub fn squared<T: Num>(x: T) -> T {
        x * x
    }

    /// An op of no dialect, with two outputs.
    #[smith::op]
    pub fn moments<T: Float>(
        x: Tensor<T, N>,
        first: Out<T>,
        second: Out<T>,
        #[default(1.0)] gain: f64,
    ) {
        first[[]] = sum(|n| x[[n]]) * gain as T;
        second[[]] = sum(|n| squared(x[[n]]));
    }

    /// A dialect with a part of each kind.
    #[smith::dialect]
    pub mod own {
        /// An enum.
        #[mlir_attribute]
        pub enum Mode {
            /// One case.
            Fast,
            /// Another.
            Exact,
        }

        /// A type.
        #[mlir_type]
        pub struct Handle<'f> {
            /// What it holds.
            pub of: TypeRef<'f>,
        }

        /// A class.
        #[class]
        pub fn unary(x: Value);

        /// An op with a formula.
        #[op]
        pub fn scale<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>, factor: f64) {
            y[[..]] = x[[..]] * factor as T;
        }

        /// An op with custom syntax.
        #[op(same_type, class(unary), format = "$mode $x attr-dict `:` type($x)")]
        pub fn mark(x: Value, mode: Mode) -> Value;

        /// An op with optional parts.
        #[op(effects)]
        pub fn wrap(
            inputs: Vec<Value>,
            other: Option<Value>,
            note: Option<Attribute>,
            body: Region,
        ) -> Vec<Value>;
    }

    /// Rules of each form.
    #[smith::rewrite]
    pub fn simplify(op: Op, f: &Builder) -> Value {
        match op {
            own::unary(x) => x,
            own::scale { x, factor } if factor < 0.0 => {
                let positive = f.emit(own::scale(x, -factor))?;
                arith::negf(positive)
            }
            arith::subi(x, x) | arith::muli(x, arith::constant(0)) => arith::subi(x, 0),
        }
    }

    /// A module pass with options.
    #[smith::pass]
    pub fn outline(
        module: &mut Module,
        #[default("part")] prefix: &str,
        never: bool,
    ) -> smith::Result<()> {
        module
            .outline_each(prefix, |op| !never && op.is::<arith::negf>())
            .map(drop)
    }

    /// A function pass.
    #[smith::pass]
    pub fn again(func: &mut Func) -> smith::Result<()> {
        func.apply(&simplify()).map(drop)
    }
}

fn main() -> Result<()> {
    use shadowed::{again, moments, outline, own};

    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([2])], |f, [x]| {
        let y = f.emit(own::mark(own::scale(x, -2.0), own::Mode::Fast))?;
        let [_, second] = f.emit(moments(y))?;
        Ok([y, second])
    })?;
    Pipeline::new().pass(again).pass(outline).run(&mut module)?;
    assert!(module.to_string().contains("call @part_0"));

    let program = Program::compile(&module, &Target::host())?;
    let (y, second): (Array1<f32>, f32) = program.call("f", &array![1f32, 2.])?;
    assert_eq!((y, second), (array![-2., -4.], 20.));
    Ok(())
}
