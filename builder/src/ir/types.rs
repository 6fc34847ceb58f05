//! MLIR's types, and their relation to the plain [`Type`].

use super::ffi::{self, DYNAMIC, handle};
use super::{Attribute, Builder, screen};
use crate::Result;
use itertools::Itertools;
use mlir_sys::*;
use opsmith_model::{Container, Element, Shape, Type};

handle! {
    /// Any MLIR type.
    TypeRef(MlirType), mlirTypePrint
}

/// The layout of a memref, in elements. `None` is dynamic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strides {
    /// The step along each dimension.
    pub steps: Vec<Option<i64>>,
    /// Where the first element is.
    pub offset: Option<i64>,
}

impl std::fmt::Display for Strides {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let show = |value: &Option<i64>| value.map_or("?".into(), |value| value.to_string());
        let (steps, offset) = (self.steps.iter().map(show).join(", "), show(&self.offset));
        write!(formatter, "strided<[{steps}], offset: {offset}>")
    }
}

fn known(value: i64) -> Option<i64> {
    (value != DYNAMIC).then_some(value)
}

impl<'f> TypeRef<'f> {
    /// Whether it is a ranked tensor.
    pub fn is_tensor(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsARankedTensor(self.raw) }
    }

    /// Whether it is a ranked memref.
    pub fn is_memref(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsAMemRef(self.raw) }
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsAVector(self.raw) }
    }

    /// Whether it is a tensor or a memref with no rank.
    pub fn is_unranked(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsAUnrankedTensor(self.raw) || mlirTypeIsAUnrankedMemRef(self.raw) }
    }

    /// Whether it is a tensor, with a rank or without.
    pub fn is_any_tensor(self) -> bool {
        // SAFETY: The type is live.
        unsafe { mlirTypeIsATensor(self.raw) }
    }

    /// Whether it is a memref, with a rank or without.
    pub fn is_any_memref(self) -> bool {
        // SAFETY: The type is live.
        self.is_memref() || unsafe { mlirTypeIsAUnrankedMemRef(self.raw) }
    }

    /// The width of its elements, if they are integers of any width or `index`.
    pub fn integer_bits(self) -> Option<u32> {
        let raw = self.element_type().raw;
        // SAFETY: The type is live, and the accessor follows the test for its kind.
        unsafe {
            if mlirTypeIsAIndex(raw) {
                return Some(Element::Index.bits());
            }
            mlirTypeIsAInteger(raw).then(|| mlirIntegerTypeGetWidth(raw))
        }
    }

    /// The type of both parts of a complex scalar.
    pub fn complex_part(self) -> Option<Self> {
        // SAFETY: The type is live, and the accessor follows the test for its kind.
        unsafe {
            mlirTypeIsAComplex(self.raw)
                .then(|| Self::wrap(mlirComplexTypeGetElementType(self.raw)))
        }
    }

    fn has_rank(self) -> bool {
        self.is_tensor() || self.is_memref() || self.is_vector()
    }

    /// The sizes of a ranked tensor, a memref or a vector. Any other type has none.
    pub fn shape(self) -> Shape {
        if !self.has_rank() {
            return Shape::new();
        }
        // SAFETY: The type is live, it has a rank, and each axis is below that.
        unsafe {
            let size = |axis| Some(known(mlirShapedTypeGetDimSize(self.raw, axis))? as usize);
            Shape::from_iter((0..mlirShapedTypeGetRank(self.raw) as isize).map(size))
        }
    }

    /// Its [`shape`](Self::shape), if no size is dynamic.
    pub fn sizes(self) -> Option<Vec<usize>> {
        self.shape().into_iter().collect()
    }

    /// The encoding of a tensor.
    pub fn encoding(self) -> Option<Attribute<'f>> {
        let tensor = self.is_tensor().then_some(self.raw)?;
        // SAFETY: The type is a live tensor.
        Attribute::optional(unsafe { mlirRankedTensorTypeGetEncoding(tensor) })
    }

    /// The type of its elements. A scalar is its own element.
    pub fn element_type(self) -> Self {
        if self.has_rank() || self.is_unranked() {
            // SAFETY: The type is live and shaped.
            Self::wrap(unsafe { mlirShapedTypeGetElementType(self.raw) })
        } else {
            self
        }
    }

    /// Its [`element_type`](Self::element_type), if opsmith knows it. Integers are taken as signed.
    pub fn element(self) -> Option<Element> {
        self.element_type().as_element()
    }

    fn as_element(self) -> Option<Element> {
        let raw = self.raw;
        // SAFETY: The type is live, and each accessor follows the test for its kind.
        Some(unsafe {
            if mlirTypeIsAF32(raw) {
                Element::F32
            } else if mlirTypeIsAIndex(raw) {
                Element::Index
            } else if mlirTypeIsAInteger(raw) && mlirIntegerTypeIsSignless(raw) {
                match mlirIntegerTypeGetWidth(raw) {
                    1 => Element::Bool,
                    8 => Element::I8,
                    16 => Element::I16,
                    32 => Element::I32,
                    64 => Element::I64,
                    _ => return None,
                }
            } else if mlirTypeIsAF64(raw) {
                Element::F64
            } else if mlirTypeIsAF16(raw) {
                Element::F16
            } else if mlirTypeIsABF16(raw) {
                Element::BF16
            } else {
                match self.complex_part()?.as_element()? {
                    Element::F32 => Element::Complex32,
                    Element::F64 => Element::Complex64,
                    _ => return None,
                }
            }
        })
    }

    /// It as plain data, if it is a scalar, tensor or memref of an element that opsmith knows.
    pub fn to_type(self) -> Option<Type> {
        let (container, element) = if self.is_tensor() {
            (Container::Tensor, self.element()?)
        } else if self.is_memref() {
            (Container::MemRef, self.element()?)
        } else {
            (Container::Scalar, self.as_element()?)
        };
        Some(Type {
            container,
            element,
            shape: self.shape(),
        })
    }

    /// The layout of a memref, if it is a strided one.
    pub fn strides(self) -> Option<Strides> {
        let (mut steps, mut offset) = (vec![0; self.shape().len()], 0);
        // SAFETY: The type is a live memref, and `steps` has room for its rank.
        let found = self.is_memref()
            && unsafe {
                mlirMemRefTypeGetStridesAndOffset(self.raw, steps.as_mut_ptr(), &mut offset).value
                    != 0
            };
        found.then(|| Strides {
            steps: steps.into_iter().map(known).collect(),
            offset: known(offset),
        })
    }

    /// Whether it is a memref with the default, row-major layout.
    pub fn is_row_major(self) -> bool {
        // SAFETY: The type is a live memref.
        self.is_memref()
            && unsafe {
                let layout = mlirMemRefTypeGetLayout(self.raw);
                mlirAttributeIsAAffineMap(layout)
                    && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
            }
    }

    /// Whether it is a tensor with an encoding, or a memref with a memory space.
    pub fn is_annotated(self) -> bool {
        // SAFETY: The type is a live memref.
        let has_space = || unsafe { !mlirMemRefTypeGetMemorySpace(self.raw).ptr.is_null() };
        self.encoding().is_some() || self.is_memref() && has_space()
    }

    /// The argument and result types of a function type.
    pub fn signature(self) -> Option<(Vec<Self>, Vec<Self>)> {
        let raw = self.raw;
        // SAFETY: The type is live, it is a function type, and each position is below its count.
        unsafe {
            mlirTypeIsAFunction(raw).then(|| {
                let inputs = (0..mlirFunctionTypeGetNumInputs(raw))
                    .map(|position| Self::wrap(mlirFunctionTypeGetInput(raw, position)));
                let results = (0..mlirFunctionTypeGetNumResults(raw))
                    .map(|position| Self::wrap(mlirFunctionTypeGetResult(raw, position)));
                (inputs.collect(), results.collect())
            })
        }
    }
}

impl<'f> Builder<'f> {
    /// The type that MLIR writes as `text`. Each text is parsed once in a context.
    ///
    /// # Errors
    ///
    /// If it does not parse.
    pub fn parse_type(&self, text: &str) -> Result<TypeRef<'f>> {
        let context = self.context();
        if let Some(&raw) = context.types.borrow().get(text) {
            return Ok(TypeRef::wrap(raw));
        }
        screen::check(text, "")?;
        // SAFETY: The context is live, and the parser copies the text.
        let parse =
            || TypeRef::optional(unsafe { mlirTypeParseGet(context.raw, ffi::string(text)) });
        let parsed = context.diagnose(|| format!("`{text}` is not a type"), parse)?;
        context.types.borrow_mut().insert(text.into(), parsed.raw);
        Ok(parsed)
    }
}
