//! From a script's bytes to its text.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};

use super::pieces::{Kind, pieces};
use crate::diagnostic::{Diagnostic, Source, Span};

/// Reads a script or a parameter file. `name` is the path as the user wrote it.
pub fn read_source(name: &str, path: &Path) -> Result<Arc<Source>> {
    decode_source(name, &std::fs::read(path).with_context(|| format!("cannot read `{name}`"))?)
}

/// UTF-8, or what a byte order mark says. Only comments may hold other bytes.
pub fn decode_source(name: &str, bytes: &[u8]) -> Result<Arc<Source>> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(name, text);
    let code = || pieces(&source.text).filter(|piece| piece.kind != Kind::Comment);
    let damage = || code().find_map(|piece| Some(piece.start + piece.text.find(char::REPLACEMENT_CHARACTER)?));
    if let Some(start) = is_damaged.then(damage).flatten() {
        let span = Span { source: Some(source.clone()), range: start..start };
        bail!(Diagnostic::error(&span, "this is not UTF-8 text").with_hint("save the script as UTF-8"));
    }
    Ok(source)
}
