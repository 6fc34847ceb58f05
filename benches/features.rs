//! Times each feature of the Rust API on a decoder of 1, 32 and 320 layers, to show what grows
//! faster than its job. Arguments pick the features whose names contain them.

use opsmith::dialect::lower_to_linalg;
use opsmith::dialects::{arith, linalg, nn, raise, ttir};
use opsmith::gradient::Differentiation;
use opsmith::ir::{Fact, Flow, Lattice, TypeRef};
use opsmith::model::{Element, ScalarOp};
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::prove::Prover;
use opsmith::rewrite::{Pattern, Selector};
use opsmith::{Argument, Export, Library, Output, inventory, lower_to_affine};
use std::time::Instant;

const LAYERS: [usize; 3] = [1, 32, 320];
const RUNS: usize = 3;
const TOKENS: usize = 16;
const WIDTH: usize = 64;
const MATRICES: usize = 6;

/// A projection.
#[op]
fn linear<T: Float>(x: Tensor<T, B, M, K>, w: Tensor<T, N, K>, y: Out<T, B, M, N>) {
    y[[b, m, n]] = sum(|k| x[[b, m, k]] * w[[n, k]]);
}

/// A residual connection.
#[op]
fn add<T: Float>(a: Tensor<T, [B]>, b: Tensor<T, [B]>, y: Out<T, [B]>) {
    y[[..]] = a[[..]] + b[[..]];
}

/// Rewrites scalar arithmetic, and finds a formula in linalg.
#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::addf(a, arith::mulf(b, c)) => opsmith::dialects::math::fma(b, c, a),
        nn::silu(x) => nn::gelu(x),
    }
}

/// Applies the rules to each function.
#[pass]
fn each_function(func: &mut Func) -> Result<()> {
    func.apply(&rules()).map(drop)
}

/// The shapes of the input, and of each layer's weights.
fn shapes(layers: usize) -> Vec<Vec<usize>> {
    let layer = [vec![vec![WIDTH]], vec![vec![WIDTH; 2]; MATRICES]].concat();
    [vec![vec![1, TOKENS, WIDTH]], vec![layer; layers].concat()].concat()
}

fn decoder(context: &Context, layers: usize) -> Result<Module<'_>> {
    let types: Vec<_> = shapes(layers).into_iter().map(tensor::<f32>).collect();
    let mut module = Module::new(context);
    module.variadic_func("main", &types, |f, arguments| {
        let mut x = arguments[0];
        for &[gain, query, key, value, out, up, down] in arguments[1..].as_chunks().0 {
            let normal = f.emit(nn::rms_norm(x, gain))?;
            let [query, key, value] = [query, key, value].map(|weights| linear(normal, weights));
            x = f.emit(add(x, linear(nn::attention(query, key, value), out)))?;
            let hidden = nn::silu(einsum("bmk,nk->bmn", [f.emit(nn::rms_norm(x, gain))?, up]));
            x = f.emit(add(x, linear(hidden, down)))?;
        }
        Ok(vec![x])
    })?;
    Ok(module)
}

fn lowered(context: &Context, layers: usize) -> Result<Module<'_>> {
    let mut module = decoder(context, layers)?;
    lower_to_linalg(&mut module)?;
    Ok(module)
}

/// The lowered decoder, with each generic in a function of its own.
fn outlined(context: &Context, layers: usize) -> Result<Module<'_>> {
    let mut module = lowered(context, layers)?;
    module.outline_each("kernel", |op| op.is::<linalg::generic>())?;
    Ok(module)
}

fn differentiated(context: &Context, layers: usize) -> Result<Module<'_>> {
    let mut module = decoder(context, layers)?;
    Differentiation::new().apply(&mut module)?;
    Ok(module)
}

/// For each layer, a function on integers with a loop, a branch and a call.
fn counters(context: &Context, layers: usize) -> Result<Module<'_>> {
    let function = |layer| {
        format!(
            "func.func @f{layer}(%x: i16, %c: i1) -> i16 {{
               %one = arith.constant 1 : i16
               %four = arith.constant 4 : i16
               %twice = arith.muli %x, %four : i16
               %sum = scf.for %i = %one to %four step %one iter_args(%s = %twice) -> i16 : i16 {{
                 %next = scf.if %c -> i16 {{ %t = arith.addi %s, %twice : i16
                   scf.yield %t : i16 }} else {{ scf.yield %s : i16 }}
                 scf.yield %next : i16 }}
               %bit = arith.andi %sum, %one : i16
               %y = call @total(%sum, %bit) : (i16, i16) -> i16
               return %y : i16 }}\n"
        )
    };
    let total = "func.func private @total(%a: i16, %b: i16) -> i16 { %y = arith.addi %a, %b : i16\nreturn %y : i16 }";
    Module::parse(
        context,
        &(String::from_iter((0..layers).map(function)) + total),
    )
}

