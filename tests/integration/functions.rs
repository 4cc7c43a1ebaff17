//! The reference of functions: its examples hold, and `docs/functions.md` is up to date.

use std::fmt::Write;
use std::fs;

use snout::builtins::{Builtin, GROUPS, entries};

use crate::support::{Scratch, project};

const INTRODUCTION: &str = "\
# Functions

Every function of Apache Pig and these of piggybank are built in. `help NAME` shows an entry at the prompt.
[udfs.md](udfs.md) covers your own functions and the InvokeFor functions.

- Names are case-sensitive. A built-in also answers to `org.apache.pig.builtin.NAME`. A piggybank function answers
  to its short name, and to the name shown under it after `org.apache.pig.piggybank.evaluation.`; it needs no jar.
- A null argument gives null, unless the entry says otherwise.
- A bytearray is cast to the parameter's type, and an int, long or float is widened to fit.
- `[x]` may be left out, and `x...` may be repeated.
- Lengths and positions count UTF-16 units, as in Java, so an emoji takes two.
- Regular expressions are Java's, and date patterns are Joda-Time's. A script doubles their backslashes.

This page is made from the entries in `src/builtins/` by `UPDATE_DOCS=1 cargo test functions`.
";

fn describe(entry: &Builtin, page: &mut String) -> std::fmt::Result {
    let signatures: Vec<String> = entry.signatures().collect();
    writeln!(page, "\n### {}\n\n{}\n\n```pig\n{}\n", entry.name(), entry.doc, signatures.join("\n"))?;
    entry.examples.iter().try_for_each(|(example, result)| writeln!(page, "{example}  -- {result}"))?;
    writeln!(page, "```")?;
    for (label, package) in [("Also", "org.apache.pig.builtin."), ("Piggybank", "org.apache.pig.piggybank.evaluation.")]
    {
        let others = entry.full_names().filter(|name| *name != format!("org.apache.pig.builtin.{}", entry.name()));
        let names: Vec<String> = others.filter_map(|name| Some(format!("`{}`", name.strip_prefix(package)?))).collect();
        if !names.is_empty() {
            writeln!(page, "\n{label}: {}.", names.join(", "))?;
        }
    }
    Ok(())
}

#[test]
fn the_reference_is_up_to_date() {
    let mut page = INTRODUCTION.to_owned();
    for (heading, entries) in GROUPS {
        writeln!(page, "\n## {heading}").unwrap();
        entries.iter().for_each(|entry| describe(entry, &mut page).unwrap());
    }
    let path = project("docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test functions`");
}

#[test]
fn every_example_gives_its_result() {
    let examples: Vec<_> = entries().flat_map(Builtin::split_examples).collect();
    let mut script = "one = LOAD 'one';\n".to_owned();
    for (definitions, expression, _) in &examples {
        writeln!(script, "{definitions}r = FOREACH one GENERATE {expression}; DUMP r;").unwrap();
    }
    let outcome = Scratch::new().write("one", "x\n").script(&script);
    assert_eq!(outcome.success().lines().count(), examples.len());
    let results = examples.iter().zip(outcome.stdout.lines());
    let wrong: Vec<_> = results.filter(|((_, _, expected), line)| *line != format!("({expected})")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_null_from_a_function_is_counted() {
    let script = "a = LOAD 'in' AS (s:chararray); b = FOREACH a GENERATE SUBSTRING(s, 4, 6); DUMP b;";
    let outcome = Scratch::new().write("in", "planet\nsun\n").script(script);
    assert_eq!(outcome.success(), "(et)\n()\n");
    assert!(outcome.stderr.contains("SUBSTRING gave null") && outcome.stderr.contains("sun"), "{}", outcome.stderr);
}

#[test]
fn a_misfit_call_shows_the_signature() {
    let outcome = Scratch::new().script("a = LOAD 'in' AS (n:int); b = FOREACH a GENERATE AVG(n);");
    assert!(outcome.failure().contains("AVG(rows:bag)") && outcome.stderr.contains("GROUP"), "{}", outcome.stderr);
}

#[test]
fn pieces_are_the_same_with_and_without_their_tuple() {
    let scratch = Scratch::new();
    scratch.write("in", "7,12L,a piece that is not short\nx\n\n").write(
        "script.pig",
        "a = LOAD 'in' AS (s:chararray); b = FOREACH a GENERATE STRSPLIT(s, ',') AS t, FLATTEN(STRSPLIT(s, ',')) AS (n:int, l:long, text);
         c = FOREACH b GENERATE n, l, text, t.$2, SIZE(t); DUMP c;",
    );
    for setting in ["-Dsnout.rewrite=true", "-Dsnout.rewrite=false"] {
        let expected = "(7,,a piece that is not short,a piece that is not short,3)\n(,,,,1)\n(,,,,)\n";
        assert_eq!(scratch.run(&[setting, "script.pig"]).success(), expected);
    }
}
