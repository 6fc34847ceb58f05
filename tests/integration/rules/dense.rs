//! Constant tensors, between attributes and plain data.

use opsmith::model::Constant::{Float, Integer};
use opsmith::model::Element;
use opsmith::prelude::*;
use opsmith::rewrite::{Dense, rounded};

#[test]
fn each_number_type_is_written_as_it_was_read() {
    Module::new(&Context::new()).edit(|f| {
        for (numbers, element, last) in [
            ("true, false, true", "i1", Integer(1)),
            ("0, 0, 1", "ui1", Integer(1)),
            ("1, 2, -128", "i8", Integer(-128)),
            ("1, 2, 65535", "ui16", Integer(65535)),
            ("1, 2, -3", "si32", Integer(-3)),
            (
                "1, 2, 18446744073709551615",
                "ui64",
                Integer(u64::MAX.into()),
            ),
            ("255, 255, 255", "ui8", Integer(255)),
            ("1, 2, -3", "index", Integer(-3)),
            ("1.0, 0x7C00, -0.0", "f16", Float(-0.0)),
            ("1.0, 2.0, 0.375", "bf16", Float(0.375)),
            ("1.0, 2.0, 0.1", "f32", Float(0.1f32.into())),
            ("1.0, 2.0, 0.1", "f64", Float(0.1)),
        ] {
            let text = format!("dense<[{numbers}]> : tensor<3x{element}>");
            let attribute = f.parse_attribute(&text).unwrap();
            let (dense, of) = (
                attribute.as_dense().unwrap(),
                attribute.tensor_type().unwrap(),
            );
            assert_eq!(dense.numbers().last(), Some(&last), "{text}");
            assert_eq!(f.dense_attribute(&dense, of).unwrap(), attribute);
        }
    });
}

#[test]
fn what_does_not_fit_is_refused() {
    Module::new(&Context::new()).edit(|f| {
        for text in [
            "1 : i32",
            "dense<[1, 2]> : tensor<2xi128>",
            "dense<[1, 2]> : tensor<2xui128>",
            "dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>",
            "dense_resource<blob> : tensor<2xf32>",
        ] {
            assert_eq!(f.parse_attribute(text).unwrap().as_dense(), None, "{text}");
        }
        let pair = Dense::from(vec![Integer(1), Integer(2)]);
        let attribute = f.parse_attribute("dense<[1, 2]> : tensor<2xi32>").unwrap();
        for text in [
            "tensor<3xi32>",
            "tensor<?xi32>",
            "tensor<2xi4>",
            "memref<2xi32>",
            "i32",
        ] {
            let of = f.parse_type(text).unwrap();
            assert!(f.dense_attribute(&pair, of).is_err(), "{text}");
            assert_eq!(attribute.reshaped(of), None, "{text}");
        }
        assert_eq!(pair.gather(&[2], |axis, index| (axis, index + 1)), None);
        assert_eq!(pair.zip(&pair, &[3], |left, _| Some(left)), None);
        let function = f.function_type(&[], &[]);
        assert!(f.tensor_type([2], function, None).is_err());
    });
}

#[test]
fn floats_are_rounded_as_mlir_rounds_literals() {
    let mut random = fastrand::Rng::with_seed(7);
    Module::new(&Context::new()).edit(|f| {
        for _ in 0..2000 {
            // Few bits give ties, and the nudge gives their neighbours.
            let nudge = f64::from(random.i32(-1..=1)) / 2f64.powi(30);
            let scale = 2f64.powi(*random.choice(&[-140, -134, -26, -12, 4, 116]).unwrap());
            let float = (f64::from(random.i32(-4096..4096)) + nudge) * scale;
            for element in [Element::F16, Element::BF16, Element::F32] {
                let attribute = f.number_attribute(Float(float), f.element_type(element));
                let expected = attribute.unwrap().as_constant().unwrap();
                assert_eq!(
                    rounded(Float(float), element),
                    expected,
                    "{float} as {element}"
                );
            }
        }
    });
}
