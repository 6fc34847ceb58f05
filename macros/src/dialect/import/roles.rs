//! The interfaces of an imported op that have an option, and the list of what stays behind in C++.

use super::TRAITS;
use crate::described::{Described, Presence};
use crate::dialect::records::Record;
use crate::dialect::roles;
use opsmith_model::Implied;
use quote::quote;

/// Traits and interfaces that the import reads elsewhere, that follow from others, or that change no meaning.
const UNDERSTOOD: [&str; 10] = [
    "ArgAndResultAttrsOpInterface",
    "ConditionallySpeculatable",
    "DestinationStyleOpInterface",
    "InferTypeOpInterface",
    "MemoryEffectOpInterface",
    "MemRefsNormalizable",
    "OpAsmOpInterface",
    "RecursivelySpeculatableImplTrait",
    "RegionBranchTerminatorOpInterface",
    "SameTypeOperands",
];

/// The fields that say that an op has a method in C++.
const METHODS: [(&str, &str); 6] = [
    ("hasVerifier", "verifier"),
    ("hasRegionVerifier", "verifier of regions"),
    ("hasFolder", "folder"),
    ("hasCanonicalizer", "canonicalizations"),
    ("hasCanonicalizeMethod", "canonicalization"),
    ("hasCustomAssemblyFormat", "syntax"),
];

/// Gives `op` the roles that `record` has. Returns what it must do without.
pub fn add(op: &mut Described, record: Record) -> Vec<String> {
    let traits = record.traits();
    let mut names = Vec::from_iter(
        traits
            .iter()
            .map(|it| it.trait_name())
            .filter(|it| !it.is_empty()),
    );
    names
        .retain(|name| !UNDERSTOOD.contains(name) && TRAITS.iter().all(|(known, _)| known != name));
    names.sort_unstable();
    names.dedup();
    let is_function = names.contains(&"FunctionOpInterface") && take(op, quote!(function));
    // The role would refuse a value that has no type, which the file allows.
    let has_any_attribute = record
        .arguments("arguments")
        .iter()
        .any(|it| it.0.text("storageType").ends_with("::Attribute"));
    let callee = op.attributes.iter().find(|it| {
        matches!(it.presence, Presence::Required) && it.wire.to_string().ends_with("Symbol")
    });
    let callee = callee.and_then(|it| syn::parse_str::<syn::Ident>(&it.name).ok());
    names.retain(|&name| match name {
        "FunctionOpInterface" | "CallableOpInterface" | "SymbolOpInterface" => !is_function,
        "AffineScope" | "AutomaticAllocationScope" => !is_function,
        "CallOpInterface" => !callee
            .as_ref()
            .is_some_and(|callee| take(op, quote!(call = #callee))),
        "ReturnLike" => !take(op, quote!(return_like)),
        "ConstantLike" => has_any_attribute || !take(op, quote!(constant)),
        "CastOpInterface" => !take(op, quote!(cast)),
        _ => true,
    });
    // A call is checked against its callee.
    names.retain(|&name| name != "SymbolUserOpInterface" || !op.has_hook("control"));
    let is_unchecked =
        |it: &&Record| it.is("PredTrait") && !it.is("AllTypesMatch") && !implies_type(op, **it);
    let checks = Vec::from_iter(
        traits
            .iter()
            .filter(is_unchecked)
            .map(|it| format!("the check that {}", it.text("summary"))),
    );
    add_accesses(op, record);
    let mut methods = Vec::from(METHODS);
    // These have what the C++ would do from their role.
    methods.retain(|&(_, method)| {
        !(method == "syntax" && is_function
            || method == "folder" && op.traits.contains(&"CONSTANT"))
    });
    methods.retain(|(field, _)| record.integer(field) == Some(1));
    let methods = methods
        .into_iter()
        .map(|(_, method)| format!("its C++ {method}"));
    names
        .into_iter()
        .map(|name| format!("`{name}`"))
        .chain(checks)
        .chain(methods)
        .collect()
}

/// Whether `constraint` is a `TypesMatchWith` from which the import has worked out a type.
fn implies_type(op: &Described, constraint: Record) -> bool {
    let mut ports = op.operands.iter().chain(&op.results);
    ports.any(|port| port.name == constraint.text("rhs") && port.implied != Implied::No)
}

/// Gives `op` an option of `#[op(..)]`. Returns whether its signature fits that.
fn take(op: &mut Described, option: proc_macro2::TokenStream) -> bool {
    let parser = syn::meta::parser(|option| roles::parse(&option, op).map(drop));
    syn::parse::Parser::parse2(parser, option).is_ok()
}

/// Narrows the effects of `op` to its operands, if those are marked with reads and writes and it has no others.
fn add_accesses(op: &mut Described, record: Record) {
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for (name, effect) in record
        .decorators("arguments")
        .into_iter()
        .chain(record.decorators("results"))
    {
        match (
            op.operands.iter().position(|port| port.name == name),
            effect.text("effect"),
        ) {
            (Some(group), "::mlir::MemoryEffects::Read") => reads.push(group),
            (Some(group), "::mlir::MemoryEffects::Write") => writes.push(group),
            _ => return,
        }
    }
    let has_others = record
        .traits()
        .iter()
        .any(|it| !it.records("effects").is_empty());
    if !has_others && !op.has_hook("control") && reads.len() + writes.len() > 0 {
        op.traits.retain(|name| *name != "EFFECTS");
        (op.reads, op.writes) = (reads, writes);
    }
}
