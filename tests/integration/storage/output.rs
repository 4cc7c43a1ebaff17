//! A STORE appears whole or not at all, and writes nothing that would not load back.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use super::*;
use crate::support::BINARY;

/// Starts a STORE into `out` that has written some rows, and waits for more on standard input.
fn start_store(scratch: &Scratch) -> Child {
    let arguments = ["-Dsnout.block=4KB", "-e", "a = LOAD '/dev/stdin'; STORE a INTO 'out';"];
    let mut child = scratch.command().args(arguments).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all("row\n".repeat(200_000).as_bytes()).unwrap();
    child
}

fn has_leftovers(scratch: &Scratch) -> bool {
    names_in(scratch, "").iter().any(|name| name.starts_with(".snout"))
}

#[test]
fn a_killed_store_shows_nothing_and_the_next_one_cleans_up() {
    for next in ["out", "other"] {
        let scratch = Scratch::new();
        let mut child = start_store(&scratch);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!scratch.path("out").exists() && has_leftovers(&scratch));
        scratch.write("in", "oak\n").script(&format!("a = LOAD 'in'; STORE a INTO '{next}';")).success();
        assert_eq!(scratch.stored(next), "oak\n");
        assert!(!has_leftovers(&scratch));
    }
}

#[test]
fn an_interrupted_store_leaves_nothing() {
    let scratch = Scratch::new();
    let child = start_store(&scratch);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert!(!child.wait_with_output().unwrap().status.success());
    assert!(!scratch.path("out").exists() && !has_leftovers(&scratch));
}

#[test]
fn of_two_stores_into_one_path_only_the_first_succeeds() {
    let scratch = Scratch::new();
    let first = start_store(&scratch);
    assert_mentions(
        scratch.write("in", "oak\n").script("a = LOAD 'in'; STORE a INTO 'out';").failure(),
        &["another STORE"],
    );
    assert!(first.wait_with_output().unwrap().status.success());
    assert_eq!(scratch.stored("out").len(), 800_000);
}

#[test]
fn a_folder_that_appears_during_a_store_is_not_replaced() {
    let scratch = Scratch::new();
    let child = start_store(&scratch);
    std::fs::create_dir(scratch.path("out")).unwrap();
    assert_mentions(&String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr), &["exists already"]);
    assert!(names_in(&scratch, "out").is_empty() && !has_leftovers(&scratch));
}

/// Runs the script under a `ulimit`.
fn limited(scratch: &Scratch, limit: &str, script: &str) -> Outcome {
    let line = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" -e \"$1\"");
    Outcome::of(Command::new("sh").args(["-c", &line, BINARY, script]).current_dir(scratch.path("")))
}

#[test]
fn a_write_that_fails_leaves_no_output_of_the_job() {
    for storer in ["PigStorage()", "MultiStorage('', '1')", "ParquetStorer()", "OrcStorage()", "AvroStorage()"] {
        let scratch = Scratch::new();
        scratch.write("in", (0..50_000u64).map(|n| format!("{}\tk\n", n.pow(3))).collect::<String>());
        let script = format!(
            "a = LOAD 'in' AS (n, k); b = LIMIT a 1; STORE b INTO 'small'; STORE a INTO 'new/out' USING {storer};"
        );
        assert_mentions(limited(&scratch, "-f 64", &script).failure(), &["cannot write `new/out`"]);
        assert_eq!(names_in(&scratch, ""), ["in"]);
    }
}

#[test]
fn overwriting_the_input_reads_it_first_and_keeps_it_on_failure() {
    let scratch = Scratch::new();
    scratch.write("data/part", "1\n2\n");
    let store = "STORE b INTO 'data' USING PigStorage(',', '-overwrite true');";
    scratch
        .script(&format!("a = LOAD 'data' AS (n:int); ASSERT a BY n < 2; b = FOREACH a GENERATE n; {store}"))
        .failure();
    assert_eq!(scratch.stored("data"), "1\n2\n");
    scratch.script(&format!("a = LOAD 'data' AS (n:int); b = FOREACH a GENERATE n * 10; {store}")).success();
    assert_eq!(scratch.stored("data"), "10\n20\n");
    assert!(!has_leftovers(&scratch));
    let outcome = scratch.script("a = LOAD 'data'; STORE a INTO '.' USING PigStorage(',', '-overwrite true');");
    assert_mentions(outcome.failure(), &["will not be overwritten"]);
}

