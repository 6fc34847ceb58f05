//! A formula that is declared at run time is refused, or gives IR that verifies.

use super::fuzz;
use opsmith::model::declaration::{
    Border, Expression, Reducer, Reduction, Sorting, Statement, Syntax,
};
use opsmith::model::{AttributeKind, Declaration, Element, Elements, Function};
use opsmith::prelude::*;
use opsmith::{Call, ErrorKind};
use proptest::prelude::*;
use proptest::sample::select;

/// Whether `body` can be emitted on arguments of `types`. It must not leave that to the verifier.
pub fn emits(
    context: &Context,
    types: &[Type],
    body: impl for<'f> FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
) -> bool {
    let mut module = Module::new(context);
    let built = module.variadic_func("f", types, body);
    module.verify().unwrap();
    if let Err(error) = &built {
        assert!(
            error.kind() != ErrorKind::Ir && error.place().is_some(),
            "{error}"
        );
    }
    built.is_ok()
}

fn integer() -> impl Strategy<Value = Expression> + Clone {
    const EDGES: [i128; 6] = [
        0,
        -1,
        1 << 32,
        i64::MAX as i128,
        i64::MIN as i128,
        i128::MAX,
    ];
    prop_oneof![3 => 1..4i128, 1 => select(&EDGES[..])]
        .prop_map(|value| Syntax::Integer(value).into())
}

/// Arithmetic on `names`, for a size or a subscript.
fn quantity(names: &'static [&'static str]) -> BoxedStrategy<Expression> {
    use Function::{Add, Div, DivCeil, Max, Mul, Rem, Sub};
    let leaf = prop_oneof![3 => select(names).prop_map(Expression::from), 1 => integer()];
    let compound = leaf.clone().prop_recursive(3, 6, 2, |inner| {
        (
            select(&[Add, Add, Sub, Mul, Div, Rem, DivCeil, Max][..]),
            [inner.clone(), inner],
        )
            .prop_map(|(function, arguments)| Expression::apply(function, arguments))
    });
    prop_oneof![leaf, compound].boxed()
}

fn value() -> BoxedStrategy<Expression> {
    let subscript = || quantity(&["i", "i", "i", "i", "k", "N", "step"]);
    let leaf = prop_oneof![
        3 => Just(Expression::read("x", ["i"])),
        3 => subscript().prop_map(|at| Expression::read("x", [at])),
        1 => subscript().prop_map(|at| Syntax::Get("x".into(), vec![at], Some(0.into())).into()),
        1 => subscript().prop_map(|at| at.cast("T")),
        1 => integer(),
        1 => select(&[0.5, f64::NAN, f64::INFINITY][..]).prop_map(Expression::from),
    ];
    let compound = move |inner: BoxedStrategy<Expression>| {
        let reducers = vec![
            Reducer::With(Function::Add),
            Reducer::With(Function::Max),
            Reducer::ArgMax,
        ];
        let bound = || quantity(&["N", "step"]);
        prop_oneof![
            (
                select(Function::all().collect::<Vec<_>>()),
                [(); 3].map(|()| inner.clone())
            )
                .prop_map(|(function, arguments)| {
                    Expression::apply(function, arguments.into_iter().take(function.arity()))
                }),
            (
                select(reducers),
                prop::option::of((bound(), bound())),
                subscript(),
                inner.clone()
            )
                .prop_map(|(reducer, range, at, body)| {
                    Syntax::Reduce(Reduction {
                        reducer,
                        ranges: Vec::from_iter(range),
                        indices: vec!["k".into()],
                        body: body * Expression::read("x", [at + "k"]),
                    })
                    .into()
                }),
            ([subscript(), subscript()], inner.clone(), inner).prop_map(
                |(sides, then, otherwise)| {
                    Syntax::If(Expression::apply(Function::Lt, sides), then, otherwise).into()
                }
            ),
        ]
    };
    prop_oneof![leaf.clone(), leaf.prop_recursive(3, 5, 2, compound)].boxed()
}

#[test]
fn a_subscript_that_no_map_can_hold_is_refused() -> Result<()> {
    let definition = Declaration::new("far")
        .input("x", "f32", ["N"])
        .output("y", "f32", ["N"])
        .assign(
            "y",
            ["i"],
            Expression::read("x", [Expression::from("i") * i64::MIN + 1]),
        )
        .resolve()?;
    let context = Context::new();
    let built = Module::new(&context).func("f", [tensor::<f32>([DYNAMIC])], |f, x| {
        Call::new(&definition, x).emit_array::<1>(f)
    });
    assert!(
        built
            .unwrap_err()
            .message()
            .ends_with("is too large for an index")
    );
    Ok(())
}

