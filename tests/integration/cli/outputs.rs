//! What happens to the files that `--output` names.

use super::folder::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

fn double() -> Vec<u8> {
    floats("(2,)", &[6., 8.])
}

fn mode(folder: &Folder, name: &str) -> u32 {
    fs::metadata(folder.path(name))
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

#[test]
fn the_first_output_stays_when_the_second_fails() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    folder.write("a.npy", "old");
    fs::create_dir(folder.path("folder")).unwrap();
    for second in ["lost/b.npy", "folder", "lost/", "./a.npy"] {
        let errors = folder.fails(
            1,
            &format!("--input x.npy --output a.npy --output {second}"),
        );
        assert!(
            errors.starts_with(&format!("{second}: error: cannot write")),
            "{errors}"
        );
        assert_eq!(folder.read("a.npy"), b"old");
        assert_eq!(folder.names(), ["a.npy", "f.mlir", "folder", "x.npy"]);
    }
}

#[test]
fn an_old_file_keeps_its_permissions_and_a_new_one_gets_the_usual() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    folder.write("old.npy", "old");
    fs::set_permissions(folder.path("old.npy"), Permissions::from_mode(0o660)).unwrap();
    folder.succeeds("--input x.npy --output old.npy --output new.npy");
    assert_same_array(&folder.read("old.npy"), &double());
    assert_eq!(mode(&folder, "old.npy"), 0o660);
    assert_eq!(mode(&folder, "new.npy"), mode(&folder, "x.npy"));
}

#[test]
fn a_symbolic_link_stays_and_its_target_is_written() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    fs::create_dir(folder.path("links")).unwrap();
    folder.write("old.npy", "old");
    for name in ["old.npy", "new.npy"] {
        let link = folder.path("links").join(name);
        symlink(format!("../{name}"), &link).unwrap();
        folder.succeeds(&format!("--input x.npy --output links/{name}"));
        assert!(link.is_symlink());
        assert_same_array(&folder.read(name), &double());
    }
}

#[test]
fn an_input_may_also_be_the_output() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    folder.succeeds("--input x.npy --output x.npy");
    assert_same_array(&folder.read("x.npy"), &double());
}

#[test]
fn a_file_that_is_not_regular_is_written_to_and_not_replaced() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let pipe = folder.path("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        || fs::read(pipe).unwrap()
    });
    folder.succeeds("--input x.npy --output pipe");
    assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
    assert_same_array(&reader.join().unwrap(), &double());
}

#[test]
fn a_dash_is_standard_output() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let output = folder
        .command("--input x.npy --output - --output b.npy")
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_same_array(&output.stdout, &double());
}

#[test]
fn a_closed_pipe_is_an_error_that_leaves_files_alone() {
    // More than a pipe holds, in case another test's child has briefly inherited the reading end.
    let folder = Folder::new(
        "func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
          return %x, %x : tensor<?xf32>, tensor<?xf32>
        }",
    );
    folder.write("x.npy", floats("(100000,)", &vec![0.125; 100_000]));
    folder.write("a.npy", "old");
    let (_, writer) = std::io::pipe().unwrap();
    let output = folder
        .command("--input x.npy --output a.npy")
        .stdout(writer)
        .output();
    assert_contains(
        &failure(1, output.unwrap()),
        "<stdout>: error: cannot write: Broken pipe",
    );
    assert_eq!(folder.read("a.npy"), b"old");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let full = || fs::File::options().write(true).open("/dev/full").unwrap();
    for arguments in ["--input x.npy", "--input x.npy --output -", "--help"] {
        let output = folder.command(arguments).stdout(full()).output().unwrap();
        assert_contains(&failure(1, output), "cannot write: No space left on device");
    }
    let output = folder.command("").stderr(full()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}
