//! The prompt and the command line.
