//! What to generate code for.

use std::num::NonZeroUsize;

/// The machine that a [`Program`](crate::Program) runs on, and how hard to optimise for it.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) cpu: String,
    pub(crate) features: String,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) optimize: bool,
}

impl Target {
    /// This machine. Ops are fused, tiled and vectorised, and large ones use rayon's threads.
    pub fn host() -> Self {
        let (cpu, features) = crate::jit::host_cpu();
        Self {
            cpu,
            features,
            threads: None,
            optimize: true,
        }
    }

    /// Runs each op as plain loops, in its own order and on one thread. It is slow, and it is the
    /// oracle for the default path.
    #[must_use]
    pub fn plain_loops(self) -> Self {
        Self {
            optimize: false,
            ..self
        }
    }

    /// Uses at most `threads` threads in a call. Zero means as many as rayon's pool has.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: NonZeroUsize::new(threads),
            ..self
        }
    }

    /// Leaves out the x86 extensions whose vectors are wider than `bits`: AVX-512 below 512, and
    /// AVX below 256. Other CPUs have only vectors of 128 bits, which are always used.
    #[must_use]
    pub fn vector_bits(mut self, bits: usize) -> Self {
        for (width, feature) in [(512, "avx512f"), (256, "avx")] {
            if bits < width && self.has(feature) {
                // The last mention counts, and LLVM also drops whatever builds on it.
                self.features += &format!(",-{feature}");
            }
        }
        self
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        let mut mentions = self
            .features
            .rsplit(',')
            .filter_map(|mention| mention.strip_suffix(feature));
        mentions.find(|sign| matches!(*sign, "+" | "-")) == Some("+")
    }

    /// The number of vector registers, and the bytes in each.
    pub(crate) fn vector_registers(&self) -> (usize, usize) {
        match () {
            () if self.has("avx512f") => (32, 64),
            () if self.has("avx") => (16, 32),
            () if cfg!(target_arch = "aarch64") => (32, 16),
            () => (16, 16),
        }
    }
}
