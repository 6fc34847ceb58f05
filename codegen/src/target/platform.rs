//! Code can be generated for only some triples, and this refuses the others.
//!
//! Lowering takes words to be 64 bits and little-endian, and objects need a C library. LLVM accepts
//! other triples too, but ends the process on many: PowerPC, for one, has no `bf16`.

use super::{machine, unfit};
use opsmith_builder::Result;
use opsmith_builder::pass::suggestion;

#[derive(PartialEq)]
pub struct Architecture {
    /// LLVM's name, and then the others that triples use.
    pub names: &'static [&'static str],
    /// The CPU whose code runs on all the others.
    pub generic: &'static str,
    /// The features that its systems take for granted, as in `+a,+b`.
    pub assumed: &'static str,
    /// The feature that tells its CPUs from the lesser ones of the same back end.
    pub needed: &'static str,
    /// Whether it also has the systems that do not use ELF.
    has_all_systems: bool,
}

const ARCHITECTURES: [Architecture; 3] = [
    Architecture {
        names: &["x86_64", "amd64"],
        generic: "x86-64",
        assumed: "",
        needed: "64bit",
        has_all_systems: true,
    },
    Architecture {
        names: &["aarch64", "arm64"],
        generic: "generic",
        assumed: "",
        needed: "neon",
        has_all_systems: true,
    },
    Architecture {
        names: &["riscv64", "riscv64gc"],
        generic: "generic-rv64",
        assumed: "+m,+a,+f,+d,+c",
        needed: "64bit",
        has_all_systems: false,
    },
];

/// Each system, whether it uses ELF, and the environments that it may name.
const SYSTEMS: [(&str, bool, &[&str]); 9] = [
    ("linux", true, &["gnu", "musl", "android"]),
    ("freebsd", true, &[]),
    ("netbsd", true, &[]),
    ("openbsd", true, &[]),
    ("darwin", false, &[]),
    ("macos", false, &[]),
    ("macosx", false, &[]),
    ("ios", false, &["simulator"]),
    ("windows", false, &["msvc", "gnu"]),
];

pub struct Platform {
    /// The triple as LLVM spells it.
    pub triple: String,
    pub architecture: &'static Architecture,
    system: &'static str,
}

impl Platform {
    pub fn parse(given: &str) -> Result<Self> {
        let refuse = |part: &str, found: &str, known: Vec<&str>| {
            let problem = match &known[..] {
                [] => format!("it can have no {part}"),
                _ => format!("its {part} must be one of {}", known.join(", ")),
            };
            let hint = suggestion(found, known);
            unfit(format!(
                "cannot generate code for the triple `{given}`: {problem}{hint}"
            ))
        };
        let (name, rest) = given.split_once('-').unwrap_or((given, ""));
        let Some(architecture) = ARCHITECTURES.iter().find(|each| each.names.contains(&name))
        else {
            let known = ARCHITECTURES.map(|each| each.names[0]);
            return Err(refuse("architecture", name, known.into()));
        };

        // Cargo spells two environments in a way of its own.
        let rest = match rest.rsplit_once('-') {
            Some((start, "sim")) => format!("{start}-simulator"),
            Some((start, "gnullvm")) => format!("{start}-gnu"),
            _ => rest.to_owned(),
        };
        let triple = machine::normalize(&format!("{}-{rest}", architecture.names[0]))?;
        let parts: Vec<_> = triple.splitn(4, '-').collect();
        // A version may follow either name.
        let [system, environment] = [2, 3].map(|position| {
            let part = parts.get(position).copied().unwrap_or_default();
            part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
        });
        let mut systems = SYSTEMS.to_vec();
        systems.retain(|(_, is_elf, _)| *is_elf || architecture.has_all_systems);
        let Some(&(system, _, environments)) = systems.iter().find(|row| row.0 == system) else {
            let known = systems.iter().map(|row| row.0);
            return Err(refuse("system", system, known.collect()));
        };
        if parts.len() > 3 && !environments.contains(&environment) {
            return Err(refuse("environment", environment, environments.into()));
        }
        Ok(Self {
            triple,
            architecture,
            system,
        })
    }

    /// Whether the two have the same instructions and calling convention.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|platform| match platform.system {
            "macos" | "macosx" => "darwin",
            system => system,
        });
        self.architecture == other.architecture && own == others
    }
}