fn widened<'f>(f: &Builder<'f>, of: TypeRef<'f>) -> Result<Option<Vec<TypeRef<'f>>>> {
    Ok((of.element() == Some(Element::I16)).then(|| vec![f.element_type(Element::I32)]))
}

/// Whether an integer is even.
#[derive(Clone, PartialEq)]
struct Even(bool);

impl Fact for Even {
    const FLOW: Flow<Self> = Flow::FORWARD;

    fn of(value: Value, operands: &[Self]) -> Self {
        Self(match (value.definition().and_then(Op::scalar), operands) {
            (Some(ScalarOp::AddI), [a, b]) => a.0 && b.0,
            (Some(ScalarOp::MulI), [a, b]) => a.0 || b.0,
            _ => value.as_integer().is_some_and(|n| n % 2 == 0),
        })
    }
}

impl Lattice for Even {
    fn unknown(_: Value) -> Self {
        Self(false)
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0 && other.0)
    }
}

#[rewrite]
fn last_bits(op: Op, f: &Builder) -> Value {
    match op {
        arith::andi(x, arith::constant(1)) if f.fact::<Even>(x).0 => arith::constant(0),
    }
}

/// Ten blocks of TTIR for each layer, whose transposes cancel.
fn transposes(context: &Context, layers: usize) -> Result<Module<'_>> {
    let mut module = Module::new(context);
    module.func("main", [tensor::<f32>([WIDTH; 2])], |f, [mut x]| {
        for _ in 0..10 * layers {
            let of = x.type_ref();
            let turned = f.emit(ttir::transpose(x, 0, 1).result(of))?;
            let product = ttir::multiply(ttir::exp(turned).result(of), turned).result(of);
            x = f.emit(ttir::transpose(product, 0, 1).result(of))?;
        }
        Ok([x])
    })?;
    Ok(module)
}

/// The seconds that `work` takes. Dropping its result is no part of them.
fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_result| start.elapsed().as_secs_f64())
}

fn on<T>(module: Result<Module>, work: impl FnOnce(&mut Module) -> Result<T>) -> Result<f64> {
    let mut module = module?;
    time(|| work(&mut module))
}

fn parse(context: &Context, source: &[u8]) -> Result<f64> {
    time(|| Module::parse_bytes(context, source, "decoder.mlir"))
}

fn call(module: &Module, name: &str, shapes: Vec<Vec<usize>>) -> Result<f64> {
    let program = Program::compile(module, &Target::host().threads(1))?;
    let array = |shape| ArrayD::from_elem(shape, 1.0 / WIDTH as f32);
    let arrays: Vec<_> = shapes.into_iter().map(array).collect();
    let arguments = || arrays.iter().map(Argument::from).collect::<Vec<_>>();
    program.call::<Vec<Output>>(name, arguments())?;
    time(|| program.call::<Vec<Output>>(name, arguments()))
}

/// Publishes one op and its gradient for each ten layers.
fn publish(_: &Context, layers: usize) -> Result<f64> {
    let (mut library, folder) = (Library::new("ops"), tempfile::tempdir().expect("a folder"));
    for number in 0..layers.div_ceil(10) {
        let export = Export::new(linear::definition()?)
            .element::<f32>("T")
            .with_gradient();
        library = library.export(export.named(&format!("linear_{number}")));
    }
    time(|| library.publish(&folder, &["x86_64-unknown-linux-gnu"]))
}

