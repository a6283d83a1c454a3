//! Reads text as people save it: gzipped or not, in UTF-8, in UTF-16, or in what an XML declaration names.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// Enough to get past a licence header to the first statement.
pub const HEAD_BYTES: u64 = 8192;

/// The start of the text, and a reader of the whole of it in UTF-8. Bytes that are no text come through as they are.
pub fn decode<'a>(input: impl Read + 'a) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let (head, input) = peek(input)?;
    let input: Box<dyn Read + 'a> =
        if head.starts_with(&[0x1f, 0x8b]) { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
    let (head, input) = peek(input)?;
    let encoding = match head[..] {
        // Without a byte order mark, UTF-16 shows in the zero beside each ASCII character.
        [1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => declared(&head)
            .and_then(|label| Encoding::for_label(&head[label]))
            .filter(|encoding| encoding.is_ascii_compatible() && *encoding != UTF_8),
    };
    let mut text = DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(input);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    declare_utf8(&mut head);
    Ok((head.clone(), Cursor::new(head).chain(text)))
}

/// Corrects the XML declaration of a text that is UTF-8 by now, since the parser would believe it.
pub fn declare_utf8(text: &mut Vec<u8>) {
    if let Some(label) = declared(text) {
        text.splice(label, *b"utf-8");
    }
}

/// Where an XML declaration names the encoding.
fn declared(text: &[u8]) -> Option<Range<usize>> {
    let declaration = text.split(|byte| *byte == b'>').next().filter(|start| start.starts_with(b"<?xml"))?;
    let key = declaration.windows(8).position(|word| word == b"encoding")?;
    let mut quotes = (key..declaration.len()).filter(|at| matches!(declaration[*at], b'"' | b'\''));
    Some(quotes.next()? + 1..quotes.next()?)
}

fn peek(mut input: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(input)))
}
