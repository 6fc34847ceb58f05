//! The ops whose attributes are their indexing maps, so that each use declares its own formula.
//!
//! A map is a list with the loop that indexes each dimension.

mod pattern;

use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::declaration::{Expression, Role, Statement, Syntax};
use opsmith_builder::model::{
    AttributeKind, AttributeValue, CastFn, Container, Declaration, Elements, Function, Type,
};
use opsmith_builder::{
    Builder, Call, Emit, Error, ErrorKind, IntoValues, Operand, Operands, Result, Value, Values,
};

macro_rules! ops {
    ($($name:ident)*) => {$(
        #[doc = concat!("What [`", stringify!($name), "()`] returns, and the op's pattern.")]
        #[allow(non_camel_case_types, reason = "an op's type has the op's name")]
        #[must_use = "an op does nothing until it is emitted"]
        pub struct $name<'f> {
            call: Call<'f>,
        }

        impl<'f> $name<'f> {
            /// Passes the output: the tensor to start from, or the memref to write.
            pub fn into(self, destination: impl Into<Operand<'f>>) -> Self {
                Self { call: self.call.into(destination) }
            }

            /// Gives the type of the output. A dynamic size in it is inferred, and a scalar type
            /// gives only the element type.
            pub fn result(self, of: Type) -> Self {
                Self { call: self.call.result(of) }
            }

            /// Emits the stock op in place of a `linalg.generic`.
            pub fn named(self) -> Self {
                Self { call: self.call.named() }
            }
        }

        impl<'f> Emit<'f> for $name<'f> {
            type Output = Value<'f>;

            fn emit(self, builder: &Builder<'f>) -> Result<Value<'f>> {
                self.call.emit_array(builder).map(|[result]| result)
            }
        }

        impl<'f> IntoValues<'f> for $name<'f> {
            fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
                self.call.into_values(builder, expected)
            }
        }

        impl<'f> From<$name<'f>> for Operand<'f> {
            fn from(op: $name<'f>) -> Self {
                Self::deferred(op.call)
            }
        }
    )*};
}
ops!(transpose broadcast contract elementwise);

/// Reorders dimensions: dimension `i` of the result is dimension `permutation[i]` of `input`.
#[track_caller]
pub fn transpose<'f>(
    input: impl Into<Operand<'f>>,
    permutation: impl Into<Vec<i64>>,
) -> transpose<'f> {
    let permutation = permutation.into();
    let rank = permutation.len();
    let output: Vec<_> = (0..rank).collect();
    let source = |axis| permutation.iter().position(|&from| from == axis as i64);
    let inverse: Option<Vec<_>> = (0..rank).map(source).collect();
    let inverse =
        inverse.ok_or_else(|| format!("{permutation:?} is not a permutation of 0..{rank}"));
    let declaration = inverse.map(|input| movement(&input, &output, false));
    transpose {
        call: call("transpose", declaration, vec![input.into()]),
    }
}

/// Repeats `input` along the `dimensions` of the result. Their sizes come from `into` or `result`.
#[track_caller]
pub fn broadcast<'f>(
    input: impl Into<Operand<'f>>,
    dimensions: impl Into<Vec<i64>>,
) -> broadcast<'f> {
    let dimensions = dimensions.into();
    // The rank is not known yet, so the dimensions after the last new one are a `[B]`.
    let output: Vec<_> = (0..MOST_LOOPS)
        .take_while(|&axis| dimensions.iter().any(|&new| new >= axis as i64))
        .collect();
    let mut kept = output.clone();
    kept.retain(|&axis| !dimensions.contains(&(axis as i64)));
    let declaration = if kept.len() + dimensions.len() == output.len() {
        Ok(movement(&kept, &output, true))
    } else {
        Err(format!(
            "{dimensions:?} are not distinct dimensions of the result"
        ))
    };
    broadcast {
        call: call("broadcast", declaration, vec![input.into()]),
    }
}

/// Adds the products of `a` and `b` to `c`, summed over the loops that `c` lacks.
///
/// `indexing_maps` has the loop that indexes each dimension of `a`, `b` and `c`, so
/// `[[0, 2], [2, 1], [0, 1]]` is a matrix product. It computes in the element type of `c`.
#[track_caller]
pub fn contract<'f>(
    a: impl Into<Operand<'f>>,
    b: impl Into<Operand<'f>>,
    indexing_maps: [impl AsRef<[usize]>; 3],
) -> contract<'f> {
    let maps @ [left, right, output] = indexing_maps.each_ref().map(AsRef::as_ref);
    // A formula could write a diagonal, but `linalg.contract` cannot.
    let repeated = (1..output.len()).find(|&axis| output[..axis].contains(&output[axis]));
    let declaration = match repeated {
        Some(axis) => Err(format!(
            "the map of the output has `{}` twice",
            index(output[axis])
        )),
        None => with_loops(&maps),
    };
    let declaration = declaration.map(|declaration| {
        let [a, b] = [("a", left), ("b", right)].map(|(name, map)| {
            let elements = vec![Expression::read(name, indices(map))];
            Expression::from(Syntax::Invoke("cast".into(), Some("U".into()), elements))
        });
        let mut summed = declaration.loops.clone();
        summed.retain(|name| output.iter().all(|&kept| index(kept) != name.text));
        let value = if summed.is_empty() {
            a * b
        } else {
            Expression::sum(summed, a * b)
        };
        declaration
            .generic("A", Elements::NUMBER)
            .generic("B", Elements::NUMBER)
            .generic("U", Elements::NUMBER)
            .input("a", "A", sizes(left))
            .input("b", "B", sizes(right))
            .output("c", "U", sizes(output))
            .attribute("cast", AttributeKind::Cast, Some(CastFn::As.into()))
            .statement(Statement::Assign {
                target: "c".into(),
                indices: indices(output),
                operator: Some(Function::Add),
                value,
            })
    });
    contract {
        call: call("contract", declaration, vec![a.into(), b.into()]),
    }
}

