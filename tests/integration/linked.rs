//! Calls the functions of an object from C, and reads back what they gave.

use crate::language::number::{Exact, Number};
use opsmith::Object;
use opsmith::half::{bf16, f16};
use opsmith::model::{Container, Element, Type};
use opsmith::ndarray::ArrayD;
use std::fs::File;
use std::process::Command;

/// The object's name.
pub const NAME: &str = "batch";

/// The elements of the arguments come from the standard input. Each call writes a line with its error,
/// or else an empty line and then the sizes and elements of each result and argument.
const PRELUDE: &str = r#"#include "batch.h"
#include <stdio.h>
#include <stdlib.h>
static void *take(size_t bytes) {
    void *elements = malloc(bytes);
    if (fread(elements, 1, bytes, stdin) != bytes) abort();
    return elements;
}
static void give(void *elements, size_t bytes, int rank, const size_t *sizes) {
    fwrite(sizes, sizeof *sizes, rank, stdout);
    for (int axis = 0; axis < rank; axis++) bytes *= sizes[axis];
    fwrite(elements, 1, bytes, stdout);
    free(elements);
}
static void backwards(void *pool, size_t count, void (*task)(void *, size_t), void *data) {
    while (count--) task(data, count);
}
static opsmith_threads threads = {backwards, NULL, 3};
"#;

pub struct Call {
    pub function: String,
    pub arguments: Vec<(Type, ArrayD<Exact>)>,
    pub results: Vec<Type>,
}

pub struct Returned {
    pub results: Vec<ArrayD<Exact>>,
    /// What they hold after the call.
    pub arguments: Vec<ArrayD<Exact>>,
}

fn c_type(element: Element) -> String {
    match element {
        Element::Bool => "bool".into(),
        Element::Index => "size_t".into(),
        Element::F32 => "float".into(),
        Element::F64 => "double".into(),
        _ if element.is_unsigned() || element.is_float() => format!("uint{}_t", element.bits()),
        _ => format!("int{}_t", element.bits()),
    }
}

fn encode(element: Element, number: Exact) -> impl Iterator<Item = u8> {
    assert!(!element.is_complex());
    let bits: u64 = match element {
        Element::Bool => bool::from_exact(number).into(),
        Element::F16 => f16::from_exact(number).to_bits().into(),
        Element::BF16 => bf16::from_exact(number).to_bits().into(),
        Element::F32 => f32::from_exact(number).to_bits().into(),
        Element::F64 => f64::from_exact(number).to_bits(),
        _ => u64::from_exact(number),
    };
    bits.to_le_bytes().into_iter().take(element.bytes())
}

/// Takes one element off `bytes`.
fn decode(element: Element, bytes: &mut &[u8]) -> Exact {
    let own = bytes.split_off(..element.bytes()).unwrap().iter();
    let bits = own.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - element.bits();
    match element {
        Element::F16 => f16::from_bits(bits as u16).exact(),
        Element::BF16 => bf16::from_bits(bits as u16).exact(),
        Element::F32 => f32::from_bits(bits as u32).exact(),
        Element::F64 => f64::from_bits(bits).exact(),
        _ if element.is_unsigned() || element == Element::Bool => bits.exact(),
        _ => ((bits as i64) << spare >> spare).exact(),
    }
}

/// Declares the array `name` and its sizes. C has no empty arrays, so there is one size more.
fn declare(name: &str, elements: String, sizes: impl Iterator<Item = usize>) -> String {
    let sizes = String::from_iter(sizes.map(|size| format!("{size}, ")));
    format!("void *{name} = {elements};\nsize_t {name}_sizes[] = {{{sizes}0}};\n")
}

fn give(name: &str, of: &Type) -> String {
    let (bytes, rank) = (of.element.bytes(), of.shape.len());
    format!("give({name}, {bytes}, {rank}, {name}_sizes);\n")
}

impl Call {
    fn source(&self) -> String {
        let (mut declared, mut passed, mut given) = (String::new(), Vec::new(), String::new());
        let mut places = Vec::new();
        for (position, of) in self.results.iter().enumerate() {
            let name = format!("r{position}");
            let count: Option<usize> = of.shape.iter().copied().product();
            let (elements, place) = match count {
                Some(count) => (
                    format!("malloc({count} * {})", of.element.bytes()),
                    name.clone(),
                ),
                None => ("NULL".into(), format!("(void *)&{name}, {name}_sizes")),
            };
            let sizes = of.shape.iter().map(|size| size.unwrap_or(0));
            declared += &declare(&name, elements, sizes);
            given += &give(&name, of);
            places.push(place);
        }
        for (position, (of, array)) in self.arguments.iter().enumerate() {
            let name = format!("a{position}");
            let elements = format!("take({})", array.len() * of.element.bytes());
            declared += &declare(&name, elements, array.shape().iter().copied());
            given += &give(&name, of);
            passed.push(match of.container {
                Container::Scalar => format!("*({} *){name}", c_type(of.element)),
                _ => name,
            });
            let sizes = of.shape.iter().zip(array.shape());
            let dynamic = sizes.filter(|(known, _)| known.is_none());
            passed.extend(dynamic.map(|(_, size)| size.to_string()));
        }
        let passed = [passed, places, vec!["&threads".into()]]
            .concat()
            .join(", ");
        format!(
            "{{\n{declared}int status = {NAME}_{}({passed});\n\
             puts(status ? {NAME}_status_message(status) : \"\");\nif (!status) {{\n{given}}}\n}}\n",
            self.function
        )
    }

    /// Takes what this call wrote off `bytes`.
    fn returned(&self, bytes: &mut &[u8]) -> Result<Returned, String> {
        let end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
        let error = String::from_utf8_lossy(&bytes.split_off(..=end).unwrap()[..end]);
        if !error.is_empty() {
            return Err(error.into());
        }
        let mut array = |of: &Type| {
            let size = |_| usize::from_exact(decode(Element::Index, bytes));
            let sizes = Vec::from_iter(of.shape.iter().map(size));
            ArrayD::from_shape_simple_fn(sizes, || decode(of.element, bytes))
        };
        Ok(Returned {
            results: self.results.iter().map(&mut array).collect(),
            arguments: self.arguments.iter().map(|(of, _)| array(of)).collect(),
        })
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!(
            "the C program failed with {}: {complaint}",
            output.status
        )),
    }
}

/// Makes all `calls` in one process.
pub fn call_all(object: &Object, calls: &[Call]) -> Result<Vec<Result<Returned, String>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let [source, input, executable] =
        ["main.c", "input", "main"].map(|name| folder.path().join(name));
    let body = String::from_iter(calls.iter().map(Call::source));
    std::fs::write(&source, format!("{PRELUDE}int main(void) {{\n{body}}}\n")).unwrap();
    let mut bytes = Vec::new();
    for (of, array) in calls.iter().flat_map(|call| &call.arguments) {
        bytes.extend(array.iter().flat_map(|&number| encode(of.element, number)));
    }
    std::fs::write(&input, bytes).unwrap();
    let object = object.write(&folder).unwrap();
    run(Command::new("cc")
        .args([&source, &object])
        .args(["-lm", "-o"])
        .arg(&executable))?;
    let written = run(Command::new(executable).stdin(File::open(input).unwrap()))?;
    let mut rest = &written[..];
    let returned = Vec::from_iter(calls.iter().map(|call| call.returned(&mut rest)));
    assert!(rest.is_empty());
    Ok(returned)
}
