//! What the engine promises beyond the rows themselves: order, early stops, warnings and limits.

use crate::support::{Scratch, has_program, project};

const ROWS: u64 = 40_000;
const SMALL_PIECES: &str = "SET snout.block '16KB'; SET snout.threads 4;";

/// `in` holds each number below `ROWS` once, out of order, after its line's number.
fn shuffled() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", (0..ROWS).map(|line| format!("{line}\t{}\n", line * 7919 % ROWS)).collect::<String>());
    scratch
}

fn run(scratch: &Scratch, settings: &str, script: &str) -> String {
    scratch.script(&format!("{settings}\na = LOAD 'in' AS (line:long, n:long);\n{script}")).success().to_owned()
}

fn lines(rows: impl Iterator<Item = u64>, line: impl Fn(u64) -> String) -> String {
    rows.map(|row| line(row) + "\n").collect()
}

#[test]
fn rows_keep_file_order_on_many_threads() {
    let dumped = run(&shuffled(), SMALL_PIECES, "r = RANK a; r = FOREACH r GENERATE $0, line; DUMP r;");
    assert!(dumped == lines(0..ROWS, |line| format!("({},{line})", line + 1)));
}

#[test]
fn order_is_total_and_stable_also_when_it_spills() {
    for memory in ["1GB", "300KB"] {
        let settings = format!("{SMALL_PIECES} SET snout.memory '{memory}';");
        let script =
            "k = FOREACH a GENERATE line % 3 AS k, line; o = ORDER k BY k DESC; r = FOREACH o GENERATE line; DUMP r;";
        let expected = [2, 1, 0].into_iter().flat_map(|key| (key..ROWS).step_by(3));
        assert!(run(&shuffled(), &settings, script) == lines(expected, |line| format!("({line})")), "with {memory}");
    }
}

#[test]
fn the_top_rows_are_found_among_many() {
    let dumped =
        run(&shuffled(), SMALL_PIECES, "o = ORDER a BY n DESC; l = LIMIT o 3; r = FOREACH l GENERATE n; DUMP r;");
    assert_eq!(dumped, "(39999)\n(39998)\n(39997)\n");
}

#[test]
fn limit_does_not_read_a_bad_row_far_past_its_end() {
    let scratch = Scratch::new();
    scratch.write("in", ["ok\n".repeat(50_000).as_bytes(), b"\xE9\n"].concat());
    let load = format!("{SMALL_PIECES} a = LOAD 'in' AS (w:chararray);");
    let counted = "l = LIMIT a 49000; l = LIMIT l 20000; g = GROUP l ALL; r = FOREACH g GENERATE COUNT(l); DUMP r;";
    assert_eq!(scratch.script(&format!("{load} {counted}")).success(), "(20000)\n");
    assert!(scratch.script(&format!("{load} STORE a INTO 'out';")).failure().contains("50001"));
}

#[test]
fn a_random_value_is_drawn_once_for_all_its_readers() {
    let script = "s = SAMPLE a 0.5; t = FOREACH s GENERATE n; j = JOIN s BY n FULL, t BY n;
        lost = FILTER j BY s::n IS NULL OR t::n IS NULL; DUMP lost;";
    assert_eq!(run(&shuffled(), SMALL_PIECES, script), "");
}

