//! Builds the ops of a parsed program.

use crate::dialect::toy;
use crate::syntax::{Expression, Function, Kind, Place, Program, Statement, Variable};
use opsmith::dialect::IntoType;
use opsmith::prelude::*;
use opsmith::rewrite::Dense;
use opsmith::{Error, ErrorKind};
use std::collections::HashMap;

/// A value, and the name of its struct if it is one.
type Typed<'p, 'f> = (Value<'f>, Option<&'p str>);

struct Generator<'p, 'f> {
    program: &'p Program,
    file: &'p str,
    /// The number of parameters of each function so far, and what it returns.
    functions: HashMap<&'p str, (usize, Option<Typed<'p, 'f>>)>,
    variables: HashMap<&'p str, Typed<'p, 'f>>,
}

pub fn error(file: &str, (line, column): Place, problem: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, problem.into()).at(opsmith::Place {
        file: file.into(),
        line,
        column,
    })
}

pub fn generate<'c>(context: &'c Context, program: &Program, file: &str) -> Result<Module<'c>> {
    context.register(toy::dialect())?;
    let mut module = Module::new(context);
    module.edit(|f| {
        let (functions, variables) = Default::default();
        let mut generator = Generator {
            program,
            file,
            functions,
            variables,
        };
        program
            .functions
            .iter()
            .try_for_each(|function| generator.function(f, function))?;
        match generator.functions.get("main") {
            Some((0, None)) => Ok(()),
            _ => Err(error(
                file,
                (1, 1),
                "a program needs a `main` that takes and returns nothing",
            )),
        }
    })?;
    Ok(module)
}

impl<'p, 'f> Generator<'p, 'f> {
    fn at(&self, f: &Builder<'f>, (line, column): Place) -> Builder<'f> {
        f.in_source(self.file, line, column)
    }

    /// The type of a struct among the first `known`, or else of a tensor of any shape.
    fn type_of(&self, f: &Builder<'f>, variable: &Variable, known: usize) -> Result<TypeRef<'f>> {
        let Some(name) = &variable.structure else {
            return f.parse_type("tensor<*xf64>");
        };
        let Some(position) = self.program.structs[..known]
            .iter()
            .position(|(own, _)| own == name)
        else {
            return Err(error(
                self.file,
                variable.place,
                format!("there is no struct `{name}` so far"),
            ));
        };
        let fields = self.program.structs[position]
            .1
            .iter()
            .map(|field| self.type_of(f, field, position));
        toy::Struct {
            fields: fields.collect::<Result<_>>()?,
        }
        .into_type(f)
    }

    fn define(&mut self, variable: &'p Variable, value: Value<'f>) -> Result<()> {
        match self
            .variables
            .insert(&variable.name, (value, variable.structure.as_deref()))
        {
            Some(_) => Err(error(
                self.file,
                variable.place,
                format!("`{}` is defined twice", variable.name),
            )),
            None => Ok(()),
        }
    }

    fn function(&mut self, f: &Builder<'f>, function: &'p Function) -> Result<()> {
        let (f, known) = (self.at(f, function.place), self.program.structs.len());
        let inputs = function
            .parameters
            .iter()
            .map(|parameter| self.type_of(&f, parameter, known));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        // Its result is known only at its end, so it is put together without the constructor, which verifies.
        let op = f
            .op("toy.func")
            .attribute("sym_name", f.string_attribute(&function.name))
            .regions(1)
            .build()?;
        let block = f.add_block(op, 0, &inputs)?;
        self.variables.clear();
        for (parameter, value) in function.parameters.iter().zip(block.arguments()) {
            self.define(parameter, value)?;
        }
        let returned = self.body(&f.at_end(block), &function.body)?;
        let results = Vec::from_iter(returned.map(|(value, _)| value));
        f.at_end(block)
            .op("toy.return")
            .operands(&results)
            .build()?;
        let results = Vec::from_iter(results.into_iter().map(Value::type_ref));
        f.set_attribute(
            op,
            "function_type",
            f.type_attribute(f.function_type(&inputs, &results)),
        )?;
        if function.name != "main" {
            f.set_attribute(op, "sym_visibility", f.string_attribute("private"))?;
        }
        self.functions
            .insert(&function.name, (inputs.len(), returned));
        Ok(())
    }

    /// Returns what the function does.
    fn body(
        &mut self,
        f: &Builder<'f>,
        statements: &'p [Statement],
    ) -> Result<Option<Typed<'p, 'f>>> {
        for statement in statements {
            match statement {
                Statement::Return(place, value) => {
                    return value
                        .as_ref()
                        .map(|value| self.value(&self.at(f, *place), value))
                        .transpose();
                }
                Statement::Evaluate(expression) => _ = self.expression(f, expression)?,
                Statement::Let(variable, expression) => {
                    let (f, of) = (
                        self.at(f, variable.place),
                        self.type_of(f, variable, self.program.structs.len())?,
                    );
                    let (mut value, _) = self.value(&f, expression)?;
                    if [of, value.type_ref()]
                        .iter()
                        .any(|&it| toy::Struct::of(it).is_some())
                        && value.type_ref() != of
                    {
                        return Err(error(
                            self.file,
                            variable.place,
                            format!("`{}` needs a `{of}`", variable.name),
                        ));
                    }
                    if let Some(shape) = &variable.shape {
                        value = f.emit(toy::reshape(value).result(tensor::<f64>(shape.clone())))?;
                    }
                    self.define(variable, value)?;
                }
            }
        }
        Ok(None)
    }

    fn value(&self, f: &Builder<'f>, expression: &'p Expression) -> Result<Typed<'p, 'f>> {
        self.expression(f, expression)?
            .ok_or_else(|| error(self.file, expression.0, "this gives no value"))
    }

    /// The value of a literal, and its type as a field of a struct.
    fn literal(
        &self,
        f: &Builder<'f>,
        Expression(place, kind): &Expression,
    ) -> Result<(Attribute<'f>, TypeRef<'f>)> {
        match kind {
            Kind::Tensor(shape, numbers) => {
                let dense = Dense::new(
                    shape,
                    numbers.iter().copied().map(Constant::Float).collect(),
                );
                let of = f.type_ref(&tensor::<f64>(shape.clone()))?;
                Ok((
                    f.dense_attribute(&dense.expect("they fill the shape"), of)?,
                    f.parse_type("tensor<*xf64>")?,
                ))
            }
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|field| self.literal(f, field));
                let (values, fields): (Vec<_>, _) = fields.collect::<Result<_>>()?;
                Ok((
                    f.list_attribute(&values),
                    toy::Struct { fields }.into_type(f)?,
                ))
            }
            _ => Err(error(self.file, *place, "a struct lists only literals")),
        }
    }

