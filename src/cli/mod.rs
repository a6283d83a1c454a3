//! The command line, and the wiring behind it.

mod arguments;
mod call;
mod check;
mod check_queries;
mod failure;
mod output;
mod query;
mod serve;
mod signals;
mod start;
mod table;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};
use tracing_subscriber::EnvFilter;

use crate::router::Transport;
use arguments::{Cli, Command};
use failure::Failure;
use start::Settings;

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn run() -> ExitCode {
    let mut cli = Cli::from_process_arguments();
    start_logging();
    let command = cli.command.take().unwrap_or(Command::Serve { http: None });
    match block_on(command, &cli.settings()) {
        Ok(status) => status,
        Err(failure) => {
            eprintln!("sparqlmux: {failure}");
            failure.exit_code()
        }
    }
}

fn start_logging() {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "sparqlmux=warn".into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
}

fn block_on(command: Command, settings: &Settings) -> Result<ExitCode, Failure> {
    let runtime = runtime_for(&command)?;
    let outcome = runtime.block_on(execute(command, settings));
    // A read of standard input cannot be interrupted, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// For one caller, waking a second thread costs more than it saves. Whatever computes has threads
/// of its own, and a server for many callers leaves them one core.
fn runtime_for(command: &Command) -> std::io::Result<Runtime> {
    if !matches!(command, Command::Serve { http: Some(_) }) {
        return Builder::new_current_thread().enable_all().build();
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread().worker_threads((cores - 1).max(1)).enable_all().build()
}

async fn execute(command: Command, settings: &Settings) -> Result<ExitCode, Failure> {
    match command {
        Command::Call { tool, arguments } => {
            let router = start::router(settings, Transport::Local).await?;
            let status = call::run(&router, &tool, &arguments).await;
            router.drained().await;
            router.fold_logs().await;
            status
        }
        Command::Query { query, dataset, format } => {
            let router = Arc::new(start::router(settings, Transport::Local).await?);
            query::run(&router, &query, dataset, format.as_deref()).await
        }
        Command::Check { queries } => {
            let router = start::router(settings, Transport::Local).await?;
            let status = check::run(&router).await?;
            if queries && !check_queries::run(&router).await? {
                return Ok(ExitCode::FAILURE);
            }
            Ok(status)
        }
        Command::Serve { http } => {
            serve::run(settings, http).await?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            output::print_line(&arguments::completions(shell))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
