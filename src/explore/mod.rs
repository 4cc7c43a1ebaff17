//! Ways to look at a relation: tables, DESCRIBE, ILLUSTRATE, SUMMARIZE and PLOT. Each gives text.

/// The terminal that text is drawn for.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub height: usize,
    pub colour: bool,
}

/// The settings that change only how results are drawn.
pub const SETTINGS: &[&str] = &["snout.rows", "snout.tables"];
