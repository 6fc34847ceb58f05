//! The `describe` command: the documentation of a tool's ops and passes.

mod maps;
mod op;

use crate::report::Failure;
use crate::{Tool, output};
use opsmith_builder::dialect::Description;
use opsmith_builder::pass::{Pass, stock_passes, suggestion};
use opsmith_dialects::stock_pages;

/// Show the formula, maps and attributes of an op, or the options and rules of a pass
#[derive(clap::Args)]
pub struct Describe {
    /// The op, the dialect or the pass [default: list the tool's own]
    #[arg(value_name = "OP_OR_PASS")]
    name: Option<String>,
}

impl Describe {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        let text = match &self.name {
            Some(name) => page(tool, name)?,
            None => listing("Ops", ops(tool).map(|op| (op.name, op.doc))) + &own_passes(tool),
        };
        output::print(|stream| stream.write_all(text.trim_start().as_bytes()))
    }
}

fn ops(tool: &Tool) -> impl Iterator<Item = &'static Description> {
    tool.dialects.iter().flat_map(|it| it.ops).copied()
}

fn page(tool: &Tool, name: &str) -> Result<String, Failure> {
    let (context, flag) = (tool.context()?, name.replace('_', "-"));
    if let Some(op) = ops(tool).find(|op| op.name == name) {
        Ok(op::describe(op, &context))
    } else if let Some(pass) = tool.passes.iter().find(|pass| pass.name() == flag) {
        let rules = pass.rules().into_iter().flat_map(|rules| rules.rules());
        let rules = rules.map(|rule| format!("{} ({})", rule.pattern, rule.place()));
        Ok(heading(&format!("--{flag}"), pass.doc()) + &options(pass) + &section("Rules", rules))
    } else if let Some(pass) = stock_passes().find(|pass| pass.name == flag) {
        let options = pass.options(&context).into_iter();
        let options = options.map(|(name, default)| format!("{name}={default}"));
        Ok(heading(&format!("--{flag}"), pass.summary) + &section("Options", options))
    } else if let Some(page) = stock_pages().find(|page| page.name == name) {
        let sections = page.sections.iter();
        let sections =
            sections.map(|(title, text)| section(title, text.lines().map(str::to_owned)));
        Ok(heading(name, page.summary) + &String::from_iter(sections))
    } else {
        let own = ops(tool).map(|op| (op.name, op.doc));
        let all = Vec::from_iter(own.chain(stock_pages().map(|page| (page.name, page.summary))));
        let is_member = |(op, _): &(&str, &str)| op.split('.').next() == Some(name);
        let members = listing("Ops", all.iter().copied().filter(is_member));
        if !members.is_empty() {
            return Ok(members);
        }
        let hint = suggestion(name, tool.pass_names().chain(all.iter().map(|(op, _)| *op)));
        Err(tool.wrong_call(format!(
            "`{name}` is no pass, and no op or dialect that this tool has a description of{hint}"
        )))
    }
}

/// The first paragraph of `doc`, on one line.
pub fn summary(doc: &str) -> String {
    let first = doc.trim().split("\n\n").next().unwrap_or_default();
    first.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn options(pass: &Pass) -> String {
    let options = pass.options().iter().map(|option| {
        let default = option.default.map(|default| format!(" = {default}"));
        let (default, doc) = (default.unwrap_or_default(), summary(option.doc));
        format!("{}: {}{default}  {doc}", option.name, option.type_name)
    });
    section("Options", options)
}

pub fn all_passes(tool: &Tool) -> String {
    let mut stock = Vec::from_iter(stock_passes().map(|pass| (pass.name, pass.summary)));
    stock.sort_unstable();
    own_passes(tool).trim_start().to_owned() + &listing("Stock passes", stock.into_iter())
}

fn own_passes(tool: &Tool) -> String {
    let passes = tool.passes.iter().map(|pass| (pass.name(), pass.doc()));
    listing("Passes", passes)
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
    let line = |(name, doc)| format!("{name:<30}  {}", summary(doc));
    section(title, items.map(line))
}
