//! The `inventory` command: reports the ops of a file, or of each file in a directory.

mod directory;
mod folder;
mod json;

use crate::Tool;
use crate::input::Source;
use crate::output;
use crate::report::Failure;
use folder::{Dumps, Folder};
use opsmith_builder::Context;
use opsmith_builder::ir::{Style, Verified};
use opsmith_transforms::inventory::{Counts, Inventory};
use opsmith_ttir as ttir;
use std::io;
use std::path::{Path, PathBuf};

const PREPROCESSED: &str = "preprocessed.mlir";

/// List the ops of a model, and write a function for each configuration of each
///
/// For DIR/NAME.mlir it writes preprocessed.mlir, ops.mlir and a report into DIR/NAME/.
#[derive(clap::Args)]
pub struct InventoryCommand {
    /// An MLIR file, `-` for standard input, or a directory of `.mlir` files
    path: PathBuf,
    /// Where the folder NAME goes [default: beside the file]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// First run the nine passes that normalise TTIR
    #[arg(long)]
    normalize: bool,
    /// Write NAME.PASS.mlir after each of those passes
    #[arg(long, requires = "normalize")]
    dump_passes: bool,
    /// Print the inventory as JSON, with shapes, operations and bytes
    #[arg(long)]
    json: bool,
    /// Accept ops of unknown dialects, as this command always does
    #[arg(long = "allow-unregistered-dialect")]
    _allow_unregistered_dialect: bool,
}

/// What is kept of a file once its outputs are written.
struct Done {
    folder: PathBuf,
    counts: Counts,
    json: Option<serde_json::Value>,
}

impl InventoryCommand {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        if self.path != Path::new("-") && self.path.is_dir() {
            return directory::execute(self, tool);
        }
        let done = self.file(tool, &self.path)?;
        conclude(&done.folder, &done.counts, done.json)
    }

    fn file(&self, tool: &Tool, path: &Path) -> Result<Done, Failure> {
        let source = Source::read(path)?;
        let failed = |error| Failure::in_source(&source, &error);
        let parent = self.out_dir.as_deref().or(path.parent());
        let folder = || Folder::new(parent.unwrap_or(Path::new("")), path);
        let mut outputs = folder()?;
        // A context keeps the weights of all that it has parsed, so each file gets its own.
        let context = context(tool)?;
        let parsed =
            source.reading(|| Verified::parse(&context, &source.bytes, &source.name, &mut drop));
        let mut module = parsed.map_err(failed)?;
        if self.normalize {
            let mut dumps = Dumps {
                folder: self.dump_passes.then(folder).transpose()?,
                written: Ok(()),
            };
            let outcome = source.guarding("normalising", || {
                module.run(&ttir::normalization(), &mut dumps)
            });
            // The dumps are wanted most when a later pass fails.
            dumps.written?;
            if let Some(folder) = dumps.folder {
                folder.commit()?;
            }
            module = outcome.map_err(failed)?;
        }
        let list = || {
            let inventory = Inventory::new(&module, ttir::FOCUS)?;
            let json = self.json.then(|| json::file(&source.name, &inventory));
            Ok((inventory, json))
        };
        let (inventory, json) = source
            .guarding("listing the ops of", list)
            .map_err(failed)?;
        let name = Path::new(&source.name).file_name().unwrap_or_default();
        let report = inventory.counts.report(&name.to_string_lossy());
        outputs.write(PREPROCESSED, |stream| {
            module.write(stream, Style::default())
        })?;
        outputs.write("ops.mlir", text(inventory.ops()))?;
        outputs.write(&inventory.counts.report_name(), text(report))?;
        let folder = outputs.path.clone();
        outputs.commit()?;
        Ok(Done {
            folder,
            json,
            counts: inventory.counts,
        })
    }
}

/// A context for any file: it has TTIR even if the tool does not, and takes unknown dialects.
fn context(tool: &Tool) -> Result<Context, Failure> {
    let context = tool.context()?;
    for dialect in ttir::dialects() {
        if tool.dialects.iter().all(|own| own.name != dialect.name) {
            let registered = context.register(dialect);
            registered.map_err(|error| Failure::new(tool.name, error))?;
        }
    }
    context.allow_unregistered_dialects();
    Ok(context)
}

fn text(content: String) -> impl FnOnce(&mut dyn io::Write) -> io::Result<()> {
    move |stream| stream.write_all(content.as_bytes())
}

/// Prints the JSON, or else where the report is.
fn conclude(
    folder: &Path,
    counts: &Counts,
    json: Option<serde_json::Value>,
) -> Result<(), Failure> {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    output::print(|stream| match json {
        Some(json) => writeln!(stream, "{json:#}"),
        None => writeln!(
            stream,
            "{}: {}, {}, {}",
            folder.join(counts.report_name()).display(),
            counted(counts.instances(), "instance"),
            counted(counts.ops.len(), "mnemonic"),
            counted(counts.configurations, "configuration")
        ),
    })
}
