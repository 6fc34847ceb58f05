//! The `inventory` command: reports the ops of a file, or of each file in a directory.

mod folder;
mod json;

use super::Tool;
use super::input::Source;
use super::output::{self, Outputs};
use super::report::Failure;
use crate::Context;
use crate::dialects::ttir;
use crate::inventory::Counts;
use folder::{Dumps, Folder};
use indicatif::{ProgressBar, ProgressStyle};
use opsmith_builder::ir::{Style, Verified};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PREPROCESSED: &str = "preprocessed.mlir";

/// List the ops of a model, and write a function for each configuration of each
///
/// For DIR/NAME.mlir it writes preprocessed.mlir, ops.mlir and a report into DIR/NAME/.
#[derive(clap::Args)]
pub struct Inventory {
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

impl Inventory {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        if self.path != Path::new("-") && self.path.is_dir() {
            return self.directory(tool);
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
                ttir::normalization().run_observed(module, &mut dumps)
            });
            // The dumps are wanted most when a later pass fails.
            dumps.written?;
            dumps.folder.map_or(Ok(()), Folder::commit)?;
            module = outcome.map_err(failed)?;
        }
        let inventory = crate::inventory(&module).map_err(failed)?;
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
            json: self.json.then(|| json::file(&source.name, &inventory)),
            counts: inventory.counts,
        })
    }

    fn directory(&self, tool: &Tool) -> Result<(), Failure> {
        let unreadable = |problem| Failure::new(self.path.display(), problem);
        let paths =
            models(&self.path).map_err(|error| unreadable(format!("cannot read: {error}")))?;
        if paths.is_empty() {
            return Err(unreadable("the directory has no `.mlir` file".into()));
        }
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
        let bar = ProgressBar::new(paths.len() as u64).with_style(style.expect("it is a template"));
        let (mut files, mut details, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        for path in &paths {
            bar.set_message(path.display().to_string());
            match self.file(tool, path) {
                Ok(done) => {
                    files.push((
                        format!("{}/{PREPROCESSED}", shown(&done.folder)),
                        done.counts,
                    ));
                    details.extend(done.json);
                }
                Err(failure) => {
                    bar.suspend(|| failure.report());
                    failed.push(path.display().to_string());
                }
            }
            bar.inc(1);
        }
        bar.finish_and_clear();

        let (folder, all) = (
            self.out_dir.as_ref().unwrap_or(&self.path),
            Counts::combine(&files),
        );
        if !files.is_empty() {
            let mut outputs = Outputs::default();
            let report = Counts::combined_report(&shown(folder), &files);
            outputs.write(&folder.join(all.report_name()), text(report))?;
            outputs.commit()?;
        }
        if self.json || !files.is_empty() {
            let name = self.path.display().to_string();
            let json = self
                .json
                .then(|| json::directory(&name, &all, details, &failed));
            conclude(folder, &all, json)?;
        }
        match failed.len() {
            0 => Ok(()),
            count => Err(unreadable(format!(
                "{count} of {} files failed",
                paths.len()
            ))),
        }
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
    output::print(|stream| match json {
        Some(json) => writeln!(stream, "{json:#}"),
        None => writeln!(
            stream,
            "{}: {} instances, {} mnemonics, {} configurations",
            folder.join(counts.report_name()).display(),
            counts.instances(),
            counts.ops.len(),
            counts.configurations
        ),
    })
}

/// What the shell's `*.mlir` gives in `directory`, less any folders.
fn models(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        let name = name.as_encoded_bytes();
        if name.ends_with(b".mlir") && !name.starts_with(b".") && !path.is_dir() {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// `folder` from the working directory if it lies under that, and else from the root.
fn shown(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let inside = env::current_dir()
        .ok()
        .and_then(|here| folder.strip_prefix(here).ok());
    match inside {
        Some(inside) if inside == "" => ".".to_owned(),
        inside => inside.unwrap_or(&folder).display().to_string(),
    }
}
