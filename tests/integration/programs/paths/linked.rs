//! Calls the functions of an object from C, and reads back what they gave.

use crate::programs::interpret::Outcome;
use crate::programs::text::list;
use crate::programs::tree::{Data, Element, Program, Value};
use opsmith::Object;
use std::process::Command;

/// The object's name.
pub const NAME: &str = "batch";

/// Each call prints one line: its error, or the sizes and numbers of each result and argument.
const PRELUDE: &str = r#"#include "batch.h"
int printf(const char *, ...);
void free(void *);
static long long whole(float x) { return x == (long long)x ? (long long)x : INT64_MIN; }
#define SHOW(name, type, number) \
    static void show_##name(const type *elements, int rank, const size_t *sizes) { \
        size_t count = 1; \
        for (int axis = 0; axis < rank; axis++) count *= sizes[axis], printf("%zu ", sizes[axis]); \
        printf(":"); \
        for (size_t i = 0; i < count; i++) printf("%lld ", (long long)number(elements[i])); \
        printf(";"); \
    }
SHOW(i1, bool, -) SHOW(i8, int8_t, +) SHOW(i16, int16_t, +) SHOW(i32, int32_t, +)
SHOW(i64, int64_t, +) SHOW(index, size_t, +) SHOW(f32, float, whole)
"#;

fn c_type(element: Element) -> String {
    match element {
        Element::I1 => "bool".into(),
        Element::Index => "size_t".into(),
        Element::F32 => "float".into(),
        _ => format!("int{}_t", element.bits()),
    }
}

/// C has no empty arrays, so there is always one number more.
fn initializer(numbers: impl IntoIterator<Item = i64>) -> String {
    format!("{{{}}}", list(numbers.into_iter().chain([0])))
}

fn call(program: &Program) -> String {
    let (mut declared, mut passed, mut shown) = (String::new(), Vec::new(), String::new());
    let show = |name: &str, value: &Value| {
        format!(
            "show_{}({name}, {}, {name}_sizes);\n",
            value.of.element,
            value.of.shape.len()
        )
    };
    let mut result_parameters = Vec::new();
    for (position, result) in program.body.results.iter().enumerate() {
        let (name, of) = (format!("r{position}"), c_type(result.of.element));
        let sizes = initializer(result.of.shape.iter().map(|size| size.unwrap_or(0)));
        declared += &format!("size_t {name}_sizes[] = {sizes};\n");
        shown += &show(&name, result);
        if let Some(count) = result.of.shape.iter().copied().product::<Option<i64>>() {
            declared += &format!("{of} {name}[{count} + 1];\n");
            result_parameters.push(name);
        } else {
            declared += &format!("{of} *{name};\n");
            result_parameters.push(format!("&{name}, {name}_sizes"));
            shown += &format!("free({name});\n");
        }
    }
    for (argument, input) in program.body.arguments.iter().zip(&program.inputs) {
        let (name, of) = (format!("a{}", argument.id), c_type(argument.of.element));
        let [numbers, sizes] = [&input.numbers, &input.sizes].map(|list| initializer(list.clone()));
        declared += &format!(
            "static {of} {name}[] = {numbers};\nstatic size_t {name}_sizes[] = {sizes};\n"
        );
        shown += &show(&name, argument);
        passed.push(if argument.of.is_scalar() {
            format!("*{name}")
        } else {
            name
        });
        let sizes = argument.of.shape.iter().zip(&input.sizes);
        passed.extend(
            sizes
                .filter(|(known, _)| known.is_none())
                .map(|(_, size)| size.to_string()),
        );
    }
    let passed = list(
        passed
            .into_iter()
            .chain(result_parameters)
            .chain(["0".into()]),
    );
    format!(
        "{{\n{declared}int status = {NAME}_{}({passed});\n\
         if (status) printf(\"!%s\", {NAME}_status_message(status));\nelse {{\n{shown}}}\nprintf(\"\\n\");\n}}\n",
        program.name()
    )
}

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let [printed, complaint] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    match output.status.success() {
        true => Ok(printed.into()),
        false => Err(format!(
            "the C program failed with {}: {complaint}",
            output.status
        )),
    }
}

fn outcome(program: &Program, line: &str) -> Result<Outcome, String> {
    if let Some(error) = line.strip_prefix('!') {
        return Err(error.into());
    }
    let numbers = |text: &str| {
        text.split_whitespace()
            .map(|word| word.parse().unwrap_or(i64::MIN))
            .collect()
    };
    let arrays = line.split(';').filter_map(|array| array.split_once(':'));
    let mut arrays = arrays.map(|(sizes, elements)| Data {
        sizes: numbers(sizes),
        numbers: numbers(elements),
    });
    Ok(Outcome {
        results: arrays.by_ref().take(program.body.results.len()).collect(),
        arguments: arrays.collect(),
    })
}

pub fn call_all(
    object: &Object,
    programs: &[&Program],
) -> Result<Vec<Result<Outcome, String>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, executable) = (folder.path().join("main.c"), folder.path().join("main"));
    let calls = String::from_iter(programs.iter().copied().map(call));
    std::fs::write(&source, format!("{PRELUDE}int main(void) {{\n{calls}}}\n")).unwrap();
    let object = object.write(&folder).unwrap();
    run(Command::new("cc")
        .args([&source, &object])
        .args(["-w", "-lm", "-o"])
        .arg(&executable))?;
    let printed = run(&mut Command::new(executable))?;
    assert_eq!(printed.lines().count(), programs.len(), "{printed}");
    let lines = programs.iter().zip(printed.lines());
    Ok(lines
        .map(|(program, line)| outcome(program, line))
        .collect())
}
