//! The command with no name: runs passes on a file, as `mlir-opt` does.

use crate::expectations::{self, Strictness};
use crate::input::{MARKER, Source};
use crate::output::Outputs;
use crate::printing::Printing;
use crate::report::{self, Failure};
use crate::watch::{Watch, Watcher};
use crate::{Tool, describe, output};
use opsmith_builder::ir::{Diagnostic, Style, Verified, stock_dialects};
use opsmith_builder::pass::{Pipeline, PipelineStep};
use opsmith_builder::{Context, Error, ErrorKind, Module};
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
    /// List every dialect
    #[arg(long)]
    show_dialects: bool,
    /// Treat the parts between the markers as files of their own [default: `// -----`]
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = MARKER)]
    split_input_file: Option<String>,
    /// The line between the results of those parts
    #[arg(long, value_name = "MARKER", default_value = MARKER)]
    output_split_marker: String,
    /// Check that the input stays the same when it is written and read again
    #[arg(long)]
    verify_roundtrip: bool,
    /// Check the diagnostics against the file's `expected-error` comments and their kin
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<Strictness>,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Write bytecode, and not text
    #[arg(long)]
    emit_bytecode: bool,
    /// Run passes on one thread
    #[arg(long)]
    mlir_disable_threading: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    watch: Watch,
}

impl Optimize {
    pub fn execute(&self, tool: &Tool, pipeline: Pipeline) -> Result<(), Failure> {
        if self.list_passes {
            return output::print(|stream| stream.write_all(describe::all_passes(tool).as_bytes()));
        }
        if self.show_dialects {
            let mut names = stock_dialects();
            names.extend(tool.dialects.iter().map(|dialect| dialect.name.to_owned()));
            names.sort();
            return output::print(|stream| {
                writeln!(stream, "Available Dialects: {}", names.join(","))
            });
        }
        self.printing.check(tool)?;
        let pipeline = pipeline.threads(!self.mlir_disable_threading);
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
        if let Some(marker) = &self.split_input_file {
            // A crash in a later part must not find a file half written.
            let (mut outcome, mut parts) = (Ok(()), Vec::new());
            for part in source.split(marker) {
                let mut text = Vec::new();
                let context = self.context(tool)?;
                match self.process(tool, &context, &pipeline, &part, &mut dumped) {
                    Ok(module) => self
                        .write(module.as_ref(), &mut text)
                        .map_err(|error| Failure::new(&part.name, error))?,
                    Err(failure) => outcome = Err(failure),
                }
                parts.push(text);
            }
            let whole = parts.join(format!("{}\n", self.output_split_marker).as_bytes());
            outputs.write(&self.output, |stream| stream.write_all(&whole))?;
            outcome?;
        } else {
            let module =
                ManuallyDrop::new(self.process(tool, &context, &pipeline, &source, &mut dumped)?);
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

    /// The module after the passes, or nothing if it failed as the file expects.
    fn process<'c>(
        &self,
        tool: &Tool,
        context: &'c Context,
        pipeline: &Pipeline,
        source: &Source,
        dumped: &mut usize,
    ) -> Result<Option<Verified<'c>>, Failure> {
        let printing = self.printing.around_passes();
        let mut watcher = Watcher::new(&self.watch, printing, &source.name, dumped);
        let mut record = |each| watcher.diagnostics.push(each);
        let mut parsed =
            source.reading(|| Verified::parse(context, &source.bytes, &source.name, &mut record));
        if self.verify_roundtrip
            && let Ok(module) = &parsed
        {
            let contexts = [self.context(tool)?, self.context(tool)?];
            let checked = source.guarding("writing and reading", || {
                check_round_trips(module, &contexts)
            });
            parsed = checked.and(parsed);
        }
        let names = Vec::from_iter(pipeline.steps().iter().map(PipelineStep::name)).join(",");
        let crash = format!("a pass crashed on this file, or ran out of memory, in `{names}`");
        let outcome = parsed.and_then(|module| {
            report::exit_on_crash(&source.name, &crash, || watcher.run(pipeline, module))
        });
        let mut diagnostics = watcher.diagnostics;
        if let Err(error) = &outcome {
            let error = Diagnostic::from(error);
            // An error of MLIR's own has come through the watcher already.
            let is_same =
                |seen: &Diagnostic| seen.place == error.place && seen.message == error.message;
            if !diagnostics.iter().any(is_same) {
                diagnostics.push(error);
            }
        }
        let mut has_failed = outcome.is_err();
        if let Some(strictness) = self.verify_diagnostics {
            diagnostics = expectations::compare(source, &diagnostics, strictness);
            has_failed = !diagnostics.is_empty();
        }
        report::tell(&report::render(source, &diagnostics));
        if has_failed {
            return Err(Failure::shown());
        }
        Ok(outcome.ok())
    }

    fn write(&self, module: Option<&Verified>, stream: &mut dyn Write) -> io::Result<()> {
        match module {
            None => Ok(()),
            Some(module) if self.emit_bytecode => module.write_bytecode(stream),
            Some(module) => {
                module.write(stream, self.printing.style())?;
                writeln!(stream)
            }
        }
    }
}

/// Fails unless the generic text and the bytecode of `module` both read back as the same IR. Each is
/// read in a new context, since a context renames a resource whose name it knows.
fn check_round_trips(module: &Verified, contexts: &[Context; 2]) -> Result<(), Error> {
    let style = Style {
        generic: true,
        locations: true,
        ..Style::default()
    };
    let (mut text, mut bytecode) = (Vec::new(), Vec::new());
    let unwritable = |error: io::Error| Error::new(ErrorKind::Ir, error.to_string());
    module.write(&mut text, style).map_err(unwritable)?;
    module.write_bytecode(&mut bytecode).map_err(unwritable)?;
    let forms = [("text", &text), ("bytecode", &bytecode)];
    for ((form, written), context) in forms.into_iter().zip(contexts) {
        let failure = format!("the module does not survive a round trip as {form}");
        let copy = Module::parse_bytes(context, written, form)
            .map_err(|error| error.prefixed(&failure))?;
        let mut again = Vec::new();
        copy.write(&mut again, style).map_err(unwritable)?;
        if again != text {
            return Err(Error::new(ErrorKind::Ir, failure));
        }
    }
    Ok(())
}
