//! Proves or checks what each op assumes, and gives a meaning to what MLIR leaves undefined.
//!
//! MLIR's verifier compares only static sizes, and tries an indexing map at just two corners.

use super::requirement::Checker;
use crate::structured::{self, Generic, all_ops};
use crate::symbols::product;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sge, Ult};
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::model::{Constant, Container, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn guard(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let mut checker = Checker::new(builder, op);
        checker.drop_promises()?;
        if has_plain_types(op) {
            checker.values()?;
            checker.shapes()?;
        }
    }
    Ok(())
}

/// Checks sizes again after `canonicalize`, which hands the static size that an op expects to the
/// ops that make its operands. Those run before its check does.
pub fn guard_shapes(builder: &Builder) -> Result<()> {
    all_ops(builder)?
        .into_iter()
        .filter(|&op| has_plain_types(op))
        .try_for_each(|op| Checker::new(builder, op).shapes())
}

/// Vectors and unranked types come only from a caller who vouches for them.
fn has_plain_types(op: Op) -> bool {
    op.operands()
        .into_iter()
        .chain(op.results())
        .all(|value| value.type_ref().to_type().is_some())
}

impl<'f> Checker<'f> {
    fn shapes(&mut self) -> Result<()> {
        let operands = self.op.operands();
        match self.op.name().split_once('.').unwrap_or_default() {
            ("linalg", "generic") => {
                Generic::read(self.op).map_or(Ok(()), |generic| self.generic(&generic))
            }
            ("tensor", "empty" | "generate") | ("memref", "alloc" | "alloca") => {
                self.sizes(&operands)
            }
            ("tensor", "splat") => self.sizes(&operands[1..]),
            ("tensor", "extract_slice") | ("memref", "subview") => {
                self.slice(operands[0], &operands[1..]).map(drop)
            }
            ("tensor", "insert_slice") => self.insert_slice(&operands),
            ("tensor" | "memref", "cast") => self
                .shape(operands[0])
                .and_then(|shape| self.result_shape(&shape)),
            ("tensor" | "memref", "expand_shape") => self.expand(&operands),
            ("tensor", "concat") => self.concat(&operands),
            ("tensor", "pad") => self.pad(&operands),
            ("memref", "copy") => self.same_shapes(&operands, None).map(drop),
            ("arith", "constant") => self.expand_splat(),
            _ => Ok(()),
        }
    }

    fn values(&mut self) -> Result<()> {
        let operands = self.op.operands();
        match self.op.name().split_once('.').unwrap_or_default() {
            ("tensor", "extract") | ("memref", "load") => self.element(operands[0], &operands[1..]),
            ("tensor", "insert") | ("memref", "store") => self.element(operands[1], &operands[2..]),
            ("scf", "for") => self.step(operands[1], operands[2]),
            ("arith", "divsi" | "remsi" | "floordivsi" | "ceildivsi") => {
                self.division(operands[0], operands[1], true)
            }
            ("arith", "divui" | "remui" | "ceildivui") => {
                self.division(operands[0], operands[1], false)
            }
            ("arith", "shli" | "shrsi" | "shrui") => self.wrap_shift(operands[1]),
            ("arith", "fptosi" | "fptoui") => self.freeze(),
            ("math", "ipowi") => self.power(operands[0], operands[1]),
            _ => Ok(()),
        }
    }

    /// A broken promise gives poison, and LLVM may delete a check that tests poison.
    fn drop_promises(&self) -> Result<()> {
        let resets = [
            ("fastmath", Some("#arith.fastmath<none>")),
            ("overflowFlags", Some("#arith.overflow<none>")),
            ("isExact", None),
        ];
        for (name, reset) in resets.into_iter().filter(|(name, _)| {
            structured::is_arithmetic(self.op) && self.op.attribute(name).is_some()
        }) {
            self.builder.set_attribute(
                self.op,
                name,
                reset
                    .map(|reset| self.builder.parse_attribute(reset))
                    .transpose()?,
            )?;
        }
        Ok(())
    }

