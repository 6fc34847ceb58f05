//! A window that moves over an image, and the convolution that is made of one.

use super::formula::{element, index, placed, read, sum, whole};
use super::movement::pad;
use super::site::Site;
use crate::attributes::FLATTENED;
use crate::shape::{layout, layout_names, pick, shape};
use crate::stored;
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::Constant;
use opsmith_builder::model::declaration::Expression;
use opsmith_builder::{Result, Value};

/// How a window moves along the height or the width.
#[derive(Clone, Copy)]
pub struct Side {
    /// Its dimension in the image and in the result.
    pub axis: usize,
    /// That of the image.
    pub extent: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: [i64; 2],
}

impl Side {
    /// How far into the padded image `count` windows reach.
    pub fn reach(self, count: usize) -> usize {
        let last = count.saturating_sub(1).saturating_mul(self.stride);
        let span = self.kernel.saturating_sub(1).saturating_mul(self.dilation);
        last.saturating_add(span).saturating_add(1)
    }

    /// What `count` windows leave of the padded image. It is negative if the last one overhangs.
    pub fn spare(self, count: usize) -> i128 {
        let [low, high] = self.padding.map(i128::from);
        self.extent as i128 + low + high - self.reach(count) as i128
    }

    /// How many windows PyTorch takes. One that overhangs must start before the padding at the end.
    fn count(self, may_overhang: bool) -> usize {
        let whole = (self.spare(1).div_euclid(self.stride as i128) + 1).max(0) as usize;
        let next = whole as i128 * self.stride as i128 - i128::from(self.padding[0]);
        let is_left = whole == 0 || self.spare(whole) > 0;
        whole + usize::from(may_overhang && is_left && next < self.extent as i128)
    }
}

pub struct Window<'f> {
    /// Its first operand and its result are images, also where those of the op are flattened.
    pub site: Site<'f>,
    /// The dimensions of the batch, the height, the width and the channels.
    layout: Vec<usize>,
    pub sides: [Side; 2],
}

/// An attribute with one positive number for both dimensions, or with one for each.
pub fn pair(site: &Site, name: &str) -> Result<[usize; 2]> {
    match Vec::from(site.get::<stored::Window>(name)?)[..] {
        [both @ (1..)] => Ok([both as usize; 2]),
        [height @ (1..), width @ (1..)] => Ok([height as usize, width as usize]),
        _ => Err(site.mistake(format_args!(
            "needs one or two positive numbers in `{name}`"
        ))),
    }
}

/// The batch, the height and the width in `#ttir<flattened_compat batch_size = 1, ..>`.
fn flattened_extents(info: Attribute) -> Option<[usize; 3]> {
    let text = info.to_string();
    let fields = text
        .strip_prefix("#ttir<flattened_compat")?
        .strip_suffix('>')?;
    let entries = fields.split(',').filter(|entry| !entry.trim().is_empty());
    let entries: Vec<_> = entries
        .map(|entry| entry.split_once('='))
        .collect::<Option<_>>()?;
    let field = |name| {
        let (_, number) = entries.iter().find(|(key, _)| key.trim() == name)?;
        number
            .trim()
            .parse::<u32>()
            .ok()
            .map(|extent| extent as usize)
    };
    let extents = [
        field("batch_size")?,
        field("input_height")?,
        field("input_width")?,
    ];
    (entries.len() == extents.len()).then_some(extents)
}

impl<'f> Window<'f> {
    /// Reads the attributes that convolutions and poolings share.
    pub fn new(
        site: &Site<'f>,
        layout: Vec<usize>,
        kernel: [usize; 2],
        may_overhang: bool,
    ) -> Result<Self> {
        let mut site = site.clone();
        let is_flattened = Self::unflatten(&mut site, &layout)?;
        let (stride, dilation) = (pair(&site, "stride")?, pair(&site, "dilation")?);
        let ([top @ left @ bottom @ right]
        | [top @ bottom, left @ right]
        | [top, left, bottom, right]) = Vec::from(site.get::<stored::Window>("padding")?)[..]
        else {
            return Err(site.mistake("needs one, two or four numbers in `padding`"));
        };
        let image = shape(site.operands[0]);
        let sides = [0, 1].map(|side| Side {
            axis: layout[side + 1],
            extent: image[layout[side + 1]],
            kernel: kernel[side],
            stride: stride[side],
            dilation: dilation[side],
            padding: [[top, bottom], [left, right]][side],
        });
        let problem = format!("has a window that does not give {:?}", site.shape);
        if is_flattened {
            let [rows, columns] = sides.map(|side| side.count(may_overhang));
            if site.shape[..3] != [1, 1, image[0].saturating_mul(rows).saturating_mul(columns)] {
                return Err(site.mistake(problem));
            }
            site.shape = vec![image[0], rows, columns, site.shape[3]];
        }
        let fits = |side: &Side| {
            let spare = side.spare(site.shape[side.axis]);
            spare.unsigned_abs() < side.stride as u128 && (spare >= 0 || may_overhang)
        };
        if !sides.iter().all(fits) || site.shape[layout[0]] != image[layout[0]] {
            return Err(site.mistake(problem));
        }
        Ok(Self {
            site,
            layout,
            sides,
        })
    }

