//! Writes a function in Graphviz's language.

use opsmith_builder::{Op, Value};
use std::collections::HashMap;
use std::io::{self, Write};

/// The characters of one line of a label, since an attribute can hold weights.
const LONGEST_LINE: usize = 60;

pub fn write(stream: &mut dyn Write, function: Op) -> io::Result<()> {
    let drawing = Drawing {
        stream,
        nodes: HashMap::new(),
        edges: Vec::new(),
        count: 0,
    };
    drawing.function(function)
}

struct Drawing<'s, 'f> {
    stream: &'s mut dyn Write,
    /// The node that makes each value.
    nodes: HashMap<Value<'f>, usize>,
    /// Each use, and its node. They are drawn last, since a use can stand before its value.
    edges: Vec<(Value<'f>, usize)>,
    count: usize,
}

impl<'f> Drawing<'_, 'f> {
    fn function(mut self, function: Op<'f>) -> io::Result<()> {
        let title = quote([format!("@{}", function.symbol().unwrap_or_default())]);
        writeln!(self.stream, "digraph {{\nlabel={title};\nlabelloc=t;")?;
        self.inside(function)?;
        for (value, user) in &self.edges {
            if let Some(maker) = self.nodes.get(value) {
                let label = quote([value.type_ref().to_string()]);
                writeln!(self.stream, "n{maker} -> n{user} [label={label}];")?;
            }
        }
        writeln!(self.stream, "}}")
    }

    fn node(
        &mut self,
        label: impl IntoIterator<Item = String>,
        shape: &str,
        values: impl IntoIterator<Item = Value<'f>>,
    ) -> io::Result<usize> {
        self.count += 1;
        let (node, label) = (self.count, quote(label));
        for value in values {
            self.nodes.insert(value, node);
        }
        writeln!(self.stream, "n{node} [shape={shape}, label={label}];")?;
        Ok(node)
    }

    fn inside(&mut self, holder: Op<'f>) -> io::Result<()> {
        for block in holder.blocks() {
            for argument in block.arguments() {
                let label = format!("argument {}", argument.position());
                self.node([label], "ellipse", [argument])?;
            }
            for op in block.ops() {
                self.op(op)?;
            }
        }
        Ok(())
    }

    fn op(&mut self, op: Op<'f>) -> io::Result<()> {
        // The scalar body of a structured op would swamp the picture, so its ops are only named.
        let is_folded = op.name().starts_with("linalg.");
        let is_cluster = !is_folded && op.blocks().next().is_some();
        let details: Vec<_> = match op.name() {
            "linalg.generic" => op.walk()[1..]
                .iter()
                .filter(|op| !op.is_terminator())
                .map(|op| op.name().to_owned())
                .collect(),
            _ if is_folded => Vec::new(),
            // Most arithmetic has fast-math or overflow flags that are not set.
            _ => op
                .attributes()
                .into_iter()
                .map(|(name, value)| format!("{name} = {value}"))
                .filter(|line| !line.ends_with("<none>"))
                .collect(),
        };
        if is_cluster {
            let number = self.count;
            writeln!(self.stream, "subgraph cluster{number} {{\nlabel=\"\";")?;
        }
        let label = std::iter::once(op.name().to_owned()).chain(details);
        let node = self.node(label, "box", op.results())?;
        let used = if is_folded {
            op.used_values()
        } else {
            op.operands()
        };
        self.edges
            .extend(used.into_iter().map(|value| (value, node)));
        if is_cluster {
            self.inside(op)?;
            writeln!(self.stream, "}}")?;
        }
        Ok(())
    }
}

/// A label in which nothing is markup. Graphviz reads escapes and HTML entities in plain strings.
fn quote(lines: impl IntoIterator<Item = String>) -> String {
    let line = |text: String| {
        let end = text.floor_char_boundary(LONGEST_LINE);
        let shown = text[..end]
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace(char::is_control, " ");
        shown + if end < text.len() { "..." } else { "" }
    };
    let lines: Vec<_> = lines.into_iter().map(line).collect();
    format!("\"{}\"", lines.join("\\n"))
}
