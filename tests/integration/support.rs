//! Runs the real binary in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_snout");

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Scratch(TempDir);

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// The binary, set to run here in UTC, with no home folder but this one.
    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path()).env("TZ", "UTC").env("HOME", self.path(".home")).stdin(Stdio::null());
        command.env_remove("XDG_DATA_HOME").env_remove("XDG_STATE_HOME");
        // Shared between tests, so that the Java side compiles once.
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command().args(arguments))
    }

    /// Runs the text as `script.pig`.
    pub fn script(&self, text: &str) -> Outcome {
        self.write("script.pig", text).run(&["script.pig"])
    }

    /// The visible files of an output folder, joined in the order of their names.
    pub fn stored(&self, folder: &str) -> String {
        let mut parts: Vec<_> = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
        parts.retain(|part| part.is_file() && is_visible(part));
        parts.sort();
        parts.iter().map(|part| fs::read_to_string(part).unwrap()).collect()
    }
}

pub fn is_visible(path: &Path) -> bool {
    !path.file_name().unwrap().to_string_lossy().starts_with(['.', '_'])
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Standard output, after checking that the run succeeded.
    #[track_caller]
    pub fn success(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        &self.stdout
    }

    /// Standard error, after checking that the run failed without crashing.
    #[track_caller]
    pub fn failure(&self) -> &str {
        assert!(!matches!(self.code, None | Some(0 | 101)), "{self:#?}");
        &self.stderr
    }
}

/// Whether a program that a test needs is installed. If not, says that the test is skipped; in CI, fails.
pub fn has_program(program: &str, test: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).any(|folder| folder.join(program).is_file());
    if !found {
        assert!(std::env::var_os("CI").is_none(), "{test} needs `{program}`");
        // Past the test runner, which hides what passing tests print.
        std::io::stderr().write_all(format!("skipped {test}: `{program}` is not installed\n").as_bytes()).unwrap();
    }
    found
}
