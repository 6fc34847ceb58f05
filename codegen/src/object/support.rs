//! C cannot call an entry as it is, so this writes LLVM IR for a function around each, and for the
//! messages. The functions that it calls are those of `standalone.rs` in the runtime.

use super::cpu;
use super::interface::{Extent, Function, Interface, NamedParameter, Passed};
use crate::abi::fault::Fault;
use crate::lower::entry::entry_name;
use crate::target::Target;
use opsmith_builder::model::Element;
use std::num::NonZeroUsize;

const RUNTIME: &str = "
    declare i64 @opsmith_run(ptr, ptr, ptr, ptr, i64)
    declare void @opsmith_deliver(i64, ptr, ptr, ptr, ptr, i64)
    declare i1 @opsmith_is_array(ptr, i64, i64)
    declare i1 @opsmith_are_apart(ptr, i64, i64)
";

/// Stable Rust has no thread-local variable without `std`.
const CALL_IN_THREAD_LOCAL: &str = "
    @current.call = internal thread_local global ptr null
    define ptr @opsmith_current_call() {
      %place = call ptr @llvm.threadlocal.address(ptr @current.call)
      %call = load ptr, ptr %place
      ret ptr %call
    }
    define void @opsmith_set_current_call(ptr %call) {
      %place = call ptr @llvm.threadlocal.address(ptr @current.call)
      store ptr %call, ptr %place
      ret void
    }
";

const CALL_UNDER_KEY: &str = "
    declare ptr @opsmith_keyed_call()
    declare void @opsmith_set_keyed_call(ptr)
    define ptr @opsmith_current_call() {
      %call = call ptr @opsmith_keyed_call()
      ret ptr %call
    }
    define void @opsmith_set_current_call(ptr %call) {
      call void @opsmith_set_keyed_call(ptr %call)
      ret void
    }
";

/// What LLVM calls for instructions that a CPU lacks, and that a C library may lack too.
pub fn builtins(target: &Target) -> String {
    let mut text = include_str!("rounding.ll").to_owned();
    // Apple's own helpers are in its C library, and have another calling convention.
    if !target.is_apple() {
        text += include_str!("halves.ll");
    }
    text
}

pub fn wrappers(interface: &Interface, faults: &[Fault], target: &Target) -> String {
    let mut text = RUNTIME.to_owned() + &cpu::check(target);
    text += if target.has_thread_locals() {
        CALL_IN_THREAD_LOCAL
    } else {
        CALL_UNDER_KEY
    };
    // A status is a position in this list.
    let mut messages = vec!["success".to_owned()];
    messages.extend(faults.iter().map(|fault| fault.error.to_string()));
    for (position, function) in interface.functions.iter().enumerate() {
        let wrapper = Wrapper {
            function,
            messages: &mut messages,
            body: String::new(),
        };
        text += &wrapper.define(&entry_name(position), target);
    }
    text + &status_message(&interface.status_message, messages, cpu::baseline(target))
}

/// LLVM IR for a global that holds `text` as a C string.
pub fn c_string(global: &str, text: &str) -> String {
    let text = text.replace('\0', "\\0") + "\0";
    let bytes = String::from_iter(text.bytes().map(|byte| format!("\\{byte:02X}")));
    format!(
        "{global} = private constant [{} x i8] c\"{bytes}\"\n",
        text.len()
    )
}

