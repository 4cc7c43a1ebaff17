//! Values and numbers as short text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::column::print::print_single;
use crate::diagnostic::printable;
use crate::types::Value;

/// No screen shows more of one value than this many bytes.
pub const LONGEST: usize = 1200;

/// A value as DUMP prints it, made safe for a terminal. Bytes that are not text show as `\xFF`.
pub fn shown(value: &Value) -> String {
    let mut bytes = Vec::new();
    print_single(value, &mut bytes);
    let mut text = String::new();
    for chunk in bytes[..bytes.len().min(LONGEST)].utf8_chunks() {
        text += &printable(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// Text that takes at most `width` columns, with `…` for what is cut.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    let mut kept: String = text.chars().take_while(fits).collect();
    // Some sequences, such as emoji, are wider than their characters.
    while kept.width() >= width && kept.pop().is_some() {}
    kept + "…"
}

pub fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// `12,345`
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// A number to about six digits, for means and axes.
pub fn rounded(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-4..1e15).contains(&size) => format!("{number:.3e}"),
        size => {
            let decimals = (5.0 - size.log10().floor()).max(0.0) as usize;
            let text = format!("{number:.decimals$}");
            if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_by_their_columns() {
        assert_eq!(cut("東京都庁", 6), "東京…");
        assert_eq!(cut("東京都", 6), "東京都");
    }

    #[test]
    fn data_cannot_steer_the_terminal() {
        assert_eq!(shown(&Value::Bytearray(b"a\x1b[2J\n\xe9".to_vec())), r"a\u001B[2J\n\xE9");
    }

    #[test]
    fn numbers_keep_six_digits() {
        assert_eq!([1234567.8, 12.345678, 0.5, 100.0].map(rounded), ["1234568", "12.3457", "0.5", "100"]);
    }
}
