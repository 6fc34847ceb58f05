//! Runs the ops of `tensor` and `linalg`, one element at a time.

use super::{Array, Kind, Machine, meaningless, unsupported};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::logic::{Sign, Term};
use opsmith_builder::model::meaning::Scalar;
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::{Access, Generic, Op, Result};
use opsmith_transforms::stock::slices::{Amount, Slice, amounts, padding};
use std::rc::Rc;

fn signed(position: &[usize]) -> impl Iterator<Item = i128> {
    position.iter().map(|&index| index as i128)
}

fn size(number: i128) -> Result<usize> {
    usize::try_from(number).or_else(|_| unsupported("a size is negative"))
}

impl<'l, 'f> Machine<'l, 'f> {
    pub(super) fn tensor(&mut self, op: Op<'f>) -> Result<Array<'l>> {
        let (operands, of) = (self.operands(op)?, op.result()?.type_ref());
        let (kind, logic) = (Kind::of(of)?, self.logic);
        let shape = |dynamic: &[Array<'l>]| {
            let mut dynamic = dynamic.iter();
            let mut next = || dynamic.next().map_or(Ok(0), |it| size(it.known()?));
            of.shape()
                .into_iter()
                .map(|known| known.map_or_else(&mut next, Ok))
                .collect::<Result<Vec<_>>>()
        };
        let indices = |from: usize| Vec::from_iter(operands[from..].iter().map(Array::only));
        let result = match &op.name()["tensor.".len()..] {
            "empty" => {
                let element = self.poison(op, kind, "has no contents");
                Array::new(&shape(&operands)?, |_| Ok(element))?
            }
            "splat" => Array::new(&shape(&operands[1..])?, |_| Ok(operands[0].only()))?,
            "generate" => Array::new(&shape(&operands)?, |position| self.generated(op, position))?,
            "from_elements" => Array {
                shape: shape(&[])?,
                elements: Rc::new(indices(0)),
            },
            "bitcast" => self.elementwise(op, ScalarOp::Bitcast)?.remove(0),
            "rank" => Array::index(logic, operands[0].shape.len()),
            "dim" => match operands[0].shape.get(size(operands[1].known()?)?) {
                Some(&extent) => Array::index(logic, extent),
                None => return unsupported("`tensor.dim` asks for a dimension that is not there"),
            },
            "extract" => Array::scalar(self.load(op, &operands[0], &indices(1), kind)?),
            "insert" => self.store(op, operands[1].clone(), &indices(2), operands[0].only())?,
            "extract_slice" | "insert_slice" => self.slice(op, &operands, kind)?,
            "pad" => self.pad(op, &operands[0])?,
            "concat" => concatenation(op, &operands)?,
            "cast" | "collapse_shape" | "expand_shape" | "reshape" => {
                self.reshape(op, &operands)?
            }
            _ => return meaningless(op),
        };
        self.spend(result.elements.len() / 16)?;
        Ok(result)
    }

    fn amount(&self, amount: Amount<'f>) -> Result<Array<'l>> {
        match amount {
            Amount::Static(number) => Ok(Array::scalar(Scalar::new(
                self.logic.integer(number.into(), usize::BITS),
            ))),
            Amount::Dynamic(value) => self.get(value),
        }
    }

    fn sizes(&self, amounts: &[Amount<'f>]) -> Result<Vec<usize>> {
        amounts
            .iter()
            .map(|&it| size(self.amount(it)?.known()?))
            .collect()
    }

    fn generated(&mut self, op: Op<'f>, position: &[usize]) -> Result<Scalar<'l>> {
        let Some(body) = op.body(0) else {
            return meaningless(op);
        };
        let indices = position
            .iter()
            .map(|&index| Array::index(self.logic, index))
            .collect();
        Ok(self.region(body, indices)?[0].only())
    }

    /// Each element that `indices` may name, with whether they do.
    fn places(
        &mut self,
        op: Op,
        array: &Array<'l>,
        indices: &[Scalar<'l>],
    ) -> Result<Vec<(usize, Term<'l>)>> {
        let is_outside = |(index, &size): (&Scalar<'l>, &usize)| {
            index.poison
                | !index
                    .value
                    .less(index.value.like(size as i128), Sign::Unsigned)
        };
        self.fault(
            op,
            "is out of range",
            self.logic
                .any(indices.iter().zip(&array.shape).map(is_outside)),
        );
        if let Some(position) = indices
            .iter()
            .map(|it| it.value.as_signed())
            .collect::<Option<Vec<_>>>()
        {
            return Ok(Vec::from_iter(
                array
                    .offset(position)
                    .map(|offset| (offset, self.logic.truth(true))),
            ));
        }
        self.spend(array.elements.len())?;
        let names = |position: Vec<usize>| {
            self.logic.all(
                indices
                    .iter()
                    .zip(signed(&position))
                    .map(|(index, at)| index.value.is(at)),
            )
        };
        Ok(Array::positions(&array.shape)?
            .map(names)
            .enumerate()
            .collect())
    }

    fn load(
        &mut self,
        op: Op,
        array: &Array<'l>,
        indices: &[Scalar<'l>],
        kind: Kind,
    ) -> Result<Scalar<'l>> {
        let mut places = self.places(op, array, indices)?;
        let last = places.pop().map_or(kind.poison(self.logic), |(offset, _)| {
            array.elements[offset]
        });
        Ok(places.into_iter().fold(last, |other, (offset, test)| {
            array.elements[offset].or_else(test, other)
        }))
    }

    fn store(
        &mut self,
        op: Op,
        mut array: Array<'l>,
        indices: &[Scalar<'l>],
        element: Scalar<'l>,
    ) -> Result<Array<'l>> {
        for (offset, test) in self.places(op, &array, indices)? {
            let old = &mut Rc::make_mut(&mut array.elements)[offset];
            *old = element.or_else(test, *old);
        }
        Ok(array)
    }

    fn slice(&mut self, op: Op<'f>, operands: &[Array<'l>], kind: Kind) -> Result<Array<'l>> {
        let Some(slice) = Slice::read(op) else {
            return meaningless(op);
        };
        let (sizes, mut whole) = (self.sizes(&slice.sizes)?, self.get(slice.whole)?);
        let line = |(&offset, &step)| Ok([self.amount(offset)?.only(), self.amount(step)?.only()]);
        let lines = slice
            .offsets
            .iter()
            .zip(&slice.steps)
            .map(line)
            .collect::<Result<Vec<_>>>()?;
        let indices = |position: &[usize]| {
            let index = |([offset, step], at): (&[Scalar<'l>; 2], i128)| Scalar {
                poison: offset.poison | step.poison,
                ..Scalar::new(offset.value + step.value * step.value.like(at))
            };
            Vec::from_iter(lines.iter().zip(signed(position)).map(index))
        };
        if op.name() == "tensor.extract_slice" {
            let part = Array::new(&sizes, |position| {
                self.load(op, &whole, &indices(position), kind)
            })?;
            let shape = slice
                .kept_axes(op.result()?)
                .into_iter()
                .map(|axis| sizes[axis])
                .collect();
            return Ok(Array { shape, ..part });
        } else if Array::positions(&sizes)?.count() != operands[0].elements.len() {
            return unsupported("`tensor.insert_slice` has a part of other sizes than its slice");
        }
        for (position, &element) in Array::positions(&sizes)?.zip(operands[0].elements.iter()) {
            whole = self.store(op, whole, &indices(&position), element)?;
        }
        Ok(whole)
    }

    fn pad(&mut self, op: Op<'f>, source: &Array<'l>) -> Result<Array<'l>> {
        let known = |amounts: Vec<Amount<'f>>| {
            amounts
                .into_iter()
                .map(|it| self.amount(it)?.known())
                .collect::<Result<Vec<_>>>()
        };
        let [low, high] = padding(op).map(known);
        let (low, high) = (low?, high?);
        let shape =
            (0..low.len()).map(|axis| size(low[axis] + source.shape[axis] as i128 + high[axis]));
        Array::new(&shape.collect::<Result<Vec<_>>>()?, |position| match source
            .offset(signed(position).zip(&low).map(|(index, low)| index - low))
        {
            Some(offset) => Ok(source.elements[offset]),
            None => self.generated(op, position),
        })
    }

    fn reshape(&mut self, op: Op<'f>, operands: &[Array<'l>]) -> Result<Array<'l>> {
        let (source, declared) = (&operands[0], op.result()?.shape());
        let shape = match op.name() {
            "tensor.cast" => source.shape.clone(),
            "tensor.expand_shape" => self.sizes(&amounts(op, 1, ["static_output_shape"])[0])?,
            "tensor.reshape" => operands[1]
                .elements
                .iter()
                .map(|&it| size(Array::scalar(it).known()?))
                .collect::<Result<_>>()?,
            _ => {
                let groups = opsmith_transforms::stock::shapes::reassociation(op);
                if groups
                    .iter()
                    .flatten()
                    .any(|&axis| axis >= source.shape.len())
                {
                    return unsupported(format!("`{}` has sizes that do not fit", op.name()));
                }
                groups
                    .iter()
                    .map(|group| group.iter().map(|&axis| source.shape[axis]).product())
                    .collect()
            }
        };
        let fits = declared
            .iter()
            .zip(&shape)
            .all(|(declared, &size)| declared.is_none_or(|it| it == size));
        let has_rank = op.result()?.type_ref().is_unranked() || declared.len() == shape.len();
        if !fits || !has_rank || Array::positions(&shape)?.count() != source.elements.len() {
            return unsupported(format!("`{}` has sizes that do not fit", op.name()));
        }
        Ok(Array {
            shape,
            elements: source.elements.clone(),
        })
    }

