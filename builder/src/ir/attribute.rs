//! Reads and makes attributes. MLIR trusts each accessor to get its kind, so each tests that first.

use super::ffi::{self, handle};
use super::{Builder, Number, TypeRef, screen};
use crate::{Error, Result};
use mlir_sys::*;
use opsmith_model::quantity::{Operator, Quantity};
use opsmith_model::{Constant, Element};
use std::borrow::Cow;

handle! {
    /// Any MLIR attribute.
    Attribute(MlirAttribute), mlirAttributePrint
}

/// An affine map. Its dimensions are `Variable::Index`, and its symbols `Variable::Size`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    /// How many dimensions it takes.
    pub dimensions: usize,
    /// What it maps them to.
    pub results: Vec<Quantity>,
}

impl<'f> Attribute<'f> {
    /// The value of an integer, `bool` or float attribute, or of each element of a splat.
    pub fn as_constant(self) -> Option<Constant> {
        let raw = self.raw;
        // SAFETY: The attribute is live, and each accessor follows the test for its kind. A known
        // element type is at most 64 bits wide.
        unsafe {
            let of = || TypeRef::wrap(mlirAttributeGetType(raw));
            if mlirAttributeIsAInteger(raw) {
                let element = of().number()?;
                let whole = match of().is_signed() {
                    None => mlirIntegerAttrGetValueInt(raw).into(),
                    Some(true) => mlirIntegerAttrGetValueSInt(raw).into(),
                    Some(false) => mlirIntegerAttrGetValueUInt(raw).into(),
                };
                Some(Constant::of(whole, element))
            } else if mlirAttributeIsAFloat(raw) {
                of().number()
                    .map(|_| Constant::Float(mlirFloatAttrGetValueDouble(raw)))
            } else if (mlirAttributeIsADenseIntElements(raw)
                || mlirAttributeIsADenseFPElements(raw))
                && mlirDenseElementsAttrIsSplat(raw)
                && mlirElementsAttrGetNumElements(raw) > 0
            {
                Self::wrap(mlirDenseElementsAttrGetSplatValue(raw)).as_constant()
            } else {
                None
            }
        }
    }

    /// Whether it lists its elements, in place or in a resource.
    pub fn is_dense(self) -> bool {
        // SAFETY: The attribute is live.
        self.is_resource() || unsafe { mlirAttributeIsADenseElements(self.raw) }
    }

    /// Whether it is a `dense_resource`.
    pub fn is_resource(self) -> bool {
        // SAFETY: The attribute is live.
        unsafe { mlirAttributeIsADenseResourceElements(self.raw) }
    }

