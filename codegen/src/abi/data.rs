//! LLVM would copy a large constant several times, and slowly, so such data is kept beside the code.

use aligned_vec::{AVec, ConstAlign};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::{Element, Type};
use opsmith_builder::{Builder, ErrorKind, Op, Result};

pub use opsmith_runtime::portable::arena::ALIGNMENT;

/// A smaller constant stays in the code, and in the cache whatever its layout.
pub const LEAST_BYTES: usize = 32 * 1024;

/// How much of a constant is copied before its source is released.
pub const BYTES_AT_ONCE: usize = 4 << 20;

/// Code reaches the constants that are part of it through offsets of 32 bits.
pub const MOST_EMBEDDED_BYTES: usize = i32::MAX as usize;

/// The contents of the external global `name`.
pub struct Data {
    pub name: String,
    memory: AVec<u8, ConstAlign<ALIGNMENT>>,
}

impl Data {
    /// Makes `global` stand for `length` bytes that `fill` writes.
    pub fn bind<'f>(
        builder: &Builder<'f>,
        global: Op<'f>,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Self> {
        let mut memory = AVec::new(ALIGNMENT);
        if memory.try_reserve_exact(length).is_err() {
            let problem = format!("needs {length} bytes, but there is not enough memory");
            return Err(global.error(ErrorKind::Compilation, problem));
        }
        opsmith_runtime::process::prefer_huge_pages(memory.as_mut_ptr(), length);
        memory.resize(length, 0);
        fill(&mut memory);
        builder.set_attribute(global, "initial_value", None)?;
        builder.set_attribute(global, "sym_visibility", None)?;
        let name = global.symbol().unwrap_or_default().into();
        Ok(Self { name, memory })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }
}

/// The size of a static type, which saturates.
pub fn bytes_in(of: &Type) -> usize {
    let sizes = of.shape.iter().flatten().copied();
    sizes.fold(of.element.bytes(), usize::saturating_mul)
}

/// The elements of a constant of the type `of`, as compiled code keeps them.
pub fn elements<'f>(value: Attribute<'f>, of: &Type) -> Option<&'f [u8]> {
    let bytes = value.as_bytes()?;
    (bytes.len() == bytes_in(of) && of.element != Element::Bool).then_some(bytes)
}
