//! How each of linalg's named ops holds and writes what a formula says.

use crate::Result;
use crate::emit::{Emitter, mistake};
use crate::ir::{Attribute, Dense, TypeRef};
use opsmith_model::plan::{Generic, Plan};
use opsmith_model::{AttributeValue, Constant, Element, Function};

pub struct Spelling<'a, 'f> {
    name: &'a str,
    pub attributes: Vec<(&'a str, Attribute<'f>)>,
    /// What an op that only moves elements has after its operands, in place of a result type.
    axes: Option<String>,
}

impl<'a, 'f> Spelling<'a, 'f> {
    pub fn new(
        emitter: &Emitter<'a, 'f>,
        plan: &Plan,
        generic: &Generic,
        name: &'a str,
    ) -> Result<Self> {
        let (builder, declaration) = (emitter.builder, emitter.declaration);
        let [maps, _, segments] = emitter.structure(generic)?;
        let (mut attributes, mut axes) = (Vec::new(), None);
        match listed_axes(name, generic) {
            // MLIR reads past the end of an empty permutation when it makes the op's maps.
            Some(("permutation", list)) if list.is_empty() => {
                return mistake(
                    "`linalg.transpose` needs at least one dimension; emit the generic form",
                );
            }
            Some((attribute, list)) => {
                let items = Vec::from_iter(list.iter().map(|&axis| axis as i64));
                attributes.push((attribute, builder.i64_array_attribute(&items)));
                axes = Some(format!("{attribute} = {list:?}"));
            }
            None => attributes.push(("operandSegmentSizes", segments)),
        }
        if matches!(name, "linalg.contract" | "linalg.elementwise") {
            attributes.push(("indexing_maps", maps));
        }
        let is_unsigned = plan.arrays.iter().any(|array| array.element.is_unsigned());
        for (attribute, value) in declaration.attributes.iter().zip(&plan.attributes) {
            let value = match *value {
                AttributeValue::Array(ref items) => {
                    let numbers = Vec::from_iter(items.iter().copied().map(Constant::Integer));
                    let of = builder.tensor_type(
                        [items.len()],
                        builder.element_type(Element::I64),
                        None,
                    )?;
                    builder.dense_attribute(&Dense::from(numbers), of)?
                }
                AttributeValue::Function(function)
                    if function == Function::RawCastUnsigned
                        || function == Function::Cast && is_unsigned =>
                {
                    builder.parse_attribute("#linalg.type_fn<cast_unsigned>")?
                }
                AttributeValue::Function(function) if function.is_cast() => continue,
                AttributeValue::Function(function) if name == "linalg.elementwise" => {
                    let element = plan.arrays[generic.outputs[0].array].element;
                    let kind = kind(function, element)?;
                    builder.parse_attribute(&format!("#linalg.elementwise_kind<{kind}>"))?
                }
                _ => {
                    return mistake(format!(
                        "a stock op has no form for the attribute `{}`",
                        attribute.name
                    ));
                }
            };
            attributes.push((&attribute.name.text, value));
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
                .map(|(name, value)| format!("{name} = {value}"))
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
