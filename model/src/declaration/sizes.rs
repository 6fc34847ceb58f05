//! A direct call can give a size that no input has. The macro and the runner must agree on which those are.

use super::{Declaration, DeclaredOperand, Syntax};

impl Declaration {
    /// The names that only the shapes of outputs have, and that are no attributes, in order of first use.
    #[doc(hidden)]
    pub fn output_sizes(&self) -> Vec<&str> {
        let attributes = self.attributes.iter().map(|each| each.name.text.as_str());
        let taken = Vec::from_iter(self.inputs().flat_map(size_names).chain(attributes));
        let mut sizes = Vec::new();
        for name in self.outputs().flat_map(size_names) {
            if !taken.contains(&name) && !sizes.contains(&name) {
                sizes.push(name);
            }
        }
        sizes
    }

    /// The method of `with()` that gives `size`.
    #[doc(hidden)]
    pub fn size_method(size: &str) -> String {
        format!("size_{}", size.trim_start_matches("r#").to_lowercase())
    }
}

fn size_names(operand: &DeclaredOperand) -> Vec<&str> {
    let (mut pending, mut names) = (Vec::from_iter(operand.shape.iter().rev()), Vec::new());
    while let Some(size) = pending.pop() {
        match &*size.syntax {
            Syntax::Apply(_, _, parts) => pending.extend(parts.iter().rev()),
            Syntax::Name(name) => names.push(name.as_str()),
            _ => {}
        }
    }
    names
}
