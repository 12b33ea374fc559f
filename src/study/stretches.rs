//! Shares numbered work among threads. It is cut into fixed stretches, whose results merge along a fixed tree, so no thread
//! waits for another, and the result is the same to the last bit however the work was shared.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Does `work` on each stretch of at most `length` numbers. If any fails, the error is that of the first.
pub fn in_stretches<T: Default + Send, E: Send>(
    numbers: Range<u64>,
    length: u64,
    work: impl Fn(Range<u64>) -> Result<T, E> + Sync,
    and: fn(T, T) -> T,
) -> Result<T, E> {
    Tree { length, work, and, failed_at: AtomicU64::new(u64::MAX) }.run(numbers)
}

struct Tree<W, T> {
    length: u64,
    work: W,
    and: fn(T, T) -> T,
    /// Lets later stretches stop, while earlier ones go on in case they fail too.
    failed_at: AtomicU64,
}

impl<T: Default + Send, E: Send, W: Fn(Range<u64>) -> Result<T, E> + Sync> Tree<W, T> {
    fn run(&self, Range { start, end }: Range<u64>) -> Result<T, E> {
        if self.failed_at.load(Relaxed) < start {
            return Ok(T::default());
        }
        if end - start <= self.length {
            return (self.work)(start..end).inspect_err(|_| _ = self.failed_at.fetch_min(start, Relaxed));
        }
        let middle = start + (end - start).div_ceil(self.length).next_power_of_two() / 2 * self.length;
        let (earlier, later) = rayon::join(|| self.run(start..middle), || self.run(middle..end));
        Ok((self.and)(earlier?, later?))
    }
}

/// What each thread keeps from one stretch to the next.
pub struct PerThread<W>(Vec<Mutex<Option<W>>>);

impl<W> Default for PerThread<W> {
    fn default() -> Self {
        PerThread((0..=rayon::current_num_threads()).map(|_| Mutex::new(None)).collect())
    }
}

impl<W> PerThread<W> {
    pub fn own(&self) -> MutexGuard<'_, Option<W>> {
        lock(&self.0[rayon::current_thread_index().map_or(0, |index| index + 1) % self.0.len()])
    }

    pub fn all(&self) -> impl Iterator<Item = MutexGuard<'_, Option<W>>> {
        self.0.iter().map(lock)
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
