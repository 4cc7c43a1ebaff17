//! `docs/storage.md` lists the registry's formats.

use std::fmt::Write;

use snout::storage::FORMATS;

use crate::support::{Scratch, project};

const HEADING: &str = "## Formats\n";

fn formats() -> String {
    let mut text = String::from(HEADING);
    for format in FORMATS {
        let role = match (format.loads(), format.stores()) {
            (true, true) => "Loads and stores",
            (true, false) => "Loads",
            (false, _) => "Stores",
        };
        let package = format.packages.first().map(|package| format!(" Package `{package}`.")).unwrap_or_default();
        let (name, arguments, doc, example) = (format.name, format.arguments, format.doc, format.example);
        write!(text, "\n### {name}({arguments})\n\n{role}.{package}\n\n{doc}\n\n```pig\n{example}\n```\n").unwrap();
    }
    text
}

/// `UPDATE_DOCS=1` rewrites the list.
#[test]
fn the_manual_lists_every_format() {
    let path = project("docs/storage.md");
    let manual = std::fs::read_to_string(&path).unwrap();
    let expected = manual.split(HEADING).next().unwrap().to_owned() + &formats();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(manual == expected, "docs/storage.md is out of date; run this test with UPDATE_DOCS=1");
    }
}

#[test]
fn every_example_passes_the_checker() {
    let scratch = Scratch::new();
    let relations = ["events", "staff", "visits", "birds", "sales"]
        .map(|alias| format!("{alias} = LOAD 'in' AS (a:int, b, c);"))
        .concat();
    let files = ["birds.avro", "sales.parquet", "sales.orc", "sales.csv"]
        .map(|file| format!("STORE sales INTO '{file}' USING AutoStorage();"));
    scratch.write("in", "1\t2\t3\n").script(&(relations.clone() + &files.concat())).success();
    for format in FORMATS {
        scratch.run(&["-c", "-e", &format!("{relations} {}", format.example)]).success();
    }
}
