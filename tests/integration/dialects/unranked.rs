//! Tensors and memrefs with no rank.

use super::{context, function};
use opsmith::prelude::*;

#[dialect]
mod loose {
    #[op(effects)]
    fn show(x: Value<Tensor, f64>);
    #[op(effects)]
    fn peek(x: Value<MemRef, Float>);
    #[op(effects)]
    fn take(x: Value<Scalar>);
}

#[test]
fn constraints_see_the_container_and_the_element() {
    let context = context(loose::dialect());
    for (name, of, verifies) in [
        ("show", "tensor<*xf64>", true),
        ("show", "tensor<*xf32>", false),
        ("show", "memref<*xf64>", false),
        ("peek", "memref<*xf32>", true),
        ("peek", "memref<*xi32>", false),
        ("peek", "tensor<*xf32>", false),
        ("take", "f64", true),
        ("take", "tensor<*xf64>", false),
    ] {
        let body = format!(r#""loose.{name}"(%x) : ({of}) -> ()"#);
        let parsed = Module::parse(&context, &function(&format!("%x: {of}"), &body));
        assert_eq!(parsed.is_ok(), verifies, "{body}");
    }
}

#[test]
fn they_have_an_element_but_no_shape_and_no_constant() -> Result<()> {
    let context = Context::new();
    Module::new(&context).edit(|f| {
        let element = f.parse_type("f64")?;
        let (tensor, memref) = (
            f.parse_type("tensor<*xf64>")?,
            f.parse_type("memref<*xf64>")?,
        );
        assert_eq!(f.unranked_tensor_type(element)?, tensor);
        assert!(f.unranked_tensor_type(tensor).is_err());
        for of in [tensor, memref] {
            assert_eq!(of.element_type(), element);
            assert!(!of.is_tensor() && !of.is_memref() && of.to_type().is_none());
            assert!(f.constant(Constant::Float(1.0), of).is_err());
        }
        Ok(())
    })
}
