//! Datasets for tests that need no router and no process.

use std::sync::Arc;
use std::time::Duration;

use super::{Allowlist, CachePolicy, Datasets, Reader};
use crate::access::Caller;
use crate::config::{Config, Source};
use crate::context::Context;
use crate::progress::Progress;

const PREFIXES: &str = "@prefix : <https://example.org/> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> \
                        .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix sh: \
                        <http://www.w3.org/ns/shacl#> .\n";

/// Writable embedded datasets, each with its endpoint actor running.
pub struct Fixture {
    pub datasets: Arc<Datasets>,
    _folder: tempfile::TempDir,
}

/// A configuration of writable embedded datasets, from their names and their data in TriG.
/// `settings` is TOML for the top level.
pub fn config(data: &[(&str, &str)], settings: &str) -> (Config, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut toml = format!("{settings}\n");
    for (name, trig) in data {
        std::fs::write(folder.path().join(format!("{name}.trig")), format!("{PREFIXES}{trig}"))
            .unwrap();
        toml += &format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nfiles = ['{name}.trig']\n"
        );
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
        let (config, folder) = config(data, settings);
        let datasets = Arc::new(
            Datasets::open(Arc::new(config), None, |_| unimplemented!("a fixture has no union"))
                .await
                .unwrap(),
        );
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
        Reader::new(dataset, allowlist, context, CachePolicy::Use)
    }

    /// Makes an update to the first dataset.
    pub async fn update(&self, text: &str) {
        let reader = self.reader();
        let access = self
            .datasets
            .write_access(Some(reader.dataset.name.as_str()), &reader.context.caller)
            .unwrap();
        let update = reader.dataset.guard.check_update(text).await.unwrap();
        let turn = access.turn().await.unwrap();
        access.send(&reader, crate::store::Change::Update(update), turn).await.unwrap();
    }
}
