//! One output from the parts that executors write.
//!
//! Each attempt at a part is a STORE of its own, inside the client's hidden folder. The client takes the
//! attempts that Ballista counts as done and drops the rest, so a task that ran twice appears once.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

const ATTEMPTS: &str = "_attempts";

/// What executors derive their folders from. It keeps the output's name, whose ending may ask for compression.
pub fn model(hidden_folder: &Path, output: &Path) -> PathBuf {
    hidden_folder.join(ATTEMPTS).join(output.file_name().unwrap_or_default())
}

pub fn attempt(model: &Path) -> PathBuf {
    model.with_file_name(format!(
        "{:016x}-{}",
        fastrand::u64(..),
        model.file_name().unwrap_or_default().to_string_lossy()
    ))
}

/// Moves each bucket's part in, under the bucket's number. The first replaces the client's empty one.
pub fn gather(hidden_folder: &Path, attempts: &[(usize, PathBuf)]) -> Result<()> {
    for (bucket, attempt) in attempts {
        for entry in fs::read_dir(attempt).context("the client cannot see the part that an executor wrote")? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("part-") {
                fs::rename(entry.path(), hidden_folder.join(name.replacen("00000", &format!("{bucket:05}"), 1)))?;
            }
        }
    }
    fs::remove_dir_all(hidden_folder.join(ATTEMPTS))?;
    Ok(fs::File::open(hidden_folder)?.sync_all()?)
}
