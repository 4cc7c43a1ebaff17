//! Functions that find, replace and split text.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::Array;
use arrow_array::cast::AsArray;
use memchr::memmem::{Finder, FinderRev};

use super::call::{Call, range_of};
use super::entry::Form::{Fit, Run};
use super::entry::{Builtin, Fitted, entry};
use super::parts::{PartLists, Parts};
use super::pattern::{CharClass, Groups, Pattern, matching, set_of};
use super::text::trim;
use super::utf16;
use crate::column::{Column, member};
use crate::types::{Field, Type};

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "INDEXOF string.INDEXOF",
        "The position of the first `part` at or after `start`, counted from 0, or -1.",
        &[("text:chararray, part:chararray, [start:int] -> int", Run(index_of))],
        &[("INDEXOF('banana', 'an')", "1"), ("INDEXOF('banana', 'an', 2)", "3")],
    ),
    entry(
        "LAST_INDEX_OF string.LASTINDEXOF",
        "The position of the last `part`, counted from 0, or -1.",
        &[("text:chararray, part:chararray -> int", Run(last_index_of))],
        &[("LAST_INDEX_OF('/usr/lib/x.so', '/')", "8")],
    ),
    entry(
        "REPLACE string.REPLACE",
        "The text with each match of a regular expression replaced. `$1` in the replacement is the first group.",
        &[("text:chararray, pattern:chararray, replacement:chararray -> chararray", Run(replace))],
        &[("REPLACE('banana', 'a', 'o')", "bonono"), (r"REPLACE('03/2021', '(\\d+)/(\\d+)', '$2-$1')", "2021-03")],
    ),
    entry(
        "string.REPLACE_MULTI",
        "Like REPLACE, for each pattern and replacement of a map in turn.",
        &[(
            "text:chararray, replacements:map -> chararray",
            Fit(|_, params| {
                params[1] = Type::map(Type::Chararray);
                Ok(Fitted::new(Type::Chararray, replace_each))
            }),
        )],
        &[("REPLACE_MULTI('red oak!', [' '#'_', '!'#''])", "red_oak")],
    ),
    entry(
        "REGEX_EXTRACT string.RegexExtract",
        "One group of the first match, or null. With `'true'` in DEFINE the match must cover the text.",
        &[("text:chararray, pattern:chararray, group:int -> chararray", Run(extract))],
        &[(r"REGEX_EXTRACT('try web:80 now', '(\\w+):(\\d+)', 2)", "80")],
    )
    .with_options(1),
    entry(
        "REGEX_EXTRACT_ALL string.RegexExtractAll",
        "The groups of a match that covers the text, or null. With `'false'` in DEFINE it may match anywhere.",
        &[("text:chararray, pattern:chararray -> tuple", Fit(|_, _| Ok(PartLists::as_tuples(extract_all))))],
        &[(r"REGEX_EXTRACT_ALL('w=10px', '(\\w+)=(\\d+)(px)?')", "(w,10,px)")],
    )
    .with_options(1),
    entry(
        "REGEX_SEARCH",
        "The first group of every match, or null if there is none.",
        &[(
            "text:chararray, pattern:chararray -> bag",
            Fit(|_, _| {
                let matches = Type::bag(Some(vec![Field::named("match", Type::Chararray)].into()));
                Ok(Fitted::new(matches, |call| search(call)?.into_bags()))
            }),
        )],
        &[(r"REGEX_SEARCH('#pig and #rust', '#(\\w+)')", "{(pig),(rust)}")],
    ),
    entry(
        "string.RegexMatch",
        "1 if the pattern covers the text, and 0 if not.",
        &[("text:chararray, pattern:chararray -> int", Run(|call| matching(call, i32::from)))],
        &[(r"RegexMatch('oak1', '[a-z]+\\d')", "1")],
    ),
    entry(
        "STRSPLIT string.Split",
        "The pieces between the matches of a pattern, by default one white space. A `limit` above 0 is the most \
         pieces to make. Empty pieces at the end are dropped unless there is a limit other than 0.",
        &[("text:chararray, [pattern:chararray], [limit:int] -> tuple", Fit(|_, _| Ok(PartLists::as_tuples(split))))],
        &[("STRSPLIT('a;b;c;;', ';')", "(a,b,c)"), ("STRSPLIT('expr=a=b', '=', 2)", "(expr,a=b)")],
    ),
    entry(
        "STRSPLITTOBAG",
        "Like STRSPLIT, with a tuple for each piece.",
        &[(
            "text:chararray, [pattern:chararray], [limit:int] -> bag",
            Fit(|_, _| Ok(Fitted::new(Type::opaque_bag(), |call| split(call)?.into_open_bags(call)))),
        )],
        &[("STRSPLITTOBAG('red,green,blue', ',')", "{(red),(green),(blue)}")],
    ),
    entry(
        "TOKENIZE",
        "The words between any of the delimiters, by default the space and `\",()*`.",
        &[(
            "text:chararray, [delimiters:chararray] -> bag",
            Fit(|call, _| {
                let token = Type::Tuple(Some(vec![Field::named("token", Type::Chararray)].into()));
                let tokens = Type::Bag(Arc::new(Field::named("tuple_of_tokens", token)));
                let source = call.arguments[0].field.name.as_deref().unwrap_or("null");
                Ok(Fitted::new(tokens, |call| tokenize(call)?.into_bags())
                    .named(format!("bag_of_tokenTuples_from_{source}")))
            }),
        )],
        &[("TOKENIZE('rain falls, rain (mostly) stops')", "{(rain),(falls),(rain),(mostly),(stops)}")],
    ),
];

