//! The `describe` command: the documentation of a tool's ops and passes.

use super::report::Failure;
use super::{Tool, output};
use crate::dialect::{Count, Description, Port, Traits};
use crate::model::declaration::{Attribute, Operand, Role};
use crate::model::plan::{Axis, Given, Signature, Step};
use crate::model::quantity::Quantity;
use crate::model::{AttributeKind, AttributeValue, Constant, Definition, Element, Function};
use crate::pass::{Pass, stock_passes, suggestion};
use crate::{Context, Result};

const TRAITS: [(Traits, &str); 5] = [
    (Traits::EFFECTS, "effects"),
    (Traits::TERMINATOR, "terminator"),
    (Traits::COMMUTATIVE, "commutative"),
    (Traits::ISOLATED, "isolated"),
    (Traits::SAME_TYPE, "same type"),
];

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
                    describe_op(op, &context)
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

fn describe_op(op: &Description, context: &Context) -> String {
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
    let attributes: Vec<_> = crate::Module::new(context).edit(|builder| {
        let line = |slot: &crate::dialect::AttributeSlot| {
            let default = slot.default.and_then(|default| default(builder).ok());
            let absent = if slot.required {
                String::new()
            } else {
                ", optional".into()
            };
            format!(
                "{}: {}{}",
                slot.name,
                slot.type_name,
                default.map_or(absent, |default| format!(" = {default}"))
            )
        };
        op.attributes.iter().map(line).collect()
    });
    let traits = TRAITS
        .into_iter()
        .filter(|&(each, _)| op.traits.has(each))
        .map(|(_, name)| name.to_owned());
    heading(op.name, op.doc)
        + &meaning
        + &section("Attributes", attributes)
        + &section("Traits", traits)
        + &section(
            "Classes",
            op.classes.iter().map(|class| class.name.to_owned()),
        )
        + &section("Syntax", op.format.map(str::to_owned))
}

fn port(port: &Port) -> String {
    let count = match port.count {
        Count::One => None,
        Count::Optional => Some("optional".to_owned()),
        Count::Variadic => Some("any number".to_owned()),
    };
    let facts: Vec<_> = count
        .into_iter()
        .chain(port.constraints.iter().map(ToString::to_string))
        .collect();
    if facts.is_empty() {
        port.name.to_owned()
    } else {
        format!("{}: {}", port.name, facts.join(", "))
    }
}

/// The lines of a function, whose first has lost its indentation already.
fn unindent(source: &str) -> impl Iterator<Item = String> {
    let margin = source
        .lines()
        .last()
        .map_or("", |last| &last[..last.len() - last.trim_start().len()]);
    source
        .lines()
        .map(move |line| line.strip_prefix(margin).unwrap_or(line).to_owned())
}

/// The maps and loops of each `linalg.generic` that the op becomes. They depend on ranks and
/// attributes, so those are made up where the declaration leaves them open.
fn maps(definition: &Definition) -> Result<String> {
    const SIZE: usize = 16;
    let declaration = definition.declaration();
    let signature = |axis: Axis, with_outputs: bool| {
        let given = |(position, operand): (usize, &Operand)| {
            if operand.role == Role::Output && !with_outputs && !definition.reads(position) {
                return Given::default();
            }
            let port = declaration.port(operand);
            let element = [Element::F32, Element::I32]
                .into_iter()
                .chain(port.elements.iter())
                .find(|&each| port.elements.contains(each));
            Given {
                element,
                signless: false,
                shape: Some(vec![axis; port.rank + usize::from(port.batched)]),
                passed: true,
            }
        };
        Signature {
            operands: declaration.operands.iter().enumerate().map(given).collect(),
            attributes: declaration.attributes.iter().map(example).collect(),
        }
    };
    let axis = if definition.needs_sizes() {
        Axis::Static(SIZE)
    } else {
        Axis::Symbolic
    };
    let plan = definition
        .plan(signature(axis, false))
        .or_else(|_| definition.plan(signature(axis, true)))?;

    let mut assumed = Vec::new();
    if declaration
        .operands
        .iter()
        .any(|operand| declaration.port(operand).batched)
    {
        assumed.push("one leading dimension".to_owned());
    }
    assumed.extend(definition.needs_sizes().then(|| format!("sizes of {SIZE}")));
    assumed.extend(
        declaration
            .attributes
            .iter()
            .zip(&plan.attributes)
            .filter_map(|(attribute, value)| match value {
                AttributeValue::Scalar(Constant::Integer(number)) => {
                    Some(format!("{} = {number}", attribute.name))
                }
                AttributeValue::Array(items) => Some(format!("{} = {items:?}", attribute.name)),
                _ => None,
            }),
    );
    let mut lines = Vec::new();
    for step in &plan.steps {
        let Step::Generic(generic) = step else {
            continue;
        };
        let kinds: Vec<_> = generic
            .loops
            .iter()
            .map(|each| {
                if each.reduces {
                    "reduction"
                } else {
                    "parallel"
                }
            })
            .collect();
        lines.push(format!("linalg.generic [{}]", kinds.join(", ")));
        for (side, accesses) in [("in ", &generic.inputs), ("out", &generic.outputs)] {
            lines.extend(accesses.iter().map(|access| {
                let name = declaration
                    .operands
                    .get(access.array)
                    .map_or("(temporary)", |operand| &operand.name.text);
                format!(
                    "  {side} {name}: {}",
                    Quantity::affine_map(kinds.len(), &access.subscripts)
                )
            }));
        }
    }
    let title = if assumed.is_empty() {
        "Maps".to_owned()
    } else {
        format!("Maps, with {}", assumed.join(", "))
    };
    Ok(section(&title, lines))
}

/// A value for an attribute that has no default.
fn example(attribute: &Attribute) -> Option<AttributeValue> {
    let mut candidates = match attribute.kind {
        _ if attribute.default.is_some() => return None,
        AttributeKind::Array(_, length) => vec![AttributeValue::Array(vec![2; length])],
        AttributeKind::Scalar(element) => vec![AttributeValue::Scalar(Constant::of(2, element))],
        AttributeKind::Offset => vec![AttributeValue::Scalar(Constant::Integer(2))],
        AttributeKind::Function(_) | AttributeKind::Cast => {
            Function::all().map(AttributeValue::Function).collect()
        }
    }
    .into_iter();
    candidates.find(|value| attribute.kind.admits(value))
}