impl contract<'_> {
    /// Sets how `a` and `b` are converted to the type of `c`.
    pub fn cast(self, cast: CastFn) -> Self {
        Self {
            call: self.call.attribute("cast", cast),
        }
    }
}

/// Applies `kind`, a `UnaryFn`, `BinaryFn` or `TernaryFn`, to inputs that may be transposed or
/// broadcast.
///
/// `indexing_maps` has the loop that indexes each dimension of each input, and then of the output.
#[track_caller]
pub fn elementwise<'f>(
    kind: impl Into<AttributeValue>,
    inputs: impl Operands<'f>,
    indexing_maps: impl IntoIterator<Item: AsRef<[usize]>>,
) -> elementwise<'f> {
    let mut operands = Vec::new();
    inputs.each(|input| operands.push(input));
    let maps: Vec<_> = indexing_maps.into_iter().collect();
    let maps: Vec<_> = maps.iter().map(AsRef::as_ref).collect();
    let declaration = application(kind.into(), &operands, &maps);
    elementwise {
        call: call("elementwise", declaration, operands),
    }
}

fn application(
    kind: AttributeValue,
    inputs: &[Operand],
    maps: &[&[usize]],
) -> Result<Declaration, String> {
    let AttributeValue::Function(function) = kind else {
        return Err("its kind must be a function".into());
    };
    let arity = function.arity();
    if (inputs.len(), maps.len()) != (arity, arity + 1) {
        return Err(format!(
            "`{}` takes {arity} inputs and {} maps, but it is given {} and {}",
            function.spelling(),
            arity + 1,
            inputs.len(),
            maps.len()
        ));
    }
    let mut declaration = with_loops(maps)?.generic("T", Elements::ANY);
    if maps[arity].len() != declaration.loops.len() {
        return Err("the map of the output must have each loop once".into());
    }
    let mut arguments = Vec::new();
    for (position, (input, map)) in inputs.iter().zip(maps).enumerate() {
        let name = format!("input {position}");
        let is_condition = function == Function::Select && position == 0;
        let element = if is_condition { "bool" } else { "T" };
        if map.is_empty() && is_scalar(input) {
            declaration = declaration.operand(&name, Role::Scalar, Some(element), Vec::new());
            arguments.push(name.as_str().into());
        } else {
            declaration = declaration.input(&name, element, sizes(map));
            arguments.push(Expression::read(name.as_str(), indices(map)));
        }
    }
    let value = Syntax::Invoke("kind".into(), None, arguments).into();
    Ok(declaration
        .output("output", "T", sizes(maps[arity]))
        .attribute("kind", AttributeKind::Function(arity), Some(kind))
        .assign("output", indices(maps[arity]), value))
}

fn is_scalar(operand: &Operand) -> bool {
    match operand {
        Operand::Value(value) => value
            .r#type()
            .is_some_and(|of| of.container == Container::Scalar),
        Operand::Number(..) => true,
        Operand::Op(_) => false,
    }
}

/// A copy from one map to another. With `has_rest`, both end in any number of further dimensions.
fn movement(input: &[usize], output: &[usize], has_rest: bool) -> Declaration {
    let ending =
        |list: Vec<Expression>, rest: Syntax| list.into_iter().chain(has_rest.then(|| rest.into()));
    let shape = |map| ending(sizes(map), Syntax::Batch("B".into()));
    let place = |map| ending(indices(map), Syntax::Rest);
    let value = Expression::read("input", place(input));
    Declaration::default()
        .generic("T", Elements::ANY)
        .input("input", "T", shape(input))
        .output("init", "T", shape(output))
        .assign("init", place(output), value)
}

/// More than any real op has. It bounds the work for a wrong attribute.
const MOST_LOOPS: usize = 64;

/// Starts an op whose loops are those of `maps`, in order.
fn with_loops(maps: &[&[usize]]) -> Result<Declaration, String> {
    let mut loops = maps.concat();
    loops.sort_unstable();
    loops.dedup();
    if let Some(missing) = (0..loops.len()).find(|&position| loops[position] != position) {
        return Err(format!(
            "no map has the loop {missing}; number the loops from 0 with no gaps"
        ));
    }
    Ok(Declaration {
        loops: loops.into_iter().map(|each| index(each).into()).collect(),
        ..Declaration::default()
    })
}

fn index(position: usize) -> String {
    format!("d{position}")
}

fn indices(map: &[usize]) -> Vec<Expression> {
    map.iter()
        .map(|&each| Syntax::Name(index(each)).into())
        .collect()
}

fn sizes(map: &[usize]) -> Vec<Expression> {
    map.iter()
        .map(|each| Syntax::Name(format!("D{each}")).into())
        .collect()
}

#[track_caller]
fn call<'f>(
    name: &str,
    declaration: Result<Declaration, String>,
    inputs: Vec<Operand<'f>>,
) -> Call<'f> {
    let declaration = declaration.map_err(|problem| Error::new(ErrorKind::Declaration, problem));
    let definition = declaration.and_then(|declaration| {
        let named = Declaration {
            name: name.into(),
            stock: Some(format!("linalg.{name}")),
            ..declaration
        };
        Ok(named.resolve()?)
    });
    let mistake = |error: Error| error.prefixed(&format!("`{name}`"));
    Call::try_new(definition.map_err(mistake), inputs)
}
