//! The LLVM IR that makes lowered code stand alone: the runtime, a function for C around each entry,
//! and the messages.

use super::interface::{Extent, Function, Interface, Operand, Passed};
use crate::Target;
use crate::abi::services::{LEAST_PARALLEL_WORK, Service};
use crate::lower::entry::entry_name;
use opsmith_builder::Error;
use opsmith_builder::model::Element;
use std::num::NonZeroUsize;

/// Those that the runtime's launch reads. Any after them are for profiling.
const LAUNCH_PARAMETERS: usize = 5;

pub fn text(interface: &Interface, failures: &[Error], target: &Target) -> String {
    let threads = target.threads.map_or(usize::MAX, NonZeroUsize::get);
    let ignored = ", i64".repeat(Service::Launch.declaration().1 - LAUNCH_PARAMETERS);
    let mut text = include_str!("runtime.ll")
        .replace("$IGNORED", &ignored)
        .replace("$LEAST_PARALLEL_WORK", &LEAST_PARALLEL_WORK.to_string())
        .replace("$MOST_THREADS", &threads.to_string());
    text += match target.has_thread_locals() {
        true => include_str!("thread_local.ll"),
        false => include_str!("thread_key.ll"),
    };
    text += include_str!("overlap.ll");
    text += include_str!("rounding.ll");
    // Apple's own helpers are in its C library, and have another calling convention.
    if !target.is_apple() {
        text += include_str!("halves.ll");
    }

    // A status is a position in this list.
    let mut messages = vec!["success".to_owned()];
    messages.extend(failures.iter().map(Error::to_string));
    for (position, function) in interface.functions.iter().enumerate() {
        let wrapper = Wrapper {
            function,
            messages: &mut messages,
            body: String::new(),
        };
        text += &wrapper.define(&entry_name(position));
    }
    text + &status_message(&interface.status_message, messages)
}

fn status_message(symbol: &str, mut messages: Vec<String>) -> String {
    let (last, mut text, mut table) = (messages.len(), String::new(), Vec::new());
    messages.push("no function of this object returns that status".into());
    for (status, message) in messages.iter().enumerate() {
        let message = message.replace('\0', "\\0") + "\0";
        let bytes: String = message
            .bytes()
            .map(|byte| format!("\\{byte:02X}"))
            .collect();
        text += &format!(
            "@message.{status} = private constant [{} x i8] c\"{bytes}\"\n",
            message.len()
        );
        table.push(format!("ptr @message.{status}"));
    }
    let (count, table) = (table.len(), table.join(", "));
    format!(
        "{text}@message.table = private constant [{count} x ptr] [{table}]
        define ptr @{symbol}(i32 %status) {{
          %known = call i32 @llvm.umin(i32 %status, i32 {last})
          %at = getelementptr ptr, ptr @message.table, i32 %known
          %message = load ptr, ptr %at
          ret ptr %message
        }}\n"
    )
}

fn type_of(passed: Passed) -> String {
    match passed {
        Passed::Value(Element::F32) => "float".into(),
        Passed::Value(Element::F64) => "double".into(),
        Passed::Value(element) => format!("i{}", element.bytes() * 8),
        Passed::Stride => "i64".into(),
        _ => "ptr".into(),
    }
}

fn spell(extent: Extent) -> String {
    match extent {
        Extent::Fixed(number) => number.to_string(),
        Extent::Given(name) => format!("%{name}"),
    }
}

/// An array that the caller passes.
struct Array {
    /// Names the address of its pointer, sizes and strides.
    words: String,
    rank: usize,
    element: Element,
    is_written: bool,
}

/// Builds the function that C calls. That checks pointers and sizes, and fills the entry's frame.
struct Wrapper<'a> {
    function: &'a Function,
    messages: &'a mut Vec<String>,
    body: String,
}

