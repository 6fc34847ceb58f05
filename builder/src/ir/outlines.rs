//! An op is verified whenever MLIR's interfaces are asked about it, and for a `linalg.generic` that is
//! slow. Most of the time goes to its maps and shapes, which the layers of a model repeat.

use super::{Context, Op};
use mlir_sys::mlirOperationGetContext;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ffi::c_void;

/// All that the verifier of a generic reads of it, but for the ops of its body: the addresses of its
/// attributes and its types. A null parts one list of types from the next.
type Outline = SmallVec<[*const c_void; 24]>;

thread_local! {
    /// The context that remembers, and the outlines that have verified in it.
    static SOUND: RefCell<Option<(*const c_void, FxHashSet<Outline>)>> = const { RefCell::new(None) };
}

impl Context {
    /// Runs `work`, during which generics that have the same maps and types are verified sooner.
    #[doc(hidden)]
    pub fn remembering_outlines<T>(&self, work: impl FnOnce() -> T) -> T {
        /// An address means nothing once its context is gone.
        struct Forget;

        impl Drop for Forget {
            fn drop(&mut self) {
                SOUND.set(None);
            }
        }

        let _forget = Forget;
        SOUND.set(Some((self.raw.ptr.cast_const(), FxHashSet::default())));
        work()
    }
}

impl Op<'_> {
    /// Whether it verifies, if the order of the ops in the body of a generic may be left unchecked.
    pub(super) fn has_sound_parts(self) -> bool {
        let Some(outline) = self.outline() else {
            return self.verify().is_ok();
        };
        if SOUND.with_borrow(|sound| sound.as_ref().is_some_and(|it| it.1.contains(&outline))) {
            let inner = self.blocks().flat_map(|block| block.ops());
            return self.verify_each(inner).is_ok();
        }
        let verifies = self.verify().is_ok();
        if verifies {
            SOUND.with_borrow_mut(|sound| sound.as_mut().map(|it| it.1.insert(outline)));
        }
        verifies
    }

    /// `None` unless it is a generic of the context that remembers, with one block that ends in a yield.
    fn outline(self) -> Option<Outline> {
        let remembering = SOUND.with_borrow(|sound| Some(sound.as_ref()?.0))?;
        // SAFETY: The op is live.
        let context = unsafe { mlirOperationGetContext(self.raw) };
        if context.ptr.cast_const() != remembering || self.name() != "linalg.generic" {
            return None;
        }
        let body = self.body(0)?;
        let has_one_block = self.region_count() == 1 && self.blocks().count() == 1;
        if !has_one_block || body.last()?.name() != "linalg.yield" {
            return None;
        }
        let mut outline = Outline::new();
        for name in crate::generic::STRUCTURE {
            outline.push(self.attribute(name)?.raw.ptr);
        }
        outline.extend(self.operands().iter().map(|it| it.type_ref().raw.ptr));
        outline.push(std::ptr::null());
        outline.extend(self.results().map(|it| it.type_ref().raw.ptr));
        outline.push(std::ptr::null());
        outline.extend(body.arguments().map(|it| it.type_ref().raw.ptr));
        Some(outline)
    }
}
