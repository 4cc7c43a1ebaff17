//! Parquet and Avro: schemas that differ between files, and filters that skip row groups.

use super::*;

#[test]
fn the_columns_of_later_files_are_matched_by_name() {
    for storer in ["ParquetStorer()", "AvroStorage()", "OrcStorage()"] {
        let script = format!(
            "a = LOAD 'in' AS (n:int, k:chararray); STORE a INTO 'all/1' USING {storer};
             b = FOREACH a GENERATE UPPER(k) AS k, n + 1 AS n; STORE b INTO 'all/2' USING {storer};
             c = FOREACH a GENERATE k; STORE c INTO 'all/3' USING {storer};
             d = LOAD 'all' USING AutoStorage(); DUMP d; e = FOREACH (GROUP d ALL) GENERATE COUNT_STAR(d); DUMP e;"
        );
        assert_eq!(Scratch::new().write("in", "1\toak\n").script(&script).success(), "(1,oak)\n(2,OAK)\n(,oak)\n(3)\n");
    }
}

#[test]
fn a_filter_skips_the_row_groups_that_it_rules_out() {
    let scratch = Scratch::new();
    scratch.write(
        "in",
        (0..140_000).map(|n| format!("{n}\t{}\n", if n == 139_000 { "NaN" } else { "1" })).collect::<String>(),
    );
    scratch.script("a = LOAD 'in' AS (n:int, x:double); STORE a INTO 'a.parquet' USING AutoStorage();").success();
    let find =
        |test| scratch.script(&format!("a = LOAD 'a.parquet' USING ParquetLoader(); b = FILTER a BY {test}; DUMP b;"));
    assert_eq!(find("x > 5.0").success(), "(139000,NaN)\n");
    // Damage to the first row group shows only if it is read.
    let mut bytes = std::fs::read(scratch.path("a.parquet")).unwrap();
    bytes[4..400].fill(0xFF);
    scratch.write("a.parquet", bytes);
    assert_eq!(find("n >= 139999").success(), "(139999,1.0)\n");
    assert_mentions(find("n < 5").failure(), &["cannot read `a.parquet`"]);
}

#[test]
fn a_schema_argument_picks_parquet_columns_by_name() {
    let script = "a = LOAD 'in' AS (n:int, k:chararray); STORE a INTO 'out' USING parquet.pig.ParquetStorer();
                  b = LOAD 'out' USING org.apache.parquet.pig.ParquetLoader('k:chararray, n:double, other:int'); DUMP b;";
    assert_eq!(Scratch::new().write("in", "1\toak\n").script(script).success(), "(oak,1.0,)\n");
}

#[test]
fn piggybanks_avro_storage_writes_a_given_schema() {
    let schema = r#"{"type":"record","name":"r","fields":[{"name":"kind","type":{"type":"enum","name":"e","symbols":["oak","elm"]}},{"name":"sizes","type":{"type":"array","items":"long"}}]}"#;
    let script = format!(
        "DEFINE Avro org.apache.pig.piggybank.storage.avro.AvroStorage('{{\"schema\":{schema}}}');
         a = LOAD 'in' AS (k:chararray, b:{{(n:int)}}); STORE a INTO 'out' USING Avro;
         b = LOAD 'out' USING AvroStorage(); DESCRIBE b; DUMP b;"
    );
    let outcome = Scratch::new().write("in", "elm\t{(1),(2)}\n").script(&script);
    assert_eq!(outcome.success(), "b: {kind: chararray,sizes: {(long)}}\n(elm,{(1),(2)})\n");
    assert_mentions(Scratch::new().write("in", "\t{}\n").script(&script).failure(), &["`kind`", "null"]);
}
