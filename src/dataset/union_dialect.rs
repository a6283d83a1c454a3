//! The dialect of a union, which follows from those of its members.

use std::sync::OnceLock;

use itertools::Itertools;

use crate::config::DatasetConfig;
use crate::store::{DefaultGraph, Dialect};

pub(super) struct UnionDialect {
    /// The dialect until the stores of all the members are known.
    first_dialect: Dialect,
    final_dialect: OnceLock<Dialect>,
}

impl UnionDialect {
    pub fn new(members: &[&Dialect], settings: &DatasetConfig) -> Self {
        Self { first_dialect: dialect_of(members, settings), final_dialect: OnceLock::new() }
    }

    pub fn make_final(&self, members: &[&Dialect], settings: &DatasetConfig) {
        self.final_dialect.get_or_init(|| dialect_of(members, settings));
    }

    pub fn current(&self) -> &Dialect {
        self.final_dialect.get().unwrap_or(&self.first_dialect)
    }
}

/// A union may be scanned only if each member may. It has the predicates for classes of them all,
/// unless its own `settings` name some.
fn dialect_of(members: &[&Dialect], settings: &DatasetConfig) -> Dialect {
    let typings =
        members.iter().map(|member| member.typing.clone().configured(settings, member.prefixes));
    let mut typings = typings.unique();
    let any = |holds: fn(&Dialect) -> bool| members.iter().copied().any(holds);
    let all = |holds: fn(&Dialect) -> bool| members.iter().copied().all(holds);
    let shows_everything = all(|own| own.lacks_named_graphs || !own.may_hide_named_graphs());
    Dialect {
        default_graph: if shows_everything { DefaultGraph::Union } else { DefaultGraph::Unknown },
        lacks_named_graphs: all(|own| own.lacks_named_graphs),
        stable_labels: all(|own| own.stable_labels),
        forbids_scans: any(|own| own.forbids_scans),
        is_wikibase: any(|own| own.is_wikibase),
        typing: typings.next().unwrap_or_default(),
        other_typings: typings.collect(),
        ..Dialect::default()
    }
}