type Feature = (&'static str, fn(&Context, usize) -> Result<f64>);

const FEATURES: &[Feature] = &[
    ("emit", |context, layers| time(|| decoder(context, layers))),
    ("emit TTIR", |context, layers| {
        time(|| transposes(context, layers))
    }),
    ("lower_to_linalg", |context, layers| {
        on(decoder(context, layers), lower_to_linalg)
    }),
    ("verify", |context, layers| {
        on(lowered(context, layers), |module| module.verify())
    }),
    ("print", |context, layers| {
        on(lowered(context, layers), |module| Ok(module.to_string()))
    }),
    ("parse", |context, layers| {
        parse(context, lowered(context, layers)?.to_string().as_bytes())
    }),
    ("parse bytecode", |context, layers| {
        let mut bytes = Vec::new();
        lowered(context, layers)?
            .write_bytecode(&mut bytes)
            .expect("it verifies");
        parse(context, &bytes)
    }),
    ("rules", |context, layers| {
        on(lowered(context, layers), |module| rules().apply(module))
    }),
    ("explain", |context, layers| {
        on(lowered(context, layers), |module| {
            Ok(rules().explain(module, |_| true))
        })
    }),
    ("raise", |context, layers| {
        let ops = [
            nn::attention::DESCRIPTION,
            nn::rms_norm::DESCRIPTION,
            nn::softmax::DESCRIPTION,
        ];
        on(lowered(context, layers), |module| raise(module, &ops))
    }),
    ("outline_each", |context, layers| {
        on(lowered(context, layers), |module| {
            module.outline_each("kernel", |op| op.is::<linalg::generic>())
        })
    }),
    ("outline_each, merged", |context, layers| {
        let options = Outlining::new("kernel").merge_identical(true);
        on(lowered(context, layers), |module| {
            module.outline_each(options, |op| op.is::<linalg::generic>())
        })
    }),
    ("a function pass", |context, layers| {
        on(outlined(context, layers), |module| {
            each_function().run(module)
        })
    }),
    ("canonicalize and cse", |context, layers| {
        let pipeline = Pipeline::new().stock("canonicalize").stock("cse");
        on(lowered(context, layers), |module| pipeline.run(module))
    }),
    ("tile_each", |context, layers| {
        on(lowered(context, layers), |module| {
            module.tile_each(|_| Some(Tiling::new([0, 8])))
        })
    }),
    ("tile_each, fused", |context, layers| {
        let tiling = Tiling::new([0, 8]).fuse_producers();
        on(lowered(context, layers), |module| {
            module.tile_each(|_| Some(tiling.clone()))
        })
    }),
    ("tile_each, outlined", |context, layers| {
        on(outlined(context, layers), |module| {
            module.tile_each(|_| Some(Tiling::new([0, 8])))
        })
    }),
    ("lower_to_affine", |context, layers| {
        on(decoder(context, layers), lower_to_affine)
    }),
    ("inventory", |context, layers| {
        on(lowered(context, layers), |module| {
            inventory(module).map(drop)
        })
    }),
    ("TTIR normalization", |context, layers| {
        on(transposes(context, layers), |module| {
            ttir::normalization().run(module)
        })
    }),
    ("Program::compile", |context, layers| {
        on(decoder(context, layers), |module| {
            Program::compile(module, &Target::host())
        })
    }),
    ("Program::compile, outlined", |context, layers| {
        on(outlined(context, layers), |module| {
            Program::compile(module, &Target::host())
        })
    }),
    ("Object::compile", |context, layers| {
        on(decoder(context, layers), |module| {
            Object::compile(module, &Target::host(), "decoder")
        })
    }),
    ("Program::call", |context, layers| {
        call(&decoder(context, layers)?, "main", shapes(layers))
    }),
    ("Differentiation", |context, layers| {
        on(decoder(context, layers), |module| {
            Differentiation::new().apply(module)
        })
    }),
    ("Differentiation, split", |context, layers| {
        on(decoder(context, layers), |module| {
            Differentiation::new().split().apply(module)
        })
    }),
    ("Program::compile, with gradient", |context, layers| {
        on(differentiated(context, layers), |module| {
            Program::compile(module, &Target::host())
        })
    }),
    ("Program::call of the gradient", |context, layers| {
        let shapes = [shapes(layers), shapes(0)].concat();
        call(&differentiated(context, layers)?, "main_vjp", shapes)
    }),
    ("Library::publish", publish),
    ("Conversion", |context, layers| {
        let conversion = Conversion::new()
            .types_with(widened)
            .retyping(Selector::ALL);
        on(counters(context, layers), |module| conversion.apply(module))
    }),
    ("a forward Fact", |context, layers| {
        on(counters(context, layers), |module| {
            last_bits().apply(module)
        })
    }),
    ("Prover::run", |context, layers| {
        let pipeline = Pipeline::new().stock("canonicalize");
        on(counters(context, layers), |module| {
            Prover::new().run(&pipeline, module).map(drop)
        })
    }),
    ("ValueCheck", |context, layers| {
        let pipeline = Pipeline::new().stock("cse");
        on(decoder(context, layers), |module| {
            ValueCheck::new().run(&pipeline, module).map(drop)
        })
    }),
];

fn main() -> Result<()> {
    let picks: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let is_picked = |name: &str| picks.is_empty() || picks.iter().any(|pick| name.contains(pick));
    println!("| ms | 1 layer | 32 layers | 320 layers | growth |\n|---|--:|--:|--:|--:|");
    for (name, feature) in FEATURES.iter().filter(|(name, _)| is_picked(name)) {
        let mut least = [f64::MAX; 3];
        for (least, layers) in least.iter_mut().zip(LAYERS) {
            for _ in 0..RUNS {
                let context = Context::new();
                // Loading the dialects is no part of any time.
                lowered(&context, 1)?;
                *least = least.min(1e3 * feature(&context, layers)?);
            }
        }
        let [tiny, usual, large] = least;
        println!(
            "| {name} | {tiny:.2} | {usual:.1} | {large:.0} | {:.1}x |",
            large / usual
        );
    }
    Ok(())
}
