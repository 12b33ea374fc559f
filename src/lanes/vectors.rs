//! The choice of vector instructions, made when the program runs. Every width gives the same results.

use pulp::Arch;

use crate::error::{Error, Result};

/// Names a narrower width than the CPU's best, for benchmarks and tests.
const VARIABLE: &str = "DOWNTIME_VECTORS";

#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    pub name: &'static str,
    pub arch: Arch,
}

impl Vectors {
    /// What this CPU has, widest first.
    pub fn available() -> Vec<Vectors> {
        let mut all = Vec::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            all.extend(pulp::x86::V4::try_new().map(|simd| Vectors { name: "avx512", arch: Arch::V4(simd) }));
            all.extend(pulp::x86::V3::try_new().map(|simd| Vectors { name: "avx2", arch: Arch::V3(simd) }));
        }
        // On Arm the portable build uses NEON, which is part of its baseline.
        all.push(Vectors { name: "portable", arch: Arch::Scalar });
        all
    }

    pub fn chosen() -> Result<Vectors> {
        let available = Self::available();
        let Some(wanted) = std::env::var(VARIABLE).ok().filter(|name| !name.is_empty()) else {
            return Ok(available[0]);
        };
        available.iter().find(|vectors| vectors.name == wanted).copied().ok_or_else(|| {
            Error::new(format!("{VARIABLE} is `{wanted}`, which this CPU does not have"))
                .suggest("", available.iter().map(|vectors| vectors.name))
        })
    }

    /// Runs `work` compiled for this width. It must be `#[inline(always)]`, as must all that it calls.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.arch.dispatch(work)
    }
}
