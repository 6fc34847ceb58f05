//! LLVM's back end must not see a masked store of one lane.
//!
//! With AVX-512 it merges such a store with a truncation before it, and then writes the wide element
//! (LLVM issue 179489).

use crate::ffi::{Owned, instructions, list};
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

const MASKED_STORE: &str = "llvm.masked.store";

/// Makes each masked store of just one integer a plain store.
///
/// # Safety
///
/// `module` must be live, and nothing else may hold its instructions.
pub unsafe fn unmask_single_lanes(module: LLVMModuleRef) {
    // SAFETY: The stores are found before any is erased. Each has a vector, a pointer and a mask, and
    // the lane is one of the vector's.
    unsafe {
        let intrinsic = LLVMLookupIntrinsicID(MASKED_STORE.as_ptr().cast(), MASKED_STORE.len());
        let is_masked_store = |&call: &LLVMValueRef| {
            !LLVMIsAIntrinsicInst(call).is_null()
                && LLVMGetIntrinsicID(LLVMGetCalledValue(call)) == intrinsic
        };
        let stores: Vec<_> = list(LLVMGetFirstFunction(module), LLVMGetNextFunction)
            .flat_map(|function| instructions(function))
            .filter(is_masked_store)
            .collect();
        let context = LLVMGetModuleContext(module);
        let builder = Owned(LLVMCreateBuilderInContext(context), LLVMDisposeBuilder);
        for store in stores {
            let [vector, pointer, mask] = [0, 1, 2].map(|operand| LLVMGetOperand(store, operand));
            let element = LLVMGetElementType(LLVMTypeOf(vector));
            // Other integers are not laid out in a vector as they are in an array.
            let can_truncate = LLVMGetTypeKind(element) == LLVMTypeKind::LLVMIntegerTypeKind
                && matches!(LLVMGetIntTypeWidth(element), 8 | 16 | 32);
            if !can_truncate {
                continue;
            }
            let Some(lane) = single_lane(mask) else {
                continue;
            };
            LLVMPositionBuilderBefore(builder.0, store);
            let name = c"".as_ptr();
            let mut lane = LLVMConstInt(LLVMInt64TypeInContext(context), lane.into(), 0);
            let value = LLVMBuildExtractElement(builder.0, vector, lane, name);
            let address = LLVMBuildGEP2(builder.0, element, pointer, &mut lane, 1, name);
            LLVMSetAlignment(LLVMBuildStore(builder.0, value, address), 1);
            LLVMInstructionEraseFromParent(store);
        }
    }
}

/// The lane that is set, if `mask` is a constant with just one.
///
/// # Safety
///
/// `mask` must be a live vector of `i1`.
unsafe fn single_lane(mask: LLVMValueRef) -> Option<u32> {
    // SAFETY: Only a constant vector is asked for its elements, and only for those that it has.
    unsafe {
        if LLVMIsAConstantVector(mask).is_null() {
            return None;
        }
        let is_set = |&lane: &u32| {
            let bit = LLVMGetAggregateElement(mask, lane);
            LLVMIsNull(bit) == 0 && LLVMIsUndef(bit) == 0
        };
        let mut set = (0..LLVMGetVectorSize(LLVMTypeOf(mask))).filter(is_set);
        let first = set.next()?;
        set.next().is_none().then_some(first)
    }
}
