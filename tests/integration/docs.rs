//! The examples in the language's reference and in the tour. `UPDATE_DOCS=1` rewrites the tour's output.

use std::sync::Arc;

use parking_lot::Mutex;
use snout::diagnostic::Diagnostic;
use snout::explore::Screen;
use snout::session::{Console, Mode, Session};

use crate::examples::example;
use crate::support::project;

fn page(name: &str) -> String {
    std::fs::read_to_string(project("docs").join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn the_language_reference_runs() {
    let script = blocks(&page("language.md"), "pig").concat();
    let assigned = script.lines().filter_map(|line| line.split_once(" = ")).filter(|(alias, _)| !alias.contains(' '));
    let dumps: String = assigned.map(|(alias, _)| format!("DUMP {alias};\n")).collect();
    let outcome = example("tour").script(&format!("{script}{dumps}"));
    assert!(outcome.success().contains("(LAMP, DESK)\n"));
    assert_eq!(outcome.stderr, "");
}

#[test]
fn the_command_reference_runs() {
    let script = blocks(&page("commands.md"), "pig").concat();
    let outcome = example("tour").script(&format!("sales = LOAD 'sales.csv' USING AutoStorage();\n{script}"));
    assert!(outcome.success().ends_with("Bodø\tnorth\t53000\n"));
    assert_eq!(outcome.stderr, "");
}

/// An 80 by 24 terminal without colour.
#[derive(Default)]
struct Recorder(Mutex<String>);

impl Console for Recorder {
    fn print(&self, bytes: &[u8]) -> anyhow::Result<()> {
        self.0.lock().push_str(std::str::from_utf8(bytes)?);
        Ok(())
    }

    fn report(&self, diagnostic: &Diagnostic) {
        self.remark(&diagnostic.render(80, false));
    }

    fn remark(&self, text: &str) {
        *self.0.lock() += &format!("{text}\n");
    }

    fn screen(&self) -> Option<Screen> {
        Some(Screen { width: 80, height: 24, colour: false })
    }
}

#[test]
fn the_tour_shows_what_happens() {
    let (scratch, recorder) = (example("tour"), Arc::new(Recorder::default()));
    let mut session = Session::with_console(recorder.clone()).unwrap();
    (session.settings.working_folder, session.mode) = (scratch.path(""), Mode::Prompt);
    session.settings.set("pig.datetime.default.tz", "UTC");

    let written = page("tour.md");
    let mut real = written.clone();
    for block in blocks(&written, "console") {
        let mut statement = String::new();
        for line in block.lines() {
            let Some(typed) = line.strip_prefix("grunt> ").or(line.strip_prefix("    >> ")) else { continue };
            recorder.remark(line);
            statement += &format!("{typed}\n");
            if session.is_finished(&statement) {
                session
                    .run(&std::mem::take(&mut statement))
                    .err()
                    .inspect(|error| recorder.report(&Diagnostic::from_error(error)));
            }
        }
        real = real.replacen(
            &format!("```console\n{block}```"),
            &format!("```console\n{}```", std::mem::take(&mut *recorder.0.lock())),
            1,
        );
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project("docs/tour.md"), &real).unwrap();
    } else {
        assert!(real == written, "docs/tour.md should read:\n{real}");
    }
}
