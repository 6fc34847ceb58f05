//! What a `.td` file says of a stock op, as text for the `describe` command.

use super::records::Record;
use proc_macro2::TokenStream;
use quote::quote;

/// The `Page` of the op `record` of `dialect`.
pub fn page(record: Record, dialect: &str, support: &TokenStream) -> TokenStream {
    let name = format!("{dialect}.{}", record.text("opName"));
    let (summary, description) = (record.text("summary"), unindent(record.text("description")));
    let parts = |field: &str, is_wanted: fn(Record) -> bool| {
        let mut parts = record.arguments(field);
        parts.retain(|(constraint, _)| is_wanted(*constraint));
        Vec::from_iter(parts.into_iter().map(part)).join("\n")
    };
    let mut traits = Vec::new();
    for each in record.traits() {
        // The name of a record that is made on the spot says nothing.
        let names = [
            each.text("cppInterfaceName"),
            each.name(),
            each.text("trait"),
        ];
        let name = names
            .into_iter()
            .find(|name| !name.is_empty() && !name.starts_with("anonymous_"));
        traits.extend(name.map(str::to_owned));
    }
    traits.sort_unstable();
    traits.dedup();
    let sections = [
        (
            "Operands",
            parts("arguments", |each| each.is("TypeConstraint")),
        ),
        ("Results", parts("results", |_| true)),
        ("Regions", parts("regions", |_| true)),
        ("Successors", parts("successors", |_| true)),
        (
            "Attributes",
            parts("arguments", |each| !each.is("TypeConstraint")),
        ),
        ("Traits", traits.join("\n")),
        ("Syntax", unindent(record.text("assemblyFormat"))),
        ("Description", description),
    ];
    let sections = sections.iter().filter(|(_, text)| !text.is_empty());
    let sections = sections.map(|(title, text)| quote!((#title, #text)));
    quote!(#support::dialect::Page { name: #name, summary: #summary, sections: &[#(#sections),*] })
}

/// One line for an operand, a result, a region, a successor or an attribute.
fn part((constraint, name): (Record, Option<&str>)) -> String {
    let summary = Vec::from_iter(constraint.text("summary").split_whitespace()).join(" ");
    let is_optional = constraint.is("Optional") || constraint.integer("isOptional") == Some(1);
    let note = match constraint.text("defaultValue") {
        "" if is_optional => ", optional".to_owned(),
        "" => String::new(),
        default => format!(" = {}", default.rsplit("::").next().unwrap_or(default)),
    };
    format!("{}: {summary}{note}", name.unwrap_or("_"))
}

/// `text`, whose first line has lost its indentation already.
fn unindent(text: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let later = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let margin = later.map(indentation).min().unwrap_or(0);
    let lines = text
        .lines()
        .map(|line| &line[indentation(line).min(margin)..]);
    Vec::from_iter(lines).join("\n")
}
