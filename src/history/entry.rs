//! What a history knows of a change, beside its statements.

use oxrdf::BlankNode;
use oxsdatatypes::{Date, DateTime, TimezoneOffset};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::store::Counts;

/// So many hexadecimal digits make it unlikely that an id is another dataset's too.
const ID_DIGITS: usize = 12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    #[serde(serialize_with = "write_time", deserialize_with = "read_time")]
    pub time: DateTime,
    pub principal: String,
    pub tool: String,
    /// The change that it takes back.
    pub reverts: Option<String>,
    /// What it was expected to change. `None` if that could not be found out.
    pub expected: Option<Counts>,
    /// Why it cannot be reverted, even if it goes as expected.
    pub obstacle: Option<String>,
    /// See [`super::History::label_scope`]. `None` if it has no blank nodes.
    pub label_scope: Option<u64>,
    /// `None` while it is under way, and after a crash in that time.
    #[serde(skip)]
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Made,
    /// Nothing was changed, so it is not listed.
    Refused,
    /// It may have changed something other than was expected, for this reason.
    InDoubt(String),
}

/// Where a listing ends.
pub enum Since {
    /// Only the changes after this one.
    Change(String),
    Time(DateTime),
}

impl Entry {
    /// A change with a new id, of which nothing is known yet.
    pub fn new(principal: &str, tool: &str) -> Self {
        let random = BlankNode::default().into_string();
        Self {
            id: format!("c{}", &random[random.len().saturating_sub(ID_DIGITS)..]),
            time: DateTime::now(),
            principal: principal.into(),
            tool: tool.into(),
            reverts: None,
            expected: None,
            obstacle: None,
            label_scope: None,
            ending: None,
        }
    }

    /// How many statements it added and removed. `None` unless that is known for sure.
    pub fn counts(&self) -> Option<Counts> {
        if self.ending == Some(Ending::Made) { self.expected } else { None }
    }

    /// Why it cannot be reverted. `None` if it can.
    pub fn why_not_revertible(&self) -> Option<&str> {
        match &self.ending {
            Some(Ending::InDoubt(reason)) => Some(reason),
            Some(Ending::Made | Ending::Refused) => self.obstacle.as_deref(),
            None => Some("it is still under way, or sparqlmux ended before it knew the outcome"),
        }
    }
}

impl Since {
    /// A time or a date without a zone is in UTC. Any other text is taken for an id.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let date = || DateTime::try_from(text.parse::<Date>().ok()?).ok();
        let time = with_seconds(&text.replacen(' ', "T", 1)).parse().ok().or_else(date);
        match time.and_then(|time| time.adjust(Some(TimezoneOffset::UTC))) {
            Some(time) => Self::Time(time),
            None => Self::Change(text.into()),
        }
    }
}

/// ISO 8601 lets a time end with its minutes, and XML Schema does not.
fn with_seconds(time: &str) -> String {
    match time.split_at_checked("2026-01-31T12:00".len()) {
        Some((minutes, zone)) if !zone.starts_with(':') => format!("{minutes}:00{zone}"),
        _ => time.into(),
    }
}

fn write_time<S: Serializer>(time: &DateTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

fn read_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DateTime, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
}