    /// The points run in the order of the loops.
    pub(super) fn structured(&mut self, generic: &Generic<'f>) -> Result<Vec<Array<'l>>> {
        let mut arrays = self.operands(generic.op)?;
        let mut extents = Vec::new();
        for index in 0..generic.reduces.len() {
            let sizes = generic
                .extent_sources(index)
                .map(|(value, axis)| Ok(self.get(value)?.shape[axis]));
            match &sizes.collect::<Result<Vec<_>>>()?[..] {
                [first, others @ ..] if others.iter().all(|it| it == first) => extents.push(*first),
                _ => {
                    return unsupported(format!(
                        "`{}` has sizes that do not fit",
                        generic.op.name()
                    ));
                }
            }
        }
        let outer = std::mem::take(&mut self.point);
        for point in Array::positions(&extents)? {
            let loop_index = |variable| {
                if let Variable::Index(index) = variable {
                    Some(point[index] as i128)
                } else {
                    None
                }
            };
            let offset = |(access, array): (&Access, &Array)| {
                array.offset(
                    access
                        .subscripts
                        .iter()
                        .map(|it| it.evaluate(loop_index).unwrap_or(-1)),
                )
            };
            let Some(offsets) = generic
                .accesses()
                .zip(&arrays)
                .map(offset)
                .collect::<Option<Vec<_>>>()
            else {
                self.fault(generic.op, "is out of range", self.logic.truth(true));
                break;
            };
            let elements = arrays
                .iter()
                .zip(&offsets)
                .map(|(array, &offset)| Array::scalar(array.elements[offset]))
                .collect();
            self.point = point;
            let written = arrays.iter_mut().zip(offsets).skip(generic.inputs.len());
            for ((array, offset), next) in written.zip(self.region(generic.body, elements)?) {
                Rc::make_mut(&mut array.elements)[offset] = next.only();
            }
        }
        self.point = outer;
        Ok(arrays.split_off(generic.inputs.len()))
    }
}

fn concatenation<'l>(op: Op, parts: &[Array<'l>]) -> Result<Array<'l>> {
    let (axis, mut shape) = (
        op.property::<usize>("dim").unwrap_or(0),
        parts[0].shape.clone(),
    );
    shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
    Array::new(&shape, |position| {
        let mut position = Vec::from_iter(signed(position));
        for part in parts {
            if let Some(offset) = part.offset(position.iter().copied()) {
                return Ok(part.elements[offset]);
            }
            position[axis] -= part.shape[axis] as i128;
        }
        unsupported("`tensor.concat` has sizes that do not fit")
    })
}
