//! Every test that runs the binary or the library as a user would.
