//! Some ops need no check while they run, but are safe only in some forms. These rules refuse the others.

use opsmith_builder::Op;
use opsmith_transforms::aliasing::aliases::Aliases;

type Objection = Option<&'static str>;

pub fn function<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let is_external = op.body(0).is_none();
    is_external.then_some("declares an external function")
}

pub fn global<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let contents = op.attribute("initial_value");
    let of = op.attribute("type").and_then(|of| of.as_type());
    if op.attribute("constant").is_none() {
        Some("is a global that can change, which threads would share")
    } else if contents.is_none_or(|contents| !contents.is_dense()) {
        Some("has no contents")
    } else if of.is_none_or(|of| !of.is_row_major()) {
        Some("is not row-major")
    } else {
        None
    }
}

pub fn constant_memref<'f>(op: Op<'f>, aliases: &Aliases<'f>) -> Objection {
    let is_written = op.results().any(|memref| aliases.may_write(memref));
    is_written.then_some("gives a constant that may be written")
}

/// The first result is the start of the whole buffer, which need not hold an element.
pub fn metadata<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let harmless = ["memref.dealloc", "memref.extract_aligned_pointer_as_index"];
    let uses = op.results().next()?.uses();
    let is_accessed = uses.iter().any(|(by, _)| !harmless.contains(&by.name()));
    is_accessed.then_some("gives a base buffer that is accessed")
}

pub fn scalar_cast<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let gives_memref = op.results().any(|result| result.type_ref().is_memref());
    gives_memref.then_some("reinterprets a memref")
}
