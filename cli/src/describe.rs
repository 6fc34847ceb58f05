//! The `describe` command: the documentation of a tool's ops and passes.

mod maps;
mod op;

use crate::report::Failure;
use crate::{Tool, output};
use opsmith_builder::pass::{Pass, stock_passes, suggestion};

/// Show the formula, maps and attributes of an op, or the options and rules of a pass
#[derive(clap::Args)]
pub struct Describe {
    /// The op or the pass [default: list the tool's own]
    #[arg(value_name = "OP_OR_PASS")]
    name: Option<String>,
}

impl Describe {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        let ops = || {
            tool.dialects
                .iter()
                .flat_map(|dialect| dialect.ops.iter().copied())
        };
        let text = match self.name.as_deref() {
            None => {
                let passes = tool.passes.iter().map(|pass| (pass.name(), pass.doc()));
                listing("Ops", ops().map(|op| (op.name, op.doc))) + &listing("Passes", passes)
            }
            Some(name) => {
                let context = tool.context()?;
                let flag = name.replace('_', "-");
                if let Some(op) = ops().find(|op| op.name == name) {
                    op::describe(op, &context)
                } else if let Some(pass) = tool.passes.iter().find(|pass| pass.name() == flag) {
                    let rules = pass.rules().into_iter().flat_map(|rules| rules.rules());
                    let rules = rules.map(|rule| format!("{} ({})", rule.pattern, rule.place()));
                    heading(&format!("--{flag}"), pass.doc())
                        + &options(pass)
                        + &section("Rules", rules)
                } else if let Some(pass) = stock_passes().find(|pass| pass.name == flag) {
                    let options = pass
                        .options(&context)
                        .into_iter()
                        .map(|(name, default)| format!("{name}={default}"));
                    heading(&format!("--{flag}"), pass.summary) + &section("Options", options)
                } else {
                    let mut known: Vec<&str> = stock_passes()
                        .map(|pass| pass.name)
                        .chain(ops().map(|op| op.name))
                        .collect();
                    known.extend(tool.passes.iter().map(Pass::name));
                    return Err(tool.wrong_call(format!(
                        "`{name}` is no declared op and no pass{}",
                        suggestion(name, known)
                    )));
                }
            }
        };
        output::print(|stream| stream.write_all(text.trim_start().as_bytes()))
    }
}

/// The first paragraph of `doc`, on one line.
pub fn summary(doc: &str) -> String {
    let first = doc.trim().split("\n\n").next().unwrap_or_default();
    first.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn options(pass: &Pass) -> String {
    let options = pass.options().iter().map(|option| {
        let default = option
            .default
            .map(|default| format!(" = {default}"))
            .unwrap_or_default();
        format!(
            "{}: {}{default}  {}",
            option.name,
            option.type_name,
            summary(option.doc)
        )
    });
    section("Options", options)
}

pub fn all_passes(tool: &Tool) -> String {
    let mut stock: Vec<_> = stock_passes()
        .map(|pass| (pass.name, pass.summary))
        .collect();
    stock.sort_unstable();
    let own = listing(
        "Passes",
        tool.passes.iter().map(|pass| (pass.name(), pass.doc())),
    );
    own.trim_start().to_owned() + &listing("Stock passes", stock.into_iter())
}

fn heading(name: &str, doc: &str) -> String {
    format!("{name}\n\n{doc}").trim_end().to_owned() + "\n"
}

/// A title with indented lines, or nothing if there are none.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines
        .into_iter()
        .map(|line| format!("  {line}").trim_end().to_owned() + "\n")
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n{title}:\n{lines}")
    }
}

fn listing<'a>(title: &str, items: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    section(
        title,
        items.map(|(name, doc)| format!("{name:<30}  {}", summary(doc))),
    )
}
