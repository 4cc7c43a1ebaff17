//! Finds the JDK and the libraries that Pig used to bring, and compiles Java into the user's cache folder.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};

use crate::builtins::{self, Builtin};
use crate::diagnostic::Diagnostic;

/// Our subset of the Pig and Hadoop API, and the workers' code.
static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/external/java/sources");
/// Stand-ins for the few classes of other libraries that the sources name.
static STUBS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/external/java/stubs");

const SYSTEM_JARS: &str = "/usr/share/java";

/// A package's start, the jars that supply it, and their Debian package.
const LIBRARIES: &[(&str, &[&str], &str)] = &[
    ("org.joda.time", &["joda-time.jar"], "libjoda-time-java"),
    ("org.apache.commons.logging", &["commons-logging.jar"], "libcommons-logging-java"),
    ("com.google.common", &["guava.jar"], "libguava-java"),
    ("org.apache.commons.lang3", &["commons-lang3.jar"], "libcommons-lang3-java"),
    ("org.apache.commons.lang", &["commons-lang.jar"], "libcommons-lang-java"),
    ("org.apache.commons.codec", &["commons-codec.jar"], "libcommons-codec-java"),
    ("org.apache.commons.io", &["commons-io.jar"], "libcommons-io-java"),
    ("org.codehaus.jackson", &["jackson-core-asl.jar", "jackson-mapper-asl.jar"], "libjackson-json-java"),
    ("org.apache.log4j", &["log4j-1.2.jar"], "liblog4j1.2-java"),
    ("org.slf4j", &["slf4j-api.jar", "slf4j-simple.jar"], "libslf4j-java"),
];

/// A path within a source folder, and the file's content.
pub type Source = (PathBuf, Vec<u8>);

/// `java` or `javac`, from `JAVA_HOME` or else the `PATH`.
pub fn tool(name: &str) -> Result<PathBuf> {
    let home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let found =
        home.into_iter().chain(env::split_paths(&path)).find_map(|folder| folder.join(name).canonicalize().ok());
    let missing = || Diagnostic::unplaced(format!("Java functions need `{name}`, which is not installed"));
    Ok(found.ok_or_else(|| missing().with_hint("install a JDK, such as default-jdk-headless, or set JAVA_HOME"))?)
}

pub fn system_libraries() -> impl Iterator<Item = PathBuf> {
    LIBRARIES
        .iter()
        .flat_map(|(_, jars, _)| *jars)
        .map(|jar| Path::new(SYSTEM_JARS).join(jar))
        .filter(|jar| jar.exists())
}

/// What to do about a class or member that Java could not link.
pub fn advice_for(missing: &str) -> String {
    match LIBRARIES.iter().find(|(package, ..)| missing.starts_with(package)) {
        Some((_, jars, debian)) => {
            format!("it needs {}: REGISTER that, add it to PIG_CLASSPATH, or install {debian}", jars.join(" and "))
        }
        None if ["org.apache.pig.", "org.apache.hadoop."].iter().any(|package| missing.contains(package)) => {
            "snout's subset of the Pig and Hadoop API lacks this; docs/udfs.md lists what it has".into()
        }
        None => format!("REGISTER the jar that holds {missing}"),
    }
}

/// Whether our own sources have a class of this full name.
pub fn has_source(class: &str) -> bool {
    SOURCES.contains(format!("{}.java", class.replace('.', "/")))
}

/// The folder with our classes.
pub fn api() -> Result<PathBuf> {
    let mut sources = files_in(&SOURCES);
    sources.extend(builtins::entries().flat_map(builtin_classes));
    compile(&sources, &files_in(&STUBS), &[], &["-source", "8", "-target", "8", "-nowarn"])
}

