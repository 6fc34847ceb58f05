//! A library's object uses the runtime crate, as a `Program` does. This writes the LLVM IR that joins the two.
//!
//! The services come as addresses, so that two versions of that crate can be in one program.

use crate::abi::services::Service;
use crate::lower::entry::entry_name;
use crate::object::{c_string, cpu};
use crate::pipeline::Lowered;
use crate::target::Target;

/// Defines `symbol`, which takes the services and gives the `Table` of the runtime's `shipped/code.rs`. It gives null
/// on a CPU that is too old, and to a second copy of the runtime, whose calls the services of the first would not find.
pub fn text(symbol: &str, lowered: &Lowered, target: &Target) -> String {
    let mut text = cpu::check(target) + "@glue.services = internal global ptr null\n";
    text.extend(
        Service::ALL
            .into_iter()
            .enumerate()
            .map(|(position, service)| forward(service, position)),
    );
    let mut entries = Vec::new();
    for entry in (0..lowered.signatures.len()).map(entry_name) {
        text += &format!("declare void @{entry}(ptr)\n");
        entries.push(format!("ptr @{entry}"));
    }
    let mut failures = Vec::new();
    for fault in &lowered.failures {
        for part in [fault.error.message(), fault.wording.unwrap_or_default()] {
            let global = format!("@glue.text.{}", failures.len());
            text += &c_string(&global, part);
            failures.push(format!("ptr {global}"));
        }
    }
    let list = |items: Vec<String>| {
        format!(
            "private constant [{} x ptr] [{}]",
            items.len(),
            items.join(", ")
        )
    };
    let (entries, failures) = (list(entries), list(failures));
    let (baseline, is_enough) = (cpu::baseline(target), cpu::IS_ENOUGH);
    format!(
        "{text}@glue.entries = {entries}
        @glue.failures = {failures}
        @glue.table = private constant [2 x ptr] [ptr @glue.entries, ptr @glue.failures]
        define ptr @{symbol}(ptr %services) {baseline} {{
          %swap = cmpxchg ptr @glue.services, ptr null, ptr %services monotonic monotonic
          %is_first = extractvalue {{ptr, i1}} %swap, 1
          %earlier = extractvalue {{ptr, i1}} %swap, 0
          %is_same = icmp eq ptr %earlier, %services
          %is_free = or i1 %is_first, %is_same
          %is_enough = call i1 {is_enough}()
          %can_run = and i1 %is_free, %is_enough
          %table = select i1 %can_run, ptr @glue.table, ptr null
          ret ptr %table
        }}\n"
    )
}

fn forward(service: Service, position: usize) -> String {
    let (name, parameters, results) = service.declaration();
    let words =
        Vec::from_iter((0..parameters).map(|number| format!("i64 %word.{number}"))).join(", ");
    let (result, call) = match results {
        0 => (
            "void",
            format!("tail call void %service({words})\n ret void"),
        ),
        _ => (
            "i64",
            format!("%result = tail call i64 %service({words})\n ret i64 %result"),
        ),
    };
    format!(
        "define {result} @{name}({words}) {{
          %services = load atomic ptr, ptr @glue.services monotonic, align 8
          %at = getelementptr ptr, ptr %services, i64 {position}
          %service = load ptr, ptr %at
          {call}
        }}\n"
    )
}
