//! A published library is a folder with bindings, objects and a manifest. This checks that they belong together, and links them.
//!
//! The first line of the manifest is [`HEADING`]. Each other line is `KIND CHECKSUM PATH`, with a path from the root of the package.

use super::{Error, INTERFACE, Result};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

/// The name of the manifest in the library's folder.
pub const FILE: &str = "manifest.txt";

/// What starts the manifest, before the number of the interface.
pub const HEADING: &str = "opsmith library";

/// What a file is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    /// The library was generated from it. A package may leave it out.
    Source,
    Bindings,
    /// The objects for this triple.
    Archive(&'a str),
}

/// One line of a manifest.
pub struct Entry<'a> {
    kind: Kind<'a>,
    checksum: u32,
    path: &'a str,
}

/// Git may change the line ends of a text, so they do not count.
pub fn checksum(kind: Kind, content: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    match kind {
        Kind::Archive(_) => hasher.update(content),
        Kind::Source | Kind::Bindings => content
            .split(|&byte| byte == b'\r')
            .for_each(|part| hasher.update(part)),
    }
    hasher.finalize()
}

impl<'a> Entry<'a> {
    pub fn new(kind: Kind<'a>, path: &'a str, content: &[u8]) -> Self {
        Self {
            kind,
            checksum: checksum(kind, content),
            path,
        }
    }

    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.splitn(3, ' ');
        let kind = match words.next()? {
            "source" => Kind::Source,
            "bindings" => Kind::Bindings,
            triple => Kind::Archive(triple),
        };
        let checksum = u32::from_str_radix(words.next()?, 16).ok()?;
        Some(Self {
            kind,
            checksum,
            path: words.next()?,
        })
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            Kind::Source => "source",
            Kind::Bindings => "bindings",
            Kind::Archive(triple) => triple,
        };
        write!(formatter, "{kind} {:08x} {}", self.checksum, self.path)
    }
}

/// A variable that Cargo sets for a build script.
pub fn variable(name: &str) -> Result<String> {
    env::var(name).map_err(|error| {
        Error(format!(
            "cannot read {name}, which Cargo sets for a build script: {error}"
        ))
    })
}

fn failed(action: &str, path: &Path, error: &io::Error) -> Error {
    Error(format!("cannot {action} {}: {error}", path.display()))
}

/// For a `build.rs`: links the library that `Library::publish` has written to the folder `name` of this package, and writes
/// its functions to `NAME.rs` in `OUT_DIR`.
///
/// # Errors
///
/// If the library has no objects for the target, or if it is stale: a file of it or a source has changed since it was published.
pub fn link(name: &str) -> Result<()> {
    let package = PathBuf::from(variable("CARGO_MANIFEST_DIR")?);
    for path in link_from(&package, name)? {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    Ok(())
}

/// [`link`], for a library in any `package`. Gives the files that it has read.
pub fn link_from(package: &Path, name: &str) -> Result<Vec<PathBuf>> {
    let (target, folder) = (variable("TARGET")?, PathBuf::from(variable("OUT_DIR")?));
    let stale = |cause: String| {
        Error(format!(
            "the library `{name}` is stale, since {cause}; publish it again"
        ))
    };
    let manifest = package.join(name).join(FILE);
    let text = fs::read_to_string(&manifest).map_err(|error| failed("read", &manifest, &error))?;
    let mut lines = text.lines();
    if lines.next() != Some(&format!("{HEADING} {INTERFACE}")) {
        return Err(stale("it is for another version of opsmith-runtime".into()));
    }
    let entries: Option<Vec<_>> = lines.map(Entry::parse).collect();
    let has_bindings = |all: &Vec<Entry>| all.iter().any(|it| it.kind == Kind::Bindings);
    let entries = entries
        .filter(has_bindings)
        .ok_or_else(|| stale(format!("{} is damaged", manifest.display())))?;
    require_target(name, &text, &target)?;

    let mut read = vec![manifest];
    println!("cargo::rustc-link-search=native={}", folder.display());
    for entry in &entries {
        let path = package.join(entry.path);
        let copy = match entry.kind {
            Kind::Archive(triple) if triple != target => continue,
            Kind::Source if !path.exists() => continue,
            Kind::Source => None,
            Kind::Bindings => Some(format!("{name}.rs")),
            Kind::Archive(_) => {
                // The linker looks for it by name, among the files of all crates.
                let library = format!("{name}-{:08x}", entry.checksum);
                println!("cargo::rustc-link-lib=static={library}");
                Some(if target.ends_with("msvc") {
                    format!("{library}.lib")
                } else {
                    format!("lib{library}.a")
                })
            }
        };
        let content = fs::read(&path).map_err(|error| failed("read", &path, &error))?;
        if checksum(entry.kind, &content) != entry.checksum {
            return Err(stale(format!("{} has changed", entry.path)));
        }
        if let Some(copy) = copy.map(|copy| folder.join(copy)) {
            fs::write(&copy, content).map_err(|error| failed("write", &copy, &error))?;
        }
        read.push(path);
    }
    Ok(read)
}

/// The triples that the text of a manifest has archives for.
pub fn triples(text: &str) -> Vec<&str> {
    let triple = |line| match Entry::parse(line)?.kind {
        Kind::Archive(triple) => Some(triple),
        _ => None,
    };
    text.lines().skip(1).filter_map(triple).collect()
}

fn require_target(name: &str, text: &str, target: &str) -> Result<()> {
    let triples = triples(text);
    if triples.contains(&target) {
        return Ok(());
    }
    let triples = triples.join(", ");
    Err(Error(format!(
        "the library `{name}` has no code for `{target}`, but only for {triples}; its author must publish it for that target too"
    )))
}
