//! The command line and the configuration.

use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::harness::script::{Reply, Script};
use crate::harness::{command, each};

struct Run {
    status: i32,
    out: String,
    err: String,
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }
}

async fn run(arguments: &[&str], variables: &[(&str, &str)], files: &[(&str, &str)]) -> Run {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let output = command()
        .args(arguments)
        .envs(variables.iter().copied())
        .current_dir(folder.path())
        .output()
        .await
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

#[tokio::test]
async fn query_prints_a_whole_answer_in_the_format_that_is_asked_for() {
    let data: String = (0..6_000).map(|row| format!("<urn:n:{row}> <urn:p> {row} .\n")).collect();
    let select = "SELECT ?o { ?s ?p ?o } ORDER BY ?o";
    let files = [("d.ttl", &*data), ("q.rq", &format!("\u{FEFF}{select}"))];
    let query = async |words: &[&str]| {
        run(&[&["query", "--data", "d.ttl"], words].concat(), &[], &files).await
    };

    let json = query(&["@q.rq"]).await.json();
    assert_eq!(json["results"]["bindings"][5_999]["o"]["value"], "5999");
    let csv = query(&["--format", "csv", "--dataset", "default", select]).await;
    assert_eq!((csv.status, csv.out.lines().count(), csv.err.as_str()), (0, 6_001, ""));
    let table = query(&["--format", "table", &format!("{select} LIMIT 2")]).await;
    assert_eq!(table.out, "?o\n──\n0\n1\n(2 rows)\n");
    assert_eq!(query(&["--format", "table", "ASK {}"]).await.out, "true\n");
    let graph = query(&["CONSTRUCT WHERE { ?s ?p 7 }"]).await;
    assert_eq!(graph.out, "<urn:n:7> <urn:p> 7 .\n");

    for (words, status, message) in [
        (&["SELECT {"][..], 1, "line 1"),
        (&["DROP ALL"], 1, "update"),
        (&["--dataset", "other", select], 1, "other"),
        (&["--format", "turtle", select], 1, "csv"),
        (&["--format", "excel", select], 2, "csv"),
        (&["--format", "csv", "q.rq"], 2, "@FILE"),
    ] {
        let refused = query(words).await;
        assert_eq!((refused.status, refused.out.as_str()), (status, ""), "{words:?}");
        assert!(refused.err.contains(message), "{}", refused.err);
    }
}

#[tokio::test]
async fn query_fails_if_its_answer_breaks_off() {
    let store = Script::always(Reply::Stream {
        media_type: "application/sparql-results+json",
        head: r#"{"head":{"vars":["x"]},"results":{"bindings":["#.into(),
        piece: r#"{"x":{"type":"literal","value":"one of many rows"}},"#.repeat(100),
        times: 200,
    })
    .await;
    let words = ["query", "--endpoint", &store.url, "--format", "table", "SELECT ?x {}"];
    let broken = run(&words, &[], &[]).await;
    assert_eq!(broken.status, 1);
    assert!(broken.err.contains("the reply is broken"), "{}", broken.err);
    assert!(!broken.out.contains("rows)"));
}

#[tokio::test]
async fn call_prints_the_result_and_exits_by_its_outcome() {
    // A config.toml in the working directory is not looked at.
    let files = [("q.rq", "\u{FEFF}ASK { ?s a om:Table }"), ("config.toml", "broken")];
    let found = run(&["call", "sparql_ask", "query=@q.rq"], &[], &files).await;
    assert_eq!((found.status, &found.json()["result"], found.err.as_str()), (0, &json!(true), ""));
    let refused = run(&["call", "sparql_ask", "query=DROP ALL"], &[], &[]).await;
    assert_eq!((refused.status, &refused.json()["code"]), (1, &json!("read_only")));
    for usage in [
        &["call", "sparql_ask", "ASK {}"][..],
        &["call", "nothing"],
        &["call", "sparql_ask", "query=@none.rq"],
        &["--bogus"],
    ] {
        let run = run(usage, &[], &[]).await;
        assert!(run.status == 2 && run.out.is_empty() && !run.err.is_empty(), "{usage:?}");
    }
}

#[tokio::test]
async fn data_takes_several_files_wherever_it_stands() {
    let files = [("a.ttl", "<urn:a> <urn:p> 1 ."), ("b.ttl", "<urn:b> <urn:p> 1 .")];
    let query = "query=SELECT * { ?s ?p ?o }";
    for arguments in [
        ["--data", "a.ttl", "b.ttl", "call", "sparql_select", query],
        ["call", "--data", "a.ttl", "b.ttl", "sparql_select", query],
        ["call", "sparql_select", "--data", "a.ttl", "b.ttl", query],
        ["call", "sparql_select", query, "--data", "a.ttl", "b.ttl"],
    ] {
        assert_eq!(run(&arguments, &[], &files).await.json()["count"], 2);
    }
}

#[tokio::test]
async fn variables_define_a_dataset_and_override_keys() {
    let store = Script::always(Reply::rows(0..3)).await;
    let (base, other) = (format!("{}/ds/", store.url), format!("{}/other", store.url));
    let variables = [
        ("SPARQL_ENDPOINT", base.as_str()),
        ("SPARQL_QUERY_URL", " "),
        ("SPARQL_UPDATE_URL", &other),
        ("SPARQL_USERNAME", "a"),
        ("SPARQL_PASSWORD", "123"),
        ("SPARQLMUX_LIMITS__MAX_ROWS", "2"),
        ("SPARQLMUX_UNRELATED", "x"),
    ];
    assert_eq!(
        run(&["call", "sparql_select", "query=SELECT ?x {}"], &variables, &[]).await.json()["count"],
        2
    );
    assert_eq!(
        (
            store.requests()[0].target.as_str(),
            store.requests()[0].headers["authorization"].as_str()
        ),
        ("/ds/query", "Basic YToxMjM=")
    );
    let ping = run(&["call", "endpoint_ping"], &variables, &[]).await.json();
    assert_eq!(
        (&ping["update_url"], &ping["graph_store_url"]),
        (&json!(other), &json!(format!("{base}data")))
    );
    let writable = async |arguments| {
        each(&run(arguments, &variables, &[]).await.json()["datasets"], "writable")
    };
    assert_eq!(writable(&["call", "dataset_list"]).await, ["true"]);
    let flagged = ["call", "dataset_list", "--endpoint", &store.url, "--kind", "fuseki"];
    assert_eq!(writable(&flagged).await, ["false"]);
    assert_eq!(
        run(&["call", "graph_list"], &[("SPARQLMUX_DATASETS__CATALOG__ENABLED", "false")], &[])
            .await
            .json()["dataset"],
        "people"
    );
    assert_eq!(
        run(&["call", "graph_list"], &[("SPARQLMUX_DEFAULT_DATASET", "people")], &[]).await.json()
            ["dataset"],
        "people"
    );
}

#[tokio::test]
async fn a_bad_configuration_names_its_fault_and_no_secret() {
    for (config, words) in [
        (
            "[limits]\nmax_byte = 1",
            "unknown key `limits.max_byte`; the nearest known key is `max_bytes`",
        ),
        ("[dataset.a]", "`datasets`"),
        ("[datasets.a]\nkind = 'fusek'", "is `fuseki`"),
        ("[datasets.a]\nkind = 'embedded'\nfiles = [{ path = 'a', grap = 'b' }]", "`graph`"),
        ("[datasets.a]\nkind = 'embedded'\nfiles = ['none.ttl']", "`none.ttl` is not a file"),
        ("[datasets.'My Data']", "only a-z"),
        ("[datasets.a]", "give `url`"),
        ("[datasets.a]\nurl = 'http://u:hunter2@host:port'", "`datasets.a.url` is not a whole"),
        ("[datasets.a]\nurl = 'http://u:hunter2@host", "line 2"),
        (
            "[datasets.a]\nurl = 'http://u:hunter2@127.0.0.1:1'\nupdate_url = 'http://v:w@127.0.0.1:2'",
            "different credentials",
        ),
        (
            "[datasets.a]\nurl = 'http://h'\nauth = { type = 'basic', username = 'u', password = 'hunter2' }",
            "`password_env`",
        ),
        (
            "[datasets.a]\nurl = 'http://h'\nauth = { type = 'bearer', token_env = 'UNSET_TOKEN' }",
            "UNSET_TOKEN",
        ),
        ("[datasets.a]\nurl = 'http://h'\ntimeout_s = 'soon'", "timeout_s"),
        ("default_dataset = 'b'\n[datasets.a]\nkind = 'embedded'", "the datasets are: a"),
        ("tools.disabled = ['graph_ge']", "`graph_get`"),
        ("limits.concurrent = 0", "`limits.concurrent` must be"),
    ] {
        let run = run(&["check"], &[("SPARQLMUX_CONFIG", "c.toml")], &[("c.toml", config)]).await;
        assert!(
            run.status == 2 && run.err.contains(words) && !run.err.contains("hunter2"),
            "{config}\n{}",
            run.err
        );
    }
}

#[tokio::test]
async fn check_pings_every_dataset() {
    let shipped =
        run(&["check", "--config", concat!(env!("CARGO_MANIFEST_DIR"), "/config.toml")], &[], &[])
            .await;
    assert_eq!(
        (shipped.status, shipped.out.matches(" up ").count()),
        (0, 2),
        "{}{}",
        shipped.out,
        shipped.err
    );
    let header: Vec<_> = shipped.out.split_whitespace().take(6).collect();
    assert_eq!(header, ["DATASET", "KIND", "ACCESS", "STATUS", "TIME", "DETAIL"]);
    let store = Script::always(Reply::Hang).await;
    store.answer_probes(Reply::Raw(String::new()));
    let down = run(&["check", "--endpoint", &store.url], &[], &[]).await;
    assert!(down.status == 1 && down.out.contains(" down "), "{}", down.out);
}

#[tokio::test]
async fn standard_output_carries_only_the_protocol_and_the_server_ends_with_its_input() {
    let mut server = command()
        .env("RUST_LOG", "trace")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    // The stateless revision, which has no `initialize`.
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "graph_list", "_meta": meta } });
    input.write_all(format!("{call}\n").as_bytes()).await.unwrap();
    let reply: Value = serde_json::from_str(&output.next_line().await.unwrap().unwrap()).unwrap();
    assert_eq!(reply["result"]["structuredContent"]["count"], 3, "{reply}");
    drop(input);
    assert_eq!(
        (output.next_line().await.unwrap(), server.wait().await.unwrap().code()),
        (None, Some(0))
    );
}

