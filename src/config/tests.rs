//! The wording of faults in a dataset's table, and the files that a configuration names.

use std::io::Write;

use super::{Config, ConfigError, Source};

fn load(toml: &str) -> Result<Config, ConfigError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(toml.as_bytes()).unwrap();
    Config::load(&Source::File(file.path().into()))
}

#[test]
fn a_key_of_the_other_backend_is_a_fault_of_its_dataset() {
    let cases = [
        (
            "url = 'http://127.0.0.1:1'\npersist = 'a.nq'",
            "`files` and `persist` need `kind = \"embedded\"`",
        ),
        (
            "kind = 'embedded'\nurl = 'http://127.0.0.1:1'\nnamed_graphs = false",
            "an embedded dataset takes `files`, and no URL, `auth`, `headers` or `ca_file`",
        ),
        (
            "kind = 'embedded'\nnamed_graphs = false",
            "`named_graphs = false` is for remote stores that refuse GRAPH",
        ),
    ];
    for (keys, fault) in cases {
        // A name that ends like a URL's key must not be taken for one.
        let error = load(&format!("[datasets.purl]\n{keys}")).unwrap_err();
        assert_eq!(error.0, format!("datasets.purl: {fault}"));
    }
}

#[test]
fn a_disabled_dataset_may_have_keys_of_both_backends() {
    let keys = "enabled = false\nkind = 'embedded'\nurl = 'http://127.0.0.1:1'";
    let config = load(&format!("[datasets.a]\n{keys}")).unwrap();
    assert!(config.datasets.contains_key("a"));
}

#[test]
fn a_json_ld_context_is_among_the_named_files() {
    let context = tempfile::NamedTempFile::new().unwrap();
    let path = context.path().display();
    let config = load(&format!("[fetch.contexts]\nterms = '{path}'")).unwrap();
    assert!(config.named_files().any(|file| file == context.path()));
}
