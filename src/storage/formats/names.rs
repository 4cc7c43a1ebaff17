//! Turns the names that files give their columns into names that a script can use.

use foldhash::HashSet;

/// Words that mean something else in an expression.
const KEYWORDS: [&str; 18] = [
    "and", "as", "by", "case", "else", "end", "false", "generate", "into", "is", "matches", "not", "null", "or",
    "then", "true", "using", "when",
];

/// `Unit price ($)` becomes `Unit_price`. A name with nothing left of it is made from the position.
pub fn usable(name: &str, position: usize) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    match name.chars().next() {
        None => format!("c{position}"),
        Some(first) if first.is_numeric() => format!("c{name}"),
        _ if KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(&name)) => name + "_",
        _ => name,
    }
}

/// The name, or else the first of `name_2`, `name_3` and so on that is not taken.
pub fn unique(name: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_become_distinct_identifiers() {
        let mut taken = HashSet::default();
        let headers = [" Unit price ($)", "Unit-price", "2024", "", "By", "Größe"];
        let names: Vec<_> = headers.iter().zip(0..).map(|(name, at)| unique(usable(name, at), &mut taken)).collect();
        assert_eq!(names, ["Unit_price", "Unit_price_2", "c2024", "c3", "By_", "Größe"]);
    }
}
