//! The readers of SPARQL results in JSON. The input is a reply.

use super::reply::{ByteByByte, items};
use crate::rdf::ReplyFormat;

/// A reply reads the same however it arrives, and is refused if its end is missing.
///
/// The reader of plain rows takes only a row that has arrived whole, so this also compares it with
/// the general reader.
pub fn check(reply: &[u8]) {
    for columns in [&[][..], &["a".to_owned(), "b".to_owned()]] {
        let at_once = items(ReplyFormat::Json, reply, columns);
        assert_eq!(at_once, items(ReplyFormat::Json, ByteByByte(reply), columns));
        if at_once.is_some()
            && let Some((_, cut)) = reply.trim_ascii_end().split_last()
        {
            assert_eq!(items(ReplyFormat::Json, cut, columns), None);
        }
    }
}
