//! Piggybank's functions of XML and addresses.

use std::collections::hash_map::Entry;

use anyhow::{Context as _, Result};
use foldhash::HashMap;
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, XPath};

use super::call::Call;
use super::entry::Form::Run;
use super::entry::{Builtin, entry};
use super::pattern::{Groups, Pattern};
use super::xml::{self, Steps};
use crate::column::{Column, from_values};
use crate::types::{Type, Value};

/// The library reads paths by recursion.
const MAX_PATH_LENGTH: usize = 1000;

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "xml.XPath",
        "The text that an XPath finds first in a document, or null for bad XML. Namespaces are ignored.",
        &[(
            "xml:chararray, path:chararray, [cache:boolean], [ignoreNamespace:boolean] -> chararray",
            Run(|call| evaluate(call, false)),
        )],
        &[("XPath('<tree id=\"7\"><name>oak</name></tree>', 'tree/name')", "oak")],
    ),
    entry(
        "xml.XPathAll",
        "A tuple of the text of each node that an XPath finds at any depth, or null for bad XML.",
        &[(
            "xml:chararray, path:chararray, [cache:boolean], [ignoreNamespace:boolean] -> tuple",
            Run(|call| evaluate(call, true)),
        )],
        &[("XPathAll('<tree><bird>owl</bird><bird>jay</bird></tree>', 'tree/bird')", "(owl,jay)")],
    ),
    entry(
        "util.apachelogparser.HostExtractor",
        "The host of a URL in small letters, or null if the text is no URL.",
        &[("url:chararray -> chararray", Run(hosts))],
        &[("HostExtractor('http://WWW.Example.org:8080/a?b=1')", "www.example.org")],
    ),
];

fn hosts(call: &Call<'_>) -> Result<Column> {
    let url = call.once(r"(?i)^\s*(?:https?|ftp|file)://(?:[^/?#@]*@)?(\[[^\]]*\]|[^/?#:\s]*)", Pattern::search)?;
    let (texts, mut groups) = (call.texts(0), Groups::default());
    call.print_or_null(|row, out| {
        let text = texts.value(row);
        let host = url.find(text, 0, &mut groups)?.then(|| groups.get(text, 1)).flatten();
        Ok(host.map(|host| out.extend_from_slice(host.to_lowercase().as_bytes())))
    })
}

/// With `wants_all`, a relative path may start at any depth.
fn evaluate(call: &Call<'_>, wants_all: bool) -> Result<Column> {
    // The library's compiled paths cannot pass between threads, so they last for one batch.
    let (context, mut compiled) = (Context::new(), HashMap::<&str, (XPath, Option<Steps>)>::default());
    let mut answers = vec![Value::Null; call.rows];
    for row in (0..call.rows).filter(|row| !call.is_null(*row)) {
        let (text, path) = (call.texts(0).value(row), call.texts(1).value(row));
        let (general, steps) = match compiled.entry(path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(compile(call, path, wants_all)?),
        };
        if let Some(answer) = steps.as_mut().and_then(|steps| steps.follow(text, wants_all)) {
            answers[row] = answer;
        } else if let Some(package) = xml::tree(text) {
            let found = general.evaluate(&context, package.as_document().root());
            let found = found.with_context(|| format!("cannot follow the XPath `{path}`"))?;
            answers[row] = if wants_all { texts_of(found) } else { Value::Chararray(found.string()) };
        }
    }
    let ty = if wants_all { Type::Tuple(None) } else { Type::Chararray };
    call.counting_nulls("text that is not XML", from_values(&ty, &answers)?)
}

fn compile(call: &Call<'_>, path: &str, starts_anywhere: bool) -> Result<(XPath, Option<Steps>)> {
    let prefixes = call.once(r#"("[^"]*"|'[^']*')|[\w.-]+:(?=[\w*])"#, Pattern::search)?;
    let mut plain = if starts_anywhere && !path.starts_with('/') { b"//".to_vec() } else { Vec::new() };
    prefixes.replace_all(path, "$1", &mut Groups::default(), &mut plain)?;
    let (plain, is_modest) =
        (str::from_utf8(&plain)?, path.len() <= MAX_PATH_LENGTH && path.matches(['(', '[']).count() <= 50);
    let built = is_modest.then(|| Factory::new().build(plain).ok()?).flatten();
    let general =
        built.with_context(|| format!("`{path}` is not a valid XPath of up to {MAX_PATH_LENGTH} characters"))?;
    Ok((general, Steps::parse(plain)))
}

/// As in Pig, a node with several children gives their texts with commas between them.
fn texts_of(found: sxd_xpath::Value<'_>) -> Value {
    let sxd_xpath::Value::Nodeset(nodes) = found else { return Value::Tuple(vec![Value::Chararray(found.string())]) };
    let text = |node: Node<'_>| match node.children().iter().map(Node::string_value).collect::<Vec<_>>() {
        _ if node.element().is_none() => Value::Chararray(node.string_value()),
        children if children.is_empty() => Value::Null,
        children => Value::Chararray(children.join(", ")),
    };
    Value::Tuple(nodes.document_order().into_iter().map(text).collect())
}
