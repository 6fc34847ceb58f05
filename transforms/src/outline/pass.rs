//! Outlining as a pass.

use super::{OutlineEach, Outlining};
use opsmith_builder::pass::{OptionValue, Options, Pass, PassOption, suggestion};
use opsmith_builder::{Error, ErrorKind, Module, Op, Result};
use std::collections::BTreeSet;

const fn option<T: OptionValue>(
    name: &'static str,
    type_name: &'static str,
    default: Option<&'static str>,
    doc: &'static str,
) -> PassOption {
    PassOption {
        name,
        type_name,
        default,
        doc,
        check: |text| T::parse(text).map(drop),
    }
}

static OPTIONS: [PassOption; 4] = [
    option::<Vec<String>>(
        "ops",
        "Vec<String>",
        Some("\"linalg.generic\""),
        "The names of the ops. `linalg.*` stands for a whole dialect.",
    ),
    option::<String>(
        "prefix",
        "&str",
        Some("\"outlined\""),
        "What the name of each function starts with.",
    ),
    option::<bool>(
        "pass-constants",
        "bool",
        None,
        "Passes constants as arguments, and does not copy them.",
    ),
    option::<bool>(
        "merge-identical",
        "bool",
        None,
        "Makes one function of those that are the same.",
    ),
];

/// The pass `outline-ops`, which moves each op of the given names into a function of its own.
#[must_use]
pub fn outline_ops() -> Pass {
    let doc = "Moves each op of the given names into a private function of its own.";
    Pass::module("outline-ops", doc, run).with_options(&OPTIONS)
}

fn run(module: &mut Module, options: &Options) -> Result<()> {
    let names: Vec<String> = options.get("ops", || Some(vec!["linalg.generic".into()]))?;
    for name in &names {
        check_name(module, name)?;
    }
    let outlining = Outlining::new(&options.get("prefix", || Some("outlined".to_owned()))?)
        .pass_constants(options.get("pass-constants", || None)?)
        .merge_identical(options.get("merge-identical", || None)?);
    let is_chosen = |op: Op| {
        names.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => {
                op.name().starts_with(start) && !op.is_terminator() && op.symbol().is_none()
            }
            None => op.name() == name,
        })
    };
    module.outline_each(outlining, is_chosen)?;
    Ok(())
}

/// A misspelt name would otherwise outline nothing, and say nothing.
fn check_name(module: &Module, name: &str) -> Result<()> {
    if name.ends_with('*') || module.context().has_op(name) {
        return Ok(());
    }
    module.read(|body| {
        let present: BTreeSet<_> = body.walk().map(Op::name).collect();
        if present.contains(name) {
            return Ok(());
        }
        let message = format!("there is no op `{name}`{}", suggestion(name, present));
        Err(Error::new(ErrorKind::Setting, message))
    })
}
