//! Finds the ends of a range again, once the values that were kept there have been deleted.

use oxrdf::Term;

use crate::dataset::Reader;
use crate::discovery::schema::least::MAX_KEPT;
use crate::discovery::schema::tally::{LostEnd, Tally};
use crate::discovery::schema::values::End;
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

/// Each lost end takes a query over the values of one property, and not over the whole dataset.
pub async fn restore_ranges(reader: &Reader, tally: &mut Tally, lost: &[LostEnd]) -> Result<()> {
    for lost in lost {
        let outermost = reader.rows::<Term>(&outermost(reader, lost), MAX_KEPT).await?.items;
        let usage = tally.usage(lost.class.as_ref(), &lost.predicate);
        usage.values(lost.datatype.as_str()).set_outermost(lost.end, &outermost);
    }
    Ok(())
}

fn outermost(reader: &Reader, LostEnd { class, predicate, datatype, end }: &LostEnd) -> Sparql {
    let typed = |class| reader.in_data(&reader.dialect().typed(&sparql!("?s"), &class), "g1");
    let subjects = match class {
        Some(class) => typed(sparql!("$class", class)),
        None => sparql!("FILTER NOT EXISTS $typed", typed = typed(sparql!("?class"))),
    };
    let order = match end {
        End::Low => sparql!("?o"),
        End::High => sparql!("DESC(?o)"),
    };
    sparql!(
        "SELECT DISTINCT ?o ?s { $triples $subjects FILTER(DATATYPE(?o) = $datatype) }
         ORDER BY $order",
        triples = reader.in_data(&sparql!("?s $predicate ?o", predicate), "g2"),
        subjects,
        datatype,
        order,
    )
}
