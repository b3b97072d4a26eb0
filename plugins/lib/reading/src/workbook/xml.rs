//! Walks through the XML files of an xlsx or ods workbook. Names are compared without their namespaces.

use std::borrow::Cow;
use std::io::{BufReader, Read};

use pozzolan_sdk::Result;
use quick_xml::events::{BytesStart, Event};

/// One step through a document. An empty element gives both a start and an end.
pub enum Step<'a> {
    Start(&'a str, &'a BytesStart<'a>),
    Text(&'a str),
    End(&'a str),
}

pub fn walk(document: impl Read, mut visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(document));
    // The checks are as lenient as calamine's, so that no workbook that it can read is refused here.
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => visit(Step::Start(element.local_name().as_ref(), &element))?,
            Event::Text(text) => visit(Step::Text(&text))?,
            Event::End(element) => visit(Step::End(element.local_name().as_ref()))?,
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

/// An attribute's value as it is written, with any escapes still in it.
pub fn attribute<'a>(element: &'a BytesStart, name: &str) -> Option<Cow<'a, str>> {
    let mut attributes = element.attributes();
    let found = attributes.with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name);
    Some(found?.value)
}

pub fn is_true(element: &BytesStart, name: &str) -> bool {
    matches!(attribute(element, name).as_deref(), Some("1" | "true"))
}
