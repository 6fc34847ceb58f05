//! Files that are removed when they are dropped, and also if a signal ends the command.

use opsmith_builder::ir::{Leftover, change_leftovers};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub struct Temporary(PathBuf);

impl Temporary {
    /// A new file in `folder`. The umask applies to `mode`, as it does to any new file.
    pub fn new(folder: &Path, mode: u32) -> io::Result<(Self, File)> {
        change_leftovers(|leftovers| {
            let (file, path) = tempfile::Builder::new()
                .permissions(Permissions::from_mode(mode))
                .tempfile_in(folder)?
                .keep()?;
            leftovers.push(Leftover::file(&path));
            Ok((Self(path), file))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Gives each file its name, with no interruption in between. An error has the name that failed.
    pub fn rename_all(files: &[(Self, PathBuf)]) -> Result<(), (PathBuf, io::Error)> {
        change_leftovers(|leftovers| {
            for (file, name) in files {
                fs::rename(&file.0, name).map_err(|error| (name.clone(), error))?;
                file.strike_off(leftovers);
            }
            Ok(())
        })
    }

    /// Whether it was still among `leftovers`.
    fn strike_off(&self, leftovers: &mut Vec<Leftover>) -> bool {
        let own = Leftover::file(&self.0);
        leftovers.extract_if(.., |each| *each == own).count() > 0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        change_leftovers(|leftovers| {
            if self.strike_off(leftovers) {
                fs::remove_file(&self.0).ok();
            }
        });
    }
}
