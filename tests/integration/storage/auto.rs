//! AutoStorage reads files as people save them.

use super::*;

fn guess(name: &str, content: impl AsRef<[u8]>, options: &str) -> Outcome {
    Scratch::new()
        .write(name, content)
        .script(&format!("a = LOAD '{name}' USING AutoStorage({options}); DESCRIBE a; DUMP a;"))
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let clean = "Full name,zip,pay,day\n\"Ng, Zoë\",01234,1234.5,2024-01-31\nBob,99999,,2024-02-03\n";
    let expected = "a: {Full_name: chararray,zip: chararray,pay: double,day: datetime}\n\
                    (Ng, Zoë,01234,1234.5,2024-01-31T00:00:00.000Z)\n(Bob,99999,,2024-02-03T00:00:00.000Z)\n";
    let savings: [Vec<u8>; 11] = [
        clean.into(),
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        gzip(clean.as_bytes()),
        utf16("Full name\tzip\tpay\tday\r\nNg, Zoë\t01234\t\"1,234.50\"\t1/31/2024\r\nBob\t99999\tN/A\t2/3/2024\r\n"),
        "Full name;zip;pay;day\nNg, Zoë;01234;1.234,5;31.01.2024\nBob;99999;;03.02.2024".into(),
        format!("Staff,,,\n,,,\n{clean},,,\n\n").into(),
        format!("sep=,\n{}", clean.replace('\n', ",\n")).into(),
        format!("# exported today\n{}", clean.replace("Bob", "\n  \nBob")).into(),
        "Full name , zip, pay, day\n\"Ng, Zoë\", 01234, 1234.5, 31 Jan 2024\n Bob, 99999, , \"Feb 3, 2024\"\n".into(),
        "\"Full name\"|\"zip\"|\"pay\"|\"day\"\n\"Ng, Zoë\"|\"01234\"|\"1.2345e3\"|\"2024/01/31\"\n\"Bob\"|\"99999\"|\"\"|\"2024/02/03\"\n".into(),
    ];
    for saving in savings {
        assert_eq!(guess("in.csv", &saving, "").success(), expected, "{}", saving.escape_ascii());
    }
}

#[test]
fn every_way_of_saving_json_gives_the_same_rows() {
    let rows = [r#"{"id":1,"at":{"x y":1},"tags":["é"]}"#, r#"{"tags":[],"late":true,"at":{"x y":2.5},"id":2}"#];
    let pretty =
        serde_json::to_string_pretty(&rows.map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap())).unwrap();
    let expected =
        "a: {id: long,at: (x_y: double),tags: {(chararray)},late: boolean}\n(1,(1.0),{(é)},)\n(2,(2.5),{},true)\n";
    for saving in
        [rows.join("\r\n\r\n").into(), format!("[{}]", rows.join(",").replace('é', "\\u00e9")).into(), utf16(&pretty)]
    {
        assert_eq!(guess("in", saving, "").success(), expected);
    }
    assert_mentions(guess("in", format!("{}\n{{\"id\":", rows[0]), "").failure(), &["`in`, line 2"]);
}

#[test]
fn a_header_is_told_from_data() {
    assert_eq!(guess("in", "1\toak\n2\telm\n", "").success(), "a: {c0: long,c1: chararray}\n(1,oak)\n(2,elm)\n");
    assert_eq!(guess("in.csv", ",n,n\n0,1,2\n", "").success(), "a: {c0: long,n: long,n_2: long}\n(0,1,2)\n");
    assert_eq!(guess("in.log", "a line, of text\nand more\nand more\n", "").success().lines().count(), 4);
    let doubtful = guess("in.csv", "oak,red\nelm,grey\n", "");
    assert_mentions(&doubtful.stderr, &["-noheader"]);
    assert_eq!(guess("in.csv", "oak,red\nelm,grey\n", "'-noheader'").success().lines().count(), 3);
}

