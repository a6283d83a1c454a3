//! The rules of the code map in `docs/architecture.md`.

use std::path::{Path, PathBuf};

use crate::harness::Server;

struct SourceFile {
    path: PathBuf,
    /// The folder in `src/`, or the name of a file there.
    layer: String,
    text: String,
}

impl SourceFile {
    fn all() -> Vec<Self> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&source) {
            let path = entry.unwrap().into_path();
            if path.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let top = path.strip_prefix(&source).unwrap().iter().next().unwrap();
            let layer = Path::new(top).file_stem().unwrap().to_str().unwrap().to_owned();
            if layer != "lib" && layer != "main" {
                files.push(Self { layer, text: std::fs::read_to_string(&path).unwrap(), path });
            }
        }
        files
    }

    /// The layers that it names after `crate::`.
    fn imports(&self) -> Vec<&str> {
        let mut imports = Vec::new();
        for path in self.text.split("crate::").skip(1) {
            match path.strip_prefix('{') {
                Some(group) => imports.extend(group.split('}').next().unwrap().split(',')),
                None => imports.push(path),
            }
        }
        let layer = |import| str::trim(import).split(|c: char| !c.is_ascii_lowercase()).next();
        imports.into_iter().filter_map(layer).collect()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_alphanumeric() && c != '_')
    }
}

/// The layers, from the top down.
fn order() -> Vec<&'static str> {
    let map =
        include_str!("../../docs/architecture.md").split_once("| Folder in `src/`").unwrap().1;
    let rows = map.lines().skip(2).map_while(|line| line.split('|').nth(1));
    let names = rows.flat_map(|row| row.split('`').skip(1).step_by(2));
    names.map(|name| name.trim_end_matches(".rs").trim_end_matches('/')).collect()
}

fn place(layer: &str) -> usize {
    let place = order().iter().position(|name| *name == layer);
    place.unwrap_or_else(|| panic!("{layer:?} is not in the map"))
}

#[test]
fn a_folder_imports_only_from_its_own_row_and_those_below() {
    let order = order();
    for file in SourceFile::all() {
        let above = &order[..place(&file.layer)];
        for module in file.imports() {
            assert!(!above.contains(&module), "{} imports {module}", file.path.display());
        }
    }
}

#[test]
fn the_map_has_the_router_over_the_tools_and_those_over_all_the_work() {
    let descent = [
        "mcp",
        "router",
        "tools",
        "write",
        "shacl",
        "discovery",
        "federation",
        "dataset",
        "endpoint",
        "store",
    ];
    assert!(descent.map(place).is_sorted());
}

#[test]
fn the_front_doors_know_no_tool_dataset_or_store() {
    let hidden = &order()[place("tools")..=place("graph")];
    for file in SourceFile::all().iter().filter(|file| ["http", "mcp"].contains(&&*file.layer)) {
        for module in file.imports() {
            assert!(!hidden.contains(&module), "{} imports {module}", file.path.display());
        }
    }
}

/// A tool is handed none of these, so it could only get one by opening a store of its own.
#[test]
fn only_the_commit_path_names_the_types_that_write() {
    let writing = ["Datasets", "WriteAccess", "Endpoint", "Store", "Remote", "Embedded"];
    for file in SourceFile::all() {
        let is_between = (place("tools")..place("dataset")).contains(&place(&file.layer));
        if !is_between || file.path.ends_with("write/writer.rs") {
            continue;
        }
        // A variant of another type may have one of these names.
        let imports = file.text.split("use ").skip(1).filter_map(|rest| rest.split(';').next());
        let mut names = imports.flat_map(|import| import.split(|c: char| !c.is_alphanumeric()));
        let named = names.find(|name| writing.contains(name));
        assert_eq!(named, None, "{}", file.path.display());
    }
}

#[tokio::test]
async fn no_layer_below_the_tools_names_one() {
    let server = Server::embedded("", "writable = true\nhistory = 'h'").await;
    let tools = Vec::from_iter(server.tools.iter().map(|tool| tool.name.to_string()));
    assert!(tools.iter().any(|tool| tool == "graph_put"));
    for file in SourceFile::all().iter().filter(|file| place(&file.layer) > place("tools")) {
        let named = file.words().find(|word| tools.iter().any(|tool| tool == word));
        assert_eq!(named, None, "{}", file.path.display());
    }
}

#[test]
fn only_a_line_with_a_url_passes_100_columns() {
    for file in SourceFile::all() {
        let long =
            file.text.lines().find(|line| line.chars().count() > 100 && !line.contains("://"));
        assert_eq!(long, None, "{}", file.path.display());
    }
}
