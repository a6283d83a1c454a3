//! The languages in which a dataset's labels are wanted.

use oxilangtag::LanguageTag;
use oxrdf::LiteralRef;
use serde::Deserialize;

use crate::text::is_in_language_range;

/// The tag of a text that holds in all languages.
const ALL_LANGUAGES: &str = "mul";

/// Language tags in lower case, the best first. There is at least one.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Languages(Vec<String>);

impl Languages {
    pub fn tags(&self) -> &[String] {
        &self.0
    }

    /// How far down the list a text's language is. A text that has none suits everybody, so it has
    /// rank 0. English comes after the list, and all other languages after that.
    pub fn rank(&self, text: LiteralRef<'_>) -> usize {
        let tag = match text.language() {
            None | Some(ALL_LANGUAGES) => return 0,
            Some(tag) => tag,
        };
        let mut ranges = self.0.iter().map(String::as_str).chain(["en"]);
        let place = ranges
            .position(|range| is_in_language_range(tag, range) || is_in_language_range(range, tag));
        place.unwrap_or(self.0.len() + 1)
    }
}

impl Default for Languages {
    fn default() -> Self {
        Self(vec!["en".into()])
    }
}

impl TryFrom<Vec<String>> for Languages {
    type Error = String;

    fn try_from(tags: Vec<String>) -> Result<Self, String> {
        if tags.is_empty() {
            return Err("give at least one language tag, such as \"en\"".into());
        }
        for tag in &tags {
            let parsed = LanguageTag::parse(tag.as_str());
            // The grammar allows longer ones, but none is registered, and "German" is not meant.
            if !parsed.is_ok_and(|parsed| parsed.primary_language().len() <= 3) {
                return Err(format!("`{tag}` is no language tag, such as \"en\" or \"pt-BR\""));
            }
        }
        Ok(Self(tags.iter().map(|tag| tag.to_lowercase()).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_languages_come_first_then_english_then_the_rest() {
        let languages = Languages::try_from(vec!["de".into(), "pt-BR".into()]).unwrap();
        let rank = |tag| languages.rank(LiteralRef::new_language_tagged_literal_unchecked("", tag));
        let tags = ["de", "de-at", "mul", "pt-br", "pt", "en-gb", "del", "pt-pt"];
        assert_eq!(tags.map(rank), [0, 0, 0, 1, 1, 2, 3, 3]);
    }

    #[test]
    fn the_name_of_a_language_is_refused() {
        assert!(Languages::try_from(vec!["German".to_owned()]).is_err());
    }
}
