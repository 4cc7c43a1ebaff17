//! `fs -...`: Hadoop's file shell, on local files.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail, ensure};

use super::{Session, disk};
use crate::diagnostic::{Diagnostic, Located, printable};
use crate::storage::open_decoded;
use crate::syntax::ast::{Name, Spanned};
use crate::types::DateTime;

const COMMANDS: &str = "-cat -chmod -copyFromLocal -copyToLocal -cp -du -get -getmerge -ls -mkdir -moveFromLocal -mv \
                        -put -rm -rmdir -rmr -setrep -test -text -touchz";

impl Session {
    pub(super) fn fs(&mut self, words: &[Name]) -> Result<()> {
        let Some((command, rest)) = words.split_first() else { bail!("`fs` takes one of {COMMANDS}") };
        let (flags, paths) = rest.split_at(rest.iter().take_while(|word| word.value.starts_with('-')).count());
        let has = |letters: &[&str]| flags.iter().any(|flag| letters.contains(&flag.value.as_str()));
        let here = [Spanned::new(".".to_owned(), &command.span)];
        let or_here = if paths.is_empty() { &here } else { paths };
        match (command.value.as_str(), paths) {
            ("-ls" | "-lsr", _) => self.long_list(or_here, command.value == "-lsr" || has(&["-R"])),
            ("-du" | "-dus", _) => self.sizes(or_here, command.value == "-dus" || has(&["-s"])),
            ("-cat", [_, ..]) => self.all(paths)?.iter().try_for_each(|path| self.cat(path, disk::open)),
            ("-text", [_, ..]) => self.all(paths)?.iter().try_for_each(|path| self.cat(path, open_decoded)),
            ("-mkdir", [_, ..]) => paths.iter().try_for_each(|word| disk::make_folder(&self.path(word)?)),
            ("-touchz", [_, ..]) => paths.iter().try_for_each(|word| touch(&self.path(word)?)),
            ("-rm" | "-rmr", [_, ..]) => {
                let is_recursive = command.value == "-rmr" || has(&["-r", "-R", "-rf", "-fr"]);
                self.remove_matches(paths, is_recursive, has(&["-f", "-rf", "-fr"]))
            }
            ("-rmdir", [_, ..]) => self.all(paths)?.into_iter().try_for_each(|path| {
                fs::remove_dir(self.expendable(path.clone())?)
                    .with_context(|| format!("cannot remove `{}`", path.display()))
            }),
            ("-test", [word]) => self.test(word, flags.first().map_or("-e", |flag| &flag.value)),
            ("-getmerge", [from @ .., to]) if !from.is_empty() => {
                merge(&self.all(from)?, &self.local(to)?, has(&["-nl"]))
            }
            ("-cp" | "-mv" | "-put" | "-get" | "-copyFromLocal" | "-copyToLocal" | "-moveFromLocal", [_, ..]) => {
                self.transfer(&command.value, paths, has(&["-f"]))
            }
            ("-chmod", [mode, paths @ ..]) if !paths.is_empty() => {
                let mut chmod = Command::new("chmod");
                chmod.args(has(&["-R"]).then_some("-R")).args(["--", &mode.value]).args(self.all(paths)?);
                ensure!(chmod.status().context("cannot start chmod")?.success(), "`chmod {}` failed", mode.value);
                Ok(())
            }
            // One machine keeps one copy.
            ("-setrep", _) => Ok(()),
            (known, _) if COMMANDS.split(' ').any(|name| name == known) => bail!("`fs {known}` lacks a path"),
            (other, _) => bail!(
                Diagnostic::error(&command.span, format!("snout has no `fs {other}`"))
                    .with_hint(format!("it has {COMMANDS}\nand `sh` runs any program"))
            ),
        }
    }

