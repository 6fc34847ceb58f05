//! The types that stand for each type, which are worked out once.

use super::Conversion;
use crate::error::guarded;
use crate::ir::{Builder, TypeRef};
use crate::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A type whose conversion is nested deeper is taken to have no end.
const DEEPEST: usize = 64;

pub type Parts<'f> = SmallVec<[TypeRef<'f>; 2]>;

pub struct Types<'a, 'f> {
    conversion: &'a Conversion,
    builder: Builder<'f>,
    known: FxHashMap<TypeRef<'f>, Parts<'f>>,
}

impl<'a, 'f> Types<'a, 'f> {
    pub fn new(conversion: &'a Conversion, builder: &Builder<'f>) -> Self {
        Self {
            conversion,
            builder: *builder,
            known: FxHashMap::default(),
        }
    }

    pub fn convert(&mut self, of: TypeRef<'f>) -> Result<Parts<'f>> {
        self.convert_at(of, 0)
    }

    pub fn convert_all(
        &mut self,
        types: impl IntoIterator<Item = TypeRef<'f>>,
    ) -> Result<Parts<'f>> {
        self.convert_all_at(types, 0)
    }

    pub fn changes(&mut self, of: TypeRef<'f>) -> Result<bool> {
        match self.known.get(&of) {
            Some(parts) => Ok(parts[..] != [of]),
            None => Ok(self.convert(of)?[..] != [of]),
        }
    }

    pub fn changes_any(&mut self, types: impl IntoIterator<Item = TypeRef<'f>>) -> Result<bool> {
        for of in types {
            if self.changes(of)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn convert_all_at(
        &mut self,
        types: impl IntoIterator<Item = TypeRef<'f>>,
        depth: usize,
    ) -> Result<Parts<'f>> {
        let mut parts = Parts::new();
        for of in types {
            parts.extend(self.convert_at(of, depth)?);
        }
        Ok(parts)
    }

    fn convert_at(&mut self, of: TypeRef<'f>, depth: usize) -> Result<Parts<'f>> {
        if let Some(parts) = self.known.get(&of) {
            return Ok(parts.clone());
        }
        if depth == DEEPEST {
            return Err(Error::new(
                ErrorKind::Rewrite,
                format!("the type `{of}` is converted without end"),
            ));
        }
        let builder = self.builder;
        let answer = |rule: &std::sync::Arc<super::TypeRule>| {
            builder
                .reading_only(|| guarded(|| rule(&builder, of)))
                .transpose()
        };
        let parts = match self.conversion.types.iter().find_map(answer).transpose()? {
            Some(same) if same == [of] => smallvec![of],
            Some(others) => self.convert_all_at(others, depth + 1)?,
            None => self.convert_inside(of, depth + 1)?,
        };
        self.known.insert(of, parts.clone());
        Ok(parts)
    }

    /// A tensor of pairs becomes a pair of tensors.
    fn convert_inside(&mut self, of: TypeRef<'f>, depth: usize) -> Result<Parts<'f>> {
        let builder = self.builder;
        if let Some((inputs, results)) = of.signature() {
            let (inputs, results) = (
                self.convert_all_at(inputs, depth)?,
                self.convert_all_at(results, depth)?,
            );
            return Ok(smallvec![builder.function_type(&inputs, &results)]);
        }
        let element = of.element_type();
        if element == of {
            return Ok(smallvec![of]);
        }
        let holder = |part: TypeRef<'f>| match part {
            _ if part == element => Ok(of),
            _ if part.is_tensor() => Err(Error::new(
                ErrorKind::Rewrite,
                format!("`{of}` would have to hold `{part}`"),
            )),
            _ => builder.with_element_type(of, part),
        };
        let holders = self
            .convert_at(element, depth)?
            .into_iter()
            .map(holder)
            .collect::<Result<Parts>>()?;
        if holders[..] == [of] {
            return Ok(holders);
        }
        self.convert_all_at(holders, depth)
    }
}
