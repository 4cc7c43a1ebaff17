//! Random scripts on random data must give the same rows however the engine runs them.

use fastrand::Rng;

use crate::support::Scratch;

const SCRIPTS: u64 = 60;

const WAYS: &[&[&str]] = &[
    &[],
    &["-Dsnout.threads=4", "-Dsnout.block=256"],
    &["-Dsnout.cache=true", "-Dsnout.block=1KB"],
    // Everything spills, tables never fill, joins are partitioned and bags are streamed.
    &["-Dsnout.memory=2KB", "-Dsnout.threads=2", "-Dsnout.block=2KB"],
];

/// Each makes `r`, with the fields (k, n, x, t), of `a` and `b`. `?c` is a condition and `?k` a key.
const STEPS: &[&str] = &[
    "r = FILTER a BY ?c;",
    "r = FOREACH a GENERATE t AS k, n % 7 AS n, x + n AS x, (?c ? k : t) AS t;",
    "r = DISTINCT a;",
    "r = UNION a, b;",
    "SPLIT a INTO p IF ?c, q OTHERWISE; q = FOREACH q GENERATE k, -n AS n, x, t; r = UNION p, q;",
    "o = ORDER a BY x DESC, k, n, t; r = LIMIT o 17;",
    "o = RANK a BY n DESC, k; r = FOREACH o GENERATE k, (int)$0 AS n, x, t;",
    "o = RANK a BY t DENSE; r = FOREACH o GENERATE k, (int)$0 AS n, x, t;",
    "g = GROUP a BY ?k; r = FOREACH g GENERATE MIN(a.k) AS k, (int)COUNT(a) AS n, SUM(a.x) AS x, MAX(a.t) AS t;",
    "g = GROUP a BY k; g = FILTER g BY COUNT_STAR(a) > 2; r = FOREACH g GENERATE group AS k, MAX(a.n) AS n, MIN(a.x) AS x, 'z' AS t;",
    "g = GROUP a BY t; r = FOREACH g { f = FILTER a BY ?c; d = DISTINCT f.k; \
     GENERATE MAX(d) AS k, (int)(COUNT(d) * 100 + COUNT_STAR(f)) AS n, SUM(a.x) AS x, group AS t; };",
    "g = GROUP a BY ?k; r = FOREACH g { o = ORDER a BY n DESC, x, t, k; l = LIMIT o 2; GENERATE FLATTEN(l) AS (k, n, x, t); };",
    "g = GROUP a BY k; r = FOREACH g { f = FILTER a BY ?c; o = ORDER f BY t, n; l = LIMIT o 3; \
     GENERATE group AS k, (int)SUM(l.n) AS n, MAX(a.x) AS x, BagToString(l.t) AS t; };",
    "g = GROUP a BY ?k; r = FOREACH g { f = FILTER a BY ?c; GENERATE FLATTEN(f.(k, n)) AS (k, n), SUM(a.x) AS x, MIN(f.t) AS t; };",
    "g = GROUP a BY k; r = FOREACH g { d = DISTINCT a.(n, t); GENERATE group AS k, 0.5 AS x, FLATTEN(d) AS (n, t); }; \
     r = FOREACH r GENERATE k, n, x, t;",
    "g = COGROUP a BY ?k, b BY ?k; r = FOREACH g GENERATE MAX(b.k) AS k, (int)(COUNT_STAR(a) - SIZE(b)) AS n, SUM(a.x) AS x, MIN(a.t) AS t;",
    "g = COGROUP a BY k INNER, b BY t; r = FOREACH g GENERATE group AS k, (int)COUNT(b) AS n, SUM(b.x) AS x, MIN(a.t) AS t;",
    "g = COGROUP a BY ?k, b BY ?k; g = FILTER g BY IsEmpty(b); r = FOREACH g GENERATE FLATTEN(a) AS (k, n, x, t);",
    "j = JOIN a BY (k, n), b BY (k, n); j = FILTER j BY a::x > 1 AND b::t != 'ab'; r = FOREACH j GENERATE a::k AS k, b::n AS n, a::x AS x, b::t AS t;",
    "j = JOIN a BY (n, t) LEFT, b BY (n + 1, k); j = FILTER j BY a::x < 9 AND (b::x IS NULL OR b::x > 2); \
     r = FOREACH j GENERATE b::k AS k, a::n AS n, b::x AS x, a::t AS t;",
    "j = JOIN a BY (x, k) FULL, b BY (x, t); r = FOREACH j GENERATE a::k AS k, b::n AS n, a::x AS x, b::t AS t;",
    "c = CUBE a BY CUBE(k), ROLLUP(t); r = FOREACH c GENERATE group.k AS k, (int)(COUNT(cube) * MAX(cube.n)) AS n, FLOOR(AVG(cube.x) * 4) + SUM(cube.x) AS x, group.t AS t;",
    "g = GROUP a BY ?k; r = FOREACH g { p = FOREACH a GENERATE n; GENERATE MIN(a.k) AS k, FLATTEN(TOP(2, 0, p)) AS n, 1.0 AS x, 'z' AS t; };",
    "g = GROUP b ALL; s = FOREACH g GENERATE MAX(b.n) AS n; r = FILTER a BY n * 2 < s.n;",
    "o = ORDER b BY *; l = LIMIT o 2; j = CROSS a, l; r = FOREACH j GENERATE a::k AS k, l::n AS n, a::x AS x, l::t AS t;",
];

