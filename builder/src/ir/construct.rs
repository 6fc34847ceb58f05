//! Makes types and affine maps from their parts, so that nobody formats text for MLIR to parse.

use super::ffi::{DYNAMIC, NO_ATTRIBUTE};
use super::{AffineMap, Attribute, Builder, Strides, TypeRef};
use crate::{Error, Result};
use mlir_sys::*;
use opsmith_model::plan::GenericId;
use opsmith_model::quantity::{Operator, Step, Variable};
use opsmith_model::{Constant, Container, Element, Type};
use smallvec::SmallVec;

/// MLIR keeps the width of an integer type in 24 bits.
const WIDEST_INTEGER: u32 = (1 << 24) - 1;

fn raw_shape(sizes: impl IntoIterator<Item: Into<Option<usize>>>) -> Option<SmallVec<[i64; 6]>> {
    let raw = |size: Option<usize>| size.map_or(Some(DYNAMIC), |size| size.try_into().ok());
    sizes.into_iter().map(Into::into).map(raw).collect()
}

/// How many generics a context keeps the attributes of.
const MOST_GENERICS: usize = 1024;

impl<'f> Builder<'f> {
    /// The MLIR type of one `element`.
    pub fn element_type(&self, element: Element) -> TypeRef<'f> {
        self.parse_type(element.mlir_name())
            .expect("each element is a builtin type")
    }

    /// The MLIR type of `plain`.
    ///
    /// # Errors
    ///
    /// If a size is past `i64::MAX`, or a scalar has sizes.
    pub fn type_ref(&self, plain: &Type) -> Result<TypeRef<'f>> {
        let shape = raw_shape(plain.shape.iter().copied())
            .ok_or_else(|| Error::ir(format!("`{plain}` is too large")))?;
        let (rank, element) = (shape.len() as isize, self.element_type(plain.element).raw);
        let (sizes, none) = (shape.as_ptr(), NO_ATTRIBUTE);
        // SAFETY: Each size is dynamic or not negative, and both containers take every element.
        Ok(TypeRef::wrap(unsafe {
            match plain.container {
                Container::Scalar if rank == 0 => element,
                Container::Scalar => return Err(Error::ir("a scalar type cannot have sizes")),
                Container::Tensor => mlirRankedTensorTypeGet(rank, sizes, element, none),
                Container::MemRef => mlirMemRefTypeContiguousGet(element, rank, sizes, none),
            }
        }))
    }

    /// The type of a function.
    pub fn function_type(&self, inputs: &[TypeRef<'f>], results: &[TypeRef<'f>]) -> TypeRef<'f> {
        let parts = |types: &[TypeRef]| (types.len() as isize, types.as_ptr().cast());
        let ((input_count, inputs), (result_count, results)) = (parts(inputs), parts(results));
        let context = self.context().raw;
        // SAFETY: A `TypeRef` is a transparent, live `MlirType`, and each count is its slice's length.
        TypeRef::wrap(unsafe {
            mlirFunctionTypeGet(context, input_count, inputs, result_count, results)
        })
    }

    /// The type `index`.
    pub fn index_type(&self) -> TypeRef<'f> {
        self.element_type(Element::Index)
    }

    /// A signless integer of any width, such as `i4` or `i128`.
    ///
    /// # Errors
    ///
    /// If MLIR has no integer that wide.
    pub fn integer_type(&self, bits: u32) -> Result<TypeRef<'f>> {
        if bits > WIDEST_INTEGER {
            return Err(Error::ir(format!("no integer has {bits} bits")));
        }
        // SAFETY: The context is live, and the width is in range.
        Ok(TypeRef::wrap(unsafe {
            mlirIntegerTypeGet(self.context().raw, bits)
        }))
    }

    /// A tensor of any type of element. `None` is a dynamic size.
    ///
    /// # Errors
    ///
    /// If a size is past `i64::MAX`, or MLIR has no such tensor.
    pub fn tensor_type(
        &self,
        shape: impl IntoIterator<Item: Into<Option<usize>>>,
        element: TypeRef<'f>,
        encoding: Option<Attribute<'f>>,
    ) -> Result<TypeRef<'f>> {
        let encoding = encoding.map_or(NO_ATTRIBUTE, |encoding| encoding.raw);
        // SAFETY: The handles are live, the encoding may be null, and MLIR checks the parts.
        self.checked_type("tensor", shape, element, |place, rank, sizes| unsafe {
            mlirRankedTensorTypeGetChecked(place, rank, sizes, element.raw, encoding)
        })
    }

    /// A tensor with no rank, such as `tensor<*xf64>`.
    ///
    /// # Errors
    ///
    /// If MLIR has no such tensor.
    pub fn unranked_tensor_type(&self, element: TypeRef<'f>) -> Result<TypeRef<'f>> {
        // SAFETY: The handles are live, and MLIR checks the element.
        self.checked_type("tensor", [0; 0], element, |place, _, _| unsafe {
            mlirUnrankedTensorTypeGetChecked(place, element.raw)
        })
    }

    /// A memref of any type of element. `None` is a dynamic size. Without a `layout` it is row-major.
    ///
    /// # Errors
    ///
    /// If a size is past `i64::MAX`, or MLIR has no such memref.
    pub fn memref_type(
        &self,
        shape: impl IntoIterator<Item: Into<Option<usize>>>,
        element: TypeRef<'f>,
        layout: Option<&Strides>,
    ) -> Result<TypeRef<'f>> {
        let layout = layout.map_or(NO_ATTRIBUTE, |Strides { steps, offset }| {
            let steps = Vec::from_iter(steps.iter().map(|step| step.unwrap_or(DYNAMIC)));
            let (context, offset) = (self.context().raw, offset.unwrap_or(DYNAMIC));
            // SAFETY: The context is live, and the count is that of the steps.
            unsafe {
                mlirStridedLayoutAttrGet(context, offset, steps.len() as isize, steps.as_ptr())
            }
        });
        // SAFETY: The handles are live, both attributes may be null, and MLIR checks the parts.
        self.checked_type("memref", shape, element, |place, rank, sizes| unsafe {
            mlirMemRefTypeGetChecked(place, element.raw, rank, sizes, layout, NO_ATTRIBUTE)
        })
    }

    /// A vector of any type of element.
    ///
    /// # Errors
    ///
    /// If a size is zero or past `i64::MAX`, or MLIR has no such vector.
    pub fn vector_type(
        &self,
        sizes: impl IntoIterator<Item = usize>,
        element: TypeRef<'f>,
    ) -> Result<TypeRef<'f>> {
        // SAFETY: The handles are live, and MLIR checks the parts.
        self.checked_type("vector", sizes, element, |place, rank, sizes| unsafe {
            mlirVectorTypeGetChecked(place, rank, sizes, element.raw)
        })
    }

    /// `make` gets a place for its errors, a rank and that many sizes, and gives null if it fails.
    fn checked_type(
        &self,
        container: &str,
        shape: impl IntoIterator<Item: Into<Option<usize>>>,
        element: TypeRef<'f>,
        make: impl FnOnce(MlirLocation, isize, *const i64) -> MlirType,
    ) -> Result<TypeRef<'f>> {
        let Some(shape) = raw_shape(shape) else {
            let problem = format!("a {container} of `{element}` is too large");
            return Err(Error::ir(problem));
        };
        let (place, rank) = (self.location().raw, shape.len() as isize);
        let make = || TypeRef::optional(make(place, rank, shape.as_ptr()));
        self.context()
            .diagnose(|| format!("no {container} holds `{element}`"), make)
    }

    /// `like` with other elements, and all else as it was. For a scalar, that is `element` itself.
    ///
    /// # Errors
    ///
    /// If such a container cannot hold `element`.
    pub fn with_element_type(
        &self,
        like: TypeRef<'f>,
        element: TypeRef<'f>,
    ) -> Result<TypeRef<'f>> {
        let (of, inner) = (like.raw, element.raw);
        // SAFETY: The handles are live, each accessor follows the test for its kind, each axis is below
        // the rank, and MLIR checks the parts.
        let make = |place, rank, sizes| unsafe {
            if like.is_tensor() {
                let encoding = mlirRankedTensorTypeGetEncoding(of);
                mlirRankedTensorTypeGetChecked(place, rank, sizes, inner, encoding)
            } else if like.is_memref() {
                let layout = mlirMemRefTypeGetLayout(of);
                let space = mlirMemRefTypeGetMemorySpace(of);
                mlirMemRefTypeGetChecked(place, inner, rank, sizes, layout, space)
            } else if like.is_vector() {
                let scalable =
                    Vec::from_iter((0..rank).map(|axis| mlirVectorTypeIsDimScalable(of, axis)));
                mlirVectorTypeGetScalableChecked(place, rank, sizes, scalable.as_ptr(), inner)
            } else if mlirTypeIsAUnrankedTensor(of) {
                mlirUnrankedTensorTypeGetChecked(place, inner)
            } else if mlirTypeIsAUnrankedMemRef(of) {
                mlirUnrankedMemRefTypeGetChecked(place, inner, mlirUnrankedMemrefGetMemorySpace(of))
            } else {
                inner
            }
        };
        self.checked_type("such type", like.shape(), element, make)
    }

    /// `like`, with `element` for its elements and no encoding.
    ///
    /// # Errors
    ///
    /// If it is a memref, or a size is out of range.
    pub fn with_element(&self, like: TypeRef<'f>, element: Element) -> Result<TypeRef<'f>> {
        let element = self.element_type(element);
        if like.is_any_memref() {
            Err(Error::ir(format!(
                "`{like}` cannot change its element type"
            )))
        } else if like.is_tensor() {
            self.tensor_type(like.shape(), element, None)
        } else if like.is_vector() || like.is_unranked() {
            self.with_element_type(like, element)
        } else {
            Ok(element)
        }
    }

    /// `of`, with signless integers where it has such as `si32` or `ui8`.
    ///
    /// # Errors
    ///
    /// If its encoding does not allow those.
    pub fn signless_type(&self, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
        match (of.is_signed(), of.integer_bits()) {
            (Some(_), Some(bits)) => self.with_element_type(of, self.integer_type(bits)?),
            _ => Ok(of),
        }
    }

    /// A constant of floats of 8 bits or fewer, with the code of each as an `i8`. There is none unless
    /// `floats` is one such float, or a dense or sparse constant of them.
    pub fn small_floats_as_bytes(&self, floats: Attribute<'f>) -> Option<Attribute<'f>> {
        let (raw, byte) = (floats.raw, self.element_type(Element::I8));
        // SAFETY: The handles are live, and each accessor follows the test for its kind. A splat has the
        // type of its number, and new sparse values have the shape of the old.
        unsafe {
            let of = TypeRef::optional(mlirAttributeGetType(raw))?;
            let element = of.element_type().raw;
            if !mlirTypeIsAFloat(element) || mlirFloatTypeGetWidth(element) > 8 {
                return None;
            }
            let new = self.with_element_type(of, byte).ok()?;
            if mlirAttributeIsAFloat(raw) {
                let splat = mlirDenseElementsAttrSplatGet(self.vector_type([1], of).ok()?.raw, raw);
                let code = *Attribute::wrap(splat).as_bytes()?.first()?;
                self.number_attribute(Constant::Integer(code.into()), byte)
                    .ok()
            } else if mlirAttributeIsASparseElements(raw) {
                let values = Attribute::wrap(mlirSparseElementsAttrGetValues(raw));
                let (indices, codes) = (
                    mlirSparseElementsAttrGetIndices(raw),
                    self.small_floats_as_bytes(values)?,
                );
                Attribute::optional(mlirSparseElementsAttribute(new.raw, indices, codes.raw))
            } else {
                self.bytes_attribute(floats.as_bytes().unwrap_or_default(), new)
            }
        }
    }

    /// The attribute that says something by being there.
    pub fn unit_attribute(&self) -> Attribute<'f> {
        // SAFETY: The context is live.
        Attribute::wrap(unsafe { mlirUnitAttrGet(self.context().raw) })
    }

    /// What `make` gives, which is asked only once in a context for the generic `id`.
    pub(crate) fn attributes_of_generic(
        &self,
        id: GenericId,
        make: impl FnOnce() -> Result<[Attribute<'f>; 3]>,
    ) -> Result<[Attribute<'f>; 3]> {
        let known = &self.context().generics;
        if let Some(raw) = known.borrow().get(&id) {
            return Ok(raw.map(Attribute::wrap));
        }
        let made = make()?;
        let mut known = known.borrow_mut();
        // No id comes twice, and `einsum` makes one with each call.
        if known.len() == MOST_GENERICS {
            known.clear();
        }
        known.insert(id, made.map(|each| each.raw));
        Ok(made)
    }

    /// An `affine_map`. It has a symbol for each size up to the last that its results use, so
    /// a map that is read and built again loses any unused symbols at its end.
    ///
    /// # Errors
    ///
    /// If a result is not affine, or uses a dimension that the map does not have.
    pub fn affine_map_attribute(&self, map: &AffineMap) -> Result<Attribute<'f>> {
        let (context, mut symbols) = (self.context().raw, 0);
        // SAFETY: The context and each part are live, and the guards are what MLIR's parser requires.
        let mut make = |step: Step<Option<MlirAffineExpr>>| unsafe {
            let is_fixed = |part| mlirAffineExprIsSymbolicOrConstant(part);
            Some(match step {
                Step::Constant(value) => mlirAffineConstantExprGet(context, value.try_into().ok()?),
                Step::Variable(Variable::Index(index)) if index < map.dimensions => {
                    mlirAffineDimExprGet(context, i32::try_from(index).ok()? as isize)
                }
                Step::Variable(Variable::Size(size)) => {
                    symbols = symbols.max(i32::try_from(size).ok()? as isize + 1);
                    mlirAffineSymbolExprGet(context, size as isize)
                }
                Step::Apply(operator, Some(left), Some(right)) => match operator {
                    Operator::Add => mlirAffineAddExprGet(left, right),
                    Operator::Mul if is_fixed(left) || is_fixed(right) => {
                        mlirAffineMulExprGet(left, right)
                    }
                    Operator::FloorDiv if is_fixed(right) => mlirAffineFloorDivExprGet(left, right),
                    Operator::Mod if is_fixed(right) => mlirAffineModExprGet(left, right),
                    _ => return None,
                },
                _ => return None,
            })
        };
        let results = map.results.iter().map(|result| result.fold(&mut make));
        let results = results.collect::<Option<Vec<_>>>();
        let AffineMap { dimensions, .. } = *map;
        let Some(mut results) = results.filter(|_| i32::try_from(dimensions).is_ok()) else {
            let name = |variable| match variable {
                Variable::Index(index) => format!("d{index}"),
                Variable::Size(size) => format!("s{size}"),
                _ => "?".to_owned(),
            };
            let results = Vec::from_iter(map.results.iter().map(|each| each.to_rust(name)));
            return Err(Error::ir(format!(
                "`({})` is not affine in {dimensions} dimension(s); a dimension can only be added, and scaled or divided by a number or a symbol",
                results.join(", ")
            )));
        };
        let (count, results) = (results.len() as isize, results.as_mut_ptr());
        // SAFETY: The results are live, and use only these dimensions and symbols.
        Ok(Attribute::wrap(unsafe {
            let map = mlirAffineMapGet(context, dimensions as isize, symbols, count, results);
            mlirAffineMapAttrGet(map)
        }))
    }
}