impl Wrapper<'_> {
    fn push(&mut self, instruction: String) {
        self.body += &(instruction + "\n");
    }

    /// Adds `instruction`, and returns the name of its result.
    fn value(&mut self, instruction: String) -> String {
        let name = format!("%value.{}", self.body.len());
        self.push(format!("{name} = {instruction}"));
        name
    }

    fn word(&mut self, array: &str, position: usize) -> String {
        self.value(format!("getelementptr i64, ptr {array}, i64 {position}"))
    }

    /// Returns a status of its own unless `condition`, an instruction, gives true.
    fn require(&mut self, condition: String, problem: String) {
        let (holds, status) = (self.value(condition), self.messages.len());
        self.messages
            .push(format!("`{}`: {problem}", self.function.symbol));
        self.push(format!(
            "br i1 {holds}, label %passed.{status}, label %failed.{status}
            failed.{status}: ret i32 {status}
            passed.{status}:"
        ));
    }

    fn require_pointer(&mut self, name: &str) {
        self.require(
            format!("icmp ne ptr %{name}, null"),
            format!("`{name}` is null"),
        );
    }

    /// Stores null for a result that is to be allocated, unless there is nowhere to store it.
    fn clear(&mut self, Operand { name, .. }: &Operand) {
        let is_null = self.value(format!("icmp eq ptr %{name}, null"));
        let place = self.value(format!("select i1 {is_null}, ptr %slots, ptr %{name}"));
        self.push(format!("store ptr null, ptr {place}"));
    }

    /// Fills the slot that the runtime takes the result's memory from. Null asks it to allocate.
    fn prepare(&mut self, result: &Operand, slot: usize) {
        let name = &result.name;
        let memory = if result.is_dynamic() {
            self.require_pointer(name);
            self.require_pointer(&format!("{name}_sizes"));
            "null".into()
        } else if result.parameter.r#type.shape.contains(&Some(0)) {
            // Any address will do but null, which C may well pass for an empty array.
            "%frame".into()
        } else {
            self.require_pointer(name);
            format!("%{name}")
        };
        let slot = self.word("%slots", slot);
        self.push(format!("store ptr {memory}, ptr {slot}"));
    }

    /// Writes the argument's pointer, sizes and strides from the word `start` of the frame.
    fn pass(&mut self, argument: &Operand, start: usize) {
        let (name, element) = (&argument.name, argument.parameter.r#type.element);
        let mut pointer = format!("%{name}");
        if argument.is_by_value() {
            pointer = self.value("alloca i64".into());
            self.push(format!(
                "store {} %{name}, ptr {pointer}",
                type_of(Passed::Value(element))
            ));
        }
        let sizes: Vec<_> = argument.sizes().into_iter().map(spell).collect();
        let rank = sizes.len();
        let strides = match argument.strides() {
            Some(strides) => strides.into_iter().map(spell).collect(),
            None => {
                let mut strides = vec!["1".to_owned(); rank];
                for axis in (1..rank).rev() {
                    strides[axis - 1] =
                        self.value(format!("mul i64 {}, {}", strides[axis], sizes[axis]));
                }
                strides
            }
        };
        let first = self.word("%frame", start);
        self.push(format!("store ptr {pointer}, ptr {first}"));
        for (number, position) in sizes.iter().chain(&strides).zip(1..) {
            let word = self.word(&first, position);
            self.push(format!("store i64 {number}, ptr {word}"));
        }
        if !argument.is_by_value() {
            self.require(
                format!(
                    "call i1 @runtime.is_array(ptr {first}, i64 {rank}, i64 {})",
                    element.bytes()
                ),
                format!("`{name}` is null, or has sizes that no array can have"),
            );
        }
    }

    /// Describes a result as one row, in the form of an argument in the frame.
    fn row(&mut self, result: &Operand) -> String {
        let length: usize = result.parameter.r#type.shape.iter().flatten().product();
        let words = self.value("alloca [3 x i64]".into());
        self.push(format!(
            "store [3 x i64] [i64 0, i64 {length}, i64 1], ptr {words}"
        ));
        self.push(format!("store ptr %{}, ptr {words}", result.name));
        words
    }

    /// Kernels take it that what they write overlaps nothing else.
    fn require_apart(&mut self, mut arrays: Vec<Array>) {
        arrays.sort_by_key(|array| !array.is_written);
        let count = arrays.len();
        let written = arrays.iter().filter(|array| array.is_written).count();
        let table = self.value(format!("alloca [{count} x %Array]"));
        for (
            position,
            Array {
                words,
                rank,
                element,
                ..
            },
        ) in arrays.into_iter().enumerate()
        {
            let (entry, bytes) = (self.word(&table, 3 * position), element.bytes());
            self.push(format!(
                "store %Array {{ ptr null, i64 {rank}, i64 {bytes} }}, ptr {entry}"
            ));
            self.push(format!("store ptr {words}, ptr {entry}"));
        }
        self.require(
            format!("call i1 @runtime.are_apart(ptr {table}, i64 {written}, i64 {count})"),
            "an array that is written overlaps another, or itself".into(),
        );
    }

    fn define(mut self, entry: &str) -> String {
        let (function, mut words) = (self.function, 0);
        let results = function.results();
        // The caller may free each after any failure, so this comes before all checks.
        for result in results.iter().filter(|result| result.is_dynamic()) {
            self.clear(result);
        }
        let mut arrays = Vec::new();
        for (slot, result) in results.iter().enumerate() {
            self.prepare(result, slot);
            if !result.is_dynamic() {
                arrays.push(Array {
                    words: self.row(result),
                    rank: 1,
                    element: result.parameter.r#type.element,
                    is_written: true,
                });
            }
        }
        for argument in function.arguments() {
            let (of, is_written) = (&argument.parameter.r#type, argument.parameter.written);
            self.pass(&argument, words);
            if !argument.is_by_value() {
                arrays.push(Array {
                    words: self.word("%frame", words),
                    rank: of.shape.len(),
                    element: of.element,
                    is_written,
                });
            }
            words += 1 + 2 * of.shape.len();
        }
        self.require_apart(arrays);
        let status = self.value(format!(
            "call i32 @runtime.run(ptr @{entry}, ptr %frame, ptr %slots, ptr %threads)"
        ));
        for (slot, result) in results.iter().enumerate() {
            let (name, rank) = (&result.name, result.parameter.r#type.shape.len());
            if result.is_dynamic() {
                let (slot, sizes) = (self.word("%slots", slot), self.word("%frame", words));
                self.push(format!(
                    "call void @runtime.deliver(i32 {status}, ptr {slot}, ptr %{name}, ptr {sizes}, ptr %{name}_sizes, i64 {rank})"
                ));
            }
            words += rank;
        }
        let parameters = function.parameters().into_iter().flatten();
        let parameters: Vec<_> = parameters
            .map(|(name, passed)| format!("{} %{name}", type_of(passed)))
            .collect();
        // There is nothing to optimise, and trying takes time in the square of the number of arguments.
        format!(
            "declare void @{entry}(ptr)
            define signext i32 @{}({}) noinline optnone {{
              %frame = alloca [{words} x i64]
              %slots = alloca [{} x ptr]
              {}ret i32 {status}
            }}\n",
            function.symbol,
            parameters.join(", "),
            results.len(),
            self.body
        )
    }
}
