//! A compiled module.

use super::argument::List;
use super::engine::Engine;
use super::output::mismatch;
use super::runtime::{self, Call, Slot};
use super::{Arguments, Output, Results};
use crate::abi::data::Data;
use crate::lower::entry::entry_name;
use crate::pipeline::{Lowered, lower};
use crate::safety::Trust;
use crate::{KernelProfile, Parameter, Signature, Target};
use opsmith_builder::{Error, Module, Result};
use opsmith_runtime::arena::Arena;
use opsmith_runtime::team::Team;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

type Entry = unsafe extern "C" fn(*mut usize);

/// The public functions of a module, as machine code.
///
/// A program outlives its module and context, and any number of threads may call it at once. It
/// keeps the temporaries of a call for the next, until it is dropped.
pub struct Program {
    functions: Vec<(Signature, Entry)>,
    by_name: FxHashMap<String, usize>,
    failures: Vec<Error>,
    threads: Option<NonZeroUsize>,
    arenas: Mutex<Vec<(Arena, Team)>>,
    kernels: Mutex<Vec<KernelProfile>>,
    is_profiled: bool,
    _engine: Engine,
    _data: Vec<Data>,
}

impl Program {
    /// Compiles `module`, which is left as it is.
    ///
    /// The module may use only ops whose every access can be proved or checked: linalg, tensor,
    /// memref, affine, scf, arith, math, complex and calls within the module.
    ///
    /// # Errors
    ///
    /// If the module does not verify, uses anything else, or cannot be lowered.
    pub fn compile(module: &Module, target: &Target) -> Result<Self> {
        Self::link(lower(module, target, Trust::Checked)?, target, &[])
    }

    /// [`compile`](Self::compile), with no allow-list. The ops that are on it are still checked.
    ///
    /// An external function is looked up in `symbols`, and then in this process.
    ///
    /// # Safety
    ///
    /// For all arguments of the right types, and on several threads at once, the module must have no
    /// undefined behaviour in what is not on the list: external calls, raw pointers, deallocation,
    /// vectors, globals and recursion. It must initialise its results, write to no tensor argument,
    /// and keep no pointer after a call. Each symbol must have the signature that it is declared with.
    ///
    /// # Errors
    ///
    /// If the module does not verify, cannot be lowered, or uses a symbol that cannot be found.
    pub unsafe fn compile_trusted(
        module: &Module,
        target: &Target,
        symbols: &[(&str, *const ())],
    ) -> Result<Self> {
        Self::link(lower(module, target, Trust::Vouched)?, target, symbols)
    }

    fn link(mut lowered: Lowered, target: &Target, symbols: &[(&str, *const ())]) -> Result<Self> {
        let engine = Engine::new(
            &mut lowered.module,
            target,
            runtime::symbols().chain(symbols.iter().copied()).chain(
                lowered
                    .data
                    .iter()
                    .map(|data| (data.name.as_str(), data.bytes().as_ptr().cast())),
            ),
        )?;
        let by_name = lowered
            .signatures
            .iter()
            .map(|signature| signature.name.clone())
            .zip(0..)
            .collect();
        let entry = |position| -> Result<Entry> {
            let address = engine.lookup(&entry_name(position))?;
            // SAFETY: Lowering gives each entry this signature.
            Ok(unsafe { std::mem::transmute::<*const (), Entry>(address) })
        };
        let functions = lowered
            .signatures
            .into_iter()
            .enumerate()
            .map(|(position, signature)| Ok((signature, entry(position)?)))
            .collect::<Result<_>>()?;
        Ok(Self {
            functions,
            by_name,
            failures: lowered.failures,
            threads: target.threads,
            arenas: Mutex::default(),
            kernels: lowered.kernels.into(),
            is_profiled: false,
            _engine: engine,
            _data: lowered.data,
        })
    }

