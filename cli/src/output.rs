//! Writes the outputs of a command, so that an error or an interruption leaves each existing file as it was.

use crate::report::Failure;
use crate::temporary::Temporary;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Files that are written beside their destinations, and take their places on [`commit`](Self::commit).
#[derive(Default)]
pub struct Outputs {
    staged: Vec<(Temporary, PathBuf)>,
}

impl Outputs {
    /// Writes the new content of `path`. A device, a pipe, or `-` for standard output, gets it at once.
    pub fn write(
        &mut self,
        path: &Path,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        if path == "-" {
            return print(content);
        }
        self.stage(path, content)
            .map_err(|error| unwritable(path.display(), &error))
    }

    fn stage(
        &mut self,
        path: &Path,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        // Opening it also refuses a read-only file, which a rename would replace.
        let permissions = match File::options().write(true).open(path) {
            Ok(file) if file.metadata()?.is_file() => Some(file.metadata()?.permissions()),
            Ok(device) => return buffered(device, content),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let (folder, destination) = resolve(path)?;
        if self.staged.iter().any(|(_, taken)| *taken == destination) {
            return Err(io::Error::other("another output goes to the same file"));
        }
        let (temporary, file) = Temporary::new(&folder, 0o666)?;
        if let Some(permissions) = permissions {
            file.set_permissions(permissions)?;
        }
        buffered(file, content)?;
        self.staged.push((temporary, destination));
        Ok(())
    }

    /// Puts the files in place. Call it last, when nothing else can fail.
    pub fn commit(self) -> Result<(), Failure> {
        Temporary::rename_all(&self.staged)
            .map_err(|(destination, error)| unwritable(destination.display(), &error))
    }
}

/// Writes one file, whole or not at all.
pub fn save(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut outputs = Outputs::default();
    outputs.stage(path, content)?;
    Temporary::rename_all(&outputs.staged).map_err(|(_, error)| error)
}

/// Writes to standard output. Unlike `println!`, it does not panic on a closed pipe or a full disk.
pub fn print(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    buffered(io::stdout().lock(), content).map_err(|error| unwritable("<stdout>", &error))
}

fn buffered(
    stream: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut stream = BufWriter::new(stream);
    content(&mut stream)?;
    stream.flush()
}

/// The folder and the file that `path` leads to. `canonicalize` alone needs the file to exist.
fn resolve(path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let path = std::path::absolute(path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(io::ErrorKind::InvalidFilename.into());
    };
    // `file_name` drops the slash that makes this the name of a folder.
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder = folder.canonicalize()?;
    let file = folder.join(name);
    match fs::read_link(&file) {
        Ok(target) => resolve(&folder.join(target)),
        Err(_) => Ok((folder, file)),
    }
}

fn unwritable(name: impl Display, error: &io::Error) -> Failure {
    Failure::new(name, format!("cannot write: {error}"))
}
