//! A short way to write a function of TTIR.
//!
//! Statements are between `;`s, and a type is what stands inside `tensor<..>`:
//!
//! - `x: 2x3xf32` is an argument, and `w: 2x3xf32 parameter` is one of that `argument_type`.
//! - `a, b = op(x, y) {attributes} : TYPE | TYPE` is an op. With no type it has that of its first
//!   operand, and a `shape` follows from the type. One with no result starts with the `=`.
//! - `c = [1, 2] : 2xi32` is a `constant`.
//! - `return a, b` ends it. Without that, it returns the results of its last op.

use opsmith::Module;
use std::collections::HashMap;

/// The arguments of a function, each with its type and its attributes.
pub struct Function<'t>(Vec<(&'t str, &'t str, String)>);

fn statements(text: &str) -> impl Iterator<Item = &str> {
    text.split(';').map(str::trim).filter(|it| !it.is_empty())
}

fn names(text: &str) -> Vec<&str> {
    let all = text.split(',').map(str::trim);
    all.filter(|name| !name.is_empty()).collect()
}

fn joined<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn argument(statement: &str) -> Option<(&str, &str, String)> {
    let (name, rest) = statement.split_once(": ")?;
    let marked = ["parameter", "constant", "input"]
        .into_iter()
        .find_map(|kind| {
            let attributes = format!("{{ttcore.argument_type = #ttcore.argument_type<{kind}>}}");
            Some((name, rest.strip_suffix(kind)?.trim(), attributes))
        });
    (!name.contains([' ', '('])).then(|| marked.unwrap_or((name, rest, String::new())))
}

impl<'t> Function<'t> {
    pub fn new(text: &'t str) -> Self {
        Self(statements(text).filter_map(argument).collect())
    }

    /// Its MLIR, with the ops of `body`.
    pub fn with_body(&self, body: &'t str) -> String {
        let mut types: HashMap<_, _> = self.0.iter().map(|it| (it.0, it.1)).collect();
        let (mut lines, mut returned) = (String::new(), Vec::new());
        let values = |names: &[&str]| joined(names, |name| format!("%{name}"));
        let tensors = |types: &HashMap<&str, &str>, names: &[&str]| {
            joined(names, |&name| format!("tensor<{}>", types[name]))
        };
        for statement in statements(body).filter(|it| argument(it).is_none()) {
            if let Some(rest) = statement.strip_prefix("return") {
                returned = names(rest);
                continue;
            }
            let (results, rest) = statement.split_once("= ").unwrap();
            let typed = rest.rsplit_once(" : ").filter(|(_, of)| !of.ends_with('}'));
            let (call, given) = typed.unwrap_or((rest, ""));
            let constant = format!("constant() {{value = dense<{call}> : tensor<{given}>}}");
            let (op, rest) = call.split_once('(').or(constant.split_once('(')).unwrap();
            let (operands, attributes) = rest.split_once(')').unwrap();
            returned = names(results);
            for (&name, of) in returned.iter().zip(given.split(" | ")) {
                let of = if of.is_empty() {
                    types[names(operands)[0]]
                } else {
                    of
                };
                types.insert(name, of);
            }
            let mut attributes = vec![attributes.trim().trim_matches(['{', '}']).to_owned()];
            if ["reshape", "full", "zeros", "ones"].contains(&op) {
                let extents = given.split('x').map_while(|it| it.parse::<usize>().ok());
                attributes.push(format!("shape = {:?}", extents.collect::<Vec<_>>()));
            }
            attributes.retain(|it| !it.is_empty());
            lines += &format!(
                "{} {} \"ttir.{op}\"({}) {{{}}} : ({}) -> ({})\n",
                values(&returned),
                if returned.is_empty() { "" } else { "=" },
                values(&names(operands)),
                attributes.join(", "),
                tensors(&types, &names(operands)),
                tensors(&types, &returned),
            );
        }
        let arguments = joined(&self.0, |(name, of, more)| {
            format!("%{name}: tensor<{of}> {more}")
        });
        let (results, values) = (tensors(&types, &returned), values(&returned));
        format!(
            "func.func @f({arguments}) -> ({results}) {{\n{lines}\"func.return\"({values}) : ({results}) -> ()\n}}"
        )
    }
}

/// The text of `module`, without the ways in which the numbers in attributes are stored.
pub fn plain(module: &Module) -> String {
    let replaced = |text: &str, pattern: &str, with: &str| {
        let pattern = regex_lite::Regex::new(pattern).unwrap();
        pattern.replace_all(text, with).into_owned()
    };
    let text = replaced(&module.to_string(), r" : ([su]?i|f)(32|64)\b", "");
    replaced(&text, r"array<i\d+:? ?([^>]*)>", "[$1]")
}