    /// Its functions, in the order of the module.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.functions.iter().map(|(signature, _)| signature)
    }

    /// Makes `calls`, and returns the time of each kernel that they ran, in the order of the module.
    pub fn profile<T>(&mut self, calls: impl FnOnce(&Self) -> T) -> (T, Vec<KernelProfile>) {
        let blank = self
            .kernels
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        blank.iter_mut().for_each(KernelProfile::clear);
        self.is_profiled = true;
        let result = calls(self);
        self.is_profiled = false;
        let kernels = self
            .kernels
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        (
            result,
            kernels
                .iter()
                .filter(|kernel| kernel.launches > 0)
                .cloned()
                .collect(),
        )
    }

    fn function(&self, name: &str) -> Result<&(Signature, Entry)> {
        self.by_name
            .get(name)
            .map(|&position| &self.functions[position])
            .ok_or_else(|| {
                let names: Vec<_> = self
                    .signatures()
                    .map(|signature| format!("`{}`", signature.name))
                    .collect();
                mismatch(format!(
                    "there is no public function `{name}`; the program has [{}]",
                    names.join(", ")
                ))
            })
    }

    /// Calls the function `name`.
    ///
    /// A tensor takes any view and is never written. A memref that the function writes takes a
    /// mutable view. A view whose strides do not suit is copied, and copied back if it is written.
    ///
    /// # Errors
    ///
    /// If the arguments or `R` do not fit, or a check fails while the function runs. After such a
    /// failure, a mutable view may be partly written.
    pub fn call<'a, R: Results>(&self, name: &str, arguments: impl Arguments<'a>) -> Result<R> {
        let function @ (signature, _) = self.function(name)?;
        check_count(
            name,
            "results",
            signature.results.len(),
            R::COUNT.unwrap_or(signature.results.len()),
        )?;
        let mut unchecked = signature.results.iter();
        R::check(&mut unchecked).map_err(|problem| {
            let position = signature.results.len() - unchecked.len() - 1;
            mismatch(format!("`{name}`: result {position} is {problem}"))
        })?;
        let mut slots: SmallVec<[_; 2]> = signature
            .results
            .iter()
            .map(|_| Slot::Owned(None))
            .collect();
        let mut sizes = self
            .run(function, &mut arguments.into_list(), &mut slots)?
            .into_iter();
        let output = |(parameter, slot): (&Parameter, Slot)| match (
            sizes.by_ref().take(parameter.r#type.shape.len()).collect(),
            slot,
        ) {
            (shape, Slot::Owned(Some(buffer))) => {
                // SAFETY: The runtime made the buffer for this result, and the call has filled it.
                Some(unsafe { Output::new(parameter.clone(), shape, buffer) })
            }
            _ => None,
        };
        R::take(&mut signature.results.iter().zip(slots).map_while(output))
    }

    /// Calls the function `name`, and puts each result in a mutable view of the caller's.
    ///
    /// A row-major view of a result with a static shape is written in place, with no copy.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call), and if an output does not have the type and shape of its result.
    pub fn call_into<'a>(
        &self,
        name: &str,
        arguments: impl Arguments<'a>,
        outputs: impl Arguments<'a>,
    ) -> Result<()> {
        let function @ (signature, _) = self.function(name)?;
        let mut outputs = outputs.into_list();
        check_count(name, "results", signature.results.len(), outputs.len())?;
        let mut slots = SmallVec::<[_; 2]>::new();
        for (position, (output, parameter)) in outputs.iter().zip(&signature.results).enumerate() {
            output
                .check(parameter, true)
                .map_err(|problem| mismatch(format!("`{name}`: result {position} {problem}")))?;
            let block = output
                .block()
                .filter(|_| !parameter.r#type.shape.contains(&None));
            slots.push(block.map_or(Slot::Owned(None), |(pointer, bytes)| {
                Slot::Lent(pointer.expose_provenance(), bytes)
            }));
        }
        let sizes = self.run(function, &mut arguments.into_list(), &mut slots)?;
        let mut rest = &sizes[..];
        for (position, output) in outputs.iter().enumerate() {
            let shape = rest.split_off(..output.shape().len()).unwrap_or_default();
            if shape != output.shape() {
                return Err(mismatch(format!(
                    "`{name}`: result {position} has the shape {shape:?}, but it is given a view of shape {:?}",
                    output.shape()
                )));
            }
        }
        for (output, slot) in outputs.iter_mut().zip(&slots) {
            if let Slot::Owned(Some(buffer)) = slot {
                // SAFETY: The output is writable, and has the type and shape of the result.
                unsafe { output.fill_from(buffer) }
            }
        }
        Ok(())
    }

    /// Returns the sizes of all the results, one after another.
    fn run(
        &self,
        (signature, entry): &(Signature, Entry),
        arguments: &mut List,
        slots: &mut [Slot],
    ) -> Result<SmallVec<[usize; 8]>> {
        let name = &signature.name;
        check_count(
            name,
            "arguments",
            signature.arguments.len(),
            arguments.len(),
        )?;
        let mut frame = SmallVec::<[usize; 32]>::new();
        for (position, (argument, parameter)) in
            arguments.iter_mut().zip(&signature.arguments).enumerate()
        {
            let passed = argument
                .check(parameter, parameter.written)
                .and_then(|()| argument.pass(parameter, &mut frame));
            passed
                .map_err(|problem| mismatch(format!("`{name}`: argument {position} {problem}")))?;
        }
        let sizes = frame.len();
        frame.resize(
            sizes
                + signature
                    .results
                    .iter()
                    .map(|result| result.r#type.shape.len())
                    .sum::<usize>(),
            0,
        );

        let arenas = || self.arenas.lock().unwrap_or_else(PoisonError::into_inner);
        let mut arena = arenas().pop().unwrap_or_default();
        let profile = self.is_profiled.then_some(&self.kernels);
        let failure = Call::new(&signature.results, self.threads, &mut arena, profile, slots)
            .enter(|| {
                // SAFETY: The frame has the entry's layout, and each argument in it has the type, sizes
                // and strides of its parameter and is writable if need be. The code checks all else.
                unsafe { entry(frame.as_mut_ptr()) }
            });
        arena.0.recycle();
        arenas().push(arena);
        if let Some(code) = failure {
            return Err(self.failures[code].clone());
        }
        arguments
            .iter_mut()
            .zip(&signature.arguments)
            .filter(|(_, parameter)| parameter.written)
            .for_each(|(argument, _)| argument.finish());
        Ok(frame[sizes..].into())
    }
}

fn check_count(name: &str, what: &str, expected: usize, found: usize) -> Result<()> {
    match expected == found {
        true => Ok(()),
        false => Err(mismatch(format!(
            "`{name}`: the number of {what} is {expected}, but the call has {found}"
        ))),
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.signatures()).finish()
    }
}
