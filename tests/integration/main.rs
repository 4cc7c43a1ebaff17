//! Every test that runs the binary or the library as a user would.

// A failed step should stop its test, in helpers too.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod conformance;
mod engine;
mod functions;
mod random_scripts;
mod support;
