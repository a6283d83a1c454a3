//! What a file's `#+` comments say. grlc's other decorators are about HTTP, and are passed over.

use super::fault::fault_at;
use super::yaml::{self, Content, Node};
use crate::error::Result;

#[derive(Default)]
pub struct Decorators {
    pub summary: String,
    pub description: String,
    /// Each has one value.
    pub defaults: Vec<Setting>,
    pub enumerations: Vec<Setting>,
}

/// What `defaults` or `enumerate` says of one parameter.
pub struct Setting {
    pub parameter: String,
    pub line: usize,
    pub values: Vec<Written>,
}

/// A value as the file has it.
pub struct Written {
    pub text: String,
    pub line: usize,
}

impl Decorators {
    pub fn read(file: &str) -> Result<Self> {
        let mut decorators = Self::default();
        let Some(root) = yaml::read(file)? else { return Ok(decorators) };
        let pairs = match &root.content {
            Content::Map(pairs) => pairs,
            Content::Null => return Ok(decorators),
            _ => {
                let hint = "Write `#+ summary: …`, or start a plain comment with `#` alone.";
                return Err(fault_at(root.line, "a `#+` comment needs a key and a value", hint));
            }
        };
        for (key, value) in pairs {
            match text_of(key)?.as_str() {
                "summary" => decorators.summary = text_of(value)?.trim().to_owned(),
                "description" => decorators.description = text_of(value)?.trim().to_owned(),
                "defaults" => decorators.defaults = settings(value, one_value)?,
                "enumerate" => decorators.enumerations = settings(value, several_values)?,
                _ => {}
            }
        }
        Ok(decorators)
    }
}

/// Reads a list of maps, or one map. A name without a value sets nothing: in `enumerate`, it has
/// grlc fill a menu from the store.
fn settings(node: &Node, read_values: fn(&Node) -> Result<Vec<Written>>) -> Result<Vec<Setting>> {
    let mut found = Vec::new();
    for item in items(node) {
        let Content::Map(pairs) = &item.content else { continue };
        for (key, value) in pairs {
            if !matches!(value.content, Content::Null) {
                let values = read_values(value)?;
                found.push(Setting { parameter: text_of(key)?, line: key.line, values });
            }
        }
    }
    Ok(found)
}

fn one_value(node: &Node) -> Result<Vec<Written>> {
    Ok(vec![written(node)?])
}

fn several_values(node: &Node) -> Result<Vec<Written>> {
    items(node).into_iter().map(written).collect()
}

/// The items of a list, or else the node itself.
fn items(node: &Node) -> Vec<&Node> {
    match &node.content {
        Content::List(items) => items.iter().map(|item| &**item).collect(),
        _ => vec![node],
    }
}

fn written(node: &Node) -> Result<Written> {
    Ok(Written { text: text_of(node)?, line: node.line })
}

fn text_of(node: &Node) -> Result<String> {
    match &node.content {
        Content::Scalar(text) => Ok(text.clone()),
        Content::Null => Ok(String::new()),
        Content::List(_) | Content::Map(_) => Err(fault_at(
            node.line,
            "expected one value, and found a list or a map",
            "Put quotes around a text that has brackets or `: ` in it.",
        )),
    }
}
