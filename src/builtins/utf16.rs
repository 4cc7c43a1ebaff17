//! Positions in text, which Pig counts in UTF-16 units as Java does.

#[inline]
pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// The byte at which a position lies. One in the middle of a character moves to its end.
/// `None` if the text is too short.
#[inline]
pub(super) fn offset(text: &str, position: usize) -> Option<usize> {
    if text.as_bytes().get(..position)?.is_ascii() {
        return Some(position);
    }
    let mut units = 0;
    for (at, character) in text.char_indices() {
        if units >= position {
            return Some(at);
        }
        units += character.len_utf16();
    }
    (units >= position).then_some(text.len())
}
