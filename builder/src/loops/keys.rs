//! Turns each number into a signed integer that is less exactly if the number goes first.

use super::check_axis;
use crate::{Builder, Error, ErrorKind, Result, Value};
use opsmith_model::ScalarOp::{AndI, Bitcast, ExtSI, OrI, Select, ShrSI, SubI, XorI};
use opsmith_model::plan::IntegerPredicate::{Eq, Sgt};
use opsmith_model::{Constant, Element};

/// An order of floats or integers. Zeros of either sign are equal, and so are all NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// Whether the greatest number goes first.
    pub is_descending: bool,
    /// Whether integers have no sign.
    pub is_unsigned: bool,
    /// Whether a NaN goes before the numbers, or else after them.
    pub is_nan_first: bool,
}

impl Order {
    /// Whether `array` has elements that an order applies to: floats or integers of 8 to 64 bits.
    pub fn applies_to(array: Value) -> bool {
        let of = array.type_ref().element();
        of.is_some_and(|of| of != Element::Bool && !of.is_complex())
    }
}

/// The keys of the elements of `array`, which is put in order along `axis`.
#[derive(Clone, Copy)]
pub(super) struct Keys<'f> {
    pub array: Value<'f>,
    pub axis: usize,
    order: Order,
    source: Element,
}

impl<'f> Keys<'f> {
    pub fn new(array: Value<'f>, axis: usize, order: Order) -> Result<Self> {
        check_axis(Some(array), axis)?;
        let of = array.type_ref();
        let Some(source) = of.element().filter(|_| Order::applies_to(array)) else {
            let problem = format!("the elements of `{of}` have no order");
            return Err(Error::new(ErrorKind::Emission, problem));
        };
        Ok(Self {
            array,
            axis,
            order,
            source,
        })
    }

    /// Each key fits a signed integer of so many bytes.
    pub fn bytes(&self) -> usize {
        self.source.bytes()
    }

    pub fn element(&self) -> Element {
        signed(self.bytes().max(4))
    }

    /// The greatest value of [`element`](Self::element).
    pub fn limit(&self, f: &Builder<'f>) -> Result<Value<'f>> {
        let of = self.element();
        f.constant(Constant::Integer(of.range().1), f.element_type(of))
    }

    /// Whether a key can be the [`limit`](Self::limit).
    pub fn may_reach_limit(&self) -> bool {
        !self.source.is_float() && self.bytes() == self.element().bytes()
    }

    pub fn of(&self, f: &Builder<'f>, number: Value<'f>) -> Result<Value<'f>> {
        let (narrow, order) = (signed(self.bytes()), self.order);
        let (least, greatest) = narrow.range();
        let widen = |bits| match self.element() {
            wide if wide == narrow => Ok(bits),
            wide => f.convert(ExtSI, bits, wide),
        };
        let Some(infinity) = bits_of_infinity(self.source) else {
            let flips_sign = if order.is_unsigned { least } else { 0 };
            let flips = flips_sign ^ -i128::from(order.is_descending);
            return widen(f.apply_with(XorI, f.index_cast(number, narrow)?, flips)?);
        };
        let bits = widen(f.convert(Bitcast, number, narrow)?)?;
        let magnitude = f.apply_with(AndI, bits, greatest)?;
        let sign = f.apply_with(ShrSI, bits, 8 * self.element().bytes() as i128 - 1)?;
        let mut sides = [f.apply(XorI, &[magnitude, sign])?, sign];
        if order.is_descending {
            sides.reverse();
        }
        let constant = |value| f.constant(Constant::Integer(value), bits.type_ref());
        let is_nan = f.compare_integers(Sgt, magnitude, constant(infinity)?)?;
        let nan = (infinity + 1) * if order.is_nan_first { -1 } else { 1 };
        f.apply(Select, &[is_nan, constant(nan)?, f.apply(SubI, &sides)?])
    }
}

/// Whether the left of two keys goes first. If they are equal, `wins_tie` decides.
pub(super) fn precedes<'f>(
    f: &Builder<'f>,
    [left, right]: [Value<'f>; 2],
    wins_tie: Value<'f>,
) -> Result<Value<'f>> {
    let is_tied = f.apply(AndI, &[f.compare_integers(Eq, left, right)?, wins_tie])?;
    f.apply(OrI, &[f.compare_integers(Sgt, right, left)?, is_tied])
}

fn signed(bytes: usize) -> Element {
    match bytes {
        1 => Element::I8,
        2 => Element::I16,
        4 => Element::I32,
        _ => Element::I64,
    }
}

fn bits_of_infinity(of: Element) -> Option<i128> {
    Some(match of {
        Element::F16 => 0x7c00,
        Element::BF16 => 0x7f80,
        Element::F32 => f32::INFINITY.to_bits().into(),
        Element::F64 => f64::INFINITY.to_bits().into(),
        _ => return None,
    })
}
