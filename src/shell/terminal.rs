//! Standard output and standard error, drawn on if they are a terminal.

use std::fs::OpenOptions;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::diagnostic::Diagnostic;
use crate::session::{Console, Plain};

pub struct Terminal {
    log: Option<PathBuf>,
    is_closed: AtomicBool,
}

impl Terminal {
    /// `log` may be a folder, as Pig's `-l` allows.
    pub fn new(log: Option<&str>) -> Self {
        let log = log.map(PathBuf::from).map(|path| if path.is_dir() { path.join("snout.log") } else { path });
        Self { log, is_closed: AtomicBool::new(false) }
    }

    /// Whether whoever read standard output has gone.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }
}

impl Console for Terminal {
    fn print(&self, bytes: &[u8]) -> Result<()> {
        Plain.print(bytes).inspect_err(|error| {
            let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
            self.is_closed.store(kind == Some(ErrorKind::BrokenPipe), Ordering::Relaxed);
        })
    }

    fn report(&self, diagnostic: &Diagnostic) {
        let _ = writeln!(std::io::stderr(), "{}", diagnostic.render(200, std::io::stderr().is_terminal()));
        if let Some(Ok(mut log)) = self.log.as_ref().map(|path| OpenOptions::new().create(true).append(true).open(path))
        {
            let _ = writeln!(log, "{}", diagnostic.render(200, false));
        }
    }
}
