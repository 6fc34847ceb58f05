//! The records of a `.td` file, as `llvm-tblgen --dump-json` gives them.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Records {
    all: Value,
    /// The file that was read.
    pub path: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    all: &'a Value,
    own: &'a Value,
}

fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!(
            "{program} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        ))
    }
}

/// The items of a list. Any other value has none.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Records {
    /// `file` is relative to MLIR's headers if the dialect is a stock one, and else to the crate.
    pub fn read(file: &str, is_stock: bool) -> Result<Self, String> {
        // Find MLIR as mlir-sys does, so that both use the same one.
        let tools = std::env::var_os("MLIR_SYS_220_PREFIX")
            .map(|prefix| Path::new(&prefix).join("bin"))
            .unwrap_or_default();
        let headers = PathBuf::from(
            String::from_utf8_lossy(&run(
                Command::new(tools.join("llvm-config")).arg("--includedir")
            )?)
            .trim(),
        );
        let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let path = if is_stock { &headers } else { &root }.join(file);
        let mut command = Command::new(tools.join("llvm-tblgen"));
        for folder in [path.parent().unwrap_or(&root), &root, &headers] {
            command.arg("-I").arg(folder);
        }
        let all = serde_json::from_slice(&run(command.arg("--dump-json").arg(&path))?)
            .map_err(|error| error.to_string())?;
        Ok(Self { all, path })
    }

    pub fn of_class(&self, class: &str) -> Vec<Record<'_>> {
        let names = items(&self.all["!instanceof"][class]);
        names
            .filter_map(|name| {
                Some(Record {
                    all: &self.all,
                    own: self.all.get(name.as_str()?)?,
                })
            })
            .collect()
    }
}

impl<'a> Record<'a> {
    pub fn name(self) -> &'a str {
        self.text("!name")
    }

    pub fn is(self, class: &str) -> bool {
        self.strings("!superclasses").contains(&class)
    }

    pub fn text(self, field: &str) -> &'a str {
        self.own[field].as_str().unwrap_or_default().trim()
    }

    pub fn integer(self, field: &str) -> Option<i64> {
        self.own[field].as_i64()
    }

    pub fn strings(self, field: &str) -> Vec<&'a str> {
        items(&self.own[field]).filter_map(Value::as_str).collect()
    }

    fn follow(self, reference: &Value) -> Option<Self> {
        Some(Self {
            own: self.all.get(reference["def"].as_str()?)?,
            ..self
        })
    }

    pub fn record(self, field: &str) -> Option<Self> {
        self.follow(&self.own[field])
    }

    pub fn records(self, field: &str) -> Vec<Self> {
        items(&self.own[field])
            .filter_map(|item| self.follow(item))
            .collect()
    }

    /// The constraint and the name of each argument of a dag.
    pub fn arguments(self, field: &str) -> Vec<(Self, Option<&'a str>)> {
        let argument = |pair: &'a Value| {
            self.follow(&pair[0]).map(|found| {
                (
                    found
                        .record("constraint")
                        .filter(|_| found.is("OpVariable"))
                        .unwrap_or(found),
                    pair[1].as_str(),
                )
            })
        };
        items(&self.own[field]["args"])
            .filter_map(argument)
            .collect()
    }

    /// What `Arg<..>` says of each argument of a dag, with the argument's name.
    pub fn decorators(self, field: &str) -> Vec<(&'a str, Self)> {
        let of = |pair: &'a Value| {
            let decorators = self
                .follow(&pair[0])
                .map_or(Vec::new(), |it| it.records("decorators"));
            decorators
                .into_iter()
                .map(|it| (pair[1].as_str().unwrap_or_default(), it))
        };
        items(&self.own[field]["args"]).flat_map(of).collect()
    }

    /// The C++ type and the name of each parameter of a type or an attribute.
    pub fn parameters(self) -> Result<Vec<(&'a str, &'a str)>, String> {
        let parameter = |pair: &'a Value| {
            let name = pair[1].as_str().unwrap_or_default();
            let Some(record) = self.follow(&pair[0]) else {
                return Ok((pair[0].as_str().unwrap_or_default(), name));
            };
            let is_plain = ["defaultValue", "parser", "printer"]
                .iter()
                .all(|it| record.text(it).is_empty());
            if record.is("AttributeSelfTypeParameter")
                || !is_plain && !record.is("StringRefParameter")
            {
                return Err(format!("`{name}` has a default or a syntax in C++"));
            }
            Ok((record.text("cppType"), name))
        };
        items(&self.own["parameters"]["args"])
            .map(parameter)
            .collect()
    }

    /// Itself, then what it wraps in `field`, and so on.
    pub fn layers(self, field: &'static str) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |layer| layer.record(field))
    }

    /// The name in C++ of a trait or an interface.
    pub fn trait_name(self) -> &'a str {
        self.text("trait").trim_end_matches("::Trait")
    }

    /// Its traits, with every list of traits opened.
    pub fn traits(self) -> Vec<Self> {
        let listed = self
            .records("traits")
            .into_iter()
            .chain(self.records("dependentTraits"));
        listed
            .flat_map(|each| [each].into_iter().chain(each.traits()))
            .collect()
    }
}
