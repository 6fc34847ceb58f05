//! RMS norm, softmax and capped attention, with their gradients.

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
