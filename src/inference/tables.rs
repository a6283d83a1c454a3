//! The rules of [RDFS] and [OWL 2 RL], under the names that those specifications give them.
//!
//! A line is `name: schema | body => head`. The rule is made once for each match of its schema
//! part, so that a triple is only tried against rules for its own predicate. An empty head is a
//! contradiction. Each part is a list of atoms:
//!
//! | Atom | Holds if |
//! |---|---|
//! | `?s p ?o` | the triple is there |
//! | `?a != ?b` | the terms differ |
//! | `?n = 1` | the terms have the same text |
//! | `?l each ?x` | `?x` is a member of the list `?l` |
//! | `?x all ?x` | `?x` is an instance of every class in `?l` |
//! | `?x chain ?y` | the properties in `?l`, one after another, lead from `?x` to `?y` |
//! | `?x key ?y` | `?x` and `?y` share a value of every property in `?l` |
//!
//! The last three may stand only in a body, and the schema part must bind `?l`.
//!
//! [RDFS]: https://www.w3.org/TR/rdf11-mt/#patterns-of-rdfs-entailment-informative
//! [OWL 2 RL]: https://www.w3.org/TR/owl2-profiles/#Reasoning_in_OWL_2_RL_and_RDF_Graphs_using_Rules

/// Some rules, and the triples that make up the schema which they go by. Terms are prefixed names
/// with spaces between them.
pub struct Table {
    pub rules: &'static str,
    /// The predicates of axioms.
    pub predicates: &'static str,
    /// The predicates of axioms whose objects are lists.
    pub list_predicates: &'static str,
    /// The classes whose instances are a part of the schema.
    pub classes: &'static str,
}

/// RDFS entailment. It leaves out the axiomatic triples, and rdfs4 and rdfs8, which only say that
/// everything is a resource.
pub const RDFS: Table = Table {
    rules: RDFS_RULES,
    predicates: "rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range",
    list_predicates: "",
    classes: "rdfs:Datatype rdfs:ContainerMembershipProperty",
};

/// What OWL 2 RL adds to [`RDFS`], which already has prp-dom, prp-rng, prp-spo1, cax-sco, scm-sco
/// and scm-spo.
pub const OWL_RL: Table = Table {
    rules: OWL_RL_RULES,
    predicates: "owl:equivalentClass owl:equivalentProperty owl:inverseOf owl:onProperty \
        owl:onClass owl:someValuesFrom owl:allValuesFrom owl:hasValue owl:maxCardinality \
        owl:maxQualifiedCardinality owl:complementOf owl:disjointWith owl:propertyDisjointWith \
        owl:sourceIndividual owl:assertionProperty owl:targetIndividual owl:targetValue",
    list_predicates: "owl:intersectionOf owl:unionOf owl:oneOf owl:propertyChainAxiom owl:hasKey \
        owl:members owl:distinctMembers",
    classes: "owl:Class owl:Nothing owl:FunctionalProperty owl:InverseFunctionalProperty \
        owl:IrreflexiveProperty owl:SymmetricProperty owl:AsymmetricProperty \
        owl:TransitiveProperty owl:AllDifferent owl:AllDisjointProperties owl:AllDisjointClasses",
};

const RDFS_RULES: &str = "
rdf1: | ?s ?p ?o => ?p rdf:type rdf:Property
rdfs2: ?p rdfs:domain ?c | ?x ?p ?y => ?x rdf:type ?c
rdfs3: ?p rdfs:range ?c | ?x ?p ?y => ?y rdf:type ?c
rdfs5: | ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?r, ?p != ?q, ?q != ?r \
    => ?p rdfs:subPropertyOf ?r
rdfs6: | ?p rdf:type rdf:Property => ?p rdfs:subPropertyOf ?p
rdfs7: ?p rdfs:subPropertyOf ?q, ?p != ?q | ?x ?p ?y => ?x ?q ?y
rdfs9: | ?c rdfs:subClassOf ?d, ?c != ?d, ?x rdf:type ?c => ?x rdf:type ?d
rdfs10: | ?c rdf:type rdfs:Class => ?c rdfs:subClassOf ?c
rdfs11: | ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?e, ?c != ?d, ?d != ?e => ?c rdfs:subClassOf ?e
rdfs12: | ?p rdf:type rdfs:ContainerMembershipProperty => ?p rdfs:subPropertyOf rdfs:member
rdfs13: | ?d rdf:type rdfs:Datatype => ?d rdfs:subClassOf rdfs:Literal
axioms: | ?x rdf:type ?c => ?c rdf:type rdfs:Class
axioms: | ?c rdfs:subClassOf ?d => ?c rdf:type rdfs:Class, ?d rdf:type rdfs:Class
axioms: | ?p rdfs:subPropertyOf ?q => ?p rdf:type rdf:Property, ?q rdf:type rdf:Property
axioms: | ?p rdfs:domain ?c => ?p rdf:type rdf:Property, ?c rdf:type rdfs:Class
axioms: | ?p rdfs:range ?c => ?p rdf:type rdf:Property, ?c rdf:type rdfs:Class
";

