//! The YAML in a file's `#+` comments, as a tree that knows its lines.
//!
//! The library's own tree has no positions, and turns `007` into 7.

use std::collections::HashMap;
use std::rc::Rc;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::fault::fault_at;
use crate::error::{Error, Result};

const MARK: &str = "#+";
const MAX_DEPTH: usize = 64;

pub struct Node {
    /// Its line in the file.
    pub line: usize,
    pub content: Content,
}

pub enum Content {
    Null,
    /// As it is written, whatever type YAML would give it.
    Scalar(String),
    List(Vec<Rc<Node>>),
    Map(Vec<(Rc<Node>, Rc<Node>)>),
}

/// `None` if the file has no YAML.
pub fn read(file: &str) -> Result<Option<Rc<Node>>> {
    let mut yaml = String::new();
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(file.lines()) {
        let line = line.trim_start();
        if line.starts_with(MARK) {
            append_line(&mut yaml, line.trim_start_matches(['#', '+']));
            lines.push(number);
        }
    }
    let parser = Parser::new_from_str(&yaml);
    let mut reader = TreeReader { parser, lines, anchors: HashMap::new() };
    let root = reader.next_node(0)?;
    // A fault may come after the first whole value.
    while reader.next_event()?.0 != Event::StreamEnd {}
    Ok(root)
}

/// grlc's parser lets a bracket close directly under the outermost keys, and YAML does not. Such a
/// line is indented.
fn append_line(yaml: &mut String, line: &str) {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    if line.trim_start().starts_with(['}', ']'])
        && let Some(first) = yaml.lines().find(|earlier| !earlier.trim().is_empty())
        && indentation(line) <= indentation(first)
    {
        *yaml += &" ".repeat(indentation(first) + 1);
    }
    *yaml += line;
    yaml.push('\n');
}

struct TreeReader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// The file's line for each line of the YAML.
    lines: Vec<usize>,
    anchors: HashMap<usize, Rc<Node>>,
}

impl TreeReader<'_> {
    /// `None` at the end of a list, a map or the document.
    fn next_node(&mut self, depth: usize) -> Result<Option<Rc<Node>>> {
        let (event, line) = self.next_event()?;
        if depth > MAX_DEPTH {
            return Err(not_yaml(line, "it is nested too deeply"));
        }
        let (content, anchor) = match event {
            Event::StreamStart | Event::DocumentStart => return self.next_node(depth),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned();
                return node.map(Some).ok_or_else(|| not_yaml(line, "a value holds itself"));
            }
            Event::Scalar(text, style, anchor, _) => (scalar(text, style), anchor),
            Event::SequenceStart(anchor, _) => (Content::List(self.children(depth)?), anchor),
            Event::MappingStart(anchor, _) => {
                let children = self.children(depth)?;
                let pairs = children.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone()));
                (Content::Map(pairs.collect()), anchor)
            }
            _ => return Ok(None),
        };
        let node = Rc::new(Node { line, content });
        self.anchors.insert(anchor, node.clone());
        Ok(Some(node))
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Rc<Node>>> {
        let mut children = Vec::new();
        while let Some(child) = self.next_node(depth + 1)? {
            children.push(child);
        }
        Ok(children)
    }

    /// The event with its line in the file.
    fn next_event(&mut self) -> Result<(Event, usize)> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, self.line_in_file(marker.line()))),
            Err(cause) => Err(not_yaml(self.line_in_file(cause.marker().line()), cause.info())),
        }
    }

    fn line_in_file(&self, line: usize) -> usize {
        self.lines.get(line.saturating_sub(1)).or(self.lines.last()).copied().unwrap_or(1)
    }
}

fn scalar(text: String, style: TScalarStyle) -> Content {
    let spells_null = matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL");
    if style == TScalarStyle::Plain && spells_null { Content::Null } else { Content::Scalar(text) }
}

fn not_yaml(line: usize, why: &str) -> Error {
    let hint = "Indent all keys alike, and put quotes around a text that has `: ` in it.";
    fault_at(line, format!("the `{MARK}` comments are not YAML: {why}"), hint)
}
