//! JSON: Pig's JsonLoader and JsonStorage, and elephant-bird's JsonLoader.

mod convert;
mod objects;
mod print;
mod scanner;
mod text;

use std::io::Read;
use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::{Arguments, needed_schema, stored_schema};
use crate::column::Tasks;
use crate::runtime::Context;
use crate::storage::input::TextEncoding;
use crate::storage::output::Output;
use crate::storage::text::{Delimiter, scan as scan_text};
use crate::storage::{Loader, Location, Scan, Storer, Target, Writer};
use crate::syntax::parse_schema;
use crate::types::{Field, Schema, Type};
pub use objects::Matching;
pub use print::JsonPrinter;
pub use scanner::{Stops, key_text};
pub use text::{JsonText, Layout};

/// How much of the input shows which of a schema's names are keys.
const SAMPLE: u64 = 64 << 10;

pub enum JsonLoader {
    /// With the schema of the argument, or else the stored one.
    Pig(Option<Schema>),
    ElephantBird {
        nested: bool,
    },
}

impl JsonLoader {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [schema] = arguments.or([""])?;
        Ok(Self::Pig((!schema.trim().is_empty()).then(|| parse_schema(schema)).transpose()?))
    }

    pub fn elephant_bird(arguments: Arguments<'_>) -> Result<Self> {
        match arguments.or([""])?[0].trim().trim_start_matches('-') {
            "" | "nestedLoad=false" => Ok(Self::ElephantBird { nested: false }),
            "nestedLoad" | "nestedLoad=true" => Ok(Self::ElephantBird { nested: true }),
            other => bail!("the only option is -nestedLoad, not `{other}`"),
        }
    }
}

impl Loader for JsonLoader {
    fn schema(&self, location: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        match self {
            Self::Pig(Some(schema)) => Ok(Some(schema.clone())),
            Self::Pig(None) => stored_schema::read(location),
            Self::ElephantBird { .. } => Ok(Some(vec![Field::unnamed(Type::map(Type::Bytearray))].into())),
        }
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        let Some(schema) = self.schema(&scan.location, context)?.or(scan.schema.clone().filter(|_| scan.declared))
        else {
            bail!("JsonLoader needs a schema, as in JsonLoader('id:int, name:chararray'); AutoStorage() works one out");
        };
        let layout = match self {
            Self::Pig(_) => Layout::Lines,
            Self::ElephantBird { nested } => Layout::Maps {
                nested: *nested || context.settings.flag("elephantbird.jsonloader.nestedLoad")? == Some(true),
            },
        };
        let matching = Matching::NameOrPosition(first_keys(&scan, context)?);
        scan_text(JsonText { schema, matching, layout }, scan, context)
    }
}

/// The keys, at any depth, in the first lines of the input.
fn first_keys(scan: &Scan, context: &Context) -> Result<HashSet<Vec<u8>>> {
    let (encoding, mut text) = (TextEncoding::of(&context.settings)?, Vec::new());
    for file in scan.files.iter().filter(|file| file.stamp.is_some()).take(16) {
        // The scan itself reports a file that cannot be read.
        let room = SAMPLE.saturating_sub(text.len() as u64);
        let _ = file.text(encoding).map(|stream| stream.take(room).read_to_end(&mut text));
    }
    let pieces = || text.split(|byte| *byte == b'"');
    let keys = pieces().zip(pieces().skip(1)).filter(|(_, next)| next.trim_ascii_start().starts_with(b":"));
    Ok(keys.map(|(key, _)| key).collect::<HashSet<_>>().into_iter().map(Vec::from).collect())
}

pub struct JsonStorage;

impl JsonStorage {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        arguments.or([]).map(|[]| Self)
    }
}

impl Storer for JsonStorage {
    fn create(&self, target: Target, context: &Arc<Context>) -> Result<Box<dyn Writer>> {
        let printer = JsonPrinter::new(needed_schema(&target, "JsonStorage")?, true);
        let output = Output::text_folder(&target, false, context)?;
        stored_schema::write(&output.staging, &target, Delimiter::TAB)?;
        output.writer(b"", Box::new(move |rows, out| printer.print(rows, b"", b"\n", out)))
    }
}
