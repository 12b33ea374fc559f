//! Numbers lists of values, so that each is stored once.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

pub struct Interner {
    /// Values count as the same if this gives the same for them.
    key: fn(f64) -> u64,
    values: Vec<f64>,
    starts: Vec<usize>,
    /// Each list's hash and number.
    table: HashTable<(u32, u32)>,
}

fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Interner {
    pub fn new(key: fn(f64) -> u64) -> Self {
        Interner { key, values: Vec::new(), starts: vec![0], table: HashTable::new() }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, number: u32) -> &[f64] {
        &self.values[self.starts[number as usize]..self.starts[number as usize + 1]]
    }

    /// A new list gets the next number.
    #[inline]
    pub fn number(&mut self, list: &[f64]) -> u32 {
        let (key, mut hasher) = (self.key, FxHasher::default());
        // A whole number has all its bits at the top, and a multiplying hash only carries bits upwards.
        list.iter().map(|value| key(*value)).for_each(|bits| hasher.write_u64(bits ^ bits >> 32));
        let hash = (hasher.finish() ^ hasher.finish() >> 32) as u32;
        let is_same = |(other, number): &(u32, u32)| {
            let alike = |known: &[f64]| {
                known.len() == list.len() && known.iter().zip(list).all(|(a, b)| a == b || key(*a) == key(*b))
            };
            *other == hash && alike(self.get(*number))
        };
        if let Some((_, number)) = self.table.find(widened(hash), is_same) {
            return *number;
        }
        let number = self.len() as u32;
        self.table.insert_unique(widened(hash), (hash, number), |(hash, _)| widened(*hash));
        self.values.extend_from_slice(list);
        self.starts.push(self.values.len());
        number
    }

    pub fn bytes(&self) -> usize {
        8 * (self.values.len() + self.starts.len()) + 9 * self.table.capacity()
    }
}
