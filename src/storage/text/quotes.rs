//! The quotes of CSV.
//!
//! A field that starts with a quote, perhaps after spaces, ends at the first delimiter that has an even
//! number of its quotes before it. In any other field a quote is text, as in `12" pipe`.

use std::ops::Range;

use super::Malformed;
use super::grid::Marks;
use crate::column::parse::Span;
use crate::column::parse::lanes::{self, Lanes, Pass};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    /// A quoted field may hold delimiters.
    OneLine,
    /// And line ends.
    Multiline,
}

/// What carries over from one 64 bytes to the next.
pub struct Quotes {
    /// All ones inside quotes.
    inside: u64,
    /// 1 if the last byte was a quote or ended a field.
    may_open: u64,
    /// 1 if the last byte was a closing quote.
    has_closed: u64,
    field_start: usize,
    seen: u64,
}

impl Quotes {
    pub fn new(start: usize) -> Self {
        Self { inside: 0, may_open: 1, has_closed: 0, field_start: start, seen: 0 }
    }

    pub fn has_seen_any(&self) -> bool {
        self.seen != 0
    }

    /// Takes out the marks that lie between quotes. Gives a bit in each field that [`straighten`] must see.
    #[inline(always)]
    pub fn hide_quoted<L: Lanes>(
        &mut self,
        lanes: L,
        bytes: &[u8],
        at: usize,
        marks: &mut Marks,
        quoting: Quoting,
    ) -> u64 {
        let mut quotes = lanes.equal(b'"') & marks.within;
        // An opening quote counts as inside, and a closing one as outside.
        let mut inside = L::parity(quotes) ^ self.inside;
        let mut irregular = 0;
        loop {
            let unexpected = quotes & inside & !((marks.field_ends | quotes) << 1 | self.may_open) & !irregular;
            if unexpected == 0 {
                break;
            }
            std::hint::cold_path();
            let bit = unexpected & unexpected.wrapping_neg();
            let field = &bytes[self.start_after(marks.field_ends & !inside & (bit - 1), at)..];
            if field.iter().find(|byte| **byte != b' ') == Some(&b'"') {
                irregular |= bit;
            } else {
                quotes ^= bit;
                inside ^= bit.wrapping_neg();
            }
        }
        let closing = quotes & !inside;
        irregular |= (closing << 1 | self.has_closed) & !(marks.field_ends | marks.returns);
        irregular |= inside & (marks.returns | if quoting == Quoting::OneLine { marks.line_ends } else { 0 });
        marks.field_ends &= !inside;
        marks.line_ends &= !inside;
        *self = Self {
            inside: (inside as i64 >> 63) as u64,
            may_open: (marks.field_ends | quotes) >> 63,
            has_closed: closing >> 63,
            field_start: self.start_after(marks.field_ends, at),
            seen: self.seen | quotes,
        };
        irregular
    }

    pub fn check_closed(&self, quoting: Quoting) -> Result<(), Malformed> {
        if self.inside == 0 { Ok(()) } else { Err(unclosed(self.field_start, quoting)) }
    }

    #[inline(always)]
    fn start_after(&self, field_ends: u64, at: usize) -> usize {
        std::hint::select_unpredictable(
            field_ends == 0,
            self.field_start,
            at + 64 - field_ends.leading_zeros() as usize,
        )
    }
}

/// Rewrites a quoted field in place as a quote, its value, a quote and spaces.
pub fn straighten(bytes: &mut [u8], range: Range<usize>, quoting: Quoting) -> Result<(), Malformed> {
    let field = &mut bytes[range.clone()];
    let is_quote = |byte: &u8| *byte == b'"';
    let (Some(open), Some(close)) = (field.iter().position(is_quote), field.iter().rposition(is_quote)) else {
        return Ok(());
    };
    // A quote that is left open pairs with the one that opens a later field, so text follows its partner.
    let is_doubtful = quoting == Quoting::OneLine || field[close + 1..].iter().any(|byte| *byte != b' ');
    if is_doubtful && memchr::memchr2(b'\n', b'\r', field).is_some() {
        return Err(unclosed(range.start, quoting));
    }
    field.swap(0, open);
    // `halved` is the byte that would be the second of a pair, of quotes or of a line end.
    let (mut to, mut halved) = (open + 1, 0x100);
    for from in open + 1..close {
        let byte = field[from];
        let is_second = u16::from(byte) == halved;
        field[to] = if byte == b'\r' { b'\n' } else { byte };
        to += usize::from(!is_second);
        let second = std::hint::select_unpredictable(byte == b'\r', b'\n'.into(), 0x100);
        halved = std::hint::select_unpredictable((byte == b'"') & !is_second, b'"'.into(), second);
    }
    for from in close + 1..field.len() {
        field[to] = field[from];
        to += 1;
    }
    field[to..].fill(b' ');
    field[to] = b'"';
    Ok(())
}

/// The value of a field that is unquoted, plainly quoted or straightened.
#[inline(always)]
pub fn unquoted(bytes: &[u8], span: Span) -> Span {
    let quoted = u32::from(bytes[span.start as usize] == b'"');
    let mut value = Span { start: span.start + quoted, end: span.end - quoted };
    if quoted & u32::from(bytes[value.end as usize] != b'"') != 0 {
        value.end = value.start + bytes[value.range()].iter().rposition(|byte| *byte == b'"').unwrap_or(0) as u32;
    }
    value
}

/// Where the last record in `range` ends, given that one starts with it.
pub fn last_record_end(bytes: &[u8], range: Range<usize>, delimiter: u8, quoting: Quoting) -> Option<usize> {
    struct LastEnd<'a>(&'a [u8], Range<usize>, u8);

    impl Pass for LastEnd<'_> {
        type Output = usize;

        #[inline(always)]
        fn run<L: Lanes>(self) -> usize {
            let Self(bytes, range, delimiter) = self;
            let (mut quotes, mut last) = (Quotes::new(range.start), 0);
            for at in range.clone().step_by(64) {
                let lanes = L::load(bytes, at);
                let mut marks = Marks::find(lanes, bytes, at, range.end, delimiter);
                quotes.hide_quoted(lanes, bytes, at, &mut marks, Quoting::Multiline);
                let end = at + 64 - marks.line_ends.leading_zeros() as usize;
                last = std::hint::select_unpredictable(marks.line_ends == 0, last, end);
            }
            last
        }
    }
    if quoting != Quoting::Multiline {
        return super::chunk::last_line_end(bytes, range);
    }
    Some(lanes::run(LastEnd(bytes, range, delimiter))).filter(|end| *end > 0)
}

fn unclosed(at: usize, quoting: Quoting) -> Malformed {
    let message = match quoting {
        Quoting::Multiline => "a quote opens here and is never closed",
        _ => {
            "a quote is still open at the end of the line; if fields hold line breaks, \
              use CSVExcelStorage(',', 'YES_MULTILINE')"
        }
    };
    Malformed::new(at, message)
}
