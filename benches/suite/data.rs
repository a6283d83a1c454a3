//! Generated data.

use std::fmt::Write;
use std::path::Path;

/// Triples for each table: its own 6, 5 for each of 8 columns, and about 19 of lineage.
const TABLE_TRIPLES: usize = 65;

/// Writes `catalog-N.ttl`: about so many triples in OpenMetadata's conventions, with lineage in chains of four tables.
pub fn catalog(folder: &Path, triples: usize) -> String {
    let mut text = String::from(
        "@prefix om: <https://open-metadata.org/ontology/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix : <urn:bench:> .\n\
         :pii om:tagFQN 'PII.Sensitive' . :restricted om:tagFQN 'Access.Restricted' . :s0 om:hasTag :restricted .\n",
    );
    for table in 0..triples / TABLE_TRIPLES {
        let schema = table % 20;
        let _ = writeln!(
            text,
            ":s{schema} a om:DatabaseSchema . :t{table} a om:Table ; rdfs:label 't{table}' ; om:fullyQualifiedName 's.t{table}' ; om:belongsToSchema :s{schema} ; om:hasOwner :team{schema} ; om:hasTier :tier ."
        );
        for column in 0..8 {
            let name = format!("t{table}c{column}");
            let _ = writeln!(
                text,
                ":t{table} om:hasColumn :{name} . :{name} a om:Column ; rdfs:label '{name}' ; om:fullyQualifiedName 's.{name}' ; om:dataType 'INT' ."
            );
        }
        if table % 4 == 0 {
            let _ = writeln!(text, ":t{table}c0 om:hasTag :pii .");
            continue;
        }
        let source = table - 1;
        let flows: Vec<_> = (0..8)
            .map(|column| format!("[ om:fromColumn :t{source}c{column} ; om:toColumn :t{table}c{column} ]"))
            .collect();
        let _ = writeln!(
            text,
            ":t{source} om:downstream :t{table} ; om:hasLineageDetails [ om:hasColumnLineage {} ] .",
            flows.join(", ")
        );
    }
    let name = format!("catalog-{triples}.ttl");
    std::fs::write(folder.join(&name), text).unwrap();
    name
}
