//! Apache Pig's language and Grunt shell, without Hadoop.
//!
//! A script passes through these modules in order:
//!
//! 1. [`syntax`] fills in parameters, expands macros and parses the text.
//! 2. [`check`] resolves names and types, and gives a [`plan`].
//! 3. [`engine`] rewrites the plan and runs it over Arrow [`column`](mod@column)s, calling
//!    [`builtins`] for functions and [`storage`] for files.
//! 4. [`session`] holds the aliases between statements, and [`shell`] draws the results.

pub mod builtins;
pub mod check;
#[cfg(feature = "cluster")]
pub mod cluster;
pub mod column;
pub mod diagnostic;
pub mod engine;
pub mod explore;
pub mod external;
pub mod plan;
pub mod runtime;
pub mod session;
pub mod shell;
pub mod storage;
pub mod syntax;
pub mod types;

pub use session::Session;
