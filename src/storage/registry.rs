//! One entry per loader or storer. The checker, help, completion and `docs/storage.md` all read it.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::formats::Arguments;
use super::formats::auto::AutoStorage;
use super::formats::avro::AvroStorage;
use super::formats::bin_storage::BinStorage;
use super::formats::csv::{CsvExcelStorage, CsvLoader};
use super::formats::fixed_width::{FixedWidthLoader, FixedWidthStorer};
use super::formats::json::{JsonLoader, JsonStorage};
use super::formats::multi_storage::MultiStorage;
use super::formats::orc::OrcStorage;
use super::formats::parquet::{Parquet, ParquetStorer};
use super::formats::pig_storage::{PigStorage, TextLoader};
use super::formats::regex::RegexLoader;
use super::formats::xml::XmlLoader;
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

const LOGS: &str = "org.apache.pig.piggybank.storage.apachelog";
const PARQUET: &[&str] = &[BUILTIN, "org.apache.parquet.pig", "parquet.pig"];

pub static FORMATS: &[Format] = &[
    Format {
        name: "AutoStorage",
        packages: &[],
        arguments: "options",
        doc: "Works out the format (CSV and its kin, JSON, JSON Lines, Parquet, Avro or ORC), the header, the names \
              and the types. As a storer it writes one file, in the format of its extension. Options overrule the \
              guesses: `-delimiter ;`, `-header`, `-noheader`, `-dayfirst`, `-monthfirst`, `-decimalpoint`, \
              `-decimalcomma`, `-noquotes`, `-notrim`, and `-full`, which looks at every row of a large input.",
        example: "sales = LOAD 'sales.csv' USING AutoStorage();",
        load: from!(AutoStorage::new),
        store: from!(AutoStorage::new),
    },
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
    Format {
        name: "JsonLoader",
        packages: &[BUILTIN],
        arguments: "schema",
        doc: "One JSON object to a line. Keys fill the fields of their name; where the schema's names are not the \
              file's, they fill them by position. Objects load as tuples or maps, and arrays as bags. A line that \
              is not JSON is a row of nulls. Without an argument, the schema is the one that JsonStorage stored.",
        example: "events = LOAD 'events.json' USING JsonLoader('id:long, tags:{(tag:chararray)}');",
        load: from!(JsonLoader::new),
        store: None,
    },
    Format {
        name: "JsonStorage",
        packages: &[BUILTIN],
        arguments: "",
        doc: "One JSON object to a line, with the schema stored beside them.",
        example: "STORE events INTO 'out' USING JsonStorage();",
        load: None,
        store: from!(JsonStorage::new),
    },
    Format {
        name: "JsonLoader",
        packages: &["com.twitter.elephantbird.pig.load"],
        arguments: "options",
        doc: "Elephant-bird's loader, which needs its full name. Each line's object is one map, whose values are \
              text. With `-nestedLoad`, objects in it are maps and arrays are bags. Other lines are skipped.",
        example: "events = LOAD 'events.json' USING com.twitter.elephantbird.pig.load.JsonLoader('-nestedLoad');",
        load: from!(JsonLoader::elephant_bird),
        store: None,
    },
    Format {
        name: "FixedWidthLoader",
        packages: &[PIGGYBANK],
        arguments: "columns, header, schema",
        doc: "Fields at fixed places in a line. Columns count characters from 1 and include both ends; an end may \
              be left open. Values are trimmed, and a blank one is null. `SKIP_HEADER` drops each file's first line.",
        example: "staff = LOAD 'staff.txt' USING FixedWidthLoader('-4, 5-24, 25-', 'SKIP_HEADER', 'id:int, name, pay:double');",
        load: from!(FixedWidthLoader::new),
        store: None,
    },
    Format {
        name: "FixedWidthStorer",
        packages: &[PIGGYBANK],
        arguments: "columns, header",
        doc: "Fields at fixed places, aligned right. A float or double is rounded to fit, and any other value that \
              is too wide is an error. `WRITE_HEADER` writes the names.",
        example: "STORE staff INTO 'out' USING FixedWidthStorer('1-4, 6-25, 27-36', 'WRITE_HEADER');",
        load: None,
        store: from!(FixedWidthStorer::new),
    },
    Format {
        name: "MultiStorage",
        packages: &[PIGGYBANK],
        arguments: "folder, key positions, compression, delimiter, remove keys",
        doc: "PigStorage's text, in a folder for each value of the key. The first argument is ignored. Several \
              positions, as in `'0,2'`, give folders within folders. Compression is `none`, `gz`, `bz2` or `zst`.",
        example: "STORE staff INTO 'out' USING MultiStorage('out', '0');",
        load: None,
        store: from!(MultiStorage::new),
    },
    Format {
        name: "XMLLoader",
        packages: &[PIGGYBANK],
        arguments: "tag",
        doc: "Each outermost element of that name as one field, as it is written but without its line ends.",
        example: "books = LOAD 'books.xml' USING XMLLoader('book') AS (xml:chararray);",
        load: from!(XmlLoader::new),
        store: None,
    },
    Format {
        name: "MyRegExLoader",
        packages: &[PIGGYBANK],
        arguments: "pattern",
        doc: "A field for each group of the pattern's first match in a line. Lines without a match are skipped.",
        example: r"visits = LOAD 'app.log' USING MyRegExLoader('user=(\\w+) ms=(\\d+)') AS (user:chararray, ms:int);",
        load: from!(RegexLoader::new),
        store: None,
    },
    Format {
        name: "CommonLogLoader",
        packages: &[LOGS],
        arguments: "",
        doc: "Apache's common log format: host, identity, user, time, method, path, protocol, status and bytes.",
        example: "hits = LOAD 'access.log' USING CommonLogLoader();",
        load: from!(RegexLoader::common_log),
        store: None,
    },
    Format {
        name: "CombinedLogLoader",
        packages: &[LOGS],
        arguments: "",
        doc: "Apache's combined log format: the fields of the common one, then referrer and user agent.",
        example: "hits = LOAD 'access.log' USING CombinedLogLoader();",
        load: from!(RegexLoader::combined_log),
        store: None,
    },
    Format {
        name: "BinStorage",
        packages: &[BUILTIN],
        arguments: "converter",
        doc: "Pig's binary rows, which keep every value and its type but not the names. The argument is ignored.",
        example: "STORE visits INTO 'out' USING BinStorage();",
        load: from!(BinStorage::new),
        store: from!(BinStorage::new),
    },
    Format {
        name: "AvroStorage",
        packages: &[BUILTIN],
        arguments: "schema or record name, options",
        doc: "Avro files, with their schema or with the Avro schema of the argument. Options: `-schemafile PATH`, \
              `-examplefile PATH` and `-namespace NAME`. As in Pig, a timestamp loads as a long.",
        example: "birds = LOAD 'birds.avro' USING AvroStorage();",
        load: from!(|arguments| AvroStorage::new(arguments).map(AvroStorage::into_loader)),
        store: from!(AvroStorage::new),
    },
    Format {
        name: "AvroStorage",
        packages: &["org.apache.pig.piggybank.storage.avro"],
        arguments: "option, value, ...",
        doc: "Piggybank's AvroStorage, which needs its full name. It takes `schema`, `schema_file`, `schema_uri` or \
              `same` and a value, or one JSON object of them.",
        example: "STORE birds INTO 'out' USING org.apache.pig.piggybank.storage.avro.AvroStorage('same', 'birds.avro');",
        load: from!(|arguments| AvroStorage::piggybank(arguments).map(AvroStorage::into_loader)),
        store: from!(AvroStorage::piggybank),
    },
    Format {
        name: "ParquetLoader",
        packages: PARQUET,
        arguments: "schema",
        doc: "Parquet files. Only the columns in use are read, and a filter skips row groups by their statistics. \
              A schema as the argument picks columns by name.",
        example: "sales = LOAD 'sales.parquet' USING ParquetLoader();",
        load: from!(Parquet::loader),
        store: None,
    },
    Format {
        name: "ParquetStorer",
        packages: PARQUET,
        arguments: "",
        doc: "Parquet, packed as `parquet.compression` says: `snappy` by default, `gzip`, `zstd` or `uncompressed`.",
        example: "STORE sales INTO 'out' USING ParquetStorer();",
        load: None,
        store: from!(ParquetStorer::new),
    },
    Format {
        name: "OrcStorage",
        packages: &[BUILTIN],
        arguments: "options",
        doc: "ORC files. Only the columns in use are read. Tuples, bags and maps load, but cannot be stored. \
              `-c` takes `SNAPPY`, the default, `ZLIB`, `ZSTD` or `NONE`.",
        example: "sales = LOAD 'sales.orc' USING OrcStorage();",
        load: from!(OrcStorage::loader),
        store: from!(OrcStorage::new),
    },
];
