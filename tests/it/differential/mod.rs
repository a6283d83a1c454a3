//! Generated queries on generated embedded datasets, compared with the [judge](crate::judge).
//!
//! A seed gives one dataset with its updates and queries. These variables change a run:
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `SPARQLMUX_JUDGE_QUERIES` | 2000 | How many queries are compared, at least. |
//! | `SPARQLMUX_JUDGE_UNION_QUERIES` | 400 to 800 | The same, for each kind of union. |
//! | `SPARQLMUX_JUDGE_SEED` | 0 | The first seed. |
//! | `SPARQLMUX_JUDGE_BINARY` | this build's | The absolute path of the binary to test. |
//! | `SPARQLMUX_JUDGE_REPORTS` | 6 | How many failures are shrunk and shown. |

mod compare;
mod data;
mod engine;
mod failure;
mod generator;
mod partitioned;

use engine::{Engine, PROLOGUE};
use failure::{Failure, History};
use generator::Generator;
use spargebra::SparqlParser;

use crate::harness::random::Random;
use crate::judge::{self, Answer, Store, Undecided};

const SEEDS_PER_SERVER: u64 = 20;
const QUERIES_ON_SMALL_DATA: usize = 50;
const QUERIES_ON_LARGE_DATA: usize = 25;

/// Longer answers take too long to send.
const MAX_ANSWER_ROWS: usize = 2500;

/// Shows what an update has done.
const EVERYTHING: &str = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }";

#[derive(Debug, Default)]
struct Tally {
    compared: usize,
    not_empty: usize,
    on_large_data: usize,
    updates: usize,
    too_large: usize,
    open: usize,
}

#[derive(Default)]
struct Run {
    tally: Tally,
    failures: Vec<Failure>,
}

/// One seed's dataset, and the choices that are still to be made for it.
struct Case {
    random: Random,
    is_large: bool,
    history: History,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = Random::from_number(seed);
        let is_large = seed % 13 == 12;
        let loaded = if is_large { data::large(&mut random) } else { data::small(&mut random) };
        let history = History { seed, current: loaded.clone(), loaded, updates: Vec::new() };
        Self { random, is_large, history }
    }

    /// An update that changes something, and the store after it.
    fn next_update(&mut self) -> (String, Store) {
        let store = &self.history.current;
        while !self.random.one_in(if self.is_large { 2 } else { 8 }) {
            let update = Generator::new(&mut self.random, self.is_large).update();
            let parsed = SparqlParser::new().parse_update(&format!("{PROLOGUE}{update}"));
            let parsed = parsed.unwrap_or_else(|cause| panic!("{cause} in:\n{update}"));
            if let Ok(after) = judge::apply(store, &parsed)
                && after.quads != store.quads
                && after.quads.len() < store.quads.len() * 3 / 2
            {
                return (update, after);
            }
        }
        data::edit(&mut self.random, store)
    }

    /// A query that the judge can answer. Most of those with an empty answer are passed over.
    fn next_query(&mut self, tally: &mut Tally) -> (String, Answer) {
        loop {
            let query = Generator::new(&mut self.random, self.is_large).query();
            let parsed = SparqlParser::new().parse_query(&format!("{PROLOGUE}{query}"));
            let parsed = parsed.unwrap_or_else(|cause| panic!("{cause} in:\n{query}"));
            match judge::answer(&self.history.current, &parsed) {
                Err(Undecided::Open) => tally.open += 1,
                Err(Undecided::TooLarge) => tally.too_large += 1,
                Ok(answer) if answer.count > MAX_ANSWER_ROWS => tally.too_large += 1,
                Ok(answer) if answer.count == 0 && !self.random.one_in(5) => {}
                Ok(answer) => return (query, answer),
            }
        }
    }

    fn failure(&self, query: &str, difference: String) -> Failure {
        Failure { history: self.history.clone(), query: query.to_owned(), difference }
    }
}

impl Run {
    async fn check(&mut self, engine: &Engine, dataset: usize, mut case: Case) {
        let updates = if case.random.one_in(3) { 1 + case.random.below(4) } else { 0 };
        for _ in 0..updates {
            let (update, after) = case.next_update();
            let reply = engine.update(dataset, &update).await;
            case.history.updates.push(update);
            case.history.current = after;
            self.tally.updates += 1;
            let difference = if reply["success"] == true {
                engine.retry(dataset, &case.history.current, EVERYTHING).await
            } else {
                Some(format!("the last update gave {reply}"))
            };
            if let Some(difference) = difference {
                self.failures.push(case.failure(EVERYTHING, difference));
                return;
            }
        }
        for _ in 0..if case.is_large { QUERIES_ON_LARGE_DATA } else { QUERIES_ON_SMALL_DATA } {
            let (query, answer) = case.next_query(&mut self.tally);
            self.tally.compared += 1;
            self.tally.not_empty += usize::from(answer.count > 0);
            self.tally.on_large_data += usize::from(case.is_large);
            if let Some(difference) = engine.difference(dataset, &query, &answer).await {
                self.failures.push(case.failure(&query, difference));
            }
        }
    }

    /// The smallest failures, shrunk.
    async fn report(&mut self) -> String {
        self.failures.sort_by_key(Failure::size);
        let mut report = String::new();
        for failure in self.failures.iter_mut().take(setting("REPORTS", 6)) {
            failure.shrink().await;
            report += &format!("\n{failure}");
        }
        report
    }
}

fn setting(name: &str, default: usize) -> usize {
    let value = std::env::var(format!("SPARQLMUX_JUDGE_{name}"));
    value.map_or(default, |value| value.parse().expect("the setting is a number"))
}

#[tokio::test]
async fn generated_queries_have_the_answers_of_the_specification() {
    let wanted = setting("QUERIES", 2000);
    let mut seed = u64::try_from(setting("SEED", 0)).unwrap();
    let mut run = Run::default();
    while run.tally.compared < wanted && run.failures.len() < wanted {
        let cases: Vec<_> = (seed..seed + SEEDS_PER_SERVER).map(Case::new).collect();
        let stores: Vec<_> = cases.iter().map(|case| &case.history.loaded).collect();
        let engine = Engine::start(&stores).await;
        for (dataset, case) in cases.into_iter().enumerate() {
            if run.tally.compared < wanted {
                run.check(&engine, dataset, case).await;
                seed += 1;
            }
        }
    }
    println!("{:?}; the next seed is {seed}", run.tally);
    let report = run.report().await;
    assert!(run.failures.is_empty(), "{} answers are wrong\n{report}", run.failures.len());
    // A short run, as of one seed, is too small a sample.
    if wanted >= 1000 {
        let Tally { compared, not_empty, too_large, open, .. } = run.tally;
        assert!(not_empty * 4 >= compared * 3, "too many answers are empty");
        assert!((too_large + open) * 3 <= compared, "too many queries were not judged");
    }
}