#[test]
fn division_by_zero_and_overflow_are_counted() {
    let scratch = Scratch::new();
    scratch.write("in", "6\t0\n2147483647\t2\n7\t0\n");
    let outcome = scratch.script("a = LOAD 'in' AS (x:int, y:int); r = FOREACH a GENERATE x / y, x * y; DUMP r;");
    assert_eq!(outcome.success(), "(,0)\n(1073741823,-2)\n(,0)\n");
    for words in ["division by zero gave null (2 times)", "`6` and `0`", "overflowed int and wrapped around (once)"] {
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

#[test]
fn a_guarded_operand_runs_only_where_the_guard_lets_it() {
    let scratch = Scratch::new();
    scratch.write("in", "2020-01-05\nnever\n");
    let script =
        "a = LOAD 'in' AS (day:chararray); f = FILTER a BY day != 'never' AND GetDay(ToDate(day, 'yyyy-MM-dd')) == 5;
        DUMP f; r = FOREACH a GENERATE (day == 'never' ? 0 : GetDay(ToDate(day, 'yyyy-MM-dd'))); DUMP r;";
    assert_eq!(scratch.script(script).success(), "(2020-01-05)\n(5)\n(0)\n");
}

/// Some 20 MB under one key, which is past what the engine holds for one bag when memory is this short.
fn one_huge_group() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", lines(0..20_000, |n| format!("giant\t{n}\t{}", "x".repeat(1000))));
    scratch
}

const HUGE_GROUP: &str =
    "SET snout.memory '4MB'; a = LOAD 'in' AS (k:chararray, n:int, text:chararray); g = GROUP a BY k;";

#[test]
fn a_huge_group_streams_through_flatten_and_nested_operators() {
    let script = "r = FOREACH g { o = ORDER a BY n DESC; d = DISTINCT a.n; GENERATE COUNT(d) AS size, FLATTEN(o); };
        r = LIMIT r 2; r = FOREACH r GENERATE size, n, SIZE(text); DUMP r;";
    assert_eq!(
        one_huge_group().script(&format!("{HUGE_GROUP} {script}")).success(),
        "(20000,19999,1000)\n(20000,19998,1000)\n"
    );
}

#[test]
fn a_huge_group_goes_to_an_accumulator_in_parts() {
    if !has_program("javac", "a_huge_group_goes_to_an_accumulator_in_parts") {
        return;
    }
    let scratch = one_huge_group();
    scratch.write("more", "a\t1\tlong enough\na\t2\tno\nzero\t0\tleft out\n");
    let register = format!("REGISTER '{}';", project("tests/conformance/data/udf/udfs.jar").display());
    let script = "r = FOREACH g { f = FILTER a BY n > 0; GENERATE group, shop.Longest(f.text), COUNT(a); }; DUMP r;";
    let outcome = scratch.script(&format!("{register} {} {script}", HUGE_GROUP.replace("'in'", "'in,more'")));
    assert_eq!(outcome.success(), "(a,11,2)\n(giant,1000,20000)\n(zero,0,1)\n");
}

#[test]
fn a_bag_that_cannot_fit_is_named_by_its_key() {
    let scratch = one_huge_group();
    let outcome = scratch.script(&format!("{HUGE_GROUP} STORE g INTO 'out';"));
    assert!(outcome.failure().contains("the bag for the key `giant`"), "{}", outcome.stderr);
    assert!(!scratch.path("out").exists());
}

#[test]
fn spilling_to_a_missing_folder_names_the_setting() {
    let script = "SET snout.memory '1KB'; SET snout.spill 'nowhere'; a = LOAD 'in'; o = ORDER a BY $1; DUMP o;";
    assert!(shuffled().script(script).failure().contains("snout.spill"));
}

#[test]
fn the_cache_never_answers_for_a_file_that_has_changed() {
    let scratch = Scratch::new();
    scratch.write("in", "1\n").write("next", "2\n");
    let script = "SET snout.cache true; a = LOAD 'in' AS (n:int); DUMP a;\nexec;\nDUMP a;\nsh cp next in\nDUMP a;";
    assert_eq!(scratch.script(script).success(), "(1)\n(1)\n(2)\n");
}

#[test]
fn explain_shows_the_fields_read_and_that_no_bag_is_built() {
    let plan = run(&shuffled(), "", "g = GROUP a BY n; r = FOREACH g GENERATE group, MAX(a.n); EXPLAIN r;");
    assert!(plan.contains("reading n\n") && plan.contains("AGGREGATE without bags BY n: MAX(n)"), "{plan}");
}

/// Pig gives three here: its LIMIT counts a row that FLATTEN dropped.
#[test]
fn limit_counts_only_rows_that_flatten_makes() {
    let scratch = Scratch::new();
    scratch.write("in", "{}\n{(1),(2),(3)}\n{}\n{(4),(5),(6)}\n");
    let script = "a = LOAD 'in' AS (b:{(n:int)}); f = FOREACH a GENERATE FLATTEN(b); r = LIMIT f 4; DUMP r;";
    assert_eq!(scratch.script(script).success(), "(1)\n(2)\n(3)\n(4)\n");
}
