//! Loaders and storers, through the real binary.

mod auto;
mod bad_input;
mod damaged;
mod manual;
mod output;
mod round_trip;
mod typed;

use crate::support::{Outcome, Scratch};

const CSV_MULTILINE: &str = "CSVExcelStorage(',', 'YES_MULTILINE')";

/// Dumps a file of that name and content. `clause` is what follows its name in the LOAD.
fn load(name: &str, content: impl AsRef<[u8]>, clause: &str) -> Outcome {
    Scratch::new().write(name, content).script(&format!("a = LOAD '{name}' {clause}; DUMP a;"))
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected `{part}` in:\n{text}");
    }
}

fn gzip(text: &[u8]) -> Vec<u8> {
    read_all(flate2::read::GzEncoder::new(text, Default::default()))
}

fn bzip2(text: &[u8]) -> Vec<u8> {
    read_all(bzip2::read::BzEncoder::new(text, Default::default()))
}

fn read_all(mut stream: impl std::io::Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    bytes
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// All names in a folder, hidden ones too.
fn names_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
