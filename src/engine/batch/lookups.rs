//! The kernels for tables. Which is fastest depends on how many steps a table has and on how many keys it spans.

use bytemuck::Pod;

use super::Vectors;
use super::frame::{BLOCK, Register, each_lane, one_by_one};
use super::kernels::{Context, Kernel, typed, unary};
use crate::program::{Number, Range, Steps};

/// A table with whole keys becomes an array if it spans no more than this.
const LONGEST_ARRAY: f64 = 16_384.0;
/// Up to this many steps, comparing with each beats a binary search.
const MANY_STEPS: usize = 48;

pub fn look_up(to: Register, key: Register, keys: Range, steps: &Steps, vectors: Vectors) -> Kernel {
    let whole = key.width == 4;
    let mut reached: Vec<(f64, f64)> = steps.reached(Range { whole, ..keys }).collect();
    reached.dedup_by_key(|(_, value)| *value);
    #[cfg(target_arch = "x86_64")]
    let (low, high) =
        (reached.get(1).map_or(0.0, |(second, _)| second - 1.0), reached.last().map_or(0.0, |(last, _)| *last));
    let entries = |low: f64, high: f64| (low as i32..=high as i32).map(|key| steps.at(key.into()));
    // Up to this many steps, comparing with each beats loading from an array.
    let few_steps = if vectors.name == "avx512" { 12 } else { 5 };
    match vectors.arch {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) if whole && to.width == 4 && reached.len() > 3 && high - low < 128.0 => {
            by_permuting(simd, to, key, low as i32, &entries(low, high).collect::<Vec<_>>())
        }
        _ if whole && reached.len() > few_steps * 4 / usize::from(to.width) && keys.high - keys.low < LONGEST_ARRAY => {
            typed!(to, R => from_array::<R>(to, key, keys.low as i32, entries(keys.low, keys.high)))
        }
        _ if reached.len() <= MANY_STEPS => typed!(key, K => typed!(to, R => by_comparing::<K, R>(to, key, &reached))),
        _ => {
            let steps = steps.clone();
            typed!(key, K => typed!(to, R => unary(to, key, move |key: K| R::from_f64(steps.at(key.to_f64())))))
        }
    }
}

/// Builds a kernel from what it does to one block.
fn by_block<K: Pod + Send + Sync, R: Pod + Send + Sync>(
    to: Register,
    key: Register,
    block_of: impl Fn([K; BLOCK]) -> [R; BLOCK] + Send + Sync + 'static,
) -> Kernel {
    let (to, key) = (to.slot::<R>(), key.slot::<K>());
    Box::new(move |Context { frame, .. }| {
        frame.vectors.run(
            #[inline(always)]
            || {
                let (out, keys) = (frame.cells(to), frame.cells(key));
                for block in frame.blocks(to.varies()) {
                    out.set(block, block_of(keys.get(block)));
                }
            },
        );
    })
}

fn by_comparing<K: Number + Pod, R: Number + Pod>(to: Register, key: Register, reached: &[(f64, f64)]) -> Kernel {
    let first = R::from_f64(reached.first().map_or(0.0, |(_, value)| *value));
    let later: Vec<(K, R)> =
        reached.iter().skip(1).map(|(start, value)| (K::from_f64(*start), R::from_f64(*value))).collect();
    by_block(
        to,
        key,
        #[inline(always)]
        move |keys: [K; BLOCK]| {
            let mut found = [first; BLOCK];
            for &(start, value) in later.iter().map(one_by_one) {
                found = each_lane(|lane| if keys[lane] >= start { value } else { found[lane] });
            }
            found
        },
    )
}

/// `array` starts at the key `low`, and covers every key that a lane at work can have.
fn from_array<R: Number + Pod>(to: Register, key: Register, low: i32, array: impl Iterator<Item = f64>) -> Kernel {
    let mut array: Vec<R> = array.map(R::from_f64).collect();
    array.resize(array.len().next_power_of_two(), R::ZERO);
    let (to, key) = (to.slot::<R>(), key.slot::<i32>());
    Box::new(move |Context { frame, .. }| {
        let (out, keys, array, low) = (frame.cells(to), frame.cells(key), &array[..], low);
        // SAFETY: the index is masked to the array's length, which is a power of two.
        let entry =
            move |key: i32| unsafe { *array.get_unchecked(key.wrapping_sub(low) as u32 as usize & (array.len() - 1)) };
        frame.blocks(to.varies()).for_each(|block| keys.map_lanes(block, out, entry));
    })
}

/// AVX-512 picks from 32 entries in one instruction.
#[cfg(target_arch = "x86_64")]
fn by_permuting(simd: pulp::x86::V4, to: Register, key: Register, low: i32, array: &[f64]) -> Kernel {
    use bytemuck::cast;
    let entry = |index: usize| array.get(index).map_or(0, |value| *value as i32);
    let pages: Vec<[[i32; BLOCK]; 2]> = (0..array.len().div_ceil(32))
        .map(|page| [0, 1].map(|half| each_lane(|lane| entry(32 * page + BLOCK * half + lane))))
        .collect();
    let (ops, high) = (simd.avx512f, low + array.len() as i32 - 1);
    by_block(
        to,
        key,
        #[inline(always)]
        move |keys: [i32; BLOCK]| -> [i32; BLOCK] {
            let within =
                ops._mm512_min_epi32(ops._mm512_max_epi32(cast(keys), cast([low; BLOCK])), cast([high; BLOCK]));
            let (mut indices, mut found) = (ops._mm512_sub_epi32(within, cast([low; BLOCK])), cast([0; BLOCK]));
            for [first, second] in &pages {
                let reaches = ops._mm512_cmpge_epi32_mask(indices, cast([0; BLOCK]));
                found = ops._mm512_mask_blend_epi32(
                    reaches,
                    found,
                    ops._mm512_permutex2var_epi32(cast(*first), indices, cast(*second)),
                );
                indices = ops._mm512_sub_epi32(indices, cast([32; BLOCK]));
            }
            cast(found)
        },
    )
}
