//! Pig properties, from SET, `-D` and `-P`, and the working folder. Ours are named `snout.*`.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::types::Zone;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub properties: BTreeMap<String, String>,
    /// Where relative paths start. `cd` changes it; the process's own folder never changes.
    pub working_folder: PathBuf,
}

impl Settings {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.properties.insert(name.into(), value.into());
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| text.to_lowercase().parse().ok())
    }

    pub fn count(&self, name: &str) -> Result<Option<usize>> {
        self.parsed(name, "a whole number above 0", |text| text.parse().ok().map(NonZero::get))
    }

    /// A number of bytes, such as `300MB`.
    pub fn size(&self, name: &str) -> Result<Option<usize>> {
        self.parsed(name, "a size such as 512MB or 2GB", parse_size)
    }

    pub fn zone(&self) -> Result<Zone> {
        let zone = self.parsed("pig.datetime.default.tz", "an offset such as +05:30 or a zone's name", Zone::parse)?;
        Ok(zone.unwrap_or_else(Zone::host))
    }

    pub fn threads(&self) -> Result<usize> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok(self.count("snout.threads")?.unwrap_or_else(cores))
    }

    fn parsed<T>(&self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let parse =
            |text: &str| parse(text.trim()).with_context(|| format!("`{name}` must be {expected}, not `{text}`"));
        self.get(name).map(parse).transpose()
    }
}

fn parse_size(text: &str) -> Option<usize> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_uppercase().trim_end_matches('B').trim_end_matches('I') {
        "" => 0,
        "K" => 10,
        "M" => 20,
        "G" => 30,
        "T" => 40,
        _ => return None,
    };
    let bytes = number.trim().parse::<f64>().ok()? * (1u64 << shift) as f64;
    (bytes >= 1.0).then_some(bytes as usize)
}
