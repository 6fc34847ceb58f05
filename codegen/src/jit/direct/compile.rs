//! Each kind of direct call needs a function of its own. This builds and compiles it, and enters it.
//!
//! A call that returns its outputs becomes a function on tensors, so that its statements can fuse. One
//! that is passed its outputs becomes a function on memrefs, so that it writes them in place.

use super::borrowed::Borrowed;
use super::request::{Frame, Outputs, Request, Setting};
use crate::abi::signature::{LAYOUT, Signature};
use crate::jit::output::{Results, mismatch};
use crate::jit::program::{Program, receive};
use crate::target::Target;
use opsmith_builder::ir::Strides;
use opsmith_builder::model::declaration::{DeclaredOperand, Role, Syntax};
use opsmith_builder::model::{Container, Declaration, Definition, Element, Type};
use opsmith_builder::{Builder, Call, Context, Error, Module, Result, Value};
use opsmith_runtime::process::{Slot, Workspace};
use opsmith_transforms::gradient::vjp;
use std::cell::RefCell;
use std::ops::Range;

thread_local! {
    /// A workspace for each thread needs no lock, and the helpers that one op has woken serve the next.
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

/// What a call gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    /// The outputs.
    Run,
    /// Those, and the gradients. The call's last inputs are the cotangents.
    Vjp,
}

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

/// One argument of the function.
struct Port {
    name: String,
    r#type: Type,
    strides: Option<Strides>,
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
        let count = definition.declaration().inputs().count();
        let (inputs, cotangents) = match job {
            Job::Run => (request.inputs, &[][..]),
            Job::Vjp => request.inputs.split_at(count.min(request.inputs.len())),
        };
        let request = &Request { inputs, ..*request };
        let name = definition.name();
        let named = |problem| mismatch(format!("`{name}`: {problem}"));
        check(definition.declaration(), request, outputs).map_err(named)?;
        let sized = with_size_operands(definition, request)?;
        let mut ports = ports(sized.declaration(), request, outputs);
        let cotangents = Vec::from_iter(
            cotangents
                .iter()
                .enumerate()
                .map(|(position, given)| cotangent_port(position, given)),
        );
        let derived = (job == Job::Vjp).then_some(count..count + cotangents.len());
        ports.splice(count..count, cotangents);

        let context = Context::new();
        let mut module = Module::new(&context);
        let elements = module.edit(|builder| {
            // The code has no place, so that an error can get that of its call.
            let builder = builder.located(builder.fused_location(&[]));
            define(&builder, &sized, &ports, request, derived, outputs)
        });
        let elements = elements.map_err(|error| reworded(error, definition.declaration(), job))?;
        let program = Program::compile(&module, target)?;

