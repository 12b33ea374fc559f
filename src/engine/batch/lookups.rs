//! The kernels for tables. Which is fastest depends on how many steps a table has and on how many keys it spans.

use bytemuck::Pod;

use super::Vectors;
use super::frame::{BLOCK, Register, each_lane, one_by_one};
use super::kernels::{Context, Kernel, typed, unary};
use crate::program::{Number, Range, Steps};

/// A table with whole keys becomes an array if it spans no more than this.
const LONGEST_ARRAY: f64 = 4096.0;
/// Up to these numbers of steps, comparing with each beats loading from an array, and beats a binary search.
const FEW_STEPS: usize = 3;
const MANY_STEPS: usize = 48;

pub fn look_up(to: Register, key: Register, keys: Range, steps: &Steps, vectors: Vectors) -> Kernel {
    let whole = key.width == 4;
    let mut reached: Vec<(f64, f64)> = steps.reached(Range { whole, ..keys }).collect();
    reached.dedup_by_key(|(_, value)| *value);
    let (low, high) = match reached[..] {
        [_, (second, _), ..] => (second - 1.0, reached[reached.len() - 1].0),
        _ => return typed!(key, K => typed!(to, R => by_comparing::<K, R>(to, key, &reached))),
    };
    if !whole || reached.len() <= FEW_STEPS + 1 || high - low >= LONGEST_ARRAY {
        let steps = steps.clone();
        return typed!(key, K => typed!(to, R => match reached.len() {
            ..=MANY_STEPS => by_comparing::<K, R>(to, key, &reached),
            _ => unary(to, key, move |key: K| R::from_f64(steps.at(key.to_f64()))),
        }));
    }
    let array: Vec<f64> = (low as i32..=high as i32).map(|key| steps.at(key.into())).collect();
    match vectors.arch {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) if to.width == 4 && array.len() <= 128 => by_permuting(simd, to, key, low as i32, &array),
        _ => typed!(to, R => from_array::<R>(to, key, low as i32, &array)),
    }
}

/// Builds a kernel from what it does to one block.
fn by_block<K: Pod + Send + Sync, R: Pod + Send + Sync>(to: Register, key: Register, block_of: impl Fn([K; BLOCK]) -> [R; BLOCK] + Send + Sync + 'static) -> Kernel {
    let (to, key) = (to.slot::<R>(), key.slot::<K>());
    Box::new(move |Context { frame, .. }| {
        frame.vectors.run(#[inline(always)] || {
            let (out, keys) = (frame.cells(to), frame.cells(key));
            for block in frame.blocks(to.varies()) {
                out.set(block, block_of(keys.get(block)));
            }
        });
    })
}

fn by_comparing<K: Number + Pod, R: Number + Pod>(to: Register, key: Register, reached: &[(f64, f64)]) -> Kernel {
    let first = R::from_f64(reached.first().map_or(0.0, |(_, value)| *value));
    let later: Vec<(K, R)> = reached.iter().skip(1).map(|(start, value)| (K::from_f64(*start), R::from_f64(*value))).collect();
    by_block(to, key, #[inline(always)] move |keys: [K; BLOCK]| {
        let mut found = [first; BLOCK];
        for &(start, value) in later.iter().map(one_by_one) {
            found = each_lane(|lane| if keys[lane] >= start { value } else { found[lane] });
        }
        found
    })
}

fn from_array<R: Number + Pod>(to: Register, key: Register, low: i32, array: &[f64]) -> Kernel {
    let (array, high): (Vec<R>, _) = (array.iter().map(|value| R::from_f64(*value)).collect(), low + array.len() as i32 - 1);
    let (to, key) = (to.slot::<R>(), key.slot::<i32>());
    Box::new(move |Context { frame, .. }| {
        frame.vectors.run(#[inline(always)] || {
            let (out, keys, array) = (frame.cells(to), frame.cells(key), &array[..]);
            for block in frame.blocks(to.varies()) {
                let keys = keys.get(block);
                // Through memory, which is cheaper than picking each lane out of a vector.
                let indices = std::hint::black_box(each_lane(|lane| (keys[lane].max(low).min(high) - low) as u32));
                // SAFETY: the array has an element for each key from `low` to `high`.
                out.set(block, each_lane(|lane| unsafe { *array.get_unchecked(indices[lane] as usize) }));
            }
        });
    })
}

/// AVX-512 picks from 32 entries in one instruction.
#[cfg(target_arch = "x86_64")]
fn by_permuting(simd: pulp::x86::V4, to: Register, key: Register, low: i32, array: &[f64]) -> Kernel {
    use bytemuck::cast;
    let entry = |index: usize| array.get(index).map_or(0, |value| *value as i32);
    let pages: Vec<[[i32; BLOCK]; 2]> = (0..array.len().div_ceil(32)).map(|page| [0, 1].map(|half| each_lane(|lane| entry(32 * page + BLOCK * half + lane)))).collect();
    let (ops, high) = (simd.avx512f, low + array.len() as i32 - 1);
    by_block(to, key, #[inline(always)] move |keys: [i32; BLOCK]| -> [i32; BLOCK] {
        let within = ops._mm512_min_epi32(ops._mm512_max_epi32(cast(keys), cast([low; BLOCK])), cast([high; BLOCK]));
        let (mut indices, mut found) = (ops._mm512_sub_epi32(within, cast([low; BLOCK])), cast([0; BLOCK]));
        for [first, second] in &pages {
            let reaches = ops._mm512_cmpge_epi32_mask(indices, cast([0; BLOCK]));
            found = ops._mm512_mask_blend_epi32(reaches, found, ops._mm512_permutex2var_epi32(cast(*first), indices, cast(*second)));
            indices = ops._mm512_sub_epi32(indices, cast([32; BLOCK]));
        }
        cast(found)
    })
}
