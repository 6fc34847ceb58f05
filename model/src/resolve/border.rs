//! Some reads may leave their tensor. Each says what it gives there: a value of its own, or an element
//! from inside.

use super::Resolver;
use crate::declaration::{Border, Expression};
use crate::error::Result;
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Constant, Element, Function};

/// A subscript that is not proved to stay in its dimension.
struct Stray {
    axis: usize,
    position: NodeId,
    size: Quantity,
    may_be_negative: bool,
    may_pass_end: bool,
}

impl Resolver<'_> {
    /// `tensor.get([subscripts])`, with `.unwrap_or(padding)` or `.unwrap()`.
    pub(super) fn get(
        &mut self,
        tensor: &Expression,
        subscripts: &[Expression],
        padding: Option<&Expression>,
    ) -> Result<NodeId> {
        let (mut read, strays) = self.stray_read(tensor, subscripts)?;
        let Some(expression) = padding else {
            return Ok(self.read_node(read));
        };
        let inside = self.inside(&strays);
        read.guard = Guard::Branch;
        let (element, padding) = (self.read_node(read), self.value(expression)?);
        let of = self.type_of(element);
        self.types
            .unify(of, self.type_of(padding), expression.origin)?;
        Ok(self.node(NodeKind::If(inside, element, padding), of))
    }

    /// `tensor.clamped([subscripts])` and its kin.
    pub(super) fn beyond(
        &mut self,
        border: Border,
        tensor: &Expression,
        subscripts: &[Expression],
    ) -> Result<NodeId> {
        let (mut read, strays) = self.stray_read(tensor, subscripts)?;
        for stray in strays {
            let (axis, written) = (stray.axis, (stray.position, stray.size.clone()));
            let position = self.bring_inside(border, stray);
            self.unbordered.insert(position, written);
            read.subscripts[axis] = Subscript::Computed(position);
        }
        read.guard = Guard::Border;
        Ok(self.read_node(read))
    }

    fn bring_inside(&mut self, border: Border, stray: Stray) -> NodeId {
        use Function::{Add, Max, Min, RemEuclid, Sub};
        let (position, zero, one) = (
            stray.position,
            self.quantity(0.into()),
            self.quantity(1.into()),
        );
        let last = self.quantity(stray.size.clone() - 1.into());
        // As plain arithmetic, a remainder is not mistaken for an affine subscript with a size for a divisor.
        let remainder = |resolver: &mut Self, period| {
            let period = resolver.compute(Max, &[period, one]);
            let kind = NodeKind::Apply(Operator::Fixed(RemEuclid), vec![position, period]);
            resolver.typed(kind, Element::Index)
        };
        let outside = match border {
            Border::Clamped => {
                let raised = self.compute(Max, &[position, zero]);
                return if stray.may_pass_end {
                    self.compute(Min, &[raised, last])
                } else {
                    raised
                };
            }
            Border::Wrapped => {
                let size = self.quantity(stray.size.clone());
                remainder(self, size)
            }
            Border::Mirrored => {
                let period = self.compute(Add, &[last, last]);
                let forwards = remainder(self, period);
                let backwards = self.compute(Sub, &[period, forwards]);
                self.compute(Min, &[forwards, backwards])
            }
        };
        let inside = self.inside(&[stray]);
        self.typed(NodeKind::If(inside, position, outside), Element::Index)
    }

    /// A read in which each subscript that may be out of range is computed.
    fn stray_read(
        &mut self,
        tensor: &Expression,
        subscripts: &[Expression],
    ) -> Result<(Read, Vec<Stray>)> {
        let binding = self.tensor_binding(tensor)?;
        let mut read = self.access(binding, tensor, subscripts)?;
        let (shape, mut strays) = (self.formula.tensors[read.tensor].shape.clone(), Vec::new());
        for (axis, dimension) in shape.into_iter().enumerate() {
            let Dimension::Size(size) = dimension else {
                continue;
            };
            let (position, above, below) = match read.subscripts[axis].clone() {
                Subscript::Computed(node) => (node, false, false),
                Subscript::Batch(_) => continue,
                Subscript::Affine(quantity) => {
                    let (low, high) = quantity.bounds(|index| self.extent(index));
                    let is_sound = quantity
                        .divisors()
                        .iter()
                        .all(|divisor| divisor.as_constant() > Some(0));
                    let above = is_sound && low.is_never_negative();
                    let below = is_sound && (high + 1.into()).is_at_most(&size);
                    if above && below {
                        continue;
                    }
                    self.lenders.push((quantity.clone(), size.clone()));
                    (self.quantity(quantity), above, below)
                }
            };
            read.subscripts[axis] = Subscript::Computed(position);
            strays.push(Stray {
                axis,
                position,
                size,
                may_be_negative: !above,
                may_pass_end: !below,
            });
        }
        Ok((read, strays))
    }

    /// Whether all of `strays` are in range.
    fn inside(&mut self, strays: &[Stray]) -> NodeId {
        let mut inside = self.typed(NodeKind::Literal(Constant::Integer(1)), Element::Bool);
        for stray in strays {
            let tests = [
                (stray.may_be_negative, Function::Ge, 0.into()),
                (stray.may_pass_end, Function::Lt, stray.size.clone()),
            ];
            for (is_needed, comparison, limit) in tests {
                if is_needed {
                    let limit = self.quantity(limit);
                    let test = self.compute(comparison, &[stray.position, limit]);
                    inside = self.compute(Function::And, &[inside, test]);
                }
            }
        }
        inside
    }
}
