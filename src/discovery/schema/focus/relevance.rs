//! How much each term of a schema bears on a question.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::question::{Question, best_kinship, content_stems};
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::meaning::{gist, nearest, nearness};
use crate::discovery::schema::glossary::Glossary;
use crate::discovery::schema::model::Schema;
use crate::error::Result;
use crate::rdf::local_name;
use crate::text::clip;

/// What a name is worth for having one word of the question, however many others it has.
const PART_OF_NAME: f32 = 0.4;
/// What a name of several words is worth if the question has them all.
const WHOLE_PHRASE: f32 = 1.5;
/// What a word in a comment is worth, unless more than a few comments have it.
const IN_COMMENT: f32 = 0.35;
const FEW_COMMENTS: usize = 5;
const MAX_COMMENT_BYTES: usize = 500;
/// A question speaks of several things, so it is never very near to one term. The nearest few
/// start from this score.
const AMONG_NEAREST: f32 = 0.15;
const FEW_NEAREST: usize = 3;

/// From 0 to 1. A term that has nothing to do with the question is left out.
pub type Scores = HashMap<NamedNode, f32>;

/// A class or a property, with all that is said of it.
struct TermText {
    iri: NamedNode,
    label: Option<String>,
    comment: Option<String>,
}

impl TermText {
    fn gist(&self) -> String {
        let name = local_name(self.iri.as_str());
        gist(name, self.label.as_deref(), self.comment.as_deref()).unwrap_or_default()
    }
}

/// Scores the terms by words and by meaning. They are all of one `kind`: classes or properties.
pub async fn relevance(
    reader: &Reader,
    kind: &'static str,
    question: &Question,
    terms: Vec<NamedNode>,
    schema: &Schema,
    glossary: &Glossary,
) -> Result<Scores> {
    let mut texts = Vec::new();
    for iri in terms {
        let label = glossary.label(schema, &iri).map(str::to_owned);
        let comment = glossary.comments.get(&iri).map(|own| clip(own, MAX_COMMENT_BYTES).into());
        texts.push(TermText { iri, label, comment });
    }
    let gists: Vec<_> = texts.iter().map(TermText::gist).collect();
    let nearness =
        nearness(reader, kind, &question.text, Arc::new(gists)).await.unwrap_or_default();
    let question = question.clone();
    cpu::run(move || {
        let mut scores = by_words(&question, &texts);
        for place in nearest(&nearness).take(FEW_NEAREST) {
            scores[place] =
                scores[place].max(AMONG_NEAREST + (1.0 - AMONG_NEAREST) * nearness[place]);
        }
        let scored = texts.into_iter().map(|text| text.iri).zip(scores);
        Ok(scored.filter(|(_, score)| *score > 0.0).collect())
    })
    .await
}

/// For each word of the question, the terms that fit it best push the others down. So `Sensor`
/// gives way to `Flow_Sensor` if the question has both words, and otherwise the other way round.
fn by_words(question: &Question, texts: &[TermText]) -> Vec<f32> {
    let terms: Vec<_> = texts.iter().map(|text| TermWords::new(text, question)).collect();
    let mut scores = vec![0.0_f32; terms.len()];
    for stem in &question.stems {
        cpu::checkpoint();
        let is_rare = terms.iter().filter(|own| own.comment.contains(stem)).count() <= FEW_COMMENTS;
        let mut fits = Vec::new();
        for term in &terms {
            let in_comment = if is_rare && term.comment.contains(stem) { IN_COMMENT } else { 0.0 };
            fits.push(term.fit_of_names(stem).max(in_comment));
        }
        let best = fits.iter().copied().fold(f32::EPSILON, f32::max);
        for (score, fit) in scores.iter_mut().zip(fits) {
            *score = score.max(fit.min(1.0) * (fit / best).powi(2));
        }
    }
    scores
}

struct TermWords {
    /// The stems of each name, with the share of them that the question has.
    names: Vec<(Vec<String>, f32)>,
    comment: Vec<String>,
}

impl TermWords {
    fn new(text: &TermText, question: &Question) -> Self {
        cpu::checkpoint();
        let mut names = Vec::new();
        let all = [local_name(text.iri.as_str())].into_iter().chain(text.label.as_deref());
        for stems in all.map(content_stems).dedup() {
            let share = question.share_of_stems(&stems);
            names.push((stems, share));
        }
        Self { names, comment: content_stems(text.comment.as_deref().unwrap_or_default()) }
    }

    fn fit_of_names(&self, stem: &str) -> f32 {
        let mut best = 0.0_f32;
        for (stems, share) in self.names.iter().filter(|(_, share)| *share > 0.0) {
            let is_whole_phrase = stems.len() > 1 && *share == 1.0;
            let in_part = PART_OF_NAME + (1.0 - PART_OF_NAME) * share;
            let whole = if is_whole_phrase { WHOLE_PHRASE } else { in_part };
            best = best.max(best_kinship(stem, stems) * whole);
        }
        best
    }
}
