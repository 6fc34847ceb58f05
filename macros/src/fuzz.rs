//! Damages the project's own ops, dialects, rules and passes. A macro must then give code or an
//! error, and never panic. `PROPTEST_CASES` lengthens the run.

use proc_macro2::{Group, TokenStream, TokenTree};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use quote::ToTokens;
use std::fs;
use std::path::Path;

type Macro = fn(TokenStream, TokenStream) -> TokenStream;

/// What the samples lack.
const ODD_TOKENS: &str = r#"0 1 2 64 255 9223372036854775807 18446744073709551615
    340282366920938463463374607431768211455 1e999 1u8 1f16 0x10 "" "é" "a.b" "$" b'x' 'c' r#fn é _ Self crate () [] {}"#;

/// Each use of `#[name]` under `path`, as one stream of its arguments and one of its item.
fn samples(path: &Path, name: &str) -> Vec<TokenStream> {
    fn uses(item: &syn::Item, name: &str) -> Vec<TokenStream> {
        let mut item = item.clone();
        let (attributes, inner) = match &mut item {
            syn::Item::Fn(function) => (&mut function.attrs, Vec::new()),
            syn::Item::Mod(module) => (
                &mut module.attrs,
                module.content.clone().unwrap_or_default().1,
            ),
            _ => return Vec::new(),
        };
        attributes.retain(|attribute| !attribute.path().is_ident("doc"));
        let Some(position) = attributes
            .iter()
            .position(|each| each.path().is_ident(name))
        else {
            return inner.iter().flat_map(|item| uses(item, name)).collect();
        };
        let arguments = attributes
            .remove(position)
            .meta
            .require_list()
            .ok()
            .map(|list| list.tokens.clone());
        vec![quote::quote!((#arguments) #item)]
    }

    if path.is_dir() {
        let mut paths: Vec<_> = fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        return paths.iter().flat_map(|path| samples(path, name)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let items = syn::parse_file(&text)
        .map(|file| file.items)
        .unwrap_or_default();
    // An import runs TableGen.
    let is_quick = |sample: &TokenStream| !sample.to_string().contains("import =");
    items
        .iter()
        .flat_map(|item| uses(item, name))
        .filter(is_quick)
        .collect()
}

/// Every token and group, at any depth.
fn trees(stream: TokenStream) -> Vec<TokenTree> {
    let with_inner = |tree: TokenTree| match &tree {
        TokenTree::Group(group) => [vec![tree.clone()], trees(group.stream())].concat(),
        _ => vec![tree],
    };
    stream.into_iter().flat_map(with_inner).collect()
}

/// `stream`, with `change` in the place of the tree that is `ahead` in the order of [`trees`].
fn edited(stream: TokenStream, ahead: &mut isize, change: &[TokenTree]) -> TokenStream {
    let edit = |tree| {
        *ahead -= 1;
        match tree {
            _ if *ahead == -1 => change.to_vec(),
            TokenTree::Group(group) => {
                vec![Group::new(group.delimiter(), edited(group.stream(), ahead, change)).into()]
            }
            other => vec![other],
        }
    };
    stream.into_iter().flat_map(edit).collect()
}

fn survives_damage(name: &str, expand: Macro) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let samples = ["examples", "tests/integration"].map(|folder| samples(&root.join(folder), name));
    let samples = samples.concat();
    assert!(samples.len() > 3, "there are too few uses of `#[{name}]`");
    let mut everywhere: Vec<_> = samples.iter().cloned().flat_map(trees).collect();
    let odd = trees(ODD_TOKENS.parse().unwrap());
    everywhere.retain(|tree| tree.to_token_stream().to_string().len() < 200);
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let edits = prop::collection::vec((any::<Index>(), any::<Index>(), 0..8), 1..4);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), edits), |(sample, edits)| {
        let mut stream = sample.get(&samples).clone();
        for (place, other, kind) in edits {
            let own = trees(stream.clone());
            let old = place.get(&own);
            // A token of the same kind mostly leaves valid Rust, which gets past `syn`.
            let like = |pool: &[TokenTree]| {
                let is_like = |tree: &&TokenTree| match (tree, old) {
                    (TokenTree::Group(new), TokenTree::Group(old)) => {
                        new.delimiter() == old.delimiter()
                    }
                    _ => std::mem::discriminant(*tree) == std::mem::discriminant(old),
                };
                let like: Vec<_> = pool.iter().filter(is_like).chain([old]).collect();
                (*other.get(&like)).clone()
            };
            let change = match kind {
                0 => vec![],
                1 => vec![other.get(&odd).clone()],
                2 => vec![old.clone(), other.get(&own).clone()],
                3..6 => vec![like(&own)],
                _ => vec![like(&everywhere)],
            };
            stream = edited(stream, &mut (place.index(own.len()) as isize), &change);
        }
        let mut parts = stream.clone().into_iter();
        if let Some(TokenTree::Group(arguments)) = parts.next() {
            let expand =
                std::panic::AssertUnwindSafe(|| expand(arguments.stream(), parts.collect()));
            let code = std::panic::catch_unwind(expand);
            prop_assert!(code.is_ok_and(|code| !code.is_empty()), "#[{name}{stream}");
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn ops() {
    survives_damage("op", crate::op::expand);
}

#[test]
fn dialects() {
    survives_damage("dialect", crate::dialect::expand);
}

#[test]
fn rules() {
    survives_damage("rewrite", crate::rewrite::expand);
}

#[test]
fn passes() {
    survives_damage("pass", crate::pass::expand);
}
