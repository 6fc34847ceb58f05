//! How long it takes to outline every `linalg.generic` of one function, against parsing it.

use opsmith::dialects::linalg;
use opsmith::prelude::*;
use std::time::Instant;

const RUNS: usize = 7;

/// A chain of generics, each of which captures an argument and a constant.
fn source(generics: usize) -> String {
    let of = "tensor<8x8xf32>";
    let generic = |number: usize| {
        format!(
            "%v{} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = [\"parallel\", \"parallel\"]}}
                ins(%v{number} : {of}) outs(%empty : {of}) {{
            ^bb0(%x: f32, %y: f32):
                %product = arith.mulf %x, %scale : f32
                %sum = arith.addf %product, %one : f32
                linalg.yield %sum : f32
            }} -> {of}\n",
            number + 1
        )
    };
    format!(
        "#id = affine_map<(i, j) -> (i, j)>
        func.func @chain(%v0: {of}, %scale: f32) -> {of} {{
            %one = arith.constant 1.0 : f32
            %empty = tensor.empty() : {of}
            {}
            return %v{generics} : {of}
        }}",
        (0..generics).map(generic).collect::<String>()
    )
}

/// Prints the least times of several runs, and returns that of outlining.
fn measure(generics: usize) -> Result<f64> {
    let (source, mut parse, mut outline) = (source(generics), f64::MAX, f64::MAX);
    for _ in 0..RUNS {
        let context = Context::new();
        // Loading the dialects is no part of either time.
        Module::parse(&context, &self::source(1))?;
        let start = Instant::now();
        let mut module = Module::parse(&context, &source)?;
        parse = parse.min(start.elapsed().as_secs_f64());
        let start = Instant::now();
        let names = module.outline_each("kernel", |op| op.is::<linalg::generic>())?;
        outline = outline.min(start.elapsed().as_secs_f64());
        assert_eq!(names.len(), generics);
    }
    println!(
        "{generics} generics: parse {:.1} ms, outline {:.1} ms, outline / parse {:.2}",
        parse * 1e3,
        outline * 1e3,
        outline / parse
    );
    Ok(outline)
}

fn main() -> Result<()> {
    let (small, large) = (measure(2_000)?, measure(20_000)?);
    println!("outline 20000 / outline 2000: {:.2}", large / small);
    Ok(())
}
