//! Safe Rust must be able to call a compiled module, so each call checks its arrays against the function.

use super::argument::{Arguments, List};
use super::engine::Engine;
use super::output::{Filled, Results, mismatch};
use super::spare::Spare;
use super::symbols;
use crate::abi::data::DataBlock;
use crate::abi::fault::Fault;
use crate::abi::profile::{KernelProfile, Remark};
use crate::abi::signature::{Parameter, Signature};
use crate::lower::entry::entry_name;
use crate::pipeline::{Lowered, lower};
use crate::safety::Trust;
use crate::target::Target;
use opsmith_builder::{Module, Result};
use opsmith_runtime::portable::call::{self, Entry};
use opsmith_runtime::process::{Process, Slot, Workspace};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The public functions of a module, as machine code.
///
/// A program outlives its module and context, and any number of threads may call it at once. It
/// keeps the temporaries of a call for the next, and the memory of a dropped [`Output`](super::Output).
pub struct Program {
    functions: Vec<(Signature, Entry)>,
    /// For each result of each function.
    spares: Vec<Vec<Arc<Spare>>>,
    by_name: FxHashMap<String, usize>,
    failures: Vec<Fault>,
    threads: Option<NonZeroUsize>,
    workspaces: Mutex<Vec<Workspace>>,
    kernels: Mutex<Vec<KernelProfile>>,
    remarks: Vec<Remark>,
    is_profiled: bool,
    _engine: Engine,
    _data: DataBlock,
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
        let callable = crate::lower::lowered::with_callers(module)?;
        let module = callable.as_ref().unwrap_or(module);
        Self::link(lower(module, target, Trust::Vouched)?, target, symbols)
    }

    fn link(lowered: Lowered, target: &Target, symbols: &[(&str, *const ())]) -> Result<Self> {
        let mut block = DataBlock::reserve(&lowered.data)?;
        let names = lowered.data.iter().map(|data| data.name.as_str());
        let parts = block.parts(&lowered.data).into_iter();
        let data = names.zip(parts.map(|part| part.as_ptr().cast()));
        let symbols = symbols::all().chain(symbols.iter().copied()).chain(data);
        let engine = Engine::new(lowered.module, target, symbols)?;
        let (mut functions, mut by_name) = (Vec::new(), FxHashMap::default());
        for (position, signature) in lowered.signatures.into_iter().enumerate() {
            let address = engine.lookup(&entry_name(position))?;
            // SAFETY: Lowering gives each entry this signature.
            let entry = unsafe { std::mem::transmute::<*const (), Entry>(address) };
            by_name.insert(signature.name.clone(), position);
            functions.push((signature, entry));
        }
        block.fill(lowered.data, target.compiling_threads());
        let spares = |(signature, _): &(Signature, _)| {
            Vec::from_iter(signature.results.iter().map(|_| Arc::default()))
        };
        Ok(Self {
            spares: functions.iter().map(spares).collect(),
            functions,
            by_name,
            failures: lowered.failures,
            threads: target.threads,
            workspaces: Mutex::default(),
            kernels: lowered.kernels.into(),
            remarks: lowered.remarks,
            is_profiled: false,
            _engine: engine,
            _data: block,
        })
    }

    /// Its functions, in the order of the module.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.functions.iter().map(|(signature, _)| signature)
    }

    /// Makes `calls`, and returns the time of each kernel that they ran, in the order of the module.
    pub fn profile<T>(&mut self, calls: impl FnOnce(&Self) -> T) -> (T, Vec<KernelProfile>) {
        for kernel in lock(&self.kernels).iter_mut() {
            kernel.clear();
        }
        self.is_profiled = true;
        let result = calls(self);
        self.is_profiled = false;
        let mut kernels = lock(&self.kernels).clone();
        kernels.retain(|kernel| kernel.launches > 0);
        (result, kernels)
    }

    /// The places where large ops stay scalar or gather, each with its cause.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    pub(super) fn signature(&self, function: usize) -> &Signature {
        &self.functions[function].0
    }

    fn function(&self, name: &str) -> Result<usize> {
        if let Some(&position) = self.by_name.get(name) {
            return Ok(position);
        }
        let names = self.signatures().map(|each| format!("`{}`", each.name));
        let names = Vec::from_iter(names).join(", ");
        Err(mismatch(format!(
            "there is no public function `{name}`; the program has [{names}]"
        )))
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
        let function = self.function(name)?;
        let run = |slots: &mut [Slot]| self.run(function, &mut arguments.into_list(), slots);
        receive(self.signature(function), &self.spares[function], run)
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
        let function = self.function(name)?;
        let signature = self.signature(function);
        let (mut outputs, spares) = (outputs.into_list(), &self.spares[function]);
        check_count(name, "results", signature.results.len(), outputs.len())?;
        let mut slots = SmallVec::<[_; 2]>::new();
        for (position, (output, parameter)) in outputs.iter().zip(&signature.results).enumerate() {
            let unfit = |problem| mismatch(format!("`{name}`: result {position} {problem}"));
            output.check(parameter, true).map_err(unfit)?;
            slots.push(match output.block() {
                Some((pointer, bytes)) if !parameter.r#type.shape.contains(&None) => {
                    Slot::Lent(pointer.expose_provenance(), bytes)
                }
                _ => new_slot(parameter, spares.get(position)),
            });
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
        for ((output, slot), spare) in outputs.iter_mut().zip(slots).zip(spares) {
            if let Slot::Owned(buffer) = slot {
                // SAFETY: The output is writable, and has the type and shape of the result.
                unsafe { output.fill_from(&buffer) };
                spare.keep(buffer);
            }
        }
        Ok(())
    }

    /// Returns the sizes of all the results, one after another.
    fn run(
        &self,
        function: usize,
        arguments: &mut List,
        slots: &mut [Slot],
    ) -> Result<SmallVec<[usize; 8]>> {
        let signature = self.signature(function);
        let (name, parameters) = (&signature.name, &signature.arguments);
        check_count(name, "arguments", parameters.len(), arguments.len())?;
        let mut frame = SmallVec::<[usize; 32]>::new();
        for (position, (argument, parameter)) in arguments.iter_mut().zip(parameters).enumerate() {
            let unfit = |problem| mismatch(format!("`{name}`: argument {position} {problem}"));
            let written = parameter.written;
            argument.check(parameter, written).map_err(unfit)?;
            argument.pass(parameter, &mut frame).map_err(unfit)?;
        }
        let sizes = frame.len();
        frame.resize(sizes + signature.result_ranks(), 0);

        let mut workspace = lock(&self.workspaces).pop().unwrap_or_default();
        // SAFETY: Each argument has been checked against its parameter.
        let outcome = unsafe { self.enter(function, &mut frame, slots, &mut workspace) };
        lock(&self.workspaces).push(workspace);
        outcome?;
        for (argument, parameter) in arguments.iter_mut().zip(parameters) {
            if parameter.written {
                argument.finish();
            }
        }
        Ok(frame[sizes..].into())
    }

    /// Runs the function at the position `function`.
    ///
    /// # Safety
    ///
    /// `frame` must have the layout of its entry. Each argument in it must have the type, sizes and
    /// strides of its parameter, and be writable if need be.
    #[inline]
    pub(super) unsafe fn enter(
        &self,
        function: usize,
        frame: &mut [usize],
        slots: &mut [Slot],
        workspace: &mut Workspace,
    ) -> Result<()> {
        let record = |launch: usize, time, work| lock(&self.kernels)[launch].add(time, work);
        let mut host = Process {
            workspace,
            slots,
            threads: self.threads,
            profiler: self.is_profiled.then_some(&record),
        };
        let (_, entry) = self.functions[function];
        // SAFETY: The caller vouches for the frame, and the code checks all else.
        let outcome = unsafe { call::run(&mut host, entry, frame.as_mut_ptr()) };
        outcome.map_err(|failure| self.failures[failure.code].error_with(failure.numbers))
    }
}

