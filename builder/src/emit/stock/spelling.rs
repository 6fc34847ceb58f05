//! How each of linalg's named ops holds and writes what a formula says.

use crate::Result;
use crate::emit::mistake;
use crate::ir::TypeRef;
use opsmith_model::plan::{Generic, Plan};
use opsmith_model::{AttributeValue, Declaration, Element, Function};

pub struct Spelling<'a> {
    name: &'a str,
    /// The name and the text of each attribute.
    pub attributes: Vec<(&'a str, String)>,
    /// What an op that only moves elements has after its operands, in place of a result type.
    axes: Option<String>,
}

impl<'a> Spelling<'a> {
    pub fn new(
        declaration: &'a Declaration,
        plan: &Plan,
        generic: &Generic,
        name: &'a str,
    ) -> Result<Self> {
        let (mut attributes, mut axes) = (Vec::new(), None);
        match listed_axes(name, generic) {
            // MLIR reads past the end of an empty permutation when it makes the op's maps.
            Some(("permutation", list)) if list.is_empty() => {
                return mistake(
                    "`linalg.transpose` needs at least one dimension; emit the generic form",
                );
            }
            Some((attribute, list)) => {
                let items: Vec<_> = list.iter().map(usize::to_string).collect();
                let colon = if items.is_empty() { "" } else { ": " };
                attributes.push((attribute, format!("array<i64{colon}{}>", items.join(", "))));
                axes = Some(format!("{attribute} = {list:?}"));
            }
            None => attributes.push(("operandSegmentSizes", generic.segments.clone())),
        }
        if matches!(name, "linalg.contract" | "linalg.elementwise") {
            attributes.push(("indexing_maps", generic.maps.clone()));
        }
        let is_unsigned = plan.arrays.iter().any(|array| array.element.is_unsigned());
        for (attribute, value) in declaration.attributes.iter().zip(&plan.attributes) {
            let text = match *value {
                AttributeValue::Array(ref items) => {
                    format!("dense<{items:?}> : tensor<{}xi64>", items.len())
                }
                AttributeValue::Function(function)
                    if function == Function::RawCastUnsigned
                        || function == Function::Cast && is_unsigned =>
                {
                    "#linalg.type_fn<cast_unsigned>".into()
                }
                AttributeValue::Function(function) if function.is_cast() => continue,
                AttributeValue::Function(function) if name == "linalg.elementwise" => {
                    let element = plan.arrays[generic.outputs[0].array].element;
                    format!("#linalg.elementwise_kind<{}>", kind(function, element)?)
                }
                _ => {
                    return mistake(format!(
                        "a stock op has no form for the attribute `{}`",
                        attribute.name
                    ));
                }
            };
            attributes.push((&attribute.name.text, text));
        }
        Ok(Self {
            name,
            attributes,
            axes,
        })
    }

    /// The op in its custom syntax.
    pub fn text(&self, inputs: &str, outputs: &str, result: Option<TypeRef>) -> String {
        let name = self.name;
        if let Some(axes) = &self.axes {
            return format!("{name} ins{inputs} outs{outputs} {axes}");
        }
        const KEYWORDS: [&str; 2] = ["kind", "indexing_maps"];
        let entries = |wanted: &dyn Fn(&str) -> bool| -> Vec<_> {
            self.attributes
                .iter()
                .filter(|(name, _)| wanted(name))
                .map(|(name, text)| format!("{name} = {text}"))
                .collect()
        };
        let keywords = KEYWORDS.map(|keyword| entries(&|name| name == keyword));
        let others = entries(&|name| !KEYWORDS.contains(&name) && name != "operandSegmentSizes");
        format!(
            "{name} {} {{{}}} ins{inputs} outs{outputs}{}",
            keywords.concat().join(" "),
            others.join(", "),
            result.map(|of| format!(" -> {of}")).unwrap_or_default()
        )
    }
}

/// The attribute of `linalg.transpose` or `linalg.broadcast` that gives the maps of `generic`.
fn listed_axes(name: &str, generic: &Generic) -> Option<(&'static str, Vec<usize>)> {
    let read = |index: usize| {
        let mut subscripts = generic.inputs.first()?.subscripts.iter();
        subscripts.position(|subscript| subscript.as_index() == Some(index))
    };
    let loops = 0..generic.loops.len();
    match name {
        "linalg.transpose" => Some(("permutation", loops.filter_map(read).collect())),
        "linalg.broadcast" => Some((
            "dimensions",
            loops.filter(|&index| read(index).is_none()).collect(),
        )),
        _ => None,
    }
}

/// What `linalg.elementwise` calls `function`. MLIR's parser crashes on a kind that does not take
/// the element type, so that is refused here.
fn kind(function: Function, element: Element) -> Result<&'static str> {
    use Function::*;
    let (is_float, is_unsigned) = (element.is_float(), element.is_unsigned());
    Ok(match function {
        Add => "add",
        Sub => "sub",
        Mul => "mul",
        Div if is_unsigned => "div_unsigned",
        Div => "div",
        Max if is_unsigned => "max_unsigned",
        Min if is_unsigned => "min_unsigned",
        MaxUnsigned | MinUnsigned if !is_float => function.spelling(),
        Max | MaxUnsigned => "max_signed",
        Min | MinUnsigned => "min_signed",
        DivUnsigned | Select => function.spelling(),
        Ln if is_float => "log",
        Neg if is_float => "negf",
        Recip if is_float => "reciprocal",
        Exp | Abs | Ceil | Floor | Round | Sqrt | Rsqrt | Square | Tanh | Erf | Powf
            if is_float =>
        {
            function.spelling()
        }
        _ => {
            return mistake(format!(
                "`linalg.elementwise` has no kind for `{}` on `{element}`; emit the generic form",
                function.spelling()
            ));
        }
    })
}
