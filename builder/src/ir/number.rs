//! An integer or a float of any type, with the arithmetic of that type.

use super::{Attribute, TypeRef};
use mlir_sys::*;
use opsmith_model::{Constant, Step};
use std::cmp::Ordering;

#[derive(Default)]
#[repr(C)]
struct Format {
    has_zero: bool,
    has_sign: bool,
    has_infinity: bool,
    has_nan: bool,
}

// These are in number.cpp.
unsafe extern "C" {
    fn opsmithNumberFromWords(of: MlirType, bits: u32, low: u64, high: u64) -> MlirAttribute;
    fn opsmithNumberToWords(number: MlirAttribute, signed: bool, words: &mut [u64; 2]) -> u32;
    fn opsmithNumberResize(
        number: MlirAttribute,
        to: MlirType,
        bits: u32,
        signed: bool,
    ) -> MlirAttribute;
    fn opsmithNumberIntegerStep(
        step: Step,
        left: MlirAttribute,
        right: MlirAttribute,
    ) -> MlirAttribute;
    fn opsmithNumberFloatStep(
        step: Step,
        left: MlirAttribute,
        right: MlirAttribute,
    ) -> MlirAttribute;
    fn opsmithNumberIsLess(left: MlirAttribute, right: MlirAttribute, signed: bool) -> bool;
    fn opsmithNumberCompareFloats(left: MlirAttribute, right: MlirAttribute) -> i32;
    fn opsmithNumberRound(number: MlirAttribute, to: MlirType, loses: &mut bool) -> MlirAttribute;
    fn opsmithNumberFormat(of: MlirType, format: &mut Format);
}

/// An integer of any width or a float of any format, with its type. Integers wrap, and floats round
/// to nearest after each step.
///
/// A step that has no answer gives an *undefined* number, and so does each step after it. Examples are a
/// division of integers by zero, a shift by the width or more, and a sum of different types. A rule that
/// builds a constant of such a number declines.
#[derive(Clone, Copy)]
pub struct Number<'f>(Option<Attribute<'f>>);

impl<'f> TypeRef<'f> {
    /// The width of its elements, if they are floats of any format.
    pub fn float_bits(self) -> Option<u32> {
        let raw = self.element_type().raw;
        // SAFETY: The type is live, and the accessor follows the test for its kind.
        unsafe { mlirTypeIsAFloat(raw).then(|| mlirFloatTypeGetWidth(raw)) }
    }

    /// [`integer_bits`](Self::integer_bits), but for `i0`, which has no arithmetic.
    fn some_bits(self) -> Option<u32> {
        self.integer_bits().filter(|&bits| bits > 0)
    }

    fn double(self) -> Self {
        // SAFETY: The type is live, and so is its context.
        Self::wrap(unsafe { mlirF64TypeGet(mlirTypeGetContext(self.raw)) })
    }
}

impl<'f> Attribute<'f> {
    /// The value of an integer, `bool` or float attribute of any type, or of each element of a splat.
    pub fn as_number(self) -> Option<Number<'f>> {
        let raw = self.raw;
        // SAFETY: The attribute is live, and each accessor follows the test for its kind.
        unsafe {
            if mlirAttributeIsAInteger(raw) || mlirAttributeIsAFloat(raw) {
                let of = TypeRef::wrap(mlirAttributeGetType(raw));
                return of
                    .some_bits()
                    .or(of.float_bits())
                    .map(|_| Number(Some(self)));
            }
            let is_splat = (mlirAttributeIsADenseIntElements(raw)
                || mlirAttributeIsADenseFPElements(raw))
                && mlirDenseElementsAttrIsSplat(raw)
                && mlirElementsAttrGetNumElements(raw) > 0;
            is_splat
                .then(|| Self::wrap(mlirDenseElementsAttrGetSplatValue(raw)))?
                .as_number()
        }
    }
}

impl<'f> Number<'f> {
    pub(crate) const UNDEFINED: Self = Self(None);

