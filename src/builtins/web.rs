//! Piggybank's functions of XML and addresses.

use anyhow::{Context as _, Result};
use foldhash::HashMap;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use sxd_document::Package;
use sxd_document::dom::Element;
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, XPath};

use super::call::Call;
use super::entry::Form::Run;
use super::entry::{Builtin, entry};
use super::pattern::{Groups, Pattern};
use crate::column::{Column, from_values};
use crate::types::{Type, Value};

/// The library walks documents and paths by recursion.
const MAX_DEPTH: usize = 200;
const MAX_PATH_LENGTH: usize = 1000;

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "xml.XPath",
        "The text that an XPath finds first in a document, or null for bad XML. Namespaces are ignored.",
        &[(
            "xml:chararray, path:chararray, [cache:boolean], [ignoreNamespace:boolean] -> chararray",
            Run(|call| evaluate(call, &Type::Chararray, "", |found| Value::Chararray(found.string()))),
        )],
        &[("XPath('<tree id=\"7\"><name>oak</name></tree>', 'tree/name')", "oak")],
    ),
    entry(
        "xml.XPathAll",
        "A tuple of the text of each node that an XPath finds at any depth, or null for bad XML.",
        &[(
            "xml:chararray, path:chararray, [cache:boolean], [ignoreNamespace:boolean] -> tuple",
            Run(|call| evaluate(call, &Type::Tuple(None), "//", texts_of)),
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

/// A relative path gets `start` before it.
fn evaluate(call: &Call<'_>, ty: &Type, start: &str, answer: fn(sxd_xpath::Value<'_>) -> Value) -> Result<Column> {
    // The library's compiled paths cannot pass between threads, so they last for one batch.
    let (context, mut compiled) = (Context::new(), HashMap::<&str, XPath>::default());
    let mut answers = vec![Value::Null; call.rows];
    for row in (0..call.rows).filter(|row| !call.is_null(*row)) {
        let path = call.texts(1).value(row);
        if !compiled.contains_key(path) {
            compiled.insert(path, compile(call, path, if path.starts_with('/') { "" } else { start })?);
        }
        if let Some(package) = parse(call.texts(0).value(row)) {
            let found = compiled[path].evaluate(&context, package.as_document().root());
            answers[row] = answer(found.with_context(|| format!("cannot follow the XPath `{path}`"))?);
        }
    }
    call.counting_nulls("text that is not XML", from_values(ty, &answers)?)
}

fn compile(call: &Call<'_>, path: &str, start: &str) -> Result<XPath> {
    let prefixes = call.once(r#"("[^"]*"|'[^']*')|[\w.-]+:(?=[\w*])"#, Pattern::search)?;
    let mut plain = start.as_bytes().to_vec();
    prefixes.replace_all(path, "$1", &mut Groups::default(), &mut plain)?;
    let is_modest = path.len() <= MAX_PATH_LENGTH && path.matches(['(', '[']).count() <= 50;
    let built = is_modest.then(|| Factory::new().build(str::from_utf8(&plain).ok()?).ok()?).flatten();
    built.with_context(|| format!("`{path}` is not a valid XPath of up to {MAX_PATH_LENGTH} characters"))
}

/// The document with only the local part of each name, since a fragment of a file seldom declares its prefixes.
fn parse(xml: &str) -> Option<Package> {
    let package = Package::new();
    let (document, mut reader) = (package.as_document(), Reader::from_str(xml));
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut text): (Vec<Element<'_>>, _) = (Vec::new(), String::new());
    loop {
        let event = reader.read_event().ok()?;
        if matches!(event, Event::Start(_) | Event::End(_) | Event::Eof) && !text.is_empty() {
            match open.last() {
                Some(parent) => parent.append_child(document.create_text(&text)),
                None => text.trim().is_empty().then_some(())?,
            }
            text.clear();
        }
        match event {
            Event::Start(tag) => {
                let element = document.create_element(tag.local_name().as_ref());
                for attribute in tag.attributes() {
                    let attribute = attribute.ok()?;
                    let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
                    element.set_attribute_value(attribute.key.local_name().as_ref(), &value);
                }
                match open.last() {
                    Some(parent) => (open.len() < MAX_DEPTH).then(|| parent.append_child(element))?,
                    None => document.root().children().is_empty().then(|| document.root().append_child(element))?,
                }
                open.push(element);
            }
            Event::End(_) => _ = open.pop()?,
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).ok()?)
            }
            Event::Eof => break,
            _ => {}
        }
    }
    (open.is_empty() && !document.root().children().is_empty()).then_some(package)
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
