//! Parameters, macros and the parser.