    fn all(&self, words: &[Name]) -> Result<Vec<PathBuf>> {
        Ok(words.iter().map(|word| self.matching(word)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Checks every path before it removes the first.
    fn remove_matches(&self, words: &[Name], is_recursive: bool, may_be_absent: bool) -> Result<()> {
        let mut doomed = Vec::new();
        for word in words {
            // `$DIR/*` with an empty DIR.
            if word.value.starts_with('/') && word.value.trim_matches(['/', '*']).is_empty() {
                let error = Diagnostic::error(&word.span, "this is all of the root folder, so snout leaves it alone");
                bail!(error.with_hint("is a parameter empty?"));
            }
            self.path(word)?;
            for path in self.matching(word).or_else(|error| if may_be_absent { Ok(Vec::new()) } else { Err(error) })? {
                ensure!(is_recursive || !path.is_dir(), "`{}` is a folder: write `fs -rm -r`", path.display());
                doomed.push(self.expendable(path).at(&word.span)?);
            }
        }
        doomed.iter().try_for_each(|path| disk::remove(path))
    }

    fn transfer(&self, command: &str, paths: &[Name], may_replace: bool) -> Result<()> {
        let (from_local, to_local) =
            (command == "-put" || command.ends_with("FromLocal"), matches!(command, "-get" | "-copyToLocal"));
        let (from, to) = match paths {
            [from @ .., to] if !from.is_empty() => (from, if to_local { self.local(to)? } else { self.path(to)? }),
            _ if from_local || to_local => (paths, self.settings.working_folder.clone()),
            _ => bail!("`fs {command}` takes two paths: from, and to"),
        };
        let on_this_machine = |word: &Name| match word.value.starts_with('/') && from_local {
            true => word.clone().map(|path| format!("file:{path}")),
            false => word.clone(),
        };
        let sources = self.all(&from.iter().map(on_this_machine).collect::<Vec<_>>())?;
        ensure!(
            sources.len() == 1 || to.is_dir(),
            "several files cannot all become `{}`, which is no folder",
            to.display()
        );
        sources.into_iter().try_for_each(|source| match command.starts_with("-m") {
            true => disk::rename(&self.expendable(source)?, &to, false),
            false => disk::copy(&source, &to, may_replace),
        })
    }

    fn test(&self, word: &Name, flag: &str) -> Result<()> {
        let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        let paths = self.matching(word)?;
        let (holds, what) = match flag {
            "-e" => (true, ""),
            "-d" => (paths.iter().all(|path| path.is_dir()), "a folder"),
            "-f" => (paths.iter().all(|path| path.is_file()), "a file"),
            "-z" => (paths.iter().all(|path| size(path) == 0), "empty"),
            "-s" => (paths.iter().all(|path| size(path) > 0), "more than empty"),
            _ => bail!("`fs -test` takes -e, -d, -f, -s or -z"),
        };
        ensure!(holds, "`{}` is not {what}", word.value);
        Ok(())
    }

    fn long_list(&mut self, words: &[Name], is_recursive: bool) -> Result<()> {
        let (mut text, zone) = (String::new(), self.settings.zone()?);
        for path in self.all(words)? {
            let entries = if is_recursive { disk::all_entries(&path)? } else { disk::entries(&path)? };
            if path.is_dir() && !is_recursive && !entries.is_empty() {
                text += &format!("Found {} items\n", entries.len());
            }
            for entry in entries {
                let metadata = entry.metadata().or_else(|_| entry.symlink_metadata())?;
                let bit = |(place, letter): (usize, char)| {
                    if metadata.mode() & (0o400_u32 >> place) == 0 { '-' } else { letter }
                };
                let mode: String = "rwxrwxrwx".char_indices().map(bit).collect();
                let mut iso = Vec::new();
                DateTime::new(metadata.mtime() * 1000, zone).print_iso(&mut iso);
                let time = String::from_utf8_lossy(&iso[.."2020-01-01T00:00".len()]).replace('T', " ");
                let kind = if metadata.is_dir() { 'd' } else { '-' };
                text += &format!("{kind}{mode} {:>12} {time} {}\n", metadata.len(), self.relative(&entry));
            }
        }
        self.print(text)
    }

    fn sizes(&mut self, words: &[Name], only_totals: bool) -> Result<()> {
        let mut text = String::new();
        for path in self.all(words)? {
            for entry in if only_totals { vec![path] } else { disk::entries(&path)? } {
                let files = disk::all_entries(&entry)?.into_iter().filter_map(|path| path.metadata().ok());
                let size: u64 = files.filter(|file| file.is_file()).map(|file| file.len()).sum();
                text += &format!("{size}  {}\n", self.relative(&entry));
            }
        }
        self.print(text)
    }

    fn relative(&self, path: &Path) -> String {
        printable(&path.strip_prefix(&self.settings.working_folder).unwrap_or(path).to_string_lossy())
    }
}

fn touch(path: &Path) -> Result<()> {
    ensure!(!path.metadata().is_ok_and(|file| file.len() > 0), "`{}` exists, and is not empty", path.display());
    path.parent().map_or(Ok(()), disk::make_folder)?;
    File::create(path).map(drop).with_context(|| format!("cannot write `{}`", path.display()))
}

fn merge(sources: &[PathBuf], target: &Path, add_line_ends: bool) -> Result<()> {
    let files = sources.iter().map(|source| disk::visible_files(source)).collect::<Result<Vec<_>>>()?.concat();
    target.parent().map_or(Ok(()), disk::make_folder)?;
    disk::write_whole(target, |merged| {
        for file in &files {
            std::io::copy(&mut File::open(file).with_context(|| format!("cannot read `{}`", file.display()))?, merged)?;
            merged.write_all(if add_line_ends { b"\n" } else { b"" })?;
        }
        Ok(())
    })
}