    /// The memory of a dense attribute or of its resource, if it has any. A splat has one element, and a
    /// resource may not have the size of its type.
    pub fn as_bytes(self) -> Option<&'f [u8]> {
        // SAFETY: The attribute is live, and its context keeps these bytes as they are.
        let bytes = unsafe { ffi::bytes(ffi::opsmithElementBytes(self.raw)) };
        (!bytes.is_empty()).then_some(bytes)
    }

    /// The value of an integer attribute.
    pub fn as_integer(self) -> Option<i64> {
        match self.as_constant()? {
            Constant::Integer(value) => Some(value as i64),
            Constant::Float(_) => None,
        }
    }

    /// The items of an `array<i32>`.
    pub(crate) fn as_i32_array(self) -> Option<Vec<i64>> {
        // SAFETY: The attribute is live.
        self.as_integers()
            .filter(|_| unsafe { mlirAttributeIsADenseI32Array(self.raw) })
    }

    /// The items of an `array<i32>`, an `array<i64>`, a dense tensor of those, or a list of integers.
    pub fn as_integers(self) -> Option<Vec<i64>> {
        let raw = self.raw;
        // SAFETY: The attribute is live, and each accessor follows the test for its kind.
        unsafe {
            let positions = || 0..mlirDenseArrayGetNumElements(raw);
            if mlirAttributeIsADenseI64Array(raw) {
                let item = |item| mlirDenseI64ArrayGetElement(raw, item);
                Some(positions().map(item).collect())
            } else if mlirAttributeIsADenseI32Array(raw) {
                let item = |item| i64::from(mlirDenseI32ArrayGetElement(raw, item));
                Some(positions().map(item).collect())
            } else if mlirAttributeIsADenseIntElements(raw) {
                let element = TypeRef::wrap(mlirAttributeGetType(raw)).element();
                let item = |item| match element? {
                    Element::I64 => Some(mlirDenseElementsAttrGetInt64Value(raw, item)),
                    Element::I32 => Some(mlirDenseElementsAttrGetInt32Value(raw, item).into()),
                    _ => None,
                };
                // A splat may claim any length.
                let count = Some(mlirElementsAttrGetNumElements(raw))
                    .filter(|&count| count <= 1 << 16 || !mlirDenseElementsAttrIsSplat(raw))?;
                (0..count as isize).map(item).collect()
            } else {
                self.as_list()?.into_iter().map(Self::as_integer).collect()
            }
        }
    }

    /// The items of a list.
    pub fn as_list(self) -> Option<Vec<Self>> {
        let raw = self.raw;
        // SAFETY: The attribute is a live list, and each position is below its length.
        unsafe {
            let item = |position| Self::wrap(mlirArrayAttrGetElement(raw, position));
            mlirAttributeIsAArray(raw)
                .then(|| (0..mlirArrayAttrGetNumElements(raw)).map(item).collect())
        }
    }

    /// The item at `position` of a list.
    pub fn item(self, position: usize) -> Option<Self> {
        let position = isize::try_from(position).ok()?;
        // SAFETY: The attribute is a live list, and the position is below its length.
        unsafe {
            (mlirAttributeIsAArray(self.raw) && position < mlirArrayAttrGetNumElements(self.raw))
                .then(|| Self::wrap(mlirArrayAttrGetElement(self.raw, position)))
        }
    }

    /// The type of a lone integer or float.
    pub fn scalar_element(self) -> Option<Element> {
        // SAFETY: The attribute is live, and a number has a type.
        unsafe {
            (mlirAttributeIsAInteger(self.raw) || mlirAttributeIsAFloat(self.raw))
                .then(|| TypeRef::wrap(mlirAttributeGetType(self.raw)))?
                .number()
        }
    }

    /// Whether it is the unit attribute.
    pub fn is_unit(self) -> bool {
        // SAFETY: The attribute is live.
        unsafe { mlirAttributeIsAUnit(self.raw) }
    }

    /// The type of a number or of a tensor of them. Most other attributes have none.
    pub(crate) fn own_type(self) -> Option<TypeRef<'f>> {
        // SAFETY: The attribute is live, and so is its type if it has one.
        unsafe {
            TypeRef::optional(mlirAttributeGetType(self.raw)).filter(|of| !mlirTypeIsANone(of.raw))
        }
    }

    /// Whether it is a reference to a symbol.
    pub fn is_symbol(self) -> bool {
        // SAFETY: The attribute is live.
        unsafe { mlirAttributeIsASymbolRef(self.raw) }
    }

    /// Wraps a live entry, unless its name is not text.
    pub(super) fn named(entry: MlirNamedAttribute) -> Option<(&'f str, Self)> {
        // SAFETY: The context owns the name.
        let name = unsafe { ffi::bytes(mlirIdentifierStr(entry.name)) };
        Some((str::from_utf8(name).ok()?, Self::optional(entry.attribute)?))
    }

    /// The entries of a dictionary. Any other attribute has none.
    pub fn entries(self) -> Vec<(&'f str, Self)> {
        let raw = self.raw;
        // SAFETY: The attribute is live, and each position is below a dictionary's length.
        unsafe {
            if !mlirAttributeIsADictionary(raw) {
                return Vec::new();
            }
            let entry = |position| Self::named(mlirDictionaryAttrGetElement(raw, position));
            Vec::from_iter((0..mlirDictionaryAttrGetNumElements(raw)).filter_map(entry))
        }
    }

    /// The entry `name` of a dictionary.
    pub fn entry(self, name: &str) -> Option<Self> {
        // SAFETY: The attribute is live, and the accessor follows the test for its kind.
        Self::optional(unsafe {
            if !mlirAttributeIsADictionary(self.raw) {
                return None;
            }
            mlirDictionaryAttrGetElementByName(self.raw, ffi::string(name))
        })
    }

    /// The text of a string, or the name in a flat symbol reference.
    pub fn as_text(self) -> Option<Cow<'f, str>> {
        // SAFETY: The attribute is live, each accessor follows the test for its kind, and the
        // context owns the bytes.
        unsafe {
            let text = if mlirAttributeIsAString(self.raw) {
                mlirStringAttrGetValue(self.raw)
            } else if mlirAttributeIsAFlatSymbolRef(self.raw) {
                mlirFlatSymbolRefAttrGetValue(self.raw)
            } else {
                return None;
            };
            Some(String::from_utf8_lossy(ffi::bytes(text)))
        }
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<TypeRef<'f>> {
        // SAFETY: The attribute is live, and it holds a type.
        unsafe {
            mlirAttributeIsAType(self.raw).then(|| TypeRef::wrap(mlirTypeAttrGetValue(self.raw)))
        }
    }

    /// The map that an `affine_map` holds.
    pub fn as_affine_map(self) -> Option<AffineMap> {
        // SAFETY: The attribute is live, it holds a map, and each position is below its count.
        unsafe {
            let map =
                mlirAttributeIsAAffineMap(self.raw).then(|| mlirAffineMapAttrGetValue(self.raw))?;
            let results = (0..mlirAffineMapGetNumResults(map))
                .map(|position| quantity(mlirAffineMapGetResult(map, position)));
            Some(AffineMap {
                dimensions: mlirAffineMapGetNumDims(map) as usize,
                results: results.collect(),
            })
        }
    }
}

