//! Names, types and implicit casts: from the syntax tree to a plan.
