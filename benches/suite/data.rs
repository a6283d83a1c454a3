//! Generated data.

use std::fmt::Write;
use std::path::Path;

/// Triples for each table: its own 6, 5 for each of 8 columns, and about 19 of lineage.
const TABLE_TRIPLES: usize = 65;

/// Writes `catalog-N.ttl`: about so many triples in OpenMetadata's conventions, with lineage in
/// chains of four tables.
pub fn catalog(folder: &Path, triples: usize) -> String {
    let mut text = String::from(
        "@prefix om: <https://open-metadata.org/ontology/> . \
         @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix : <urn:bench:> .\n\
         :pii om:tagFQN 'PII.Sensitive' . :restricted om:tagFQN 'Access.Restricted' . \
         :s0 om:hasTag :restricted .\n",
    );
    for table in 0..triples / TABLE_TRIPLES {
        let schema = table % 20;
        let _ = writeln!(
            text,
            ":s{schema} a om:DatabaseSchema . :t{table} a om:Table ; rdfs:label 't{table}' ; \
             om:fullyQualifiedName 's.t{table}' ; om:belongsToSchema :s{schema} ; om:hasOwner \
             :team{schema} ; om:hasTier :tier ."
        );
        for column in 0..8 {
            let name = format!("t{table}c{column}");
            let _ = writeln!(
                text,
                ":t{table} om:hasColumn :{name} . :{name} a om:Column ; rdfs:label '{name}' ; \
                 om:fullyQualifiedName 's.{name}' ; om:dataType 'INT' ."
            );
        }
        if table % 4 == 0 {
            let _ = writeln!(text, ":t{table}c0 om:hasTag :pii .");
            continue;
        }
        let source = table - 1;
        let flows: Vec<_> = (0..8)
            .map(|column| {
                format!("[ om:fromColumn :t{source}c{column} ; om:toColumn :t{table}c{column} ]")
            })
            .collect();
        let _ = writeln!(
            text,
            ":t{source} om:downstream :t{table} ; om:hasLineageDetails [ om:hasColumnLineage {} ] \
             .",
            flows.join(", ")
        );
    }
    let name = format!("catalog-{triples}.ttl");
    std::fs::write(folder.join(&name), text).unwrap();
    name
}

/// A small seeded generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    /// By Zipf's law: the chance of a number is about inverse to its rank.
    pub fn skewed(&mut self, bound: usize) -> usize {
        (bound as f64).powf(self.below(1_000_000) as f64 / 1e6) as usize - 1
    }
}

/// Labels of two to four words, from 200,000 made-up words of which a few are very common.
pub fn labels(count: usize) -> Vec<String> {
    let mut random = Random(1);
    let mut pick = |letters: &str| letters.as_bytes()[random.below(letters.len())] as char;
    let words: Vec<String> = (0..200_000)
        .map(|number| {
            (0..3 + number % 2).flat_map(|_| [pick("bcdfghklmnprstvz"), pick("aeiou")]).collect()
        })
        .collect();
    labels_of(&words, count, random)
}

/// Labels of two to four of these words, the first of which are very common.
pub fn labels_of(words: &[String], count: usize, mut random: Random) -> Vec<String> {
    let label = |number: usize| {
        (0..2 + number % 3)
            .map(|_| words[random.skewed(words.len())].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    (0..count).map(label).collect()
}
