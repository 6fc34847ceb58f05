//! Whoever links an object needs its functions declared. This writes them in C and in Rust.

use super::interface::{Function, Interface, NamedParameter, Passed};
use crate::target::Target;
use opsmith_builder::model::Element;

const CONVENTIONS: &str = "\
 * Each function returns 0, or else a status that has a message. Any number of threads may call at once.
 *
 * An array is row-major unless its type has strides, which count elements. Its dynamic sizes and
 * strides follow its pointer. What a function writes may overlap no other array.
 *
 * A result with a static shape goes into memory of yours. For any other, the function stores a pointer
 * that you pass to free(), or NULL if it fails, and one size for each dimension.
 *
 * f16 and bf16 are passed as their bits, and a complex number as two floats.";

const THREADS_IN_C: &str = "\
#ifndef OPSMITH_THREADS
#define OPSMITH_THREADS
/* Threads for large ops to use. With NULL in its place, a call stays on its own thread. */
typedef struct opsmith_threads {
    /* Calls task(data, i) once for each i below count, on any threads, and waits for them all. */
    void (*parallel_for)(void *pool, size_t count, void (*task)(void *data, size_t i), void *data);
    void *pool;
    /* The most tasks that one parallel_for is given. */
    size_t count;
} opsmith_threads;
#endif";

const THREADS_IN_RUST: &str = r#"/// Threads for large ops to use. With null in its place, a call stays on its own thread.
#[repr(C)]
#[allow(dead_code)]
pub struct Threads {
    /// Calls `task(data, i)` once for each `i` below `count`, on any threads, and waits for them all.
    pub parallel_for: unsafe extern "C" fn(
        pool: *mut ::core::ffi::c_void,
        count: usize,
        task: unsafe extern "C" fn(data: *mut ::core::ffi::c_void, i: usize),
        data: *mut ::core::ffi::c_void,
    ),
    /// What `parallel_for` gets first.
    pub pool: *mut ::core::ffi::c_void,
    /// The most tasks that one `parallel_for` is given.
    pub count: usize,
}"#;

/// The type that stands for `element` in both languages.
fn carrier(element: Element) -> Element {
    match element {
        Element::F16 | Element::BF16 => Element::U16,
        other => other.part(),
    }
}

fn in_c(name: &str, passed: Passed) -> String {
    let of = |element| match carrier(element) {
        Element::Bool => "bool".into(),
        Element::F32 => "float".into(),
        Element::F64 => "double".into(),
        Element::Index => "size_t".into(),
        integer if integer.is_unsigned() => format!("uint{}_t", integer.bits()),
        integer => format!("int{}_t", integer.bits()),
    };
    match passed {
        Passed::Threads => format!("const opsmith_threads *{name}"),
        Passed::Value(element) => format!("{} {name}", of(element)),
        Passed::Read(element) => format!("const {} *{name}", of(element)),
        Passed::Written(element) => format!("{} *{name}", of(element)),
        Passed::Allocated(element) => format!("{} **{name}", of(element)),
        Passed::Stride => format!("ptrdiff_t {name}"),
    }
}

fn in_rust(name: &str, passed: Passed) -> String {
    let (pointers, of) = match passed {
        Passed::Threads => ("*const ", "Threads"),
        Passed::Value(element) => ("", carrier(element).name()),
        Passed::Read(element) => ("*const ", carrier(element).name()),
        Passed::Written(element) => ("*mut ", carrier(element).name()),
        Passed::Allocated(element) => ("*mut *mut ", carrier(element).name()),
        Passed::Stride => ("", "isize"),
    };
    format!("{name}: {pointers}{of}")
}

/// `text` with `%XX` for each byte that could end a comment, continue a line or hide what follows.
fn commentable(text: &str) -> String {
    let mut shown = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b" _.-$:".contains(&byte) {
            shown.push(byte.into());
        } else {
            shown += &format!("%{byte:02X}");
        }
    }
    shown
}

/// The lines of a comment that give a function's name in the module, and its types.
fn summary(function: &Function, start: &str) -> String {
    let line = |NamedParameter { name, parameter }: &NamedParameter| {
        format!("\n{start} - `{name}`: `{}`", parameter.r#type)
    };
    let mut text = format!("`@{}`", commentable(&function.signature.name));
    for argument in function.arguments() {
        text += &line(&argument);
        if let Some(strides) = &argument.parameter.strides {
            text += &format!(", `{strides}`");
        }
    }
    text.extend(function.results().iter().map(line));
    text
}

fn parameters(function: &Function, declare: fn(&str, Passed) -> String, indent: &str) -> String {
    let mut lines = Vec::new();
    for group in function.parameters() {
        let group = Vec::from_iter(group.iter().map(|(name, passed)| declare(name, *passed)));
        lines.push(format!("\n{indent}{}", group.join(", ")));
    }
    lines.join(",")
}

pub fn header(interface: &Interface, target: &Target) -> String {
    let mut functions = String::new();
    for function @ Function { symbol, .. } in &interface.functions {
        let summary = summary(function, " *");
        let parameters = parameters(function, in_c, "    ");
        functions += &format!("/* {summary}\n */\nint {symbol}({parameters});\n\n");
    }
    let (name, status_message) = (&interface.name, &interface.status_message);
    let (cpu, triple) = (commentable(&target.cpu), commentable(&target.triple));
    format!(
        r#"/* Generated by opsmith, for the CPU {cpu} on {triple}. Link with the object and libm.
 *
 {CONVENTIONS}
 */
#ifndef OPSMITH_{name}_H
#define OPSMITH_{name}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{THREADS_IN_C}

{functions}/* The cause and place of a failure. The text is never freed. */
const char *{status_message}(int status);

#ifdef __cplusplus
}}
#endif
#endif
"#
    )
}

pub fn bindings(interface: &Interface) -> String {
    let mut functions = String::new();
    for function @ Function { symbol, .. } in &interface.functions {
        let summary = summary(function, "    ///");
        let parameters = parameters(function, in_rust, "        ");
        functions +=
            &format!("    /// {summary}\n    pub fn {symbol}({parameters},\n    ) -> i32;\n\n");
    }
    let status_message = &interface.status_message;
    format!(
        r#"/* Generated by opsmith.
 *
 {CONVENTIONS}
 */

{THREADS_IN_RUST}

#[allow(dead_code)]
unsafe extern "C" {{
{functions}    /// The cause and place of a failure. The text is never freed.
    pub safe fn {status_message}(status: i32) -> *const ::core::ffi::c_char;
}}
"#
    )
}
