//! Lists the lanes that a mask picks, which is the one job that compilers do not vectorise by themselves.

use crate::lanes::Vectors;

/// Writes the numbers of the picked lanes to `list`, which has a block to spare, and returns how many there are.
#[inline(always)]
pub fn list_picks<B>(
    vectors: Vectors,
    blocks: impl Iterator<Item = B>,
    mask: impl Fn(B) -> [i32; 16],
    list: &mut [u32],
) -> usize {
    match vectors.arch {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => x86::compress(simd, blocks, mask, list),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => x86::by_table(simd, blocks, mask, list),
        _ => (0..).zip(blocks.flat_map(mask)).fold(0, |picked, (lane, pick)| {
            list[picked] = lane;
            picked + usize::from(pick != 0)
        }),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use bytemuck::cast;
    use pulp::x86::{V3, V4};

    pub fn compress<B>(
        simd: V4,
        blocks: impl Iterator<Item = B>,
        mask: impl Fn(B) -> [i32; 16],
        list: &mut [u32],
    ) -> usize {
        simd.vectorize(
            #[inline(always)]
            move || {
                let (ops, mut picked) = (simd.avx512f, 0);
                let mut lanes = cast(std::array::from_fn::<u32, 16, _>(|lane| lane as u32));
                for block in blocks {
                    let picks = cast(mask(block));
                    let bits = ops._mm512_test_epi32_mask(picks, picks);
                    let packed: [u32; 16] = cast(ops._mm512_mask_compress_epi32(lanes, bits, lanes));
                    list[picked..picked + 16].copy_from_slice(&packed);
                    picked += bits.count_ones() as usize;
                    lanes = ops._mm512_add_epi32(lanes, cast([16_u32; 16]));
                }
                picked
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

    pub fn by_table<B>(
        simd: V3,
        blocks: impl Iterator<Item = B>,
        mask: impl Fn(B) -> [i32; 16],
        list: &mut [u32],
    ) -> usize {
        simd.vectorize(
            #[inline(always)]
            move || {
                let (ops, mut picked) = (simd.avx2, 0);
                let mut first = cast([0_u32; 8]);
                for block in blocks {
                    for half in cast::<_, [[i32; 8]; 2]>(mask(block)) {
                        let bits = simd.avx._mm256_movemask_ps(cast(ops._mm256_slli_epi32::<31>(cast(half)))) as u8;
                        let positions = ops._mm256_cvtepu8_epi32(cast([POSITIONS[usize::from(bits)], [0; 8]]));
                        let packed: [u32; 8] = cast(ops._mm256_add_epi32(positions, first));
                        list[picked..picked + 8].copy_from_slice(&packed);
                        picked += bits.count_ones() as usize;
                        first = ops._mm256_add_epi32(first, cast([8_u32; 8]));
                    }
                }
                picked
            },
        )
    }
}
