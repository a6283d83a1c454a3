//! A generated shop: one catalogue, and vendors and review sites with their own IRIs for its
//! products.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::data::Random;

pub const PREFIXES: &str = "PREFIX b: <http://shop.example/vocab/> \
                            PREFIX g: <http://catalog.example/> \
                            PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> \
                            PREFIX owl: <http://www.w3.org/2002/07/owl#> \
                            PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>";

const TYPE: &str = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";
const LABEL: &str = "<http://www.w3.org/2000/01/rdf-schema#label>";
const COMMENT: &str = "<http://www.w3.org/2000/01/rdf-schema#comment>";
const SUBCLASS_OF: &str = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>";
const SAME_AS: &str = "<http://www.w3.org/2002/07/owl#sameAs>";

const COUNTRIES: [&str; 10] = ["US", "GB", "DE", "FR", "JP", "CN", "ES", "AT", "KR", "RU"];
const VENDORS: usize = 10;
const SITES: usize = 9;
const FEATURES: usize = 1000;
const PRODUCERS: usize = 400;
/// The types form a tree with five children to a node, and products have those of its last level.
const TYPES: usize = 156;
const LEAF_TYPES: usize = 125;
/// Every vendor and every site has these products.
const BEST_SELLERS: usize = 10;
/// With its share of the offers and the reviews.
const TRIPLES_PER_PRODUCT: usize = 61;

/// An N-Triples file of about this many triples. It is kept until the generator changes.
pub fn file(triples: usize) -> PathBuf {
    file_with(triples / TRIPLES_PER_PRODUCT, VENDORS, SITES)
}

pub fn file_with(products: usize, vendors: usize, sites: usize) -> PathBuf {
    let mut version = DefaultHasher::new();
    (include_str!("shop.rs"), include_str!("../data.rs")).hash(&mut version);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let path = folder.join(format!("shop-{products}-{vendors}-{sites}-{:x}.nt", version.finish()));
    if !path.exists() {
        let mut shop = Shop::new(NamedTempFile::new_in(folder).unwrap(), products);
        shop.catalogue();
        (0..vendors).for_each(|number| shop.vendor(number));
        (0..sites).for_each(|number| shop.site(number));
        shop.output.into_inner().unwrap().persist(&path).unwrap();
    }
    path
}

struct Shop {
    output: BufWriter<NamedTempFile>,
    random: Random,
    words: Vec<String>,
    products: usize,
    /// The resource that is being described.
    subject: String,
}

impl Shop {
    fn new(file: NamedTempFile, products: usize) -> Self {
        let mut random = Random(1);
        let mut pick = |letters: &str| letters.as_bytes()[random.below(letters.len())] as char;
        let word = |number: usize| {
            (0..2 + number % 3).flat_map(|_| [pick("bcdfgklmnprstvz"), pick("aeiou")]).collect()
        };
        let words = (0..3000).map(word).collect();
        let products = products.max(2 * BEST_SELLERS);
        Self { output: BufWriter::new(file), random, words, products, subject: String::new() }
    }

    fn catalogue(&mut self) {
        for number in 1..TYPES {
            self.subject = global("Type", number);
            self.add(SUBCLASS_OF, global("Type", (number - 1) / 5));
            self.add_words(LABEL, 2, "");
        }
        for number in 0..FEATURES {
            self.describe(global("Feature", number), "Feature");
            self.add_words(LABEL, 2, "");
        }
        for number in 0..PRODUCERS {
            self.describe(global("Producer", number), "Producer");
            self.add_words(LABEL, 2, "");
            self.add_country();
        }
        (0..self.products).for_each(|number| self.product(number));
    }

    fn product(&mut self, number: usize) {
        self.describe(global("Product", number), "Product");
        let leaf = TYPES - 1 - self.random.below(LEAF_TYPES);
        self.add(TYPE, global("Type", leaf));
        self.add_words(LABEL, 3, "");
        self.add_words(COMMENT, 12, "");
        let producer = self.random.below(PRODUCERS);
        self.add(own("producer"), global("Producer", producer));
        self.add_integer("num1", 2000);
        self.add_integer("num2", 2000);
        let mut features = Vec::new();
        while features.len() < 7 {
            let feature = self.random.below(FEATURES);
            if !features.contains(&feature) {
                features.push(feature);
                self.add(own("feature"), global("Feature", feature));
            }
        }
    }

