//! Takes statements, holds aliases and runs jobs.
