//! Where a session's output goes.

use std::io::Write;

use anyhow::{Context as _, Result};

use crate::diagnostic::Diagnostic;
use crate::explore::Screen;
use crate::runtime::Context;

pub trait Console: Send + Sync {
    /// Results: what belongs on standard output.
    fn print(&self, bytes: &[u8]) -> Result<()>;

    /// A warning. Errors are returned, not reported.
    fn report(&self, diagnostic: &Diagnostic);

    /// A remark for someone who is watching, such as how many rows were stored.
    fn remark(&self, _text: &str) {}

    /// With a screen, results are drawn for it. Without one they are Pig's exact text.
    fn screen(&self) -> Option<Screen> {
        None
    }

    /// Runs a job, and may show its progress meanwhile.
    fn watch(&self, _context: &Context, job: &mut dyn FnMut()) {
        job();
    }
}

/// Standard output and standard error, with nothing drawn.
pub struct Plain;

impl Console for Plain {
    fn print(&self, bytes: &[u8]) -> Result<()> {
        let mut out = std::io::stdout().lock();
        out.write_all(bytes).and_then(|()| out.flush()).context("cannot write to standard output")
    }

    fn report(&self, diagnostic: &Diagnostic) {
        // If standard error is closed too, there is nobody left to tell.
        let _ = writeln!(std::io::stderr(), "{}", diagnostic.render(usize::from(u8::MAX), false));
    }
}