/// The second lines of scm-eqc2 and scm-eqp2 follow from the first. They hold for a term that only
/// the data uses, which a rewritten query finds by rules with one triple in their body.
const OWL_RL_RULES: &str = "
eq-sym: | ?x owl:sameAs ?y => ?y owl:sameAs ?x
eq-trans: | ?x owl:sameAs ?y, ?y owl:sameAs ?z => ?x owl:sameAs ?z
eq-rep-s: ?any owl:sameAs ?other | ?s owl:sameAs ?t, ?s ?p ?o => ?t ?p ?o
eq-rep-p: ?any owl:sameAs ?other | ?p owl:sameAs ?q, ?s ?p ?o => ?s ?q ?o
eq-rep-o: ?any owl:sameAs ?other | ?o owl:sameAs ?t, ?s ?p ?o => ?s ?p ?t
eq-diff1: | ?x owl:differentFrom ?y, ?x owl:sameAs ?y =>
eq-diff2: ?d rdf:type owl:AllDifferent, ?d owl:members ?l, ?l each ?x, ?l each ?y, ?x != ?y \
    | ?x owl:sameAs ?y =>
eq-diff3: ?d rdf:type owl:AllDifferent, ?d owl:distinctMembers ?l, ?l each ?x, ?l each ?y, \
    ?x != ?y | ?x owl:sameAs ?y =>
prp-fp: ?p rdf:type owl:FunctionalProperty | ?x ?p ?y, ?x ?p ?z, ?y != ?z => ?y owl:sameAs ?z
prp-ifp: ?p rdf:type owl:InverseFunctionalProperty \
    | ?x ?p ?z, ?y ?p ?z, ?x != ?y => ?x owl:sameAs ?y
prp-irp: ?p rdf:type owl:IrreflexiveProperty | ?x ?p ?x =>
prp-symp: ?p rdf:type owl:SymmetricProperty | ?x ?p ?y => ?y ?p ?x
prp-asyp: ?p rdf:type owl:AsymmetricProperty | ?x ?p ?y, ?y ?p ?x =>
prp-trp: ?p rdf:type owl:TransitiveProperty | ?x ?p ?y, ?y ?p ?z => ?x ?p ?z
prp-spo2: ?p owl:propertyChainAxiom ?l | ?x chain ?y => ?x ?p ?y
prp-eqp1: ?p owl:equivalentProperty ?q, ?p != ?q | ?x ?p ?y => ?x ?q ?y
prp-eqp2: ?p owl:equivalentProperty ?q, ?p != ?q | ?x ?q ?y => ?x ?p ?y
prp-pdw: ?p owl:propertyDisjointWith ?q | ?x ?p ?y, ?x ?q ?y =>
prp-adp: ?d rdf:type owl:AllDisjointProperties, ?d owl:members ?l, ?l each ?p, ?l each ?q, \
    ?p != ?q | ?x ?p ?y, ?x ?q ?y =>
prp-inv1: ?p owl:inverseOf ?q | ?x ?p ?y => ?y ?q ?x
prp-inv2: ?p owl:inverseOf ?q | ?x ?q ?y => ?y ?p ?x
prp-key: ?c owl:hasKey ?l | ?x rdf:type ?c, ?x key ?y, ?y rdf:type ?c, ?x != ?y => ?x owl:sameAs ?y
prp-npa1: ?n owl:sourceIndividual ?x, ?n owl:assertionProperty ?p, ?n owl:targetIndividual ?y \
    | ?x ?p ?y =>
prp-npa2: ?n owl:sourceIndividual ?x, ?n owl:assertionProperty ?p, ?n owl:targetValue ?y \
    | ?x ?p ?y =>
cls-nothing2: | ?x rdf:type owl:Nothing =>
cls-int1: ?c owl:intersectionOf ?l | ?x all ?x => ?x rdf:type ?c
scm-int: ?c owl:intersectionOf ?l, ?l each ?d | => ?c rdfs:subClassOf ?d
scm-uni: ?c owl:unionOf ?l, ?l each ?d | => ?d rdfs:subClassOf ?c
cls-com: ?c owl:complementOf ?d | ?x rdf:type ?c, ?x rdf:type ?d =>
cls-svf1: ?r owl:someValuesFrom ?c, ?r owl:onProperty ?p \
    | ?x ?p ?y, ?y rdf:type ?c => ?x rdf:type ?r
cls-svf2: ?r owl:someValuesFrom owl:Thing, ?r owl:onProperty ?p | ?x ?p ?y => ?x rdf:type ?r
cls-avf: ?r owl:allValuesFrom ?c, ?r owl:onProperty ?p | ?x rdf:type ?r, ?x ?p ?y => ?y rdf:type ?c
cls-hv1: ?r owl:hasValue ?v, ?r owl:onProperty ?p | ?x rdf:type ?r => ?x ?p ?v
cls-hv2: ?r owl:hasValue ?v, ?r owl:onProperty ?p | ?x ?p ?v => ?x rdf:type ?r
cls-maxc1: ?r owl:maxCardinality ?n, ?n = 0, ?r owl:onProperty ?p | ?x rdf:type ?r, ?x ?p ?y =>
cls-maxc2: ?r owl:maxCardinality ?n, ?n = 1, ?r owl:onProperty ?p \
    | ?x rdf:type ?r, ?x ?p ?y, ?x ?p ?z, ?y != ?z => ?y owl:sameAs ?z
