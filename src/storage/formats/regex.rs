//! Piggybank's MyRegExLoader and its loaders for Apache's logs: a field for each group of a pattern.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Arguments;
use crate::builtins::pattern::{Groups, Pattern};
use crate::column::Tasks;
use crate::column::parse::Span;
use crate::runtime::Context;
use crate::storage::text::{self, Chunk, Grid, Malformed, Records, Table, TextFormat};
use crate::storage::{Loader, Location, Scan};
use crate::types::Schema;

const WORD: &str = r"(\S+)";
/// With any mark on each side.
const TIME: &str = r".(\S+\s+\S+).";

#[derive(Clone)]
pub struct RegexLoader(Arc<Pattern>);

impl RegexLoader {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [pattern] = arguments.or([""])?;
        ensure!(!pattern.is_empty(), "it needs a pattern");
        // As in Pig, backslashes may be doubled once more.
        Ok(Self(Arc::new(Pattern::search(&pattern.replace(r"\\", r"\"))?)))
    }

    pub fn common_log(arguments: Arguments<'_>) -> Result<Self> {
        Self::log(arguments, &[WORD, WORD, WORD, TIME, r".(\S+)", WORD, r"(\S{3,}|\S+\s\S+).", WORD, WORD])
    }

    pub fn combined_log(arguments: Arguments<'_>) -> Result<Self> {
        let [method, path, protocol] = [r#""(\S+)"#, "(.+?)", r#"(HTTP[^"]+)""#];
        Self::log(arguments, &[WORD, WORD, WORD, TIME, method, path, protocol, WORD, WORD, r#""([^"]*)""#, r#""(.*)""#])
    }

    fn log(arguments: Arguments<'_>, fields: &[&str]) -> Result<Self> {
        arguments.or([])?;
        Ok(Self(Arc::new(Pattern::whole(&fields.join(r"\s+"))?)))
    }
}

impl Loader for RegexLoader {
    fn schema(&self, _: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        text::scan(self.clone(), scan, context)
    }
}

impl TextFormat for RegexLoader {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        let lines = Grid::line_spans(chunk)?;
        let (text, first) = (as_text(chunk.text()), chunk.content.start);
        let (mut table, mut groups) = (Table::new(self.0.group_count(), lines.len()), Groups::default());
        for span in lines {
            let line = &text[span.start as usize - first..span.end as usize - first];
            let is_found = self.0.find(line, 0, &mut groups);
            if !is_found.map_err(|error| Malformed::new(span.start as usize, format!("{error:#}")))? {
                table.lose("a line does not match the loader's pattern, so it was skipped", span.start);
                continue;
            }
            for (index, slot) in table.push_nulls(span.start).iter_mut().enumerate() {
                if let Some(group) = groups.get(line, index + 1) {
                    let start = first + group.as_ptr().addr() - text.as_ptr().addr();
                    *slot = Span::new(start, start + group.len());
                }
            }
        }
        Ok(Box::new(table))
    }
}

/// With a stand-in for each byte that is not UTF-8, so that places stay the same.
fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let patched = || bytes.utf8_chunks().flat_map(|part| [part.valid(), &"???"[..part.invalid().len()]]).collect();
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| Cow::Owned(patched()), Cow::Borrowed)
}
