//! The arguments that name an entity.

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalog::entity_iri;
use crate::dataset::Reader;
use crate::error::{Code, Error, Result};
use crate::tools::kit::Iri;

/// The warning for an entity that the data does not have.
pub const UNKNOWN_ENTITY: &str =
    "No triple has this IRI as its subject or object. entity_search finds an entity by its name.";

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
    /// The entity's IRI. `None` if no entity was named.
    pub async fn iri(&self, reader: &Reader) -> Result<Option<NamedNode>> {
        let by_id = self.iri_by_id(&reader.settings().entity_iri)?;
        let Some(given) = &self.entity_uri else { return Ok(by_id) };
        let given = given.resolve(reader, "entityUri").await?;
        if by_id.is_some_and(|by_id| by_id != given) {
            return Err(invalid("`entityUri` and `entityId` name different entities"));
        }
        Ok(Some(given))
    }

    fn iri_by_id(&self, template: &str) -> Result<Option<NamedNode>> {
        let Some(id) = &self.entity_id else { return Ok(None) };
        if self.entity_type.is_none() && template.contains("{entityType}") {
            return match self.entity_uri {
                Some(_) => Ok(None),
                None => Err(invalid("`entityId` needs `entityType`")),
            };
        }
        match entity_iri(template, self.entity_type.as_deref().unwrap_or_default(), id) {
            Ok(iri) => Ok(Some(iri)),
            Err(cause) => {
                Err(invalid(&format!("`entityId` and `entityType` make no IRI: {cause}")))
            }
        }
    }
}

pub fn invalid(why: &str) -> Error {
    Code::InvalidArgument.error(why, "Give `entityUri`, or `entityId` and `entityType`.")
}
