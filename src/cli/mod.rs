//! The command line, and the wiring behind it.

mod call;
mod check;
mod serve;

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing_subscriber::EnvFilter;

use crate::config::{Config, ConfigError, Kind, Source};
use crate::router::{Router, Transport};
use crate::tools;

/// One MCP server in front of any number of SPARQL triplestores.
///
/// Datasets come from the first of: --config, --endpoint or --data, the SPARQL_* variables, the
/// built-in demo.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    datasets: Datasets,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on standard input and output (the default), or over HTTP
    Serve {
        /// Serve Streamable HTTP at /mcp on this address: HOST:PORT, or a port on loopback
        #[arg(long, value_name = "ADDR", value_parser = serve::address)]
        http: Option<SocketAddr>,
    },
    /// Call one tool and print its result as JSON
    Call {
        /// A tool's name, such as sparql_select
        #[arg(index = 1)]
        tool: String,
        /// The tool's arguments. KEY=@FILE reads the value from a file
        #[arg(index = 2, value_name = "KEY=VALUE")]
        arguments: Vec<String>,
    },
    /// Check the configuration and ping every dataset
    Check,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct Datasets {
    /// A TOML file that defines the datasets [env: SPARQLMUX_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Serve this store, read-only, as the dataset `default`
    #[arg(long, global = true, value_name = "URL", conflicts_with = "data")]
    endpoint: Option<String>,
    /// The kind of store at --endpoint, if its replies do not tell
    #[arg(long, global = true, requires = "endpoint", ignore_case = true)]
    kind: Option<Kind>,
    /// Serve these RDF files, read-only, as the dataset `default`
    #[arg(long, global = true, value_name = "FILE")]
    data: Vec<PathBuf>,
}

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("configuration: {0}")]
    Config(#[from] ConfigError),
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Other(Box<dyn std::error::Error>),
}

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn run() -> ExitCode {
    let cli = Cli::parse_from(spread_data(std::env::args_os()));
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "sparqlmux=warn".into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    // For one caller, waking a second thread costs more than it saves. Whatever computes has
    // threads of its own.
    let has_many_callers = matches!(cli.command, Some(Command::Serve { http: Some(_) }));
    let mut builder =
        if has_many_callers { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let outcome =
        builder.enable_all().build().map_err(|cause| Failure::Other(cause.into())).and_then(
            |runtime| {
                let outcome = runtime.block_on(execute(cli));
                // A read of standard input cannot be interrupted, and must not hold up the exit.
                runtime.shutdown_background();
                outcome
            },
        );
    outcome.unwrap_or_else(|failure| {
        eprintln!("sparqlmux: {failure}");
        ExitCode::from(if matches!(failure, Failure::Other(_)) { 1 } else { 2 })
    })
}

async fn execute(cli: Cli) -> Result<ExitCode, Failure> {
    let source = cli.datasets.source();
    let local =
        async || Router::start(Config::load(&source)?, tools::all(), Transport::Local).await;
    let succeeded = match cli.command.unwrap_or(Command::Serve { http: None }) {
        Command::Call { tool, arguments } => call::run(&local().await?, &tool, &arguments).await?,
        Command::Check => check::run(&local().await?).await?,
        Command::Serve { http } => serve::run(source.clone(), http).await.map(|()| true)?,
        Command::Completions { shell } => print(&completions(shell)).map(|()| true)?,
    };
    Ok(ExitCode::from(u8::from(!succeeded)))
}

fn completions(shell: clap_complete::Shell) -> String {
    let names = clap::builder::PossibleValuesParser::new(tools::all().iter().map(|tool| tool.name));
    let mut command = Cli::command()
        .mut_subcommand("call", |call| call.mut_arg("tool", |tool| tool.value_parser(names)));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

impl Datasets {
    fn source(self) -> Source {
        let variable = || {
            std::env::var_os("SPARQLMUX_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from)
        };
        match (self.config.or_else(variable), self.endpoint) {
            (Some(path), endpoint) => {
                if endpoint.is_some() || !self.data.is_empty() {
                    tracing::warn!(
                        "--endpoint and --data are ignored, because {} defines the datasets",
                        path.display()
                    );
                }
                Source::File(path)
            }
            (None, Some(url)) => Source::Endpoint { url, kind: self.kind },
            (None, None) if !self.data.is_empty() => Source::Data(self.data),
            (None, None) => Source::Environment,
        }
    }
}

/// Repeats `--data` before each of its files. Left to clap, the list would swallow a command or
/// tool name that follows it.
fn spread_data(words: impl Iterator<Item = std::ffi::OsString>) -> Vec<std::ffi::OsString> {
    let tools = tools::all();
    let ends_list = |word: &str| {
        let is_argument = word.contains('=') && !std::path::Path::new(word).exists();
        word.starts_with('-')
            || is_argument
            || matches!(word, "serve" | "call" | "check" | "completions")
            || tools.iter().any(|tool| tool.name == word)
    };
    let (mut spread, mut in_list) = (Vec::new(), false);
    for word in words {
        let follows_flag = spread.last().is_some_and(|last| last == "--data");
        in_list = follows_flag || (in_list && !ends_list(&word.to_string_lossy()));
        if in_list && !follows_flag {
            spread.push("--data".into());
        }
        spread.push(word);
    }
    spread
}

/// Prints a line. A reader that has gone, as `head` does, is no error.
fn print(line: &str) -> Result<(), Failure> {
    use std::io::Write;
    match writeln!(std::io::stdout(), "{line}") {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::Other(cause.into()))
        }
        _ => Ok(()),
    }
}
