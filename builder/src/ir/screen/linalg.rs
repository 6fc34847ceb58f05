//! The slips in linalg's custom syntax that its parsers crash on. All others are left to them.

use super::elements::{Class, survives};
use crate::ir::aliases::Aliases;
use crate::ir::tokens::Tokens;

/// Checks the op `name`, whose syntax `tokens` start with.
pub fn check<'t>(name: &str, mut tokens: Tokens<'t>, aliases: &Aliases<'t>) -> Result<(), String> {
    if name == "linalg.generic" {
        return check_iterators(Tokens::new(aliases.resolve(tokens.group())), aliases);
    }
    let has_payload = matches!(name, "linalg.map" | "linalg.reduce") && tokens.peek() == "{";
    let (mut kind, mut types) = (None, Vec::new());
    loop {
        match tokens.group() {
            "ins" | "outs" => {
                let mut operands = Tokens::new(tokens.group());
                if operands.any(|token| token == ":") {
                    types.extend(operands.values().into_iter().map(|of| aliases.resolve(of)));
                }
            }
            "kind" if tokens.eat("=") => {
                let mut value = Tokens::new(aliases.resolve(tokens.value())).skip(1);
                kind = value.find(|word| !matches!(*word, "<" | "elementwise_kind"));
            }
            key @ ("indexing_maps" | "permutation" | "dimensions") if tokens.eat("=") => {
                if !is_list_of_integers(Tokens::new(tokens.group())) && key != "indexing_maps" {
                    return Err(format!("needs a list such as `[1, 0]` after `{key} =`"));
                }
            }
            group if group.starts_with('{') => {}
            group if let Some(properties) = group.strip_prefix('<') => {
                if !aliases
                    .resolve(Tokens::new(properties).peek())
                    .starts_with('{')
                {
                    return Err("needs a dictionary of properties after `<`".into());
                }
            }
            _ => break,
        }
    }
    if has_payload && (types.is_empty() || types.iter().any(|of| element(of).is_none())) {
        return Err("needs tensors or memrefs in `ins` and `outs`".into());
    }
    let elements = Vec::from_iter(
        types
            .iter()
            .map(|of| aliases.resolve(element(of).unwrap_or(of))),
    );
    let class = |of: &&str| match of.strip_prefix("complex<") {
        Some(part) => Class::parse(&format!(
            "complex<{}",
            aliases.resolve(Tokens::new(part).value())
        )),
        None => Class::parse(of),
    };
    let classes = Vec::from_iter(elements.iter().map(class));
    if !survives(name, kind, &classes) {
        let kind = kind.map(|kind| format!("`{kind}` ")).unwrap_or_default();
        let elements = elements.join(", ");
        return Err(format!(
            "cannot compute {kind}with the element types `{elements}`"
        ));
    }
    Ok(())
}

fn check_iterators<'t>(mut attributes: Tokens<'t>, aliases: &Aliases<'t>) -> Result<(), String> {
    let is_string = |iterator| aliases.resolve(iterator).starts_with('"');
    if attributes.any(|token| token.trim_matches('"') == "iterator_types") && attributes.eat("=") {
        let mut list = Tokens::new(aliases.resolve(attributes.value()));
        if list.eat("[") && !list.eat("]") && !list.values().into_iter().all(is_string) {
            return Err("needs strings such as \"parallel\" in `iterator_types`".into());
        }
    }
    Ok(())
}

fn is_list_of_integers(mut list: Tokens) -> bool {
    let is_integer = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).is_ok(),
        None => word.parse::<i64>().is_ok(),
    };
    list.eat("[") && (list.eat("]") || list.values().into_iter().all(is_integer) && list.eat("]"))
}

/// The element type of a ranked tensor or memref.
fn element(of: &str) -> Option<&str> {
    let mut tokens = Tokens::new(of);
    if !(matches!(tokens.next()?, "tensor" | "memref") && tokens.eat("<")) {
        return None;
    }
    let is_in_shape = |each: char| matches!(each, '0'..='9' | '?' | 'x') || each.is_whitespace();
    let element = Tokens::new(tokens.rest().trim_start_matches(is_in_shape)).value();
    (element != "*").then_some(element)
}