    /// Gives the first operand its true shape, if the op says that it is flattened.
    fn unflatten(site: &mut Site<'f>, layout: &[usize]) -> Result<bool> {
        let Some(info) = site.optional(FLATTENED)? else {
            return Ok(false);
        };
        let stored = shape(site.operands[0]);
        let fits = |&[batch, height, width]: &[usize; 3]| {
            layout.is_sorted() && stored[..3] == [1, 1, (batch * height).saturating_mul(width)]
        };
        let Some([batch, height, width]) = flattened_extents(info).filter(fits) else {
            let problem = format_args!("has a `{FLATTENED}` that does not describe {stored:?}");
            return Err(site.mistake(problem));
        };
        site.operands[0] = site.reshape(site.operands[0], &[batch, height, width, stored[3]])?;
        Ok(true)
    }

    pub fn kernel(&self) -> [usize; 2] {
        self.sides.map(|side| side.kernel)
    }

    /// The image, with `value` wherever a window leaves it.
    pub fn padded(&self, value: Constant) -> Result<Value<'f>> {
        let source = self.site.operands[0];
        let (mut extents, mut before) = (shape(source), [0; 4]);
        for side in self.sides {
            extents[side.axis] = side.extent.max(side.reach(self.site.shape[side.axis]));
            before[side.axis] = side.padding[0];
        }
        let site = self.site.making(&extents, element(source));
        if before == [0; 4] && extents == shape(source) {
            Ok(source)
        } else {
            pad(&site, source, &before, value)
        }
    }

    /// The row and the column of the padded image that are at `offsets` in the window.
    pub fn position(&self, offsets: &[Expression]) -> [Expression; 2] {
        [0, 1].map(|each| {
            let side = self.sides[each];
            index(side.axis) * whole(side.stride) + offsets[each].clone() * whole(side.dilation)
        })
    }

    /// The element of the padded image at `offsets` in the window.
    pub fn at(&self, offsets: &[Expression], channel: Expression) -> Expression {
        let [row, column] = self.position(offsets);
        let subscripts = [index(self.layout[0]), row, column, channel];
        read(0, placed(&[&self.layout], &[&subscripts]))
    }
}

pub fn convolution<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (weight, working) = (shape(site.operands[1]), site.working_type());
    site.accept(&Vec::from_iter(layout_names(site.op)));
    let window = Window::new(site, layout(site.op), [weight[2], weight[3]], false)?;
    let (site, axis) = (&window.site, window.layout[3]);
    let groups: usize = site.get("groups")?;
    let channels = [shape(site.operands[0])[axis], site.shape[axis]];
    if channels != [weight[1].saturating_mul(groups), weight[0]]
        || !weight[0].is_multiple_of(groups)
    {
        return Err(site.mistake("has channels that do not fit its weight and its `groups`"));
    }
    let padded = window.padded(Constant::Integer(0))?;
    let mut inputs = vec![padded, site.operands[1]];
    let mut value = sum(&pick(&weight, &[2, 3, 1]), |k| {
        let channel = match groups {
            1 => k[2].clone(),
            _ => index(axis) / whole(weight[0] / groups) * whole(weight[1]) + k[2].clone(),
        };
        let at = vec![index(axis), k[2].clone(), k[0].clone(), k[1].clone()];
        window.at(k, channel).cast(working.name()) * read(1, at).cast(working.name())
    });
    if let Some(&bias) = site.operands.get(2) {
        inputs.push(site.reshape(bias, &weight[..1])?);
        value = value + read(2, vec![index(axis)]).cast(working.name());
    }
    site.compute(&inputs, value)
}
