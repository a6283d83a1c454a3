//! Reads [`Accept`](https://www.rfc-editor.org/rfc/rfc9110#section-12.5.1) as clients really write
//! it. Java's has a bare `*` and `q=.2`, and others add parameters that no format has.

use std::cmp::Reverse;

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;

use crate::rdf::{AnswerFormat, media_type_essence};

const MAX_QUALITY: u16 = 1000;

struct MediaRange {
    essence: String,
    /// Its `q`, in thousandths.
    quality: u16,
}

/// How closely a range names a format. The closest range decides the format's quality.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Anything,
    SameType,
    OtherName,
    OwnName,
}

/// The formats that a request accepts, from the one that it likes best.
pub fn formats(headers: &HeaderMap) -> Vec<AnswerFormat> {
    let values = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
    let mut ranges: Vec<_> =
        values.flat_map(|value| value.split(',')).filter_map(MediaRange::parse).collect();
    if ranges.is_empty() {
        ranges.push(MediaRange { essence: "*/*".into(), quality: MAX_QUALITY });
    }
    let mut ranked = Vec::new();
    for format in AnswerFormat::all() {
        let matches = ranges.iter().enumerate().filter_map(|(position, range)| {
            Some((range.closeness_to(format)?, range.quality, Reverse(position)))
        });
        if let Some((closeness, quality, position)) = matches.max()
            && quality > 0
        {
            ranked.push((format, (quality, closeness, position)));
        }
    }
    ranked.sort_by_key(|(_, rank)| Reverse(*rank));
    ranked.into_iter().map(|(format, _)| format).collect()
}

impl MediaRange {
    fn parse(text: &str) -> Option<Self> {
        let essence = media_type_essence(text);
        if essence.is_empty() {
            return None;
        }
        let mut quality = MAX_QUALITY;
        for (name, value) in text.split(';').filter_map(|parameter| parameter.split_once('=')) {
            if name.trim().eq_ignore_ascii_case("q") {
                let share: f32 = value.trim().parse().ok()?;
                quality = (share.clamp(0.0, 1.0) * f32::from(MAX_QUALITY)).round() as u16;
            }
        }
        Some(Self { essence, quality })
    }

    /// `None` if it does not cover the format.
    fn closeness_to(&self, format: AnswerFormat) -> Option<Closeness> {
        let (own, others) = format.media_types().split_first()?;
        let essence = self.essence.as_str();
        if essence == *own {
            Some(Closeness::OwnName)
        } else if others.contains(&essence) {
            Some(Closeness::OtherName)
        } else if essence == "*/*" || essence == "*" {
            Some(Closeness::Anything)
        } else if essence.ends_with("/*") && own.starts_with(essence.trim_end_matches('*')) {
            Some(Closeness::SameType)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rdf::Choice;

    /// The formats that a table and a graph would get.
    fn chosen(accept: &str) -> [Option<&'static str>; 2] {
        let formats = formats(&HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]));
        [false, true].map(|is_graph| {
            formats.iter().find(|format| format.is_for_graphs() == is_graph).map(|own| own.name())
        })
    }

    #[test]
    fn the_best_format_is_chosen_by_quality_then_closeness_then_order() {
        let usual = [Some("json"), Some("turtle")];
        for (accept, expected) in [
            ("", usual),
            ("*/*", usual),
            ("text/html, image/gif, *; q=.2, */*; q=.2", usual),
            ("*/*, text/csv", [Some("csv"), Some("turtle")]),
            ("text/*", [Some("csv"), Some("turtle")]),
            ("TEXT/CSV;charset=utf-8;q=0.5, application/xml;q=0.6", [Some("xml"), Some("rdfxml")]),
            ("application/n-triples, text/turtle", [None, Some("ntriples")]),
            ("application/json", [Some("json"), Some("jsonld")]),
            ("*/*, application/sparql-results+json;q=0", [Some("xml"), Some("turtle")]),
            ("text/html", [None, None]),
        ] {
            assert_eq!(chosen(accept), expected, "{accept}");
        }
    }
}
