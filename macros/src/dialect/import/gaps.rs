//! Where ODS treats an argument otherwise than a declaration would.

use super::Importer;
use crate::dialect::records::Record;

fn layers(constraint: Record<'_>) -> impl Iterator<Item = Record<'_>> {
    constraint
        .layers("baseAttr")
        .chain(constraint.layers("baseType"))
}

/// The positions of `$name` in a format.
fn mentions(format: &str, name: &str) -> Vec<usize> {
    let ends =
        |end: usize| !format[end..].starts_with(|it: char| it.is_alphanumeric() || it == '_');
    let found = format
        .match_indices(&format!("${name}"))
        .map(|(start, _)| start)
        .collect::<Vec<_>>();
    found
        .into_iter()
        .filter(|start| ends(start + 1 + name.len()))
        .collect()
}

impl Importer<'_> {
    fn is_own_enum(&self, constraint: Record) -> bool {
        layers(constraint).any(|it| it.is("EnumAttr") && self.declared(it).is_some())
    }

    /// What the argument `name` of `op` must do without.
    pub(super) fn misread(&self, op: Record, name: &str, constraint: Record) -> Option<String> {
        let format = op.text("assemblyFormat");
        let is_bare = |&start: &usize| {
            let before = format[..start].trim_end();
            let around = if constraint.is("TypeConstraint") {
                before.strip_suffix("type(")
            } else {
                Some(before)
            };
            around.is_some_and(|it| !it.ends_with("qualified(") && !it.ends_with("functional-"))
        };
        let is_parametric =
            layers(constraint).any(|it| it.is("AttrOrTypeDef") && !it.text("mnemonic").is_empty());
        if is_parametric
            && !self.is_own_enum(constraint)
            && mentions(format, name).iter().any(is_bare)
        {
            return Some(format!(
                "the short syntax of `{name}`, which leaves out its dialect"
            ));
        }
        let is_confined = layers(constraint)
            .any(|it| it.is("ConfinedAttr") || it.is("ConfinedType"))
            || constraint.is("SizedRegion");
        is_confined.then(|| format!("the limits on `{name}`"))
    }

    /// `format`, in which each `EnumAttr` has the brackets that ODS writes around its case.
    pub(super) fn with_brackets(&self, op: Record, format: &str) -> String {
        let mut format = format.to_owned();
        for (_, name) in op
            .arguments("arguments")
            .into_iter()
            .filter(|it| self.is_own_enum(it.0))
        {
            let name = name.unwrap_or_default();
            for start in mentions(&format, name) {
                let end = start + 1 + name.len();
                let end = end + usize::from(format[end..].starts_with('^'));
                let space = if format[..start].trim_end().ends_with("``") {
                    ""
                } else {
                    "` ` "
                };
                format = format!(
                    "{}{space}`<` {} `>`{}",
                    &format[..start],
                    &format[start..end],
                    &format[end..]
                );
            }
        }
        format
    }
}
