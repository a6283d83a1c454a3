//! The real stores that `.ci/stores` starts, and a way to them that does not go through sparqlmux.

use reqwest::Method;
use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};

use super::Server;

pub struct Store {
    pub name: String,
    pub url: String,
    pub is_virtuoso: bool,
}

/// Virtuoso's default graph shows every test's data, so one test has the stores at a time.
pub struct Stores {
    pub all: Vec<Store>,
    _turn: MutexGuard<'static, ()>,
}

impl Stores {
    /// Waits for its turn, and empties the stores.
    pub async fn take() -> Self {
        static TURN: Mutex<()> = Mutex::const_new(());
        let turn = TURN.lock().await;
        let mut all = Vec::new();
        for (kind, variable) in
            [("oxigraph", "SPARQLMUX_OXIGRAPH"), ("virtuoso", "SPARQLMUX_VIRTUOSO")]
        {
            let urls = std::env::var(variable)
                .unwrap_or_else(|_| panic!("{variable} is not set: run under .ci/stores"));
            for (number, url) in urls.split(' ').enumerate() {
                all.push(Store {
                    name: format!("{kind}{number}"),
                    url: url.into(),
                    is_virtuoso: kind == "virtuoso",
                });
            }
        }
        for store in &all {
            store.clear().await;
        }
        Self { all, _turn: turn }
    }

    /// A server for CK25 embedded, and the [`Store::readers`] of each store, with CK25 in a named
    /// graph.
    pub async fn with_ck25(&self, settings: &str) -> Vec<Server> {
        let (path, settings) =
            (super::corpus("ck25/prod-inst.ttl"), format!("timeout_s = 240\n{settings}"));
        let mut servers = vec![
            Server::start(&format!(
                "[datasets.d]\nkind = 'embedded'\nfiles = [{path:?}]\n{settings}"
            ))
            .await,
        ];
        for store in &self.all {
            store.load(Some("urn:ck25"), &std::fs::read_to_string(&path).unwrap()).await;
            servers.extend(store.readers(&settings).await);
        }
        servers
    }

    /// Each store with each of its [`Store::readers`].
    pub async fn readers(&self, settings: &str) -> Vec<(&Store, Server)> {
        let mut readers = Vec::new();
        for store in &self.all {
            readers.extend(store.readers(settings).await.into_iter().map(|server| (store, server)));
        }
        readers
    }

    /// sparqlmux with each store as a dataset. `settings` continue each table.
    pub async fn server(&self, settings: &str) -> Server {
        Server::start(&self.all.iter().map(|store| store.table(settings)).collect::<String>()).await
    }
}

impl Store {
    pub fn table(&self, settings: &str) -> String {
        let kind = match self.is_virtuoso {
            true => {
                "kind = 'virtuoso'\nauth = { type = 'digest', username = 'writer', password_env = \
                 'STORE_SECRET' }"
            }
            false => "kind = 'oxigraph'",
        };
        format!("[datasets.{}]\nurl = '{}'\n{kind}\n{settings}\n", self.name, self.url)
    }

    /// A server that reads the store and, for Virtuoso, a second one that is given its URL and no
    /// `kind`.
    pub async fn readers(&self, settings: &str) -> Vec<Server> {
        let mut servers = vec![Server::start(&self.table(settings)).await];
        if self.is_virtuoso {
            let by_url =
                format!("[datasets.{}]\nurl = '{}/sparql'\n{settings}\n", self.name, self.url);
            servers.push(Server::start(&by_url).await);
        }
        servers
    }

    /// The store's own answer in JSON, or the status of its refusal.
    pub async fn ask_directly(&self, query: &str) -> Result<Value, u16> {
        let request = client().post(format!(
            "{}/{}",
            self.url,
            if self.is_virtuoso { "sparql" } else { "query" }
        ));
        let response = request
            .header("Accept", super::script::RESULTS_JSON)
            .form(&[("query", query)])
            .send()
            .await
            .unwrap();
        if !response.status().is_success() {
            return Err(response.status().as_u16());
        }
        Ok(serde_json::from_slice(&response.bytes().await.unwrap()).unwrap())
    }

