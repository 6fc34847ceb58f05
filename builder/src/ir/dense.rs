//! Constant tensors as plain data, for rules that evaluate ops.

use opsmith_model::{Constant, Element};

/// A tensor of numbers, in row-major order. A splat takes no memory, whatever its shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dense {
    shape: Vec<usize>,
    /// Just one for a splat.
    numbers: Vec<Constant>,
}

/// A tensor of rank 1.
impl From<Vec<Constant>> for Dense {
    fn from(mut numbers: Vec<Constant>) -> Self {
        let shape = vec![numbers.len()];
        if numbers.windows(2).all(|pair| pair[0] == pair[1]) {
            numbers.truncate(1);
        }
        Self { shape, numbers }
    }
}

impl Dense {
    /// How many elements a tensor of `shape` has, if that fits an `i64`.
    pub fn count(shape: &[usize]) -> Option<usize> {
        let times = |count: i64, &size: &usize| count.checked_mul(size.try_into().ok()?);
        shape.iter().try_fold(1, times)?.try_into().ok()
    }

    /// A tensor of `numbers`, if there is one for each element.
    pub fn new(shape: &[usize], numbers: Vec<Constant>) -> Option<Self> {
        (Self::count(shape)? == numbers.len()).then(|| Self {
            shape: shape.to_vec(),
            ..numbers.into()
        })
    }

    /// A tensor whose elements are all `number`.
    pub fn splat(shape: &[usize], number: Constant) -> Self {
        Self {
            shape: shape.to_vec(),
            numbers: vec![number],
        }
    }

    /// Its sizes.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its numbers. A splat has only one.
    pub fn numbers(&self) -> &[Constant] {
        &self.numbers
    }

    /// Its number, if all its elements are the same.
    pub fn as_splat(&self) -> Option<Constant> {
        match self.numbers[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// What `function` makes of each number, unless it refuses one.
    pub fn map(&self, function: impl FnMut(Constant) -> Option<Constant>) -> Option<Self> {
        let numbers = self.numbers.iter().copied().map(function);
        match numbers.collect::<Option<Vec<_>>>()? {
            only if only.len() == 1 => Some(Self::splat(&self.shape, only[0])),
            all => Self::new(&self.shape, all),
        }
    }

    /// [`map`](Self::map) over the pairs of two tensors, which broadcast to `shape` as NumPy's do.
    pub fn zip(
        &self,
        other: &Self,
        shape: &[usize],
        mut function: impl FnMut(Constant, Constant) -> Option<Constant>,
    ) -> Option<Self> {
        let (left, right) = (self.broadcast(shape)?, other.broadcast(shape)?);
        if let Some(first) = left.as_splat() {
            return right.map(|second| function(first, second));
        }
        let mut seconds = right.numbers.iter().cycle();
        left.map(|first| function(first, *seconds.next()?))
    }

    fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        let added = shape.len().checked_sub(self.shape.len())?;
        let mut padded = self.clone();
        padded.shape.splice(..0, vec![1; added]);
        let mut sizes = padded.shape.iter().zip(shape);
        if sizes.any(|(&own, &wanted)| own != wanted && own != 1) {
            return None;
        }
        padded.gather(shape, |axis, index| (axis, index % padded.shape[axis]))
    }

    /// A tensor of `shape` with elements of this one. For a position along one of its dimensions,
    /// `source` gives the dimension of this one and the position there. `None` if that is outside.
    pub fn gather(
        &self,
        shape: &[usize],
        source: impl Fn(usize, usize) -> (usize, usize),
    ) -> Option<Self> {
        match (self.as_splat(), Self::count(shape)?) {
            (_, 0) => return Self::new(shape, Vec::new()),
            (Some(number), _) => return Some(Self::splat(shape, number)),
            _ => {}
        }
        let mut offsets = vec![0];
        for (axis, &size) in shape.iter().enumerate() {
            let step = |index| {
                let (axis, index) = source(axis, index);
                if index >= *self.shape.get(axis)? {
                    return None;
                }
                Some(index * Self::count(&self.shape[axis + 1..])?)
            };
            let steps = (0..size).map(step).collect::<Option<Vec<_>>>()?;
            let row = |start: usize| steps.iter().map(move |step| start + step);
            offsets = offsets.into_iter().flat_map(row).collect();
        }
        let numbers = offsets
            .iter()
            .map(|&offset| self.numbers.get(offset).copied());
        Self::new(shape, numbers.collect::<Option<_>>()?)
    }
}

/// `number` as an `element` holds it. A float is rounded to the nearest, and to the even one of two.
/// An integer is cut toward zero, and wraps.
pub fn rounded(number: Constant, element: Element) -> Constant {
    let float = match number {
        Constant::Integer(whole) if element == Element::F32 => (whole as f32).into(),
        Constant::Integer(whole) if element.is_float() => whole as f64,
        Constant::Integer(whole) => return Constant::of(whole, element),
        Constant::Float(float) => float,
    };
    // `half` rounds an `f64` in two steps, which is wrong next to a tie.
    let narrow = |fraction_bits: i32, greatest: i32| {
        let exponent = (float.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let unit = 2f64.powi(exponent.clamp(1 - greatest, greatest) - fraction_bits);
        let nearest = (float / unit).round_ties_even() * unit;
        if nearest.abs() >= 2f64.powi(greatest + 1) {
            return f64::INFINITY.copysign(float);
        }
        nearest
    };
    Constant::Float(match element.part() {
        Element::F16 => narrow(10, 15),
        Element::BF16 => narrow(7, 127),
        Element::F32 => (float as f32).into(),
        Element::F64 => float,
        _ => return Constant::of(float as i128, element),
    })
}
