//! Java's replacement text: `$1`, `${name}`, and a backslash before any character.

use anyhow::{Context, Result};

use super::{Groups, Pattern};

impl Pattern {
    /// Appends the text with every match replaced.
    pub fn replace_all(&self, text: &str, replacement: &str, groups: &mut Groups, out: &mut Vec<u8>) -> Result<()> {
        let is_plain = !replacement.bytes().any(|byte| matches!(byte, b'$' | b'\\'));
        let rest = match self.separator().filter(|_| is_plain) {
            Some(separator) => separator.split(text, |piece| {
                out.extend_from_slice(piece.as_bytes());
                out.extend_from_slice(replacement.as_bytes());
                true
            }),
            None => self.each_match(text, groups, |before, groups| {
                out.extend_from_slice(before.as_bytes());
                self.expand(replacement, text, groups, out)
                    .with_context(|| format!("cannot replace with `{replacement}`"))?;
                Ok(true)
            })?,
        };
        out.extend_from_slice(rest.as_bytes());
        Ok(())
    }

    fn expand(&self, replacement: &str, text: &str, groups: &Groups, out: &mut Vec<u8>) -> Result<()> {
        let mut rest = replacement.as_bytes();
        while let Some(&byte) = rest.split_off_first() {
            match byte {
                b'\\' => out.push(*rest.split_off_first().context("it ends in a backslash")?),
                b'$' => {
                    let group =
                        self.reference(&mut rest).context("a `$` names no group (write `\\\\$` for a dollar)")?;
                    out.extend_from_slice(groups.get(text, group).unwrap_or_default().as_bytes());
                }
                _ => out.push(byte),
            }
        }
        Ok(())
    }

    /// Reads what follows a `$`. It takes as many digits as still name a group.
    fn reference(&self, rest: &mut &[u8]) -> Option<usize> {
        if rest.first() == Some(&b'{') {
            let braced = rest.split_off(..=rest.iter().position(|byte| *byte == b'}')?)?;
            let name = &braced[1..braced.len() - 1];
            return Some(self.names.iter().position(|group| !name.is_empty() && group.as_bytes() == name)? + 1);
        }
        let mut group = None;
        while let Some(digit @ b'0'..=b'9') = rest.first()
            && let longer = group.unwrap_or(0) * 10 + usize::from(digit - b'0')
            && longer <= self.group_count()
        {
            (group, *rest) = (Some(longer), &rest[1..]);
        }
        group
    }
}
