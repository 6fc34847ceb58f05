//! The TTIR dialect and its passes.

mod notation;
mod values;

use crate::support::{corpus, count, ttir_context as context};
use opsmith::dialects::ttir;
use opsmith::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};

/// What is wrong with the outcome of `case`, if anything.
fn fault(pipeline: &Pipeline, case: &str) -> Option<String> {
    // In one context, the second resource of a name would be renamed.
    let [first, second] = [context(), context()];
    let (before, after) = case.split_once("=>").unwrap();
    let function = notation::Function::new(before);
    let outcome = Module::parse(&first, &function.with_body(before))
        .and_then(|mut module| pipeline.run(&mut module).map(|()| notation::plain(&module)));
    let found = outcome.unwrap_or_else(|error| format!("error: {}", error.message()));
    let expected = match after.trim() {
        error if error.starts_with("error: ") && found.contains(&error[7..]) => return None,
        error if error.starts_with("error: ") => error.to_owned(),
        body => {
            let text = function.with_body(if body == "same" { before } else { body });
            let module = Module::parse(&second, &text);
            module.map_or_else(
                |error| format!("{error}\n{text}"),
                |it| notation::plain(&it),
            )
        }
    };
    (found != expected).then(|| format!("{case}\nexpected {expected}\nfound {found}\n"))
}

/// In these files, `[PIPELINE]` starts a section, and each line that is not indented starts a case:
/// a function, `=>`, and then its new body, `same`, or `error: PART OF THE MESSAGE`.
#[test]
fn each_case_gives_what_it_expects() {
    let mut faults = Vec::new();
    for path in files(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ttir"),
        "txt",
    ) {
        let text = fs::read_to_string(&path).unwrap().replace("\n  ", ";");
        let mut pipeline = Pipeline::new();
        for line in text
            .lines()
            .filter(|it| !it.is_empty() && !it.starts_with('#'))
        {
            match line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                Some("") => pipeline = Pipeline::new(),
                Some(passes) => pipeline = Pipeline::parse(passes, &ttir::passes()).unwrap(),
                None => faults.extend(fault(&pipeline, line)),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The inputs in `folder` and below it. There must be some.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("expected") && !path.ends_with("expected-noloc") {
            pending.extend(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
        } else if path.extension() == Some(extension.as_ref()) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "{}", folder.display());
    found
}

#[test]
fn each_graph_of_the_corpus_is_normalised_and_reads_back() {
    let roots = ["ttir", "ttir-more"].into_iter().filter_map(corpus);
    let context = context();
    let folders =
        roots.flat_map(|root| ["models", "graphs", "snippets"].map(|name| root.join(name)));
    for path in folders.flat_map(|folder| files(&folder, "mlir")) {
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.to_string_lossy());
        let mut module = Module::parse_named(&context, &text, &name).unwrap();
        ttir::normalization().run(&mut module).unwrap();
        for gone in [
            "ttir.transpose",
            "ttir.dot_general",
            "ttir.index",
            "ttir.update_cache",
        ] {
            assert_eq!(count(&module, gone), 0, "{gone} in {name}");
        }
        let printed = module.to_string();
        module.read(|body| {
            for result in body.ops().flat_map(Op::walk).flat_map(Op::results) {
                let element = result.type_ref().element_type().to_string();
                let known = ["f32", "bf16", "ui8", "ui16", "si32", "ui32"];
                assert!(known.contains(&element.as_str()), "{element} in {name}");
            }
        });
        assert_eq!(
            Module::parse(&context, &printed).unwrap().to_string(),
            printed
        );
    }
}

/// The number of rewrites stands for the time, which a test cannot measure.
#[test]
fn long_chains_take_a_few_rewrites_for_each_op() {
    const LINKS: usize = 300;
    let link = |number: usize| {
        format!(
            "a{number} = add(x{number}, w); b{number} = exp(a{number}); x{} = neg(b{number});",
            number + 1
        )
    };
    let body = format!(
        "x0: 1x4xf32; w = broadcast(x0) {{broadcast_dimensions = [3, 1]}} : 3x4xf32; x1 = neg(w); {}",
        (1..LINKS).map(link).collect::<String>()
    );
    let context = context();
    let mut module = parsed(&context, &body);
    let [.., last] = ttir::passes();
    let report = last.rules().unwrap().apply(&mut module).unwrap();
    assert_eq!(count(&module, "ttir.broadcast"), 1);
    assert!(report.total() <= 4 * LINKS, "{report}");
}

#[test]
fn long_runs_of_unmerged_tms_move_as_one_and_keep_their_values() {
    const LINKS: usize = 400;
    let link = |number: usize| {
        format!(
            "a{number} = permute(x{number}) {{permutation = [1, 0]}} : 3x2xf32; b{number} = add(k, a{number});
            c{number} = reshape(b{number}) : 2x3xf32; x{} = sin(c{number});",
            number + 1
        )
    };
    let context = context();
    let module = |links: usize| {
        let links: String = (0..links).map(link).collect();
        parsed(
            &context,
            &format!("x0: 2x3xf32; k = ones() : 3x2xf32; {links}"),
        )
    };
    for (option, tms_first) in [("downwards", true), ("upwards", false)] {
        let pass = format!("ttir-erase-inverse-ops{{enable-commute-{option}=false}}");
        let pipeline = Pipeline::parse(&pass, &ttir::passes()).unwrap();
        ValueCheck::new().run(&pipeline, &module(11)).unwrap();
        let mut long = module(LINKS);
        pipeline.run(&mut long).unwrap();
        long.read(|body| {
            let ops = body.ops().flat_map(Op::walk);
            let moved = ops.filter(|op| op.is::<ttir::tm>() || op.is::<ttir::elementwise>());
            assert!(moved.is_sorted_by_key(|op| op.is::<ttir::tm>() != tms_first));
        });
    }
}

/// Upstream would leave each TM on each operand that it passes, which is a quadratic number.
#[test]
fn unmerged_tms_stop_in_piles_where_ops_have_other_operands() {
    let link = |number: usize| {
        format!(
            "a{number} = permute(x{number}) {{permutation = [1, 0]}} : 3x2xf32; b{number} = add(a{number}, w);
            c{number} = reshape(b{number}) : 2x3xf32; x{} = sin(c{number});",
            number + 1
        )
    };
    let (context, pipeline) = (context(), erasing_inverses());
    for (other, direction) in [
        "w: 3x2xf32",
        "w: 3x2xf32 parameter",
        "w = [[1., 2.], [3., 4.], [5., 6.]] : 3x2xf32",
    ]
    .into_iter()
    .zip(["downwards", "upwards", "downwards"])
    {
        let module = |links: usize| {
            let links: String = (0..links).map(link).collect();
            parsed(&context, &format!("x0: 2x3xf32; {other}; {links}"))
        };
        ValueCheck::new()
            .trials(2)
            .run(&pipeline, &module(12))
            .unwrap();
        let pass = format!("ttir-erase-inverse-ops{{enable-commute-{direction}=false}}");
        let mut long = module(100);
        Pipeline::parse(&pass, &ttir::passes())
            .unwrap()
            .run(&mut long)
            .unwrap();
        assert!(count(&long, "ttir.permute") <= 10 * 100, "{other}");
    }
}

/// It has more operands than are tried again after each change, or are read for each slice.
#[test]
fn slices_of_a_wide_concat_become_its_operands() {
    const PAIRS: usize = 150;
    let pair = |number: usize| {
        format!("a{number} = exp(x); t{number} = neg(y); b{number} = reshape(t{number}) : 2xf32;")
    };
    let slice = |name: String, begin: usize, length: usize| {
        let end = begin + length;
        format!(
            "{name} = slice_static(c) {{begins = [{begin}], ends = [{end}], step = [1]}} : {length}xf32;"
        )
    };
    let all = |each: &dyn Fn(usize) -> String| (0..PAIRS).map(each).collect::<String>();
    let body = format!(
        "x: 1xf32; y: 2xf32; z: 0xf32; {} c = concat({}) {{dim = 0}} : {}xf32; {} {} return {} across",
        all(&pair),
        all(&|number| format!("a{number}, z, b{number}, ")),
        3 * PAIRS,
        all(&|number| slice(format!("s{number}"), 3 * number + 1, 2)),
        slice("across".into(), 3, 2),
        all(&|number| format!("s{number}, ")),
    );
    let context = context();
    let mut module = parsed(&context, &body);
    erasing_inverses().run(&mut module).unwrap();
    assert_eq!(count(&module, "ttir.slice_static"), 1);
    module.read(|body| {
        let ops = Vec::from_iter(body.ops().flat_map(Op::walk));
        let joined = ops
            .iter()
            .find(|op| op.is::<ttir::concat>())
            .unwrap()
            .operands();
        let returned = ops.last().unwrap().operands();
        assert!(joined.iter().skip(1).step_by(2).eq(&returned[..PAIRS]));
    });
}

fn erasing_inverses() -> Pipeline {
    Pipeline::parse("ttir-erase-inverse-ops", &ttir::passes()).unwrap()
}

fn parsed<'c>(context: &'c Context, body: &str) -> Module<'c> {
    Module::parse(context, &notation::Function::new(body).with_body(body)).unwrap()
}

