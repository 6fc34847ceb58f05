//! The page of one op.

use super::maps::maps;
use super::{heading, section};
use opsmith_builder::dialect::{AttributeSlot, Count, Description, Port, Traits};
use opsmith_builder::{Context, Module};

const TRAITS: [(Traits, &str); 5] = [
    (Traits::EFFECTS, "effects"),
    (Traits::TERMINATOR, "terminator"),
    (Traits::COMMUTATIVE, "commutative"),
    (Traits::ISOLATED, "isolated"),
    (Traits::SAME_TYPE, "same type"),
];

pub fn describe(op: &Description, context: &Context) -> String {
    let ports = |title, ports: &[Port]| section(title, ports.iter().map(port));
    let meaning = match op.formula.map(|formula| (formula.definition)()) {
        Some(definition) => {
            let maps = definition.and_then(|definition| maps(&definition));
            section("Formula", unindent(op.source.unwrap_or_default()))
                + &maps.unwrap_or_else(|error| section("Maps", [format!("not shown: {error}")]))
        }
        None => {
            ports("Operands", op.operands)
                + &ports("Results", op.results)
                + &ports("Regions", op.regions)
        }
    };
    let attributes: Vec<_> = Module::new(context).edit(|builder| {
        let line = |slot: &AttributeSlot| {
            let default = slot.default.and_then(|default| default(builder).ok());
            let note = match default {
                Some(default) => format!(" = {default}"),
                None if slot.required => String::new(),
                None => ", optional".into(),
            };
            format!("{}: {}{note}", slot.name, slot.type_name)
        };
        op.attributes.iter().map(line).collect()
    });
    let traits = TRAITS
        .into_iter()
        .filter(|&(each, _)| op.traits.has(each))
        .map(|(_, name)| name.to_owned());
    let classes = op.classes.iter().map(|class| class.name.to_owned());
    heading(op.name, op.doc)
        + &meaning
        + &section("Attributes", attributes)
        + &section("Traits", traits)
        + &section("Classes", classes)
        + &section("Syntax", op.format.text.map(str::to_owned))
}

fn port(port: &Port) -> String {
    let count = match port.count {
        Count::One => None,
        Count::Optional => Some("optional".to_owned()),
        Count::Variadic => Some("any number".to_owned()),
    };
    let constraints = port.constraints.iter().map(ToString::to_string);
    let facts: Vec<_> = count.into_iter().chain(constraints).collect();
    if facts.is_empty() {
        port.name.to_owned()
    } else {
        format!("{}: {}", port.name, facts.join(", "))
    }
}

/// The lines of a function, whose first has lost its indentation already.
fn unindent(source: &str) -> impl Iterator<Item = String> {
    let last = source.lines().last().unwrap_or_default();
    let margin = &last[..last.len() - last.trim_start().len()];
    let strip = move |line: &str| line.strip_prefix(margin).unwrap_or(line).to_owned();
    source.lines().map(strip)
}
