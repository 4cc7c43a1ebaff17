//! The jobs in `examples/`, each run in its own folder.

use crate::support::{Scratch, project};

/// A scratch folder with a copy of one example's files.
pub fn example(name: &str) -> Scratch {
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(project("examples").join(name)).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            scratch.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    scratch
}

#[test]
fn split_by_key() {
    let scratch = example("split_by_key");
    scratch.run(&["job.pig"]).success();
    let coast = "COAST\tHEADER-COAST-2024-03-01\nCOAST\t000003-COAST-salt       0100\nCOAST\tTRAILR-COAST-1 line\n";
    assert_eq!(scratch.stored("out/COAST"), coast);
    assert_eq!(["out/NORTH", "out/HILLS"].map(|folder| scratch.stored(folder).lines().count()), [4, 4]);
}

#[test]
fn fixed_width() {
    let scratch = example("fixed_width");
    scratch.run(&["job.pig"]).success();
    let ships = "101,Morning Star,12,1520.5,BGO\n102,Kittiwake,7,310.0,TOS\n103,Lady of the Fjord,24,8044.25,SVG\n104,Puffin,,95.75,BOO\n";
    assert_eq!(scratch.stored("out"), ships);
}

#[test]
fn distinct_filter() {
    let scratch = example("distinct_filter");
    assert_eq!(scratch.run(&["job.pig"]).success(), "(birch,Norway,18)\n(fir,Norway,40)\n(oak,Norway,31)\n");
    assert_eq!(scratch.run(&["-p", "COUNTRY=Ireland", "job.pig"]).success(), "(yew,Ireland,12)\n");
}
