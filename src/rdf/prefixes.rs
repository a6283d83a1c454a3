//! Prefix names: the well-known ones, and those derived to make output short.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use oxrdf::NamedNode;

use super::iris::{has_scheme, is_nameable, is_writable, split_iri};
use super::made_up_prefix::{is_made_up, made_up_names};
use crate::namespaces::WELL_KNOWN;

/// A serializer tries each prefix on each IRI, and a reader has to keep them in mind.
const MAX_DERIVED_PREFIXES: usize = 40;

/// Names that the data may not make prefixes: usual schemes of whole IRIs, and those to which a
/// store gives a meaning of its own.
const RESERVED_NAMES: [&str; 11] =
    ["http", "https", "urn", "mailto", "tag", "file", "dataset", "bif", "sql", "java", "get"];

/// Prefix names with their namespaces. A later entry wins over an earlier one.
#[derive(Debug, Clone)]
pub struct Prefixes(Arc<IndexMap<String, String>>);

impl Default for Prefixes {
    fn default() -> Self {
        Self(Arc::default()).with(WELL_KNOWN)
    }
}

impl Prefixes {
    /// Adds the pairs, in place of any that have the same names.
    pub fn with(
        mut self,
        more: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        for (name, namespace) in more {
            self.declare(name.into(), namespace.into());
        }
        self
    }

    /// Adds those of the pairs that are valid, and whose names are new. Output goes on to use the
    /// name that a namespace had before.
    pub fn with_unused(
        mut self,
        more: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        for (name, namespace) in more {
            let name = name.as_ref();
            let namespace = namespace.as_ref();
            if !self.0.contains_key(name) && Self::may_learn(name) && is_namespace(namespace) {
                Arc::make_mut(&mut self.0).shift_insert(0, name.into(), namespace.into());
            }
        }
        self
    }

    /// Whether the data itself may give this name a meaning.
    pub fn may_learn(name: &str) -> bool {
        !name.is_empty() && is_name(name) && !RESERVED_NAMES.contains(&name)
    }

    /// The prefix of an argument. `None` if that can only be a whole IRI.
    pub fn prefix_of(argument: &str) -> Option<&str> {
        let (prefix, local) = argument.trim().split_once(':')?;
        let is_whole = prefix.starts_with('<') || local.starts_with("//") || local.contains(',');
        if is_whole { None } else { Some(prefix) }
    }