#[test]
fn any_formula_is_emitted_or_refused() {
    let context = Context::new();
    let sizes = [quantity(&["N"]), quantity(&["N", "N", "P", "step"])];
    let argument = (
        select(&[0, 1, 6, 6, 1 << 62, DYNAMIC, DYNAMIC][..]),
        any::<bool>(),
    );
    let step = select(&[0, 1, 1, 2, i64::MAX, -1][..]);
    fuzz(
        (sizes, value(), argument, step),
        |([input, output], value, (size, is_float), step)| {
            let (element, of) = match is_float {
                true => (Elements::FLOAT, tensor::<f32>([size])),
                false => (Elements::INT, tensor::<i8>([size])),
            };
            let declaration = Declaration::new("fuzzed")
                .generic("T", element)
                .input("x", "T", [input])
                .output("y", "T", [output])
                .attribute("step", AttributeKind::Scalar(Element::Index), None)
                .assign("y", ["i"], value);
            declaration.resolve().is_ok_and(|definition| {
                emits(&context, &[of], |f, x| {
                    let call = Call::new(&definition, x.iter().copied()).attribute("step", step);
                    Ok(call.emit_array::<1>(f)?.into())
                })
            })
        },
    );
}

/// A value that may read its target, a border, a table or a sort, or reduce over a range that moves.
fn looping_value() -> BoxedStrategy<Expression> {
    let own = || quantity(&["i", "i", "i", "N", "step"]);
    let at =
        move || prop_oneof![4 => own(), 1 => own().prop_map(|at| Expression::read("ids", [at]))];
    let back =
        prop_oneof![integer(), Just("step".into())].prop_map(|lag| Expression::from("i") - lag);
    let borders = [Border::Clamped, Border::Mirrored, Border::Wrapped];
    let leaf = prop_oneof![
        Just(Expression::read("x", ["i"])),
        prop_oneof![3 => back, 1 => at()].prop_map(|at| Syntax::Get(
            "y".into(),
            vec![at],
            Some(0.into())
        )
        .into()),
        (select(borders.to_vec()), at()).prop_map(|(border, at)| Syntax::Beyond(
            border,
            "x".into(),
            vec![at]
        )
        .into()),
        (prop::collection::vec(integer(), 0..4), at()).prop_map(|(items, at)| {
            Syntax::Lookup(Syntax::List(items).into(), vec![at]).into()
        }),
        (
            -2..2i128,
            prop::option::of(quantity(&["N", "step"])),
            0..3usize
        )
            .prop_map(|(dimension, count, field)| {
                let sort = Syntax::Sort(Sorting {
                    tensor: "x".into(),
                    dimension,
                    descending: true,
                    count,
                });
                Expression::read(Syntax::Field(sort.into(), field), ["i"]).cast("T")
            }),
    ];
    let compound = move |inner: BoxedStrategy<Expression>| {
        let reducers = vec![
            Reducer::With(Function::Add),
            Reducer::ArgMax,
            Reducer::Fold(1.into(), "total".into()),
        ];
        let reduction = (
            select(reducers),
            (at(), at()),
            select(&["x", "x", "y"][..]),
            inner.clone(),
        );
        prop_oneof![
            [inner.clone(), inner].prop_map(|[left, right]| left + right),
            reduction.prop_map(|(reducer, range, tensor, body)| {
                let (ranges, indices, body) = (
                    vec![range],
                    vec!["k".into()],
                    body * Expression::read(tensor, ["k"]),
                );
                Expression::from(Syntax::Reduce(Reduction {
                    reducer,
                    ranges,
                    indices,
                    body,
                }))
                .cast("T")
            }),
        ]
    };
    prop_oneof![leaf.clone(), leaf.prop_recursive(2, 4, 2, compound)].boxed()
}

#[test]
fn any_scatter_or_recurrence_is_emitted_or_refused() {
    let context = Context::new();
    let affine = || quantity(&["i", "i", "i", "N", "step"]);
    let place = prop_oneof![
        2 => Just(Expression::from("i")),
        1 => affine(),
        1 => affine().prop_map(|at| at + Expression::read("ids", ["i"])),
    ];
    let operator = select(&[None, None, Some(Function::Add), Some(Function::Div)][..]);
    let size = select(&[0, 1, 6, 1 << 62, DYNAMIC, DYNAMIC][..]);
    let step = select(&[0, 1, 1, 2, i64::MAX][..]);
    let output = prop_oneof![Just(Expression::from("N")), quantity(&["N", "N", "step"])];
    fuzz(
        (output, place, operator, looping_value(), size, step),
        |(output, place, operator, value, size, step)| {
            let declaration = Declaration::new("fuzzed")
                .generic("T", Elements::INT)
                .input("x", "T", ["N"])
                .input("ids", "i32", ["N"])
                .output("y", "T", [output])
                .attribute("step", AttributeKind::Scalar(Element::Index), None)
                .statement(Statement::Assign {
                    target: "y".into(),
                    indices: vec![place],
                    operator,
                    value,
                });
            declaration.resolve().is_ok_and(|definition| {
                emits(
                    &context,
                    &[tensor::<i64>([size]), tensor::<i32>([size])],
                    |f, inputs| {
                        let call =
                            Call::new(&definition, inputs.iter().copied()).attribute("step", step);
                        Ok(call.emit_array::<1>(f)?.into())
                    },
                )
            })
        },
    );
}
