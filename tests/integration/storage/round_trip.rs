//! Every storer's output loads back equal, however the files are cut into blocks.

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

const FLAT: &str = "i:int, l:long, f:float, d:double, b:boolean, t:datetime, big:biginteger, exact:bigdecimal, s:chararray, raw:bytearray";
const NESTED: &str = "pair:(n:int, x:chararray), items:{(k:chararray, v:double)}, tags:map[int]";

/// What a format can hold.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Text {
    /// No delimiter, line end or edge blank, and not empty.
    Plain,
    /// Anything but a carriage return, an edge blank or nothing.
    Quoted,
    Any,
}

fn text(random: &mut Rng, kind: Text) -> String {
    let alphabet: Vec<char> = match kind {
        Text::Plain => "abc éñ木😀\"\\'".chars().collect(),
        Text::Quoted => "abc é木\"\"\\,;\t\n='".chars().collect(),
        Text::Any => "abc é😀\"\\,\t\n\r\0(#]".chars().collect(),
    };
    let length = random.usize(..[4, 14, 40, 90][random.clone().usize(..4)]);
    let inside: String = (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
    if kind == Text::Any { inside } else { format!("{}{}z", ["a", "\"", "="][random.usize(..3)], inside) }
}

fn rows(random: &mut Rng, kind: Text) -> String {
    let mut row = || {
        let (whole, word) = (random.i64(..) >> random.u32(..64), format!("w{}", random.u8(..)));
        let items = (0..random.usize(..3)).map(|n| json!({"k": word, "v": n as f64 / 3.0}));
        let mut row = json!({
            "i": whole as i32, "l": whole, "f": random.f32() * 1e3, "d": whole as f64 / 10f64.powi(random.i32(..20).max(0)),
            "b": random.bool(), "t": format!("{}-03-09T14:05:07.250Z", random.u16(1970..2200)),
            "big": format!("{whole}000000000000"), "exact": format!("{}.50", whole / 7),
            "s": text(random, kind), "raw": text(random, kind),
            "pair": {"n": random.i8(..), "x": word}, "items": items.collect::<Value>(), "tags": {word.clone(): 1, "other": null},
        });
        // CSV has no null text.
        let nullable = row
            .as_object_mut()
            .unwrap()
            .iter_mut()
            .filter(|(key, _)| kind != Text::Quoted || !["s", "raw"].contains(&key.as_str()));
        nullable.filter(|_| random.u8(..8) == 0).for_each(|(_, value)| *value = Value::Null);
        format!("{row}\n")
    };
    (0..150).map(|_| row()).collect()
}

fn check(output: &str, storer: &str, loader: &str, kind: Text, is_nested: bool) {
    let schema = if is_nested { format!("{FLAT}, {NESTED}") } else { FLAT.into() };
    // AutoStorage finds no bytearrays in text.
    let schema = if output.contains("sv") || output.contains("json") {
        schema.replace("bytearray", "chararray")
    } else {
        schema
    };
    for (seed, block) in [(1, "1MB"), (2, "700"), (3, "13")] {
        let scratch = Scratch::new();
        scratch.write("in.json", rows(&mut Rng::with_seed(seed), kind));
        // BinStorage tells null from empty text, and keeps each value's bytes.
        let script = format!(
            "SET snout.block '{block}'; a = LOAD 'in.json' USING JsonLoader('{schema}'); STORE a INTO 'before' USING BinStorage();
             STORE a INTO '{output}' USING {storer}; b = LOAD '{output}' USING {loader} AS ({schema});
             STORE b INTO 'after' USING BinStorage();"
        );
        let outcome = scratch.script(&script);
        outcome.success();
        assert!(!outcome.stderr.contains("became null"), "{}", outcome.stderr);
        let [before, after] =
            ["before", "after"].map(|name| std::fs::read(scratch.path(name).join("part-m-00000")).unwrap());
        let same = before.iter().zip(&after).take_while(|(left, right)| left == right).count();
        let around =
            |bytes: &[u8]| bytes[same.saturating_sub(40)..bytes.len().min(same + 40)].escape_ascii().to_string();
        assert!(
            before.len() > 10_000 && before == after,
            "{storer}, seed {seed}:\n{}\n{}",
            around(&before),
            around(&after)
        );
    }
}

#[test]
fn pig_storage_plain_and_packed() {
    for output in ["out", "out.gz", "out.bz2", "out.zst"] {
        check(output, "PigStorage('|')", "PigStorage('|')", Text::Plain, true);
    }
    check("out", "PigStorage('→')", "PigStorage('→')", Text::Plain, true);
}

#[test]
fn csv_with_either_line_end() {
    for line_ends in ["UNIX", "WINDOWS"] {
        let csv = format!("CSVExcelStorage(',', 'YES_MULTILINE', '{line_ends}')");
        check("out", &csv, &csv, Text::Quoted, true);
    }
}

#[test]
fn fixed_width() {
    let columns = "'1-12, 13-34, 35-50, 51-80, 81-86, 87-112, 113-146, 147-170, 171-270, 271-'";
    check("out", &format!("FixedWidthStorer({columns})"), &format!("FixedWidthLoader({columns})"), Text::Plain, false);
}

#[test]
fn json_and_binary_formats() {
    check("out", "JsonStorage()", "JsonLoader()", Text::Any, true);
    check("out", "BinStorage()", "BinStorage()", Text::Any, true);
    check("out", "AvroStorage()", "AvroStorage()", Text::Any, true);
    check("out", "ParquetStorer()", "ParquetLoader()", Text::Any, true);
    check("out", "OrcStorage()", "OrcStorage()", Text::Any, false);
}

#[test]
fn auto_storage_in_each_format() {
    for (output, kind) in
        [("o.csv", Text::Quoted), ("o.tsv.gz", Text::Plain), ("o.json", Text::Any), ("o.jsonl", Text::Any)]
    {
        check(output, "AutoStorage()", "AutoStorage()", kind, false);
    }
    for output in ["o.parquet", "o.avro", "o.orc"] {
        check(output, "AutoStorage()", "AutoStorage()", Text::Any, output != "o.orc");
    }
}

#[test]
fn multi_storage_keeps_each_keys_rows_in_order() {
    let lines: Vec<String> = (0..3000).map(|n| format!("k{}\t{n}\n", n * n % 7)).collect();
    let mut sorted = lines.clone();
    sorted.sort_by_key(|line| line[..2].to_owned());
    for compression in ["none", "gz"] {
        let scratch = Scratch::new();
        let script = format!(
            "SET snout.block 500; a = LOAD 'in'; STORE a INTO 'keys' USING MultiStorage('keys', '0', '{compression}');
             b = LOAD 'keys'; STORE b INTO 'out';"
        );
        scratch.write("in", lines.concat()).script(&script).success();
        assert_eq!(scratch.stored("out"), sorted.concat());
    }
}

#[test]
fn lines_of_every_ending_are_read_once_at_every_block_size() {
    let text = "\u{FEFF}a\tb\r\n\r\nc\rd\t\te\n\n\r<r>x\r\ny</r></r<r/>\tlast";
    let dumps = |block: usize| {
        let loads = ["PigStorage()", "TextLoader()", "XMLLoader('r')"]
            .map(|loader| format!("a = LOAD 'in' USING {loader}; DUMP a;"));
        Scratch::new()
            .write("in", text)
            .script(&format!("SET snout.block {block}; {}", loads.concat()))
            .success()
            .to_owned()
    };
    let whole = dumps(1000);
    assert!(
        whole.starts_with("(a,b)\n()\n(c)\n(d,,e)\n()\n()\n(<r>x)\n") && whole.ends_with("(<r>xy</r>)\n(<r/>)\n"),
        "{whole}"
    );
    (1..text.len()).for_each(|block| assert_eq!(dumps(block), whole, "blocks of {block}"));
}