    /// Adds Turtle to a graph or, where the store has one, to its default graph.
    pub async fn load(&self, graph: Option<&str>, turtle: &str) {
        let graph = graph.or(self.is_virtuoso.then_some("urn:test:default"));
        self.graph_request(Method::POST, graph, turtle).await;
    }

    /// Makes this Turtle all that a graph holds.
    pub async fn replace(&self, graph: &str, turtle: &str) {
        self.graph_request(Method::PUT, Some(graph), turtle).await;
    }

    /// Adds the demo's catalogue, in OpenMetadata's graphs.
    pub async fn load_demo(&self) {
        for (file, graph) in
            [("catalog", "knowledge"), ("ontology", "ontology"), ("shapes", "shapes")]
        {
            let turtle =
                std::fs::read_to_string(format!("{}/demo/{file}.ttl", env!("CARGO_MANIFEST_DIR")))
                    .unwrap();
            self.load(Some(&format!("https://open-metadata.org/graph/{graph}")), &turtle).await;
        }
    }

    /// Makes this TriG all that an Oxigraph holds.
    pub async fn replace_all(&self, trig: &str) {
        let request =
            client().put(format!("{}/store", self.url)).header("Content-Type", "application/trig");
        self.clear().await;
        request.body(trig.to_owned()).send().await.unwrap().error_for_status().unwrap();
    }

    /// All the statements that tests made, as the store itself gives them.
    pub async fn statements(&self) -> oxrdf::Dataset {
        let graphs: String = self.graphs().await.iter().map(|iri| format!("<{iri}> ")).collect();
        let mut pattern = format!("VALUES ?g {{ {graphs} <urn:none> }} GRAPH ?g {{ ?s ?p ?o }}");
        if !self.is_virtuoso {
            pattern = format!("{{ ?s ?p ?o }} UNION {{ {pattern} }}");
        }
        let answer = self.ask_directly(&format!("SELECT * {{ {pattern} }}")).await.unwrap();
        super::rdf::quads_of_results(&answer)
    }

    /// The graphs that tests made.
    pub async fn graphs(&self) -> Vec<String> {
        let answer = self
            .ask_directly("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } } ORDER BY ?g")
            .await
            .unwrap();
        let names = answer["results"]["bindings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| super::text(&row["g"], "value").to_owned());
        let system =
            ["openlinksw.com", "w3.org", "localuriqaserver", "urn:core:", "urn:activitystreams"];
        names.filter(|name| !system.iter().any(|part| name.contains(part))).collect()
    }

    pub async fn clear(&self) {
        if self.is_virtuoso {
            for graph in self.graphs().await {
                self.graph_request(Method::DELETE, Some(&graph), "").await;
            }
        } else {
            client()
                .post(format!("{}/update", self.url))
                .form(&[("update", "DROP ALL")])
                .send()
                .await
                .unwrap()
                .error_for_status()
                .unwrap();
        }
    }

    async fn graph_request(&self, method: Method, graph: Option<&str>, turtle: &str) {
        let path = if self.is_virtuoso { "/sparql-graph-crud-auth" } else { "/store" };
        let target = graph.map_or("default".into(), |graph| {
            url::form_urlencoded::Serializer::new(String::new())
                .append_pair("graph", graph)
                .finish()
        });
        let (path, url) = (format!("{path}?{target}"), format!("{}{path}?{target}", self.url));
        let mut request = client()
            .request(method.clone(), &url)
            .header("Content-Type", "text/turtle")
            .body(turtle.to_owned());
        if self.is_virtuoso {
            let refusal = client().get(&url).send().await.unwrap();
            let mut challenge =
                digest_auth::parse(refusal.headers()["www-authenticate"].to_str().unwrap())
                    .unwrap();
            let context = digest_auth::AuthContext::new_with_method(
                "writer",
                "writer-secret",
                path,
                None::<&[u8]>,
                method.as_str().into(),
            );
            request = request
                .header("Authorization", challenge.respond(&context).unwrap().to_header_string());
        }
        let response = request.send().await.unwrap();
        assert!(response.status().is_success(), "{}: {:?}", self.name, response.text().await);
    }
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}
