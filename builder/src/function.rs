//! Building functions.

use crate::ir::{Builder, Module, Op, Value};
use crate::sign::{SIGNED, UNSIGNED};
use crate::{Error, Result};
use opsmith_model::Type;

impl Module<'_> {
    /// Adds a public function. `body` gets a builder and the arguments, and returns the results.
    ///
    /// # Errors
    ///
    /// If the name is taken or `body` fails. The module is then as it was.
    #[track_caller]
    pub fn func<const N: usize, const M: usize>(
        &mut self,
        name: &str,
        inputs: [Type; N],
        body: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
    ) -> Result<()> {
        self.variadic_func(name, &inputs, |builder, arguments| {
            body(builder, std::array::from_fn(|position| arguments[position])).map(Vec::from)
        })
    }

    /// [`func`](Self::func), where the numbers of arguments and results are known only at run time.
    ///
    /// # Errors
    ///
    /// If the name is taken or `body` fails. The module is then as it was.
    #[track_caller]
    pub fn variadic_func(
        &mut self,
        name: &str,
        inputs: &[Type],
        body: impl for<'f> FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<()> {
        let symbol = |op: Op| Some(op.symbol()?.into_owned());
        let mut symbols = match self.symbols.take() {
            Some(known) => known,
            None => self.read(|block| block.ops().filter_map(symbol).collect()),
        };
        if !symbols.insert(name.to_owned()) {
            let error = Error::ir(format!("the module already has a symbol `{name}`"));
            return Err(error.at(crate::Place::from(std::panic::Location::caller())));
        }
        self.edit(|builder| {
            builder.transaction(|builder| {
                let types = inputs.iter().map(|input| builder.type_ref(input));
                let types = types.collect::<Result<Vec<_>>>()?;
                let (function, block) = builder.define_function(name, &types, &[])?;
                let arguments: Vec<_> = block
                    .arguments()
                    .zip(inputs)
                    .map(|(value, input)| value.with_sign(!input.element.is_unsigned()))
                    .collect();
                mark_signs(builder, function, "arg_attrs", &arguments)?;
                let inside = builder.at_end(block);
                let results = body(&inside, &arguments)?;
                inside.op("func.return").operands(&results).build()?;
                let result_types: Vec<_> = results.iter().map(|result| result.type_ref()).collect();
                let signature = builder.function_type(&types, &result_types);
                builder.set_attribute(function, "function_type", signature.as_attribute())?;
                mark_signs(builder, function, "res_attrs", &results)
            })
        })?;
        self.symbols = Some(symbols);
        Ok(())
    }
}

impl<'f> Op<'f> {
    /// The name of the symbol that it defines.
    pub fn symbol(self) -> Option<std::borrow::Cow<'f, str>> {
        self.attribute("sym_name")?.as_text()
    }

    /// Whether it is a `func.func` that others may call. Such a one has a body.
    pub fn is_public_function(self) -> bool {
        let visibility = || self.attribute("sym_visibility")?.as_text();
        self.name() == "func.func" && visibility().is_none_or(|given| given == "public")
    }
}

fn mark_signs<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    list: &str,
    values: &[Value<'f>],
) -> Result<()> {
    let mark = |value: &Value| match (value.given_sign(), value.is_signed()) {
        _ if !value.holds_integers() => None,
        (_, Some(false)) => Some(UNSIGNED),
        (Some(true), _) => Some(SIGNED),
        // An unmarked result can be taken with either sign.
        _ => None,
    };
    let marks: Vec<_> = values.iter().map(mark).collect();
    if marks.iter().all(Option::is_none) {
        return Ok(());
    }
    let entry = |name| (name, builder.unit_attribute());
    let dictionary = |mark: Option<_>| builder.dictionary_attribute(mark.map(entry).as_slice());
    let marks: Vec<_> = marks.into_iter().map(dictionary).collect();
    builder.set_attribute(function, list, builder.list_attribute(&marks))
}
