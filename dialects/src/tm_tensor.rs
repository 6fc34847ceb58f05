//! The ops that torch-mlir leaves in its linalg exports. Register [`dialect()`] to read such a file.
//!
//! Each op takes tensors and gives one for each of its `outputs`, or takes memrefs and writes them.

mod best;
mod columns;
mod lower;
mod order;
mod region;
mod sizes;
mod update;
mod verify;

pub use ops::*;

#[opsmith_macros::dialect(name = "tm_tensor")]
mod ops {
    /// Scaled dot-product attention of a query, a key, a value and an optional mask.
    ///
    /// An `i1` mask is true where a query may attend, and a float mask is added to the scores. A row
    /// that sees no key gives zeros. `scale` is `1 / sqrt(D)` unless it is given. The output only
    /// lends its shape.
    #[op(
        destination = outputs,
        verify = verify::attention,
        lower = lower::attention,
        format = "attr-dict `ins` `(` $inputs `:` type($inputs) `)`
            `outs` `(` $outputs `:` type($outputs) `)` (`->` type($result)^)?"
    )]
    fn attention(inputs: Vec<Value>, outputs: Vec<Value>, scale: Option<f64>) -> Option<Value>;

    /// A running combination along `dimension`. The outputs are the scan and its last element.
    ///
    /// The region takes the previous result and an input element. An exclusive scan starts from the
    /// second output, and lags the input by one.
    #[op(
        destination = outputs,
        verify = verify::scan,
        lower = lower::scan,
        format = "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict
            `ins` `(` $inputs `:` type($inputs) `)`
            `outs` `(` $outputs `:` type($outputs) `)` $region (`->` type($result)^)?"
    )]
    fn scan(
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        dimension: usize,
        inclusive: bool,
        region: Region,
    ) -> Vec<Value>;

    /// Combines the slices of the first input into the output, at the rows of the second.
    ///
    /// Column `c` of a row is an offset along `dimension_map[c]`. The region takes the update and
    /// the present value.
    #[op(
        destination = outputs,
        verify = verify::scatter,
        lower = update::scatter,
        format = "attr-dict `unique_indices` `(` $unique_indices `)`
            (`ins` `(` $inputs^ `:` type($inputs) `)`)?
            `outs` `(` $outputs `:` type($outputs) `)` $region (`->` type($result)^)?"
    )]
    fn scatter(
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        dimension_map: Vec<usize>,
        #[default(true)] unique_indices: bool,
        region: Region,
    ) -> Option<Value>;

    /// Reorders all outputs together along `dimension`.
    ///
    /// The region takes a left and a right element of each output, and says whether they are in order.
    #[op(
        destination = outputs,
        verify = verify::sort,
        lower = order::sort,
        format = "attr-dict `dimension` `(` $dimension `)`
            (`ins` `(` $inputs^ `:` type($inputs) `)`)?
            `outs` `(` $outputs `:` type($outputs) `)` $region (`->` type($result)^)?"
    )]
    fn sort(
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        dimension: usize,
        region: Region,
    ) -> Vec<Value>;

    /// Merges the input into the best values so far, and their positions, along `dimension`.
    ///
    /// A second input replaces the positions. The region takes a candidate and a kept value, and says
    /// whether the candidate is better. Of equal values, that with the lower position wins.
    #[op(
        destination = outputs,
        verify = verify::topk,
        lower = best::topk,
        format = "attr-dict `dimension` `(` $dimension `)`
            `ins` `(` $inputs `:` type($inputs) `)`
            `outs` `(` $outputs `:` type($outputs) `)` $region (`->` type($result)^)?"
    )]
    fn topk(
        inputs: Vec<Value>,
        outputs: Vec<Value>,
        dimension: usize,
        region: Region,
    ) -> Vec<Value>;

    /// Ends the region of a `tm_tensor` op.
    #[op(terminator, verify = verify::r#yield, format = "attr-dict ($values^ `:` type($values))?")]
    fn r#yield(values: Vec<Value>);
}