const CONDITIONS: &[&str] =
    &["n > 2", "x <= 4.5 OR k IS NULL", "NOT t MATCHES 'a.*'", "k < t AND 10 / n != 2", "n IN (1, 3, 5) OR t == 'b'"];
const KEYS: &[&str] = &["k", "n % 3", "(k, n)", "(t, x)", "SIZE(t)"];
const WORDS: &[&str] =
    &["a", "ab", "b", "é", "thirteen long", "longer than sixteen bytes", "longer than sixteen bytes, too"];

#[test]
fn every_way_to_run_gives_the_same_rows() {
    let mut rows_seen = 0;
    for seed in 0..SCRIPTS {
        let mut random = Rng::with_seed(seed);
        let (scratch, script) = (Scratch::new(), script(&mut random));
        scratch.write("v0", table(&mut random)).write("v1", table(&mut random)).write("script.pig", &script);
        let rows_with = |settings: &[&str]| {
            let outcome = scratch.run(&[settings, &["script.pig"]].concat());
            assert_eq!(outcome.code, Some(0), "seed {seed} with {settings:?}:\n{script}\n{}", outcome.stderr);
            let mut rows: Vec<String> = outcome.stdout.lines().map(String::from).collect();
            rows.sort();
            rows
        };
        let plain = rows_with(&["-Dsnout.rewrite=false", "-Dsnout.threads=1"]);
        for settings in WAYS {
            assert_eq!(rows_with(settings), plain, "seed {seed} with {settings:?}:\n{script}");
        }
        rows_seen += plain.len();
    }
    assert!(rows_seen > 1000, "the scripts give too few rows to prove anything");
}

fn table(random: &mut Rng) -> String {
    let row = |_| {
        let mut word = || random.choice(WORDS).unwrap().to_string();
        let fields = [word(), word(), random.i32(-2..9).to_string(), (f64::from(random.u8(..40)) / 4.0).to_string()];
        [0, 2, 3, 1].map(|field| if random.u8(..8) == 0 { "" } else { fields[field].as_str() }).join("\t") + "\n"
    };
    (0..150).map(row).collect()
}

fn script(random: &mut Rng) -> String {
    let load = |number| format!("v{number} = LOAD 'v{number}' AS (k:chararray, n:int, x:double, t:chararray);\n");
    let mut script = load(0) + &load(1);
    for number in 2..5 {
        let (a, b) = (number - 1, random.usize(..number));
        let step = random.choice(STEPS).unwrap();
        let step = step.replace("?c", random.choice(CONDITIONS).unwrap()).replace("?k", random.choice(KEYS).unwrap());
        script += &format!(
            "a = FOREACH v{a} GENERATE *; b = FOREACH v{b} GENERATE *;\n{step}\nv{number} = FOREACH r GENERATE *;\n"
        );
    }
    // The first job leaves some columns in the cache, and the second shares steps between its outputs.
    script + "some = FOREACH v2 GENERATE n; DUMP some;\nexec;\nDUMP v4; DUMP v3;\n"
}