/// # Safety
///
/// `expression` must be live.
unsafe fn quantity(expression: MlirAffineExpr) -> Quantity {
    // SAFETY: Each accessor follows the test for its kind, and what is left is a binary op.
    unsafe {
        if mlirAffineExprIsADim(expression) {
            return Quantity::index(mlirAffineDimExprGetPosition(expression) as usize);
        } else if mlirAffineExprIsASymbol(expression) {
            return Quantity::size(mlirAffineSymbolExprGetPosition(expression) as usize);
        } else if mlirAffineExprIsAConstant(expression) {
            return i128::from(mlirAffineConstantExprGetValue(expression)).into();
        }
        let left = quantity(mlirAffineBinaryOpExprGetLHS(expression));
        let right = quantity(mlirAffineBinaryOpExprGetRHS(expression));
        if mlirAffineExprIsAAdd(expression) {
            left + right
        } else if mlirAffineExprIsAMul(expression) {
            left * right
        } else if mlirAffineExprIsAMod(expression) {
            left.apply(Operator::Mod, right)
        } else if mlirAffineExprIsAFloorDiv(expression) {
            left.apply(Operator::FloorDiv, right)
        } else {
            (left + right.clone() - 1.into()).apply(Operator::FloorDiv, right)
        }
    }
}

impl<'f> TypeRef<'f> {
    /// An attribute that holds it.
    pub(crate) fn as_attribute(self) -> Attribute<'f> {
        // SAFETY: The type is live.
        Attribute::wrap(unsafe { mlirTypeAttrGet(self.raw) })
    }
}

