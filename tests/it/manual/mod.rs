//! The examples and links of the README and of `docs/`.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::harness::certificates::Authority;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, command};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// The code blocks in a language, with the test's own store in place of those that they name.
fn blocks(language: &str, store: &Script) -> Vec<String> {
    let mut found = Vec::new();
    for (_, page) in pages() {
        let blocks = page
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        let at_store =
            |block: String, port| block.replace(&format!("http://localhost:{port}"), &store.url);
        found.extend(blocks.map(|block| [3030, 7878].into_iter().fold(block.to_owned(), at_store)));
    }
    assert!(
        !found.is_empty() && found.iter().all(|block| !block.contains("//localhost")),
        "{found:?}"
    );
    found
}

/// A folder with the files that the examples name.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["config.toml", "demo", "rules"] {
        std::os::unix::fs::symlink(Path::new(ROOT).join(name), folder.path().join(name)).unwrap();
    }
    std::fs::write(folder.path().join("a.ttl"), "<urn:a> <urn:b> 1 .").unwrap();
    std::fs::write(folder.path().join("b.nq.gz"), "<urn:a> <urn:b> <urn:c> <urn:g> .").unwrap();
    std::fs::write(folder.path().join("prometheus.token"), "example").unwrap();
    Authority::new().issue().write_to(&folder);
    folder
}

async fn succeeds(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {out}{err}");
    out
}

async fn shell(script: &str) -> String {
    let (mut shell, folder) = (Command::new("sh"), folder());
    let script = format!("set -e; sparqlmux() {{ \"$PROGRAM\" \"$@\"; }}\n{script}");
    shell.args(["-c", &script]).env_clear().env("PROGRAM", env!("CARGO_BIN_EXE_sparqlmux"));
    succeeds(shell.current_dir(&folder)).await
}

#[tokio::test]
async fn commands_succeed_and_print_what_is_shown() {
    let store = Script::always(Reply::rows([1])).await;
    for block in blocks("sh", &store) {
        // Building is what runs this test, and a listener is tried where HTTP is.
        let lines: Vec<_> = block
            .lines()
            .filter(|line| !line.contains("cargo ") && !line.contains("--http"))
            .collect();
        let output = shell(&lines.join("\n")).await;
        assert!(!output.contains("\"diagnosis\""), "an example finds nothing: {output}");
    }
    for block in blocks("console", &store) {
        let (line, shown) = block.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let printed = shell(line).await;
        match shown.parse::<Value>() {
            Ok(shown) => assert_eq!(shown, printed.parse::<Value>().unwrap()),
            Err(_) => assert_eq!(shown, printed),
        }
    }
}

#[tokio::test]
async fn configurations_are_accepted() {
    let store = Script::always(Reply::rows([1])).await;
    for block in blocks("toml", &store) {
        let (folder, table) = (
            folder(),
            if block.starts_with('[') { "" } else { "[datasets.d]\nkind = 'embedded'\n" },
        );
        std::fs::write(folder.path().join("example.toml"), format!("{table}{block}")).unwrap();
        let tokens =
            block.split('"').filter(|word| word.ends_with("_TOKEN")).map(|name| (name, name));
        succeeds(
            command()
                .args(["call", "dataset_list", "--config", "example.toml"])
                .envs(tokens)
                .current_dir(&folder),
        )
        .await;
    }
}

#[tokio::test]
async fn client_snippets_start_a_server() {
    let store = Script::always(Reply::rows([1])).await;
    for block in blocks("json", &store) {
        let snippet: Value = block.replace("/path/to/", "").parse().unwrap();
        let (entry, mut command) = (&snippet["mcpServers"]["sparql"], command());
        assert_eq!(entry["command"], "sparqlmux");
        command.args(
            entry["args"].as_array().into_iter().flatten().map(|word| word.as_str().unwrap()),
        );
        command.envs(
            entry["env"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name, value.as_str().unwrap())),
        );
        Server::launch(command, Arc::new(folder()))
            .await
            .select("SELECT ?x { ?x ?p ?o } LIMIT 1")
            .await;
    }
}

#[tokio::test]
async fn every_tool_and_argument_is_in_the_manual() {
    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    for tool in &Server::embedded("", "writable = true\nhistory = 'h'\ncatalog = 'openmetadata'")
        .await
        .tools
    {
        let arguments =
            tool.input_schema["properties"].as_object().unwrap().keys().map(String::as_str);
        for name in arguments.chain([&*tool.name]) {
            assert!(
                manual.contains(&format!("`{name}`")) || manual.contains(&format!("`{name}:")),
                "{name}"
            );
        }
    }
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_anchor = |line: &str| {
                line.starts_with('#')
                    && line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-")
                        == anchor
            };
            let exists = file.exists()
                && (anchor.is_empty()
                    || std::fs::read_to_string(file).unwrap().lines().any(is_anchor));
            assert!(exists, "{} links to {target}", path.display());
        }
    }
}
