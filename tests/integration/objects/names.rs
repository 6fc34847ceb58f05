//! What an object exports, and the names that C cannot have.

use super::{inspect, run};
use opsmith::prelude::*;

/// Compiles functions that do nothing. Their names are as in MLIR's strings.
fn compile(name: &str, functions: &[&str]) -> Result<Object> {
    let define = |function: &&str| format!("func.func @\"{function}\"() {{ return }}\n");
    let text: String = functions.iter().map(define).collect();
    Object::compile(
        &Module::parse_named(&Context::new(), &text, "f.mlir")?,
        &Target::host(),
        name,
    )
}

#[test]
fn only_the_functions_and_their_messages_are_exported() {
    let object = compile("net", &["main", "layer.0", "free"]).unwrap();
    let symbols = inspect(
        &object,
        "llvm-nm --extern-only --defined-only --just-symbol-name",
    );
    assert_eq!(
        symbols,
        "net_free\nnet_layer_0\nnet_main\nnet_status_message\n"
    );
}

#[test]
fn names_and_messages_stay_text() {
    let text = r#"
        func.func @"a*/ b /*??/\0A#error \\\0A\E2\80\AE"(%holds: i1) {
          cf.assert %holds, "\22 %s \\41 $IGNORED \00 \C3\A9"
          return
        }"#;
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let module = Module::parse_named(&context, text, "f.mlir").unwrap();
    let object = Object::compile(&module, &Target::host(), "odd").unwrap();
    object.write(&folder).unwrap();
    let main = r#"
        #include "odd.h"
        #include <stdio.h>
        int main(void) { puts(odd_status_message(odd_a___b________error____(false, NULL))); }"#;
    std::fs::write(folder.path().join("main.c"), main).unwrap();
    run(
        &folder,
        "cc -std=c99 -Wall -Wextra -pedantic -Werror main.c odd.o -o main",
    );
    run(
        &folder,
        "rustc --edition 2024 -D warnings --crate-type lib --emit metadata odd.rs",
    );
    let printed = run(&folder, &format!("{:?}", folder.path().join("main")));
    assert_eq!(printed, "f.mlir:3:11: \" %s \\41 $IGNORED \\0 é\n");
}

#[test]
fn names_that_c_cannot_have_are_refused() {
    let cases: [(_, &[_], _); 8] = [
        (
            "net",
            &["a.b", "a_b"],
            r#"f.mlir:2:1: the function "a_b" would be `net_a_b` in C, which is the function "a.b""#,
        ),
        (
            "net",
            &["status_message"],
            "which is the function that explains a status",
        ),
        (
            "static",
            &["assert"],
            "`static_assert` in C, which is a word of C or C++",
        ),
        (
            "int32",
            &["t"],
            "`int32_t` in C, which is a word of C or C++",
        ),
        ("net", &[], "there is no public function"),
        ("2d", &["f"], r#"the name "2d" cannot start a C identifier"#),
        ("../net", &["f"], "cannot start a C identifier"),
        ("opsmith", &["free"], "is kept for opsmith's own symbols"),
    ];
    for (name, functions, expected) in cases {
        let error = compile(name, functions).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_trusted_module_cannot_clash_with_the_object() {
    for (other, expected) in [
        (
            "func.func private @net_f()",
            "which is an external symbol of the module",
        ),
        (
            "llvm.func @__truncsfbf2() { llvm.return }",
            "multiply defined",
        ),
    ] {
        let call = if other.starts_with("func") {
            "call @net_f() : () -> ()"
        } else {
            ""
        };
        let (context, text) = (
            Context::new(),
            format!("{other} func.func @f() {{ {call} return }}"),
        );
        let module = Module::parse(&context, &text).unwrap();
        let target = Target::new("x86_64-linux-gnu", "generic").unwrap();
        let error = Object::compile_trusted(&module, &target, "net").unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}
