//! A scratch folder to run `opsmith` in, and `.npy` files made without the code under test.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

pub const OPSMITH: &str = env!("CARGO_BIN_EXE_opsmith");

/// Takes a vector, and gives its double and its square.
pub const DOUBLE_AND_SQUARE: &str = "\
func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %double = arith.addf %x, %x : tensor<2xf32>
  %square = arith.mulf %x, %x : tensor<2xf32>
  return %double, %square : tensor<2xf32>, tensor<2xf32>
}
";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `source` as `f.mlir`, and `[3, 4]` as `x.npy`.
    pub fn new(source: impl AsRef<[u8]>) -> Self {
        let folder = Self::empty();
        folder.write("f.mlir", source);
        folder.write("x.npy", floats("(2,)", &[3., 4.]));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        self.names_in(".")
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `opsmith run f.mlir`, with more arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(OPSMITH);
        command
            .current_dir(self.0.path())
            .args(["run", "f.mlir"])
            .args(arguments.split_whitespace());
        command
    }

    /// Runs `script`, in which `opsmith` is the command.
    pub fn shell(&self, script: &str) -> Output {
        let script = format!(r#"opsmith() {{ "$0" "$@"; }}; {script}"#);
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path());
        shell.args(["-c", &script, OPSMITH]).output().unwrap()
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> String {
        success(self.command(arguments).output().unwrap())
    }

    /// The standard error of a run that must end with `status`.
    #[track_caller]
    pub fn fails(&self, status: i32, arguments: &str) -> String {
        failure(status, self.command(arguments).output().unwrap())
    }
}

#[track_caller]
pub fn success(output: Output) -> String {
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(output.status.code(), Some(0));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn failure(status: i32, output: Output) -> String {
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{errors}");
    errors
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// A function that returns its argument.
pub fn identity(of: &str) -> String {
    format!("func.func @main(%x: {of}) -> {of} {{\n  return %x : {of}\n}}\n")
}

fn with_order(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}}}");
    let header = format!("{header:<117}\n");
    let length = u16::try_from(header.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}

pub fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    with_order(dtype, "False", shape, data)
}

pub fn fortran_npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    with_order(dtype, "True", shape, data)
}

pub fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    let data: Vec<_> = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    npy("<f4", shape, &data)
}

/// The header and the data of a file. Writers pad a header in different ways.
fn parts(file: &[u8]) -> (String, Vec<u8>) {
    let length = u16::from_le_bytes([file[8], file[9]]);
    let (header, data) = file[10..].split_at(length.into());
    (
        str::from_utf8(header).unwrap().trim_end().to_owned(),
        data.to_vec(),
    )
}

#[track_caller]
pub fn assert_same_array(found: &[u8], expected: &[u8]) {
    assert_eq!(parts(found), parts(expected));
}