    fn vendor(&mut self, number: usize) {
        let base = format!("http://vendor{number}.example/");
        let vendor = format!("<{base}Vendor>");
        self.describe(vendor.clone(), "Vendor");
        self.add_words(LABEL, 2, "");
        self.add(own("country"), global(COUNTRIES[number % 5], ""));
        let listed = self.list_products(&base, 20);
        for offer in 0..self.products * 3 / 10 {
            self.describe(format!("<{base}Offer{offer}>"), "Offer");
            self.add_product("product", &listed, offer);
            self.add(own("vendor"), &vendor);
            let cents = 500 + self.random.below(999_500);
            let price = format!("{}.{:02}", cents / 100, cents % 100);
            self.add(own("price"), typed(price, "decimal"));
            self.add_integer("deliveryDays", 21);
            self.add_date("validTo");
            self.add(own("page"), format!("<{base}page/{offer}>"));
        }
    }

    fn site(&mut self, number: usize) {
        let base = format!("http://site{number}.example/");
        let listed = self.list_products(&base, 15);
        let people = self.products.div_ceil(40);
        for person in 0..people {
            self.describe(format!("<{base}Person{person}>"), "Person");
            self.add_words(own("name"), 2, "");
            self.add_country();
        }
        for review in 0..self.products / 4 {
            self.describe(format!("<{base}Review{review}>"), "Review");
            self.add_product("reviewFor", &listed, review);
            let person = self.random.below(people);
            self.add(own("reviewer"), format!("<{base}Person{person}>"));
            self.add_words(own("title"), 4, "");
            let language = ["@en", "@en", "@de"][self.random.below(3)];
            self.add_words(own("text"), 20, language);
            self.add_date("date");
            if self.random.below(10) < 7 {
                self.add_integer("rating", 10);
            }
        }
    }

    /// Describes the best sellers and a share of the other products under IRIs of `base`.
    fn list_products(&mut self, base: &str, percent: usize) -> Vec<String> {
        let mut listed = Vec::new();
        for number in 0..self.products {
            if number < BEST_SELLERS || self.random.below(100) < percent {
                self.describe(format!("<{base}Product{number}>"), "LocalProduct");
                self.add(SAME_AS, global("Product", number));
                self.add_words(LABEL, 3, "");
                listed.push(self.subject.clone());
            }
        }
        listed
    }

    fn describe(&mut self, subject: String, class: &str) {
        self.subject = subject;
        self.add(TYPE, own(class));
    }

    fn add(&mut self, predicate: impl Display, object: impl Display) {
        writeln!(self.output, "{} {predicate} {object} .", self.subject).unwrap();
    }

    /// The first offers and reviews are of the best sellers, two for each.
    fn add_product(&mut self, property: &str, listed: &[String], number: usize) {
        let is_early = number < 2 * BEST_SELLERS;
        let place = if is_early { number / 2 } else { self.random.below(listed.len()) };
        self.add(own(property), &listed[place]);
    }

    fn add_words(&mut self, predicate: impl Display, count: usize, language: &str) {
        let word = |_| self.words[self.random.below(self.words.len())].as_str();
        let text = (0..count).map(word).collect::<Vec<_>>().join(" ");
        let (initial, rest) = text.split_at(1);
        self.add(predicate, format!("\"{}{rest}\"{language}", initial.to_uppercase()));
    }

    fn add_integer(&mut self, property: &str, highest: usize) {
        let integer = 1 + self.random.below(highest);
        self.add(own(property), typed(integer, "integer"));
    }

    fn add_date(&mut self, property: &str) {
        let month = 1 + self.random.below(12);
        let day = 1 + self.random.below(28);
        self.add(own(property), typed(format!("2024-{month:02}-{day:02}"), "date"));
    }

    fn add_country(&mut self) {
        let country = COUNTRIES[self.random.below(COUNTRIES.len())];
        self.add(own("country"), global(country, ""));
    }
}

/// A term of the shop's vocabulary.
fn own(name: &str) -> String {
    format!("<http://shop.example/vocab/{name}>")
}

/// A resource of the catalogue.
fn global(name: &str, number: impl Display) -> String {
    format!("<http://catalog.example/{name}{number}>")
}

fn typed(text: impl Display, datatype: &str) -> String {
    format!("\"{text}\"^^<http://www.w3.org/2001/XMLSchema#{datatype}>")
}
