//! Damaged text of structured ops, stock and declared, parses or gives an error with a place.

use super::fuzz;
use opsmith::dialects::{nn, tm_tensor};
use opsmith::prelude::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Each `A`, `V` and `F` is an argument with its type.
const OPS: [&str; 12] = [
    "linalg.transpose ins( A ) outs( A ) permutation = [ 1 , 0 ]",
    "linalg.broadcast ins( V ) outs( A ) dimensions = [ 1 ]",
    "linalg.reduce { arith.addf } ins( A ) outs( V ) dimensions = [ 1 ]",
    "linalg.map { math.exp } ins( A ) outs( A )",
    "linalg.fill ins( F ) outs( A ) -> tensor<2x2xf32>",
    "linalg.elementwise kind = #linalg.elementwise_kind< exp > ins( A ) outs( A ) -> tensor<2x2xf32>",
    "linalg.matmul ins( %A, %A : tensor<2x2xf32>, tensor<2x2xf32> ) outs( A ) -> tensor<2x2xf32>",
    r#"linalg.generic { indexing_maps = [ affine_map<(i)->(i)> ] , iterator_types = [ "parallel" ] } outs( V )
       { ^bb0(%x: f32): linalg.yield %x : f32 } -> tensor<2xf32>"#,
    "tensor.collapse_shape %A [ [ 0 , 1 ] ] : tensor<2x2xf32> into tensor<4xf32>",
    "tensor.concat dim( 0 ) %V , %V : ( tensor<2xf32> , tensor<2xf32> ) -> tensor<4xf32>",
    "tm_tensor.sort dimension( 0 ) outs( V ) { ^bb0(%x: f32, %y: f32): %less = arith.cmpf olt, %x, %y : f32
       tm_tensor.yield %less : i1 } -> tensor<2xf32>",
    r#""nn.softmax"( %A ) : ( tensor<2x2xf32> ) -> tensor<2x2xf32>"#,
];

const ARGUMENTS: [(&str, &str); 6] = [
    ("A", "tensor<2x2xf32>"),
    ("V", "tensor<2xf32>"),
    ("F", "f32"),
    ("I", "tensor<2x2xi32>"),
    ("U", "tensor<*xf32>"),
    ("Z", "tensor<f32>"),
];

#[test]
fn damaged_ops_parse_or_are_refused() {
    let context = Context::new();
    context.register(nn::dialect()).unwrap();
    context.register(tm_tensor::dialect()).unwrap();
    let words = OPS.iter().flat_map(|op| op.split(' '));
    let words: Vec<_> = words
        .chain(["I", "U", "Z", "-1", "7", "[", "]", "<"].repeat(8))
        .collect();
    let edits = prop::collection::vec(
        (any::<Index>(), 0..4usize, prop::option::of(select(words))),
        0..3,
    );
    let arguments = ARGUMENTS
        .map(|(name, of)| format!("%{name}: {of}"))
        .join(", ");
    fuzz((select(&OPS[..]), edits), |(op, edits)| {
        let mut words: Vec<_> = op.split(' ').collect();
        for (place, length, word) in edits {
            let start = place.index(words.len() + 1);
            words.splice(start..words.len().min(start + length), word);
        }
        let spell = |word| match ARGUMENTS.iter().find(|(name, _)| *name == word) {
            Some((name, of)) => format!("%{name} : {of} "),
            None => format!("{word} "),
        };
        let op: String = words.into_iter().map(spell).collect();
        let text = format!("func.func @f({arguments}) {{ %r = {op} return }}");
        match Module::parse(&context, &text) {
            Ok(module) => Module::parse(&context, &module.to_string())
                .map(|_| true)
                .unwrap(),
            Err(error) => {
                assert!(error.place().is_some(), "{error}");
                false
            }
        }
    });
}
