//! Finds the patterns that link two classes or entities. The schema proposes them, and the data
//! decides.

mod candidate;
mod check;
mod end;
mod map;
mod surroundings;
mod walk;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use oxrdf::NamedNode;

use super::labels::{Labels, labels};
use super::schema::links::Hop;
use super::schema::patience::if_quick;
use super::schema::{Schema, is_opaque, schema};
use crate::cpu;
use crate::dataset::Reader;
use crate::error::Result;
use candidate::Candidate;
use check::{Verdict, check};
use end::End;
use map::Map;

const MAX_HOPS: usize = 6;
/// A path that is longer than the shortest by more than this is seldom meant.
const MAX_DETOUR: usize = 2;
/// The candidates of one length that are checked: in this process, in a store, and in one that is
/// to be spared.
const MAX_CHECKS_IN_PROCESS: usize = 200;
const MAX_CHECKS: usize = 30;
const MAX_CHECKS_WITHOUT_SCANS: usize = 4;
const CHECKS_AT_ONCE: usize = 4;

pub struct Path {
    pub hops: Vec<Hop>,
    /// SPARQL from `?from` to `?to`.
    pub pattern: String,
    /// The classes that `?from` may have. It is empty unless that end has subclasses.
    pub from_types: Vec<NamedNode>,
    pub to_types: Vec<NamedNode>,
}

#[derive(Default)]
pub struct Paths {
    /// The shortest first.
    pub paths: Vec<Path>,
    /// The labels of their opaque predicates.
    pub labels: Labels,
    /// Some candidates were not checked, and one of them may be better than a path that is given.
    pub is_cut: bool,
}

/// Up to `limit` paths, each of which has a match. Fails with `not_found` if an end is not known.
pub async fn paths(reader: &Reader, from: &str, to: &str, limit: usize) -> Result<Paths> {
    // The warnings of a schema are about figures that no path shows.
    let schema = schema(&reader.quietly()).await?;
    let from = End::named(reader, &schema, from, "from").await?;
    let to = End::named(reader, &schema, to, "to").await?;
    let mut search = Search {
        reader,
        map: Arc::new(Map::new(reader, &schema, from, to).await?),
        has_hidden_graphs: reader.dialect().may_hide_named_graphs() && !schema.graphs.is_empty(),
        limit,
        reserve: reader.context.deadline.time_left() / 5,
        found: Paths::default(),
    };
    for length in 1..=MAX_HOPS {
        let shortest = search.found.paths.first().map_or(length, |path| path.hops.len());
        if search.found.paths.len() < limit && length <= shortest + MAX_DETOUR {
            search.add_paths(length).await?;
        }
    }
    let mut found = search.found;
    let hops = found.paths.iter().flat_map(|path| &path.hops);
    let opaque: Vec<_> = hops.map(|hop| hop.predicate.clone()).filter(is_opaque).collect();
    found.labels = if_quick(reader, labels(reader, &opaque)).await.unwrap_or_default();
    warn(reader, &schema, &found);
    Ok(found)
}

fn warn(reader: &Reader, schema: &Schema, found: &Paths) {
    let context = &reader.context;
    if found.is_cut {
        context.warn("Some possible paths were not checked: they were too many, or took too long.");
    }
    if schema.is_approximate || schema.is_cut {
        context.warn("The paths come from a schema that is not exact, so there may be others.");
    }
    if found.paths.is_empty() {
        context.warn(format!("No path of up to {MAX_HOPS} links was found."));
    }
}

struct Search<'a> {
    reader: &'a Reader,
    map: Arc<Map>,
    has_hidden_graphs: bool,
    limit: usize,
    /// With less time than this left, no check begins.
    reserve: Duration,
    found: Paths,
}

impl Search<'_> {
    async fn add_paths(&mut self, length: usize) -> Result<()> {
        let map = self.map.clone();
        // The ontology links nearly everything to everything, which makes no detour worth a look.
        let is_first = self.found.paths.is_empty();
        let mut candidates = cpu::run(move || Ok(map.candidates(length, is_first))).await?;
        candidates.retain(|candidate| !self.only_pads_a_path(&candidate.hops));
        let mut pending = candidates.into_iter();
        let mut checks_left = self.max_checks();
        while pending.len() > 0 && self.found.paths.len() < self.limit {
            if checks_left == 0 || self.reader.context.deadline.time_left() < self.reserve {
                self.found.is_cut = true;
                break;
            }
            let batch: Vec<_> = pending.by_ref().take(CHECKS_AT_ONCE.min(checks_left)).collect();
            checks_left -= batch.len();
            let checks = batch.iter().map(|own| check(self.reader, own, self.has_hidden_graphs));
            let verdicts = try_join_all(checks).await?;
            for (candidate, verdict) in batch.into_iter().zip(verdicts) {
                self.add(candidate, verdict);
            }
        }
        Ok(())
    }

    fn add(&mut self, Candidate { from, hops, to }: Candidate, verdict: Verdict) {
        if self.found.paths.len() == self.limit {
            return;
        }
        match verdict {
            Verdict::Matches(pattern) => self.found.paths.push(Path {
                hops,
                pattern,
                from_types: self.map.from.telling_classes(from),
                to_types: self.map.to.telling_classes(to),
            }),
            Verdict::NoMatch => {}
            Verdict::Unknown => self.found.is_cut = true,
        }
    }

    /// Whether the hops are those of a path that was found, with a step there and back. That would
    /// match for no better reason than that the path does.
    fn only_pads_a_path(&self, hops: &[Hop]) -> bool {
        let mut turns = (1..hops.len()).filter(|place| hops[*place].undoes(&hops[place - 1]));
        turns.any(|place| {
            let without = [&hops[..place - 1], &hops[place + 1..]].concat();
            self.found.paths.iter().any(|path| path.hops == without)
        })
    }

    fn max_checks(&self) -> usize {
        let dialect = self.reader.dialect();
        if dialect.forbids_scans {
            MAX_CHECKS_WITHOUT_SCANS
        } else if dialect.is_in_process {
            MAX_CHECKS_IN_PROCESS
        } else {
            MAX_CHECKS
        }
    }
}
