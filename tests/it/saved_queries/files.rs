//! The files: their faults, their reload, and `check --queries`.

use rmcp::service::NotificationContext;
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{listed, rows, server};
use crate::harness::{Server, command, eventually, process};

const CONFIG: &str = "[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\nwritable = true\n\
                      queries = ['queries']";

/// A folder with [`CONFIG`], one triple and these queries.
fn folder(queries: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write("config.toml", CONFIG);
    write("d.ttl", "@prefix own: <urn:own:> . own:a own:b 1 .");
    for (name, text) in queries {
        write(&format!("queries/{name}"), text);
    }
    folder
}

/// The exit code and all the output of `check`.
async fn check(folder: &TempDir, flags: &[&str]) -> (Option<i32>, String) {
    let mut command = command();
    command.args(["check", "--config", "config.toml"]).args(flags).current_dir(folder);
    let output = command.output().await.unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn a_bad_file_is_refused_with_its_line() {
    for (name, text, line, words) in [
        ("a.rq", "\n#+ summary: a\n# b\n#+ description: c: d\nASK {}", 4, "not YAML"),
        ("a.rq", "#+ summary: a\nSELECT ?_a {\n?s ?_p_iri }", 3, "unexpected `}`"),
        ("a.rq", "ASK {\n?s ?_p ?o }", 2, "unexpected"),
        ("a.rq", "ASK {\n\nSERVICE <urn:elsewhere> {} }", 3, "is not allowed"),
        ("a.rq", "ASK {\nSERVICE <dataset:nope> {} }", 2, "no dataset `nope`"),
        ("a.rq", "PREFIX f: <urn:f:>\nASK {\nFILTER(f:g(1)) }", 3, "function <urn:f:g>"),
        ("a.rq", "ASK { ?_a_iri ?p\n?_a_integer }", 2, "both the parameter `a`"),
        ("a.rq", "#+ defaults:\n#+  - a: x\nASK { ?s ?p ?_a_integer }", 2, "xsd:integer"),
        ("a.rq", "#+ enumerate:\n#+  - a:\n#+    - x\nASK { ?_a_iri ?p ?o }", 3, "whole IRI"),
        ("a.rq", "#+ enumerate: {a: [x]}\n#+ defaults: {a: y}\nASK { ?_a a 1 }", 2, "one of: x"),
        ("a.rq", "ASK {\n?s ?p ?_table_name }", 2, "neither a type nor a language"),
        ("a.rq", "ASK {\n?s ?p ?_a_nope_type }", 2, "`nope:` is not declared"),
        ("a.rq", "ASK {\nBIND(1 AS ?_a) }", 2, "gives a value to a parameter"),
        ("a.rq", "\nDROP ALL", 2, "`.ru`"),
        ("a.ru", "\nASK {}", 2, "`.rq`"),
        ("a.ru", "\nLOAD <http://127.0.0.1:1/a.ttl>", 2, "fetch.allow"),
        ("a.ru", "INSERT DATA { <urn:a> <urn:b> ?__c }", 1, "left out"),
        ("a.ru", "", 1, "no update"),
    ] {
        let (code, output) = check(&folder(&[(name, text)]), &[]).await;
        assert_eq!(code, Some(2), "{text}: {output}");
        assert!(output.contains(&format!("{name}`, line {line}")), "{text}: {output}");
        assert!(output.contains(words), "{text}: {output}");
    }
}

#[tokio::test]
async fn a_name_that_is_taken_or_invalid_is_refused() {
    for (name, words) in [
        ("graph_get.rq", "built-in"),
        ("core.rq", "a set of tools"),
        ("my query.rq", "ASCII letters"),
        ("more/first.rq", "has the name `first` already"),
    ] {
        let (code, output) = check(&folder(&[("first.rq", "ASK {}"), (name, "ASK {}")]), &[]).await;
        assert_eq!(code, Some(2), "{output}");
        assert!(output.contains(name) && output.contains(words), "{output}");
    }
}

#[tokio::test]
async fn a_file_may_use_the_prefixes_of_the_data() {
    let query = "#+ defaults:\n#+   - s: own:a\nSELECT ?o { ?_s_iri own:b ?o }";
    let server = Server::open(folder(&[("own.rq", query)]).into()).await;
    assert_eq!(rows(&server.ok("own", json!({})).await), ["1"]);
}

#[tokio::test]
async fn line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = "#+ summary: One\n#+   two.\n#+ defaults:\n#+   - o: 1\n\
                 SELECT ?s ('''a\nb''' AS ?t) { ?s ?p ?_o_integer }\n";
    let marked = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let server = Server::open(folder(&[("clean.rq", clean), ("marked.rq", &marked)]).into()).await;
    let mut tool = listed(&server, "marked");
    tool["name"] = "clean".into();
    assert_eq!(tool, listed(&server, "clean"));
    assert_eq!(rows(&server.ok("marked", json!({})).await), ["urn:own:a a\nb"]);
}

