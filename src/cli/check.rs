//! `sparqlmux check`

use std::io;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::failure::Failure;
use super::output::print_line;
use crate::config::StoreKind;
use crate::error::Error;
use crate::router::{Dataset, Registry, Router};

const HEADER: [&str; 6] = ["DATASET", "KIND", "ACCESS", "STATUS", "TIME", "DETAIL"];

type Row = [String; HEADER.len()];

/// What came of pinging a dataset.
struct Ping {
    status: Status,
    time: Duration,
    detail: String,
}

#[derive(PartialEq, Eq)]
enum Status {
    Up,
    /// The store answered with an HTTP error.
    Error,
    Down,
}

/// Pings every dataset and prints a table. The exit code tells whether all of them answered, the
/// sentence model works, and no promise of `disjoint` was found broken.
pub async fn run(router: &Router) -> Result<ExitCode, Failure> {
    let registry = router.registry();
    let datasets = registry.datasets_for(&registry.local);
    if datasets.is_empty() {
        tracing::warn!("no dataset is enabled");
    }
    let pings = join_all(datasets.iter().map(|dataset| ping(dataset))).await;
    let mut table = vec![HEADER.map(String::from)];
    for (dataset, ping) in datasets.iter().zip(&pings) {
        table.push(row(dataset, ping));
    }
    print_table(&table)?;

    for dataset in &datasets {
        for warning in dataset.warnings() {
            print_line(&format!("{}: {warning}", dataset.name))?;
        }
    }
    let overlaps = registry.check_disjoint().await;
    for overlap in &overlaps {
        print_line(overlap)?;
    }
    // A configuration in which they do not match would not have loaded.
    if registry.config.http.tls.is_some() {
        print_line("The TLS certificate and its key match.")?;
    }
    report_redis(&registry).await?;
    let embeddings_work = report_embeddings(&registry).await?;

    let all_are_up = pings.iter().all(|ping| ping.status == Status::Up);
    let passes = all_are_up && embeddings_work && overlaps.is_empty();
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints whether Redis answers, if one is configured. Its outage does not fail the check.
async fn report_redis(registry: &Registry) -> io::Result<()> {
    match registry.check_redis().await {
        Some(Ok(())) => print_line("Redis is up."),
        Some(Err(reason)) => {
            let consequence = "Until that is mended, reads will bypass the cache.";
            print_line(&format!("Redis {reason}. {consequence}"))
        }
        None => Ok(()),
    }
}

/// Prints whether the sentence model works. Gives `false` if one is configured and fails.
async fn report_embeddings(registry: &Registry) -> io::Result<bool> {
    match registry.check_embeddings().await {
        Some(Ok(dimensions)) => {
            print_line(&format!("Search by meaning works, with {dimensions} dimensions."))?;
            Ok(true)
        }
        Some(Err(error)) => {
            print_line(&format!("Search is by words alone: {error}."))?;
            Ok(false)
        }
        None => Ok(true),
    }
}

async fn ping(dataset: &Dataset) -> Ping {
    let started = Instant::now();
    let outcome = dataset.ping().await;
    let time = started.elapsed();
    let Err(error) = outcome else {
        let members = dataset.members().iter().map(|member| member.name.as_str());
        let detail = dataset.urls().query.unwrap_or_else(|| members.collect::<Vec<_>>().join(", "));
        return Ping { status: Status::Up, time, detail };
    };
    let status = if error.http_status.is_some() { Status::Error } else { Status::Down };
    Ping { status, time, detail: format!("{error}. {}", advice(dataset, &error).await) }
}

/// The error's own hint, unless it is a 404 and the store answers at another of its usual URLs.
async fn advice(dataset: &Dataset, error: &Error) -> String {
    if error.http_status == Some(404)
        && let Some((url, kind)) = dataset.find_address().await
    {
        let advice = format!("{url} answers: set `query_url` to that");
        return match kind {
            StoreKind::Generic => format!("{advice}."),
            _ => format!("{advice}, or `kind = \"{}\"`.", kind_name(kind)),
        };
    }
    error.hint.clone()
}

fn row(dataset: &Dataset, ping: &Ping) -> Row {
    let mut kind = kind_name(dataset.kind());
    let names_no_kind = dataset.settings.remote().is_some_and(|remote| remote.kind.is_none());
    if names_no_kind && dataset.kind() != StoreKind::Generic {
        kind += " (found)";
    }
    let access = if dataset.settings.writable { "read-write" } else { "read-only" };
    let status = match ping.status {
        Status::Up => "up",
        Status::Error => "error",
        Status::Down => "down",
    };
    let time = format!("{} ms", ping.time.as_millis());
    [dataset.name.to_string(), kind, access.into(), status.into(), time, ping.detail.clone()]
}

fn kind_name(kind: StoreKind) -> String {
    format!("{kind:?}").to_lowercase()
}

fn print_table(rows: &[Row]) -> io::Result<()> {
    let mut widths = [0; HEADER.len()];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.len().max(*width);
        }
    }
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line += &format!("{cell:width$}  ");
        }
        print_line(line.trim_end())?;
    }
    Ok(())
}
