//! The mistakes in linalg's custom syntax that its parsers crash on. All others are left to them.

use super::aliases::Aliases;
use super::elements::{Class, survives};
use super::tokens::{Brackets, Tokens};

/// Checks the op `name`, whose syntax `rest` starts with.
pub fn check<'t>(name: &str, rest: &'t str, aliases: &Aliases<'t>) -> Result<(), String> {
    let mut tokens = Tokens::new(rest);
    if name == "linalg.generic" {
        let alias = tokens.peek();
        let attributes = if alias.starts_with('#') {
            aliases.resolve(alias)
        } else {
            rest
        };
        return check_iterators(Tokens::new(attributes), aliases);
    }
    let has_payload = matches!(name, "linalg.map" | "linalg.reduce") && tokens.peek() == "{";
    let (mut kind, mut types) = (None, Vec::new());
    loop {
        match tokens.peek() {
            "{" => drop(tokens.group()),
            "<" => {
                let mut properties = tokens.clone();
                properties.next();
                if !aliases.resolve(properties.peek()).starts_with('{') {
                    return Err("needs a dictionary of properties after `<`".into());
                }
                tokens.group();
            }
            "ins" | "outs" => {
                tokens.next();
                types.extend(operand_types(tokens.group()).map(|of| aliases.resolve(of)));
            }
            key @ ("kind" | "indexing_maps" | "permutation" | "dimensions") => {
                tokens.next();
                if !tokens.eat("=") {
                    break;
                } else if key == "kind" {
                    let mut value = Tokens::new(aliases.resolve(tokens.value())).skip(1);
                    kind = value.find(|word| !matches!(*word, "<" | "elementwise_kind"));
                } else if !are_integers(tokens.group()) && key != "indexing_maps" {
                    return Err(format!("needs a list such as `[1, 0]` after `{key} =`"));
                }
            }
            _ => break,
        }
    }
    if has_payload && (types.is_empty() || types.iter().any(|of| element(of).is_none())) {
        return Err("needs tensors or memrefs in `ins` and `outs`".into());
    }
    let elements: Vec<_> = (types.iter())
        .map(|&of| element(of).map_or(of, |element| aliases.resolve(element)))
        .collect();
    let classes: Vec<_> = (elements.iter())
        .map(|of| Class::parse(of, |part| aliases.resolve(part)))
        .collect();
    match survives(name, kind, &classes) {
        true => Ok(()),
        false => Err(format!(
            "cannot compute {}with the element types `{}`",
            kind.map(|kind| format!("`{kind}` ")).unwrap_or_default(),
            elements.join(", ")
        )),
    }
}

fn check_iterators<'t>(mut attributes: Tokens<'t>, aliases: &Aliases<'t>) -> Result<(), String> {
    let (mut brackets, mut found) = (Brackets::default(), None);
    while found.is_none()
        && let Some(token) = attributes.next()
        && let depth @ 1.. = brackets.follow(token)
    {
        if depth == 1
            && matches!(token, "iterator_types" | "\"iterator_types\"")
            && attributes.eat("=")
        {
            found = Tokens::inside(aliases.resolve(attributes.value()), '[', ']');
        }
    }
    let is_string = |iterator| aliases.resolve(iterator).starts_with('"');
    match found.is_none_or(|iterators| iterators.entries().all(is_string)) {
        true => Ok(()),
        false => Err("needs strings such as \"parallel\" in `iterator_types`".into()),
    }
}

fn are_integers(list: &str) -> bool {
    let is_integer = |entry| {
        let mut tokens = Tokens::new(entry);
        tokens.eat("-");
        let word = tokens.next().unwrap_or_default();
        let (digits, radix) = word
            .strip_prefix("0x")
            .map_or((word, 10), |digits| (digits, 16));
        i64::from_str_radix(digits, radix).is_ok() && tokens.next().is_none()
    };
    Tokens::inside(list, '[', ']').is_some_and(|items| items.entries().all(is_integer))
}

/// The types in `(%a, %b : f32, f32)`.
fn operand_types(group: &str) -> impl Iterator<Item = &str> {
    let types = Tokens::inside(group, '(', ')')
        .and_then(|mut tokens| tokens.any(|token| token == ":").then_some(tokens));
    types.into_iter().flat_map(Tokens::entries)
}

/// The element type of a ranked tensor or memref.
fn element(of: &str) -> Option<&str> {
    let mut tokens = Tokens::new(of);
    tokens
        .next()
        .filter(|name| matches!(*name, "tensor" | "memref"))?;
    let shaped = Tokens::inside(tokens.group(), '<', '>')?.entries().next()?;
    let is_in_shape = |each: char| matches!(each, '0'..='9' | '?' | 'x') || each.is_whitespace();
    Some(shaped.trim_start_matches(is_in_shape)).filter(|element| !element.starts_with('*'))
}
