//! `sparqlmux check`

use std::time::Instant;

use futures_util::future::join_all;

use super::{Failure, print};
use crate::config::Kind;
use crate::router::{Dataset, Router};

/// Tells whether every dataset answered.
pub async fn run(router: &Router) -> Result<bool, Failure> {
    let registry = router.registry();
    let datasets = registry.datasets_for(&registry.local);
    if datasets.is_empty() {
        tracing::warn!("no dataset is enabled");
    }
    let rows = join_all(datasets.iter().map(|dataset| row(dataset))).await;
    let header = ["DATASET", "KIND", "ACCESS", "STATUS", "TIME", "DETAIL"].map(String::from);
    let table: Vec<_> =
        std::iter::once(&header).chain(rows.iter().map(|(cells, _)| cells)).collect();
    let width = |column: usize| table.iter().map(|cells| cells[column].len()).max().unwrap_or(0);
    for cells in &table {
        let padded: Vec<_> = cells
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column)))
            .collect();
        print(padded.join("  ").trim_end())?;
    }
    for dataset in &datasets {
        for warning in dataset.warnings() {
            print(&format!("{}: {warning}", dataset.name))?;
        }
    }
    match registry.check_redis().await {
        Some(Ok(())) => print("Redis is up.")?,
        Some(Err(why)) => {
            print(&format!("Redis {why}. Until that is mended, reads will bypass the cache."))?
        }
        None => {}
    }
    Ok(rows.iter().all(|(_, is_up)| *is_up))
}

async fn row(dataset: &Dataset) -> ([String; 6], bool) {
    let started = Instant::now();
    let outcome = dataset.ping().await;
    let time = format!("{} ms", started.elapsed().as_millis());
    let (status, detail) = match &outcome {
        Err(error)
            if error.http_status == Some(404)
                && let Some((url, kind)) = dataset.find_address().await =>
        {
            let with_kind = if kind == Kind::Generic {
                String::new()
            } else {
                format!(", or `kind = \"{}\"`", name(kind))
            };
            ("error", format!("{error}. {url} answers: set `query_url` to that{with_kind}."))
        }
        Ok(_) => ("up", dataset.urls().query.unwrap_or_default()),
        Err(error) => (
            if error.http_status.is_some() { "error" } else { "down" },
            format!("{error}. {}", error.hint),
        ),
    };
    let is_found = dataset.settings.remote().is_some_and(|remote| remote.kind.is_none())
        && dataset.kind() != Kind::Generic;
    let kind = format!("{}{}", name(dataset.kind()), if is_found { " (found)" } else { "" });
    let access = if dataset.settings.writable { "read-write" } else { "read-only" };
    ([dataset.name.to_string(), kind, access.into(), status.into(), time, detail], outcome.is_ok())
}

fn name(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}
