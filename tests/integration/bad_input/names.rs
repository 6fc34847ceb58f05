//! Users' names and strings stay text, whatever they hold.

use crate::support::{both_paths, pipe, stock};
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

const NAMES: [&str; 7] = [
    "größe 层",
    "a\"b\\",
    "x\n} func.func @y() {",
    "a, b=c) {d}",
    "\\N<b>&amp;\u{1b}[0m",
    "nul\0after",
    "malloc",
];

#[dialect]
mod notes {
    #[op(effects, format = "$text `for` $target attr-dict")]
    fn note(text: String, target: Symbol);
}

#[op]
fn twice(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] + x[[i]];
}

/// A function of each name, which has its work outlined under that name.
fn functions(context: &Context) -> Result<Module<'_>> {
    let mut module = Module::new(context);
    for name in NAMES {
        module.func(name, [tensor::<f32>([2])], |f, [x]| Ok([f.emit(twice(x))?]))?;
        module.outline_each(name, |op| {
            let is_inside = op
                .parent()
                .and_then(Op::symbol)
                .is_some_and(|symbol| symbol == name);
            is_inside && op.name() == "linalg.generic"
        })?;
    }
    Ok(module)
}

#[test]
fn a_function_keeps_its_name_through_text_and_machine_code() -> Result<()> {
    let context = Context::new();
    let text = stock("mlir-opt", &[], &functions(&context)?.to_string());
    let mut module = Module::parse(&context, &text)?;
    module.tile_each(|_| Some(Tiling::new([1])))?;
    for program in both_paths(&module) {
        assert_eq!(program.signatures().count(), NAMES.len());
        for name in NAMES {
            assert_eq!(
                program.call::<Array1<f32>>(name, &array![1f32, 2.])?,
                array![2., 4.]
            );
        }
    }
    Ok(())
}

#[test]
fn a_string_keeps_its_text_through_custom_syntax() -> Result<()> {
    let context = Context::new();
    for name in NAMES {
        let mut module = Module::new(&context);
        module.edit(|f| f.emit(notes::note(name, name)).map(drop))?;
        Module::parse(&context, &module.to_string())?.read(|body| {
            let op = body.first().unwrap();
            for attribute in ["text", "target"] {
                assert_eq!(op.attribute(attribute).unwrap().as_text().unwrap(), name);
            }
        });
    }
    Ok(())
}

#[test]
fn a_graph_has_them_only_inside_its_labels() -> Result<()> {
    let text = functions(&Context::new())?.to_string();
    let label = regex_lite::Regex::new(r#"label="([^"\\&[:cntrl:]]|\\["\\n]|&amp;)*""#).unwrap();
    let outline = |name| {
        let output = pipe(
            env!("CARGO_BIN_EXE_opsmith"),
            &["graph", "-", "--entry", name],
            &text,
        );
        assert!(output.status.success(), "{name}");
        label
            .replace_all(str::from_utf8(&output.stdout).unwrap(), "")
            .into_owned()
    };
    for name in NAMES.into_iter().filter(|name| !name.contains('\0')) {
        assert_eq!(outline(name), outline("malloc"));
    }
    Ok(())
}
