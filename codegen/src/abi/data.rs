//! LLVM would copy a large constant several times, and slowly, so such data is kept beside the code.
//!
//! It is written only once the code is compiled, so that it takes the memory that the compiler has left.

#[allow(unsafe_code, reason = "it hands out raw memory")]
mod block;

pub use block::DataBlock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};

pub use opsmith_runtime::portable::arena::ALIGNMENT;

use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::{Element, Type};
use opsmith_builder::{Builder, Context, Op, Result, Value};
use opsmith_transforms::stock::ops::ops_named;
use rustc_hash::FxHashSet;

/// A smaller constant stays in the code, and in the cache whatever its layout.
pub const LEAST_BYTES: usize = 32 * 1024;

/// How much of a constant is copied before its source is released.
pub const BYTES_AT_ONCE: usize = 4 << 20;

/// Code reaches the constants that are part of it through offsets of 32 bits.
pub const MOST_EMBEDDED_BYTES: usize = i32::MAX as usize;

type Fill<'c> = Box<dyn Fn(&mut [u8]) + Send + 'c>;

/// How to write the contents of the external global `name`.
pub struct Data<'c> {
    pub name: String,
    pub length: usize,
    fill: Fill<'c>,
}

impl Data<'_> {
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.length];
        (self.fill)(&mut bytes);
        bytes
    }
}

/// The data of one module.
pub struct Constants<'c> {
    pub context: &'c Context,
    all: Vec<Data<'c>>,
    /// The copy of each global that is still held, which all its users share.
    copies: FxHashMap<String, Weak<Contents>>,
    derived: FxHashMap<Derivation, String>,
}

/// A copy of the elements of the global `name`.
pub struct Contents {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What decides the contents of a constant that is computed from the global `source`.
#[derive(PartialEq, Eq, Hash)]
pub struct Derivation {
    pub source: String,
    /// The shape and the element type that the source is read with.
    pub reading: (Vec<usize>, Element),
    /// What is added to each element.
    pub lift: i32,
    pub method: Method,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Method {
    Words {
        axis: usize,
        depth: usize,
        part_bytes: usize,
    },
    Sums {
        axes: Vec<usize>,
    },
}

impl<'c> Constants<'c> {
    pub fn new(context: &'c Context) -> Self {
        let (all, copies, derived) = Default::default();
        Self {
            context,
            all,
            copies,
            derived,
        }
    }

    /// Makes `global` stand for `length` bytes, which are zero until `fill` writes them.
    pub fn bind<'f>(
        &mut self,
        builder: &Builder<'f>,
        global: Op<'f>,
        length: usize,
        fill: impl Fn(&mut [u8]) + Send + 'c,
    ) -> Result<()> {
        builder.set_attribute(global, "initial_value", None)?;
        builder.set_attribute(global, "sym_visibility", None)?;
        let (name, fill) = (global.symbol().unwrap_or_default().into(), Box::new(fill));
        self.all.push(Data { name, length, fill });
        Ok(())
    }

    /// Adds a constant global of the type `memref` to `module`, and returns its name.
    pub fn add<'f>(
        &mut self,
        module: &Builder<'f>,
        memref: TypeRef<'f>,
        fill: impl Fn(&mut [u8]) + Send + 'c,
    ) -> Result<String> {
        let name = format!("opsmith_weights_{}", self.all.len());
        let global = module
            .op("memref.global")
            .attribute("sym_name", module.string_attribute(&name))
            .attribute("type", module.type_attribute(memref))
            .attribute("constant", module.unit_attribute())
            .build()?;
        let length = memref.to_type().map_or(0, |of| bytes_in(&of));
        self.bind(module, global, length, fill)?;
        Ok(name)
    }

    /// [`add`](Self::add), unless an equal `derivation` has made the global already.
    pub fn derive<'f>(
        &mut self,
        module: &Builder<'f>,
        memref: TypeRef<'f>,
        derivation: Derivation,
        fill: impl Fn(&mut [u8]) + Send + 'c,
    ) -> Result<String> {
        if let Some(name) = self.derived.get(&derivation) {
            return Ok(name.clone());
        }
        let name = self.add(module, memref, fill)?;
        self.derived.insert(derivation, name.clone());
        Ok(name)
    }

    /// A copy of the elements of `memref`, if it is all of a constant global of `module`.
    pub fn contents<'f>(
        &mut self,
        module: &Builder<'f>,
        memref: Value<'f>,
    ) -> Option<Arc<Contents>> {
        let source = memref.definition()?;
        let name = match source.name() {
            "memref.get_global" if memref.type_ref().is_row_major() => {
                source.attribute("name")?.as_text()?
            }
            "memref.expand_shape" | "memref.collapse_shape" => {
                return self.contents(module, source.operand(0)?);
            }
            _ => return None,
        };
        if let Some(held) = self.copies.get(&*name).and_then(Weak::upgrade) {
            return Some(held);
        }
        let (bytes, name) = (
            self.copy(module, &name, memref.type_ref())?,
            name.into_owned(),
        );
        let contents = Arc::new(Contents {
            name: name.clone(),
            bytes,
        });
        self.copies.insert(name, Arc::downgrade(&contents));
        Some(contents)
    }

    fn copy<'f>(&self, module: &Builder<'f>, name: &str, of: TypeRef<'f>) -> Option<Vec<u8>> {
        if let Some(data) = self.all.iter().find(|data| data.name == name) {
            return Some(data.to_vec());
        }
        let mut ops = module.block().ok()?.ops();
        let global = ops.find(|op| op.symbol().as_deref() == Some(name))?;
        let value = global
            .attribute("constant")
            .and(global.attribute("initial_value"))?;
        let bytes = self.elements(value, &of.to_type()?)?;
        let copy = bytes.to_vec();
        self.context.mapped_pages().release(bytes);
        Some(copy)
    }

    /// Those that the code of `module`, which is in the LLVM dialect, still reads.
    pub fn used_in(mut self, module: &Builder) -> Result<Vec<Data<'c>>> {
        let uses = ops_named(module, "llvm.mlir.addressof")?.into_iter();
        let names = uses.filter_map(|op| op.attribute("global_name")?.as_text());
        let names = FxHashSet::from_iter(names);
        self.all.retain(|data| names.contains(data.name.as_str()));
        Ok(self.all)
    }

    /// The elements of a constant of the type `of`, as compiled code keeps them.
    pub fn elements(&self, value: Attribute, of: &Type) -> Option<&'c [u8]> {
        let bytes = self.context.bytes_of(value)?;
        (bytes.len() == bytes_in(of) && of.element != Element::Bool).then_some(bytes)
    }
}

/// The memref of the global `name`.
pub fn get_global<'f>(builder: &Builder<'f>, name: &str, memref: TypeRef<'f>) -> Result<Value<'f>> {
    let get = builder.op("memref.get_global");
    get.attribute("name", builder.symbol_attribute(name))
        .value(memref)
}

/// The size of a static type, which saturates.
pub fn bytes_in(of: &Type) -> usize {
    let sizes = of.shape.iter().flatten().copied();
    sizes.fold(of.element.bytes(), usize::saturating_mul)
}
