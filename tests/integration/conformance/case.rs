//! Reads case files, whose format `tests/conformance/README.md` describes.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Scratch, project};

pub type Lines = Vec<String>;

#[derive(Default)]
pub struct Case {
    pub id: String,
    pub flags: Vec<String>,
    pub arguments: Vec<String>,
    pub mentions: Vec<String>,
    pub script: Lines,
    pub files: BTreeMap<String, Lines>,
    pub expected: Results,
}

#[derive(Debug, Default, PartialEq)]
pub struct Results {
    pub failed: bool,
    pub stdout: Lines,
    /// By folder.
    pub stored: BTreeMap<String, Lines>,
}

/// The cases of one folder of `tests/conformance/cases`.
pub fn read_area(area: &str) -> Vec<Case> {
    let folder = project("tests/conformance/cases").join(area);
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut cases = Vec::new();
    for file in files {
        let topic = format!("{area}/{}", file.file_stem().unwrap().to_string_lossy());
        let text = format!("\n{}", lines_of(&fs::read(file).unwrap()).join("\n"));
        cases.extend(text.split("\n@@@ ").skip(1).map(|case| parse(&topic, case)));
    }
    cases
}

fn parse(topic: &str, text: &str) -> Case {
    let mut lines = text.split('\n');
    let mut heading = lines.next().unwrap().split(' ').map(String::from);
    let mut case =
        Case { id: format!("{topic}/{}", heading.next().unwrap()), flags: heading.collect(), ..Case::default() };
    let mut ignored = Vec::new();
    let mut section = &mut case.script;
    for line in lines {
        match line.strip_prefix("@@ ").map(|header| header.split_once(' ').unwrap_or((header, ""))) {
            None => section.push(line.into()),
            Some(("args", words)) => case.arguments = shlex::split(words).unwrap(),
            Some(("mentions", text)) => case.mentions.push(text.into()),
            Some(("file", name)) => section = case.files.entry(name.into()).or_default(),
            Some(("stdout", _)) => section = &mut case.expected.stdout,
            Some(("stored", folder)) => section = case.expected.stored.entry(folder.into()).or_default(),
            Some((kind @ ("error" | "end"), _)) => {
                case.expected.failed |= kind == "error";
                section = &mut ignored;
            }
            Some(other) => panic!("{}: unknown section {other:?}", case.id),
        }
    }
    case
}

pub fn lines_of(bytes: &[u8]) -> Lines {
    String::from_utf8_lossy(bytes).replace('\r', "␍").split_terminator('\n').map(String::from).collect()
}

impl Case {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// A folder with the script, its files and the common data.
    pub fn lay_out(&self) -> Scratch {
        let scratch = Scratch::new();
        std::os::unix::fs::symlink(project("tests/conformance/data"), scratch.path("data")).unwrap();
        for (name, lines) in
            self.files.iter().map(|(name, lines)| (name.as_str(), lines)).chain([("script.pig", &self.script)])
        {
            scratch.write(name, lines.iter().map(|line| line.replace('␍', "\r") + "\n").collect::<String>());
        }
        scratch
    }
}
