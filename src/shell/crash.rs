//! Panics as ordinary errors. Some are caught and worded where they happen, such as a library's on a
//! damaged file, so nothing is printed until one reaches the top.

use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::Mutex;

use crate::diagnostic::Diagnostic;

/// The first since the last was reported. Those after it only pass it on from thread to thread.
static FIRST: Mutex<Option<String>> = Mutex::new(None);

/// Leaves Rust's own report in place for whoever asks for a backtrace.
pub fn keep_quiet() {
    let loud = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        FIRST.lock().get_or_insert_with(|| panic.to_string());
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            loud(panic);
        }
    }));
}

pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    let (result, panic) = (catch_unwind(AssertUnwindSafe(work)), FIRST.lock().take());
    result.map_err(|_| {
        Diagnostic::unplaced("this is a fault in snout, and not in the script").with_hint(panic.unwrap_or_default())
    })
}
