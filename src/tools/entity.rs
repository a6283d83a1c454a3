//! The arguments that name an entity.

use oxrdf::NamedNode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Code, Result};
use crate::router::{Call, Iri};

/// What form-URL-encoding escapes. A space, which it writes as `+`, is handled apart.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*').remove(b' ');

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entity {
    /// With entityType, instead of entityUri.
    entity_id: Option<String>,
    /// Such as table or glossaryTerm.
    entity_type: Option<String>,
    /// The entity's IRI.
    entity_uri: Option<Iri>,
}

impl Entity {
    /// The entity's IRI, if one was named.
    pub fn iri(&self, call: &Call) -> Result<Option<NamedNode>> {
        let template = &call.dataset()?.settings.entity_iri;
        let invalid = |why: &str| {
            Code::InvalidArgument.error(why, "Give `entityUri`, or `entityId` and `entityType`.")
        };
        let from_id = match (&self.entity_id, &self.entity_type) {
            (Some(_), None) if template.contains("{entityType}") && self.entity_uri.is_none() => {
                return Err(invalid("`entityId` needs `entityType`"));
            }
            (Some(_), None) if template.contains("{entityType}") => None,
            (Some(id), kind) => {
                let iri = template
                    .replace("{entityType}", &encode(kind.as_deref().unwrap_or_default()))
                    .replace("{entityId}", &encode(id));
                Some(NamedNode::new(iri).map_err(|cause| {
                    invalid(&format!("`entityId` and `entityType` make no IRI: {cause}"))
                })?)
            }
            (None, _) => None,
        };
        match (
            self.entity_uri.as_ref().map(|iri| iri.resolve(call, "entityUri")).transpose()?,
            from_id,
        ) {
            (Some(given), Some(from_id)) if given != from_id => {
                Err(invalid("`entityUri` and `entityId` name different entities"))
            }
            (given, from_id) => Ok(given.or(from_id)),
        }
    }
}

/// A name as a segment of an IRI. One with a `%` that is encoded already stays as it is; a `+`
/// alone does not show that.
fn encode(name: &str) -> String {
    let once = |name: &str| utf8_percent_encode(name, ESCAPED).to_string().replace(' ', "+");
    let name = name.trim();
    let is_encoded = name.contains('%')
        && percent_decode_str(&name.replace('+', " "))
            .decode_utf8()
            .is_ok_and(|plain| once(&plain) == name);
    if is_encoded { name.to_owned() } else { once(name) }
}
