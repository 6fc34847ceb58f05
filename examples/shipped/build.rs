//! Compiles the ops of `ops.rs`.

mod ops;

fn main() -> opsmith::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    ops::library()?.add_to_crate()
}
