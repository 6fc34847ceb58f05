//! The linker cannot find Rust functions by name, so this lists those that compiled code calls.

use crate::abi::services::Service;
use opsmith_builder::half::bf16;
use opsmith_runtime::process::SERVICES;

const _: () = assert!(SERVICES.len() == Service::ALL.len());

/// Each function that compiled code may need, by name.
pub fn all<'a>() -> impl Iterator<Item = (&'a str, *const ())> {
    let names = Service::ALL.map(|service| service.declaration().0);
    let helpers = [("__truncsfbf2", truncate_to_bf16 as _)];
    names.into_iter().zip(SERVICES).chain(helpers)
}

/// LLVM calls this even to move a `bf16` on most CPUs, and libgcc has it only since version 13. The
/// result is in the low bits of a float register.
extern "C" fn truncate_to_bf16(single: f32) -> f32 {
    f32::from_bits(bf16::from_f32(single).to_bits().into())
}
