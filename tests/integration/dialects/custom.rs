//! `custom<..>` in a format, through functions in Rust.

use super::{context, refuses, round_trips};
use opsmith::Region;
use opsmith::dialect::custom::{Body, Name, Reader, Writer};
use opsmith::prelude::*;

#[dialect]
mod own {
    #[mlir_type(format = "`<` custom<Shaped>($sizes, $element) `>`")]
    struct Tile<'f> {
        sizes: Vec<i64>,
        element: TypeRef<'f>,
    }

    fn parse_shaped<'f>(reader: &mut Reader<'_, 'f>) -> Result<(Vec<i64>, TypeRef<'f>)> {
        let (sizes, element) = reader.sizes_and_type()?;
        Ok((
            sizes
                .iter()
                .map(|size| size.map_or(-1, |size| size as i64))
                .collect(),
            element,
        ))
    }

    fn print_shaped<'f>(writer: &mut Writer<'_, 'f>, sizes: Vec<i64>, element: TypeRef<'f>) {
        for size in sizes {
            writer.sizes(&[size.try_into().ok()]).text("x");
        }
        writer.r#type(element);
    }

    /// A negative number stands for the next operand.
    #[op(effects, format = "custom<Mixed>($dynamic, $fixed) attr-dict")]
    fn touch(dynamic: Vec<Value<usize>>, fixed: Vec<i64>);

    fn parse_mixed<'f>(reader: &mut Reader<'_, 'f>) -> Result<(Vec<Name<'f>>, Vec<i64>)> {
        let mut dynamic = Vec::new();
        let fixed = reader.list(["[", "]"], |reader| match reader.operand()? {
            Some(name) => Ok((dynamic.push(name), -1).1),
            None => reader
                .integer()?
                .map_or_else(|| reader.expected("a size"), Ok),
        })?;
        Ok((dynamic, fixed))
    }

    fn print_mixed<'f>(writer: &mut Writer<'_, 'f>, dynamic: Vec<Value<'f>>, fixed: Vec<i64>) {
        let mut dynamic = dynamic.into_iter();
        writer.list(["[", "]"], fixed, |writer, size| match size {
            0.. => writer.text(size),
            _ => writer.value(dynamic.next().expect("each has an operand")),
        });
    }

    #[op(
        no_terminator,
        effects,
        format = "custom<Each>($limit, type($limit), $label, $fast, $body) attr-dict"
    )]
    fn each(limit: Value, label: Option<String>, fast: Flag, body: Region);

    type Each<'f> = (Name<'f>, TypeRef<'f>, Option<String>, bool, Body);

    fn parse_each<'f>(reader: &mut Reader<'_, 'f>) -> Result<Each<'f>> {
        let counter = reader.argument()?;
        reader.expect("below")?;
        let limit = reader
            .operand()?
            .map_or_else(|| reader.expected("a limit"), Ok)?;
        reader.expect(":")?;
        let (of, fast, label) = (reader.r#type()?, reader.eat("fast"), reader.keyword());
        Ok((limit, of, label, fast, reader.region(&[(counter, of)])?))
    }

    fn print_each<'f>(
        writer: &mut Writer<'_, 'f>,
        limit: Value<'f>,
        of: TypeRef<'f>,
        label: Option<String>,
        fast: bool,
        body: Region<'f>,
    ) {
        let counter = body.entry().and_then(|block| block.arguments().next());
        writer
            .value(counter.expect("it has a counter"))
            .text(" below ")
            .value(limit);
        writer
            .text(" : ")
            .r#type(of)
            .text(if fast { " fast " } else { " " });
        writer
            .text(label.map_or(String::new(), |label| label + " "))
            .region(body);
    }

    #[op(effects, format = "$value attr-dict")]
    fn hold(value: Attribute);

    #[op(effects, format = "custom<Careless>($count) attr-dict")]
    fn careless(count: i64);

    /// It goes on after MLIR has failed.
    fn parse_careless(reader: &mut Reader) -> Result<i64> {
        _ = reader.r#type();
        Ok(reader.attribute().unwrap_or(0))
    }

    fn print_careless(_: &mut Writer, _: i64) {}
}

#[test]
fn ops_and_types_read_back_what_they_write() {
    round_trips(
        &context(own::dialect()),
        "%arg0: index, %arg1: i8",
        r#"own.touch [1, %arg0, 3, %arg0]
        own.touch [] {mark}
        own.each %arg2 below %arg1 : i8 fast outer {
        own.each %arg3 below %arg0 : index {
        own.touch [%arg3]
        }
        }
        own.hold !own.tile<32x?xf32>
        own.hold !own.tile<!own.tile<2xi1>>
        own.hold array<i64: 1, 2>
        own.hold strided<[?, 1]>"#,
    );
}

#[test]
fn text_that_does_not_fit_is_an_error_at_its_place() {
    refuses(
        &context(own::dialect()),
        "%n: index",
        &[
            ("own.touch [1, x]", "expected a size"),
            ("own.touch [1 2]", "expected `,` or `]`"),
            ("own.touch [99999999999999999999]", "too large"),
            ("own.touch [%missing]", "undeclared"),
            ("own.each %n below %n : index {}", "already in use"),
            ("own.each %i#1 below %n : index {}", "result number"),
            ("own.each %i below %n : index", "expected a region"),
            ("own.hold !own.tile<2x>", "expected a type"),
            ("own.careless tensor<x> 1", "expected"),
        ],
    );
}

#[test]
fn a_printer_that_panics_leaves_text_that_does_not_parse() {
    let context = context(own::dialect());
    let module = Module::parse(
        &context,
        r#""own.touch"() <{fixed = array<i64: -1>}> : () -> ()"#,
    )
    .unwrap();
    let text = module.to_string();
    assert!(
        text.contains("panicked") && text.contains("each has an operand"),
        "{text}"
    );
    assert!(Module::parse(&context, &text).is_err());
}
