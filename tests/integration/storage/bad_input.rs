//! Input that Apache Pig loses or garbles is read right, or is named.

use std::io::Read;
use std::process::Stdio;

use super::*;

#[test]
fn a_quote_that_is_never_closed_is_named_with_its_line() {
    let using = format!("USING {CSV_MULTILINE}");
    for text in ["1,a\n2,\"open\n3,c\n", "1,a\n2,\"open\n3,\"c, d\"\n4,e\n"] {
        assert_mentions(load("in.csv", text, &using).failure(), &["`in.csv`, line 2", "never closed"]);
    }
}

#[test]
fn a_line_break_in_quotes_names_the_option_that_allows_it() {
    let outcome = load("in.csv", "1,a\r\n2,\"b\r\nc\"\r\n", "USING CSVExcelStorage()");
    assert_mentions(outcome.failure(), &["`in.csv`, line 2", "YES_MULTILINE"]);
}

#[test]
fn a_quote_inside_a_field_is_text() {
    let text = "12\" pipe,3\n5\" nail, \"a,b\"\n\"say \"hi\" now\",4\n";
    let outcome = load("in.csv", text, &format!("USING {CSV_MULTILINE} AS (a, b)"));
    assert_eq!(outcome.success(), "(12\" pipe,3)\n(5\" nail, a,b)\n(say \"hi\" now,4)\n");
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_row_that_equals_the_header_is_kept() {
    let csv = "USING CSVExcelStorage(',', 'NO_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER')";
    for clause in [csv, "USING FixedWidthLoader('1-', 'SKIP_HEADER')"] {
        assert_eq!(load("in", "word\noak\nword\n", clause).success(), "(oak)\n(word)\n");
    }
}

#[test]
fn latin1_is_refused_as_text_until_it_is_named() {
    let scratch = Scratch::new();
    scratch.write("in.tsv", b"oak\ncaf\xE9\n");
    let with = |setting: &str| scratch.script(&format!("{setting} a = LOAD 'in.tsv' AS (k:chararray); DUMP a;"));
    assert_mentions(with("").failure(), &["`in.tsv`, line 2", "snout.encoding"]);
    assert_eq!(with("SET snout.encoding 'latin1';").success(), "(oak)\n(café)\n");
    assert_eq!(with("SET snout.encoding 'lossy';").success(), "(oak)\n(caf\u{FFFD})\n");
    scratch.write("in.tsv", b"\xFF\x02\xE9\t1\n").script("a = LOAD 'in.tsv' AS (k, n); STORE a INTO 'out';").success();
    assert_eq!(std::fs::read(scratch.path("out/part-m-00000")).unwrap(), b"\xFF\x02\xE9\t1\n");
}

#[test]
fn utf16_is_read_by_its_byte_order_mark() {
    assert_eq!(load("in", utf16("7\tañil\r\n8\t木\r\n"), "AS (n:int, k:chararray)").success(), "(7,añil)\n(8,木)\n");
}

#[test]
fn a_delimiter_may_be_any_character() {
    assert_eq!(load("in", "é§§7\n", "USING PigStorage('§') AS (a:chararray, b, n:int)").success(), "(é,,7)\n");
    assert_eq!(load("in", b"a\xA77\n", "USING PigStorage('§') AS (a:chararray, n:int)").success(), "(a,7)\n");
}

#[test]
fn packed_data_is_recognised_without_its_extension() {
    for packed in [gzip(b"oak\n"), bzip2(b"oak\n"), zstd::encode_all(&b"oak\n"[..], 1).unwrap()] {
        assert_eq!(load("in.txt", packed, "").success(), "(oak)\n");
    }
    assert_mentions(load("in.txt", b"PK\x03\x04rest", "").failure(), &["`in.txt`", "zip"]);
    assert_mentions(load("in.gz", "oak\n", "").failure(), &["`in.gz`", "not gzip"]);
}

#[test]
fn an_archive_that_is_cut_short_is_refused() {
    for (name, packed) in [("in.gz", gzip(b"oak\nelm\n")), ("in.bz2", bzip2(b"oak\nelm\n"))] {
        for block in ["1MB", "8"] {
            let script = format!("SET snout.block '{block}'; a = LOAD '{name}'; STORE a INTO 'out';");
            let outcome = Scratch::new().write(name, &packed[..packed.len() - 8]).script(&script);
            assert_mentions(outcome.failure(), &[name, "cut short"]);
        }
    }
}

#[test]
fn json_keys_find_their_fields_in_any_order() {
    let text =
        "{\"c\":3,\"a\":1,\"b\":2}\n{\"a\":4,\"c\":6}\n{\"a\":7,\"x\":0,\"b\":8,\"c\":9}\n{\"a\":1,\"x\":0}\n{\"a\":\n";
    let outcome = load("in.json", text, "USING JsonLoader('a:int, b:int, c:int')");
    assert_eq!(outcome.success(), "(1,2,3)\n(4,,6)\n(7,8,9)\n(1,,)\n(,,)\n");
    assert_mentions(&outcome.stderr, &["not a JSON object", "`in.json`, line 5"]);
}

#[test]
fn elephant_bird_nests_only_when_asked() {
    let dump = |options: &str| {
        let script = format!(
            "a = LOAD 'in' USING com.twitter.elephantbird.pig.load.JsonLoader({options}) AS (json:map[]);
             b = FOREACH a GENERATE json#'id', json#'at', json#'tags'; DUMP b;"
        );
        Scratch::new().write("in", "{\"id\":7,\"at\":{\"city\":\"Oslo\"},\"tags\":[1,\"b\"]}\nbad\n").script(&script)
    };
    assert_eq!(dump("").success(), "(7,{\"city\":\"Oslo\"},[1,\"b\"])\n");
    assert_eq!(dump("'-nestedLoad'").success(), "(7,[city#Oslo],{(1),(b)})\n");
}

#[test]
fn an_xml_element_that_is_never_closed_is_named() {
    let outcome = load("in.xml", "<all>\n<row>a\nb</row>\n<row>c\n</all>\n", "USING XMLLoader('row')");
    assert_mentions(outcome.failure(), &["`in.xml`, line 4", "never closed"]);
}

#[test]
fn values_that_become_null_and_fields_that_are_dropped_are_counted() {
    let text = "1\t2021-02-28\nabc\t2021-02-30\n1,000\t\textra\n2147483648\t\t\n";
    let script = "SET snout.block 8; a = LOAD 'in.tsv' AS (n:int, day:datetime); DUMP a;";
    let outcome = Scratch::new().write("in.tsv", text).script(script);
    assert_eq!(outcome.success(), "(1,2021-02-28T00:00:00.000Z)\n(,)\n(,)\n(,)\n");
    let numbers = ["`n` is not an int, so it became null (3 times)", "`abc` in `in.tsv`, line 2", "`2021-02-30`"];
    assert_mentions(&outcome.stderr, &numbers);
    assert_mentions(&outcome.stderr, &["the rest were dropped (once)", "`in.tsv`, line 3"]);
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_named() {
    let scratch = Scratch::new();
    scratch.write("in.tsv", "a line of text\n".repeat(400_000));
    let arguments = ["-Dsnout.block=16KB", "-Dsnout.threads=1", "-e", "a = LOAD 'in.tsv'; DUMP a;"];
    let mut child = scratch.command().args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The run now waits for room in the pipe, long before the file's end.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    scratch.write("in.tsv", "");
    let output = child.wait_with_output().unwrap();
    assert!(!output.status.success());
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["`in.tsv`", "shrank"]);
}

#[test]
fn a_long_line_loads_and_one_past_the_limit_is_refused() {
    let scratch = Scratch::new();
    scratch.write("in", format!("a\n{}\nb", "x".repeat(3 << 20)));
    let script = "a = LOAD 'in' USING TextLoader; b = FOREACH a GENERATE SIZE($0); DUMP b;";
    assert_eq!(scratch.script(script).success(), format!("(1)\n({})\n(1)\n", 3 << 20));
    std::fs::File::create(scratch.path("in")).unwrap().set_len(300 << 20).unwrap();
    assert_mentions(scratch.script(script).failure(), &["`in`, line 1", "256 MB"]);
}

#[test]
fn deep_nesting_in_data_overflows_no_stack() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let json = format!("{{\"a\":{}}}\n", deep("[", "]"));
    for loader in
        ["JsonLoader('a:{(b)}')", "AutoStorage()", "com.twitter.elephantbird.pig.load.JsonLoader('-nestedLoad')"]
    {
        assert_eq!(load("in", &json, &format!("USING {loader}")).success().lines().count(), 1);
    }
    assert_eq!(load("in", deep("(", ")"), "AS (t:())").success().len(), 200_003);
    let rows = [&[1, 2, 3][..], &[110, 0, 0, 0, 1].repeat(100_000), &[1]].concat();
    assert_mentions(load("in", rows, "USING BinStorage()").failure(), &["nested deeper"]);
}