#[test]
fn what_is_ambiguous_names_its_option() {
    let dates = "n,day\n1,01/02/2024\n2,03/04/2024\n";
    let unsure = guess("in.csv", dates, "");
    assert_mentions(unsure.success(), &["day: chararray"]);
    assert_mentions(&unsure.stderr, &["-dayfirst", "`01/02/2024` in `in.csv`, line 2"]);
    assert_mentions(guess("in.csv", dates, "'-dayfirst'").success(), &["2024-02-01"]);
    assert_mentions(&guess("in.csv", "k;n\na;1.234\n", "").stderr, &["-decimalpoint"]);
    assert_mentions(guess("in.csv", "k;n\na;1.234\n", "'-decimalpoint'").success(), &["(a,1.234)"]);
    for legacy in [&b"n,k\n1,caf\xE9\n"[..], b"n,gr\xF6\xDFe\n1,2\n"] {
        assert_mentions(guess("in.csv", legacy, "").failure(), &["`in.csv`, line", "snout.encoding"]);
    }
}

#[test]
fn long_ids_stay_text() {
    assert_eq!(
        guess("in.csv", "id\n4111111111111111111\n7\n", "").success(),
        "a: {id: chararray}\n(4111111111111111111)\n(7)\n"
    );
}

#[test]
fn the_files_of_a_folder_are_matched_by_their_headers() {
    let scratch = Scratch::new();
    scratch.write("in/1.csv", "n,k\n1,oak\n").write("in/2.csv", "K;n;x\nelm;2;true\n").write("in/3.csv", "");
    assert_eq!(scratch.script("a = LOAD 'in' USING AutoStorage(); DUMP a;").success(), "(1,oak,)\n(2,elm,true)\n");
}

#[test]
fn a_late_value_that_does_not_fit_is_never_lost_in_silence() {
    let scratch = Scratch::new();
    // The sample takes sixteen places of a file this large, and none of them holds this row.
    let with_late_row = |value: &str, options: &str| {
        let row = format!("1,{}\n", "x".repeat(500));
        scratch.write("in.csv", format!("n,k\n{}{value},x\n{}", row.repeat(18_500), row.repeat(16_500)));
        scratch.script(&format!(
            "a = LOAD 'in.csv' USING AutoStorage({options}); b = FOREACH (GROUP a ALL) GENERATE MAX(a.n); DUMP b;"
        ))
    };
    assert_mentions(&with_late_row("many", "").stderr, &["`n` is not a long", "`many` in `in.csv`, line 18502"]);
    assert_mentions(with_late_row("2.5", "").failure(), &["line 18502", "-full"]);
    assert_eq!(with_late_row("2.5", "'-full'").success(), "(2.5)\n");
}

#[test]
fn a_spreadsheet_gets_one_file_with_a_header_and_no_live_formulas() {
    let scratch = Scratch::new();
    let stored = |text: &str, name: &str| {
        scratch
            .write("in", text)
            .script(&format!("a = LOAD 'in' AS (k:chararray, n:int); STORE a INTO '{name}' USING AutoStorage();"))
            .success();
        std::fs::read_to_string(scratch.path(name)).unwrap()
    };
    assert_eq!(stored("=1+1\t-2\n@a,b\t\n-5\t0\n", "a.csv"), "k,n\n'=1+1,-2\n\"'@a,b\",\n-5,0\n");
    assert_eq!(stored("é\t1\n", "b.csv"), "\u{FEFF}k,n\né,1\n");
    assert_eq!(stored("a\t1\nb\t\n", "c.json"), "[\n{\"k\":\"a\",\"n\":1},\n{\"k\":\"b\",\"n\":null}\n]\n");
}

#[test]
fn lists_of_plain_values_stay_so_through_parquet_and_json() {
    let scratch = Scratch::new();
    let script = "a = LOAD 'in' USING AutoStorage(); STORE a INTO 'a.parquet' USING AutoStorage();
                  b = LOAD 'a.parquet' USING AutoStorage(); STORE b INTO 'b.jsonl' USING AutoStorage();";
    let line = "{\"tags\":[\"a\",null],\"grid\":[[1],[2,3]],\"rows\":[{\"n\":1}]}\n";
    scratch.write("in", line).script(script).success();
    assert_eq!(std::fs::read_to_string(scratch.path("b.jsonl")).unwrap(), line);
}