/// The folder with the classes of the sources, which is made only if the cache lacks it.
pub fn compile(sources: &[Source], stubs: &[Source], class_path: &[PathBuf], options: &[&str]) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (sources, class_path, tool("java")?).hash(&mut hasher);
    let cache = dirs::cache_dir().context("there is no cache folder to compile Java into")?.join("snout/java");
    let classes = cache.join(format!("{:016x}", hasher.finish()));
    if classes.exists() {
        return Ok(classes);
    }
    let scratch = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
    let scratch = scratch.with_context(|| format!("cannot compile Java into `{}`", cache.display()))?;
    let [made, source_folder, stub_folder] = ["classes", "sources", "stubs"].map(|name| scratch.path().join(name));
    write_all(sources, &source_folder)?;
    write_all(stubs, &stub_folder)?;
    write_all(&[], &made)?;
    let mut javac = Command::new(tool("javac")?);
    javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-encoding", "UTF-8", "-implicit:none", "-proc:none"]).args(options);
    javac.arg("-sourcepath").arg(stub_folder).arg("-cp").arg(joined(class_path)?).arg("-d").arg(&made);
    let output = javac.args(sources.iter().map(|(path, _)| path)).current_dir(source_folder).output()?;
    ensure!(output.status.success(), "javac says:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    match fs::rename(made, &classes) {
        // Another run may have been quicker.
        Err(error) if !classes.exists() => bail!(error),
        _ => Ok(classes),
    }
}

pub fn joined(class_path: &[PathBuf]) -> Result<OsString> {
    env::join_paths(class_path).context("Java cannot use a path with a colon in it")
}

fn write_all(sources: &[Source], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (path, content) in sources {
        fs::create_dir_all(folder.join(path).with_file_name(""))?;
        fs::write(folder.join(path), content)?;
    }
    Ok(())
}

fn files_in(folder: &Dir<'_>) -> Vec<Source> {
    let own = folder.files().map(|file| (file.path().into(), file.contents().into()));
    own.chain(folder.dirs().flat_map(files_in)).collect()
}

/// Classes that call back into snout, for Java code that calls or extends a built-in.
fn builtin_classes(entry: &Builtin) -> Vec<Source> {
    let declared = entry.signatures().next().and_then(|signature| java_type(signature.rsplit(' ').next()?));
    let class = |name: &str| {
        let result = result_in_name(name).or(declared).unwrap_or("Double");
        let source = format!(
            "package org.apache.pig.builtin;
            import org.apache.pig.data.*;
            public class {name} extends snout.Builtin<{result}> {{
                public {name}() {{ super(\"{name}\"); }}
                public {name}(String option) {{ super(\"{name}\", option); }}
                public {result} exec(Tuple input) throws java.io.IOException {{ return ({result}) call(input); }}
            }}"
        );
        (format!("org/apache/pig/builtin/{name}.java").into(), source.into_bytes())
    };
    entry.full_names().filter_map(|name| name.strip_prefix("org.apache.pig.builtin.").map(class)).collect()
}

/// The result of an overload such as `LongMax` or `IntSum`.
fn result_in_name(name: &str) -> Option<&'static str> {
    let (ty, function) = name.split_at(name.len().checked_sub(3)?);
    java_type(&match (ty, function) {
        ("BigInteger" | "BigDecimal", "Avg") => "bigdecimal".into(),
        (_, "Avg") | ("Float", "Sum") => "double".into(),
        ("Int", "Sum") => "long".into(),
        _ => ty.to_lowercase().replace("string", "chararray"),
    })
}

fn java_type(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "boolean" => "Boolean",
        "int" => "Integer",
        "long" => "Long",
        "float" => "Float",
        "double" => "Double",
        "biginteger" => "java.math.BigInteger",
        "bigdecimal" => "java.math.BigDecimal",
        "datetime" => "org.joda.time.DateTime",
        "chararray" => "String",
        "bytearray" => "DataByteArray",
        "tuple" => "Tuple",
        "bag" => "DataBag",
        "map" => "java.util.Map",
        _ => return None,
    })
}
