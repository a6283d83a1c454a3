//! Which predicates name or describe a thing, and which of its names is shown.

use indexmap::IndexSet;
use oxrdf::{LiteralRef, NamedNode, NamedNodeRef};

use super::words::stems;
use crate::config::{DatasetConfig, Languages};
use crate::rdf::{Prefixes, local_name};

const CONVENTIONAL_LABELS: [&str; 6] =
    ["rdfs:label", "skos:prefLabel", "skosxl:prefLabel", "foaf:name", "schema:name", "dct:title"];

const SKOS_XL: &str = "http://www.w3.org/2008/05/skos-xl#";
/// It leads from a SKOS-XL label to its text.
pub const LITERAL_FORM: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2008/05/skos-xl#literalForm");
pub const OBO_DEFINITION: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://purl.obolibrary.org/obo/IAO_0000115");

/// The OBO Foundry's predicates, whose names say nothing.
const OBO_ROLES: [(&str, Role); 4] = [
    (OBO_DEFINITION.as_str(), Role::Description),
    ("http://purl.obolibrary.org/obo/IAO_0000111", Role::Synonym),
    ("http://purl.obolibrary.org/obo/IAO_0000118", Role::Synonym),
    ("http://purl.obolibrary.org/obo/IAO_0000589", Role::Synonym),
];

// The last words of predicates' names, as stems.
const NAME_ENDINGS: [&str; 3] = ["label", "nam", "titl"];
const SYNONYM_ENDINGS: [&str; 2] = ["synonym", "alia"];
const CODE_ENDINGS: [&str; 5] = ["id", "identifier", "cod", "symbol", "notation"];
const DESCRIPTION_ENDINGS: [&str; 6] =
    ["comment", "description", "definition", "abstract", "summari", "not"];
/// The first words that make a name a synonym.
const SYNONYM_STARTS: [&str; 4] = ["alt", "alternat", "alternativ", "hidden"];

/// It matches at least the IRIs of the predicates whose role is [`Role::Name`] or
/// [`Role::Synonym`], if case is ignored.
pub const NAMING_PATTERN: &str = "(label|name|title|synonym|alias|IAO_0000(111|118|589))s?$";

/// What a text is to the thing that has it, the most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A label, with its predicate's place in [`label_predicates`].
    Label(u8),
    Name,
    Synonym,
    /// A name if few things share it. A country's code on each address is only a value.
    Code,
    /// Any other short string.
    Value,
    Description,
}

/// A text that a thing has.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    pub role: Role,
    pub predicate: NamedNodeRef<'a>,
    pub literal: LiteralRef<'a>,
}

/// The predicates that hold labels: the configured ones, followed by the conventional ones.
pub fn label_predicates(settings: &DatasetConfig) -> Vec<NamedNode> {
    let prefixes = Prefixes::default();
    let mut predicates: IndexSet<_> =
        settings.label_predicates.iter().map(|iri| iri.0.clone()).collect();
    predicates.extend(CONVENTIONAL_LABELS.iter().filter_map(|name| prefixes.expand(name)));
    predicates.into_iter().collect()
}

/// Whether a predicate's values are SKOS-XL labels, which have their text as [`LITERAL_FORM`].
pub fn leads_to_label_node(predicate: NamedNodeRef<'_>) -> bool {
    let name = predicate.as_str().strip_prefix(SKOS_XL);
    matches!(name, Some("prefLabel" | "altLabel" | "hiddenLabel"))
}

/// The text to show for a thing. `None` if none of the texts names it.
pub fn best_label<'a>(
    texts: impl IntoIterator<Item = Text<'a>>,
    languages: &Languages,
) -> Option<Text<'a>> {
    let names = texts.into_iter().filter(|text| text.role <= Role::Synonym);
    names.min_by_key(|text| {
        (
            text.role >= Role::Name,
            languages.rank(text.literal),
            text.role,
            text.literal.language().is_none(),
            // This puts `name` before `firstName`.
            local_name(text.predicate.as_str()).len(),
            text.literal.value(),
        )
    })
}

impl Role {
    /// The role of a predicate's values. Unless it is one of `labels`, the last word of its name
    /// decides, so any vocabulary's `fullName` or `productCode` has a role of its own.
    pub fn of(predicate: NamedNodeRef<'_>, labels: &[NamedNode]) -> Self {
        if let Some(place) = labels.iter().position(|label| *label == predicate) {
            return Self::Label(place.try_into().unwrap_or(u8::MAX));
        }
        if let Some((_, role)) = OBO_ROLES.iter().find(|(iri, _)| *iri == predicate.as_str()) {
            return *role;
        }
        let words = stems(local_name(predicate.as_str()));
        let ends_in = |list: &[&str]| words.last().is_some_and(|word| list.contains(&&**word));
        if ends_in(&NAME_ENDINGS) && !SYNONYM_STARTS.contains(&words[0].as_str()) {
            Self::Name
        } else if ends_in(&NAME_ENDINGS) || ends_in(&SYNONYM_ENDINGS) {
            Self::Synonym
        } else if ends_in(&CODE_ENDINGS) {
            Self::Code
        } else if ends_in(&DESCRIPTION_ENDINGS) {
            Self::Description
        } else {
            Self::Value
        }
    }
}
