//! From the text of a LOAD or STORE to paths: lists, `file:` URIs, the working folder and `snout.root`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::{InputFile, glob};
use crate::diagnostic::{Diagnostic, closest};
use crate::runtime::{Context, Settings};

/// The text of a LOAD or STORE, tied to the working folder and `snout.root` of its statement.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub written: String,
    folder: PathBuf,
    /// The local folder that stands for `/`.
    root: Option<PathBuf>,
}

impl Location {
    pub fn new(written: &str, settings: &Settings) -> Result<Self> {
        ensure!(!written.is_empty(), "the path is empty");
        let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).map(|path| normalized(&path));
        let root = settings.get("snout.root").map(|root| absolute(root.as_ref())).transpose()?;
        Ok(Self { written: written.into(), folder: absolute(&settings.working_folder)?, root })
    }

    /// The one path that the text names, taking commas and glob characters as they stand.
    pub fn path(&self) -> Result<PathBuf> {
        let (base, rest) = self.resolve(&self.written)?;
        Ok(normalized(&base.join(rest)))
    }

    /// The files and folders that the text names or matches, in order. Fails if a part of it matches nothing.
    pub fn matches(&self) -> Result<Vec<PathBuf>> {
        let expanded = glob::split_list(&self.written).into_iter().map(|part| self.matches_of(part));
        match expanded.collect::<Result<Vec<_>>>() {
            Ok(paths) => Ok(paths.concat()),
            // People do name files `sales [2], final.csv`.
            Err(error) => self.path().ok().filter(|path| path.exists()).map(|path| vec![path]).ok_or(error),
        }
    }

    /// The files to read, in order. Fails if a path or glob matches nothing.
    pub fn files(&self, context: &Context) -> Result<Vec<InputFile>> {
        self.list(&|| context.check_cancelled())
    }

    /// The same, for as long as `go_on` succeeds.
    pub(super) fn list(&self, go_on: &dyn Fn() -> Result<()>) -> Result<Vec<InputFile>> {
        let mut files = Vec::new();
        for path in self.matches()? {
            self.gather(path, &mut Vec::new(), &mut files, go_on)?;
        }
        Ok(files)
    }

    /// Whether a LOAD of this location may read what a STORE into `output` writes.
    pub fn may_read(&self, output: &Location) -> bool {
        let Ok(output) = output.path() else { return self.written.starts_with(&output.written) };
        let overlaps =
            |pattern: &String| self.resolve(pattern).is_ok_and(|(base, rest)| glob::overlaps(base, &rest, &output));
        let overlaps_any = |part| glob::expand_braces(part).is_ok_and(|patterns| patterns.iter().any(overlaps));
        self.path().is_ok_and(|path| path == output) || glob::split_list(&self.written).into_iter().any(overlaps_any)
    }

    /// Another path of the same statement.
    pub(super) fn with_text(&self, written: &str) -> Self {
        Self { written: written.into(), ..self.clone() }
    }

    /// Names the file in an error that came from reading it.
    pub(super) fn unreadable(&self, file: &InputFile, error: anyhow::Error) -> anyhow::Error {
        error.context(format!("cannot read `{}`", self.shown(&file.path)))
    }

    pub(super) fn working_folder(&self) -> &Path {
        &self.folder
    }

    /// A path as a message should name it.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).display().to_string()
    }

    fn matches_of(&self, part: &str) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for pattern in glob::expand_braces(part)? {
            let (base, rest) = self.resolve(&pattern)?;
            paths.extend(glob::expand(base, &rest).with_context(|| format!("cannot search for `{part}`"))?);
        }
        paths.sort();
        paths.dedup();
        if paths.is_empty() { Err(self.missing(part).into()) } else { Ok(paths) }
    }

    fn missing(&self, part: &str) -> Diagnostic {
        if glob::is_pattern(part) {
            return Diagnostic::unplaced(format!("no file matches `{part}`"));
        }
        let error = Diagnostic::unplaced(format!("`{part}` does not exist"));
        let path = self.resolve(part).map(|(base, rest)| normalized(&base.join(rest))).unwrap_or_default();
        let siblings = path.parent().and_then(|parent| glob::names_in(parent).ok());
        let names = siblings.iter().flatten().filter_map(|name| name.to_str());
        match closest(&path.file_name().unwrap_or_default().to_string_lossy(), names) {
            Some(name) => error.with_hint(format!("did you mean `{}`?", self.shown(&path.with_file_name(name)))),
            None if part.starts_with('/') && siblings.is_none() && self.root.is_none() => {
                error.with_hint("for a script written for a cluster, -Dsnout.root=DIR maps `/` to a local folder")
            }
            None => error.with_hint(format!("looked for {}", path.display())),
        }
    }

    /// The folder that a path starts from, and the rest of it, in which alone glob characters count.
    fn resolve(&self, text: &str) -> Result<(&Path, PathBuf)> {
        let from_top = |path: &str| normalized(&Path::new("/").join(path)).components().skip(1).collect();
        let after_host = |rest: &str| from_top(rest.find('/').map_or("", |slash| &rest[slash..]));
        let root = self.root.as_deref();
        Ok(match text.split_once(":/").filter(|(scheme, _)| is_scheme(scheme)) {
            Some(("file", rest)) => (Path::new("/"), from_top(rest.strip_prefix("/localhost/").unwrap_or(rest))),
            Some(("hdfs" | "viewfs" | "maprfs", rest)) => match root {
                Some(root) => (root, rest.strip_prefix('/').map_or_else(|| from_top(rest), after_host)),
                None => bail!("`{text}` is on a cluster; copy its files to a folder, and pass -Dsnout.root=FOLDER"),
            },
            // The rest may hold a password.
            Some((scheme, rest)) if rest.starts_with('/') => {
                bail!(
                    "snout reads and writes local files only, not `{scheme}://`; copy the files, or mount their store"
                )
            }
            _ if text.starts_with('/') => (root.unwrap_or(Path::new("/")), from_top(text)),
            _ => (&self.folder, normalized(text.as_ref())),
        })
    }

    /// `entered` holds the folders around this one, since a link may lead back to one of them.
    fn gather(
        &self,
        path: PathBuf,
        entered: &mut Vec<PathBuf>,
        files: &mut Vec<InputFile>,
        go_on: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        go_on()?;
        let unreadable = || format!("cannot read `{}`", self.shown(&path));
        let metadata = fs::metadata(&path).with_context(unreadable)?;
        if !metadata.is_dir() {
            files.push(InputFile::new(path, &metadata));
            return Ok(());
        }
        let real = fs::canonicalize(&path).with_context(unreadable)?;
        ensure!(!entered.contains(&real), "`{}` links to a folder that holds it", self.shown(&path));
        entered.push(real);
        for name in glob::names_in(&path).with_context(unreadable)?.iter().filter(|name| !glob::is_hidden(name)) {
            self.gather(path.join(name), entered, files, go_on)?;
        }
        entered.pop();
        Ok(())
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c))
}

