//! Prefix names: the well-known ones, and those derived to make output short.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use oxrdf::NamedNode;

use crate::namespaces::WELL_KNOWN;

/// A serializer tries each prefix on each IRI, and a reader has to keep them in mind.
const MAX_DERIVED: usize = 40;

/// Prefix names with their namespaces. A later entry wins over an earlier one.
#[derive(Debug, Clone)]
pub struct Prefixes(Arc<IndexMap<String, String>>);

impl Default for Prefixes {
    fn default() -> Self {
        Self(Arc::default()).with(WELL_KNOWN)
    }
}

impl Prefixes {
    pub fn with(
        mut self,
        more: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        for (name, namespace) in more {
            let name = name.into();
            let known = Arc::make_mut(&mut self.0);
            known.shift_remove(&name);
            known.insert(name, namespace.into());
        }
        self
    }

    /// Adds those of the pairs that are valid, and whose name and namespace are both new.
    pub fn with_unused(
        mut self,
        more: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        for (name, namespace) in more {
            let (name, namespace) = (name.as_ref(), namespace.as_ref());
            let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            if is_valid && !self.0.iter().any(|known| known.0 == name || known.1 == namespace) {
                Arc::make_mut(&mut self.0).insert(name.into(), namespace.into());
            }
        }
        self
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
                Some(namespace) => self = self.with([(name, namespace)]),
                None => _ = Arc::make_mut(&mut self.0).shift_remove(name),
            }
        }
        self
    }

    /// Whether a document's declaration could stand in a query too.
    pub fn is_declarable(name: &str, namespace: &str) -> bool {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
            && !name.starts_with(|c: char| !c.is_ascii_alphabetic());
        is_name
            && !namespace.starts_with("file:")
            && super::is_nameable(&NamedNode::new_unchecked(namespace))
            && oxiri::Iri::parse(namespace).is_ok()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The IRI that a prefixed name or a whole IRI stands for. It may be flawed, as the data's IRIs
    /// may.
    ///
    /// What is in angle brackets, or could be no prefixed name (`geo:48.2,16.3`), is a whole IRI
    /// whatever its scheme.
    pub fn expand(&self, name: &str) -> Option<NamedNode> {
        let name = name.trim();
        let bracketed = name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        let prefixed = name
            .split_once(':')
            .filter(|(_, local)| !local.starts_with("//") && !local.contains(','));
        let iri = match (bracketed, prefixed) {
            (Some(whole), _) => whole.to_owned(),
            (None, Some((prefix, local))) if let Some(namespace) = self.get(prefix) => {
                format!("{namespace}{local}")
            }
            (None, _) => name.to_owned(),
        };
        let iri = NamedNode::new_unchecked(iri);
        (super::has_scheme(iri.as_str()) && super::escape_iris(&iri.clone().into()).is_none())
            .then_some(iri)
    }

    /// Those that are not the well-known ones.
    pub fn beyond_default(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, namespace)| (name.as_str(), namespace.as_str()))
            .filter(|pair| !WELL_KNOWN.contains(pair))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The prefixes worth declaring for these IRIs, by name: known ones that occur, and made-up
    /// ones for other namespaces that occur more than once.
    pub fn derive<'a>(&self, iris: impl Iterator<Item = &'a str>) -> BTreeMap<String, &'a str> {
        let known: HashMap<_, _> =
            self.0.iter().map(|(name, namespace)| (namespace.as_str(), name)).collect();
        let mut uses = IndexMap::<&str, usize>::new();
        for (namespace, _) in iris.filter_map(split) {
            *uses.entry(namespace).or_default() += 1;
        }
        uses.retain(|namespace, uses| {
            (*uses > 1 || known.contains_key(namespace)) && oxiri::Iri::parse(*namespace).is_ok()
        });
        uses.sort_by(|a, a_uses, b, b_uses| (b.len() * b_uses).cmp(&(a.len() * a_uses)));
        let mut derived = BTreeMap::new();
        for namespace in uses.into_keys().take(MAX_DERIVED) {
            let name = known.get(namespace).map(|name| (*name).clone()).or_else(|| {
                let stem = stem(namespace);
                let mut candidates = std::iter::once(stem.clone())
                    .chain((2..).map(|number| format!("{stem}{number}")));
                candidates.find(|name| !self.0.contains_key(name) && !derived.contains_key(name))
            });
            derived.extend(name.map(|name| (name, namespace)));
        }
        derived
    }
}

/// Prefixed names that can be pasted into a query, for a set of IRIs.
pub struct Abbreviations<'a>(BTreeMap<String, &'a str>);

impl<'a> Abbreviations<'a> {
    pub fn new(known: &Prefixes, iris: impl Iterator<Item = &'a str>) -> Self {
        Self(known.derive(iris.filter(|iri| split(iri).is_some_and(|(_, local)| is_plain(local)))))
    }

    pub fn name(&self, iri: &str) -> Option<String> {
        let (namespace, local) = split(iri).filter(|(_, local)| is_plain(local))?;
        self.declarations()
            .find(|(_, known)| *known == namespace)
            .map(|(name, _)| format!("{name}:{local}"))
    }

    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, namespace)| (name.as_str(), *namespace))
    }
}

/// A local name that can be pasted into a query as it is.
fn is_plain(local: &str) -> bool {
    let mut escapes = local.split('%').skip(1);
    local.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '%'))
        && escapes.all(|rest| {
            rest.len() >= 2 && rest.bytes().take(2).all(|byte| byte.is_ascii_hexdigit())
        })
        && !local.starts_with(['-', '.'])
        && !local.ends_with('.')
}

/// An IRI's namespace and local name.
pub fn split(iri: &str) -> Option<(&str, &str)> {
    let end = iri.rfind(['#', '/']).or_else(|| iri.rfind(':'))?;
    Some(iri.split_at(end + 1))
        .filter(|(namespace, local)| !local.is_empty() && !namespace.ends_with("//"))
}

pub fn local_name(iri: &str) -> &str {
    split(iri).map_or(iri, |(_, local)| local)
}

/// A short name made from the last word of a namespace.
fn stem(namespace: &str) -> String {
    let words = namespace.rsplit(|c: char| !c.is_ascii_alphabetic());
    let mut words = words.filter(|word| {
        word.len() > 1
            && !matches!(*word, "http" | "https" | "urn" | "www" | "org" | "com" | "net" | "ns")
    });
    words.next().map_or("ns".into(), |word| word[..word.len().min(10)].to_ascii_lowercase())
}
