//! Builds the function that serves one kind of call of an op.
//!
//! A call that returns its outputs becomes a function on tensors, so that its statements can fuse. One
//! that is passed its outputs becomes a function on memrefs, so that it writes them in place.

use super::borrowed::Borrowed;
use super::request::{Outputs, Request, Setting};
use crate::abi::signature::{LAYOUT, Signature};
use crate::jit::output::mismatch;
use opsmith_builder::ir::Strides;
use opsmith_builder::model::declaration::{DeclaredOperand, Role, Syntax};
use opsmith_builder::model::{Container, Declaration, Definition, Element, Type};
use opsmith_builder::{Builder, Call, Error, Result, Value};
use opsmith_transforms::gradient::vjp;
use std::ops::Range;

/// What a call gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    /// The outputs.
    Run,
    /// Those, and the gradients. The call's last inputs are the cotangents.
    Vjp,
}

/// One argument of the function.
pub struct Port {
    pub name: String,
    pub r#type: Type,
    strides: Option<Strides>,
}

pub struct Function {
    /// The inputs, the cotangents, the given sizes, and the outputs that are passed.
    pub ports: Vec<Port>,
    pub results: Vec<Type>,
    /// How many of the last ports it may write.
    written: usize,
}

impl Function {
    /// Adds it to the module of `builder`.
    pub fn define(
        builder: &Builder,
        symbol: &str,
        definition: &Definition,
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
        if job == Job::Vjp && definition.declaration().has_own_derivative {
            let problem = "its own derivative is only for the op of its dialect; emit that inside `gradient::vjp`";
            return Err(named(problem.into()));
        }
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

        // The code has no place, so that an error can get that of its call.
        let builder = builder.located(builder.fused_location(&[]));
        let results = define(&builder, symbol, &sized, &ports, request, derived, outputs);
        let results = results.map_err(|error| reworded(error, definition.declaration(), job))?;
        let written = match outputs {
            Outputs::Returned(_) => 0,
            Outputs::Passed(passed) => passed.len(),
        };
        Ok(Self {
            ports,
            results,
            written,
        })
    }

    /// Callers lend their inputs only to be read.
    pub fn check_compiled(&self, signature: &Signature) -> Result<()> {
        let inputs = &signature.arguments[..self.ports.len() - self.written];
        if inputs.iter().any(|input| input.written) {
            return Err(mismatch(format!(
                "`{}`: it may write an input",
                signature.name
            )));
        }
        Ok(())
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

/// Builds the function, which gives gradients too if it has ports for `cotangents`. Returns the type of each result, which has the sign that IR leaves out.
fn define<'f>(
    builder: &Builder<'f>,
    symbol: &str,
    definition: &Definition,
    ports: &[Port],
    request: &Request,
    cotangents: Option<Range<usize>>,
    outputs: Outputs,
) -> Result<Vec<Type>> {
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
    let (function, block) = builder.define_function(symbol, &types, &[])?;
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
    Ok(results
        .iter()
        .filter_map(|result| result.r#type())
        .collect())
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
