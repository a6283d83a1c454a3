use std::collections::{BTreeSet, HashSet};

use oxrdf::vocab::xsd;
use oxrdf::{BaseDirection, BlankNode, GraphName, Literal, NamedNode, Quad, Term, Triple};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::statistics::Statistics;
use super::{Builder, DEFAULT_GRAPH, Delta, Id, Ids, Quads};

fn iri(number: usize) -> NamedNode {
    NamedNode::new_unchecked(format!("urn:n{number}"))
}

/// Terms of each kind, many of which have the same text.
fn object(number: usize) -> Term {
    let text = format!("{}", number / 8);
    match number % 8 {
        0 => iri(number / 8).into(),
        1 => BlankNode::new_unchecked(text).into(),
        2 => Literal::from(text).into(),
        3 => Literal::new_typed_literal(text, xsd::INTEGER).into(),
        4 => Literal::new_typed_literal(format!("0{text}é"), iri(number % 3)).into(),
        5 => Literal::new_language_tagged_literal_unchecked(text, "en").into(),
        6 => {
            let direction = BaseDirection::Rtl;
            Literal::new_directional_language_tagged_literal_unchecked(text, "en", direction).into()
        }
        _ => Triple::new(iri(0), iri(1), object(number / 8)).into(),
    }
}

fn graph(number: usize) -> GraphName {
    if number == 0 { GraphName::DefaultGraph } else { iri(number).into() }
}

fn quad([s, p, o, g]: [usize; 4]) -> Quad {
    Quad::new(iri(s), iri(p), object(o), graph(g))
}

fn decode(quads: &Quads, [s, p, o, g]: Ids) -> Quad {
    let [s, p, o] = [s, p, o].map(|id| quads.term(id).into_owned());
    let mut name = GraphName::DefaultGraph;
    if g != DEFAULT_GRAPH {
        name = NamedNode::try_from(quads.term(g).into_owned()).unwrap().into();
    }
    Triple::from_terms(s, p, o).unwrap().in_graph(name)
}

fn decode_all(quads: &Quads, rows: &[Ids]) -> HashSet<Quad> {
    let decoded: HashSet<_> = rows.iter().map(|ids| decode(quads, *ids)).collect();
    assert_eq!(decoded.len(), rows.len());
    decoded
}

#[derive(Debug, Clone)]
enum Step {
    Insert([usize; 4]),
    /// Removes some adjacent quads.
    Remove {
        start: usize,
        count: usize,
    },
    RemoveIfPresent([usize; 4]),
    Clear {
        graph: usize,
        drop: bool,
    },
    Snapshot,
    Compact,
}

fn numbers(graphs: usize) -> impl Strategy<Value = [usize; 4]> {
    [0..6_usize, 0..3, 0..16, 0..graphs]
}

fn step(graphs: usize) -> impl Strategy<Value = Step> {
    let numbers_with_rare_terms = [0..40_usize, 0..5, 0..400, 0..3];
    prop_oneof![
        60 => numbers(graphs).prop_map(Step::Insert),
        10 => numbers_with_rare_terms
            .prop_map(move |[s, p, o, g]| Step::Insert([s, p, o, g % graphs])),
        8 => (0..200_usize, 1..8_usize).prop_map(|(start, count)| Step::Remove { start, count }),
        10 => numbers(graphs).prop_map(Step::RemoveIfPresent),
        1 => (0..3_usize, any::<bool>()).prop_map(|(graph, drop)| Step::Clear { graph, drop }),
        3 => Just(Step::Snapshot),
        2 => Just(Step::Compact),
    ]
}

/// Quads beside plain sets that should hold the same.
#[derive(Clone, Default)]
struct Modelled {
    quads: Quads,
    model: HashSet<Quad>,
    graphs: HashSet<GraphName>,
}

impl Modelled {
    fn built(numbers: &[[usize; 4]]) -> Self {
        let mut builder = Builder::default();
        let mut built = Self::default();
        for quad in numbers.iter().copied().map(quad) {
            builder.insert(quad.as_ref());
            built.graphs.insert(quad.graph_name.clone());
            built.model.insert(quad);
        }
        Self { quads: builder.finish(), ..built }
    }

