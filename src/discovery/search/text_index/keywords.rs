//! A search for keywords, whose matches can be counted and paged through.

use tantivy::Term;
use tantivy::query::{
    AllQuery, Bm25StatisticsProvider, BooleanQuery, BoostQuery, ConstScoreQuery, Occur, Query,
};

use super::document::{KEYS, term_query};
use super::filter::Filter;
use super::search::{BOOSTS, Hit, Indexes};
use crate::error::Result;

/// It is more than any words can score.
const PREFERRED_SCORE: f32 = 1_000.0;

pub struct Keywords<'a> {
    /// Without any, every document matches.
    pub words: &'a [String],
    /// A document needs all the words, and not just one.
    pub needs_all: bool,
    /// The more of these keys a match has, the earlier it comes.
    pub preferred_keys: &'a [String],
}

pub struct KeywordHits {
    /// The best of each index, index by index.
    pub best: Vec<Hit>,
    /// For each index, the numbers of all its matches.
    pub all: Vec<Vec<usize>>,
}

impl Indexes<'_> {
    pub fn search_keywords(
        &self,
        keywords: &Keywords<'_>,
        filter: &Filter,
        limit: usize,
    ) -> Result<KeywordHits> {
        let query = filter.apply_to(self.keyword_query(keywords)?);
        let all = self.0.iter().map(|index| index.matching(&*query)).collect::<Result<_>>()?;
        Ok(KeywordHits { best: self.best(&*query, limit)?, all })
    }

    /// Whether a document that still counts has just this word.
    pub fn has_word(&self, word: &str) -> bool {
        let has_in =
            |field| self.doc_freq(&Term::from_field_text(field, word)).is_ok_and(|n| n > 0);
        BOOSTS.iter().any(|(field, _)| has_in(*field))
    }

    fn keyword_query(&self, keywords: &Keywords<'_>) -> Result<Box<dyn Query>> {
        if keywords.words.is_empty() {
            return Ok(Box::new(AllQuery));
        }
        let occur = if keywords.needs_all { Occur::Must } else { Occur::Should };
        let mut words = Vec::new();
        for word in keywords.words {
            words.push((occur, self.word_query(word)?));
        }
        let mut clauses: Vec<(Occur, Box<dyn Query>)> =
            vec![(Occur::Must, Box::new(BooleanQuery::new(words)))];
        for key in keywords.preferred_keys {
            let preferred = ConstScoreQuery::new(term_query(KEYS, key), PREFERRED_SCORE);
            clauses.push((Occur::Should, Box::new(preferred)));
        }
        Ok(Box::new(BooleanQuery::new(clauses)))
    }

    /// Only a word that no document has is taken for a typo or the start of another. One with a
    /// digit never is, since `tier3` does not mean `tier2`.
    fn word_query(&self, word: &str) -> Result<Box<dyn Query>> {
        let is_literal = self.has_word(word) || word.contains(|c: char| c.is_ascii_digit());
        let mut clauses = Vec::<Box<dyn Query>>::new();
        for (field, boost) in BOOSTS {
            if is_literal {
                clauses.push(Box::new(BoostQuery::new(term_query(field, word), boost)));
            } else {
                self.add_clauses(field, boost, word, &mut clauses)?;
            }
        }
        Ok(Box::new(BooleanQuery::union(clauses)))
    }
}