fn status_message(symbol: &str, mut messages: Vec<String>, attributes: &str) -> String {
    let last = messages.len();
    messages.push("no function of this object returns that status".into());
    let (mut text, mut table) = (String::new(), Vec::new());
    for (status, message) in messages.iter().enumerate() {
        text += &c_string(&format!("@message.{status}"), message);
        table.push(format!("ptr @message.{status}"));
    }
    let (count, table) = (table.len(), table.join(", "));
    format!(
        "{text}@message.table = private constant [{count} x ptr] [{table}]
        define ptr @{symbol}(i32 %status) {attributes} {{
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
        let holds = self.value(condition);
        let status = self.messages.len();
        let message = format!("`{}`: {problem}", self.function.symbol);
        self.messages.push(message);
        self.push(format!(
            "br i1 {holds}, label %passed.{status}, label %failed.{status}
            failed.{status}: ret i32 {status}
            passed.{status}:"
        ));
    }

    fn require_pointer(&mut self, name: &str) {
        let condition = format!("icmp ne ptr %{name}, null");
        self.require(condition, format!("`{name}` is null"));
    }

    /// Stores null for a result that is to be allocated, unless there is nowhere to store it.
    fn clear(&mut self, NamedParameter { name, .. }: &NamedParameter) {
        let is_null = self.value(format!("icmp eq ptr %{name}, null"));
        let place = self.value(format!("select i1 {is_null}, ptr %slots, ptr %{name}"));
        self.push(format!("store ptr null, ptr {place}"));
    }

    /// Fills the slot that the runtime takes the result's memory from. Null asks it to allocate.
    fn prepare(&mut self, result: &NamedParameter, slot: usize) {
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
    fn pass(&mut self, argument: &NamedParameter, start: usize) {
        let (name, element) = (&argument.name, argument.parameter.r#type.element);
        let mut pointer = format!("%{name}");
        if argument.is_by_value() {
            pointer = self.value("alloca i64".into());
            let of = type_of(Passed::Value(element));
            self.push(format!("store {of} %{name}, ptr {pointer}"));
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
            let bytes = element.bytes();
            self.require(
                format!("call i1 @opsmith_is_array(ptr {first}, i64 {rank}, i64 {bytes})"),
                format!("`{name}` is null, or has sizes that no array can have"),
            );
        }
    }

    /// Writes a pointer and two numbers to the three words at `words`.
    fn store_triple(&mut self, words: &str, pointer: &str, [first, second]: [usize; 2]) {
        let triple = format!("[i64 0, i64 {first}, i64 {second}]");
        self.push(format!("store [3 x i64] {triple}, ptr {words}"));
        self.push(format!("store ptr {pointer}, ptr {words}"));
    }

    /// Describes a result as one row, in the form of an argument in the frame.
    fn row(&mut self, result: &NamedParameter) -> String {
        let length = result.parameter.r#type.shape.iter().flatten().product();
        let words = self.value("alloca [3 x i64]".into());
        self.store_triple(&words, &format!("%{}", result.name), [length, 1]);
        words
    }

    /// Kernels take it that what they write overlaps nothing else.
    fn require_apart(&mut self, mut arrays: Vec<Array>) {
        arrays.sort_by_key(|array| !array.is_written);
        let count = arrays.len();
        let written = arrays.iter().filter(|array| array.is_written).count();
        let table = self.value(format!("alloca [{count} x [3 x i64]]"));
        for (position, array) in arrays.iter().enumerate() {
            let row = self.word(&table, 3 * position);
            self.store_triple(&row, &array.words, [array.rank, array.element.bytes()]);
        }
        self.require(
            format!("call i1 @opsmith_are_apart(ptr {table}, i64 {written}, i64 {count})"),
            "an array that is written overlaps another, or itself".into(),
        );
    }

    fn define(mut self, entry: &str, target: &Target) -> String {
        let most_threads = target.threads.map_or(usize::MAX, NonZeroUsize::get);
        let function = self.function;
        let results = function.results();
        // The caller may free each after any failure, so this comes before all checks.
        for result in results.iter().filter(|result| result.is_dynamic()) {
            self.clear(result);
        }
        let problem = format!(
            "this CPU lacks instructions that code for `{}` uses",
            target.cpu
        );
        self.require(format!("call i1 {}()", cpu::IS_ENOUGH), problem);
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
        let mut words = 0;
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
            "call i64 @opsmith_run(ptr @{entry}, ptr %frame, ptr %slots, ptr %threads, i64 {most_threads})"
        ));
        for (slot, result) in results.iter().enumerate() {
            let (name, rank) = (&result.name, result.parameter.r#type.shape.len());
            if result.is_dynamic() {
                let (slot, sizes) = (self.word("%slots", slot), self.word("%frame", words));
                self.push(format!(
                    "call void @opsmith_deliver(i64 {status}, ptr {slot}, ptr %{name}, ptr {sizes}, ptr %{name}_sizes, i64 {rank})"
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
            define signext i32 @{}({}) noinline optnone {} {{
              %frame = alloca [{words} x i64]
              %slots = alloca [{} x ptr]
              {}%status = trunc i64 {status} to i32
              ret i32 %status
            }}\n",
            function.symbol,
            parameters.join(", "),
            cpu::baseline(target),
            results.len(),
            self.body
        )
    }
}
