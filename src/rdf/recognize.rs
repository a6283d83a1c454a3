//! Tells the format of a document whose sender named none, by how it starts.

use oxrdf::Quad;
use oxrdfio::RdfFormat;

use super::format::GraphFormat;

const COMPRESSION_EXTENSIONS: [&str; 4] = ["gz", "bz2", "xz", "zst"];

/// XML, JSON and most N-Quads show in the first lines. Otherwise the file's name decides.
pub fn recognize_format(head: &[u8], file_name: &str) -> RdfFormat {
    let head = String::from_utf8_lossy(head);
    let file_name = file_name.to_ascii_lowercase();
    let extension = file_name.rsplit('.').find(|part| !COMPRESSION_EXTENSIONS.contains(part));
    let is_named_json = matches!(extension, Some("jsonld" | "json"));
    let is_named_n_quads = matches!(extension, Some("nq" | "nquads"));

    if is_xml(&head) {
        RdfFormat::RdfXml
    } else if is_json(&head) || (is_named_json && head.trim_start().starts_with(['{', '['])) {
        GraphFormat::JsonLd.into()
    } else if (is_named_n_quads && !declares_prefix(&head)) || is_n_quads(&head) {
        RdfFormat::NQuads
    } else {
        // Its parser reads Turtle and N-Triples too.
        RdfFormat::TriG
    }
}

pub fn is_xml(head: &str) -> bool {
    let first_word = head.split_whitespace().next().unwrap_or_default();
    // Turtle may start with a reified triple.
    if first_word.starts_with("<<") {
        return false;
    }
    if ["<?xml", "<!", "<html"].iter().any(|start| first_word.starts_with(start)) {
        return true;
    }
    let is_tag_name = first_word.starts_with('<') && !first_word.contains(['>', '/']);
    is_tag_name && head.contains("xmlns")
}

/// TriG may start with `[` or `{` too, but not with `[[`, and no string follows its `{`.
pub fn is_json(head: &str) -> bool {
    let mut characters = head.chars().filter(|character| !character.is_whitespace());
    let start = [characters.next(), characters.next(), characters.next()];
    matches!(
        start,
        [Some('{'), Some('"'), _] | [Some('['), Some('{'), Some('"')] | [Some('['), Some('['), _]
    )
}

fn declares_prefix(head: &str) -> bool {
    let mut first_words = head.lines().filter_map(|line| line.split_whitespace().next());
    first_words.any(|word| word.trim_start_matches('@').eq_ignore_ascii_case("prefix"))
}

/// Whether its whole lines are all N-Quads, and one of them names a graph.
fn is_n_quads(head: &str) -> bool {
    let whole_lines = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let mut names_graph = false;
    for line in whole_lines.lines().map(str::trim) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let Ok(quad) = line.parse::<Quad>() else { return false };
        names_graph |= !quad.graph_name.is_default_graph();
    }
    names_graph
}
