//! Makes an output appear whole or not at all.
//!
//! It is written inside a hidden folder beside its target, synced, and then renamed. The folder is named
//! after the target and holds a lock, which tells a rival STORE from the leftovers of a killed one.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::system;
use crate::diagnostic::Diagnostic;
use crate::storage::Location;

const PREFIX: &str = ".snout-staging-";
const LOCK: &str = "lock";
const OUTPUT: &str = "output";

/// Above this many files, one sync of the whole file system is quicker than one for each.
const MANY_FILES: usize = 500;

pub struct Staging {
    target: PathBuf,
    /// The target as the script wrote it.
    name: String,
    folder: PathBuf,
    may_replace: bool,
    lock: File,
}

impl Staging {
    /// Fails if the location is taken. The caller makes a file or a folder at [`Self::path`].
    pub fn new(location: &Location, may_replace: bool) -> Result<Self> {
        let (target, name) = (location.path()?, location.written.clone());
        if target.symlink_metadata().is_ok() {
            ensure!(may_replace, taken(&name));
            let in_use = [std::env::current_dir().ok(), dirs::home_dir(), Some(location.working_folder().into())];
            let is_vital = in_use.iter().flatten().any(|folder| folder.starts_with(&target));
            ensure!(!is_vital, "`{name}` holds the working or the home folder, so it will not be overwritten");
        }
        // Missing parents are made only on success.
        let beside = target.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&target);
        let mut hasher = DefaultHasher::new();
        target.strip_prefix(beside)?.hash(&mut hasher);
        let folder = beside.join(format!("{PREFIX}{:016x}", hasher.finish()));
        sweep(beside);
        let Some(lock) = claim(&folder).with_context(|| unwritable(&name))? else {
            bail!("another STORE is writing to `{name}`");
        };
        let staging = Self { target, name, folder, may_replace, lock };
        remove(&staging.path()).with_context(|| staging.unwritable())?;
        Ok(staging)
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.folder.join(OUTPUT)
    }

    /// The context for an error in writing.
    pub fn unwritable(&self) -> String {
        unwritable(&self.name)
    }

    /// Waits until all that was written is on the disk.
    pub fn sync(&self) -> Result<()> {
        let sync = || -> io::Result<()> {
            let mut paths = vec![self.path()];
            let mut visited = 0;
            while let Some(path) = paths.get(visited).cloned() {
                visited += 1;
                if path.is_dir() {
                    paths.extend(path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?);
                }
                if paths.len() > MANY_FILES && system::sync_file_system(&self.lock)? {
                    return Ok(());
                }
            }
            paths.iter().rev().try_for_each(|path| File::open(path)?.sync_all())
        };
        sync().with_context(|| self.unwritable())
    }

    pub fn commit(self) -> Result<()> {
        let parent = self.target.parent().unwrap_or(&self.target);
        let publish = || {
            fs::create_dir_all(parent)?;
            match system::rename_new(&self.path(), &self.target) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && self.may_replace => {
                    system::swap(&self.path(), &self.target)?;
                }
                other => other?,
            }
            let made = parent.ancestors().take_while(|folder| folder.starts_with(self.folder.with_file_name("")));
            // A folder that may be written but not read cannot be synced.
            made.filter_map(|folder| File::open(folder).ok()).try_for_each(|folder| folder.sync_all())
        };
        match publish() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(taken(&self.name).into()),
            other => other.with_context(|| self.unwritable()),
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        clear(&self.folder);
    }
}

fn taken(name: &str) -> Diagnostic {
    Diagnostic::unplaced(format!("`{name}` exists already")).with_hint(format!("to replace it, first run `rmf {name}`"))
}

fn unwritable(name: &str) -> String {
    format!("cannot write `{name}`")
}

/// Makes the folder, or takes it over from a run that was killed. `None` if it is in use.
fn claim(folder: &Path) -> io::Result<Option<File>> {
    for _ in 0..100 {
        fs::create_dir(folder).or_else(|error| ignore(error, ErrorKind::AlreadyExists))?;
        match File::options().append(true).create(true).open(folder.join(LOCK)) {
            // Its last owner has just removed it.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
            Ok(lock) if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) => break,
            Ok(lock) if is_current(&lock, folder) => return Ok(Some(lock)),
            Ok(_) => {}
        }
    }
    Ok(None)
}

fn is_current(lock: &File, folder: &Path) -> bool {
    let inode = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|metadata| metadata.ino());
    inode(lock.metadata()) == inode(folder.join(LOCK).metadata())
}

/// Removes what killed runs left in a folder. One without an output may be about to take its lock.
fn sweep(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && (entry.path().join(OUTPUT).exists() || is_stale(&entry))
            && let Ok(Some(lock)) = claim(&entry.path())
            // Where locks do not work, a live run cannot be told from a dead one.
            && lock.try_lock().is_ok()
        {
            clear(&entry.path());
        }
    }
}

fn is_stale(entry: &fs::DirEntry) -> bool {
    let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age.as_secs() > 60)
}

/// The lock goes last, since the folder is free for a rival from then on. What fails is swept later.
fn clear(folder: &Path) {
    let _ =
        remove(&folder.join(OUTPUT)).and_then(|()| remove(&folder.join(LOCK))).and_then(|()| fs::remove_dir(folder));
}

fn remove(path: &Path) -> io::Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) }
        .or_else(|error| ignore(error, ErrorKind::NotFound))
}

fn ignore(error: io::Error, kind: ErrorKind) -> io::Result<()> {
    if error.kind() == kind { Ok(()) } else { Err(error) }
}
