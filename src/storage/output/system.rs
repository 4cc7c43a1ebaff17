//! What the standard library lacks for safe and quick output. Other systems than Linux get plainer ways.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Renames, unless `to` exists.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(result) = rename_with(from, to, libc::RENAME_NOREPLACE) {
        return result;
    }
    if to.symlink_metadata().is_ok() { Err(ErrorKind::AlreadyExists.into()) } else { fs::rename(from, to) }
}

/// Gives each of two paths the other's contents.
pub fn swap(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(result) = rename_with(new, old, libc::RENAME_EXCHANGE) {
        return result;
    }
    let aside = new.with_extension("old");
    fs::rename(old, &aside)?;
    fs::rename(new, old).inspect_err(|_| drop(fs::rename(&aside, old)))?;
    fs::rename(aside, new)
}

/// `None` if the file system lacks the flag.
#[cfg(target_os = "linux")]
fn rename_with(from: &Path, to: &Path, flag: libc::c_uint) -> Option<io::Result<()>> {
    let terminated = |path: &Path| std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).ok();
    let (from, to, here) = (terminated(from)?, terminated(to)?, libc::AT_FDCWD);
    // SAFETY: both paths end with a zero and outlive the call.
    match checked(unsafe { libc::syscall(libc::SYS_renameat2, here, from.as_ptr(), here, to.as_ptr(), flag) } as i32) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOSYS)) => None,
        result => Some(result),
    }
}

/// Asks for a range to be written to the disk, without waiting, so that the final sync finds little to do.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn start_write_back(file: &File, start: u64, length: u64) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open. A failure shows in the final sync.
    unsafe {
        libc::sync_file_range(
            std::os::fd::AsRawFd::as_raw_fd(file),
            start as _,
            length as _,
            libc::SYNC_FILE_RANGE_WRITE,
        );
    }
}

/// Syncs all files that lie with this one. `false` if the system cannot.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn sync_file_system(file: &File) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open.
    checked(unsafe { libc::syncfs(std::os::fd::AsRawFd::as_raw_fd(file)) })?;
    Ok(cfg!(target_os = "linux"))
}

#[cfg(target_os = "linux")]
fn checked(status: i32) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
