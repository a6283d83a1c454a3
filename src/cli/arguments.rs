//! The commands and their flags. clap shows their doc comments as help.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use super::start::{Settings, tool_names};
use crate::config::{Source, StoreKind, ToolChoice};

/// One MCP server in front of any number of SPARQL triplestores.
///
/// Datasets come from the first of: --config, --endpoint or --data, the SPARQL_* variables, the
/// built-in demo.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    datasets: DatasetFlags,
    /// Offer only these tools, or the sets core, read, write, catalog and saved
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    tools: Option<Vec<ToolChoice>>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on standard input and output (the default), or over HTTP
    Serve {
        /// Serve /mcp, /sparql and the console on this address: HOST:PORT, or a port on loopback
        #[arg(long, value_name = "ADDR", value_parser = parse_address)]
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
    /// Run a SPARQL query and print its whole answer
    Query {
        /// The dataset to ask, if not the default one
        #[arg(long, value_name = "NAME")]
        dataset: Option<String>,
        /// table, json, xml, csv or tsv; for a graph turtle, ntriples, jsonld or rdfxml [default:
        /// table on a terminal, or else json; turtle for a graph]
        #[arg(long, value_name = "F")]
        format: Option<String>,
        /// The query, or a file that holds it
        #[arg(value_name = "QUERY|@FILE")]
        query: String,
    },
    /// Check the configuration and ping every dataset
    Check {
        /// Also run every example, and every saved read that needs no argument
        #[arg(long)]
        queries: bool,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: Shell },
}

#[derive(Args)]
struct DatasetFlags {
    /// A TOML file that defines the datasets [env: SPARQLMUX_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Serve this store, read-only, as the dataset `default` [env: SPARQLMUX_ENDPOINT]
    #[arg(long, global = true, value_name = "URL", conflicts_with = "data")]
    endpoint: Option<String>,
    /// The kind of store at --endpoint, if its replies do not tell
    #[arg(long, global = true, requires = "endpoint", ignore_case = true)]
    kind: Option<StoreKind>,
    /// Serve these RDF files, read-only, as the dataset `default`
    #[arg(long, global = true, value_name = "FILE")]
    data: Vec<PathBuf>,
}

impl Cli {
    /// Ends the process if its arguments are wrong, or ask for help.
    pub fn from_process_arguments() -> Self {
        Self::parse_from(repeat_data_flag(std::env::args_os()))
    }

    pub fn settings(self) -> Settings {
        Settings { source: self.datasets.source(), tools: self.tools }
    }
}

impl DatasetFlags {
    fn source(self) -> Source {
        if let Some(path) = self.config.or_else(|| variable("SPARQLMUX_CONFIG").map(PathBuf::from))
        {
            if self.endpoint.is_some() || !self.data.is_empty() {
                let path = path.display();
                tracing::warn!(
                    "--endpoint and --data are ignored, because {path} defines the datasets"
                );
            }
            return Source::File(path);
        }
        if let Some(url) = self.endpoint {
            return Source::Endpoint { url, kind: self.kind };
        }
        if !self.data.is_empty() {
            return Source::Data(self.data);
        }
        if let Some(url) = variable("SPARQLMUX_ENDPOINT") {
            return Source::Endpoint { url: url.to_string_lossy().into_owned(), kind: None };
        }
        Source::Environment
    }
}

/// The script that completes commands, flags and tools' names in `shell`.
pub fn completions(shell: Shell) -> String {
    let names = PossibleValuesParser::new(tool_names());
    let mut command = Cli::command()
        .mut_subcommand("call", |call| call.mut_arg("tool", |tool| tool.value_parser(names)));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// `None` if the variable is unset or empty, as an MCP client leaves a field that is not filled in.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Reads `HOST:PORT`, or a port on loopback. Of a host's addresses, IPv4 is preferred.
fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    }
    let addresses = text.to_socket_addrs().unwrap_or_default();
    let address = addresses.min_by_key(SocketAddr::is_ipv6);
    address.ok_or("expected a port, or an address such as 127.0.0.1:8080")
}

/// Repeats `--data` before each of its files. Left to clap, the list would swallow a command or a
/// tool's name that follows it.
fn repeat_data_flag(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let tool_names = tool_names();
    let mut rewritten: Vec<OsString> = Vec::new();
    let mut is_in_list = false;
    for word in words {
        if rewritten.last().is_some_and(|last| last == "--data") {
            is_in_list = true;
        } else if is_in_list && !ends_file_list(&word.to_string_lossy(), &tool_names) {
            rewritten.push("--data".into());
        } else {
            is_in_list = false;
        }
        rewritten.push(word);
    }
    rewritten
}

fn ends_file_list(word: &str, tool_names: &[String]) -> bool {
    let is_flag = word.starts_with('-');
    let is_command = matches!(word, "serve" | "call" | "query" | "check" | "completions");
    // A tool's argument has a `=`, and a query has a space or a brace, or is `@FILE`.
    let looks_like_text = word.contains(['=', ' ', '{']) || word.starts_with('@');
    let is_text = looks_like_text && !Path::new(word).exists();
    is_flag || is_command || is_text || tool_names.iter().any(|name| name == word)
}
