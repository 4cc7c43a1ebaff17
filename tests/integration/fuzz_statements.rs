//! Mutated scripts never crash the parser or the checker. `FUZZ_SECONDS=600` runs for longer, from a new seed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use snout::diagnostic::Diagnostic;
use snout::session::{Console, Mode, Session};
use snout::syntax::pieces::pieces;

use crate::conformance::case::read_area;
use crate::support::Scratch;

const ODD_PIECES: &[&str] = &[
    "é",
    "\\",
    "'",
    "`",
    "$",
    "${",
    "%default ",
    "/*",
    "--",
    "\r",
    "\u{0}",
    "::",
    "..",
    "@",
    "99999999999999999999",
    "1e999BD",
    "()",
    "{}",
    "[]",
    "*",
    "null",
];

struct Silent;

impl Console for Silent {
    fn print(&self, _bytes: &[u8]) -> anyhow::Result<()> {
        Ok(())
    }

    fn report(&self, diagnostic: &Diagnostic) {
        diagnostic.render(80, true);
    }
}

#[test]
fn mutated_scripts_get_an_answer_or_an_error() {
    let scripts: Vec<String> =
        ["core", "types", "script"].into_iter().flat_map(read_area).map(|case| case.script.join("\n")).collect();
    let scripts: Vec<Vec<&str>> =
        scripts.iter().map(|script| pieces(script).map(|piece| piece.text).collect()).collect();
    let seconds: Option<u64> = std::env::var("FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let mut random = if seconds.is_some() { fastrand::Rng::new() } else { fastrand::Rng::with_seed(1) };
    let (scratch, start) = (Scratch::new(), Instant::now());
    let goes_on =
        |round: &usize| seconds.map_or(*round < 4000, |seconds| start.elapsed() < Duration::from_secs(seconds));

    let (mut accepted, mut refused) = (0, 0);
    for _ in (0..).take_while(goes_on) {
        let mut script = random.choice(&scripts).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let own = script.clone();
            let donor: &[&str] = [ODD_PIECES, random.choice(&scripts).unwrap(), &own, &own][random.usize(..4)];
            let (from, place) = (random.usize(..=donor.len()), random.usize(..=script.len()));
            let gift = &donor[from..donor.len().min(from + [0, 1, 1, 1, 3, 12][random.usize(..6)])];
            script.splice(place..script.len().min(place + random.usize(..3)), gift.iter().copied());
        }
        let script = script.concat();
        // Only checked, so that no mutated command runs.
        let mut session = Session::with_console(Arc::new(Silent)).unwrap();
        (session.mode, session.parameters.skip_commands, session.settings.working_folder) =
            (Mode::Check, true, scratch.path(""));
        session.settings.set("snout.root", scratch.path("").to_str().unwrap());
        let check = || {
            session.is_finished(&script);
            session.run(&script).inspect_err(|error| Silent.report(&Diagnostic::from_error(error))).is_ok()
        };
        let is_accepted = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| panic!("this crashes:\n{script}"));
        *(if is_accepted { &mut accepted } else { &mut refused }) += 1;
    }
    println!("{accepted} accepted, {refused} refused");
    assert!(accepted > 100 && refused > 100);
}
