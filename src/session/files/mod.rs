//! Grunt's file commands. They take paths as they stand, while those of `fs` expand globs.

mod disk;
mod fs;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use anyhow::{Context as _, Result, bail, ensure};

use super::Session;
use crate::diagnostic::{Cancelled, Diagnostic, Located, printable};
use crate::syntax::ast::{Name, Verb};

impl Session {
    pub(super) fn file_command(&mut self, verb: Verb, words: &[Name]) -> Result<()> {
        match (verb, words) {
            (Verb::Fs, _) => self.fs(words),
            (Verb::Pwd, []) => self.print(format!("{}\n", self.shown(&self.settings.working_folder))),
            (Verb::Cd, []) => self.change_folder(dirs::home_dir().context("cannot find the home folder")?),
            (Verb::Cd, [folder]) => self.change_folder(self.existing(folder)?),
            (Verb::List, []) => self.list(&self.settings.working_folder.clone()),
            (Verb::List, _) => {
                let paths = words.iter().map(|word| self.matching(word)).collect::<Result<Vec<_>>>()?;
                paths.concat().iter().try_for_each(|path| self.list(path))
            }
            (Verb::Cat, [_, ..]) => words.iter().try_for_each(|word| self.cat(&self.existing(word)?, disk::open)),
            (Verb::MakeFolder, [_, ..]) => words.iter().try_for_each(|word| disk::make_folder(&self.path(word)?)),
            (Verb::Remove | Verb::RemoveIfThere, [_, ..]) => {
                let path = |word| if verb == Verb::Remove { self.existing(word) } else { self.path(word) };
                let paths = words.iter().map(|word| self.expendable(path(word)?).at(&word.span));
                paths.collect::<Result<Vec<_>>>()?.iter().try_for_each(|path| disk::remove(path))
            }
            (Verb::Copy, [from, to]) => disk::copy(&self.existing(from)?, &self.path(to)?, true),
            (Verb::CopyFromLocal, [from, to]) => disk::copy(&self.local(from)?, &self.path(to)?, true),
            (Verb::CopyToLocal, [from, to]) => disk::copy(&self.existing(from)?, &self.local(to)?, true),
            (Verb::Move, [from, to]) => disk::rename(&self.expendable(self.existing(from)?)?, &self.path(to)?, true),
            (Verb::Pwd, _) => bail!("`pwd` takes no path"),
            (Verb::Cd, _) => bail!("`cd` takes one folder; put quotes around a name with spaces"),
            (Verb::Copy | Verb::CopyFromLocal | Verb::CopyToLocal | Verb::Move, _) => {
                bail!("this takes two paths: from, and to")
            }
            _ => bail!("this takes a path"),
        }
    }

    fn path(&self, word: &Name) -> Result<PathBuf> {
        self.location(&word.value).and_then(|location| location.path()).at(&word.span)
    }

    /// A path on this machine, which `snout.root` does not move.
    fn local(&self, word: &Name) -> Result<PathBuf> {
        if word.value.starts_with('/') { Ok(word.value.clone().into()) } else { self.path(word) }
    }

    fn existing(&self, word: &Name) -> Result<PathBuf> {
        let path = self.path(word)?;
        if path.symlink_metadata().is_ok() {
            return Ok(path);
        }
        self.matching(word)?;
        let error = Diagnostic::error(&word.span, format!("`{}` does not exist", word.value));
        bail!(error.with_hint("only the `fs` commands expand globs, as in `fs -cat out/part*`"))
    }

    fn matching(&self, word: &Name) -> Result<Vec<PathBuf>> {
        self.location(&word.value).and_then(|location| location.matches()).at(&word.span)
    }

    /// Refuses the folders that an empty parameter may leave a command pointing at, and those that hold them.
    fn expendable(&self, path: PathBuf) -> Result<PathBuf> {
        // A link is removed, not followed.
        let (Ok(real), false) = (path.canonicalize(), path.is_symlink()) else { return Ok(path) };
        let guarded = [
            ("the root folder", self.settings.get("snout.root").map(PathBuf::from)),
            ("the root folder", Some("/".into())),
            ("the home folder", dirs::home_dir()),
            ("the working folder", Some(self.settings.working_folder.clone())),
            ("the working folder", std::env::current_dir().ok()),
        ];
        for (what, folder) in guarded {
            if let Some(folder) =
                folder.and_then(|folder| folder.canonicalize().ok()).filter(|folder| folder.starts_with(&real))
            {
                let relation = if folder == real { "is" } else { "holds" };
                let error =
                    Diagnostic::unplaced(format!("`{}` {relation} {what}, so snout leaves it alone", path.display()));
                bail!(error.with_hint("is a parameter empty?"));
            }
        }
        Ok(path)
    }

    fn change_folder(&mut self, folder: PathBuf) -> Result<()> {
        ensure!(folder.is_dir(), "`{}` is not a folder", folder.display());
        self.settings.working_folder = folder;
        Ok(())
    }

    /// Pig prints paths as URIs.
    fn shown(&self, path: &Path) -> String {
        let text = path.display().to_string();
        if self.console.screen().is_some() { printable(&text) } else { format!("file:{text}") }
    }

    fn list(&mut self, path: &Path) -> Result<()> {
        let mut text = String::new();
        for entry in disk::entries(path)? {
            let size = entry.metadata().map_or(0, |metadata| metadata.len());
            let name = self.shown(
                entry
                    .strip_prefix(&self.settings.working_folder)
                    .ok()
                    .filter(|_| self.console.screen().is_some())
                    .unwrap_or(&entry),
            );
            text += &match (self.console.screen(), entry.is_dir()) {
                (Some(_), true) => format!("{:>11}  {name}/\n", ""),
                (Some(_), false) => format!("{:>11}  {name}\n", indicatif::DecimalBytes(size).to_string()),
                (None, true) => format!("{name}\t<dir>\n"),
                (None, false) => format!("{name}<r 1>\t{size}\n"),
            };
        }
        self.print(text)
    }

    /// Prints a file, or the visible files of a folder.
    fn cat(&self, path: &Path, open: fn(&Path) -> Result<Box<dyn Read + Send>>) -> Result<()> {
        let mut block = vec![0; 1 << 16];
        for file in disk::visible_files(path)? {
            let mut reader = open(&file)?;
            while let length @ 1.. =
                reader.read(&mut block).with_context(|| format!("cannot read `{}`", file.display()))?
            {
                if self.cancel.load(Ordering::Relaxed) {
                    bail!(Cancelled);
                }
                if self.console.screen().is_some() {
                    // So that a file cannot steer the terminal.
                    let steers = |byte: &&mut u8| byte.is_ascii_control() && !b"\t\n\r".contains(byte);
                    block[..length].iter_mut().filter(steers).for_each(|byte| *byte = b'?');
                }
                self.console.print(&block[..length])?;
            }
        }
        Ok(())
    }
}