    /// `value` as an element of `of`. An integer wraps, and a float rounds to nearest. It is undefined
    /// if `of` has no such kind of number, such as a float for `i8`, or infinity for `f4E2M1FN`.
    pub fn new(value: Constant, of: TypeRef<'f>) -> Self {
        let of = of.element_type();
        match (value, of.some_bits()) {
            (Constant::Integer(whole), Some(bits)) => {
                let (low, high) = (whole as u64, (whole >> 64) as u64);
                // SAFETY: The type is live, and is an integer of that width.
                Self::wrap(unsafe { opsmithNumberFromWords(of.raw, bits, low, high) })
            }
            // Rounding twice could give another float than rounding once.
            (Constant::Integer(whole), None)
                if whole as f64 as i128 != whole && of != of.double() =>
            {
                Self::UNDEFINED
            }
            (Constant::Integer(whole), None) => Self::new(Constant::Float(whole as f64), of),
            (Constant::Float(float), _) => {
                // SAFETY: The type is a live `f64`.
                let raw = unsafe {
                    mlirFloatAttrDoubleGet(mlirTypeGetContext(of.raw), of.double().raw, float)
                };
                Self::wrap(raw).round(of)
            }
        }
    }

    /// `raw` is null, or a live float, or a live integer of one bit or more.
    fn wrap(raw: MlirAttribute) -> Self {
        Self(Attribute::optional(raw))
    }

