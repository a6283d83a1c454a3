//! What a file's `#+` comments say. grlc's other decorators are about HTTP, and are passed over.

use super::fault::fault_at;
use super::yaml::{self, Content, Node};
use crate::error::Result;

const KEYS: [&str; 4] = ["summary", "description", "defaults", "enumerate"];

#[derive(Default)]
pub struct Decorators {
    pub summary: String,
    pub description: String,
    /// Each has one value.
    pub defaults: Vec<Setting>,
    pub enumerations: Vec<Setting>,
    /// What has no effect, though it looks as if it should.
    pub warnings: Vec<String>,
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
                "defaults" => decorators.defaults.extend(settings(value, one_value)?),
                "enumerate" => {
                    let found = enumerations(value, &mut decorators.warnings)?;
                    decorators.enumerations.extend(found);
                }
                other => {
                    let is_meant = |known: &&str| strsim::osa_distance(known, other) <= 2;
                    if let Some(meant) = KEYS.into_iter().find(is_meant) {
                        let line = key.line;
                        let warning =
                            format!("line {line}: `{other}` has no effect; `{meant}` has");
                        decorators.warnings.push(warning);
                    }
                }
            }
        }
        Ok(decorators)
    }
}

/// Reads `enumerate`. A name without values limits nothing, since grlc then fills a menu from the
/// store. Values that are not indented under their name look like such names, so they are refused.
fn enumerations(node: &Node, warnings: &mut Vec<String>) -> Result<Vec<Setting>> {
    let list = items(node);
    for (place, item) in list.iter().enumerate() {
        let Content::Map(pairs) = &item.content else { continue };
        for (key, value) in pairs {
            if !matches!(value.content, Content::Null) && !items(value).is_empty() {
                continue;
            }
            let what = format!("`enumerate` has no values for `{}`", text_of(key)?);
            if list.get(place + 1).is_some_and(|next| matches!(next.content, Content::Scalar(_))) {
                return Err(fault_at(key.line, what, "Indent the values under the name."));
            }
            warnings.push(format!("line {}: {what}, so it takes any", key.line));
        }
    }
    settings(node, several_values)
}

/// Reads a list of maps, or one map. A name without a value sets nothing.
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
