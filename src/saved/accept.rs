//! Checks a saved query's file as a configuration is accepted. Nothing is run.

use std::sync::Arc;

use super::query::SavedQuery;
use super::value_type::SAMPLE_IRI;
use crate::config::DataFile;
use crate::cpu;
use crate::dataset::{Allowlist, Dataset};
use crate::error::{Code, Error, Result};
use crate::sparql::{
    CheckedQuery, CheckedUpdate, DATASET_SCHEME, Form, Policy, line_of_name, named_datasets,
};

pub struct Accepted {
    pub query: SavedQuery,
    pub operation: Operation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Read(Form),
    Update,
}

/// Reads one of the dataset's `queries`, and puts it through the guard with samples for its
/// parameters. `allowlist` is the operator's. An error starts with the line.
pub async fn accept(
    file: &DataFile,
    dataset: &Arc<Dataset>,
    allowlist: &Allowlist,
) -> Result<Accepted> {
    let mut outcome = check_on_worker(file, dataset, allowlist).await;
    // The file may rely on the prefixes of the data, or on the functions of the store's vendor.
    // Only a file that fails without them waits for them.
    if outcome.is_err() {
        dataset.prepare().await;
        for name in named_datasets(file.text()) {
            if let Ok(joined) = allowlist.dataset(Some(&name)) {
                joined.prepare().await;
            }
        }
        outcome = check_on_worker(file, dataset, allowlist).await;
    }
    let accepted = outcome?;
    for warning in &accepted.query.warnings {
        tracing::warn!("`{}`, {warning}", file.name());
    }
    Ok(accepted)
}

async fn check_on_worker(
    file: &DataFile,
    dataset: &Arc<Dataset>,
    allowlist: &Allowlist,
) -> Result<Accepted> {
    let check =
        Check { file: file.clone(), dataset: dataset.clone(), allowlist: allowlist.clone() };
    cpu::run(move || check.run().map_err(|error| check.with_line(error))).await
}

struct Check {
    file: DataFile,
    dataset: Arc<Dataset>,
    allowlist: Allowlist,
}

impl Check {
    fn run(&self) -> Result<Accepted> {
        let query = SavedQuery::read(self.file.text(), &self.dataset.known_prefixes())?;
        let [fullest, barest] = query.samples()?;
        let operation = self.guard(fullest.as_str())?;
        self.guard(barest.as_str()).map_err(|error| {
            let hint = "No variable can stand there. Make the parameter required, with one \
                        underscore, or give it a default.";
            error
                .map_message(|why| format!("{why}, once its optional parameters are left out"))
                .with_hint(hint)
        })?;
        Ok(Accepted { query, operation })
    }

    fn guard(&self, text: &str) -> Result<Operation> {
        if self.file.is_update() {
            self.guard_update(text)?;
            return Ok(Operation::Update);
        }
        let mut joined = Vec::new();
        for name in named_datasets(text) {
            joined.push(self.allowlist.dataset(Some(&name)).map_err(|error| {
                error.with_hint("After `SERVICE <dataset:`, name one of those.")
            })?);
        }
        match CheckedQuery::new(text, &self.policy(&joined)) {
            Ok(query) => Ok(Operation::Read(query.form())),
            Err(error) if error.code == Code::ReadOnly => {
                Err(error.with_hint("End the name of an update's file in `.ru`."))
            }
            Err(error) => Err(error),
        }
    }

    fn guard_update(&self, text: &str) -> Result<()> {
        let update = CheckedUpdate::new(text, &self.policy(&[])).map_err(|error| {
            if error.code != Code::WrongQueryForm {
                return error;
            }
            error.with_hint("End the name of a query's file in `.rq`.")
        })?;
        if update.statements.is_empty() {
            return Err(Code::SyntaxError.error("it holds no update", "Write one, or remove it."));
        }
        for source in update.loads().filter(|source| source.as_str() != SAMPLE_IRI) {
            self.allowlist.fetcher().allow(source.as_str())?;
        }
        Ok(())
    }

    /// A parameter may name a SERVICE. Each call's own value meets the guard again.
    fn policy(&self, joined: &[Arc<Dataset>]) -> Policy {
        let mut policy = Policy::clone(&self.dataset.guard.known_policy());
        if !joined.is_empty() {
            let named: Vec<_> = joined.iter().map(|dataset| dataset.guard.known_policy()).collect();
            let named: Vec<_> = named.iter().map(Arc::as_ref).collect();
            policy = Policy::for_join(&[&policy], &named);
        }
        policy.services.push(SAMPLE_IRI.to_owned());
        policy
    }

    /// A refusal of an IRI has no position, so it is placed where the file has that IRI.
    fn with_line(&self, error: Error) -> Error {
        if error.line.is_some() {
            return error;
        }
        let line = line_of_name(self.file.text(), &self.dataset.guard.known_policy(), |iri| {
            let mut words = error.message.split(['<', '>', '`', ' ']);
            let name = iri.strip_prefix(DATASET_SCHEME).unwrap_or(iri);
            words.any(|word| word == iri || word == name)
        });
        error.context(format_args!("line {line}"))
    }
}
