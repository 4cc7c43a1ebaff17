//! What to say about a function that is not there. It is what stops most scripts written for a cluster.

use super::Session;
use crate::builtins;
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::storage::{self, FORMATS};
use crate::syntax::ast::{Statement, StatementKind};

const HOW_TO_SUPPLY: &str = "REGISTER its jar or its Java source, or DEFINE the name as a function that snout has";

/// Part of a class's name, what it belongs to, and the nearest thing that works.
const ELSEWHERE: &[(&str, &str, &str)] = &[
    ("HBaseStorage", "HBase", "export the table as text, Avro or Parquet, and LOAD that"),
    ("HCat", "HCatalog", "LOAD the table's files, with AutoStorage(), OrcStorage() or ParquetLoader()"),
    ("HiveUD", "Hive", "use a built-in, or REGISTER a function in Java or Python"),
    ("HiveColumnarLoader", "Hive", "export the table as ORC, and LOAD it with OrcStorage()"),
    ("Accumulo", "Accumulo", "export the table as text, Avro or Parquet, and LOAD that"),
    ("Cassandra", "Cassandra", "export the table as CSV, and LOAD it with AutoStorage()"),
    ("CqlStorage", "Cassandra", "export the table as CSV, and LOAD it with AutoStorage()"),
    (
        "Mongo",
        "MongoDB",
        "AutoStorage() reads what mongoexport writes, and JsonStorage() writes what mongoimport reads",
    ),
    ("EsStorage", "Elasticsearch", "JsonStorage() writes a JSON document a line"),
    ("DBStorage", "JDBC", "STORE a .csv file with AutoStorage(), and import that"),
    ("SequenceFile", "Hadoop's sequence files", "convert them with `hadoop fs -text`, and LOAD the text"),
    ("Trevni", "Trevni", "use AvroStorage() or ParquetStorer()"),
];

/// Other languages' names for what Pig has.
const SYNONYMS: &[(&str, &str)] = &[
    ("LENGTH", "SIZE(x)"),
    ("LEN", "SIZE(x)"),
    ("SUBSTR", "SUBSTRING(text, start, end)"),
    ("MEAN", "AVG(bag.field)"),
    ("COALESCE", "(x IS NULL ? y : x)"),
    ("NVL", "(x IS NULL ? y : x)"),
    ("IFNULL", "(x IS NULL ? y : x)"),
    ("IF", "(condition ? x : y)"),
    ("CAST", "(int)x"),
    ("NOW", "CurrentTime()"),
    ("YEAR", "GetYear(time)"),
    ("SPLIT", "STRSPLIT(text, pattern)"),
];

impl Session {
    /// `kind` is `function`, `loader` or `storer`.
    pub(super) fn missing(&self, kind: &str, name: &str, span: &Span) -> Diagnostic {
        let short = name.rsplit('.').next().unwrap_or(name);
        let error = Diagnostic::error(span, format!("no {kind} named `{name}`"));
        if let Some((_, system, instead)) = ELSEWHERE.iter().find(|(part, ..)| short.contains(part)) {
            return Diagnostic::error(span, format!("`{name}` needs {system}, which snout does not have"))
                .with_hint(*instead);
        }
        if let Some(format) = storage::format(name).filter(|_| kind != "function") {
            return error.with_hint(format!(
                "{} only {}",
                format.name,
                if format.loads() { "loads" } else { "stores" }
            ));
        }
        let known: Vec<String> = match kind {
            "function" => self.function_names(),
            _ => FORMATS
                .iter()
                .map(|format| format.name.into())
                .chain(self.definitions.functions.keys().cloned())
                .collect(),
        };
        let synonym = SYNONYMS.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        let jars = self.missing_jars();
        error.with_hint(
            match (synonym, closest(short, known.iter().map(String::as_str).filter(|known| *known != span.text()))) {
                (Some((_, instead)), _) => format!("Pig says {instead}"),
                (_, Some(meant)) if short == name => format!("did you mean `{meant}`?"),
                _ if !jars.is_empty() => {
                    format!("these REGISTERed jars are not there: {}\n{HOW_TO_SUPPLY}", jars.join(", "))
                }
                (_, Some(meant)) if meant == short => format!("{HOW_TO_SUPPLY}, such as its own `{meant}`"),
                _ => HOW_TO_SUPPLY.into(),
            },
        )
    }

    /// Every function that can be called by a short name.
    pub fn function_names(&self) -> Vec<String> {
        let built_in = builtins::entries().flat_map(|entry| entry.short_names()).map(String::from);
        built_in.chain(self.definitions.functions.keys().cloned()).chain(self.external_names()).collect()
    }

    /// If the first of the statements failed for want of a function, adds all that the others lack.
    pub(super) fn with_all_missing(&mut self, error: anyhow::Error, statements: &[Statement]) -> anyhow::Error {
        let Some(diagnostic) = error.downcast_ref::<Diagnostic>() else { return error };
        let (defined, mut missing) = (self.definitions.clone(), Vec::<String>::new());
        for (index, statement) in statements.iter().enumerate() {
            match &statement.value {
                StatementKind::DefineFunction { alias, spec } => {
                    self.definitions.functions.insert(alias.value.clone(), spec.clone());
                }
                // What these bring is not known without running them.
                StatementKind::Import(_) => break,
                StatementKind::Register { path, .. }
                    if self.location(&path.value).and_then(|jar| jar.matches()).is_ok() =>
                {
                    break;
                }
                other => {
                    for name in other.functions() {
                        let name = self.definitions.functions.get(name).map_or(name, |spec| &spec.name);
                        if !missing.iter().any(|listed| listed == name) && !self.knows(name) {
                            missing.push(name.into());
                        }
                    }
                }
            }
            if index == 0 && !missing.iter().any(|name| diagnostic.message.contains(&format!("`{name}`"))) {
                missing.clear();
                break;
            }
        }
        self.definitions = defined;
        if missing.len() < 2 {
            return error;
        }
        let all = format!("the script needs {} that are missing:\n  {}", missing.len(), missing.join("\n  "));
        diagnostic
            .clone()
            .with_hint(diagnostic.hint.as_ref().map_or(all.clone(), |hint| format!("{hint}\n{all}")))
            .into()
    }
}
