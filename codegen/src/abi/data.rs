//! Constants that are kept beside the code. LLVM would copy them several times, and slowly.

use aligned_vec::{AVec, ConstAlign};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::{Element, Type};
use opsmith_builder::{Builder, ErrorKind, Op, Result};

pub use opsmith_runtime::portable::arena::ALIGNMENT;

/// A smaller constant stays in the code, and in the cache whatever its layout.
pub const LEAST_BYTES: usize = 32 * 1024;

/// The contents of the external global `name`.
pub struct Data {
    pub name: String,
    memory: AVec<u8, ConstAlign<ALIGNMENT>>,
}

impl Data {
    /// Makes `global` stand for `length` bytes that `fill` writes, and adds those to `all`.
    pub fn bind<'f>(
        builder: &Builder<'f>,
        global: Op<'f>,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
        all: &mut Vec<Self>,
    ) -> Result<()> {
        let mut memory = AVec::new(ALIGNMENT);
        memory.try_reserve_exact(length).map_err(|_| {
            global.error(
                ErrorKind::Compilation,
                format_args!("needs {length} bytes, but there is not enough memory"),
            )
        })?;
        opsmith_runtime::process::prefer_huge_pages(memory.as_mut_ptr(), length);
        memory.resize(length, 0);
        fill(&mut memory);
        all.push(Self {
            name: global.symbol().unwrap_or_default().into(),
            memory,
        });
        builder.set_attribute(global, "initial_value", None)?;
        builder.set_attribute(global, "sym_visibility", None)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }
}

/// The size of a static type, which saturates.
pub fn bytes_in(of: &Type) -> usize {
    of.shape
        .iter()
        .flatten()
        .copied()
        .fold(of.element.bytes(), usize::saturating_mul)
}

/// The elements of a constant of the type `of`, as compiled code keeps them.
pub fn elements<'f>(value: Attribute<'f>, of: &Type) -> Option<&'f [u8]> {
    value
        .as_bytes()
        .filter(|bytes| bytes.len() == bytes_in(of) && of.element != Element::Bool)
}
