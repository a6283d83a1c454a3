//! A query with a wrong answer, and how it is made smaller.

use std::fmt;

use super::engine::Engine;
use crate::judge::Store;

/// The most queries that are spent on a failure's text, and again on its data.
const MAX_ATTEMPTS: usize = 250;

/// The datasets of the engine that shrinks: the one that failed, and one to try other data in.
const ORIGINAL: usize = 0;
const SCRATCH: usize = 1;

/// What a dataset has been through.
#[derive(Clone)]
pub struct History {
    pub seed: u64,
    pub loaded: Store,
    pub updates: Vec<String>,
    /// What it should hold now.
    pub current: Store,
}

pub struct Failure {
    pub history: History,
    pub query: String,
    pub difference: String,
}

impl Failure {
    pub fn size(&self) -> usize {
        let History { loaded, updates, .. } = &self.history;
        self.query.len() + loaded.quads.len() + updates.concat().len()
    }

    pub async fn shrink(&mut self) {
        let loaded = &self.history.loaded;
        let engine = Engine::start(&[loaded, loaded]).await;
        for update in &self.history.updates {
            engine.update(ORIGINAL, update).await;
        }
        self.shrink_query(&engine, ORIGINAL).await;
        // A fault that needs the load or the updates does not show in data that was just inserted.
        if self.try_data(&engine, self.history.current.clone()).await {
            self.shrink_data(&engine).await;
            self.try_data(&engine, self.history.current.clone()).await;
            self.shrink_query(&engine, SCRATCH).await;
        }
    }

    pub async fn shrink_query(&mut self, engine: &Engine, dataset: usize) {
        let mut candidates = smaller_queries(&self.query);
        for _ in 0..MAX_ATTEMPTS * 4 {
            let Some(query) = candidates.pop() else { return };
            if let Some(difference) = engine.retry(dataset, &self.history.current, &query).await {
                candidates = smaller_queries(&query);
                self.query = query;
                self.difference = difference;
            }
        }
    }

    /// Leaves out runs of quads, of half the length in each pass.
    async fn shrink_data(&mut self, engine: &Engine) {
        let mut length = self.history.current.quads.len().div_ceil(2);
        let mut start = 0;
        let attempts = if length < 200 { MAX_ATTEMPTS } else { MAX_ATTEMPTS / 8 };
        for _ in 0..attempts {
            let mut store = self.history.current.clone();
            if start >= store.quads.len() {
                start = 0;
                length /= 2;
            }
            if length == 0 {
                return;
            }
            for quad in self.history.current.quads.iter().skip(start).take(length) {
                store.quads.remove(quad);
            }
            if !self.try_data(engine, store).await {
                start += length;
            }
        }
    }

    /// Takes this data in place of its own, if the query fails on it too.
    async fn try_data(&mut self, engine: &Engine, store: Store) -> bool {
        let update = format!("DROP ALL ; INSERT DATA {{\n{}}}", store.trig());
        let reply = engine.update(SCRATCH, &update).await;
        assert_eq!(reply["success"], true, "{reply}");
        let Some(difference) = engine.retry(SCRATCH, &store, &self.query).await else {
            return false;
        };
        self.difference = difference;
        self.history.loaded = store.clone();
        self.history.updates.clear();
        self.history.current = store;
        true
    }
}

/// The query without a line or a block, or with a block unwrapped. The shortest come last.
fn smaller_queries(query: &str) -> Vec<String> {
    let lines: Vec<_> = query.lines().collect();
    let mut queries = Vec::new();
    for first in 0..lines.len() {
        let mut opened = 0;
        let mut closed = 0;
        let length = lines[first..].iter().position(|line| {
            opened += line.matches('{').count();
            closed += line.matches('}').count();
            closed >= opened
        });
        let Some(length) = length.filter(|_| opened == closed) else { continue };
        let last = first + length;
        let before = &lines[..first];
        let after = &lines[last + 1..];
        queries.push([before, after].concat().join("\n"));
        if let Some(branch) = after.first().and_then(|line| line.strip_prefix("UNION ")) {
            queries.push([before, &[branch], &after[1..]].concat().join("\n"));
        }
        if last > first {
            queries.push([before, &lines[first + 1..last], after].concat().join("\n"));
        }
    }
    queries.sort_by_key(|query| std::cmp::Reverse(query.len()));
    queries
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let History { seed, loaded, updates, .. } = &self.history;
        writeln!(formatter, "seed {seed}, union_default_graph = {}", loaded.union_default_graph)?;
        if loaded.quads.len() > 200 {
            writeln!(formatter, "data: {} quads", loaded.quads.len())?;
        } else {
            writeln!(formatter, "data: {}", loaded.trig().replace('\n', " "))?;
        }
        for update in updates {
            writeln!(formatter, "update: {:.2000}", update.replace('\n', " "))?;
        }
        writeln!(formatter, "query: {}\n{}", self.query.replace('\n', " "), self.difference)
    }
}
