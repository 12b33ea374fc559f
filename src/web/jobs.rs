//! The work under way: a bounded amount, in which a newer request on a channel cancels the older one.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_stream::{Stream, StreamExt};

use crate::engine::Progress;
use crate::study::stretches::lock;

const MOST_RUNNING: usize = 4;
const MOST_CHANNELS: usize = 32;
/// As for the pool's threads: room for the deepest nesting that the limits allow.
const STACK_BYTES: usize = 16 << 20;

pub struct Jobs {
    /// The latest job of each channel that is waiting or running.
    latest: Mutex<HashMap<String, Arc<Progress>>>,
    turns: Arc<Semaphore>,
}

impl Default for Jobs {
    fn default() -> Self {
        Jobs { latest: Mutex::default(), turns: Arc::new(Semaphore::new(MOST_RUNNING)) }
    }
}

/// Stops a job once nobody is listening.
struct Listener(Arc<Progress>);

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Jobs {
    pub fn running(&self) -> usize {
        MOST_RUNNING - self.turns.available_permits()
    }

    /// The lines that `work` sends, or `None` if there is no room for another channel.
    pub fn start<W>(self: Arc<Self>, channel: String, work: W) -> Option<impl Stream<Item = String> + use<W>>
    where
        W: FnOnce(&Progress, &dyn Fn(Value)) + Send + 'static,
    {
        let progress = Arc::new(Progress::default());
        let mut latest = lock(&self.latest);
        if latest.len() >= MOST_CHANNELS && !latest.contains_key(&channel) {
            return None;
        }
        latest.insert(channel.clone(), Arc::clone(&progress)).inspect(|older| older.cancel());
        drop(latest);
        let ((sender, lines), listener) = (mpsc::unbounded_channel(), Listener(Arc::clone(&progress)));
        tokio::spawn(async move {
            let turn = Arc::clone(&self.turns).acquire_owned().await;
            let job = move || {
                let send = |line: Value| drop(sender.send(format!("{line}\n")));
                if progress.proceed().is_ok() && catch_unwind(AssertUnwindSafe(|| work(&progress, &send))).is_err() {
                    send(
                        json!({ "error": { "message": "this went wrong inside `downtime`, which is a bug; its terminal says where" } }),
                    );
                }
                lock(&self.latest).retain(|other, job| *other != channel || !Arc::ptr_eq(job, &progress));
                drop(turn);
            };
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(job).ok();
        });
        Some(UnboundedReceiverStream::new(lines).map(move |line| {
            let _still_listening = &listener;
            line
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_panics_ends_with_an_error_and_frees_its_channel() {
        let jobs = Arc::new(Jobs::default());
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for channel in 0..2 * MOST_CHANNELS {
            let lines: Vec<String> = runtime.block_on(async {
                Arc::clone(&jobs).start(channel.to_string(), |_, _| panic!("planted")).unwrap().collect().await
            });
            assert!(matches!(&lines[..], [only] if only.contains("\"error\"")), "{lines:?}");
        }
        assert_eq!(jobs.running(), 0);
    }
}
