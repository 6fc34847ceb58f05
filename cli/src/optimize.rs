//! The command with no name: runs passes on a file, as `mlir-opt` does.

use crate::expectations::{self, Strictness};
use crate::input::{MARKER, Source};
use crate::output::Outputs;
use crate::report::{self, Failure};
use crate::watch::{Watch, Watcher};
use crate::{Tool, describe, output};
use opsmith_builder::Context;
use opsmith_builder::ir::{Diagnostic, Severity, Style, Verified};
use opsmith_builder::pass::{Pipeline, PipelineStep};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Optimize {
    /// MLIR text or bytecode, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the result goes
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Run these passes, as in `builtin.module(func.func(cse),inline)`
    // It is taken out with the other passes, to keep their order, and is here for the help.
    #[arg(short = 'p', long = "pass-pipeline", value_name = "PIPELINE")]
    _pipeline: Option<String>,
    /// List every pass. Each stock pass is a flag too, as `--cse` or `--canonicalize="top-down=false"`
    #[arg(long)]
    list_passes: bool,
    /// Treat the parts between `// -----` lines as files of their own
    #[arg(long)]
    split_input_file: bool,
    /// Check the diagnostics against the file's `expected-error` comments and their kin
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<Strictness>,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Write bytecode, and not text
    #[arg(long)]
    emit_bytecode: bool,
    /// Print ops in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print the location of each op
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print maps and locations in place, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Print the IR before each pass, to standard error
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Print the IR after each pass, to standard error
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Run passes on one thread
    #[arg(long)]
    mlir_disable_threading: bool,
    #[command(flatten)]
    watch: Watch,
}

impl Optimize {
    pub fn execute(&self, tool: &Tool, pipeline: Pipeline) -> Result<(), Failure> {
        if self.list_passes {
            return output::print(|stream| stream.write_all(describe::all_passes(tool).as_bytes()));
        }
        let pipeline = pipeline.threads(!self.mlir_disable_threading).print_ir(
            self.mlir_print_ir_before_all,
            self.mlir_print_ir_after_all,
            self.style(),
        );
        // The process is about to end, so nothing is gained by freeing the IR.
        let context = ManuallyDrop::new(self.context(tool)?);
        pipeline
            .check(&context)
            .map_err(|error| tool.wrong_call(error))?;
        self.watch
            .check(&pipeline)
            .map_err(|problem| tool.wrong_call(problem))?;
        let source = Source::read(&self.file)?;
        let (mut outputs, mut dumped) = (Outputs::default(), 0);
        if self.split_input_file {
            // A crash in a later part must not find a file half written.
            let (mut outcome, mut parts) = (Ok(()), Vec::new());
            for part in source.split() {
                let mut text = Vec::new();
                let written = self.context(tool).and_then(|context| {
                    let module = self.process(&context, &pipeline, &part, &mut dumped)?;
                    self.write(module.as_ref(), &mut text)
                        .map_err(|error| Failure::new(&part.name, error))
                });
                outcome = outcome.and(written);
                parts.push(text);
            }
            let whole = parts.join(format!("{MARKER}\n").as_bytes());
            outputs.write(&self.output, |stream| stream.write_all(&whole))?;
            outcome?;
        } else {
            let module =
                ManuallyDrop::new(self.process(&context, &pipeline, &source, &mut dumped)?);
            outputs.write(&self.output, |stream| self.write(module.as_ref(), stream))?;
        }
        outputs.commit()
    }

    fn context(&self, tool: &Tool) -> Result<Context, Failure> {
        let context = tool.context()?;
        if self.allow_unregistered_dialect {
            context.allow_unregistered_dialects();
        }
        Ok(context)
    }

    fn style(&self) -> Style {
        Style {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
        }
    }

    /// The module after the passes, or nothing if it failed as the file expects.
    fn process<'c>(
        &self,
        context: &'c Context,
        pipeline: &Pipeline,
        source: &Source,
        dumped: &mut usize,
    ) -> Result<Option<Verified<'c>>, Failure> {
        let mut watcher = Watcher::new(&self.watch, self.style(), &source.name, dumped);
        let mut record = |each| watcher.diagnostics.push(each);
        let parsed =
            source.reading(|| Verified::parse(context, &source.bytes, &source.name, &mut record));
        let names: Vec<_> = pipeline.steps().iter().map(PipelineStep::name).collect();
        let crash = format!(
            "a pass crashed on this file, or ran out of memory, in `{}`",
            names.join(",")
        );
        let outcome = parsed.and_then(|module| {
            report::exit_on_crash(&source.name, &crash, || watcher.run(pipeline, module))
        });
        let mut diagnostics = watcher.diagnostics;
        if let Err(error) = &outcome {
            let error = Diagnostic::from(error);
            // An error of MLIR's own has come through the watcher already.
            if !diagnostics
                .iter()
                .any(|seen| (&seen.place, &seen.message) == (&error.place, &error.message))
            {
                diagnostics.push(error);
            }
        }
        let has_failed = match self.verify_diagnostics {
            Some(strictness) => {
                diagnostics = expectations::compare(source, &diagnostics, strictness);
                diagnostics
                    .iter()
                    .any(|each| each.severity == Severity::Error)
            }
            None => outcome.is_err(),
        };
        report::tell(&report::render(source, &diagnostics));
        if has_failed {
            Err(Failure::shown())
        } else {
            Ok(outcome.ok())
        }
    }

    fn write(&self, module: Option<&Verified>, stream: &mut dyn Write) -> io::Result<()> {
        match module {
            None => Ok(()),
            Some(module) if self.emit_bytecode => module.write_bytecode(stream),
            Some(module) => module
                .write(stream, self.style())
                .and_then(|()| writeln!(stream)),
        }
    }
}
