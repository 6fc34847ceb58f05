//! Each format that the check lets through must read back what it prints.

use super::fuzz;
use opsmith::dialect::{Description, Dialect, Format};
use opsmith::ir::Style;
use opsmith::prelude::*;
use opsmith_builder::model::format::{self, Count, Named, Part};
use proptest::prelude::*;
use proptest::sample::select;

#[dialect]
mod parts {
    #[op(effects)]
    fn all(
        one: Value,
        maybe: Option<Value>,
        many: Vec<Value>,
        count: Option<i64>,
        flag: Flag,
        body: Region,
    ) -> Value;

    #[op(terminator)]
    fn done();
}

const NAMES: [(&str, Part, Count); 7] = [
    ("one", Part::Operand(0), Count::One),
    ("maybe", Part::Operand(1), Count::Optional),
    ("many", Part::Operand(2), Count::Variadic),
    ("result", Part::Result(0), Count::One),
    ("body", Part::Region(0), Count::One),
    ("count", Part::Attribute(0), Count::Optional),
    ("flag", Part::Attribute(1), Count::Optional),
];

/// The ways to spell each part. A literal takes the place of each `_`.
const SPELLINGS: [&[&str]; 8] = [
    &["$one _ type($one)", "type($one) _ $one"],
    &[
        "$maybe _ type($maybe)",
        "(_ $maybe^ _ type($maybe))?",
        "($maybe^)? (_ type($maybe)^) : (_)?",
    ],
    &[
        "$many _ type($many)",
        "`(` $many `)` type($many)",
        "($many^ _ type($many))?",
        "(_ $many^ type($many))?",
    ],
    &["type($result)", "type(results)"],
    &["$body", "regions", "(_ $body^)?"],
    &["", "(_ `of` $count^)?", "(`by` $count^ _) : (_)?"],
    &[
        "",
        "(_ $flag^)?",
        "($flag^)?",
        "($flag^ _)?",
        "(_ $flag^ $count)?",
    ],
    &["attr-dict", "attr-dict-with-keyword"],
];

const LITERALS: [&str; 24] = [
    "",
    "`a`",
    "`b`",
    "`c`",
    "`d`",
    "`e`",
    "`g`",
    "`h`",
    "`in`",
    "`to`",
    "`index`",
    "`attributes`",
    "`,`",
    "`:`",
    "`->`",
    "`(` `)`",
    "`)`",
    "`[` `]`",
    "`{` `}`",
    "`<`",
    "`>`",
    "`=`",
    "`*`",
    "` `",
];

/// The dialect, with `format` as the syntax of `parts.all`.
fn with_format(format: &str) -> &'static Dialect {
    let changed = |op: &&'static Description| match op.name {
        "parts.all" => Box::leak(Box::new(Description {
            format: Format::new(Some(format.to_owned().leak()), &[]),
            formula: None,
            ..**op
        })),
        _ => *op,
    };
    let ops: Vec<_> = parts::dialect().ops.iter().map(changed).collect();
    Box::leak(Box::new(Dialect {
        ops: ops.leak(),
        ..*parts::dialect()
    }))
}

/// A function that has the op with each choice of its optional parts. A call follows each, since
/// a `%` would be read as the operand that a format may end with, as in ODS.
fn every_form() -> String {
    let form = |choice: usize| {
        let (maybe, many) = (choice & 1, choice & 2);
        let [operands, types] = ["%x", "f32"].map(|each| vec![each; 1 + maybe + many].join(", "));
        let attributes = ["", ", count = 7", ", flag", ", count = 7, flag"][choice >> 2 & 3];
        format!(
            r#"%r{choice} = "parts.all"({operands}) <{{operandSegmentSizes = array<i32: 1, {maybe}, {many}>{attributes}}}>
               ({{ "parts.done"() : () -> () }}) {} : ({types}) -> f32
               func.call @f(%x) : (f32) -> ()
            "#,
            ["", "{my.tag}"][choice >> 4]
        )
    };
    let ops: String = (0..32).map(form).collect();
    format!("func.func @f(%x: f32) {{ {ops} return }}")
}

fn generic_text(module: &Module) -> String {
    let (mut text, mut style) = (Vec::new(), Style::default());
    style.generic = true;
    module.write(&mut text, style).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_format_is_refused_or_reads_what_it_prints() {
    let names = NAMES.map(|(name, part, count)| Named {
        name,
        part,
        count,
        is_implied: false,
    });
    let pieces = SPELLINGS.map(select).prop_map(Vec::from).prop_shuffle();
    let formats = (pieces, prop::collection::vec(select(&LITERALS[..]), 32)).prop_map(
        |(pieces, literals)| {
            let template = pieces.join(" _ ");
            let parts = template.split('_').zip([""].into_iter().chain(literals));
            parts
                .flat_map(|(text, literal)| [literal, text])
                .collect::<String>()
        },
    );
    let source = every_form();
    fuzz(formats, |text| {
        let is_taken = format::parse(&text, &names).is_ok();
        if is_taken {
            let context = Context::new();
            context.register(with_format(&text)).unwrap();
            let module = Module::parse(&context, &source).unwrap();
            let printed = module.to_string();
            assert!(printed.contains("= parts.all"), "{printed}");
            let again = Module::parse(&context, &printed).unwrap();
            assert!(
                generic_text(&again) == generic_text(&module),
                "it reads another op"
            );
        }
        // No part of it makes the reader panic.
        let cut = &text[..text.len() * 2 / 3];
        assert!(format::parse(&format!("{cut} é"), &names).is_err());
        is_taken
    });
}