#[tokio::test]
async fn completions_know_the_commands_flags_and_tools() {
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&["completions", shell], &[], &[]).await;
        assert!(
            script.status == 0
                && ["check", "endpoint", "virtuoso"].iter().all(|word| script.out.contains(word))
        );
        assert!(shell == "fish" || script.out.contains("sparql_select"));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn input_that_ended_before_the_start_is_answered() {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "", "version": "" } });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello });
    let (pipe, (ours, theirs)) =
        (std::io::pipe().unwrap(), std::os::unix::net::UnixStream::pair().unwrap());
    let (replies, output) = std::os::unix::net::UnixStream::pair().unwrap();
    let [writers, readers]: [[std::os::fd::OwnedFd; 2]; 2] =
        [[pipe.1.into(), ours.into()], [pipe.0.into(), theirs.into()]];
    for writer in writers {
        std::io::Write::write_all(
            &mut std::fs::File::from(writer),
            format!("{request}\n").as_bytes(),
        )
        .unwrap();
    }
    let [pipe, socket] = readers;
    let piped = command().stdin(pipe).output().await.unwrap();
    let status =
        command().stdin(socket).stdout(std::os::fd::OwnedFd::from(output)).status().await.unwrap();
    assert!(piped.status.success() && status.success());
    for reply in
        [String::from_utf8(piped.stdout).unwrap(), std::io::read_to_string(replies).unwrap()]
    {
        assert!(reply.contains("dataset_schema"), "{reply}");
    }
}

#[tokio::test]
async fn a_variable_that_no_shell_expanded_is_named() {
    let outcome = run(&["check"], &[("SPARQL_ENDPOINT", "${STORE_ADDRESS}")], &[]).await;
    assert_eq!(outcome.status, 2);
    assert!(outcome.err.contains("expand"), "{}", outcome.err);
}

#[tokio::test]
async fn check_shows_the_kind_that_it_found_and_the_url_that_answers() {
    let store = Script::always(Reply::rows([1])).await;
    store.answer_probes(Script::healthy().header("Server", "Apache Jena Fuseki (5.2.0)"));
    let found = run(&["check", "--endpoint", &store.url], &[], &[]).await;
    assert!(found.out.contains("fuseki (found)"), "{}", found.out);
    store.answer_probes(Reply::new(404, "text/plain", "Not found"));
    let missing = run(&["check", "--endpoint", &format!("{}/books", store.url)], &[], &[]).await;
    assert!(missing.out.contains(&format!("{}/books", store.url)), "{}", missing.out);
}