        let mut signature = program.signature(0).clone();
        signature.name = name.into();
        for (result, element) in signature.results.iter_mut().zip(elements) {
            (result.r#type.element, result.signless) = (element, false);
        }
        let inputs = sized.declaration().inputs().count();
        if signature.arguments[..inputs]
            .iter()
            .any(|input| input.written)
        {
            return Err(named("it may write an input".into()));
        }
        Ok(Self {
            program,
            signature,
            fixed: fixed_sizes(&ports),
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
        let mut enter = |space: &mut _| unsafe { self.program.enter(0, frame, slots, space) };
        let own = WORKSPACE.try_with(|own| own.try_borrow_mut().map(|mut own| enter(&mut own)));
        match own {
            Ok(Ok(outcome)) => outcome,
            // The thread is ending, or is inside another call.
            _ => enter(&mut Workspace::default()),
        }
    }
}

/// Finds the mistakes that the emitter would not see, or would put in terms of IR.
fn check(declaration: &Declaration, request: &Request, outputs: Outputs) -> Result<(), String> {
    let (expected, found) = (declaration.inputs().count(), request.inputs.len());
    if expected != found {
        return Err(format!(
            "the number of inputs is {expected}, but the call has {found}"
        ));
    }
    let sizes = declaration.output_sizes();
    for (name, _) in request.given_sizes() {
        if !sizes.contains(&name) {
            return Err(format!("`{name}` is not a size that only its outputs have"));
        }
    }
    let Outputs::Passed(outputs) = outputs else {
        return Ok(());
    };
    let (expected, found) = (declaration.outputs().count(), outputs.len());
    if expected != found {
        return Err(format!(
            "the number of outputs is {expected}, but the call has {found}"
        ));
    }
    for (declared, output) in declaration.outputs().zip(outputs) {
        if !output.writable {
            return Err(format!(
                "`{}` is written, so it needs a mutable view",
                declared.name
            ));
        }
    }
    Ok(())
}

/// `definition`, with a last `Shape` operand for each size that the call gives.
fn with_size_operands(definition: &Definition, request: &Request) -> Result<Definition> {
    if request.given_sizes().next().is_none() {
        return Ok(definition.clone());
    }
    let mut declaration = definition.declaration().clone();
    for (size, _) in request.given_sizes() {
        // No identifier has a space, so the name is free.
        let name = format!("the given {size}");
        declaration = declaration.operand(&name, Role::Shape, None, vec![size.into()]);
    }
    Ok(declaration.resolve()?)
}

/// The arguments of the function, in the order of the frame.
fn ports(declaration: &Declaration, request: &Request, outputs: Outputs) -> Vec<Port> {
    let (container, passed) = match outputs {
        Outputs::Returned(_) => (Container::Tensor, &[][..]),
        Outputs::Passed(passed) => (Container::MemRef, passed),
    };
    let sizes = Vec::from_iter(request.given_sizes().map(|(_, size)| Borrowed::size(size)));
    let given = request.inputs.iter().chain(&sizes).chain(passed);
    let mut ports = Vec::new();
    for (declared, given) in declaration.inputs().chain(declaration.outputs()).zip(given) {
        let rank = given.shape().len();
        ports.push(Port {
            name: declared.name.text.clone(),
            r#type: Type {
                container: if given.is_scalar() {
                    Container::Scalar
                } else {
                    container
                },
                element: given.element,
                shape: stated_shape(declaration, declared, rank),
            },
            strides: given.layout().strides(rank),
        });
    }
    ports
}

fn cotangent_port(position: usize, given: &Borrowed) -> Port {
    let rank = given.shape().len();
    Port {
        name: format!("cotangent {position}"),
        r#type: Type {
            container: Container::Tensor,
            element: given.element,
            shape: vec![None; rank],
        },
        strides: given.layout().strides(rank),
    }
}

