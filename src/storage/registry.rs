//! One entry per loader or storer. The checker, help, completion and `docs/storage.md` all read it.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::formats::Arguments;
use super::formats::csv::{CsvExcelStorage, CsvLoader};
use super::formats::pig_storage::{PigStorage, TextLoader};
use super::{Loader, Storer};
use crate::types::FunctionSpec;

type Make<T> = Option<fn(Arguments<'_>) -> Result<Arc<T>>>;

pub struct Format {
    pub name: &'static str,
    /// The Java packages that may stand before the name. The first is the usual one.
    pub packages: &'static [&'static str],
    /// The arguments, as they stand between the brackets.
    pub arguments: &'static str,
    pub doc: &'static str,
    /// One statement.
    pub example: &'static str,
    load: Make<dyn Loader>,
    store: Make<dyn Storer>,
}

impl Format {
    pub fn loads(&self) -> bool {
        self.load.is_some()
    }

    pub fn stores(&self) -> bool {
        self.store.is_some()
    }
}

/// The entry of that name, short or full.
pub fn format(name: &str) -> Option<&'static Format> {
    let (package, name) = name.rsplit_once('.').unwrap_or(("", name));
    FORMATS.iter().find(|format| format.name == name && (package.is_empty() || format.packages.contains(&package)))
}

/// The loader of that name, short or full. `None` if we have none.
pub fn loader(spec: &FunctionSpec) -> Result<Option<Arc<dyn Loader>>> {
    format(&spec.name).map(|format| make(format, format.load, spec, "can store but not load")).transpose()
}

pub fn storer(spec: &FunctionSpec) -> Result<Option<Arc<dyn Storer>>> {
    format(&spec.name).map(|format| make(format, format.store, spec, "can load but not store")).transpose()
}

fn make<T: ?Sized>(format: &Format, make: Make<T>, spec: &FunctionSpec, otherwise: &str) -> Result<Arc<T>> {
    let make = make.with_context(|| format!("{} {otherwise}", format.name))?;
    make(Arguments(&spec.arguments)).with_context(|| format!("in {}({})", format.name, format.arguments))
}

macro_rules! from {
    ($new:expr) => {
        Some(|arguments| Ok(Arc::new($new(arguments)?)))
    };
}

const BUILTIN: &str = "org.apache.pig.builtin";
const PIGGYBANK: &str = "org.apache.pig.piggybank.storage";

pub static FORMATS: &[Format] = &[
    Format {
        name: "PigStorage",
        packages: &[BUILTIN],
        arguments: "delimiter, options",
        doc: "Lines with one character between fields, a tab by default, and no quotes. It is what LOAD and STORE \
              use if nothing is named. An empty field is null. Options: `-schema` stores the schema beside the rows, \
              `-noschema` ignores a stored one, `-tagFile` and `-tagPath` add the file as a first field, and \
              `-overwrite true` replaces the output once the new one is whole.",
        example: "trees = LOAD 'trees.txt' USING PigStorage('|') AS (name:chararray, height:int);",
        load: from!(PigStorage::new),
        store: from!(PigStorage::new),
    },
    Format {
        name: "TextLoader",
        packages: &[BUILTIN],
        arguments: "",
        doc: "Each line as one field. A blank line is empty text.",
        example: "lines = LOAD 'poem.txt' USING TextLoader() AS (line:chararray);",
        load: from!(TextLoader::new),
        store: None,
    },
    Format {
        name: "CSVExcelStorage",
        packages: &[PIGGYBANK],
        arguments: "delimiter, multiline, line ends, header",
        doc: "CSV with quotes. `YES_MULTILINE` lets quoted fields hold line breaks. Line ends are written as `UNIX`, \
              `WINDOWS` or `NOCHANGE`. `SKIP_INPUT_HEADER` drops the first record of each file, and \
              `WRITE_OUTPUT_HEADER` writes the names. An empty field loads as empty text.",
        example: "orders = LOAD 'orders.csv' USING CSVExcelStorage(',', 'YES_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER');",
        load: from!(CsvExcelStorage::new),
        store: from!(CsvExcelStorage::new),
    },
    Format {
        name: "CSVLoader",
        packages: &[PIGGYBANK],
        arguments: "",
        doc: "CSV with commas and quotes, one record to a line.",
        example: "orders = LOAD 'orders.csv' USING CSVLoader() AS (id:int, note:chararray);",
        load: from!(CsvLoader::new),
        store: None,
    },
];
