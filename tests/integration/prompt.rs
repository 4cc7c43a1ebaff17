//! The real prompt, through a pseudo-terminal.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rexpect::session::{PtySession, spawn_command};

use crate::support::Scratch;

struct Prompt(PtySession);

impl Prompt {
    fn start(scratch: &Scratch, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        scratch.write("trees.tsv", "oak\t31\nelm\t\n東京\u{1b}[2J\t7\n");
        let mut command = scratch.command();
        prepare(command.stdin(Stdio::inherit()).env("TERM", "xterm").env("NO_COLOR", "1"));
        let mut prompt = Self(spawn_command(command, Some(30_000)).unwrap());
        prompt.sees("help");
        prompt
    }

    fn with_trees(scratch: &Scratch) -> Self {
        let mut prompt = Self::start(scratch, |command| command);
        prompt.enters("trees = LOAD 'trees.tsv' AS (name:chararray, height:int);");
        prompt
    }

    /// Gives what came before the text.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        // rexpect reads each byte as a character.
        let before = self.0.exp_string(&text.bytes().map(char::from).collect::<String>()).unwrap();
        String::from_utf8_lossy(&before.chars().map(|byte| byte as u8).collect::<Vec<_>>()).replace('\r', "")
    }

    /// Waits until a line is being read, which is when the editor turns bracketed paste on.
    #[track_caller]
    fn waits(&mut self) -> String {
        self.sees("\x1b[?2004h")
    }

    fn presses(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    #[track_caller]
    fn enters(&mut self, line: &str) {
        self.waits();
        self.presses(&format!("{line}\r"));
        self.sees("\x1b[?2004l");
    }

    fn leaves(mut self) {
        self.waits();
        self.presses("\x04");
        self.0.exp_eof().unwrap();
        assert!(format!("{:?}", self.0.process().wait().unwrap()).ends_with(", 0)"));
    }
}

#[test]
fn several_lines_an_error_and_a_table() {
    let scratch = Scratch::new();
    let mut prompt = Prompt::with_trees(&scratch);
    prompt.enters("trees = FILTER trees");
    prompt.enters("BY hieght > 10;");
    prompt.sees("did you mean `height`?");
    prompt.enters("DUMP trees");
    let table = "\
╭───────────────┬────────╮
│ name          │ height │
│ chararray     │    int │
╞═══════════════╪════════╡
│ oak           │     31 │
│ elm           │      ∅ │
│ 東京\\u001B[2J │      7 │
╰───────────────┴────────╯
";
    assert_eq!(prompt.sees("3 rows").trim_start(), table);
    prompt.leaves();
}

#[test]
fn ctrl_c_drops_a_line_or_stops_a_job_and_keeps_the_session() {
    let scratch = Scratch::new();
    scratch.write("numbers", (0..20_000).map(|number| format!("{number}\n")).collect::<String>());
    let mut prompt = Prompt::with_trees(&scratch);
    prompt.enters("trees = FILTER trees");
    prompt.waits();
    prompt.presses("BY\x03");
    prompt.enters("a = LOAD 'numbers' AS (n:long); b = a; c = a;");
    prompt.enters("STORE (FILTER (CROSS a, b, c) BY $0 * $1 * $2 == -1) INTO 'out';");
    prompt.sees("working for");
    prompt.presses("\x03");
    prompt.sees("cancelled");
    prompt.enters("trees");
    prompt.sees("3 rows");
    prompt.leaves();
    assert!(!scratch.path("out").exists());
}

#[test]
fn tab_completes_paths_keywords_aliases_and_fields() {
    let scratch = Scratch::new();
    let mut prompt = Prompt::start(&scratch, |command| command);
    prompt.enters("trees = LOAD 'tr\t AS (name, height:in\t);");
    prompt.enters("tall = fil\t tr\t BY he\t > 10;");
    prompt.enters("history");
    prompt.sees("trees = LOAD 'trees.tsv' AS (name, height:int);");
    prompt.sees("tall = FILTER trees BY height > 10;");
    prompt.leaves();
}

#[test]
fn a_pasted_script_runs_whole() {
    let scratch = Scratch::new();
    let script = "g = GROUP trees ALL;\rn = FOREACH g {\r\tGENERATE SUM(trees.height) * 1000;\r};\rDUMP n;";
    let mut prompt = Prompt::with_trees(&scratch);
    for pasted in [format!("\x1b[200~{script}\x1b[201~"), script.into()] {
        prompt.enters(&pasted);
        prompt.sees("38000");
    }
    prompt.leaves();
}

#[test]
fn a_long_result_is_cut_to_the_screen() {
    let scratch = Scratch::new();
    scratch.write("numbers.csv", (0..2500).fold("n,twice\n".to_owned(), |text, n| text + &format!("{n},{}\n", 2 * n)));
    let mut prompt = Prompt::start(&scratch, |command| command.arg("numbers.csv"));
    prompt.sees("numbers = LOAD 'numbers.csv' USING AutoStorage();");
    prompt.enters("numbers;");
    assert!(prompt.sees("there are more").lines().count() < 24);
    prompt.enters("SET snout.rows all; numbers;");
    assert!(prompt.sees("2,500 rows").contains("4998"));
    prompt.leaves();
}

#[test]
fn a_wide_row_gets_a_line_for_each_field() {
    let scratch = Scratch::new();
    scratch.write("wide", (0..30).map(|field| format!("value{field}")).collect::<Vec<_>>().join("\t"));
    let mut prompt = Prompt::start(&scratch, |command| command);
    prompt.enters("LOAD 'wide';");
    prompt.sees("│ $29   │ bytearray │ value29 │");
    prompt.leaves();
}

#[test]
fn history_is_private_and_lasts() {
    let scratch = Scratch::new();
    let mut prompt = Prompt::with_trees(&scratch);
    prompt.enters("SET fs.s3a.secret.key 'hush';");
    prompt.leaves();
    let file = scratch.path(".home/.local/state/snout/history");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!std::fs::read_to_string(file).unwrap().contains("hush"));

    let mut prompt = Prompt::start(&scratch, |command| command.env_remove("NO_COLOR"));
    prompt.waits();
    prompt.presses("tr");
    prompt.sees("\x1b[2mees = LOAD");
    prompt.presses("\x1b[C");
    prompt.sees("\x1b[32m'trees.tsv'");
    prompt.presses("\r");
    prompt.leaves();
}

#[test]
fn a_doubtful_load_is_pointed_out_at_once() {
    let scratch = Scratch::new();
    scratch.write("sales.csv", "town,amount\nOslo,7\nBergen,9\n");
    let mut prompt = Prompt::start(&scratch, |command| command);
    prompt.enters("a = LOAD 'tres.tsv';");
    prompt.sees("did you mean `trees.tsv`?");
    prompt.enters("a = LOAD 'sales.csv';");
    prompt.sees("a = LOAD 'sales.csv' USING AutoStorage();");
    prompt.leaves();
}
