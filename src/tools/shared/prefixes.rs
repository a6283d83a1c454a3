//! A second chance for a caller's text that uses a prefix which only the schema has shown.

use std::sync::Arc;

use futures_util::future::join_all;

use crate::cpu;
use crate::dataset::{Dataset, Reader};
use crate::discovery::learn_prefixes;
use crate::error::{Code, Error};
use crate::sparql::{named_datasets, undeclared_prefixes};

/// Looks for the prefixes that a refused text lacks, in the datasets that it is for: the `union`
/// or else the reader's own, and those of its SERVICE blocks. Tells whether any has been learnt.
pub async fn learn_missing_prefixes(
    reader: &Reader,
    union: &[Arc<Dataset>],
    text: &str,
    refusal: &Error,
) -> bool {
    if refusal.code != Code::SyntaxError {
        return false;
    }
    let text = text.to_owned();
    let read = cpu::run(move || Ok((undeclared_prefixes(&text), named_datasets(&text))));
    let Ok((mut missing, services)) = read.await else { return false };
    let mut datasets = if union.is_empty() { vec![reader.dataset.clone()] } else { union.to_vec() };
    datasets.extend(services.iter().filter_map(|name| reader.allowlist.dataset(Some(name)).ok()));

    for dataset in &datasets {
        let known = dataset.known_prefixes();
        missing.retain(|name| known.get(name).is_none());
    }
    let readers: Vec<_> = datasets.into_iter().map(|dataset| reader.of(dataset)).collect();
    join_all(readers.iter().map(|reader| learn_prefixes(reader, &missing))).await.contains(&true)
}
