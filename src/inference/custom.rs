//! A dataset's own rules: CONSTRUCT queries, run in [strata](super::strata) until none of them adds
//! anything.

use std::collections::HashSet;

use oxrdf::{NamedNode, Term};
use spareval::QueryResults;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern};

use super::closure::Closure;
use super::strata::{Dependencies, stratify};
use crate::config::DataFile;
use crate::error::{Code, Result};
use crate::rdf::Prefixes;
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{Checked, Policy};
use crate::store::Snapshot;

/// How often a rule that computes terms may add something. Other rules can only combine what is
/// there, so they end.
const MAX_ROUNDS: usize = 200;

pub struct Rules {
    all: Vec<Rule>,
    /// The rules' numbers, in the order in which the groups run.
    strata: Vec<Vec<usize>>,
}

struct Rule {
    name: String,
    query: Query,
    survey: Survey,
}

impl Rules {
    /// Blocks, and needs a deep stack.
    pub fn read(files: &[DataFile], prefixes: Prefixes) -> Result<Self> {
        let policy = Policy { prefixes, ..Policy::default() };
        let read = |file: &DataFile| {
            Rule::read(file, &policy)
                .map_err(|error| error.context(format!("the rule `{}`", file.name())))
        };
        let all = files.iter().map(read).collect::<Result<Vec<_>>>()?;
        let strata = stratify(
            &all.iter().map(|rule| Dependencies::of(&rule.name, &rule.query)).collect::<Vec<_>>(),
        )?;
        Ok(Self { all, strata })
    }

    pub(super) fn apply(&self, closure: &mut Closure) -> Result<()> {
        for stratum in &self.strata {
            Self::saturate(
                &stratum.iter().map(|number| &self.all[*number]).collect::<Vec<_>>(),
                closure,
            )?;
        }
        Ok(())
    }

    fn saturate(rules: &[&Rule], closure: &mut Closure) -> Result<()> {
        let mut is_due = vec![true; rules.len()];
        let mut rounds = vec![0; rules.len()];
        while let Some(number) =
            (0..rules.len()).filter(|number| is_due[*number]).min_by_key(|number| rounds[*number])
        {
            let rule = rules[number];
            let changed = rule
                .apply(closure)
                .map_err(|error| error.context(format!("the rule `{}`", rule.name)))?;
            is_due[number] = false;
            rounds[number] += 1;
            if rule.survey.computes && !changed.is_empty() && rounds[number] > MAX_ROUNDS {
                return Err(Code::Unsupported.error(
                    format!(
                        "the rule `{}` was stopped, since it still added triples after \
                         {MAX_ROUNDS} rounds",
                        rule.name
                    ),
                    "The operator should bound what it computes with a FILTER.",
                ));
            }
            for (other, is_due) in rules.iter().zip(&mut is_due) {
                *is_due |= changed.iter().any(|predicate| {
                    other.survey.reads_any || other.survey.reads.contains(predicate)
                });
            }
        }
        Ok(())
    }
}

impl Rule {
    fn read(file: &DataFile, policy: &Policy) -> Result<Self> {
        let checked = Checked::new(file.text(), policy)?;
        let Some(query @ Query::Construct { template, .. }) = checked.algebra() else {
            return Err(Code::WrongQueryForm.error(
                "it is not a CONSTRUCT",
                "Write each rule as one CONSTRUCT query in a file of its own.",
            ));
        };
        let is_blank = |term: &TermPattern| matches!(term, TermPattern::BlankNode(_));
        if checked.is_volatile()
            || template.iter().any(|triple| is_blank(&triple.subject) || is_blank(&triple.object))
        {
            return Err(Code::InvalidArgument.error(
                "it makes something new each time that it runs (a blank node, UUID, RAND or NOW), \
                 so it cannot end",
                "Name new nodes after what they come from, with BIND(IRI(CONCAT(…)) AS ?node).",
            ));
        }
        let (mut query, mut survey) = (query.clone(), Survey::default());
        walk::pattern(walk::root(&mut query), &mut survey);
        Ok(Self { name: file.name(), query, survey })
    }

    /// Gives the predicates of what it added.
    fn apply(&self, closure: &mut Closure) -> Result<HashSet<NamedNode>> {
        let mut predicates = HashSet::new();
        Snapshot::new(closure.quads.clone(), true).evaluate(self.query.clone(), |results| {
            let QueryResults::Graph(triples) = results else { return Ok(()) };
            for triple in triples {
                let fact = closure.quads.intern_triple(triple?);
                if closure.add(fact)? {
                    predicates.insert(fact[1]);
                }
            }
            Ok(())
        })?;
        Ok(predicates
            .into_iter()
            .filter_map(|id| Term::try_into(closure.quads.term(id).clone()).ok())
            .collect())
    }
}

/// What a rule's pattern depends on, so that it is run again only when that has grown.
#[derive(Default)]
struct Survey {
    reads: HashSet<NamedNode>,
    reads_any: bool,
    computes: bool,
}

impl Survey {
    fn path(&mut self, path: &Path) {
        match path {
            Path::NamedNode(iri) => _ = self.reads.insert(iri.clone()),
            Path::Reverse(inner) | Path::OneOrMore(inner) => self.path(inner),
            Path::Sequence(a, b) | Path::Alternative(a, b) => {
                [a, b].into_iter().for_each(|inner| self.path(inner))
            }
            // A path of length zero matches each node of the graph.
            Path::ZeroOrMore(_) | Path::ZeroOrOne(_) | Path::NegatedPropertySet(_) => {
                self.reads_any = true
            }
        }
    }
}

impl Visitor for Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    match &triple.predicate {
                        NamedNodePattern::NamedNode(iri) => _ = self.reads.insert(iri.clone()),
                        NamedNodePattern::Variable(_) => self.reads_any = true,
                    }
                }
            }
            GraphPattern::Path { path, .. } => self.path(path),
            GraphPattern::Extend { .. } | GraphPattern::Group { .. } => self.computes = true,
            _ => {}
        }
    }
}
