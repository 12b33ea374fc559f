//! Counting and listing the lanes that a mask picks. Listing is the one job that compilers do not vectorise by themselves.

use super::Vectors;
use super::frame::{BLOCK, Frame, Slot};

/// How many lanes `mask` picks.
pub fn count(frame: &Frame, mask: Slot<i32>) -> usize {
    frame.vectors.run(
        #[inline(always)]
        || {
            // SAFETY: nothing writes while the slice is alive.
            let picks = unsafe { frame.values(mask) };
            if !mask.varies() {
                return picks[0] as usize * frame.lanes();
            }
            let (blocks, rest) = picks.as_chunks::<BLOCK>();
            let mut sums = [0; BLOCK];
            for block in blocks {
                sums = std::array::from_fn(|lane| sums[lane] + block[lane]);
            }
            (sums.iter().sum::<i32>() + rest.iter().sum::<i32>()) as usize
        },
    )
}

/// Writes the numbers of the picked lanes to `list`, which has a block to spare, and returns how many there are.
pub fn list_lanes(vectors: Vectors, mask: &[i32], list: &mut [u32]) -> usize {
    let (done, mut picked) = match vectors.arch {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => x86::compress(simd, mask, list),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => x86::by_table(simd, mask, list),
        _ => (0, 0),
    };
    for (lane, pick) in (0..).zip(mask).skip(done) {
        list[picked] = lane;
        picked += usize::from(*pick != 0);
    }
    picked
}

/// Each lists whole vectors, and returns how many lanes it looked at and how many it listed.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use bytemuck::cast;
    use pulp::x86::{V3, V4};

    pub fn compress(simd: V4, mask: &[i32], list: &mut [u32]) -> (usize, usize) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (ops, blocks, mut picked) = (simd.avx512f, mask.as_chunks::<16>().0, 0);
                let mut lanes = cast(std::array::from_fn::<u32, 16, _>(|lane| lane as u32));
                for block in blocks {
                    let bits = ops._mm512_test_epi32_mask(cast(*block), cast(*block));
                    let packed: [u32; 16] = cast(ops._mm512_mask_compress_epi32(lanes, bits, lanes));
                    list[picked..picked + 16].copy_from_slice(&packed);
                    picked += bits.count_ones() as usize;
                    lanes = ops._mm512_add_epi32(lanes, cast([16_u32; 16]));
                }
                (blocks.len() * 16, picked)
            },
        )
    }

    /// For each byte, the positions of its set bits.
    static POSITIONS: [[u8; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut byte = 0;
        while byte < 256 {
            let (mut bits, mut found) = (byte as u8, 0);
            while bits != 0 {
                table[byte][found] = bits.trailing_zeros() as u8;
                (bits, found) = (bits & (bits - 1), found + 1);
            }
            byte += 1;
        }
        table
    };

    pub fn by_table(simd: V3, mask: &[i32], list: &mut [u32]) -> (usize, usize) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (ops, blocks, mut picked) = (simd.avx2, mask.as_chunks::<8>().0, 0);
                let mut first = cast([0_u32; 8]);
                for block in blocks {
                    let bits = simd.avx._mm256_movemask_ps(cast(ops._mm256_slli_epi32::<31>(cast(*block)))) as u8;
                    let positions = ops._mm256_cvtepu8_epi32(cast([POSITIONS[usize::from(bits)], [0; 8]]));
                    let packed: [u32; 8] = cast(ops._mm256_add_epi32(positions, first));
                    list[picked..picked + 8].copy_from_slice(&packed);
                    picked += bits.count_ones() as usize;
                    first = ops._mm256_add_epi32(first, cast([8_u32; 8]));
                }
                (blocks.len() * 8, picked)
            },
        )
    }
}
