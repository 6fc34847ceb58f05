//! Number types of any signedness, and the attributes that list such numbers.

use super::{Attribute, Builder, Dense, TypeRef, rounded};
use crate::{Error, Result};
use half::{bf16, f16};
use mlir_sys::*;
use opsmith_model::{Constant, Element};

/// What a uniform type of the `quant` dialect holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization<'f> {
    /// The integer type that it is stored as.
    pub storage: TypeRef<'f>,
    /// The values that can be stored.
    pub range: std::ops::RangeInclusive<i64>,
    /// The dimension along which the scales vary, unless one serves the whole tensor.
    pub axis: Option<usize>,
    /// Its scales.
    pub scales: Vec<f64>,
    /// The zero point of each scale.
    pub zero_points: Vec<i64>,
}

impl<'f> TypeRef<'f> {
    /// Whether its elements are integers such as `si32`, or such as `ui32`. `i32` is neither.
    pub fn is_signed(self) -> Option<bool> {
        let raw = self.element_type().raw;
        // SAFETY: The type is live, and each accessor follows the test for its kind.
        unsafe {
            (mlirTypeIsAInteger(raw) && !mlirIntegerTypeIsSignless(raw))
                .then(|| mlirIntegerTypeIsSigned(raw))
        }
    }

    /// Its [`element`](Self::element) if that is real, and also if it is an integer with a sign.
    pub fn number(self) -> Option<Element> {
        let Some(signed) = self.is_signed() else {
            return self.element().filter(|element| !element.is_complex());
        };
        let bits = self.integer_bits()?;
        // Integers come first.
        let found = Element::all().find(|element| element.bits() == bits)?;
        (!found.is_complex()).then(|| found.with_sign(signed))
    }

    /// Whether its elements are of any quantised type.
    pub fn is_quantized(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsAQuantizedType(self.element_type().raw) }
    }

    /// The parameters of its elements, if they are quantised for the whole tensor or along one axis.
    pub fn quantization(self) -> Option<Quantization<'f>> {
        let raw = self.element_type().raw;
        // SAFETY: The type is live, each accessor follows the test for its kind, and each position
        // is below the count.
        unsafe {
            let (axis, (scales, zero_points)) = if mlirTypeIsAUniformQuantizedType(raw) {
                let scale = mlirUniformQuantizedTypeGetScale(raw);
                let zero_point = mlirUniformQuantizedTypeGetZeroPoint(raw);
                (None, (vec![scale], vec![zero_point]))
            } else if mlirTypeIsAUniformQuantizedPerAxisType(raw) {
                let axis = mlirUniformQuantizedPerAxisTypeGetQuantizedDimension(raw);
                let pairs = (0..mlirUniformQuantizedPerAxisTypeGetNumDims(raw)).map(|position| {
                    (
                        mlirUniformQuantizedPerAxisTypeGetScale(raw, position),
                        mlirUniformQuantizedPerAxisTypeGetZeroPoint(raw, position),
                    )
                });
                (Some(axis.try_into().ok()?), pairs.unzip())
            } else {
                return None;
            };
            Some(Quantization {
                storage: Self::wrap(mlirQuantizedTypeGetStorageType(raw)),
                range: mlirQuantizedTypeGetStorageTypeMin(raw)
                    ..=mlirQuantizedTypeGetStorageTypeMax(raw),
                axis,
                scales,
                zero_points,
            })
        }
    }
}

impl<'f> Attribute<'f> {
    /// The tensor type of a `dense<..>`, a resource or any other attribute with elements.
    pub fn tensor_type(self) -> Option<TypeRef<'f>> {
        // SAFETY: The attribute is live, and one with elements has a type.
        unsafe { mlirAttributeIsAElements(self.raw).then(|| mlirAttributeGetType(self.raw)) }
            .map(TypeRef::wrap)
            .filter(|of| of.is_tensor())
    }

    fn is_listed(self) -> bool {
        // SAFETY: The attribute is live.
        unsafe {
            mlirAttributeIsADenseIntElements(self.raw) || mlirAttributeIsADenseFPElements(self.raw)
        }
    }

    /// The numbers of a `dense<..>` tensor whose type has a [`number`](TypeRef::number).
    pub fn as_dense(self) -> Option<Dense> {
        let of = self.tensor_type().filter(|_| self.is_listed())?;
        let (shape, element) = (of.sizes()?, of.number()?);
        if let Some(number) = self.as_constant() {
            return Some(Dense::splat(&shape, number));
        }
        let count = Dense::count(&shape)?;
        if count == 0 {
            return Dense::new(&shape, Vec::new());
        }
        // SAFETY: The attribute is live, and it is no splat, so it holds `count` elements. All but
        // single bits take their whole bytes, and the context owns those.
        let numbers = unsafe {
            if element == Element::Bool {
                let bit = |position| mlirDenseElementsAttrGetBoolValue(self.raw, position as isize);
                (0..count)
                    .map(|position| Constant::Integer(bit(position).into()))
                    .collect()
            } else {
                let start = mlirDenseElementsAttrGetRawData(self.raw).cast::<u8>();
                std::slice::from_raw_parts(start, count * element.bytes())
                    .chunks_exact(element.bytes())
                    .map(|bytes| decode(bytes, element))
                    .collect()
            }
        };
        Dense::new(&shape, numbers)
    }

    /// A `dense<..>` with the same elements in the tensor type `of`, if they fit it. A splat fits
    /// any shape. No element is read, so they may have any type.
    pub fn reshaped(self, of: TypeRef<'f>) -> Option<Self> {
        let own = self.tensor_type().filter(|_| self.is_listed())?;
        if !of.is_tensor() || own.element_type() != of.element_type() {
            return None;
        }
        let (count, wanted) = (Dense::count(&own.sizes()?)?, Dense::count(&of.sizes()?)?);
        // SAFETY: Both are live, and the type is static with the same type of element. It has as
        // many, or there is one to repeat.
        unsafe {
            Some(Self::wrap(if count == wanted {
                mlirDenseElementsAttrReshapeGet(self.raw, of.raw)
            } else if count > 0 && mlirDenseElementsAttrIsSplat(self.raw) {
                mlirDenseElementsAttrSplatGet(of.raw, mlirDenseElementsAttrGetSplatValue(self.raw))
            } else {
                return None;
            }))
        }
    }
}

