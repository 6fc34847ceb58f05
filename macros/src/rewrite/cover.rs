//! Refuses an arm that can never fire, since earlier arms with no guard take all that it matches.

use super::pattern::Pattern;
use super::{Rule, mentions};
use quote::ToTokens;

pub fn check(rules: &[Rule]) -> syn::Result<()> {
    let may_decline = |rule: &Rule| {
        mentions(rule.body.to_token_stream(), &|name| {
            ["decline", "None", "then", "then_some"]
                .iter()
                .any(|word| name == word)
        })
        .is_some()
    };
    let mut certain: Vec<&Rule> = Vec::new();
    for rule in rules {
        let coverer = |later: &Pattern| {
            certain.iter().find(|earlier| {
                earlier
                    .alternatives
                    .iter()
                    .any(|earlier| covers(earlier, later, &mut Vec::new()))
            })
        };
        if let Some([earlier, ..]) = rule
            .alternatives
            .iter()
            .map(coverer)
            .collect::<Option<Vec<_>>>()
            .as_deref()
        {
            let mut error = syn::Error::new_spanned(
                rule.written,
                "this rule can never fire, since an earlier one matches all that it does; move it up, or give that one a guard",
            );
            error.combine(syn::Error::new_spanned(
                earlier.written,
                "this is the earlier rule",
            ));
            return Err(error);
        }
        if rule.guard.is_none() && rule.conditions.is_empty() && !may_decline(rule) {
            certain.push(rule);
        }
    }
    Ok(())
}

fn same_text(left: impl ToTokens, right: impl ToTokens) -> bool {
    left.to_token_stream().to_string() == right.to_token_stream().to_string()
}

/// `names` has each name that `general` has bound, with the name that `special` has in its place.
fn covers<'p>(
    general: &'p Pattern,
    special: &'p Pattern,
    names: &mut Vec<(&'p syn::Ident, Option<&'p syn::Ident>)>,
) -> bool {
    const ANY: &Pattern = &Pattern::Any;
    let all = |general: &'p [Pattern], special: &'p [Pattern], names: &mut Vec<_>| {
        general.len() == special.len()
            && general
                .iter()
                .zip(special)
                .all(|(general, special)| covers(general, special, names))
    };
    match (general, special) {
        (Pattern::Any, _) => true,
        (Pattern::Bind(name, inner), _) => {
            let other = if let Pattern::Bind(other, _) = special {
                Some(other)
            } else {
                None
            };
            let is_equal = names
                .iter()
                .filter(|(bound, _)| *bound == name)
                .all(|(_, earlier)| earlier.is_some() && *earlier == other);
            names.push((name, other));
            is_equal && covers(inner, special, names)
        }
        (_, Pattern::Bind(_, inner)) => covers(general, inner, names),
        (Pattern::Op(general), Pattern::Op(special))
            if general.result == special.result && same_text(&general.path, &special.path) =>
        {
            general.parts.iter().all(|(place, part)| {
                covers(
                    part,
                    special
                        .parts
                        .iter()
                        .find(|(other, _)| other == place)
                        .map_or(ANY, |(_, other)| other),
                    names,
                )
            })
        }
        (Pattern::Some(general), Pattern::Some(special)) => covers(general, special, names),
        (
            Pattern::List {
                before,
                rest,
                after,
            },
            Pattern::List {
                before: other_before,
                rest: other_rest,
                after: other_after,
            },
        ) => match rest {
            None => other_rest.is_none() && all(before, other_before, names),
            Some(rest) if !covers(rest, ANY, names) => false,
            Some(_) if after.is_empty() => other_before
                .get(..before.len())
                .is_some_and(|other| all(before, other, names)),
            Some(_) => {
                other_rest.is_some()
                    && all(before, other_before, names)
                    && all(after, other_after, names)
            }
        },
        (Pattern::Literal(general), Pattern::Literal(special)) => same_text(general, special),
        (Pattern::Plain(general), Pattern::Plain(special)) => same_text(general, special),
        _ => false,
    }
}
