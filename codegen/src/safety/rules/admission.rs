//! The reasons to refuse an op that needs no check while it runs.

use opsmith_builder::Op;
use opsmith_transforms::aliasing::aliases::Aliases;

type Objection = Option<&'static str>;

pub fn function<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    op.body(0)
        .is_none()
        .then_some("declares an external function")
}

pub fn global<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let (contents, of) = (op.attribute("initial_value"), op.attribute("type"));
    if op.attribute("constant").is_none() {
        Some("is a global that can change, which threads would share")
    } else if contents.is_none_or(|contents| !contents.is_dense()) {
        Some("has no contents")
    } else if of
        .and_then(|of| of.as_type())
        .is_none_or(|of| !of.is_row_major())
    {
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
    let is_accessed = op
        .results()
        .take(1)
        .flat_map(|base| base.uses())
        .any(|(user, _)| {
            !matches!(
                user.name(),
                "memref.dealloc" | "memref.extract_aligned_pointer_as_index"
            )
        });
    is_accessed.then_some("gives a base buffer that is accessed")
}

pub fn scalar_cast<'f>(op: Op<'f>, _: &Aliases<'f>) -> Objection {
    let gives_memref = op.results().any(|result| result.type_ref().is_memref());
    gives_memref.then_some("reinterprets a memref")
}
