//! The linker cannot find Rust functions by name, so this lists those that compiled code calls.

use crate::abi::services::Service;
use opsmith_builder::half::bf16;
use opsmith_runtime::portable::call;
use opsmith_runtime::process::Process;

/// Each function that compiled code may need, by name.
pub fn all<'a>() -> impl Iterator<Item = (&'a str, *const ())> {
    let services = Service::ALL.map(|service| (service.declaration().0, address(service)));
    let helpers = [("__truncsfbf2", truncate_to_bf16 as _)];
    services.into_iter().chain(helpers)
}

/// LLVM calls this even to move a `bf16` on most CPUs, and libgcc has it only since version 13. The
/// result is in the low bits of a float register.
extern "C" fn truncate_to_bf16(single: f32) -> f32 {
    f32::from_bits(bf16::from_f32(single).to_bits().into())
}

fn address(service: Service) -> *const () {
    match service {
        Service::Allocate => call::allocate::<Process> as _,
        Service::Free => call::free::<Process> as _,
        Service::Result => call::result::<Process> as _,
        Service::Fail => call::fail::<Process> as _,
        Service::Running => call::running::<Process> as _,
        Service::Launch => call::launch::<Process> as _,
    }
}
