use tempfile::TempDir;

use super::*;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn open(folder: &TempDir, lifetime: Duration) -> History {
    History::open(&HistoryConfig { path: folder.path().join("kept/history"), lifetime }, None)
        .unwrap()
}

/// Gives the change's id.
fn write(history: &History, text: &str, ending: Option<Ending>) -> String {
    let entry = Entry::new("someone", "a_tool");
    let id = entry.id.clone();
    history.begin(entry, |out| writeln!(out, "{text}")).unwrap();
    if let Some(ending) = ending {
        history.end(&id, ending).unwrap();
    }
    id
}

fn ids(history: &History, since: Option<&str>) -> Vec<String> {
    let listing = history.list(since.map(Since::parse).as_ref(), 0, 10).unwrap();
    listing.entries.into_iter().map(|entry| entry.id).collect()
}

#[test]
fn two_processes_see_each_others_changes_but_not_the_refused_ones() {
    let folder = TempDir::new().unwrap();
    let [first, second] = [DAY; 2].map(|lifetime| open(&folder, lifetime));
    let a = write(&first, "a", Some(Ending::Made));
    let b = write(&second, "b", Some(Ending::Made));
    let refused = write(&second, "refused", Some(Ending::Refused));
    let c = write(&first, "c", Some(Ending::Made));
    assert_eq!(ids(&second, None), [&*c, &b, &a]);
    assert_eq!(ids(&first, Some(&a)), [c, b]);
    assert_eq!(first.change(&refused).unwrap_err().code, Code::NotFound);
}

#[test]
fn a_change_without_an_outcome_is_listed_and_cannot_be_reverted() {
    let folder = TempDir::new().unwrap();
    let id = write(&open(&folder, DAY), "a", None);
    let (entry, text) = open(&folder, DAY).change(&id).unwrap();
    assert!(entry.why_not_revertible().is_some());
    assert!(text.ends_with("\na\n"));
}

#[test]
fn a_time_may_be_a_date_or_have_a_zone() {
    let folder = TempDir::new().unwrap();
    let history = open(&folder, DAY);
    write(&history, "a", Some(Ending::Made));
    for (since, count) in [
        ("2001-02-03", 1),
        ("2001-02-03 04:05:06+02:00", 1),
        ("2001-02-03T04:05", 1),
        ("2999-01-01T04:05Z", 0),
        ("2999-01-01", 0),
    ] {
        assert_eq!(ids(&history, Some(since)).len(), count, "{since}");
    }
}

#[test]
fn expired_changes_leave_the_file_and_later_ones_stay_readable() {
    let folder = TempDir::new().unwrap();
    let history = open(&folder, DAY);
    write(&history, &"secret ".repeat(100), Some(Ending::Made));
    let kept = write(&history, "kept", Some(Ending::Made));
    let other = open(&folder, DAY);
    let deadline = other.change(&kept).unwrap().0.time;
    history.ledger.lock().as_mut().unwrap().expire(deadline);

    assert!(!fs::read_to_string(&history.path).unwrap().contains("secret"));
    for history in [history, other] {
        assert_eq!(ids(&history, None), [&*kept]);
        assert!(history.change(&kept).unwrap().1.ends_with("\nkept\n"));
    }
}
