//! Piggybank's XMLLoader. As in Pig it searches for one tag and parses nothing else.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use memchr::{memchr2, memmem, memrchr};

use super::Arguments;
use crate::column::Tasks;
use crate::column::parse::Span;
use crate::runtime::Context;
use crate::storage::text::{self, Chunk, Malformed, Records, Table, TextFormat};
use crate::storage::{Loader, Location, Scan};
use crate::types::Schema;

#[derive(Clone)]
pub struct XmlLoader {
    tag: String,
}

impl XmlLoader {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [tag] = arguments.or([""])?;
        let is_name = !tag.is_empty() && tag.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c));
        ensure!(is_name, "expected the name of an element, such as 'book', but found `{tag}`");
        Ok(Self { tag: tag.into() })
    }

    /// Gives each outermost element in the range to `found`, and then the start of one that is left open.
    fn elements(&self, bytes: &[u8], range: Range<usize>, mut found: impl FnMut(Range<usize>)) -> Option<usize> {
        let (mut depth, mut start, mut passed) = (0usize, 0, range.start);
        for name in memmem::find_iter(&bytes[range.clone()], &self.tag).map(|at| range.start + at) {
            let after = &bytes[name + self.tag.len()..range.end];
            let before = bytes.get(passed..name).unwrap_or_default().trim_ascii_end();
            let is_closing = before.ends_with(b"</");
            let is_whole_name = after.first().is_none_or(|byte| byte.is_ascii_whitespace() || b"/><".contains(byte));
            if !(is_whole_name && (is_closing && depth > 0 || before.ends_with(b"<"))) {
                continue;
            }
            if depth == 0 {
                start = passed + before.len() - 1;
            }
            let Some(length) = tag_length(after) else { return Some(start) };
            passed = range.end - after.len() + length;
            match is_closing {
                true => depth -= 1,
                false => depth += usize::from(bytes[passed - 2] != b'/'),
            }
            if depth == 0 {
                found(start..passed);
            }
        }
        (depth > 0).then_some(start)
    }
}

/// Up to and including the `>`, which a quoted attribute may hold too.
fn tag_length(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr3(b'>', b'"', b'\'', &text[at..])? + 1;
        match text[at - 1] {
            b'>' => return Some(at),
            quote => at += memchr::memchr(quote, &text[at..])? + 1,
        }
    }
}

/// Closes the gaps, and gives the new length.
fn remove_line_ends(element: &mut [u8]) -> usize {
    let (mut from, mut to) = (0, 0);
    while from < element.len() {
        let end = memchr2(b'\n', b'\r', &element[from..]).map_or(element.len(), |length| from + length);
        element.copy_within(from..end, to);
        (from, to) = (end + 1, to + end - from);
    }
    element[to..].fill(b' ');
    to
}

impl Loader for XmlLoader {
    fn schema(&self, _: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        text::scan(self.clone(), scan, context)
    }
}

impl TextFormat for XmlLoader {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        let mut elements = Vec::new();
        if let Some(open) = self.elements(&chunk.bytes, chunk.content.clone(), |element| elements.push(element)) {
            return Err(Malformed::new(open, format!("a <{}> opens here and is never closed", self.tag)).into());
        }
        let mut table = Table::new(1, elements.len());
        for element in elements {
            let (start, length) = (element.start, remove_line_ends(&mut chunk.bytes[element]));
            table.push_nulls(start as u32)[0] = Span::new(start, start + length);
        }
        Ok(Box::new(table))
    }

    fn spans_lines(&self) -> bool {
        true
    }

    fn last_record_end(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        let mut passed = range.start;
        let open = self.elements(bytes, range.clone(), |element| passed = element.end);
        // The last tag may be cut short in its name.
        let end = open.unwrap_or_else(|| passed + memrchr(b'<', &bytes[passed..range.end]).unwrap_or(0));
        (end > range.start).then_some(end)
    }
}
