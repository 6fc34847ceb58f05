//! The inventory of each file in a directory, and of all together.
//!
//! Nothing can go on after a crash, so a copy of this process does the files, and writes a line about
//! each to a journal. If that ends early, another takes over after the file that it was at.

use super::{Done, InventoryCommand, PREPROCESSED, conclude, json, text};
use crate::Tool;
use crate::output::Outputs;
use crate::report::Failure;
use crate::temporary::Temporary;
use indicatif::{ProgressBar, ProgressStyle};
use opsmith_builder::ir::{Leftover, change_leftovers};
use opsmith_transforms::inventory::Counts;
use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

/// Tells a copy that it is one, and where its journal is.
const JOURNAL: &str = "OPSMITH_INVENTORY_JOURNAL";

/// A line of the journal: a file's folder, ops, configurations and JSON, or nothing if it failed.
type Entry = Option<(String, Vec<(String, usize)>, usize, Option<Value>)>;

pub fn execute(options: &InventoryCommand, tool: &Tool) -> Result<(), Failure> {
    let fail = |problem| Failure::new(options.path.display(), problem);
    let paths = models(&options.path).map_err(|error| fail(format!("cannot read: {error}")))?;
    if paths.is_empty() {
        return Err(fail("the directory has no `.mlir` file".into()));
    }
    let untracked = |error| fail(format!("cannot keep track of its files: {error}"));
    if let Some(journal) = env::var_os(JOURNAL) {
        return work(options, tool, &paths, journal.as_ref()).map_err(untracked);
    }
    let (mut files, mut details, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    let entries = entries(options, tool, &paths).map_err(untracked)?;
    for (path, entry) in paths.iter().zip(entries) {
        match entry {
            Some((folder, ops, configurations, json)) => {
                let ops = ops.iter().map(|(name, count)| (name.as_str(), *count));
                let counts = Counts::new(opsmith_ttir::FOCUS, ops, configurations);
                files.push((format!("{folder}/{PREPROCESSED}"), counts));
                details.extend(json);
            }
            None => failed.push(path.display().to_string()),
        }
    }

    let folder = options.out_dir.as_ref().unwrap_or(&options.path);
    let all = Counts::combine(&files);
    if !files.is_empty() {
        let mut outputs = Outputs::default();
        let report = Counts::combined_report(&shown(folder), &files);
        outputs.write(&folder.join(all.report_name()), text(report))?;
        outputs.commit()?;
    }
    if options.json || !files.is_empty() {
        let name = options.path.display().to_string();
        let json = (options.json).then(|| json::directory(&name, &all, details, &failed));
        conclude(folder, &all, json)?;
    }
    match failed.len() {
        0 => Ok(()),
        count => Err(fail(format!("{count} of {} files failed", paths.len()))),
    }
}

/// Has all files done, and gives the entry of each.
fn entries(options: &InventoryCommand, tool: &Tool, paths: &[PathBuf]) -> io::Result<Vec<Entry>> {
    let (temporary, _) = Temporary::new(&env::temp_dir(), 0o600)?;
    let journal = temporary.path();
    if !tool.is_process {
        work(options, tool, paths, journal)?;
        return read(journal);
    }
    loop {
        let status = run_copy(journal)?;
        let entries = read(journal)?;
        let Some(path) = paths.get(entries.len()) else {
            return Ok(entries);
        };
        // With status 1 it has given its own reason.
        if status.code() != Some(1) {
            let problem = format!("the work on it ended with {status}");
            Failure::new(path.display(), problem).report();
        }
        append(journal, &None)?;
    }
}

/// Runs a copy of this process, which ends with this one if that is interrupted.
fn run_copy(journal: &Path) -> io::Result<ExitStatus> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1)).env(JOURNAL, journal);
    let mut copy = change_leftovers(|leftovers| {
        (command.spawn()).inspect(|copy| leftovers.push(Leftover::Child(copy.id())))
    })?;
    let status = copy.wait();
    change_leftovers(|leftovers| leftovers.retain(|each| *each != Leftover::Child(copy.id())));
    status
}

/// Does the files that `journal` has no line for.
fn work(
    options: &InventoryCommand,
    tool: &Tool,
    paths: &[PathBuf],
    journal: &Path,
) -> io::Result<()> {
    let (style, start) = ("{bar:30} {pos}/{len} {wide_msg}", read(journal)?.len());
    let bar = ProgressBar::new(paths.len() as u64)
        .with_style(ProgressStyle::with_template(style).expect("it is a template"))
        .with_position(start as u64);
    for path in paths.iter().skip(start) {
        bar.set_message(path.display().to_string());
        let done = (options.file(tool, path)).map_err(|failure| bar.suspend(|| failure.report()));
        let entry = |done: Done| {
            let Counts {
                ops,
                configurations,
                ..
            } = done.counts;
            (shown(&done.folder), ops, configurations, done.json)
        };
        append(journal, &done.ok().map(entry))?;
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok(())
}

fn append(journal: &Path, entry: &Entry) -> io::Result<()> {
    let line = serde_json::to_string(entry)? + "\n";
    let mut file = fs::File::options().append(true).open(journal)?;
    file.write_all(line.as_bytes())
}

fn read(journal: &Path) -> io::Result<Vec<Entry>> {
    let entry = |line| Ok(serde_json::from_str(line)?);
    fs::read_to_string(journal)?.lines().map(entry).collect()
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
