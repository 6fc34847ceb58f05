//! MLIR's own passes, by name.

use super::suggestion;
use super::syntax::{self, mistake};
use crate::ir::{self, Manager};
use crate::{Context, Result};

/// MLIR cannot list the ops of a dialect that is not loaded, so these stand in for suggestions.
const ANCHORS: [&str; 10] = [
    "any",
    "async.func",
    "builtin.module",
    "emitc.func",
    "func.func",
    "gpu.func",
    "gpu.module",
    "llvm.func",
    "spirv.func",
    "spirv.module",
];

/// A pass or a pipeline of MLIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct StockPass {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it does.
    pub summary: &'static str,
}

/// Every stock pass and pipeline, in no order.
pub fn stock_passes() -> impl Iterator<Item = StockPass> {
    ir::stock_passes().map(|(name, summary)| StockPass { name, summary })
}

impl StockPass {
    /// The name and the default of each option. MLIR does not tell those of a pipeline.
    pub fn options(self, context: &Context) -> Vec<(String, String)> {
        let mut manager = Manager::new(context);
        if manager.add(self.name, "").is_err() {
            return Vec::new();
        }
        let text = manager.text();
        match syntax::parse(&text).as_deref() {
            Ok([only]) if only.name == self.name => syntax::options(only.options)
                .map(|(name, default)| (name.to_owned(), default.to_owned()))
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// The stock pass `name`. The error suggests one of those, or of `others`.
pub(super) fn find<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Result<StockPass> {
    if let Some(pass) = stock_passes().find(|pass| pass.name == name) {
        return Ok(pass);
    }
    let known = others.chain(stock_passes().map(|pass| -> &'a str { pass.name }));
    let hint = suggestion(name, known);
    Err(mistake(format!("there is no pass `{name}`{hint}")))
}

/// Fails unless passes can be nested under each of `anchors`. MLIR would run them on nothing.
pub(super) fn check_anchors(anchors: &[&str], is_anchor: impl Fn(&str) -> bool) -> Result<()> {
    let Some(anchor) = anchors.iter().find(|anchor| !is_anchor(anchor)) else {
        return Ok(());
    };
    let hint = suggestion(anchor, ANCHORS);
    Err(mistake(format!(
        "there is no op `{anchor}` to run passes on{hint}"
    )))
}

/// Whether `anchor` is so like a known one that it must be a misspelling.
pub(super) fn is_misspelt(anchor: &str) -> bool {
    !ANCHORS.contains(&anchor) && !suggestion(anchor, ANCHORS).is_empty()
}

/// Adds the passes of `text` to `manager`.
pub(super) fn add(manager: &mut Manager, context: &Context, text: &str) -> Result<()> {
    for mention in syntax::parse(text)? {
        let (name, options) = (mention.name, mention.options);
        let pass = find(name, std::iter::empty())?;
        check_anchors(&mention.anchors, |anchor| manager.is_anchor(anchor))?;
        let added = match mention.anchors[..] {
            [] => manager.add(name, options),
            _ => manager.add_text(&mention.to_string()),
        };
        let Err(error) = added else { continue };
        let known = pass.options(context);
        let known: Vec<_> = known.iter().map(|(name, _)| name.as_str()).collect();
        let message = match syntax::options(options).find(|(given, _)| !known.contains(given)) {
            Some((given, _)) if !known.is_empty() => {
                let hint = suggestion(given, known);
                format!("`{name}`: there is no option `{given}`{hint}")
            }
            _ => format!("cannot add `{mention}`: {}", reason(error.message())),
        };
        return Err(mistake(message).with_source(error));
    }
    Ok(())
}

/// MLIR's complaint. That about a value goes straight to standard error.
fn reason(complaint: &str) -> &str {
    let first = complaint
        .lines()
        .next()
        .filter(|line| !line.starts_with("failed to add"));
    first.map_or("it does not take these options", |line| {
        line.trim_start_matches("<Pass-Options-Parser>: ")
    })
}