    fn expression(
        &self,
        f: &Builder<'f>,
        expression @ Expression(place, kind): &'p Expression,
    ) -> Result<Option<Typed<'p, 'f>>> {
        let (f, fail) = (&self.at(f, *place), |problem: String| {
            error(self.file, *place, problem)
        });
        Ok(Some(match kind {
            Kind::Name(name) => *self
                .variables
                .get(&**name)
                .ok_or_else(|| fail(format!("there is no variable `{name}`")))?,
            Kind::Tensor(shape, _) => {
                let constant = toy::constant(self.literal(f, expression)?.0);
                (f.emit(constant.result(tensor::<f64>(shape.clone())))?, None)
            }
            Kind::Struct(_) => {
                let (value, of) = self.literal(f, expression)?;
                (f.emit(toy::struct_constant(value).result(of))?, None)
            }
            Kind::Field(whole, name) => {
                let ((whole, structure), all) = (self.value(f, whole)?, &self.program.structs);
                let fields = all
                    .iter()
                    .filter(|(own, _)| Some(&**own) == structure)
                    .flat_map(|(_, fields)| fields);
                let found = fields.enumerate().find(|(_, field)| field.name == *name);
                let (index, field) =
                    found.ok_or_else(|| fail(format!("there is no field `{name}`")))?;
                let value =
                    f.emit(toy::field(whole, index).result(self.type_of(f, field, all.len())?))?;
                (value, field.structure.as_deref())
            }
            Kind::Call(name, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| Ok(self.value(f, argument)?.0));
                return self.call(f, name, &arguments.collect::<Result<Vec<_>>>()?, *place);
            }
        }))
    }

    fn call(
        &self,
        f: &Builder<'f>,
        name: &str,
        arguments: &[Value<'f>],
        place: Place,
    ) -> Result<Option<Typed<'p, 'f>>> {
        let any = f.parse_type("tensor<*xf64>")?;
        let tensor = match (name, arguments, self.functions.get(name)) {
            ("+", &[first, ref rest @ ..], _) => rest
                .iter()
                .try_fold(first, |a, &b| f.emit(toy::add(a, b).result(any)))?,
            ("*", &[first, ref rest @ ..], _) => rest
                .iter()
                .try_fold(first, |a, &b| f.emit(toy::mul(a, b).result(any)))?,
            ("transpose", &[only], _) => f.emit(toy::transpose(only).result(any))?,
            ("print", &[only], _) => return f.emit(toy::print(only)).map(|()| None),
            (_, _, Some(&(count, returned))) if count == arguments.len() => {
                let Some((like, structure)) = returned else {
                    return f.emit(toy::call(arguments, name)).map(|_| None);
                };
                let result = f.emit(toy::call(arguments, name).result(like.type_ref()))?;
                return Ok(result.map(|value| (value, structure)));
            }
            _ => {
                return Err(error(
                    self.file,
                    place,
                    format!(
                        "no function `{name}` so far takes {} argument(s)",
                        arguments.len()
                    ),
                ));
            }
        };
        Ok(Some((tensor, None)))
    }
}
