//! Custom syntax, and open dialects.

use super::{context, refuses, round_trips};
use opsmith::prelude::*;

#[dialect(open)]
pub mod text {
    /// MLIR would read some of these as types or attributes of its own.
    #[mlir_attribute]
    #[derive(Clone, Copy)]
    enum Kind {
        None,
        Index,
        Dense,
        VerySlow,
    }

    #[op(same_type, format = "$kind $x (`by` $count^)? attr-dict `:` type($x)")]
    fn step(x: Value, kind: Kind, #[default(1)] count: i64) -> Value;

    #[op(
        same_type,
        format = "($kind^)? $x (`exactly` $exact^) : (`roughly`)? attr-dict `:` type($x)"
    )]
    fn round(x: Value, kind: Option<Kind>, exact: Flag) -> Value;

    #[op(effects, format = "$x `as` $label `:` type($x) attr-dict")]
    fn log(x: Value, label: String);

    #[op(format = "$callee `<` $sizes `,` $gain `,` $small `,` $of `>` attr-dict")]
    fn numbers(callee: Symbol, sizes: Vec<i64>, gain: f64, small: u8, of: TypeRef) -> Value<usize>;

    #[op(
        format = "`(` $inputs `)` (`or` $other^ `:` type($other))? attr-dict-with-keyword $body `:` functional-type($inputs, results)"
    )]
    fn wrap(inputs: Vec<Value>, other: Option<Value>, body: Region) -> Vec<Value>;

    #[op(
        format = "$base `[` $indices `]` attr-dict `:` type($base) `->` type($result0) `,` type($result1)"
    )]
    fn read(base: Value, indices: Vec<Value<usize>>) -> (Value, Value);

    #[op(terminator, format = "attr-dict ($values^ `:` type($values))?")]
    fn done(values: Vec<Value>);

    #[op]
    fn plain();
}

const ARGUMENTS: &str = "%arg0: f32, %arg1: index, %arg2: tensor<2x2xf32>";

#[test]
fn custom_syntax_is_printed_as_it_is_read() {
    let context = context(text::dialect());
    for body in [
        "%0 = text.step very_slow %arg0 : f32",
        "%0 = text.step none %arg0 by -3 {my.tag} : f32",
        "%0 = text.step index %arg1 : index",
        "%0 = text.round dense %arg0 exactly : f32",
        "%0 = text.round %arg0 roughly : f32",
        r#"text.log %arg0 as "a\22b" : f32"#,
        "%0 = text.numbers @f<[1, -2], 2.500000e-01, 7, tensor<?xf16>>",
        "%0 = text.numbers @f<[], 0x7FF0000000000000, 0, none>",
        "%0:2 = text.read %arg2[%arg1, %arg1] : tensor<2x2xf32> -> f32, i1",
        "%0:2 = text.read %arg2[] : tensor<2x2xf32> -> f32, i1",
        "text.wrap() {\ntext.done\n} : () -> ()",
        "%0:2 = text.wrap(%arg0, %arg1) or %arg0 : f32 attributes {my.tag} {
        ^bb0(%arg3: f32):
          text.done %arg3, %arg1 : f32, index
        } : (f32, index) -> (f32, index)",
    ] {
        round_trips(&context, ARGUMENTS, body);
    }
}

#[test]
fn a_mistake_in_custom_syntax_says_what_was_expected() {
    refuses(
        &context(text::dialect()),
        ARGUMENTS,
        &[
            (
                "%0 = text.step slow %arg0 : f32",
                "expected one of `none`, `index`, `dense`, `very_slow` for `kind`",
            ),
            ("%0 = text.step none : f32", "expected an operand"),
            ("%0 = text.step none %arg0 f32", "expected `:`"),
            (
                "%0 = text.step none %arg0 by : f32",
                "expected a `i64` for `count`",
            ),
            ("%0 = text.step none %arg0 : f64", "different type"),
            ("%0 = text.step none %arg0 :", "expected a type"),
            ("%0 = text.round %arg0 : f32", "expected `roughly`"),
            ("text.log %arg0 as @f : f32", "`label` needs a `String`"),
            (
                "%0 = text.numbers @f<[1.5], 1.0, 1, f32>",
                "`sizes` needs a `Vec<i64>`",
            ),
            (
                "%0:2 = text.read %arg2[%arg1,] : tensor<2x2xf32> -> f32, i1",
                "expected an operand",
            ),
            (
                "text.wrap(%arg0) { text.done } : () -> ()",
                "1 operand(s) but 0 type(s)",
            ),
            ("text.wrap() : () -> ()", "expected a region"),
            (
                "text.wrap() { text.done } : f32",
                "expected a function type",
            ),
            ("text.plain", "has no custom syntax"),
            ("text.other %arg0", "text.other"),
        ],
    );
}

#[test]
fn an_open_dialect_keeps_what_it_does_not_declare() {
    round_trips(
        &context(text::dialect()),
        "%arg0: !text.handle<3, [a]>",
        r#"%0 = "text.other"(%arg0) <{a = #text.what<1 -> 2>}> {b = 2 : i32} : (!text.handle<3, [a]>) -> !text.bare
        "text.plain"() <{extra = 1 : i64}> : () -> ()"#,
    );
}

#[test]
fn an_op_that_does_not_verify_is_printed_in_generic_syntax() {
    let context = context(text::dialect());
    let mut module = Module::new(&context);
    module
        .edit(|f| f.op("text.step").build().map(drop))
        .unwrap();
    assert!(module.to_string().contains(r#""text.step"()"#));
}