    /// Its type, unless it is undefined.
    pub fn type_ref(self) -> Option<TypeRef<'f>> {
        // SAFETY: The attribute is live, and a number has a type.
        Some(TypeRef::wrap(unsafe { mlirAttributeGetType(self.0?.raw) }))
    }

    fn integer(self) -> Option<MlirAttribute> {
        self.type_ref()?.integer_bits().and(Some(self.0?.raw))
    }

    fn float(self) -> Option<MlirAttribute> {
        self.type_ref()?.float_bits().and(Some(self.0?.raw))
    }

    /// It as an attribute of the type `of`: its own, or a static vector or tensor that repeats it.
    pub fn to_attribute(self, of: TypeRef<'f>) -> Option<Attribute<'f>> {
        let number = self
            .0
            .filter(|_| self.type_ref() == Some(of.element_type()))?;
        if of == of.element_type() {
            return Some(number);
        }
        let is_static = (of.is_tensor() || of.is_vector()) && of.sizes().is_some();
        // SAFETY: Both are live, and the type is a static one with elements of the number's type.
        is_static
            .then(|| Attribute::wrap(unsafe { mlirDenseElementsAttrSplatGet(of.raw, number.raw) }))
    }

    /// An integer read with the given sign, if that fits an `i128`.
    pub(crate) fn whole(self, signed: bool) -> Option<i128> {
        let mut words = [0; 2];
        // SAFETY: It is a live integer.
        let needed = unsafe { opsmithNumberToWords(self.integer()?, signed, &mut words) };
        (needed <= i128::BITS).then_some(i128::from(words[1]) << 64 | i128::from(words[0]))
    }

    /// An integer read as signed, if that fits an `i128`.
    pub fn as_signed(self) -> Option<i128> {
        self.whole(true)
    }

    /// An integer read as unsigned, if that fits a `u128`.
    pub fn as_unsigned(self) -> Option<u128> {
        let mut words = [0; 2];
        // SAFETY: It is a live integer.
        let needed = unsafe { opsmithNumberToWords(self.integer()?, false, &mut words) };
        (needed <= u128::BITS + 1).then_some(u128::from(words[1]) << 64 | u128::from(words[0]))
    }

    /// A float, if an `f64` holds it exactly.
    pub fn as_float(self) -> Option<f64> {
        let (float, double, mut loses) = (self.float()?, self.type_ref()?.double(), false);
        // SAFETY: It is a live float, and `f64` has every kind of value.
        let value = unsafe {
            mlirFloatAttrGetValueDouble(opsmithNumberRound(float, double.raw, &mut loses))
        };
        (!loses || value.is_nan()).then_some(value)
    }

    /// An integer as an element of `of`: cut short, or extended with the given sign.
    #[must_use]
    pub fn resize(self, of: TypeRef<'f>, signed: bool) -> Self {
        let (Some(integer), Some(bits)) = (self.integer(), of.some_bits()) else {
            return Self::UNDEFINED;
        };
        // SAFETY: It is a live integer, and the type is one of that width.
        Self::wrap(unsafe { opsmithNumberResize(integer, of.element_type().raw, bits, signed) })
    }

    /// A float rounded to the nearest element of `of`.
    #[must_use]
    pub fn round(self, of: TypeRef<'f>) -> Self {
        let (Some(float), Some(_)) = (self.float(), of.float_bits()) else {
            return Self::UNDEFINED;
        };
        if self.type_ref() == Some(of.element_type()) {
            return self;
        }
        let (of, mut format) = (of.element_type(), Format::default());
        // SAFETY: The type is a live float.
        unsafe { opsmithNumberFormat(of.raw, &mut format) };
        // SAFETY: It is a live float, and `f64` has every kind of value.
        let near = unsafe {
            mlirFloatAttrGetValueDouble(opsmithNumberRound(float, of.double().raw, &mut false))
        };
        let is_held = match near {
            _ if near.is_nan() => format.has_nan,
            _ if near.is_infinite() && !format.has_infinity => false,
            _ => (format.has_zero || near != 0.0) && (format.has_sign || near > 0.0),
        };
        if !is_held {
            return Self::UNDEFINED;
        }
        // SAFETY: Both are live floats, and the format has this kind of value.
        Self::wrap(unsafe { opsmithNumberRound(float, of.raw, &mut false) })
    }

    pub(crate) fn step(self, step: Step, other: Self) -> Self {
        self.try_step(step, other).unwrap_or(Self::UNDEFINED)
    }

    fn try_step(self, step: Step, other: Self) -> Option<Self> {
        let of = self.type_ref().filter(|&of| other.type_ref() == Some(of))?;
        if let Some(bits) = of.integer_bits() {
            let is_defined = match step {
                Step::Shl | Step::ShrS | Step::ShrU => other.as_unsigned()? < bits.into(),
                Step::DivS | Step::DivU | Step::RemS | Step::RemU => other.as_unsigned() != Some(0),
                _ => true,
            };
            let (left, right) = (self.integer().filter(|_| is_defined)?, other.integer()?);
            // SAFETY: Both are live integers of one type, and no divisor is zero.
            return Some(Self::wrap(unsafe {
                opsmithNumberIntegerStep(step, left, right)
            }));
        }
        // LLVM cannot make a NaN or a sign that a small format lacks. An `f64` has over twice the
        // digits, so rounding its result gives the same as rounding once.
        let wide = if of.float_bits()? <= 8 {
            of.double()
        } else {
            of
        };
        let (left, right) = (self.round(wide).float()?, other.round(wide).float()?);
        // SAFETY: Both are live floats of one type, which has every kind of value.
        Some(Self::wrap(unsafe { opsmithNumberFloatStep(step, left, right) }).round(of))
    }

    fn compare_integers(self, other: Self, signed: bool) -> Option<Ordering> {
        let (left, right) = (self.integer()?, other.integer()?);
        // SAFETY: Both are live integers of one type.
        let is_less = |left, right| unsafe { opsmithNumberIsLess(left, right, signed) };
        (self.type_ref() == other.type_ref())
            .then(|| is_less(right, left).cmp(&is_less(left, right)))
    }

    /// The order of two integers of one type, read as signed.
    pub fn compare_signed(self, other: Self) -> Option<Ordering> {
        self.compare_integers(other, true)
    }

    /// The order of two integers of one type, read as unsigned.
    pub fn compare_unsigned(self, other: Self) -> Option<Ordering> {
        self.compare_integers(other, false)
    }

    /// The order of two floats of one type, unless either is NaN.
    pub fn compare_floats(self, other: Self) -> Option<Ordering> {
        let left = self
            .float()
            .filter(|_| self.type_ref() == other.type_ref())?;
        // SAFETY: Both are live floats of one type.
        let order = unsafe { opsmithNumberCompareFloats(left, other.float()?) };
        [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .get(order as usize)
            .copied()
    }
}

/// Numbers are equal if they have the same type and the same bits. An undefined one equals nothing.
impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_some() && self.0 == other.0
    }
}

impl std::fmt::Display for Number<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            Some(number) => number.fmt(formatter),
            None => formatter.write_str("undefined"),
        }
    }
}

impl std::fmt::Debug for Number<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}