/// Takes the results of a function as an `R`. `run` calls it with a slot for each result, and returns
/// the sizes of them all. There may be no `spares`.
pub(super) fn receive<R: Results, Sizes: AsRef<[usize]>>(
    signature: &Signature,
    spares: &[Arc<Spare>],
    run: impl FnOnce(&mut [Slot]) -> Result<Sizes>,
) -> Result<R> {
    let (name, results) = (&signature.name, &signature.results);
    let wanted = R::COUNT.unwrap_or(results.len());
    check_count(name, "results", results.len(), wanted)?;
    let mut unchecked = results.iter();
    R::check(&mut unchecked).map_err(|problem| {
        let position = results.len() - unchecked.len() - 1;
        mismatch(format!("`{name}`: result {position} is {problem}"))
    })?;
    let slot = |(position, result)| new_slot(result, spares.get(position));
    let mut slots: SmallVec<[_; 2]> = results.iter().enumerate().map(slot).collect();
    let sizes = run(&mut slots)?;
    let (mut rest, mut homes) = (sizes.as_ref(), spares.iter());
    let mut filled = results.iter().zip(slots).map_while(|(parameter, slot)| {
        let shape = rest.split_off(..parameter.r#type.shape.len())?;
        let Slot::Owned(buffer) = slot else {
            return None;
        };
        // SAFETY: The runtime made the buffer for this result, and the call has filled it.
        Some(unsafe { Filled::new(parameter, shape, buffer, homes.next()) })
    });
    R::take(&mut filled)
}

/// Asks for memory that can become a `Vec` of the result's elements.
fn new_slot(result: &Parameter, spare: Option<&Arc<Spare>>) -> Slot {
    match spare.and_then(|spare| spare.take()) {
        Some(buffer) => Slot::Spare(buffer),
        None => Slot::Wanted(result.r#type.element.part().bytes()),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_count(name: &str, what: &str, expected: usize, found: usize) -> Result<()> {
    if expected != found {
        return Err(mismatch(format!(
            "`{name}`: the number of {what} is {expected}, but the call has {found}"
        )));
    }
    Ok(())
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.signatures()).finish()
    }
}
