//! The pass that makes XML plain for the RDF/XML parser. The input is a document.

use bytes::Buf;
use oxrdfio::RdfFormat;

use super::reply::items;
use crate::rdf::ReplyFormat;

const RDF_XML: ReplyFormat = ReplyFormat::Graph(RdfFormat::RdfXml);

/// A document reads the same when it arrives in two pieces, and with the line ends of Windows.
pub fn check(document: &[u8]) {
    items(ReplyFormat::Xml, document, &[]);
    let triples = items(RDF_XML, document, &[]);

    // The first piece of a reply is never shorter than a byte order mark.
    if let Some((start, rest)) = document.split_at_checked(document.len() / 2 + 8) {
        assert_eq!(triples, items(RDF_XML, start.chain(rest).reader(), &[]));
    }
    if let Ok(text) = str::from_utf8(document)
        && !text.contains('\r')
    {
        assert_eq!(triples, items(RDF_XML, text.replace('\n', "\r\n").as_bytes(), &[]));
    }
}
