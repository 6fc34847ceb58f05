//! What `#[op]` uses to read a Rust constant that has the name of a size.

use std::collections::BTreeMap;

/// Whatever the name of a size means in Rust.
pub struct InScope<'a, T>(pub &'a T);

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl InScope<'_, $integer> {
            /// Its value. This hides the method of [`NoSize`].
            pub fn size(&self) -> Option<i128> {
                Some(i128::try_from(*self.0).unwrap_or(i128::MAX))
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// Anything but an integer leaves the size free.
pub trait NoSize {
    /// Nothing.
    fn size(&self) -> Option<i128> {
        None
    }
}

impl<T> NoSize for InScope<'_, T> {}

/// The sizes that have a value.
pub fn fixed_sizes<const N: usize>(sizes: [(&str, Option<i128>); N]) -> BTreeMap<String, i128> {
    let fixed = |(name, value): (&str, Option<i128>)| Some((name.to_owned(), value?));
    sizes.into_iter().filter_map(fixed).collect()
}
