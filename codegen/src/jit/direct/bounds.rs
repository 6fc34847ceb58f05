//! rustc must check the element types of a direct call, so each bound of a type variable is a trait.

use opsmith_builder::Native;
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Elements;
use opsmith_builder::num_complex::{Complex32, Complex64};

macro_rules! bounds {
    ($($(#[$doc:meta])* $name:ident: [$($wider:tt)*] = $elements:ident: $($native:ty)*;)*) => {$(
        $(#[$doc])*
        #[diagnostic::on_unimplemented(message = "this op does not take elements of the type `{Self}`")]
        pub trait $name: $($wider)* {}

        $(impl $name for $native {})*

        // The trait has the very types that a formula's bound has.
        const _: () = assert!(Elements::$elements.bits() == $(Elements::only(<$native>::ELEMENT).bits())|*);
    )*};
}

bounds! {
    /// What a type variable with no bound takes: a [`Number`] or `bool`.
    AnyElement: [Native] = ANY: bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64;
    /// A [`Real`] or a [`Complex`].
    Number: [AnyElement] = NUMBER: i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64;
    /// A complex number.
    Complex: [Number] = COMPLEX: Complex32 Complex64;
    /// A [`Float`] or an [`Integer`].
    Real: [Number] = REAL: i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64;
    /// A [`Float`] or an [`Int`].
    Num: [Real] = NUM: i8 i16 i32 i64 f16 bf16 f32 f64;
    /// An integer of either sign.
    Integer: [Real] = INTEGER: i8 i16 i32 i64 u8 u16 u32 u64;
    /// A float.
    Float: [Num] = FLOAT: f16 bf16 f32 f64;
    /// A signed integer.
    Int: [Num + Integer] = INT: i8 i16 i32 i64;
    /// An unsigned integer.
    Unsigned: [Integer] = UNSIGNED: u8 u16 u32 u64;
}
