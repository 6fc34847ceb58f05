//! The ways from the module of an op's trials to their results.

use super::Trials;
use super::trial::Trial;
use crate::linked;
use crate::support::{count, stock};
use opsmith::dialect::{Description, lower_to_linalg};
use opsmith::prelude::*;

fn plain() -> Target {
    Target::host().plain_loops().quick_to_compile()
}

impl Trials<'_> {
    /// Compiles what `change` makes of the text of `module`.
    fn changed(module: &Module, change: impl Fn(&mut Module) -> Result<()>) -> Result<Program> {
        let mut module = Module::parse(module.context(), &module.to_string())?;
        change(&mut module)?;
        Program::compile(&module, &plain())
    }

    fn through_dialect(&self, op: &Description) -> Result<Program> {
        Self::changed(&self.named, |module| {
            module.verify()?;
            assert_eq!(module.to_string(), self.named.to_string());
            assert_eq!(count(module, op.name), self.functions.len());
            lower_to_linalg(module)?;
            stock("mlir-opt", &[], &module.to_string());
            Ok(())
        })
    }

    /// The module, compiled in each way.
    fn programs(&self) -> Vec<(&'static str, Result<Program>)> {
        let module = &self.module;
        let mut programs = vec![("plain loops", Program::compile(module, &plain()))];
        if !self.takes_every_path {
            return programs;
        }
        stock("mlir-opt", &[], &module.to_string());
        let is_structured = |op: Op| op.name().starts_with("linalg.") && op.region_count() > 0;
        let outline = |module: &mut Module| module.outline_each("part", is_structured).map(drop);
        programs.extend([
            (
                "the default path",
                Program::compile(module, &Target::host()),
            ),
            (
                "affine loops",
                Self::changed(module, opsmith::lower_to_affine),
            ),
            ("outlined functions", Self::changed(module, outline)),
        ]);
        programs.extend(
            self.in_dialect
                .map(|op| ("the op of a dialect", self.through_dialect(op))),
        );
        programs
    }

    /// The fault of each trial. One object has all their functions.
    fn in_object(&self) -> Result<Vec<Option<String>>, String> {
        let target = match self.takes_every_path {
            true => Target::host().quick_to_compile(),
            false => plain(),
        };
        let object = Object::compile(&self.module, &target, linked::NAME);
        let calls = Vec::from_iter(self.trials.iter().map(Trial::call_from_c));
        let returned = linked::call_all(&object.map_err(|error| error.to_string())?, &calls)?;
        let pairs = self.trials.iter().zip(returned);
        Ok(pairs
            .map(|(trial, returned)| trial.fault_in_object(returned, self.tolerance))
            .collect())
    }

    /// What goes wrong on any path.
    pub(super) fn faults(&self) -> Vec<String> {
        let pools = [1, 2].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
        });
        let in_program = |(path, program): (_, Result<Program>)| {
            let found = program.map(|program| {
                let fault =
                    |trial: &Trial| trial.fault_in_program(&program, &pools, self.tolerance);
                Vec::from_iter(self.trials.iter().map(fault))
            });
            (path, found.map_err(|error| error.to_string()))
        };
        let mut faults = Vec::new();
        let paths = self.programs().into_iter().map(in_program);
        for (path, found) in paths.chain([("an object", self.in_object())]) {
            match found {
                Ok(found) => {
                    faults.extend(self.trials.iter().zip(found).filter_map(|(trial, fault)| {
                        Some(format!("{} on {path}: {}", trial.label, fault?))
                    }))
                }
                Err(error) => faults.push(format!("on {path}: {error}")),
            }
        }
        faults
    }
}