/// Without `.` and inner `..`, which Hadoop takes out before it looks at the disk.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match (component, result.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn location(written: &str) -> Location {
        let mut settings = Settings { working_folder: "/home/me[1]".into(), ..Settings::default() };
        settings.set("snout.root", "/copy");
        Location::new(written, &settings).unwrap()
    }

    #[test]
    fn the_root_takes_absolute_paths_but_not_file_uris() {
        let path = |written| location(written).path().unwrap();
        assert_eq!(path("/data/../../x"), Path::new("/copy/x"));
        assert_eq!(path("hdfs://namenode:8020/data/x"), Path::new("/copy/data/x"));
        assert_eq!(path("hdfs:///data"), Path::new("/copy/data"));
        assert_eq!(path("file:///data/x/"), Path::new("/data/x"));
        assert_eq!(path("./a/../../b"), Path::new("/home/b"));
    }

    #[test]
    fn a_load_may_read_a_store_above_or_below_it() {
        let may_read = |input, output| location(input).may_read(&location(output));
        assert!(may_read("out/part-*", "out") && may_read("out", "./out/day1/") && may_read("a,{b,o?t}", "out"));
        assert!(!may_read("out2", "out") && !may_read("in/*", "out") && !may_read("out/a", "out/b"));
    }
}
