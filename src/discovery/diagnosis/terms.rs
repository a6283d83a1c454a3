//! Terms that a dataset does not have, and the ones that were probably meant.

use oxrdf::NamedNode;

use super::cause::{Cause, CauseKind};
use super::doctor::{Doctor, triple};
use super::elsewhere::other_holder;
use super::pattern::Pattern;
use super::place::{Place, places};
use super::spelling::{MAX_NAME_BYTES, nearest};
use crate::dataset::{Reader, index};
use crate::discovery::describe::occurs;
use crate::discovery::vocabulary::Vocabulary;
use crate::discovery::{search, wikibase, words};
use crate::error::Result;
use crate::rdf::local_name;
use crate::sparql::sparql;
use crate::text::clip;

const MAX_CANDIDATES: usize = 5_000;

/// Reports the pattern's IRIs that no triple has, and tells whether there are any.
pub async fn unknown_terms(doctor: &Doctor, pattern: &Pattern) -> Result<bool> {
    let mut any = false;
    for (iri, place) in places(pattern, doctor.reader.dialect()) {
        any |= unknown(doctor, &iri, place).await?;
    }
    Ok(any)
}

/// Reports the IRI if no triple has it, and tells whether that is so.
pub async fn unknown(doctor: &Doctor, iri: &NamedNode, place: Place) -> Result<bool> {
    let reader = &doctor.reader;
    if occurs(reader, iri).await? {
        return Ok(false);
    }
    let own = &reader.dataset.name;
    let cause = Cause::new(place.kind_of_cause(), format!("No triple of `{own}` has {iri}."));
    // Each finding is reported at once, in case the time runs out.
    doctor.report(cause.clone());
    let suggest = async {
        let suggestion = if reader.dialect().is_wikibase {
            with_that_label(doctor, iri, &place).await
        } else {
            nearest(iri.as_str(), candidates(reader, iri, &place).await.unwrap_or_default())
        };
        doctor.report(cause.clone().suggesting(suggestion));
    };
    let look_elsewhere = async {
        let Some(other) = other_holder(reader, iri).await else { return false };
        let message = format!(
            "{iri} is not in `{own}`, but in `{other}`. Query that, or both with `datasets`."
        );
        doctor.report(Cause::new(CauseKind::OtherDataset, message).suggesting(other.to_string()));
        true
    };
    let ((), is_elsewhere) = tokio::join!(suggest, look_elsewhere);
    if is_elsewhere {
        doctor.withdraw(|known| known.message == cause.message);
    }
    Ok(true)
}

/// Where IRIs are opaque, a name in the place of an id is searched for. A wrong id gets no
/// suggestion, since an id that is spelt nearly alike means something else altogether.
async fn with_that_label(doctor: &Doctor, iri: &NamedNode, place: &Place) -> Option<String> {
    let words = words::words(&clip(local_name(iri.as_str()), MAX_NAME_BYTES));
    if wikibase::has_id(iri) || words.is_empty() {
        return None;
    }
    for found in search::ask_store(&doctor.reader, &words.join(" ")).await.ok()? {
        let candidate = found.iri.clone();
        if wikibase::is_predicate(&candidate) == matches!(place, Place::Predicate) {
            doctor.note_labels(found.label.map(|label| (candidate, label)));
            return Some(found.iri.into_string());
        }
    }
    None
}

/// The IRIs that could stand in the place.
async fn candidates(reader: &Reader, iri: &NamedNode, place: &Place) -> Result<Vec<String>> {
    let Place::Node(pattern) = place else {
        let vocabulary = index::current::<Vocabulary>(&reader.allow_cache()).await?;
        let terms = if matches!(place, Place::Class) {
            &vocabulary.classes
        } else {
            &vocabulary.predicates
        };
        return Ok(terms.iter().map(|term| term.as_str().to_owned()).collect());
    };
    let mut found = search::similar(reader, local_name(iri.as_str())).await;
    let query = sparql!(
        "SELECT $distinct ?_term $pattern",
        distinct = reader.dialect().distinct_if_affordable(),
        pattern = reader.dialect().in_any_graph(&triple(pattern), "_graph")
    );
    let rows = reader.rows::<NamedNode>(&query, MAX_CANDIDATES).await?;
    found.extend(rows.items.into_iter().map(NamedNode::into_string));
    Ok(found)
}