struct Listener(UnboundedSender<()>);

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.send(()).unwrap();
    }
}

#[tokio::test]
async fn a_reload_changes_the_tools_tells_the_client_and_keeps_the_cache() {
    let folder = folder(&[("kept.rq", "SELECT * { ?s ?p ?o }"), ("old.rq", "ASK {}")]);
    let mut command = command();
    command.args(["--config", "config.toml", "--tools", "saved"]).current_dir(&folder);
    let child = TokioChildProcess::new(command).unwrap();
    let pid = child.id().unwrap();
    let (sender, mut changes) = unbounded_channel();
    let client = Listener(sender).serve(child).await.unwrap();
    let call = async |tool: &str| {
        let reply = client.call_tool(Server::request(tool, &json!({}))).await.unwrap();
        reply.structured_content.unwrap()
    };
    assert_eq!(call("kept").await["cached"], false);

    let queries = folder.path().join("queries");
    std::fs::rename(queries.join("old.rq"), queries.join("new.rq")).unwrap();
    assert_eq!(call("old").await["result"], true);
    process::signal(pid, "HUP");
    eventually("the client was told", async || changes.try_recv().is_ok()).await;
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["kept", "new"]);
    assert_eq!(call("old").await["code"], "invalid_argument");
    assert_eq!(call("kept").await["cached"], true);
}

#[tokio::test]
async fn check_lists_the_queries_that_fail_or_are_empty_and_runs_no_update() {
    let queries = [
        ("full.rq", "#+ defaults:\n#+   - name: Ann\nSELECT ?s { ?s :name ?_name }"),
        ("none.rq", "SELECT ?s { ?s :nmae ?__name }"),
        ("open.rq", "SELECT ?s { ?s :name ?_name }"),
        ("wipe.ru", "DROP ALL"),
    ];
    let server = server(&queries, "").await;
    let write = |name: &str, text: &str| std::fs::write(server.path(name), text).unwrap();
    write("config.toml", &format!("{CONFIG}\nhistory = 'history'\nexamples = ['example.rq']"));
    write("example.rq", "# Is there anything?\nASK { ?s ?p ?o }");
    let (code, output) = check(&server.folder, &["--queries", "--tools", "dataset_list"]).await;
    assert_eq!(code, Some(0), "{output}");
    for words in [
        "empty    d: none: ",
        "skipped  d: open: no default for name",
        "skipped  d: wipe: it is an update",
        "Queries: 2 answered, 1 empty, 0 failed, 2 skipped.",
    ] {
        assert!(output.contains(words), "{output}");
    }

    write("example.rq", "# Remove everything.\nDROP ALL");
    let (code, output) = check(&server.folder, &["--queries"]).await;
    assert_eq!(code, Some(1), "{output}");
    assert!(output.contains("failed   d: example \"Remove everything.\""), "{output}");
    assert_eq!(check(&server.folder, &[]).await.0, Some(0));
    let after = Server::open(server.folder.clone()).await;
    assert_eq!(after.ok("change_list", json!({})).await["changes"], json!([]));
}
