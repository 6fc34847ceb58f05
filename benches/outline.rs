//! How long it takes to outline every `linalg.generic` of one function, against parsing it.

use opsmith::dialects::linalg;
use opsmith::prelude::*;
use std::process::Command;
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

/// The seconds that parsing and outlining take.
fn run(generics: usize) -> Result<[f64; 2]> {
    let (context, text) = (Context::new(), source(generics));
    // Loading the dialects is no part of either time.
    Module::parse(&context, &source(1))?;
    let start = Instant::now();
    let mut module = Module::parse(&context, &text)?;
    let parse = start.elapsed();
    let names = module.outline_each("kernel", |op| op.is::<linalg::generic>())?;
    let outline = start.elapsed() - parse;
    assert_eq!(names.len(), generics);
    Ok([parse, outline].map(|time| time.as_secs_f64()))
}

/// Each run is a new process, as a tool's is. In one process a small run would reuse the pages of the
/// run before it, while a large one has given its own back.
fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Some(Ok(generics)) = std::env::args().nth(1).map(|count| count.parse()) {
        let [parse, outline] = run(generics)?;
        println!("{parse} {outline}");
        return Ok(());
    }
    let mut least = [2_000, 20_000].map(|generics| (generics, [f64::MAX; 2]));
    for _ in 0..RUNS {
        for (generics, times) in &mut least {
            let output = Command::new(std::env::current_exe()?)
                .arg(generics.to_string())
                .output()?;
            assert!(output.status.success(), "{output:?}");
            for (time, found) in times
                .iter_mut()
                .zip(String::from_utf8(output.stdout)?.split_whitespace())
            {
                *time = time.min(found.parse()?);
            }
        }
    }
    for (generics, [parse, outline]) in least {
        println!(
            "{generics} generics: parse {:.1} ms, outline {:.1} ms, outline / parse {:.2}",
            parse * 1e3,
            outline * 1e3,
            outline / parse
        );
    }
    println!(
        "outline 20000 / outline 2000: {:.2}",
        least[1].1[1] / least[0].1[1]
    );
    Ok(())
}