fn decode(bytes: &[u8], element: Element) -> Constant {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    let bits = u64::from_le_bytes(word);
    Constant::Float(match element {
        Element::F16 => f16::from_bits(bits as u16).into(),
        Element::BF16 => bf16::from_bits(bits as u16).into(),
        Element::F32 => f32::from_bits(bits as u32).into(),
        Element::F64 => f64::from_bits(bits),
        _ => return Constant::of(bits.into(), element),
    })
}

fn encode(number: Constant, element: Element) -> u64 {
    match (rounded(number, element), element) {
        (Constant::Integer(whole), _) => whole as u64,
        (Constant::Float(float), Element::F16) => f16::from_f64(float).to_bits().into(),
        (Constant::Float(float), Element::BF16) => bf16::from_f64(float).to_bits().into(),
        (Constant::Float(float), Element::F32) => (float as f32).to_bits().into(),
        (Constant::Float(float), _) => float.to_bits(),
    }
}

impl<'f> Builder<'f> {
    /// `dense` as a `dense<..>` of the tensor type `of`. Each number is [`rounded`] to that type.
    ///
    /// # Errors
    ///
    /// If `of` has another shape, or its elements are no numbers.
    pub fn dense_attribute(&self, dense: &Dense, of: TypeRef<'f>) -> Result<Attribute<'f>> {
        let misfit = || Error::ir(format!("`{of}` cannot hold {:?} numbers", dense.shape()));
        let fits = of.is_tensor() && of.sizes().is_some_and(|sizes| sizes == dense.shape());
        let element = of.number().filter(|_| fits).ok_or_else(misfit)?;
        if let Some(number) = dense.as_splat() {
            return self.number_attribute(rounded(number, element), of);
        }
        let words = dense.numbers().iter().map(|&each| encode(each, element));
        if element != Element::Bool {
            let bytes = |word: u64| word.to_le_bytes().into_iter().take(element.bytes());
            let bytes: Vec<_> = words.flat_map(bytes).collect();
            return self.bytes_attribute(&bytes, of).ok_or_else(misfit);
        }
        let bits: Vec<_> = words.map(|word| word as i32).collect();
        // SAFETY: The type is live and static, there is one item for each element, and MLIR copies them.
        let raw =
            unsafe { mlirDenseElementsAttrBoolGet(of.raw, bits.len() as isize, bits.as_ptr()) };
        Attribute::optional(raw).ok_or_else(misfit)
    }

    /// `sparse` with signless integers, if it is a `sparse<..>` tensor.
    pub(crate) fn signless_sparse(&self, sparse: Attribute<'f>) -> Option<Attribute<'f>> {
        let signless = |held: Attribute<'f>| self.signless_type(held.tensor_type()?).ok();
        // SAFETY: The attribute is live, and each accessor follows the test for its kind. The new
        // one has the same shapes and indices.
        Some(Attribute::wrap(unsafe {
            if !mlirAttributeIsASparseElements(sparse.raw) {
                return None;
            }
            let old = Attribute::wrap(mlirSparseElementsAttrGetValues(sparse.raw));
            let new = self.bytes_attribute(old.as_bytes().unwrap_or_default(), signless(old)?)?;
            let indices = mlirSparseElementsAttrGetIndices(sparse.raw);
            mlirSparseElementsAttribute(signless(sparse)?.raw, indices, new.raw)
        }))
    }

    /// A `dense<..>` of the tensor or vector type `of`, if `bytes` are all its elements, or one
    /// to repeat.
    pub fn bytes_attribute(&self, bytes: &[u8], of: TypeRef<'f>) -> Option<Attribute<'f>> {
        if !(of.is_tensor() || of.is_vector()) || of.sizes().is_none() || of.number().is_none() {
            return None;
        }
        // SAFETY: The type is a live and static tensor or vector of numbers. MLIR checks the length
        // of the bytes, and copies them.
        Attribute::optional(unsafe {
            mlirDenseElementsAttrRawBufferGet(of.raw, bytes.len(), bytes.as_ptr().cast())
        })
    }
}