impl<'f> Builder<'f> {
    /// The attribute that MLIR writes as `text`. Each text is parsed once in a context.
    ///
    /// # Errors
    ///
    /// If it does not parse.
    pub fn parse_attribute(&self, text: &str) -> Result<Attribute<'f>> {
        let context = self.context();
        if let Some(&raw) = context.attributes.borrow().get(text) {
            return Ok(Attribute::wrap(raw));
        }
        screen::check(text, "")?;
        let parse = || {
            // SAFETY: The context is live, and the parser copies the text.
            Attribute::optional(unsafe { mlirAttributeParseGet(context.raw, ffi::string(text)) })
        };
        let parsed = context.diagnose(|| format!("`{text}` is not an attribute"), parse)?;
        let mut known = context.attributes.borrow_mut();
        known.insert(text.into(), parsed.raw);
        Ok(parsed)
    }

    /// A string. Any text stays text.
    pub fn string_attribute(&self, text: &str) -> Attribute<'f> {
        // SAFETY: The context is live, and MLIR copies the text.
        Attribute::wrap(unsafe { mlirStringAttrGet(self.context().raw, ffi::string(text)) })
    }

    /// A reference to the symbol `name`.
    pub fn symbol_attribute(&self, name: &str) -> Attribute<'f> {
        // SAFETY: The context is live, and MLIR copies the name.
        Attribute::wrap(unsafe { mlirFlatSymbolRefAttrGet(self.context().raw, ffi::string(name)) })
    }

    /// A type as an attribute.
    pub fn type_attribute(&self, held: TypeRef<'f>) -> Attribute<'f> {
        held.as_attribute()
    }

    /// A list.
    pub fn list_attribute(&self, items: &[Attribute<'f>]) -> Attribute<'f> {
        let (count, items) = (items.len() as isize, items.as_ptr().cast());
        // SAFETY: An `Attribute` is a transparent, live `MlirAttribute`, and the count is the slice's.
        Attribute::wrap(unsafe { mlirArrayAttrGet(self.context().raw, count, items) })
    }

    /// A dictionary. Of entries with one name, the first counts.
    pub fn dictionary_attribute(&self, entries: &[(&str, Attribute<'f>)]) -> Attribute<'f> {
        let (context, mut entries) = (self.context().raw, entries.to_vec());
        entries.sort_by_key(|(name, _)| *name);
        entries.dedup_by_key(|(name, _)| *name);
        // SAFETY: The context and the values are live, the names differ, and MLIR copies them.
        unsafe {
            let named = |&(name, value): &(&str, Attribute)| {
                mlirNamedAttributeGet(mlirIdentifierGet(context, ffi::string(name)), value.raw)
            };
            let named = Vec::from_iter(entries.iter().map(named));
            let raw = mlirDictionaryAttrGet(context, named.len() as isize, named.as_ptr());
            Attribute::wrap(raw)
        }
    }

    /// An `array<i64>`.
    pub fn i64_array_attribute(&self, items: &[i64]) -> Attribute<'f> {
        // SAFETY: The context is live, and the count is the slice's.
        Attribute::wrap(unsafe {
            mlirDenseI64ArrayGet(self.context().raw, items.len() as isize, items.as_ptr())
        })
    }

    /// An `array<i32>`.
    pub fn i32_array_attribute(&self, items: &[i32]) -> Attribute<'f> {
        // SAFETY: The context is live, and the count is the slice's.
        Attribute::wrap(unsafe {
            mlirDenseI32ArrayGet(self.context().raw, items.len() as isize, items.as_ptr())
        })
    }

    /// A number of the type `of`: a real scalar, or a static vector or tensor that repeats one.
    /// An integer wraps, and a float rounds to nearest.
    ///
    /// # Errors
    ///
    /// For any other type, or for a float as an integer type.
    pub fn number_attribute(&self, value: Constant, of: TypeRef<'f>) -> Result<Attribute<'f>> {
        let is_static = !of.is_memref() && !of.is_unranked() && !of.shape().contains(&None);
        let (element, scalar) = (of.number().filter(|_| is_static), of.element_type());
        // SAFETY: The types are live, the value's kind is that of the element and in its range, and
        // a splat has a static shape.
        unsafe {
            let raw = match (value, element) {
                (Constant::Float(value), Some(element)) if element.is_float() => {
                    mlirFloatAttrDoubleGet(self.context().raw, scalar.raw, value)
                }
                (Constant::Integer(value), Some(element)) if element.is_float() => {
                    mlirFloatAttrDoubleGet(self.context().raw, scalar.raw, value as f64)
                }
                (Constant::Integer(value), Some(Element::Bool)) if of.is_signed().is_none() => {
                    mlirBoolAttrGet(self.context().raw, (value & 1) as i32)
                }
                (Constant::Integer(value), Some(element)) => {
                    let unused = 64 - element.bits();
                    mlirIntegerAttrGet(scalar.raw, (value as i64) << unused >> unused)
                }
                _ => {
                    let made = Number::new(value, of).to_attribute(of);
                    return made
                        .ok_or_else(|| Error::ir(format!("`{of}` has no constant {value:?}")));
                }
            };
            Ok(Attribute::wrap(if scalar == of {
                raw
            } else {
                mlirDenseElementsAttrSplatGet(of.raw, raw)
            }))
        }
    }
}