fn index_of(call: &Call<'_>) -> Result<Column> {
    let (texts, start) = (call.texts(0), call.ints_or(2, 0));
    let mut finders = call.compiled(1, |part| Ok(Finder::new(part).into_owned()));
    call.try_map(|row| {
        let text = texts.value(row);
        let from = utf16::offset(text, start(row).max(0) as usize).unwrap_or(text.len());
        Ok(Some(position(text, finders.at(row)?.find(&text.as_bytes()[from..]).map(|at| from + at))))
    })
}

fn last_index_of(call: &Call<'_>) -> Result<Column> {
    let (texts, mut finders) = (call.texts(0), call.compiled(1, |part| Ok(FinderRev::new(part).into_owned())));
    call.try_map(|row| Ok(Some(position(texts.value(row), finders.at(row)?.rfind(texts.value(row))))))
}

#[inline]
fn position(text: &str, found: Option<usize>) -> i32 {
    found.map_or(-1, |at| utf16::length(&text[..at]) as i32)
}

fn replace(call: &Call<'_>) -> Result<Column> {
    if let (Some(pattern), Some(&[new @ ..0x80])) = (call.constant_text(1), call.constant_text(2).map(str::as_bytes))
        && !matches!(new, b'$' | b'\\')
        && let Some(old) = call.once(pattern, Pattern::search)?.separator().filter(|old| old.is_ascii())
        && let Some(replaced) = call.change_bytes(|bytes| {
            old.overwrite(bytes, new);
            true
        })?
    {
        return Ok(replaced);
    }
    let (texts, replacements) = (call.texts(0), call.texts(2));
    let (mut patterns, mut groups) = (call.compiled(1, Pattern::search), Groups::default());
    call.print(|row, out| patterns.at(row)?.replace_all(texts.value(row), replacements.value(row), &mut groups, out))
}

