//! Ctrl-C and SIGTERM end the process at once, but leave no file half written.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once};

use crate::study::stretches::lock;

const INTERRUPTED_STATUS: i32 = 130;

/// The file to remove on the way out. Whoever holds the lock is not interrupted.
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn hold() -> MutexGuard<'static, Option<PathBuf>> {
    static HANDLER: Once = Once::new();

    let on_signal = || {
        INTERRUPTED.store(true, SeqCst);
        let draft = lock(&DRAFT);
        if let Some(path) = &*draft {
            std::fs::remove_file(path).ok();
        }
        std::process::exit(INTERRUPTED_STATUS)
    };
    HANDLER.call_once(|| drop(ctrlc::set_handler(on_signal)));
    lock(&DRAFT)
}

/// A signal waits until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let held = hold();
    let result = work();
    if INTERRUPTED.load(SeqCst) {
        std::process::exit(INTERRUPTED_STATUS);
    }
    drop(held);
    result
}

/// A signal during `work` removes `draft`.
pub fn drafting<T>(draft: &Path, work: impl FnOnce() -> T) -> T {
    *hold() = Some(draft.into());
    let result = work();
    *hold() = None;
    result
}
