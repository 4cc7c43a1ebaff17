//! Runs scripts whose results were recorded from Apache Pig.

mod canonical;
pub mod case;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use crate::support::{Outcome, has_program, is_visible};
use canonical::comparable;
use case::{Case, Lines, Results, lines_of};

/// On a cluster a case mostly waits for executors to ask for work.
const AT_ONCE: usize = 4;

#[test]
fn core() {
    check("core", &[]);
}

#[test]
fn core_without_rewrites() {
    check("core", &["-Dsnout.rewrite=false"]);
}

#[test]
fn core_with_tiny_blocks_and_no_memory() {
    check("core", &["-Dsnout.block=32", "-Dsnout.memory=1", "-Dsnout.threads=3"]);
}

#[test]
fn types() {
    check("types", &[]);
}

#[test]
fn functions() {
    check("functions", &[]);
}

#[test]
fn io() {
    check("io", &[]);
}

#[test]
fn piggybank() {
    check("piggybank", &[]);
}

#[test]
fn reports() {
    check("reports", &[]);
}

#[test]
fn script() {
    check("script", &[]);
}

#[test]
fn seeds() {
    check("seeds", &[]);
}

#[test]
fn udf() {
    check("udf", &[]);
}

fn check(area: &str, settings: &[&str]) {
    check_every(1, area, settings);
}

/// Checks one case in `step` or, if `SNOUT_CASES` is set, all whose id starts so.
pub fn check_every(step: usize, area: &str, settings: &[&str]) {
    let (prefix, step) = std::env::var("SNOUT_CASES").map_or((String::new(), step), |prefix| (prefix, 1));
    let cases = case::read_area(area);
    assert!(!cases.is_empty());
    let can_run =
        |case: &&Case| case.id.starts_with(&prefix) && needs(case).is_none_or(|program| has_program(program, &case.id));
    let runnable: Vec<&Case> = cases.iter().step_by(step).filter(can_run).collect();
    let fault_of = |case: &&Case| Some(format!("{}: {}", case.id, fault(case, settings)?));
    let faults: Vec<String> = std::thread::scope(|scope| {
        let shares = runnable.chunks(runnable.len().div_ceil(AT_ONCE).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().filter_map(fault_of).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{} cases failed:\n\n{}", faults.len(), faults.join("\n\n"));
}

fn needs(case: &Case) -> Option<&'static str> {
    let mentions = |text: &str| case.script.iter().any(|line| line.contains(text));
    match () {
        () if mentions("udfs.jar") || mentions("InvokeFor") => Some("javac"),
        () if mentions(".py") || mentions("python") => Some("python3"),
        () => None,
    }
}

fn fault(case: &Case, settings: &[&str]) -> Option<String> {
    let scratch = case.lay_out();
    let names_script = case.arguments.iter().any(|word| ["-e", "-execute", "-f", "-file"].contains(&word.as_str()));
    let mut command = scratch.command();
    command.args(["-x", "local"]).args(settings).args(&case.arguments).args((!names_script).then_some("script.pig"));
    let Outcome { code, stdout, stderr } = Outcome::of(&mut command);
    let failed = code != Some(0);
    if matches!(code, None | Some(101)) || (failed && (stderr.trim().is_empty() || !case.expected.failed)) {
        return Some(format!("ended with {code:?}: {stderr}"));
    }
    if let Some(text) = case.mentions.iter().find(|text| !stderr.contains(*text)) {
        return Some(format!("standard error does not mention {text:?}: {stderr}"));
    }
    let mut stored = BTreeMap::new();
    gather_stored(&scratch.path(""), Path::new(""), &mut stored);
    let ours = comparable(&Results { failed, stdout: lines_of(stdout.as_bytes()), stored }, case);
    let pigs = comparable(&case.expected, case);
    (ours != pigs).then(|| format!("Pig gave {pigs:#?}\nbut we gave {ours:#?}"))
}

/// The lines of all visible files under `out*`, by folder.
fn gather_stored(root: &Path, folder: &Path, stored: &mut BTreeMap<String, Lines>) {
    let is_top = folder.as_os_str().is_empty();
    let mut names: Vec<_> = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.retain(|name| !is_top || name.to_string_lossy().starts_with("out"));
    names.sort();
    for path in names.iter().map(|name| folder.join(name)) {
        if root.join(&path).is_dir() {
            gather_stored(root, &path, stored);
        } else if is_visible(&path) {
            let lines = lines_of(&unpacked(&root.join(&path)));
            if !lines.is_empty() {
                stored.entry(if is_top { &path } else { folder }.display().to_string()).or_default().extend(lines);
            }
        }
    }
}

fn unpacked(path: &Path) -> Vec<u8> {
    let (mut file, mut bytes) = (fs::File::open(path).unwrap(), Vec::new());
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz") => flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes),
        Some("bz2") => bzip2::read::MultiBzDecoder::new(file).read_to_end(&mut bytes),
        _ => file.read_to_end(&mut bytes),
    }
    .unwrap();
    bytes
}
