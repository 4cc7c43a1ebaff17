//! Reading XML for XPath: into a tree, or for the common paths straight to the answer.
//!
//! Only the local part of each name counts, since a fragment of a file seldom declares its prefixes.

use std::borrow::Cow;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use sxd_document::Package;
use sxd_document::dom::Element;

use crate::types::Value;

/// The library walks a tree by recursion.
const MAX_DEPTH: usize = 200;

enum Piece<'a> {
    Open(&'a BytesStart<'a>),
    /// A part of a run of text.
    Text(&'a str),
    Close,
}

/// `None` if the text is not one well-formed element, or if `visit` gives up.
#[inline]
fn read(xml: &str, mut visit: impl FnMut(Piece<'_>) -> Option<()>) -> Option<()> {
    let (mut reader, mut depth, mut has_root) = (Reader::from_str(xml), 0usize, false);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let text = match reader.read_event().ok()? {
            Event::Start(tag) => {
                (depth < MAX_DEPTH && (depth > 0 || !has_root)).then_some(())?;
                (depth, has_root) = (depth + 1, true);
                visit(Piece::Open(&tag))?;
                continue;
            }
            Event::End(_) => {
                depth = depth.checked_sub(1)?;
                visit(Piece::Close)?;
                continue;
            }
            Event::Text(part) => part.xml10_content(),
            Event::CData(part) => part.xml10_content(),
            Event::GeneralRef(name) => {
                quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).ok()?.into_owned().into()
            }
            Event::Eof => return (has_root && depth == 0).then_some(()),
            _ => continue,
        };
        if depth > 0 { visit(Piece::Text(&text))? } else { text.trim().is_empty().then_some(())? }
    }
}

/// `None` if one is malformed.
fn each_attribute(tag: &BytesStart<'_>, mut visit: impl FnMut(&str, Cow<'_, str>)) -> Option<()> {
    tag.attributes().with_checks(false).try_for_each(|attribute| {
        let attribute = attribute.ok()?;
        visit(attribute.key.local_name().as_ref(), attribute.normalized_value(XmlVersion::Implicit1_0).ok()?);
        Some(())
    })
}

pub(super) fn tree(xml: &str) -> Option<Package> {
    let package = Package::new();
    let document = package.as_document();
    let (mut open, mut text): (Vec<Element<'_>>, _) = (Vec::new(), String::new());
    read(xml, |piece| {
        if !matches!(piece, Piece::Text(_)) && !text.is_empty() {
            open.last()?.append_child(document.create_text(&std::mem::take(&mut text)));
        }
        match piece {
            Piece::Open(tag) => {
                let element = document.create_element(tag.local_name().as_ref());
                each_attribute(tag, |name, value| _ = element.set_attribute_value(name, &value))?;
                open.last()
                    .map_or_else(|| document.root().append_child(element), |parent| parent.append_child(element));
                open.push(element);
            }
            Piece::Text(part) => text.push_str(part),
            Piece::Close => _ = open.pop(),
        }
        Some(())
    })?;
    Some(package)
}

/// A path of names only, such as `tree/name`, `//bird` or `/tree/@id`.
pub(super) struct Steps {
    names: Vec<String>,
    starts_anywhere: bool,
    attribute: Option<String>,
    /// For each open element, bit `n` is set if it ends a match of the first `n` names.
    open: Vec<u64>,
}

impl Steps {
    pub fn parse(path: &str) -> Option<Self> {
        let (elements, attribute) =
            path.split_once("/@").map_or((path, None), |(elements, name)| (elements, Some(name)));
        let names = elements.strip_prefix("//").or(elements.strip_prefix('/')).unwrap_or(elements).split('/');
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|next| next.is_alphanumeric() || "_-.".contains(next))
        };
        (names.clone().chain(attribute).all(is_name) && names.clone().count() < 64).then(|| Self {
            names: names.map(String::from).collect(),
            starts_anywhere: path.starts_with("//"),
            attribute: attribute.map(String::from),
            open: Vec::new(),
        })
    }

    /// The text of the first match, or a tuple for all. `None` leaves the answer to the tree, as when a match
    /// has elements inside it.
    pub fn follow(&mut self, xml: &str, wants_all: bool) -> Option<Value> {
        let (mut found, mut text, goal) = (Vec::new(), None::<String>, 1 << self.names.len());
        self.open.clear();
        read(xml, |piece| {
            match piece {
                Piece::Open(_) if text.is_some() => return None,
                Piece::Open(tag) => {
                    let before = self.open.last().map_or(1, |matched| matched | u64::from(self.starts_anywhere));
                    let name = tag.local_name();
                    let steps = self.names.iter().rfold(0, |steps, step| steps << 1 | u64::from(step == name.as_ref()));
                    self.open.push((before & steps) << 1);
                    let is_match = (before & steps) << 1 & goal != 0 && (wants_all || found.is_empty());
                    text = (is_match && self.attribute.is_none()).then(String::new);
                    let wanted = self.attribute.as_deref().filter(|_| is_match);
                    each_attribute(tag, |name, value| {
                        found.extend((Some(name) == wanted).then(|| Value::Chararray(value.into())))
                    })?;
                }
                Piece::Text(part) => text.iter_mut().for_each(|text| text.push_str(part)),
                Piece::Close => {
                    self.open.pop();
                    found.extend(
                        text.take().map(|text| {
                            if wants_all && text.is_empty() { Value::Null } else { Value::Chararray(text) }
                        }),
                    );
                }
            }
            Some(())
        })?;
        Some(if wants_all {
            Value::Tuple(found)
        } else {
            found.into_iter().next().unwrap_or(Value::Chararray(String::new()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_find_what_the_tree_does() {
        let xml = "<?xml version='1.0'?><a id='1'><x:b id='2'>one &amp; <![CDATA[<two>]]></x:b><c><b id='3'/><a><b>deep</b></a></c></a>";
        let package = tree(xml).unwrap();
        for path in ["a/b", "/a/c/b", "//b", "//c/a/b", "a/@id", "//c/b/@id", "b", "a/c/@id"] {
            let expected = sxd_xpath::evaluate_xpath(&package.as_document(), path).unwrap().string();
            assert_eq!(Steps::parse(path).unwrap().follow(xml, false), Some(Value::Chararray(expected)), "{path}");
        }
        assert_eq!(Steps::parse("a/c").unwrap().follow(xml, false), None);
    }

    #[test]
    fn malformed_text_is_refused() {
        for xml in ["", "text", "<a>", "<a></b>", "<a/><b/>", "<a x=1/>", "<a>&nothing;</a>", &"<a>".repeat(9999)] {
            assert!(tree(xml).is_none(), "{xml}");
        }
    }
}
