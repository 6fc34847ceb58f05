//! Calls the object that the manual's build script makes.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() {
    let (x, mut total) = ([3f32, 4.], 0f32);
    // SAFETY: The pointers are to as many elements as the function takes.
    let status =
        unsafe { kernels::kernels_norm(x.as_ptr(), x.len(), &mut total, std::ptr::null()) };
    assert_eq!((status, total), (0, 25.));
}
