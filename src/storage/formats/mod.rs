//! The loaders and storers.

pub mod csv;
pub mod pig_storage;
mod plain_text;
mod stored_schema;

use anyhow::{Result, bail, ensure};

/// What stands between the brackets after a format's name.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [String]);

impl<'a> Arguments<'a> {
    /// Each argument, or else its default.
    pub fn or<const N: usize>(self, defaults: [&'a str; N]) -> Result<[&'a str; N]> {
        let plural = if N == 1 { "" } else { "s" };
        ensure!(self.0.len() <= N, "it takes at most {N} argument{plural}, not {}", self.0.len());
        Ok(std::array::from_fn(|index| self.0.get(index).map_or(defaults[index], String::as_str)))
    }
}

/// The meaning of an argument that must be one of a few words, in any case.
fn choice<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim())) {
        Some((_, meaning)) => Ok(*meaning),
        None => {
            let names: Vec<String> = choices.iter().map(|(name, _)| format!("'{name}'")).collect();
            bail!("expected {} but found `{word}`", names.join(" or "))
        }
    }
}