#[test]
fn loaded_text_that_holds_the_delimiter_is_refused() {
    let store = |statements: &str| {
        let scratch = Scratch::new();
        let outcome = scratch
            .write("in", "1\toak, red\n")
            .script(&format!("{statements} STORE a INTO 'out' USING PigStorage(',');"));
        if outcome.code == Some(0) { scratch.stored("out") } else { outcome.stderr }
    };
    let load = "a = LOAD 'in' AS (n:int, tree:chararray);";
    assert_mentions(&store(load), &["`tree`", "CSVExcelStorage", "snout.bare_delimiters"]);
    assert_mentions(&store("a = LOAD 'in';"), &["`$1`"]);
    assert_eq!(store(&format!("SET snout.bare_delimiters true; {load}")), "1,oak, red\n");
    assert_eq!(store(&format!("{load} a = FOREACH a GENERATE tree;")), "oak, red\n");
    assert_eq!(
        store(&format!("{load} a = FOREACH a GENERATE n, CONCAT(tree, '!'), TOTUPLE(n, n);")),
        "1,oak, red!,(1,1)\n"
    );
}

#[test]
fn csv_quotes_line_breaks_and_writes_maps_as_they_load() {
    let scratch = Scratch::new();
    let script =
        "a = LOAD 'in' AS (m:map[]); b = FOREACH a GENERATE 'x\\ny', m; STORE b INTO 'out' USING CSVExcelStorage();";
    scratch.write("in", "[k#v]\n").script(script).success();
    assert_eq!(scratch.stored("out"), "\"x\ny\",[k#v]\n");
}

#[test]
fn a_value_too_wide_for_its_column_is_named() {
    let script = "a = LOAD 'in' AS (tree:chararray); STORE a INTO 'out' USING FixedWidthStorer('1-4');";
    assert_mentions(Scratch::new().write("in", "añil\nlarch\n").script(script).failure(), &["`tree` is `larch`"]);
}

#[test]
fn no_key_of_multi_storage_hides_or_leaves_its_folder() {
    let long = "k".repeat(400);
    let keys =
        ["..", ".", "_x", "../x", "/", "\"\"", "10:30", "a/b", "a-b", "a/b", &format!("{long}1"), &format!("{long}2")];
    let scratch = Scratch::new();
    scratch.write("in", keys.iter().zip(0..).map(|(key, n)| format!("{key},{n}\n")).collect::<String>());
    let script = "a = LOAD 'in' USING CSVExcelStorage(); STORE a INTO 'new/out' USING MultiStorage('new/out', '0');
                  b = LOAD 'new/out'; c = FOREACH (GROUP b ALL) GENERATE COUNT_STAR(b); DUMP c;";
    assert_eq!(scratch.script(script).success(), "(12)\n");
    assert_eq!(names_in(&scratch, "new"), ["out"]);
    assert_eq!(names_in(&scratch, "new/out").len(), 10 + 1);
    assert_eq!(scratch.stored("new/out/a-b"), "a/b\t7\na-b\t8\na/b\t9\n");
    assert_eq!(scratch.stored("new/out/10:30"), "10:30\t6\n");
}

#[test]
fn multi_storage_takes_more_keys_than_files_may_be_open() {
    let scratch = Scratch::new();
    scratch.write("in", (0..4000).map(|n| format!("{}\t{n}\n", n % 2000)).collect::<String>());
    limited(&scratch, "-n 64", "a = LOAD 'in'; STORE a INTO 'out' USING MultiStorage('out', '0');").success();
    assert_eq!(names_in(&scratch, "out").len(), 2000 + 1);
    assert_eq!(scratch.stored("out/1999"), "1999\t1999\n1999\t3999\n");
}