    /// Adds what several sources declare. A name that two of them give different meanings is no
    /// longer known, so that a query has to declare it.
    pub fn with_agreed<'a>(
        mut self,
        declared: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut meanings = IndexMap::new();
        for (name, namespace) in declared {
            let meaning = meanings.entry(name).or_insert(Some(namespace));
            if *meaning != Some(namespace) {
                *meaning = None;
            }
        }
        for (name, meaning) in meanings {
            match meaning {
                Some(namespace) => self.declare(name.into(), namespace.into()),
                None => self.forget(name),
            }
        }
        self
    }

    /// Whether a document's declaration could stand in a query too.
    pub fn is_declarable(name: &str, namespace: &str) -> bool {
        is_name(name) && is_namespace(namespace) && !namespace.starts_with("file:")
    }

    /// The namespace of a prefix. `None` if the name is not known.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The IRI that a prefixed name or a whole IRI stands for. It may be flawed, as the data's IRIs
    /// may. `None` if it has no scheme, or cannot be written between angle brackets.
    ///
    /// What is in angle brackets, or could be no prefixed name (`geo:48.2,16.3`), is a whole IRI
    /// whatever its scheme.
    pub fn expand(&self, name: &str) -> Option<NamedNode> {
        let name = name.trim();
        let iri = match name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            Some(bracketed) => bracketed.to_owned(),
            None => self.expand_prefixed(name).unwrap_or_else(|| name.to_owned()),
        };
        if !has_scheme(&iri) || !is_writable(&iri) {
            return None;
        }
        Some(NamedNode::new_unchecked(iri))
    }

    /// The names with their namespaces. The one that output prefers comes last.
    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> + ExactSizeIterator {
        self.0.iter().map(|(name, namespace)| (name.as_str(), namespace.as_str()))
    }

    /// The pairs that are not among the well-known ones.
    pub fn beyond_default(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs().filter(|pair| !WELL_KNOWN.contains(pair))
    }

    /// An IRI's name under one of these prefixes. `None` if it has to be written whole.
    pub fn abbreviate(&self, iri: &str) -> Option<String> {
        let (namespace, local) = split_plain(iri)?;
        // Of several names for one namespace, `derive` takes the last too.
        let (prefix, _) = self.0.iter().rfind(|(_, known)| *known == namespace)?;
        Some(format!("{prefix}:{local}"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The prefixes worth declaring for these IRIs, by name: known ones that occur, and made-up
    /// ones for other namespaces that occur more than once.
    pub fn derive<'a>(&self, iris: impl Iterator<Item = &'a str>) -> BTreeMap<String, &'a str> {
        let known_names: HashMap<_, _> =
            self.0.iter().map(|(name, namespace)| (namespace.as_str(), name)).collect();
        let mut uses = IndexMap::<&str, usize>::new();
        for (namespace, _) in iris.filter_map(split_iri) {
            *uses.entry(namespace).or_default() += 1;
        }
        uses.retain(|namespace, count| {
            let is_familiar = known_names.get(namespace).is_some_and(|name| !is_made_up(name));
            (*count > 1 || is_familiar) && is_namespace(namespace)
        });
        // Those that save the most bytes come first.
        uses.sort_by_cached_key(|namespace, count| Reverse(namespace.len() * count));

        let mut derived = BTreeMap::new();
        for namespace in uses.into_keys().take(MAX_DERIVED_PREFIXES) {
            let is_free = |name: &String| self.get(name).is_none() && !derived.contains_key(name);
            let name = match known_names.get(namespace) {
                Some(name) => Some((*name).clone()),
                None => made_up_names(namespace).into_iter().find(is_free),
            };
            derived.extend(name.map(|name| (name, namespace)));
        }
        derived
    }

    fn declare(&mut self, name: String, namespace: String) {
        self.forget(&name);
        Arc::make_mut(&mut self.0).insert(name, namespace);
    }

    fn forget(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).shift_remove(name);
    }

    fn expand_prefixed(&self, name: &str) -> Option<String> {
        let prefix = Self::prefix_of(name)?;
        Some(format!("{}{}", self.get(prefix)?, &name[prefix.len() + 1..]))
    }
}

/// Prefixed names that can be pasted into a query, for a set of IRIs.
pub struct Abbreviations(BTreeMap<String, String>);

impl Abbreviations {
    pub fn new<'a>(known: &Prefixes, iris: impl Iterator<Item = &'a str>) -> Self {
        let derived = known.derive(iris.filter(|iri| split_plain(iri).is_some()));
        Self(derived.into_iter().map(|(name, namespace)| (name, namespace.to_owned())).collect())
    }

    /// The IRI's prefixed name. `None` if it has to be written whole.
    pub fn name(&self, iri: &str) -> Option<String> {
        let (namespace, local) = split_plain(iri)?;
        let (prefix, _) = self.declarations().find(|(_, declared)| *declared == namespace)?;
        Some(format!("{prefix}:{local}"))
    }

    /// Gives up the prefixes that fail the test. Their IRIs are then written whole.
    pub fn retain(&mut self, may_stay: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| may_stay(name));
    }

    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, namespace)| (name.as_str(), namespace.as_str()))
    }
}

fn is_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && !name.starts_with(|c: char| !c.is_ascii_alphabetic())
}

fn is_namespace(namespace: &str) -> bool {
    is_nameable(&NamedNode::new_unchecked(namespace)) && oxiri::Iri::parse(namespace).is_ok()
}

/// An IRI's namespace and local name. `None` unless that can be pasted into a query as it is.
fn split_plain(iri: &str) -> Option<(&str, &str)> {
    split_iri(iri).filter(|(_, local)| is_plain_local_name(local))
}

fn is_plain_local_name(local: &str) -> bool {
    local.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '%'))
        && local.split('%').skip(1).all(starts_with_two_hex_digits)
        && !local.starts_with(['-', '.'])
        && !local.ends_with('.')
}

fn starts_with_two_hex_digits(text: &str) -> bool {
    text.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}