/// The text of a module that has `attribute`, after `aliases`.
fn printed_with(aliases: &str, attribute: &str) -> String {
    let source = format!("{aliases}module attributes {{my.x = {attribute}}} {{}}");
    Module::parse(&context(), &source).unwrap().to_string()
}

#[test]
fn aliases_inside_opaque_text_are_written_out() {
    let aliases =
        "#map = affine_map<(d0) -> // a comment > \n (d0)>\n!e = f32\n#in = #ttnn.in<#map>\n";
    let printed = printed_with(
        aliases,
        r##"[#ttnn.x<#in, "#in", !ttcore.y<!e>, #none>, #map]"##,
    );
    let written = r##"#ttnn.x<#ttnn.in<affine_map<(d0) -> (d0)>>, "#in", !ttcore.y<f32>, #none>"##;
    assert!(printed.contains(written), "{printed}");
    let context = context();
    let late = Module::parse(&context, &format!("{aliases}#y = #ttnn.y<#map>\nwrong"));
    assert_eq!(late.unwrap_err().place().unwrap().line, 6);
}

#[test]
fn aliases_that_double_stay_bounded() {
    let double = |number: usize| format!("#a{} = #ttnn.a<#a{number}, #a{number}>\n", number + 1);
    let chain: String = (0..100).map(double).collect();
    let printed = printed_with(&format!("#a0 = 1\n{chain}"), "#ttnn.x<#a2, #a100>");
    assert!(printed.contains("#ttnn.x<#ttnn.a<#ttnn.a<1, 1>, #ttnn.a<1, 1>>, #a100>"));
}
