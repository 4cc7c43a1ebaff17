//! Hadoop's globs: `*`, `?`, `[a-b]`, `[^a]` and `{a,b/c}`, in lists with commas between them.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use globset::{Glob, GlobMatcher};

use super::location::normalized;

const MAX_ALTERNATIVES: usize = 100_000;

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '\\'])
}

/// Names that a LOAD of their folder passes over.
pub fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'_' | b'.', ..])
}

/// The names in a folder, sorted.
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// Cuts at the commas that are outside all braces.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut start = 0;
    let commas = marks(text).filter(|(_, mark, depth)| (*mark, *depth) == (',', 0)).map(|(at, ..)| at);
    commas.chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

/// One pattern for each choice of alternatives. They are pasted in as text, since they may hold slashes.
pub fn expand_braces(text: &str) -> Result<Vec<String>> {
    let (mut waiting, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(pattern) = waiting.pop() {
        let find = |wanted, from| {
            marks(&pattern).find(|(at, mark, depth)| (*mark, *depth) == (wanted, 0) && *at >= from).map(|(at, ..)| at)
        };
        match find('{', 0).and_then(|open| Some((open, find('}', open)?))) {
            Some((open, close)) => {
                let paste = |choice| [&pattern[..open], choice, &pattern[close + 1..]].concat();
                waiting.extend(split_list(&pattern[open + 1..close]).into_iter().map(paste));
            }
            None => done.push(pattern),
        }
        ensure!(waiting.len() + done.len() <= MAX_ALTERNATIVES, "`{text}` has over {MAX_ALTERNATIVES} alternatives");
    }
    Ok(done)
}

/// The paths under `base` that a pattern without braces matches.
pub fn expand(base: &Path, pattern: &Path) -> Result<Vec<PathBuf>> {
    let is_absent = |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    let mut paths = vec![base.to_owned()];
    for segment in pattern {
        let Some(matcher) = matcher(segment)? else {
            paths.iter_mut().for_each(|path| *path = normalized(&path.join(segment)));
            continue;
        };
        let is_match = |name: &&OsString| (is_hidden(segment) || !is_hidden(name)) && matcher.is_match(name);
        for folder in std::mem::take(&mut paths) {
            match names_in(&folder) {
                Err(error) if is_absent(&error) => {}
                names => paths.extend(names?.iter().filter(is_match).map(|name| folder.join(name))),
            }
        }
    }
    paths.retain(|path| !path.symlink_metadata().is_err_and(|error| is_absent(&error)));
    Ok(paths)
}

/// Whether a pattern without braces could match `path`, a folder above it, or anything inside it.
pub fn overlaps(base: &Path, pattern: &Path, path: &Path) -> bool {
    let is_literal = |segment: &&OsStr| !is_pattern(&segment.to_string_lossy());
    let literal = normalized(&base.join(pattern.iter().take_while(is_literal).collect::<PathBuf>()));
    // Either may be reached through a link.
    let (literal, path) = (resolved(&literal), resolved(path));
    let Ok(rest) = path.strip_prefix(&literal) else { return literal.starts_with(path) };
    pattern.iter().skip_while(is_literal).zip(rest).all(|(segment, name)| match matcher(segment) {
        Ok(Some(matcher)) => matcher.is_match(name),
        _ => segment == name,
    })
}

/// The path with the links followed in as much of it as exists.
fn resolved(path: &Path) -> PathBuf {
    let follow = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(follow).unwrap_or_else(|| path.into())
}

fn matcher(segment: &OsStr) -> Result<Option<GlobMatcher>> {
    let text = segment.to_string_lossy();
    Ok(if is_pattern(&text) { Some(Glob::new(&text)?.compile_matcher()) } else { None })
}

/// Each character that no backslash escapes, with its place and the number of braces around it.
fn marks(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut is_escaped) = (0usize, false);
    text.char_indices().filter_map(move |(at, mark)| {
        if std::mem::take(&mut is_escaped) {
            return None;
        }
        is_escaped = mark == '\\';
        let outer = depth.saturating_sub(usize::from(mark == '}'));
        depth = outer + usize::from(mark == '{');
        Some((at, mark, outer))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_nest_and_hide_commas() {
        assert_eq!(split_list(r"a,{b,c}/d,e\,f"), ["a", "{b,c}/d", r"e\,f"]);
        let mut patterns = expand_braces("{a,b/{c,d}}.{x}").unwrap();
        patterns.sort();
        assert_eq!(patterns, ["a.x", "b/c.x", "b/d.x"]);
        assert!(expand_braces(&"{a,b,c,d,e,f,g,h,i,j}".repeat(6)).is_err());
    }
}
