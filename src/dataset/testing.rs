//! Datasets for tests that need no router and no process.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::index::Sole;
use super::{Allowlist, CachePolicy, Datasets, Index, Reader, Recipe, Update};
use crate::access::Caller;
use crate::config::{Config, Source};
use crate::context::Context;
use crate::cpu::{Pool, Reserved};
use crate::graph::{Delta, Patch};
use crate::progress::Progress;
use crate::store::Change;

const PREFIXES: &str = "\
    @prefix : <https://example.org/> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix sh: <http://www.w3.org/ns/shacl#> .
";

/// Writable embedded datasets, each with its endpoint actor running.
pub struct Fixture {
    pub datasets: Arc<Datasets>,
    _folder: tempfile::TempDir,
}

/// A configuration of writable embedded datasets, from their names and their data in TriG.
/// `settings` is TOML for the top level.
pub fn config(data: &[(&str, &str)], settings: &str) -> (Config, tempfile::TempDir) {
    config_with(data, settings, "")
}

fn config_with(
    data: &[(&str, &str)],
    settings: &str,
    of_each: &str,
) -> (Config, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut toml = format!("{settings}\n");
    for (name, trig) in data {
        std::fs::write(folder.path().join(format!("{name}.trig")), format!("{PREFIXES}{trig}"))
            .unwrap();
        toml += &format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nfiles = ['{name}.trig']\n"
        );
        toml += &format!("{of_each}\n");
    }
    let path = folder.path().join("config.toml");
    std::fs::write(&path, toml).unwrap();
    (Config::load(&Source::File(path)).unwrap(), folder)
}

/// An IRI in the namespace of the data's `:` prefix.
pub fn iri(local: &str) -> oxrdf::NamedNode {
    oxrdf::NamedNode::new(format!("https://example.org/{local}")).unwrap()
}

impl Fixture {
    /// One dataset, named `d`.
    pub async fn new(trig: &str) -> Self {
        Self::open(&[("d", trig)], "").await
    }

    pub async fn open(data: &[(&str, &str)], settings: &str) -> Self {
        Self::of_config(config(data, settings)).await
    }

    /// One dataset, named `d`. `settings` continue its table.
    pub async fn with_settings(trig: &str, settings: &str) -> Self {
        Self::of_config(config_with(&[("d", trig)], "", settings)).await
    }

    async fn of_config((config, folder): (Config, tempfile::TempDir)) -> Self {
        let has_union = config.datasets.values().any(|dataset| dataset.union().is_some());
        assert!(!has_union, "a fixture cannot read a union, since joins lie in a layer above");
        let datasets = Arc::new(Datasets::open(Arc::new(config), None).await.unwrap());
        for endpoint in datasets.endpoints() {
            endpoint.spawn(None).await.unwrap();
        }
        for dataset in datasets.iter() {
            dataset.prepare().await;
        }
        Self { datasets, _folder: folder }
    }

    /// A reader of the first dataset, for a new call.
    pub fn reader(&self) -> Reader {
        let caller = Arc::new(Caller::local());
        let allowlist = Allowlist::new(self.datasets.clone(), caller.clone());
        let context = Context::new(caller, Duration::from_secs(60), Progress::default());
        let dataset = self.datasets.iter().next().unwrap().clone();
        let unite = |_| unreachable!("a fixture has no union");
        Reader::new(dataset, allowlist, context, CachePolicy::Use, unite)
    }

    /// Makes an update to the first dataset, and gives what that changed.
    pub async fn update(&self, text: &str) -> Arc<Patch> {
        let reader = self.reader();
        let access = self
            .datasets
            .write_access(Some(reader.dataset.name.as_str()), &reader.context.caller)
            .unwrap();
        let update = reader.dataset.guard.check_update(text).await.unwrap();
        let turn = access.turn().await.unwrap();
        let patch = Arc::new(Mutex::new(Arc::default()));
        let noted = patch.clone();
        let review = Arc::new(move |delta: &Delta| {
            *noted.lock() = Arc::new(delta.to_patch());
            Ok(())
        });
        let admitted = access.admit(&reader, Change::Update(update), review, &turn).await.unwrap();
        access.send(&reader, admitted, &turn).await.unwrap();
        patch.lock().clone()
    }

    /// Makes each update, and asserts that an index which catches up with it shows what a new one
    /// does. Gives the number of times that it had to be built anew instead.
    pub async fn rebuilds_over<R: Recipe, View: PartialEq + Debug>(
        &self,
        updates: Vec<String>,
        recipe: R,
        view: impl Fn(&R::Index) -> View,
    ) -> usize {
        let reader = self.reader();
        let held = |value| Arc::new(Reserved { value, reservation: Pool::shared().open() });
        let mut index = held(recipe.build(&reader).await.unwrap());
        let mut rebuilds = 0;
        for (number, update) in updates.iter().enumerate() {
            let patch = self.update(update).await;
            let new = recipe.build(&reader).await.unwrap();
            let expected = view(&new);
            match recipe.after(index.clone(), patch, &reader).await.unwrap() {
                Update::Same => {}
                Update::New(updated) => index = held(updated),
                Update::Rebuild => {
                    rebuilds += 1;
                    index = held(new);
                }
            }
            assert_eq!(view(&index), expected, "after {:#?}", &updates[..=number]);
        }
        rebuilds
    }
}

/// The recipe of the one index of its type.
pub fn sole<T: Index>() -> impl Recipe<Index = T> {
    Sole(PhantomData)
}

/// Seeded updates that insert and delete triples of these `forms`, in three graphs. In a form, each
/// word is a choice among the terms that `|` separates, and `~` stands for a space.
pub fn random_updates(seed: u8, count: usize, forms: &[&str]) -> Vec<String> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let mut inserted = Vec::<String>::new();
    let mut updates = Vec::new();
    for _ in 0..count {
        let mut operations = Vec::new();
        for _ in 0..=below(3) {
            if !inserted.is_empty() && below(5) < 2 {
                let quad = inserted.swap_remove(below(inserted.len()));
                operations.push(format!("DELETE WHERE {{ {} }}", quad.replace("[]", "?node")));
                continue;
            }
            let mut triple = String::new();
            for word in forms[below(forms.len())].split(' ') {
                let terms: Vec<_> = word.split('|').collect();
                triple += &format!("{} ", terms[below(terms.len())].replace('~', " "));
            }
            let quad = format!("{} {{ {triple} }}", ["GRAPH :g", "GRAPH :g", "GRAPH :h"][below(3)]);
            let statement = if below(4) == 0 { triple } else { quad };
            operations.push(format!("INSERT DATA {{ {statement} }}"));
            inserted.push(statement);
        }
        updates.push(operations.join(" ; "));
    }
    updates
}
