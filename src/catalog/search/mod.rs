//! Searches a catalogue's entities, by keywords or by meaning.

mod facets;
mod index;
mod unindexed;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use itertools::Itertools;

use super::entity::{Detail, Entity, entities};
use super::entity_type::EntityType;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::Filter;
use crate::discovery::listing::{Listed, Listing};
use crate::error::Result;
use crate::rdf::Choice;
use crate::text::clip;
use facets::keys_of;
pub use facets::{Criteria, Facet};
use unindexed::{Means, Ranking};

/// What a search is asked for.
pub struct Search<'a> {
    pub criteria: &'a Criteria,
    /// The ranks that are wanted, from 0.
    pub ranks: Range<usize>,
    pub detail: Detail,
}

pub struct Hit {
    pub entity: Entity,
    pub rank: usize,
    /// From 0 to 1. A search by keywords gives none.
    pub score: Option<f32>,
}

pub struct Hits {
    /// Those of the wanted ranks.
    pub page: Vec<Hit>,
    pub total: usize,
    /// There may be more than `total`, which no page will show.
    pub is_cut: bool,
    /// For each facet that was asked for, how many of all the matches have each value.
    pub counts: Vec<BTreeMap<String, usize>>,
}

impl Search<'_> {
    /// The entities that have the words, or all without any. `counted` needs the index.
    pub async fn by_keywords(
        &self,
        reader: &Reader,
        text: Option<&str>,
        counted: &[Facet],
    ) -> Result<Hits> {
        if !self.uses_index(reader) {
            return self.without_index(reader, text, Means::Words).await;
        }
        let listing = index::listing(reader).await?;
        let criteria = self.criteria.clone();
        let text = text.map(str::to_owned);
        let limit = self.ranks.end.max(1);
        let fields = counted.iter().map(|facet| facet.name()).collect_vec();
        let (listed, counts, unmet) = cpu::run(move || {
            let listed = listing.find(text.as_deref(), &criteria.filter(), limit)?;
            let counts = listing.count_values(&listed.all, &fields);
            let unmet =
                if listed.all.is_empty() { unmet_criterion(&listing, &criteria)? } else { None };
            Ok((listed, counts, unmet))
        })
        .await?;
        if let Some(warning) = unmet.or_else(|| inexact_match(&listed)) {
            reader.context.warn(warning);
        }
        let ranking = listed.best.into_iter().map(|iri| (iri, None)).collect();
        let page = self.page(reader, ranking).await?;
        Ok(Hits { page, total: listed.all.len(), is_cut: false, counts })
    }

    /// Those of the `nearest` entities to a question that score at least `threshold`.
    pub async fn by_meaning(
        &self,
        reader: &Reader,
        question: &str,
        nearest: usize,
        threshold: f32,
    ) -> Result<Hits> {
        if !self.uses_index(reader) {
            return self.without_index(reader, Some(question), Means::Meaning { threshold }).await;
        }
        let listing = index::listing(reader).await?;
        let ranked =
            listing.rank(reader, "catalog", question, self.criteria.filter(), nearest).await?;
        if ranked.found.is_empty() {
            let criteria = self.criteria.clone();
            if let Some(warning) = cpu::run(move || unmet_criterion(&listing, &criteria)).await? {
                reader.context.warn(warning);
            }
        }
        let is_cut = ranked.is_cut && ranked.found.iter().all(|found| found.score >= threshold);
        let near = ranked.found.into_iter().filter(|found| found.score >= threshold);
        let ranking: Ranking = near.map(|found| (found.iri, Some(found.score))).collect();
        let total = ranking.len();
        Ok(Hits { page: self.page(reader, ranking).await?, total, is_cut, counts: Vec::new() })
    }

    /// Whether the index can answer. It has no columns, so this warns if they are among the types
    /// that it will be searched for.
    fn uses_index(&self, reader: &Reader) -> bool {
        let types = self.criteria.types();
        let columns = types.iter().filter(|own| own.is_column()).count();
        if columns > 0 && columns < types.len() {
            reader.context.warn("Columns were not searched. Ask for their type by itself.");
        }
        !reader.dialect().forbids_scans && (columns == 0 || columns < types.len())
    }

    /// Reads the entities of the wanted ranks. One that no longer meets the criteria is left out.
    async fn page(&self, reader: &Reader, ranking: Ranking) -> Result<Vec<Hit>> {
        let wanted = ranking.into_iter().enumerate().take(self.ranks.end).skip(self.ranks.start);
        let places: HashMap<_, _> =
            wanted.map(|(rank, (iri, score))| (iri, (rank, score))).collect();
        let filter = self.criteria.filter();
        let mut hits = Vec::new();
        for entity in entities(reader, &places.keys().cloned().collect_vec(), self.detail).await? {
            if let Some((rank, score)) = places.get(&entity.reference.iri).copied()
                && passes(&entity, &filter)
            {
                hits.push(Hit { entity, rank, score });
            }
        }
        hits.sort_by_key(|hit| hit.rank);
        Ok(hits)
    }

    async fn without_index(
        &self,
        reader: &Reader,
        text: Option<&str>,
        means: Means,
    ) -> Result<Hits> {
        let mut criteria = self.criteria.clone();
        let wants_columns = criteria.types().iter().any(EntityType::is_column);
        if !wants_columns {
            criteria.excluded_types.push(EntityType::column());
        }
        let (mut ranking, is_cut) = unindexed::candidates(reader, text, means, &criteria).await?;
        let iris = ranking.iter().map(|(iri, _)| iri.clone()).collect_vec();
        let filter = criteria.filter();
        let mut admitted = entities(reader, &iris, Detail::Summary).await?;
        admitted.retain(|entity| passes(entity, &filter));
        ranking.retain(|(iri, _)| admitted.iter().any(|entity| entity.reference.iri == *iri));
        let total = ranking.len();
        Ok(Hits { page: self.page(reader, ranking).await?, total, is_cut, counts: Vec::new() })
    }
}

fn passes(entity: &Entity, filter: &Filter) -> bool {
    let keys = keys_of(entity);
    entity.reference.is_catalogued && filter.admits(&keys.iter().map(String::as_str).collect_vec())
}

/// A warning that names a criterion which no entity meets, whatever the words. `None` if there is
/// no such criterion. Blocks.
fn unmet_criterion(listing: &Listing, criteria: &Criteria) -> Result<Option<String>> {
    for (facet, values) in &criteria.facets {
        let filter = Filter { each_of: vec![facet.keys_for(values)], ..Filter::default() };
        if listing.find(None, &filter, 1)?.all.is_empty() {
            let values = values.join("` or `");
            return Ok(Some(format!(
                "No entity has the {} `{}`.",
                facet.name(),
                clip(&values, 200)
            )));
        }
    }
    Ok(None)
}

/// A warning that says how the matches fall short of the words. `None` if they do not.
fn inexact_match(listed: &Listed) -> Option<String> {
    if listed.all.is_empty() {
        return None;
    }
    if listed.is_partial {
        return Some("No entity has all the words, so these have some of them.".into());
    }
    let word = listed.unknown_word.as_ref()?;
    Some(format!("No entity has the word `{word}`, so these have one like it."))
}
