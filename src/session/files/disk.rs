//! Copying, moving and removing, with errors that name the path.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    Ok(Box::new(File::open(path).with_context(|| format!("cannot read `{}`", path.display()))?))
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make the folder `{}`", path.display()))
}

/// What a folder holds, in the order of the names. A file stands for itself.
pub fn entries(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let listed = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("cannot list `{}`", path.display()))?;
    paths.sort();
    Ok(paths)
}

/// The same at any depth, each folder before what it holds. Links are not followed.
pub fn all_entries(path: &Path) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for entry in entries(path)? {
        let inner = if entry.is_dir() && !entry.is_symlink() { all_entries(&entry)? } else { Vec::new() };
        all.extend([entry].into_iter().chain(inner));
    }
    Ok(all)
}

/// A file, or the files of a folder without `_SUCCESS` and the like.
pub fn visible_files(path: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '_']));
    let mut files = entries(path)?;
    files.retain(|file| file == path || !file.is_dir() && !is_hidden(file));
    Ok(files)
}

/// A path that is not there is removed already.
pub fn remove(path: &Path) -> Result<()> {
    let result = if path.is_dir() && !path.is_symlink() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        other => other.with_context(|| format!("cannot remove `{}`", path.display())),
    }
}

pub fn copy(from: &Path, to: &Path, may_replace: bool) -> Result<()> {
    copy_to(from, &destination(from, to, may_replace)?)
}

pub fn rename(from: &Path, to: &Path, may_replace: bool) -> Result<()> {
    let to = destination(from, to, may_replace)?;
    match fs::rename(from, &to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_to(from, &to).and_then(|()| remove(from)),
        other => other.with_context(|| format!("cannot move `{}` to `{}`", from.display(), to.display())),
    }
}

/// Writes a file out of sight, so that it appears whole, and so that it may be made from itself.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let work = || -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        write(file.as_file_mut())?;
        Ok(file.persist(path).map(drop)?)
    };
    work().with_context(|| format!("cannot write `{}`", path.display()))
}

/// Where a copy goes: into `to` if that is a folder, or else under that name. Makes the folders above it.
fn destination(from: &Path, to: &Path, may_replace: bool) -> Result<PathBuf> {
    let source = from.canonicalize().with_context(|| format!("cannot read `{}`", from.display()))?;
    let to = if to.is_dir() { to.join(from.file_name().unwrap_or_default()) } else { to.into() };
    ensure!(!to.exists() || may_replace && !to.is_dir(), "`{}` exists already", to.display());
    let nearest = to.ancestors().find_map(|above| above.canonicalize().ok());
    ensure!(!nearest.is_some_and(|above| above.starts_with(&source)), "`{}` cannot go into itself", from.display());
    to.parent().map_or(Ok(()), make_folder)?;
    Ok(to)
}

fn copy_to(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return write_whole(to, |copy| {
            let mut original = File::open(from)?;
            copy.set_permissions(original.metadata()?.permissions())?;
            Ok(std::io::copy(&mut original, copy).map(drop)?)
        });
    }
    make_folder(to)?;
    entries(from)?.iter().try_for_each(|entry| {
        let target = to.join(entry.file_name().unwrap_or_default());
        match fs::read_link(entry) {
            Ok(linked) if entry.is_dir() => Ok(std::os::unix::fs::symlink(linked, target)?),
            _ => copy_to(entry, &target),
        }
    })
}
