//! The names that Java allows in `\p{...}`.

use anyhow::{Context, Result, bail};
use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use super::class::set_of;

/// POSIX's classes are ASCII unless `(?U)` is on, and then mean this.
const POSIX: &[(&str, &str)] = &[
    ("Lower", r"\p{Lowercase}"),
    ("Upper", r"\p{Uppercase}"),
    ("ASCII", r"\p{ASCII}"),
    ("Alpha", r"\p{Alphabetic}"),
    ("Digit", r"\p{Nd}"),
    ("Alnum", r"[\p{Alphabetic}\p{Nd}]"),
    ("Punct", r"\p{P}"),
    ("Graph", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"[\t\p{Zs}]"),
    ("Cntrl", r"\p{Cc}"),
    ("XDigit", r"[\p{Nd}\p{Hex_Digit}]"),
    ("Space", r"\s"),
];

/// Java's own names and the common Unicode blocks, in lower case and without separators.
const OTHERS: &[(&str, &str)] = &[
    ("javalowercase", r"\p{Lowercase}"),
    ("javauppercase", r"\p{Uppercase}"),
    ("javadigit", r"\p{Nd}"),
    ("javaletter", r"\p{L}"),
    ("javaalphabetic", r"\p{Alphabetic}"),
    ("javaletterordigit", r"[\p{L}\p{Nd}]"),
    ("javaspacechar", r"\p{Z}"),
    ("javawhitespace", r"[\t-\r\x1C-\x1F\p{Z}--[\xA0\x{2007}\x{202F}]]"),
    ("javaisocontrol", r"\p{Cc}"),
    ("ld", r"[\p{L}\p{Nd}]"),
    ("l1", r"[\x00-\xFF]"),
    ("all", r"\p{Any}"),
    ("cs", r"\P{Any}"),
    ("inbasiclatin", r"[\x00-\x7F]"),
    ("inlatin1supplement", r"[\x80-\xFF]"),
    ("inlatinextendeda", r"[\x{100}-\x{17F}]"),
    ("inlatinextendedb", r"[\x{180}-\x{24F}]"),
    ("incombiningdiacriticalmarks", r"[\x{300}-\x{36F}]"),
    ("ingreek", r"[\x{370}-\x{3FF}]"),
    ("incyrillic", r"[\x{400}-\x{4FF}]"),
    ("inhebrew", r"[\x{590}-\x{5FF}]"),
    ("inarabic", r"[\x{600}-\x{6FF}]"),
    ("indevanagari", r"[\x{900}-\x{97F}]"),
    ("inthai", r"[\x{E00}-\x{E7F}]"),
    ("ingeneralpunctuation", r"[\x{2000}-\x{206F}]"),
    ("incjksymbolsandpunctuation", r"[\x{3000}-\x{303F}]"),
    ("inhiragana", r"[\x{3040}-\x{309F}]"),
    ("inkatakana", r"[\x{30A0}-\x{30FF}]"),
    ("incjkunifiedideographs", r"[\x{4E00}-\x{9FFF}]"),
    ("inhangulsyllables", r"[\x{AC00}-\x{D7AF}]"),
    ("inhalfwidthandfullwidthforms", r"[\x{FF00}-\x{FFEF}]"),
    ("inemoticons", r"[\x{1F600}-\x{1F64F}]"),
];

pub(super) fn property(name: &str, is_unicode: bool) -> Result<ClassUnicode> {
    let bare = name.strip_prefix("Is").unwrap_or(name);
    let loose = name.to_lowercase().replace("block=", "in").replace("blk=", "in").replace([' ', '_', '-'], "");
    let find = |table: &[(&str, &'static str)], name| table.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    let class = match (find(POSIX, bare), find(OTHERS, &loose)) {
        (Some(_), _) if !is_unicode && bare == name => format!("[[:{loose}:]]"),
        (Some(class), _) | (_, Some(class)) => class.into(),
        _ => format!(r"\p{{{bare}}}"),
    };
    parse_class(&class).ok().with_context(|| format!("`{name}` is not a class of characters that snout knows"))
}

/// Reads one class in regex-syntax's dialect.
pub(super) fn parse_class(class: &str) -> Result<ClassUnicode> {
    match regex_syntax::parse(class)?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Ok(set),
        HirKind::Class(Class::Bytes(_)) => Ok(ClassUnicode::empty()),
        HirKind::Literal(only) => Ok(set_of(str::from_utf8(&only.0)?.chars())),
        _ => bail!("`{class}` is not a class"),
    }
}
