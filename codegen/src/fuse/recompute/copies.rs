//! Makes outer products again, laid out for some of their readers.

use super::pairs::Pair;
use super::products::{Products, contracts, fill_of};
use crate::fuse::with_accesses;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::fusion::producers::overwrites;
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::{FxHashMap, FxHashSet};

/// The products, made again for one run of readers.
pub struct Copies<'a, 'f> {
    products: &'a Products<'f>,
    /// The dimensions that go last.
    last: FxHashSet<(Value<'f>, usize)>,
    copies: FxHashMap<Value<'f>, Value<'f>>,
}

impl<'a, 'f> Copies<'a, 'f> {
    pub fn new(products: &'a Products<'f>, last: FxHashSet<(Value<'f>, usize)>) -> Self {
        Self {
            products,
            last,
            copies: FxHashMap::default(),
        }
    }

    /// Gives `readers` their copies.
    pub fn serve(
        &mut self,
        builder: &Builder<'f>,
        makers: &[Generic<'f>],
        readers: &[Generic<'f>],
    ) -> Result<()> {
        let mut needed = FxHashSet::from_iter(
            readers
                .iter()
                .flat_map(|it| &it.inputs)
                .map(|input| input.value),
        );
        let mut starts = Vec::new();
        for maker in makers.iter().rev().filter_map(|maker| on_tensors(maker.op)) {
            if needed.contains(&maker.op.result()?) {
                needed.extend(maker.inputs.iter().map(|input| input.value));
                starts.extend(
                    (contracts(&maker) && self.products.reads(&maker).is_empty()).then_some(maker),
                );
            }
        }
        if let [second, first] = &starts[..]
            && second.op.is_before(readers[0].op)
            && let Some(pair) = Pair::of(self.products, first, second)
        {
            let builder = &builder.at(readers[0].op);
            let both = pair.build(
                builder,
                [self.output(builder, first)?, self.output(builder, second)?],
            )?;
            self.copies.extend(
                [first.op.result()?, second.op.result()?]
                    .into_iter()
                    .zip(both.results()),
            );
        }
        self.serve_apart(builder, readers)
    }

    pub fn serve_apart(&mut self, builder: &Builder<'f>, readers: &[Generic<'f>]) -> Result<()> {
        // An operand of a reader may have been replaced.
        for reader in readers.iter().filter_map(|reader| on_tensors(reader.op)) {
            let builder = &builder.at(reader.op);
            let inputs = self.inputs(builder, &reader)?;
            builder.replace(
                reader.op,
                &with_accesses(builder, &reader, &inputs, &reader.outputs)?,
            )?;
        }
        Ok(())
    }

    /// The dimensions of `product`, in the order of its copy.
    fn order(&self, product: Value<'f>) -> Vec<usize> {
        let mut axes = Vec::from_iter(0..product.shape().len());
        axes.sort_by_key(|&axis| self.last.contains(&self.products.root((product, axis))));
        axes
    }

    fn inputs(&mut self, builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Vec<Access<'f>>> {
        let mut inputs = generic.inputs.clone();
        for input in inputs
            .iter_mut()
            .filter(|input| self.products.sources.contains_key(&input.value))
        {
            let subscripts = self
                .order(input.value)
                .into_iter()
                .map(|axis| input.subscripts[axis].clone())
                .collect();
            *input = Access {
                value: self.copy(builder, input.value)?,
                subscripts,
            };
        }
        Ok(inputs)
    }

    fn copy(&mut self, builder: &Builder<'f>, product: Value<'f>) -> Result<Value<'f>> {
        let (None, Some(maker)) = (
            self.copies.get(&product),
            product.definition().and_then(on_tensors),
        ) else {
            return Ok(*self.copies.get(&product).unwrap_or(&product));
        };
        let (inputs, output) = (self.inputs(builder, &maker)?, self.output(builder, &maker)?);
        let copy = with_accesses(
            &builder.located(maker.op.location()),
            &maker,
            &inputs,
            &[output],
        )?[0];
        self.copies.insert(product, copy);
        Ok(copy)
    }

    /// What the copy of `maker` writes.
    fn output(&self, builder: &Builder<'f>, maker: &Generic<'f>) -> Result<Access<'f>> {
        let (written, order) = (&maker.outputs[0], self.order(maker.op.result()?));
        let sizes = builder.dimensions(written.value)?;
        let mut value = builder.allocate_like(
            written.value,
            &Vec::from_iter(order.iter().map(|&axis| sizes[axis])),
        )?;
        if let Some(fill) = fill_of(written.value).filter(|_| !overwrites(maker, 0)) {
            value = with_accesses(builder, &fill, &fill.inputs, &[Access::whole(value)])?[0];
        }
        Ok(Access {
            value,
            subscripts: order
                .iter()
                .map(|&axis| written.subscripts[axis].clone())
                .collect(),
        })
    }
}
