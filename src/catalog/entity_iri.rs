//! An entity's IRI from its type and its id, and back.

use oxrdf::{IriParseError, NamedNode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::entity_type::{COLUMN, COLUMN_IN_IRIS};

/// What form-URL-encoding escapes. A space, which it writes as `+`, is handled apart.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*').remove(b' ');

/// Fills in a dataset's `entity_iri`.
pub fn entity_iri(template: &str, entity_type: &str, id: &str) -> Result<NamedNode, IriParseError> {
    let entity_type = if entity_type.trim() == COLUMN { COLUMN_IN_IRIS } else { entity_type };
    NamedNode::new(
        template.replace("{entityType}", &segment(entity_type)).replace("{entityId}", &segment(id)),
    )
}

/// The id that [`entity_iri`] makes this IRI of.
pub(super) fn entity_id(iri: &NamedNode) -> String {
    let segment = iri.as_str().rsplit(['/', '#']).next().unwrap_or_default();
    percent_decode_str(&segment.replace('+', " ")).decode_utf8_lossy().into_owned()
}

/// A name as a segment of an IRI. One with a `%` that is encoded already stays as it is; a `+`
/// alone does not show that.
fn segment(name: &str) -> String {
    let name = name.trim();
    if name.contains('%')
        && let Ok(decoded) = percent_decode_str(&name.replace('+', " ")).decode_utf8()
        && encode(&decoded) == name
    {
        return name.to_owned();
    }
    encode(name)
}

fn encode(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string().replace(' ', "+")
}
