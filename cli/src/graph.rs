//! The `graph` command: draws the flow of values in a function.

mod dot;

use crate::input::{Source, symbol};
use crate::output::Outputs;
use crate::report::Failure;
use opsmith_builder::ir::Block;
use opsmith_builder::pass::suggestion;
use opsmith_builder::{Context, Op};
use std::path::PathBuf;

/// Draw the flow of values in a function, for Graphviz's `dot`
#[derive(clap::Args)]
pub struct Graph {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// The function to draw [default: `main`, or the first]
    #[arg(long, value_name = "NAME", value_parser = symbol)]
    entry: Option<String>,
    /// Where the graph goes
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
}

impl Graph {
    pub fn execute(&self, context: &Context) -> Result<(), Failure> {
        if self.allow_unregistered_dialect {
            context.allow_unregistered_dialects();
        }
        let (source, mut outputs) = (Source::read(&self.file)?, Outputs::default());
        source.parse(context)?.read(|body| {
            let function = self
                .choose(body)
                .map_err(|problem| Failure::new(&source.name, problem).wrong_call())?;
            outputs.write(&self.output, |stream| dot::write(stream, function))
        })?;
        outputs.commit()
    }

    fn choose<'f>(&self, body: Block<'f>) -> Result<Op<'f>, String> {
        let is_function = |op: &Op| op.attribute("function_type").is_some() && op.body(0).is_some();
        let functions: Vec<_> = body
            .ops()
            .flat_map(Op::walk)
            .filter(is_function)
            .filter_map(|op| Some((op.symbol()?, op)))
            .collect();
        let find = |name: &str| functions.iter().find(|(found, _)| found == name);
        let found = match &self.entry {
            Some(name) => find(name).ok_or_else(|| {
                let hint = suggestion(name, functions.iter().map(|(name, _)| &**name));
                format!("there is no function `{name}`{hint}")
            }),
            None => find("main")
                .or(functions.first())
                .ok_or_else(|| "there is no function to draw".into()),
        };
        found.map(|&(_, op)| op)
    }
}
