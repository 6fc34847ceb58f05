//! A pipeline is refused as a wrong argument, or it runs.

use super::{fuzz, soup};
use opsmith::ErrorKind;
use opsmith::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;

/// Has an option of each kind.
#[pass]
fn own(_: &mut Func, size: Option<u8>, names: Vec<String>, fast: bool) {
    let _ = (size, names, fast);
}

const NAMES: [&str; 9] = [
    "cse",
    "cse",
    "canonicalize",
    "own",
    "own",
    "inline",
    "composite-fixed-point-pass",
    "é",
    "",
];
const ANCHORS: [&str; 6] = [
    "func.func",
    "func.func",
    "builtin.module",
    "any",
    "arith.addf",
    "func",
];
const OPTIONS: [&str; 22] = [
    "size=",
    "names=",
    "fast",
    "top-down=",
    "max-iterations=",
    "disable-patterns=",
    "default-pipeline=",
    "op-pipelines=",
    "pipeline=",
    "cse",
    "1",
    "-1",
    "true",
    " ",
    ",",
    "=",
    "'",
    "\"",
    "{",
    "}",
    "(",
    "é",
];
const NOISE: [&str; 8] = [",", "(", ")", "{", "}", " ", "\n", "\0"];

#[test]
fn any_pipeline_runs_or_is_refused() {
    let pass =
        (select(&NAMES[..]), prop::option::of(soup(&OPTIONS, 5))).prop_map(|(name, options)| {
            name.to_owned() + &options.map_or(String::new(), |text| format!("{{{text}}}"))
        });
    let pipeline = pass.prop_recursive(3, 4, 2, |inner| {
        prop_oneof![
            (select(&ANCHORS[..]), inner.clone())
                .prop_map(|(anchor, inner)| format!("{anchor}({inner})")),
            (inner.clone(), inner.clone()).prop_map(|(first, second)| format!("{first},{second}")),
            (inner, soup(&NOISE, 1)).prop_map(|(first, noise)| first + &noise),
        ]
    });
    let context = Context::new();
    let module =
        Module::parse(&context, "func.func @f(%x: f32) -> f32 { return %x : f32 }").unwrap();
    fuzz(pipeline, |text| {
        let parsed = Pipeline::parse(&text, &[own()])
            .and_then(|pipeline| pipeline.check(&context).map(|()| pipeline));
        match parsed {
            Ok(pipeline) => {
                let mut copy = module.clone();
                let has_run = pipeline.threads(false).run(&mut copy).is_ok();
                assert_eq!(copy.to_string(), module.to_string());
                has_run
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Setting, "{error}");
                false
            }
        }
    });
}

#[test]
fn a_very_deep_pipeline_is_an_error() {
    let context = Context::new();
    let nested = |open: &str, close: &str| open.repeat(20_000) + "cse" + &close.repeat(20_000);
    for text in [
        nested("builtin.module(", ")"),
        format!("inline{{op-pipelines={}}}", nested("builtin.module(", ")")),
        nested("composite-fixed-point-pass{pipeline=", "}"),
    ] {
        let error = Pipeline::new()
            .stock(&text)
            .run(&mut Module::new(&context))
            .unwrap_err();
        assert!(
            error.message().contains("nested too deeply"),
            "{:.200}",
            error.message()
        );
    }
}
