//! How far a job has come, and a way to stop it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};

/// Shared between a job and whoever waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The work done and the work known so far, in careers.
    pub fn position(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Makes the job return [`ErrorKind::Cancelled`] soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(crate) fn expect(&self, work: u64) {
        self.total.fetch_add(work, Relaxed);
    }

    pub(crate) fn advance(&self, work: u64) {
        self.done.fetch_add(work, Relaxed);
    }

    pub(crate) fn proceed(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::of_kind(ErrorKind::Cancelled, "stopped")) } else { Ok(()) }
    }
}
