//! The kernels for tables. Which is fastest depends on how many steps a table has and on how many keys it spans.

use bytemuck::Pod;

use super::frame::Register;
use super::kernel::{Context, Kernel, typed, unary};
use crate::lanes::{BLOCK, Vectors, each_lane, one_by_one};
use crate::program::{Number, Range, Steps};

/// A table with whole keys becomes an array if it spans no more than this.
const LONGEST_ARRAY: f64 = 16_384.0;
/// Up to this many steps, comparing with each beats a binary search.
const MANY_STEPS: usize = 48;

pub fn look_up(to: Register, key: Register, keys: Range, steps: &Steps, vectors: Vectors) -> Kernel {
    let whole = key.width() == 4;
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
        pulp::Arch::V4(simd) if whole && to.width() == 4 && reached.len() > 3 && high - low < 128.0 => {
            let array: Vec<f64> = entries(low, high).collect();
            let kernel = match array.len() {
                ..=32 => by_permuting::<1>,
                33..=64 => by_permuting::<2>,
                _ => by_permuting::<4>,
            };
            kernel(simd, to, key, low as i32, &array)
        }
        _ if whole && reached.len() > few_steps * 4 / to.width() && keys.high - keys.low < LONGEST_ARRAY => {
            typed!(to, R => from_array::<R>(to, key, keys.low as i32, entries(keys.low, keys.high)))
        }
        _ if reached.len() <= MANY_STEPS => typed!(key, K => typed!(to, R => by_comparing::<K, R>(to, key, &reached))),
        _ => {
            let steps = steps.clone();
            typed!(key, K => typed!(to, R => unary(to, key, move |key: K| R::from_f64(steps.at(key.to_f64())))))
        }
    }
}

fn by_comparing<K: Number + Pod, R: Number + Pod>(to: Register, key: Register, reached: &[(f64, f64)]) -> Kernel {
    let first = R::from_f64(reached.first().map_or(0.0, |(_, value)| *value));
    let later: Vec<(K, R)> =
        reached.iter().skip(1).map(|(start, value)| (K::from_f64(*start), R::from_f64(*value))).collect();
    let (to, key) = (to.slot::<R>(), key.slot::<K>());
    Box::new(move |Context { frame, .. }| {
        frame.write(
            #[inline(always)]
            |frame| {
                let (out, keys, first, later) = (frame.cells_mut(to), frame.cells(key), first, &later[..]);
                for block in frame.blocks(to.varies()) {
                    let (keys, mut found) = (keys.get(block), [first; BLOCK]);
                    for &(start, value) in later.iter().map(one_by_one) {
                        found = each_lane(|lane| if keys[lane] >= start { value } else { found[lane] });
                    }
                    out.set(block, found);
                }
            },
        );
    })
}

/// `array` starts at the key `low`, and covers every key that a lane at work can have.
fn from_array<R: Number + Pod>(to: Register, key: Register, low: i32, array: impl Iterator<Item = f64>) -> Kernel {
    let mut array: Vec<R> = array.map(R::from_f64).collect();
    array.resize(array.len().next_power_of_two(), R::ZERO);
    let (to, key) = (to.slot::<R>(), key.slot::<i32>());
    Box::new(move |Context { frame, .. }| {
        let frame = frame.writer();
        let (out, keys, array, low) = (frame.cells_mut(to), frame.cells(key), &array[..], low);
        // SAFETY: the index is masked to the array's length, which is a power of two.
        let entry =
            move |key: i32| unsafe { *array.get_unchecked(key.wrapping_sub(low) as u32 as usize & (array.len() - 1)) };
        frame.blocks(to.varies()).for_each(|block| keys.map_lanes(block, out, entry));
    })
}

/// AVX-512 picks from a page of 32 entries in one instruction. A fixed number of pages stays in registers.
#[cfg(target_arch = "x86_64")]
fn by_permuting<const PAGES: usize>(
    simd: pulp::x86::V4,
    to: Register,
    key: Register,
    low: i32,
    array: &[f64],
) -> Kernel {
    use bytemuck::cast;
    let entry = |index: usize| array.get(index).map_or(0, |value| *value as i32);
    let pages: [[[i32; BLOCK]; 2]; PAGES] =
        std::array::from_fn(|page| [0, 1].map(|half| each_lane(|lane| entry(32 * page + BLOCK * half + lane))));
    let (ops, high) = (simd.avx512f, low + array.len() as i32 - 1);
    let (to, key) = (to.slot::<i32>(), key.slot::<i32>());
    Box::new(move |Context { frame, .. }| {
        frame.write(
            #[inline(always)]
            |frame| {
                let (out, keys, pages) = (frame.cells_mut(to), frame.cells(key), pages);
                let (low, high) = (cast([low; BLOCK]), cast([high; BLOCK]));
                for block in frame.blocks(to.varies()) {
                    let within = ops._mm512_min_epi32(ops._mm512_max_epi32(cast(keys.get(block)), low), high);
                    let (indices, mut found) = (ops._mm512_sub_epi32(within, low), low);
                    for (page, [first, second]) in pages.into_iter().enumerate() {
                        let picked = ops._mm512_permutex2var_epi32(cast(first), indices, cast(second));
                        let reaches = ops._mm512_cmpge_epi32_mask(indices, cast([32 * page as i32; BLOCK]));
                        found = if page == 0 { picked } else { ops._mm512_mask_blend_epi32(reaches, found, picked) };
                    }
                    out.set(block, cast(found));
                }
            },
        );
    })
}
