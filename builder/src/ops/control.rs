//! Assertions, branches, loops and functions.

use crate::Result;
use crate::ir::{Block, Builder, Op, TypeRef, Value};

impl<'f> Builder<'f> {
    /// `cf.assert`
    pub fn assert(&self, condition: Value<'f>, message: &str) -> Result<()> {
        let op = self.op("cf.assert").operands(&[condition]);
        op.attribute("msg", self.string_attribute(message))
            .build()?;
        Ok(())
    }

    /// `scf.if`. `branch` builds each side, the first with `true`, and returns what it yields.
    pub fn if_else(
        &self,
        condition: Value<'f>,
        types: &[TypeRef<'f>],
        mut branch: impl FnMut(&Self, bool) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let op = self
            .op("scf.if")
            .operands(&[condition])
            .results(types)
            .regions(2)
            .build()?;
        for region in 0..2 {
            let inside = self.at_end(self.add_block(op, region, &[])?);
            let yields = branch(&inside, region == 0)?;
            inside.op("scf.yield").operands(&yields).build()?;
        }
        Ok(op.results().collect())
    }

    /// `scf.for` from `start` to `end`. `body` takes the index and the carried values, and returns
    /// the next ones.
    pub fn for_loop(
        &self,
        [start, end, step]: [Value<'f>; 3],
        carried: &[Value<'f>],
        body: impl FnOnce(&Self, Value<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let arguments = [&start].into_iter().chain(carried);
        let types: Vec<_> = arguments.map(|value| value.type_ref()).collect();
        let op = self
            .op("scf.for")
            .operands(&[start, end, step])
            .operands(carried)
            .results(&types[1..])
            .regions(1)
            .build()?;
        let block = self.add_block(op, 0, &types)?;
        let (inside, arguments): (_, Vec<_>) = (self.at_end(block), block.arguments().collect());
        let yields = body(&inside, arguments[0], &arguments[1..])?;
        inside.op("scf.yield").operands(&yields).build()?;
        Ok(op.results().collect())
    }

    /// `func.call`
    pub fn call(
        &self,
        callee: &str,
        arguments: &[Value<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<Op<'f>> {
        self.op("func.call")
            .attribute("callee", self.symbol_attribute(callee))
            .operands(arguments)
            .results(results)
            .build()
    }

    /// A private `func.func` with no body, which declares an external function.
    pub fn declare_function(
        &self,
        name: &str,
        inputs: &[TypeRef<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<Op<'f>> {
        let signature = self.type_attribute(self.function_type(inputs, results));
        self.op("func.func")
            .attribute("sym_name", self.string_attribute(name))
            .attribute("sym_visibility", self.string_attribute("private"))
            .attribute("function_type", signature)
            .regions(1)
            .build()
    }

    /// A public `func.func`, and its empty block.
    pub fn define_function(
        &self,
        name: &str,
        inputs: &[TypeRef<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<(Op<'f>, Block<'f>)> {
        let op = self.declare_function(name, inputs, results)?;
        self.set_attribute(op, "sym_visibility", None)?;
        Ok((op, self.add_block(op, 0, inputs)?))
    }
}