cls-maxqc1: ?r owl:maxQualifiedCardinality ?n, ?n = 0, ?r owl:onProperty ?p, ?r owl:onClass ?c \
    | ?x rdf:type ?r, ?x ?p ?y, ?y rdf:type ?c =>
cls-maxqc2: ?r owl:maxQualifiedCardinality ?n, ?n = 0, ?r owl:onProperty ?p, \
    ?r owl:onClass owl:Thing | ?x rdf:type ?r, ?x ?p ?y =>
cls-maxqc3: ?r owl:maxQualifiedCardinality ?n, ?n = 1, ?r owl:onProperty ?p, ?r owl:onClass ?c \
    | ?x rdf:type ?r, ?x ?p ?y, ?y rdf:type ?c, ?x ?p ?z, ?z rdf:type ?c, ?y != ?z \
    => ?y owl:sameAs ?z
cls-maxqc4: ?r owl:maxQualifiedCardinality ?n, ?n = 1, ?r owl:onProperty ?p, \
    ?r owl:onClass owl:Thing | ?x rdf:type ?r, ?x ?p ?y, ?x ?p ?z, ?y != ?z => ?y owl:sameAs ?z
cls-oo: ?c owl:oneOf ?l, ?l each ?x | => ?x rdf:type ?c
cax-dw: ?c owl:disjointWith ?d | ?x rdf:type ?c, ?x rdf:type ?d =>
cax-adc: ?a rdf:type owl:AllDisjointClasses, ?a owl:members ?l, ?l each ?c, ?l each ?d, ?c != ?d \
    | ?x rdf:type ?c, ?x rdf:type ?d =>
scm-cls: | ?c rdf:type owl:Class \
    => ?c rdfs:subClassOf ?c, ?c owl:equivalentClass ?c, ?c rdfs:subClassOf owl:Thing, \
    owl:Nothing rdfs:subClassOf ?c
scm-eqc1: | ?c owl:equivalentClass ?d => ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?c
scm-eqc2: | ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?c => ?c owl:equivalentClass ?d
scm-eqc2: | ?c rdfs:subClassOf ?c => ?c owl:equivalentClass ?c
scm-op: | ?p rdf:type owl:ObjectProperty => ?p rdfs:subPropertyOf ?p
scm-dp: | ?p rdf:type owl:DatatypeProperty => ?p rdfs:subPropertyOf ?p
scm-eqp1: | ?p owl:equivalentProperty ?q => ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?p
scm-eqp2: | ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?p => ?p owl:equivalentProperty ?q
scm-eqp2: | ?p rdfs:subPropertyOf ?p => ?p owl:equivalentProperty ?p
scm-dom1: | ?p rdfs:domain ?c, ?c rdfs:subClassOf ?d => ?p rdfs:domain ?d
scm-dom2: | ?q rdfs:domain ?c, ?p rdfs:subPropertyOf ?q => ?p rdfs:domain ?c
scm-rng1: | ?p rdfs:range ?c, ?c rdfs:subClassOf ?d => ?p rdfs:range ?d
scm-rng2: | ?q rdfs:range ?c, ?p rdfs:subPropertyOf ?q => ?p rdfs:range ?c
scm-hv: | ?c owl:hasValue ?v, ?c owl:onProperty ?p, ?d owl:hasValue ?v, ?d owl:onProperty ?q, \
    ?p rdfs:subPropertyOf ?q => ?c rdfs:subClassOf ?d
scm-svf1: | ?c owl:someValuesFrom ?y, ?c owl:onProperty ?p, ?y rdfs:subClassOf ?z, \
    ?d owl:someValuesFrom ?z, ?d owl:onProperty ?p => ?c rdfs:subClassOf ?d
scm-svf2: | ?c owl:someValuesFrom ?y, ?c owl:onProperty ?p, ?d owl:someValuesFrom ?y, \
    ?d owl:onProperty ?q, ?p rdfs:subPropertyOf ?q => ?c rdfs:subClassOf ?d
scm-avf1: | ?c owl:allValuesFrom ?y, ?c owl:onProperty ?p, ?y rdfs:subClassOf ?z, \
    ?d owl:allValuesFrom ?z, ?d owl:onProperty ?p => ?c rdfs:subClassOf ?d
scm-avf2: | ?c owl:allValuesFrom ?y, ?c owl:onProperty ?p, ?d owl:allValuesFrom ?y, \
    ?d owl:onProperty ?q, ?p rdfs:subPropertyOf ?q => ?d rdfs:subClassOf ?c
";
