//! Which ops a module uses, and at which types and attributes.

mod cost;
mod counts;
mod functions;
mod instances;
mod key;
mod symbols;

pub use cost::Cost;
pub use counts::Counts;
pub use instances::Focus;

use opsmith_builder::model::Shape;
use opsmith_builder::{Module, Result, Value};

/// The ops of one module.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inventory<'c> {
    /// What its report says.
    pub counts: Counts,
    /// The distinct uses of ops, sorted by name and then by attributes and types.
    pub configurations: Vec<Configuration>,
    /// A function for each configuration, and then the symbols that those need.
    pub module: Module<'c>,
}

/// An op with certain attributes, types, regions and constant operands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Configuration {
    /// The op's full name.
    pub op: String,
    /// The name of the function that holds it.
    pub function: String,
    /// Why there is no such function: the op does not verify outside the op that held it.
    pub problem: Option<String>,
    /// How many ops have this configuration.
    pub instances: usize,
    /// Its properties and attributes by name, as MLIR writes them.
    pub attributes: Vec<(String, String)>,
    /// Its operands, and then the values from outside that its regions use.
    pub operands: Vec<ValueSummary>,
    /// Its results.
    pub results: Vec<ValueSummary>,
}

/// An operand or a result of a [`Configuration`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValueSummary {
    /// Its type, as MLIR writes it.
    pub r#type: String,
    /// The type of its elements. Any type that has no shape is its own element.
    pub element: String,
    /// Its sizes, if it is a ranked tensor, a memref or a vector.
    pub shape: Option<Shape>,
    /// Whether it is an operand that a constant op gives.
    pub is_constant: bool,
}

impl ValueSummary {
    fn new(value: Value, is_constant: bool) -> Self {
        let of = value.type_ref();
        Self {
            r#type: of.to_string(),
            element: of.element_type().to_string(),
            shape: (of.element_type() != of && !of.is_unranked()).then(|| of.shape()),
            is_constant,
        }
    }
}

impl<'c> Inventory<'c> {
    /// Counts the ops of `module`, and makes a function of each configuration.
    ///
    /// # Errors
    ///
    /// If the functions do not verify together, as when `module` refers to a symbol that it lacks.
    pub fn new(module: &Module<'c>, focus: Focus) -> Result<Self> {
        // Ops can be copied only within a module, so the functions replace the ops of a clone.
        let mut module = module.clone();
        let (counts, configurations) = module.edit(|builder| -> Result<_> {
            let original = functions::set_aside(builder)?;
            let ops = instances::find(original, focus);
            let groups = key::group(&ops, focus);
            let counts = Counts::new(focus, ops.iter().map(|op| (op.name(), 1)), groups.len());
            let configurations = functions::build(builder, groups, &counts)?;
            builder.erase(original)?;
            Ok((counts, configurations))
        })?;
        module.verify()?;
        Ok(Self {
            counts,
            configurations,
            module,
        })
    }

    /// The text of `ops.mlir`: [`module`](Self::module), with an empty line between functions.
    pub fn ops(&self) -> String {
        let problems = self.configurations.iter().filter_map(|each| {
            let problem = each.problem.as_ref()?.replace(['\n', '\r'], " ");
            Some(format!("// `{}` is left out: {problem}\n", each.function))
        });
        // MLIR escapes the line breaks in strings, so these patterns match nothing else.
        let text = (self.module.to_string_with_names())
            .replace("\n  }\n  ", "\n  }\n\n  ")
            .replace("module {\n}", "module {\n\n}");
        problems.chain([text]).collect()
    }

    /// The cost of one instance of each configuration. It lowers each, so it takes a while.
    pub fn costs(&self) -> Vec<Cost> {
        cost::of(self)
    }
}