    fn apply(&mut self, step: &Step) {
        match *step {
            Step::Insert(numbers) => {
                self.graphs.insert(graph(numbers[3]));
                assert_eq!(self.quads.insert(quad(numbers)), self.model.insert(quad(numbers)));
            }
            Step::Remove { start, count } => {
                let start = start % self.quads.len().max(1);
                for ids in self.quads.clone().matching([None; 4]).skip(start).take(count) {
                    self.model.remove(&decode(&self.quads, ids));
                    self.quads.remove_ids(ids);
                }
            }
            Step::RemoveIfPresent(numbers) => {
                self.quads.remove(quad(numbers));
                self.model.remove(&quad(numbers));
            }
            Step::Clear { graph: number, drop } => {
                let id = self.quads.intern_graph(graph(number));
                self.quads.clear_graph(id, drop);
                self.model.retain(|quad| quad.graph_name != graph(number));
                if drop {
                    self.graphs.remove(&graph(number));
                }
            }
            Step::Compact => self.quads = self.quads.clone().compacted(),
            Step::Snapshot => {}
        }
    }

    fn check(&self) {
        let quads = &self.quads;
        let all: Vec<Ids> = quads.matching([None; 4]).collect();
        assert_eq!(decode_all(quads, &all), self.model);
        assert_eq!(quads.len(), all.len());
        for id in 0..quads.term_count() as Id {
            assert_eq!(quads.id(quads.term(id)), Some(id));
        }
        let named: HashSet<_> = quads.named_graphs().map(|id| quads.term(id).to_string()).collect();
        let expected = self.graphs.iter().filter(|name| !name.is_default_graph());
        assert_eq!(named, expected.map(ToString::to_string).collect());

        let graphs: BTreeSet<Id> = all.iter().map(|ids| ids[3]).collect();
        let sole_graph = if graphs.len() == 1 { graphs.first().copied() } else { None };
        assert_eq!(quads.sole_graph(), sole_graph);
        let predicates: BTreeSet<Id> = all.iter().map(|ids| ids[1]).collect();
        assert_eq!(Vec::from_iter(quads.predicates()), Vec::from_iter(predicates));

        let strangers = [[0, 1, 2, DEFAULT_GRAPH], [3, 1, 0, 1], [1 << 31; 4], [Id::MAX; 4]];
        for ids in all.iter().step_by(all.len() / 6 + 1).chain(&strangers) {
            self.check_lookups(&all, *ids);
        }
    }

    fn check_lookups(&self, all: &[Ids], ids: Ids) {
        for mask in 0..16 {
            let is_bound = |position: usize| mask >> position & 1 == 1;
            let pattern = [0, 1, 2, 3].map(|position| is_bound(position).then_some(ids[position]));
            let mut expected = all.to_vec();
            expected.retain(|row| (0..4).all(|at| !is_bound(at) || row[at] == ids[at]));
            match pattern {
                [_, None, Some(_), _] => expected.sort_by_key(|&[s, p, o, g]| [o, s, p, g]),
                [None, Some(_), ..] => expected.sort_by_key(|&[s, p, o, g]| [p, o, s, g]),
                _ => expected.sort_unstable(),
            }
            assert_eq!(Vec::from_iter(self.quads.matching(pattern)), expected, "{pattern:?}");
            match pattern {
                [s, p, o, None] => assert_eq!(self.quads.count([s, p, o]), expected.len()),
                [None, None, None, Some(g)] => assert_eq!(self.quads.graph_len(g), expected.len()),
                _ => {}
            }
        }
        let objects: BTreeSet<Id> =
            all.iter().filter(|row| row[1] == ids[1]).map(|row| row[2]).collect();
        assert_eq!(Vec::from_iter(self.quads.objects_of(ids[1])), Vec::from_iter(objects));
    }

