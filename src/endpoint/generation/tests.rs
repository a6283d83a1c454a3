use super::*;
use crate::sparql::{CheckedQuery, CheckedUpdate, Policy};
use crate::store::MAX_PATCH_BYTES;

fn read(pattern: &str) -> Reach {
    let text = format!("PREFIX : <urn:x:> ASK {{ {pattern} }}");
    CheckedQuery::new(&text, &Policy::default()).unwrap().reach().clone()
}

fn written(update: &str) -> Reach {
    let text = format!("PREFIX : <urn:x:> {update}");
    Reach::of_update(&CheckedUpdate::new(&text, &Policy::default()).unwrap())
}

fn patch(bytes: usize) -> KeptPatch {
    KeptPatch { patch: Arc::default(), bytes }
}

#[test]
fn only_a_write_that_was_alone_makes_a_step() {
    let generation = Generation::default();
    let begin = || generation.begin_write(Reach::Everything);
    assert_eq!(begin().end(), Some(Step { before: 0, after: 2 }));
    let outer = begin();
    assert_eq!(begin().end(), None);
    assert_eq!(outer.end(), None);
}

#[tokio::test(start_paused = true)]
async fn a_write_without_an_answer_unsettles_the_data_for_a_minute() {
    let generation = Generation::default();
    generation.begin_write(Reach::Everything).may_land_later();
    tokio::time::advance(LATE_WRITE / 2).await;
    assert_eq!(generation.current().await, None);
    tokio::time::advance(LATE_WRITE / 2).await;
    assert_eq!(generation.current().await, Some(2));
}

#[test]
fn a_write_outdates_the_reads_that_it_can_affect_and_no_others() {
    const INSERT: &str = "INSERT DATA { :a :p :b }";
    const REPLACE: &str = "DELETE { :a :p ?old } INSERT { :a :p 1 } WHERE { :a :p ?old }";
    for (update, pattern, is_affected) in [
        (INSERT, "?s :p ?o", true),
        (INSERT, ":a :p :b", true),
        (INSERT, "?s :q ?o FILTER NOT EXISTS { ?s :p :b }", true),
        (INSERT, ":c (:q/:p)+ ?o", true),
        (INSERT, "?s :p 1", true),
        (INSERT, ":c ?p ?o", true),
        (INSERT, "?s !:p ?o", true),
        (INSERT, "?s :q* ?o", true),
        (INSERT, "GRAPH ?g { OPTIONAL { ?s :q ?o } }", true),
        (INSERT, "?s :q ?o", false),
        (INSERT, ":c :p ?o", false),
        (INSERT, "?s :p :c", false),
        (INSERT, "GRAPH ?g { ?s :q+ ?o }", false),
        (REPLACE, "?s :p :c", true),
        (REPLACE, ":c :p ?o", false),
        ("DELETE WHERE { :c ?p ?o }", ":a :q ?o", true),
        ("LOAD <urn:file>", ":a :q ?o", true),
        ("CREATE GRAPH :g", "GRAPH :g {}", true),
        ("CREATE GRAPH :g", "GRAPH :g { ?s :p ?o }", false),
    ] {
        let generation = Generation::default();
        let attempt = generation.begin_write(written(update));
        let during = generation.of_last_change(&read(pattern));
        drop(attempt);
        let after = generation.of_last_change(&read(pattern));
        let expected = if is_affected { (None, Some(2)) } else { (Some(0), Some(0)) };
        assert_eq!((during, after), expected, "{update} and {pattern}");
    }
}

#[test]
fn a_foreseen_change_counts_only_if_nothing_came_between() {
    let generation = Generation::default();
    let write = |foreseen_at| {
        let mut attempt = generation.begin_write(Reach::Everything);
        attempt.succeeded(Some(Foreseen { generation: foreseen_at, patch: patch(1) }));
        attempt
    };
    drop(write(0));
    assert_eq!(generation.patches_between(0, 2).unwrap().len(), 1);
    drop(write(0));
    assert!(generation.patches_between(2, 4).is_none());
    let overlapped = write(4);
    let later = generation.begin_write(Reach::Everything);
    drop(overlapped);
    assert_eq!(generation.known_since(), 7);
    drop(later);
}

#[test]
fn the_oldest_changes_make_room_for_new_ones() {
    let generation = Generation::default();
    for _ in 0..3 {
        let patch = Some(patch(MAX_PATCH_BYTES / 2));
        generation.advance(Impact { patch, ..Impact::default() }, || ());
    }
    assert!(generation.patches_between(0, 3).is_none());
    assert_eq!(generation.patches_between(1, 3).unwrap().len(), 2);
}
