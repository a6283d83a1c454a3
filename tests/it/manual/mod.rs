//! The README and the manual: their examples, their links, and that they name every argument.
//! `CONTRIBUTING.md` says how an example is written.
#![cfg(unix)]

mod page;
mod shown;
mod walk;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::join_all;

use self::page::Page;
use crate::harness::Server;

/// Walks through the pages, and goes on after one has failed, so that a run names them all.
async fn walk_through(pages: impl Iterator<Item = Page>) {
    // `SPARQLMUX_PAGE=docs/joins.md` keeps the test to one page.
    let wanted = std::env::var("SPARQLMUX_PAGE").unwrap_or_default();
    let pages = pages.filter(|page| page.name.starts_with(&wanted));
    let walks =
        join_all(pages.map(|page| AssertUnwindSafe(walk::through(page)).catch_unwind())).await;
    let failed = walks.iter().filter(|walk| walk.is_err()).count();
    assert_eq!(failed, 0, "that many pages have an example that fails");
}

#[tokio::test]
async fn examples_do_what_is_shown() {
    walk_through(Page::all().filter(|page| !page.needs_other_programs())).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn examples_with_other_programs_do_what_is_shown() {
    walk_through(Page::all().filter(Page::needs_other_programs)).await;
}

#[tokio::test]
async fn every_tool_and_argument_is_in_the_manual() {
    let manual: String = Page::all().map(|page| page.text).collect();
    let settings = "writable = true\nhistory = 'h'\ncatalog = 'openmetadata'";
    for tool in &Server::embedded("", settings).await.tools {
        let arguments = tool.input_schema["properties"].as_object().unwrap().keys();
        for name in arguments.map(String::as_str).chain([&*tool.name]) {
            let spellings = [format!("`{name}`"), format!("`{name}:")];
            assert!(spellings.iter().any(|spelling| manual.contains(spelling)), "{name}");
        }
    }
}

#[test]
fn links_lead_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for target in page.links().filter(|target| !target.starts_with("https://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.path() } else { page.path().with_file_name(file) };
            let has_anchor = || has_heading(&std::fs::read_to_string(&path).unwrap(), anchor);
            if !path.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{} links to {target}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// Whether a heading has this anchor, as GitHub makes them.
fn has_heading(markdown: &str, anchor: &str) -> bool {
    let prose = markdown.split("```").step_by(2).flat_map(str::lines);
    prose.filter(|line| line.starts_with('#')).any(|heading| {
        let mut words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        words == anchor
    })
}