fn replace_each(call: &Call<'_>) -> Result<Column> {
    let (texts, maps) = (call.texts(0), call.lists(1));
    let (keys, values) = (member(&maps.items, 0)?, member(&maps.items, 1)?);
    let (mut patterns, mut groups) = (call.compiled_from(keys.as_string_view(), Pattern::search), Groups::default());
    let (replacements, mut before) = (values.as_string_view(), Vec::new());
    call.strict_in(0..1).print_or_null(|row, out| {
        let (text, start) = (texts.value(row), out.len());
        out.extend_from_slice(text.as_bytes());
        for entry in range_of(&maps, row).filter(|_| !trim(text).is_empty()) {
            if replacements.is_null(entry) {
                return Ok(None);
            }
            before.clear();
            before.extend(out.drain(start..));
            patterns.at(entry)?.replace_all(str::from_utf8(&before)?, replacements.value(entry), &mut groups, out)?;
        }
        Ok(Some(()))
    })
}

/// DEFINE's argument says whether a match must cover the text.
fn anchoring(call: &Call<'_>, is_whole: bool) -> fn(&str) -> Result<Pattern> {
    let is_whole = call.option(0).map_or(is_whole, |option| option.eq_ignore_ascii_case("true"));
    if is_whole { Pattern::whole } else { Pattern::search }
}

fn extract(call: &Call<'_>) -> Result<Column> {
    let (mut patterns, mut groups) = (call.compiled(1, anchoring(call, false)), Groups::default());
    let wanted = call.numbers::<i32>(2);
    call.map_parts(|row, text| {
        let is_found = patterns.at(row)?.find(text, 0, &mut groups)?;
        Ok(is_found.then(|| groups.get(text, wanted[row] as usize)).flatten())
    })
}

fn extract_all(call: &Call<'_>) -> Result<PartLists> {
    let (mut patterns, mut groups) = (call.compiled(1, anchoring(call, true)), Groups::default());
    PartLists::build(call, |row, text, parts| {
        let pattern = patterns.at(row)?;
        let is_found = pattern.find(text, 0, &mut groups)?;
        if is_found {
            (1..=pattern.group_count()).for_each(|group| parts.push_option(groups.get(text, group)));
        }
        Ok(is_found)
    })
}

fn search(call: &Call<'_>) -> Result<PartLists> {
    let (mut patterns, mut groups) = (call.compiled(1, Pattern::search), Groups::default());
    PartLists::build(call, |row, text, parts| {
        let pattern = patterns.at(row)?;
        pattern.each_match(text, &mut groups, |_, groups| {
            parts.push_option(groups.get(text, pattern.group_count().min(1)));
            Ok(true)
        })?;
        Ok(parts.count() > 0)
    })
}

fn split(call: &Call<'_>) -> Result<PartLists> {
    let (mut patterns, mut groups) = (call.compiled_or(1, r"\s", Pattern::search), Groups::default());
    let limit = call.ints_or(2, 0);
    PartLists::build(call, |row, text, parts| {
        let (pattern, limit) = (patterns.at(row)?, limit(row));
        let mut kept = usize::from(text.is_empty());
        let mut push = |parts: &mut Parts<'_>, piece: &str| {
            parts.push(piece);
            kept = if limit != 0 || !piece.is_empty() { parts.count() } else { kept };
            parts.count() + 1 != limit as usize
        };
        let rest = match pattern.separator() {
            _ if limit == 1 => text,
            Some(separator) => separator.split(text, |piece| push(parts, piece)),
            None => pattern.each_match(text, &mut groups, |piece, groups| {
                let is_empty_at_start = groups.end() == 0;
                Ok(is_empty_at_start || push(parts, piece))
            })?,
        };
        push(parts, rest);
        parts.truncate(kept);
        Ok(true)
    })
}

fn tokenize(call: &Call<'_>) -> Result<PartLists> {
    let mut delimiters = call.compiled_or(1, " \",()*", |set| Ok(CharClass::new(&set_of(set.chars()))));
    PartLists::build(call, |row, text, parts| {
        let mut push = |token: &str| {
            if !token.is_empty() {
                parts.push(token);
            }
            true
        };
        let last = delimiters.at(row)?.split(text, &mut push);
        Ok(push(last))
    })
}
