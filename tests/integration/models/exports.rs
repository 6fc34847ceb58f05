//! Models from torch-mlir: as they are, raised, and as affine loops.

use super::{Record, context, read};
use crate::support::{both_paths, count_prefixed, stock};
use opsmith::dialects::{self, nn};
use opsmith::prelude::*;

fn each_model(test: impl Fn(&str, Module, &dyn Fn(&Program))) {
    let context = context();
    for record in Record::all("models.json") {
        let name = record.text("name").unwrap();
        let module = Module::parse(&context, &read(&format!("{name}.mlir"))).unwrap();
        test(name, module, &|program| {
            record.check(program, "main", 1e-4, name)
        });
    }
}

fn compile(module: &Module) -> Program {
    Program::compile(module, &Target::host()).unwrap()
}

#[test]
fn they_run() {
    each_model(|_, module, check| both_paths(&module).iter().for_each(check));
}

#[test]
fn they_become_affine_loops_that_stock_mlir_tiles() {
    each_model(|name, mut module, check| {
        opsmith::lower_to_affine(&mut module).unwrap();
        for dialect in ["tm_tensor.", "tensor.", "linalg.", "scf."] {
            assert_eq!(
                count_prefixed(&module, dialect),
                0,
                "{name} keeps {dialect}"
            );
        }
        let tiled = stock(
            "mlir-opt",
            &["--affine-loop-tile=tile-size=2"],
            &module.to_string(),
        );
        check(&compile(&Module::parse(module.context(), &tiled).unwrap()));
    });
}

/// Both attention models have rows that see no key: zeros in one, and NaN in the other.
#[test]
fn raising_finds_the_layers_and_keeps_the_values() {
    each_model(|name, mut module, check| {
        let ops = [
            "attention",
            "softmax",
            "layer_norm",
            "rms_norm",
            "batch_norm",
        ]
        .map(|op| format!("nn.{op}"));
        let described = ops.each_ref().map(|op| {
            *nn::dialect()
                .ops
                .iter()
                .find(|known| known.name == op)
                .unwrap()
        });
        dialects::raise(&mut module, &described).unwrap();
        let expected = match name {
            "gpt2" | "bert" | "vit" => [1, 0, 3, 0, 0],
            // Two more have one channel, and the exporter has folded their constants.
            "resnet" => [0, 0, 0, 0, 7],
            "softmax" => [0, 1, 0, 1, 0],
            _ => [1, 0, 0, 0, 0],
        };
        assert_eq!(
            ops.map(|op| count_prefixed(&module, &op)),
            expected,
            "{name}"
        );
        assert!(!module.to_string().contains("math.exp"), "{name}");
        check(&compile(&module));
    });
}

#[test]
fn what_only_resembles_attention_is_not_raised() {
    let (context, original) = (context(), read("plain_attention.mlir"));
    for (from, to) in [
        ("dense<0xFF800000>", "dense<-1.0e4>"),
        ("math.exp ", "math.exp2 "),
        ("arith.constant 3.000000e+00", "arith.constant 0.0"),
        (
            "arith.constant 0.000000e+00 : f32",
            "arith.constant 1.0 : f32",
        ),
    ] {
        assert!(original.contains(from), "{from}");
        let mut module = Module::parse(&context, &original.replace(from, to)).unwrap();
        let attention = *nn::dialect()
            .ops
            .iter()
            .find(|op| op.name == "nn.attention")
            .unwrap();
        dialects::raise(&mut module, &[attention]).unwrap();
        assert_eq!(count_prefixed(&module, "nn."), 0, "{to}");
    }
}

#[test]
fn they_run_with_dynamic_sizes() {
    let context = context();
    for record in Record::all("dynamic.json") {
        let name = record.text("name").unwrap();
        let module = Module::parse(&context, &read(&format!("{name}.mlir"))).unwrap();
        for program in both_paths(&module) {
            record.check(&program, "main", 1e-5, name);
        }
    }
}
