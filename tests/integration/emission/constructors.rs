//! A type or a map that is made from its parts is the one that MLIR's parser makes of its text.

use opsmith::ir::{AffineMap, Strides};
use opsmith::model::quantity::Quantity;
use opsmith::prelude::*;

#[test]
fn types_are_those_of_the_parser() -> Result<()> {
    Module::new(&Context::new()).edit(|builder| {
        let (nibble, wide) = (builder.integer_type(4)?, builder.integer_type(128)?);
        let strides = Strides {
            steps: vec![None, Some(-2)],
            offset: Some(3),
        };
        let changed = |text| builder.with_element_type(builder.parse_type(text)?, nibble);
        let signless = |text| builder.signless_type(builder.parse_type(text)?);
        let cases = [
            (builder.vector_type([2, 3], wide)?, "vector<2x3xi128>"),
            (
                builder.memref_type([Some(2), None], nibble, None)?,
                "memref<2x?xi4>",
            ),
            (
                builder.memref_type([2, 5], builder.index_type(), Some(&strides))?,
                "memref<2x5xindex, strided<[?, -2], offset: 3>>",
            ),
            (changed("f32")?, "i4"),
            (changed("tensor<?xf32, \"ui\">")?, "tensor<?xi4, \"ui\">"),
            (
                changed("memref<3xf32, strided<[2]>, 1>")?,
                "memref<3xi4, strided<[2]>, 1>",
            ),
            (changed("vector<2x[4]xf32>")?, "vector<2x[4]xi4>"),
            (changed("memref<*xf32, 1>")?, "memref<*xi4, 1>"),
            (signless("tensor<2xui8, \"ui8\">")?, "tensor<2xi8, \"ui8\">"),
            (signless("si7")?, "i7"),
            (signless("f32")?, "f32"),
        ];
        for (made, text) in cases {
            assert_eq!(made, builder.parse_type(text)?);
        }
        let function = builder.function_type(&[], &[]);
        assert!(builder.vector_type([0], wide).is_err());
        assert!(builder.vector_type([2], function).is_err());
        assert!(builder.memref_type([usize::MAX], wide, None).is_err());
        assert!(builder.memref_type([2], wide, Some(&strides)).is_err());
        assert!(builder.integer_type(1 << 24).is_err());
        Ok(())
    })
}

#[test]
fn affine_maps_are_those_of_the_parser() -> Result<()> {
    Module::new(&Context::new()).edit(|builder| {
        for text in [
            "affine_map<() -> ()>",
            "affine_map<(i, j, k) -> (k, 0, i * 2 - j + 1)>",
            "affine_map<(i, j)[m, n] -> (i floordiv 4, j mod 3 + n)>",
        ] {
            let parsed = builder.parse_attribute(text)?;
            assert_eq!(
                builder.affine_map_attribute(&parsed.as_affine_map().unwrap())?,
                parsed
            );
        }
        let [i, j] = [0, 1].map(Quantity::index);
        for (dimensions, result) in [(2, i * j.clone()), (1, j), (0, i128::MAX.into())] {
            let results = vec![result];
            assert!(
                builder
                    .affine_map_attribute(&AffineMap {
                        dimensions,
                        results
                    })
                    .is_err()
            );
        }
        Ok(())
    })
}