    fn generic(&mut self, generic: &Generic<'f>) -> Result<()> {
        let shapes = generic
            .accesses()
            .map(|access| self.shape(access.value))
            .collect::<Result<Vec<_>>>()?;
        let dimensions =
            generic
                .accesses()
                .zip(&shapes)
                .enumerate()
                .flat_map(|(operand, (access, shape))| {
                    access.subscripts.iter().zip(shape).enumerate().map(
                        move |(axis, (subscript, size))| {
                            (
                                format!("dimension {axis} of operand {operand}"),
                                subscript,
                                size,
                            )
                        },
                    )
                });
        let mut extents = vec![None; generic.reduces.len()];
        for (place, index, size) in dimensions
            .clone()
            .filter_map(|(place, subscript, size)| Some((place, subscript.as_index()?, size)))
        {
            let (first, extent) = extents[index].get_or_insert((place.clone(), size.clone()));
            self.equal(extent, size, &format!("{place} differs from {first}"))?;
        }
        self.unless_empty = extents
            .into_iter()
            .map(|extent| extent.unwrap_or_default().1)
            .collect();
        for (place, subscript, size) in
            dimensions.filter(|(_, subscript, _)| subscript.as_index().is_none())
        {
            let fault = format!("{place} is indexed out of range");
            // Under a division, a large coefficient could wrap and come out elsewhere.
            let is_tame = subscript
                .divisors()
                .iter()
                .all(|divisor| divisor.as_constant() > Some(0))
                && (subscript.divisors().is_empty() || subscript.fold(&mut is_small));
            if is_tame && subscript.has_exact_bounds() {
                let (low, high) = subscript.bounds(|index| self.unless_empty[index].clone());
                self.inside(&low, &high, size, &fault)?;
            } else if is_tame {
                self.each_position(&self.builder, subscript, size, &mut Vec::new(), &fault)?;
            } else {
                return Err(self.op.error(
                    opsmith_builder::ErrorKind::Compilation,
                    format_args!(
                        "indexes {place} with a divisor or coefficient that is out of range"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Tries `subscript` at every point of the loops that it uses, if the op runs at all.
    fn each_position(
        &self,
        builder: &Builder<'f>,
        subscript: &Quantity,
        size: &Quantity,
        indices: &mut Vec<Value<'f>>,
        fault: &str,
    ) -> Result<()> {
        let Some(extent) = self.unless_empty.get(indices.len()) else {
            let position = builder.quantity(subscript, |variable| match variable {
                Variable::Index(index) => Ok(indices[index]),
                other => self.symbols.value(other),
            })?;
            return builder.assert(
                builder.compare_integers(Ult, position, self.symbols.compute(builder, size)?)?,
                &self.message(fault),
            );
        };
        let once = extent
            .clone()
            .apply(opsmith_builder::model::quantity::Operator::Min, 1.into());
        let end = self.symbols.compute(
            builder,
            if subscript.indices().contains(&indices.len()) {
                extent
            } else {
                &once
            },
        )?;
        builder
            .for_loop(
                [builder.index(0)?, end, builder.index(1)?],
                &[],
                |builder, index, _| {
                    indices.push(index);
                    self.each_position(builder, subscript, size, indices, fault)
                        .map(|()| Vec::new())
                },
            )
            .map(drop)
    }

    fn element(&mut self, shaped: Value<'f>, position: &[Value<'f>]) -> Result<()> {
        for (axis, (&index, size)) in position
            .iter()
            .zip(self.builder.dimensions(shaped)?)
            .enumerate()
        {
            let is_proved = index
                .as_integer()
                .zip(size.known())
                .is_some_and(|(index, size)| (0..size as i128).contains(&index));
            if !is_proved {
                let inside = self
                    .builder
                    .compare_integers(Ult, index, self.builder.size(size)?)?;
                self.assert(
                    inside,
                    &format!("the index in dimension {axis} is out of range"),
                )?;
            }
        }
        Ok(())
    }

    fn sizes(&mut self, sizes: &[Value<'f>]) -> Result<()> {
        sizes.iter().try_for_each(|&size| {
            let size = self.symbols.signed(size);
            self.is_size(&size)
        })
    }

    /// The items of the attribute `name`, with the next of `dynamic` for each that is not static.
    fn mixed(
        &mut self,
        name: &str,
        dynamic: &mut impl Iterator<Item = Value<'f>>,
    ) -> Vec<Quantity> {
        let items = self
            .op
            .attribute(name)
            .and_then(|items| items.as_integers())
            .unwrap_or_default();
        let item = |item| match item {
            i64::MIN => dynamic
                .next()
                .map(|value| self.symbols.signed(value))
                .unwrap_or_default(),
            item => i128::from(item).into(),
        };
        items.into_iter().map(item).collect()
    }

    /// Checks a slice of `whole`, and returns the operands that are its dynamic sizes.
    fn slice(&mut self, whole: Value<'f>, dynamic: &[Value<'f>]) -> Result<Vec<Value<'f>>> {
        let mut rest = dynamic.iter().copied();
        let offsets = self.mixed("static_offsets", &mut rest);
        let first_size = dynamic.len() - rest.len();
        let sizes = self.mixed("static_sizes", &mut rest);
        let dynamic_sizes = dynamic[first_size..dynamic.len() - rest.len()].to_vec();
        let (steps, shape) = (self.mixed("static_strides", &mut rest), self.shape(whole)?);
        sizes.iter().try_for_each(|size| self.is_size(size))?;
        self.unless_empty = sizes.clone();
        for (axis, (((first, count), step), size)) in offsets
            .into_iter()
            .zip(sizes)
            .zip(steps)
            .zip(&shape)
            .enumerate()
        {
            let (last, fault) = (
                first.clone() + (count - 1.into()) * step,
                format!("the slice of dimension {axis} is out of range"),
            );
            self.inside(&first, &first, size, &fault)?;
            self.inside(&last, &last, size, &fault)?;
        }
        self.unless_empty.clear();
        Ok(dynamic_sizes)
    }

    fn insert_slice(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let sizes = self.slice(operands[1], &operands[2..])?;
        for (found, size) in Size::dynamic(&self.builder.dimensions(operands[0])?)
            .into_iter()
            .zip(sizes)
        {
            let (found, size) = (self.symbols.signed(found), self.symbols.signed(size));
            self.equal(
                &found,
                &size,
                "the source does not have the size of the slice",
            )?;
        }
        Ok(())
    }

    /// Requires the sizes that the result's type claims to be those of `shape`.
    fn result_shape(&self, shape: &[Quantity]) -> Result<()> {
        for (axis, (size, claimed)) in shape
            .iter()
            .zip(self.op.result()?.type_ref().shape())
            .enumerate()
        {
            match claimed {
                Some(claimed) => self.equal(
                    size,
                    &(claimed as i128).into(),
                    &format!("dimension {axis} is not {claimed}"),
                )?,
                None => self.is_size(size)?,
            }
        }
        Ok(())
    }

    fn expand(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let sizes = self.mixed("static_output_shape", &mut operands[1..].iter().copied());
        self.result_shape(&sizes)?;
        let groups = structured::reassociation(self.op);
        for (axis, (group, whole)) in groups.into_iter().zip(self.shape(operands[0])?).enumerate() {
            let parts: Vec<_> = group.into_iter().map(|part| sizes[part].clone()).collect();
            // Each partial product is bounded, so that the next cannot wrap.
            (2..parts.len())
                .try_for_each(|count| self.is_size(&product(parts[..count].to_vec())))?;
            self.equal(
                &product(parts),
                &whole,
                &format!("the new sizes do not multiply to dimension {axis}"),
            )?;
        }
        Ok(())
    }

    /// Requires equal shapes, but for the dimension `joined`, and returns the shape of the whole.
    fn same_shapes(
        &mut self,
        operands: &[Value<'f>],
        joined: Option<usize>,
    ) -> Result<Vec<Quantity>> {
        let mut whole = self.shape(operands[0])?;
        for &operand in &operands[1..] {
            for (axis, size) in self.shape(operand)?.into_iter().enumerate() {
                match joined == Some(axis) {
                    true => whole[axis] = whole[axis].clone() + size,
                    false => self.equal(
                        &whole[axis],
                        &size,
                        &format!("the operands differ in dimension {axis}"),
                    )?,
                }
            }
        }
        Ok(whole)
    }

    fn concat(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let joined = self.op.attribute("dim").and_then(|axis| axis.as_integer());
        let whole = self.same_shapes(operands, joined.map(|axis| axis as usize))?;
        self.result_shape(&whole)
    }

    fn pad(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let mut dynamic = operands[1..].iter().copied();
        let (low, high) = (
            self.mixed("static_low", &mut dynamic),
            self.mixed("static_high", &mut dynamic),
        );
        low.iter()
            .chain(&high)
            .try_for_each(|padding| self.at_most(&0.into(), padding, "the padding is negative"))?;
        let padded: Vec<_> = self
            .shape(operands[0])?
            .into_iter()
            .zip(low)
            .zip(high)
            .map(|((size, low), high)| size + low + high)
            .collect();
        self.result_shape(&padded)
    }

    fn step(&mut self, end: Value<'f>, step: Value<'f>) -> Result<()> {
        let greatest = end
            .type_ref()
            .element()
            .map_or(0, |element| element.range().1);
        let (end, step) = (self.symbols.signed(end), self.symbols.signed(step));
        self.at_most(&1.into(), &step, "the step is not positive")?;
        match step.as_constant() {
            Some(1) => Ok(()),
            _ => self.at_most(
                &(end + step - 1.into()),
                &greatest.into(),
                "the index overflows",
            ),
        }
    }

    fn differs(&self, value: Value<'f>, from: i128) -> Result<Value<'f>> {
        self.builder.compare_integers(
            Ne,
            value,
            self.builder
                .constant(Constant::Integer(from), value.type_ref())?,
        )
    }

    fn division(&self, dividend: Value<'f>, divisor: Value<'f>, signed: bool) -> Result<()> {
        let element = divisor.type_ref().element().unwrap_or(Element::Index);
        if divisor
            .as_integer()
            .is_some_and(|divisor| divisor != 0 && divisor != -1)
            && element != Element::Bool
        {
            return Ok(());
        }
        self.assert(self.differs(divisor, 0)?, "integer division by zero")?;
        if signed {
            let tests = [
                self.differs(divisor, -1)?,
                self.differs(dividend, 1 << (element.bits() - 1))?,
            ];
            self.assert(
                self.builder.apply("arith.ori", &tests)?,
                "integer division overflows: the least value is divided by -1",
            )?;
        }
        Ok(())
    }

    fn power(&self, base: Value<'f>, exponent: Value<'f>) -> Result<()> {
        let zero = self
            .builder
            .constant(Constant::Integer(0), exponent.type_ref())?;
        let tests = [
            self.differs(base, 0)?,
            self.builder.compare_integers(Sge, exponent, zero)?,
        ];
        self.assert(
            self.builder.apply("arith.ori", &tests)?,
            "zero is raised to a negative power",
        )
    }

    fn wrap_shift(&self, amount: Value<'f>) -> Result<()> {
        let last = amount
            .type_ref()
            .element()
            .map_or(0, |element| element.bits() - 1);
        let mask = self
            .builder
            .constant(Constant::Integer(last.into()), amount.type_ref())?;
        self.builder.set_operand(
            self.op,
            1,
            self.builder.apply("arith.andi", &[amount, mask])?,
        )
    }

    /// Turns poison into some fixed value.
    fn freeze(&self) -> Result<()> {
        let result = self.op.result()?;
        let frozen = self
            .builder
            .after(self.op)
            .apply("llvm.freeze", &[result])?;
        self.builder.replace_uses(result, frozen)?;
        frozen
            .definition()
            .map_or(Ok(()), |freeze| self.builder.set_operand(freeze, 0, result))
    }

    /// A splat takes a few bytes of text but may be too large for a global.
    fn expand_splat(&self) -> Result<()> {
        let result = self.op.result()?;
        let (Some(value), Some(element), true) = (
            result.as_constant(),
            result.type_ref().element(),
            result.type_ref().is_tensor(),
        ) else {
            return Ok(());
        };
        let empty = self.builder.allocate(
            Container::Tensor,
            element,
            &self.builder.dimensions(result)?,
        )?;
        let filled = structured::assign(
            &self.builder,
            self.builder
                .constant(value, result.type_ref().element_type())?,
            empty,
        )?;
        self.builder.replace(self.op, &[filled])
    }
}

fn is_small(step: Step<bool>) -> bool {
    match step {
        Step::Constant(value) => value.abs() < 1 << 40,
        Step::Variable(_) => true,
        Step::Apply(_, left, right) => left && right,
    }
}