    fn check_delta(&self, before: &Self) {
        let Delta { quads, added, removed } = Delta::between(&before.quads, self.quads.clone());
        assert_eq!(decode_all(&quads, &added), &self.model - &before.model);
        assert_eq!(decode_all(&quads, &removed), &before.model - &self.model);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn quads_and_their_snapshots_agree_with_a_plain_set(
        loaded in (1..4_usize).prop_flat_map(|graphs| vec(numbers(graphs), 0..300)),
        steps in (1..4_usize).prop_flat_map(|graphs| vec(step(graphs), 0..250)),
    ) {
        let mut current = Modelled::built(&loaded);
        let mut snapshots = vec![current.clone()];
        // Those from this one on have the same ids as `current`.
        let mut first_ancestor = 0;
        for step in &steps {
            current.apply(step);
            match step {
                Step::Compact => first_ancestor = snapshots.len(),
                Step::Snapshot => {}
                _ => continue,
            }
            for before in &snapshots[first_ancestor..] {
                current.check_delta(before);
            }
            snapshots.push(current.clone());
        }
        for snapshot in snapshots.iter().chain([&current]) {
            snapshot.check();
        }
    }
}

#[test]
fn terms_keep_their_form_and_their_ids_across_pages() {
    let mut quads = Quads::default();
    let mut snapshots = Vec::new();
    for number in 0..5_000 {
        assert_eq!(quads.intern(object(number)), number as Id);
        if number % 700 == 0 {
            snapshots.push(quads.clone());
        }
    }
    for snapshot in snapshots.iter().chain([&quads]) {
        for number in 0..snapshot.term_count() {
            assert_eq!(snapshot.term(number as Id), object(number).as_ref());
            assert_eq!(snapshot.id(object(number).as_ref()), Some(number as Id));
        }
        assert_eq!(snapshot.id(object(snapshot.term_count()).as_ref()), None);
    }
}

fn large_literal(number: usize) -> Literal {
    Literal::from(format!("{number}{}", "x".repeat(50_000)))
}

#[test]
fn overwritten_literals_are_freed() {
    let version = |number| Quad::new(iri(0), iri(1), large_literal(number), graph(0));
    let mut quads = Quads::default();
    for number in 0..100 {
        quads.remove(version(number));
        quads.insert(version(number + 1));
        quads = quads.compacted();
        assert!(quads.bytes() < 200_000, "{}", quads.bytes());
    }
}

#[test]
fn terms_that_no_quad_ever_had_are_freed() {
    let mut quads = Modelled::built(&[[0, 1, 2, 0]]).quads;
    quads.intern(large_literal(0).into());
    assert_eq!(quads.compacted().term_count(), 3);
}

#[test]
fn a_small_write_shares_the_memory_of_its_snapshot() {
    let numbers: Vec<_> = (0..5_000).map(|number| [number, 0, number, 0]).collect();
    let before = Modelled::built(&numbers).quads;
    let mut after = before.clone();
    after.insert(quad([9_999, 1, 2, 1]));
    assert!(after.compacted().bytes_beyond(&before) < before.bytes() / 100);
}

#[test]
fn statistics_are_exact_after_loading() {
    let numbers: Vec<_> = (0..600).map(|number| [number / 2, number % 2, number % 10, 0]).collect();
    let quads = Modelled::built(&numbers).quads;
    let whole = Statistics { quads: 600, subjects: 300, predicates: 2, objects: 10 };
    assert_eq!(quads.statistics(None), whole);
    let of_one = Statistics { quads: 300, subjects: 300, predicates: 1, objects: 5 };
    assert_eq!(quads.statistics(quads.id(iri(1).as_ref().into())), of_one);
}

#[test]
fn statistics_are_near_for_a_predicate_that_only_the_layer_has() {
    let numbers: Vec<_> = (0..5_000).map(|number| [number, 0, number, 0]).collect();
    let mut quads = Modelled::built(&numbers).quads;
    for number in 0..1_000 {
        quads.insert(quad([number, 1, number % 5, 0]));
    }
    assert_eq!(quads.changes.len(), 1_000);
    let statistics = quads.statistics(quads.id(iri(1).as_ref().into()));
    assert_eq!((statistics.quads, statistics.predicates), (1_000, 1));
    assert!((650..=1_000).contains(&statistics.subjects), "{statistics:?}");
    assert!((4..=6).contains(&statistics.objects), "{statistics:?}");
}
