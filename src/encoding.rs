//! Reads text as people save it: compressed or not, in UTF-8, in UTF-16, or in what an XML
//! declaration names.

use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_rw::{DecodingReader, MalformedError};

/// Enough to get past a licence header to the first statement.
const HEAD_BYTES: usize = 8192;

/// The byte order mark of UTF-8.
pub const UTF8_BOM: &[u8] = "\u{FEFF}".as_bytes();

/// The start of the text, and a reader of the whole of it in UTF-8.
///
/// Malformed text in another encoding is an error. Malformed UTF-8 comes through as it is, for the
/// parser to report with its position.
pub fn decode<'a>(input: impl Read + 'a) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut input = decompress(input)?;
    let mut head = read_head(&mut input)?;
    let encoding = match Encoding::for_bom(&head) {
        Some((encoding, mark_length)) => {
            head.drain(..mark_length);
            encoding
        }
        None => unmarked_encoding(&head),
    };
    if encoding != UTF_8 {
        let encoded = BufReader::new(Cursor::new(head).chain(input));
        input = Box::new(DecodingReader::new(encoded, encoding.new_decoder_without_bom_handling()));
        head = read_head(&mut input)?;
    }
    declare_utf8(&mut head);
    Ok((head.clone(), Cursor::new(head).chain(input)))
}

/// The whole text in UTF-8. Fails with `FileTooLarge` if that has more than `max_bytes`.
pub fn read_whole(input: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let (_, text) = decode(input)?;
    let mut bytes = Vec::new();
    text.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// A text that needs no decoding, without what it still says about the encoding that it once had.
pub fn without_encoding(text: &str) -> Vec<u8> {
    let bytes = text.as_bytes();
    let mut bytes = bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes).to_vec();
    declare_utf8(&mut bytes);
    bytes
}

/// Whether a reader from [`decode`] failed because its bytes are not valid in their encoding.
pub fn is_malformed_text(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<MalformedError>())
}

/// Reads the first [`HEAD_BYTES`], or all if there are fewer.
pub fn read_head(input: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// The first [`HEAD_BYTES`], or all if there are fewer.
pub fn head_of(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(HEAD_BYTES)]
}

/// Whether it is the start of gzip, bzip2, xz or Zstandard.
pub fn is_compressed(head: &[u8]) -> bool {
    compression(head) != niffler::Format::No
}

fn compression(head: &[u8]) -> niffler::Format {
    // niffler fails on input that is shorter than the longest signature.
    niffler::sniff(Box::new(head)).map_or(niffler::Format::No, |(_, format)| format)
}

/// Unpacks what is compressed, and passes anything else through.
fn decompress<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let head = read_head(&mut input)?;
    let compression = compression(&head);
    let input = Box::new(Cursor::new(head).chain(input));
    match compression {
        niffler::Format::No => Ok(input),
        // niffler would stop after the first of several xz streams, as parallel packers write them.
        niffler::Format::Lzma => Ok(Box::new(liblzma::read::XzDecoder::new_multi_decoder(input))),
        _ => niffler::get_reader(input).map(|(reader, _)| reader).map_err(io::Error::other),
    }
}

/// The encoding of a text with no byte order mark, found much as
/// [XML does](https://www.w3.org/TR/xml/#sec-guessing-no-ext-info).
fn unmarked_encoding(head: &[u8]) -> &'static Encoding {
    match head {
        // UTF-16 shows in the zero beside each ASCII character.
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => declared_encoding(head).unwrap_or(UTF_8),
    }
}

/// `None` if none is declared, or one that the declaration itself is not written in.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let label = &head[encoding_label(head)?];
    Encoding::for_label(label).filter(|encoding| encoding.is_ascii_compatible())
}

/// Corrects the XML declaration of a text that is UTF-8 by now, since the parser would believe it.
fn declare_utf8(text: &mut Vec<u8>) {
    if let Some(label) = encoding_label(text) {
        text.splice(label, *b"utf-8");
    }
}

/// Where an XML declaration names the encoding. `None` if the text starts with no such declaration.
fn encoding_label(text: &[u8]) -> Option<Range<usize>> {
    const KEY: &[u8] = b"encoding";

    if !text.starts_with(b"<?xml") {
        return None;
    }
    let declaration = text.split(|byte| *byte == b'>').next()?;
    let key = declaration.windows(KEY.len()).position(|word| word == KEY)?;
    let mut quotes = (key..declaration.len()).filter(|at| matches!(declaration[*at], b'"' | b'\''));
    let start = quotes.next()? + 1;
    let end = quotes.next()?;
    Some(start..end)
}
