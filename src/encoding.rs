//! Reads text as people save it: compressed or not, in UTF-8, in UTF-16, or in what an XML
//! declaration names.

use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_rw::DecodingReader;

/// Enough to get past a licence header to the first statement.
pub const HEAD_BYTES: u64 = 8192;

/// The start of the text, and a reader of the whole of it in UTF-8.
///
/// Malformed text in another encoding is an error. Malformed UTF-8 comes through as it is, for the
/// parser to report.
pub fn decode<'a>(input: impl Read + 'a) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let (head, mut input) = peek(decompress(input)?)?;
    let (encoding, mark_bytes) =
        Encoding::for_bom(&head).unwrap_or_else(|| (unmarked_encoding(&head), 0));
    input.read_exact(&mut [0; 3][..mark_bytes])?;
    let mut text: Box<dyn Read + 'a> = if encoding == UTF_8 {
        Box::new(input)
    } else {
        Box::new(DecodingReader::new(
            BufReader::new(input),
            encoding.new_decoder_without_bom_handling(),
        ))
    };
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    declare_utf8(&mut head);
    Ok((head.clone(), Cursor::new(head).chain(text)))
}

/// The whole text in UTF-8. It is an error if that has more than `max_bytes`.
pub fn read_whole(input: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decode(input)?.1.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// Unpacks gzip, bzip2, xz and Zstandard, and passes anything else through.
fn decompress<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    /// niffler refuses input that is shorter than the longest signature.
    const SIGNATURE_BYTES: usize = 5;
    let (head, input) = peek(input)?;
    if head.len() < SIGNATURE_BYTES {
        return Ok(Box::new(input));
    }
    // niffler would stop after the first of several xz streams, as parallel packers write them.
    if head.starts_with(b"\xFD7zXZ") {
        return Ok(Box::new(liblzma::read::XzDecoder::new_multi_decoder(input)));
    }
    niffler::get_reader(Box::new(input)).map(|(reader, _)| reader).map_err(io::Error::other)
}

fn unmarked_encoding(head: &[u8]) -> &'static Encoding {
    match head {
        // UTF-16 shows in the zero beside each ASCII character.
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => declared(head)
            .and_then(|label| Encoding::for_label(&head[label]))
            .filter(|encoding| encoding.is_ascii_compatible())
            .unwrap_or(UTF_8),
    }
}

/// Corrects the XML declaration of a text that is UTF-8 by now, since the parser would believe it.
pub fn declare_utf8(text: &mut Vec<u8>) {
    if let Some(label) = declared(text) {
        text.splice(label, *b"utf-8");
    }
}

/// Where an XML declaration names the encoding.
fn declared(text: &[u8]) -> Option<Range<usize>> {
    let declaration =
        text.split(|byte| *byte == b'>').next().filter(|start| start.starts_with(b"<?xml"))?;
    let key = declaration.windows(8).position(|word| word == b"encoding")?;
    let mut quotes = (key..declaration.len()).filter(|at| matches!(declaration[*at], b'"' | b'\''));
    Some(quotes.next()? + 1..quotes.next()?)
}

fn peek(mut input: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(input)))
}
