//! The table `[tools]`, and the names by which tools are chosen.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// The only tools that are listed and run. With `None`, all are.
    pub enabled: Option<Vec<ToolChoice>>,
    /// The tools that are neither listed nor run, even if they are enabled.
    pub disabled: Vec<ToolChoice>,
}

/// An entry in a list of tools. The router checks that a tool of such a name exists.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum ToolChoice {
    Set(ToolSet),
    Tool(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolSet {
    /// The fewest tools with which a dataset can be explored and queried.
    Core,
    /// Every built-in tool that changes no dataset.
    Read,
    /// Every other built-in tool.
    Write,
    Catalog,
    /// Every saved query and saved update.
    Saved,
}

impl ToolSet {
    pub const BY_NAME: [(&str, Self); 5] = [
        ("core", Self::Core),
        ("read", Self::Read),
        ("write", Self::Write),
        ("catalog", Self::Catalog),
        ("saved", Self::Saved),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::BY_NAME.iter().find(|(known, _)| *known == name).map(|(_, set)| *set)
    }
}

impl From<String> for ToolChoice {
    fn from(name: String) -> Self {
        // On the command line, a space may follow a comma.
        let name = name.trim();
        ToolSet::named(name).map_or_else(|| Self::Tool(name.to_owned()), Self::Set)
    }
}