/// A shape of `rank` dimensions, which are dynamic unless `operand` states a number for them.
fn stated_shape(
    declaration: &Declaration,
    operand: &DeclaredOperand,
    rank: usize,
) -> Vec<Option<usize>> {
    let mut shape = Vec::new();
    for size in &operand.shape {
        let number = match &*size.syntax {
            Syntax::Batch(_) => {
                let batch = (rank + 1).saturating_sub(operand.shape.len());
                shape.resize(shape.len() + batch, None);
                continue;
            }
            Syntax::Integer(number) => Some(number),
            Syntax::Name(name) => declaration.fixed_sizes.get(name),
            _ => None,
        };
        shape.push(number.and_then(|&number| usize::try_from(number).ok()));
    }
    // The emitter reports a wrong rank.
    shape.resize(rank, None);
    shape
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

/// Builds the function, which gives gradients too if it has ports for `cotangents`. Returns the element type of each result, which has the sign that IR leaves out.
fn define<'f>(
    builder: &Builder<'f>,
    definition: &Definition,
    ports: &[Port],
    request: &Request,
    cotangents: Option<Range<usize>>,
    outputs: Outputs,
) -> Result<Vec<Element>> {
    let (mut types, mut marks) = (Vec::new(), Vec::new());
    for Port {
        r#type, strides, ..
    } in ports
    {
        let (mut of, mut layout) = (builder.type_ref(r#type)?, None);
        if of.is_memref() {
            of = builder.memref_type(of.shape(), of.element_type(), strides.as_ref())?;
        } else if let Some(strides) = strides {
            layout = Some((LAYOUT, builder.parse_attribute(&strides.to_string())?));
        }
        types.push(of);
        marks.push(builder.dictionary_attribute(layout.as_slice()));
    }
    let (function, block) = builder.define_function("main", &types, &[])?;
    builder.set_attribute(function, "arg_attrs", builder.list_attribute(&marks))?;

    let arguments = block.arguments().zip(ports);
    let mut arguments = Vec::from_iter(
        arguments.map(|(value, port)| value.with_sign(!port.r#type.element.is_unsigned())),
    );
    let cotangents = cotangents.map(|range| Vec::from_iter(arguments.drain(range)));
    let declaration = definition.declaration();
    let has_gradient = |(operand, value): &(&DeclaredOperand, Value)| {
        operand.role != Role::Shape && value.element().is_some_and(Element::is_float)
    };
    let wrt = Vec::from_iter(
        declaration
            .inputs()
            .zip(arguments.iter().copied())
            .filter(has_gradient)
            .map(|it| it.1),
    );
    let mut arguments = arguments.into_iter();
    let mut call = Call::new(
        definition,
        arguments.by_ref().take(declaration.inputs().count()),
    );
    for (declared, given) in declaration.attributes.iter().zip(request.attributes) {
        if let Some(value) = given.map(Setting::value) {
            call = call.attribute(&declared.name.text, value);
        }
    }
    for output in arguments {
        call = call.into(output);
    }
    if let Outputs::Returned(elements) = outputs {
        for (position, &element) in elements
            .iter()
            .enumerate()
            .take(declaration.outputs().count())
        {
            if let Some(element) = element {
                let (container, shape) = (Container::Scalar, Vec::new());
                call = call.result_of_output(
                    position,
                    Type {
                        container,
                        element,
                        shape,
                    },
                );
            }
        }
    }

    let inside = builder.at_end(block);
    let mut results = match cotangents {
        Some(cotangents) => {
            let (outputs, gradients) =
                vjp(&inside, &wrt, &cotangents, |inside| call.emit_here(inside))?;
            let as_array = |gradient: Value<'f>| match gradient.r#type() {
                Some(Type {
                    container: Container::Scalar,
                    element,
                    ..
                }) => inside.fill(gradient, inside.allocate(Container::Tensor, element, &[])?),
                _ => Ok(gradient),
            };
            outputs
                .into_iter()
                .map(Ok)
                .chain(gradients.into_iter().map(as_array))
                .collect::<Result<_>>()?
        }
        None => call.emit_here(&inside)?,
    };
    results.retain(|result| result.type_ref().is_tensor());
    inside.op("func.return").operands(&results).build()?;
    let result_types = Vec::from_iter(results.iter().map(|result| result.type_ref()));
    let signature = builder.function_type(&types, &result_types);
    builder.set_attribute(function, "function_type", builder.type_attribute(signature))?;
    let types = results.iter().filter_map(|result| result.r#type());
    Ok(types.map(|of| of.element).collect())
}

/// The emitter's remedies name the methods of a constructor, which a direct call does not have.
fn reworded(error: Error, declaration: &Declaration, job: Job) -> Error {
    let message = error.message();
    let Some((problem, _)) = message.split_once(" with `.into(..)`") else {
        return error;
    };
    let mut reworded = match job {
        Job::Run => format!("{problem} to `run_into`"),
        Job::Vjp => format!("{problem} to the op's constructor, inside `gradient::vjp`"),
    };
    for size in declaration.output_sizes() {
        if problem.contains(&format!("size `{size}`")) {
            let method = Declaration::size_method(size);
            reworded += &format!(
                ", or give the size with `with().{method}(..)`, which for a `Runner` is `with().size(\"{size}\", ..)`"
            );
        }
    }
    Error::new(error.kind(), reworded)
}
