//! From an element type that is known at run time to its Rust type.

/// Evaluates `$body` with `$native` as the Rust type of `$element`.
#[macro_export]
macro_rules! with_native {
    ($element:expr, $native:ident => $body:expr) => {
        $crate::with_native! {
            $element, $native, $body,
            Bool: bool, I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64,
            Index: usize, F16: $crate::half::f16, BF16: $crate::half::bf16, F32: f32, F64: f64,
            Complex32: $crate::num_complex::Complex32, Complex64: $crate::num_complex::Complex64
        }
    };
    ($element:expr, $native:ident, $body:expr, $($variant:ident: $of:ty),*) => {
        match $element {
            $($crate::model::Element::$variant => {
                type $native = $of;
                $body
            })*
        }
    };
}
