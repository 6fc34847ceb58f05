//! Declares an object's functions in C and in Rust.

use super::interface::{Function, Interface, Operand, Passed};
use crate::Target;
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
    let show = |byte: u8| match byte.is_ascii_alphanumeric() || b" _.-$:".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(show).collect()
}

/// The lines of a comment that give a function's name in the module, and its types.
fn summary(function: &Function, start: &str) -> String {
    let line = |Operand { name, parameter }: &Operand, has_layout: bool| {
        let strides = parameter.strides.iter().filter(|_| has_layout);
        let layout: String = strides.map(|strides| format!(", `{strides}`")).collect();
        format!("\n{start} - `{name}`: `{}`{layout}", parameter.r#type)
    };
    let (arguments, results) = (function.arguments(), function.results());
    let lines = arguments.iter().map(|argument| line(argument, true));
    let lines: String = lines
        .chain(results.iter().map(|result| line(result, false)))
        .collect();
    format!("`@{}`{lines}", commentable(&function.signature.name))
}

fn parameters(function: &Function, declare: fn(&str, Passed) -> String, indent: &str) -> String {
    let line = |group: Vec<(String, Passed)>| {
        let group: Vec<_> = group
            .iter()
            .map(|(name, passed)| declare(name, *passed))
            .collect();
        format!("\n{indent}{}", group.join(", "))
    };
    let lines: Vec<_> = function.parameters().into_iter().map(line).collect();
    lines.join(",")
}

pub fn header(interface: &Interface, target: &Target) -> String {
    let declare = |function: &Function| {
        let (summary, parameters) = (summary(function, " *"), parameters(function, in_c, "    "));
        format!(
            "/* {summary}\n */\nint {}({parameters});\n\n",
            function.symbol
        )
    };
    let functions: String = interface.functions.iter().map(declare).collect();
    let Interface {
        name,
        status_message,
        ..
    } = interface;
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
    let declare = |function: &Function| {
        let (summary, parameters) = (
            summary(function, "    ///"),
            parameters(function, in_rust, "        "),
        );
        format!(
            "    /// {summary}\n    pub fn {}({parameters},\n    ) -> i32;\n\n",
            function.symbol
        )
    };
    let functions: String = interface.functions.iter().map(declare).collect();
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
