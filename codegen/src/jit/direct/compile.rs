//! Each kind of direct call needs machine code of its own. This compiles it, and enters it.

use super::function::{Function, Job, Port};
use super::request::{Frame, Outputs, Request};
use crate::abi::signature::Signature;
use crate::jit::output::{Results, mismatch};
use crate::jit::program::{Program, receive};
use crate::target::Target;
use opsmith_builder::model::Definition;
use opsmith_builder::{Context, Module, Result};
use opsmith_runtime::process::{Slot, Workspace};

/// An op as machine code, for the calls that have one key.
pub struct Variant {
    program: Program,
    signature: Signature,
    fixed: Vec<FixedSize>,
}

/// A size that the declaration states, and that the code therefore takes for granted.
struct FixedSize {
    /// Where it is in the frame.
    word: usize,
    size: usize,
    /// Its dimension and operand, in words.
    place: String,
}

impl Variant {
    #[cold]
    pub(super) fn compile(
        definition: &Definition,
        target: &Target,
        request: &Request,
        job: Job,
        outputs: Outputs,
    ) -> Result<Self> {
        let context = Context::new();
        let mut module = Module::new(&context);
        let function = module
            .edit(|builder| Function::define(builder, "main", definition, request, job, outputs))?;
        let program = Program::compile(&module, target)?;

        let mut signature = program.signature(0).clone();
        signature.name = definition.name().into();
        for (result, of) in signature.results.iter_mut().zip(&function.results) {
            (result.r#type.element, result.signless) = (of.element, false);
        }
        function.check_compiled(&signature)?;
        Ok(Self {
            program,
            signature,
            fixed: fixed_sizes(&function.ports),
        })
    }

    /// Checks what the key leaves out, and the code does not check.
    #[inline]
    pub(super) fn check_sizes(&self, request: &Request, frame: &[usize]) -> Result<()> {
        let name = &self.signature.name;
        for FixedSize { word, size, place } in &self.fixed {
            let found = frame[*word];
            if found != *size {
                let problem = format!("`{name}`: {place} must be {size}, but it is {found}");
                return Err(mismatch(problem));
            }
        }
        for (size, value) in request.given_sizes() {
            if isize::try_from(value).is_err() {
                let problem = format!("`{name}`: {value} is too large for the size `{size}`");
                return Err(mismatch(problem));
            }
        }
        Ok(())
    }

    /// Runs it, and returns its outputs.
    ///
    /// # Safety
    ///
    /// As [`enter`](Self::enter).
    pub(super) unsafe fn call<R: Results>(&self, frame: &mut Frame) -> Result<R> {
        receive(&self.signature, &[], |slots| {
            let sizes = frame.len();
            frame.resize(sizes + self.signature.result_ranks(), 0);
            // SAFETY: The caller vouches for the arguments, and the sizes of the results have room.
            unsafe { self.enter(frame, slots) }?;
            Ok(&frame[sizes..])
        })
    }

    /// # Safety
    ///
    /// `frame` must describe a call that has this variant's key and passes [`check_sizes`](Self::check_sizes).
    /// Its arrays must be live, and nothing else may use its outputs.
    #[inline]
    pub(super) unsafe fn enter(&self, frame: &mut [usize], slots: &mut [Slot]) -> Result<()> {
        // SAFETY: The key has the type and layout of each argument, and only the outputs are written.
        Workspace::of_thread(|space| unsafe { self.program.enter(0, frame, slots, space) })
    }
}

fn fixed_sizes(ports: &[Port]) -> Vec<FixedSize> {
    let (mut fixed, mut start) = (Vec::new(), 0);
    for Port { name, r#type, .. } in ports {
        for (axis, &size) in r#type.shape.iter().enumerate() {
            fixed.extend(size.map(|size| FixedSize {
                word: start + 1 + axis,
                size,
                place: format!("dimension {axis} of `{name}`"),
            }));
        }
        start += 1 + 2 * r#type.shape.len();
    }
    fixed
}
