//! Writes a generated formula much as `#[op]` would take it, for the report of a fault.

use opsmith::model::declaration::{Expression, Reducer, Reduction, Sorting, Statement, Syntax};
use opsmith::model::{Declaration, Function};

pub fn formula(declaration: &Declaration) -> String {
    let y = &declaration.operands[3];
    let element = y.element.as_ref().unwrap();
    let mut text = format!("y: Out<{element}, {}>\n", list(&y.shape));
    for statement in &declaration.statements {
        text += &match statement {
            Statement::Let(name, value) => format!("let {name} = {};\n", show(value)),
            Statement::Temporary(own) => {
                format!(
                    "let {}: Tensor<{element}, {}>;\n",
                    own.name,
                    list(&own.shape)
                )
            }
            Statement::Assign {
                target,
                indices,
                operator,
                value,
            } => {
                let operator = operator.map_or("", |operator| operator.spelling());
                format!(
                    "{target}[[{}]] {operator}= {};\n",
                    list(indices),
                    show(value)
                )
            }
        };
    }
    text
}

fn list(parts: &[Expression]) -> String {
    Vec::from_iter(parts.iter().map(show)).join(", ")
}

fn show(expression: &Expression) -> String {
    match &*expression.syntax {
        Syntax::Integer(number) => number.to_string(),
        Syntax::Name(name) => name.clone(),
        Syntax::Apply(Function::Cast, _, parts) => list(parts),
        Syntax::Apply(function, _, parts) => format!(
            "({} {} {})",
            show(&parts[0]),
            function.spelling(),
            list(&parts[1..])
        ),
        Syntax::If(test, then, otherwise) => format!(
            "if {} {{ {} }} else {{ {} }}",
            show(test),
            show(then),
            show(otherwise)
        ),
        Syntax::Read(tensor, at) => format!("{}[[{}]]", show(tensor), list(at)),
        Syntax::Get(tensor, at, padding) => format!(
            "{}.get([{}]).or({})",
            show(tensor),
            list(at),
            list(padding.as_slice())
        ),
        Syntax::Beyond(border, tensor, at) => {
            format!("{}.{border:?}([{}])", show(tensor), list(at))
        }
        Syntax::Lookup(table, at) => format!("{}[{}]", show(table), list(at)),
        Syntax::List(parts) | Syntax::Tuple(parts) => format!("({})", list(parts)),
        Syntax::Field(tuple, position) => format!("{}.{position}", show(tuple)),
        Syntax::Let(name, value, body) => {
            format!("{{ let {name} = {}; {} }}", show(value), show(body))
        }
        Syntax::Sort(Sorting {
            tensor,
            dimension,
            count: Some(count),
            ..
        }) => {
            format!("{}.topk({}, {dimension})", show(tensor), show(count))
        }
        Syntax::Sort(sorting) => format!(
            "{}.sort({}, {})",
            show(&sorting.tensor),
            sorting.dimension,
            sorting.descending
        ),
        Syntax::Reduce(Reduction {
            reducer,
            ranges,
            indices,
            body,
        }) => {
            let name = match reducer {
                Reducer::Fold(start, _) => format!("fold{}", show(start)),
                other => format!("{other:?}"),
            };
            format!(
                "{name}({}..{}, |{}| {})",
                show(&ranges[0].0),
                show(&ranges[0].1),
                indices[0],
                show(body)
            )
        }
        other => format!("{other:?}"),
    }
}
