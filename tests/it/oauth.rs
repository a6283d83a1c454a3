//! sparqlmux as an OAuth resource server.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use parking_lot::Mutex;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};

use crate::harness::eventually;
use crate::harness::http::Site;
use crate::harness::script::{Reply, Script};

pub struct Key(&'static str, EcdsaKeyPair);

impl Key {
    pub fn new(id: &'static str) -> Self {
        let secret = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).unwrap();
        Self(id, EcdsaKeyPair::from_pkcs8(&ES256, secret.as_ref(), &SystemRandom::new()).unwrap())
    }

    pub fn set(&self) -> Value {
        let (x, y) = self.1.public_key().as_ref()[1..].split_at(32);
        json!({ "keys": [{ "kty": "novel" }, { "kty": "EC", "crv": "P-256", "kid": self.0, "x": BASE64.encode(x), "y": BASE64.encode(y) }] })
    }

    /// A token with good claims, but for `changes`.
    pub fn sign(&self, changes: Value) -> String {
        let message = unsigned("ES256", self.0, changes);
        format!(
            "{message}.{}",
            BASE64.encode(self.1.sign(&SystemRandom::new(), message.as_bytes()).unwrap())
        )
    }
}

fn unsigned(algorithm: &str, key: &str, changes: Value) -> String {
    let mut claims = json!({ "iss": "https://issuer.example", "aud": "https://mux.example/mcp", "sub": "user-1", "exp": 4_000_000_000_u64 });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    format!(
        "{}.{}",
        BASE64.encode(json!({ "alg": algorithm, "kid": key }).to_string()),
        BASE64.encode(claims.to_string())
    )
}

#[tokio::test]
async fn only_a_good_token_of_a_current_key_gets_in() {
    let (first, second) = (Key::new("1"), Key::new("2"));
    let published = Arc::new(Mutex::new(first.set()));
    let served = published.clone();
    let issuer =
        Script::start(move |_, _| Reply::new(200, "application/json", served.lock().clone())).await;
    let oauth = format!(
        "issuer = 'https://issuer.example', audience = 'https://mux.example/mcp', jwks_url = '{}'",
        issuer.url
    );
    let site = Site::start(
        &format!("http.oauth = {{ {oauth} }}\n[principals.user]\nsubject = 'user-1'"),
        &[],
    )
    .await;
    let send = async |token: &str| {
        site.post("tools/list", json!({})).bearer_auth(token).send().await.unwrap()
    };

    assert_eq!(send(&first.sign(json!({}))).await.status(), 200);
    assert_eq!(
        send(&first.sign(json!({ "aud": ["other", "https://mux.example/mcp"] }))).await.status(),
        200
    );
    assert_eq!(send(&first.sign(json!({ "sub": "user-2" }))).await.status(), 403);
    let as_secret = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, first.1.public_key().as_ref());
    let confused = unsigned("HS256", "1", json!({}));
    let faults = [
        json!({ "exp": 1_000 }),
        json!({ "exp": null }),
        json!({ "nbf": 3_900_000_000_u64 }),
        json!({ "aud": "other" }),
        json!({ "aud": null }),
        json!({ "iss": "https://other.example" }),
        json!({ "iss": null }),
        json!({ "nonce": "n-0S6", "auth_time": 1_000 }),
        json!({ "token_use": "id" }),
    ];
    let forged = [
        format!("{}.", unsigned("none", "1", json!({}))),
        format!("{confused}.{}", BASE64.encode(ring::hmac::sign(&as_secret, confused.as_bytes()))),
        Key::new("1").sign(json!({})),
        "nonsense".into(),
    ];
    for token in faults.map(|changes| first.sign(changes)).into_iter().chain(forged) {
        let response = send(&token).await;
        assert!(
            response.status() == 401
                && response.headers()["www-authenticate"]
                    .to_str()
                    .unwrap()
                    .contains("invalid_token"),
            "{token}"
        );
    }
    assert_eq!(issuer.requests().len(), 1);
    for reason in ["it has expired", "its audience is not", "ID token"] {
        eventually("the reason was logged", async || site.log().contains(reason)).await;
    }

    *published.lock() = second.set();
    assert_eq!(
        (
            send(&second.sign(json!({}))).await.status().as_u16(),
            send(&first.sign(json!({}))).await.status().as_u16()
        ),
        (200, 401)
    );

    let refusal = site.post("tools/list", json!({})).send().await.unwrap();
    let address = refusal.headers()["www-authenticate"]
        .to_str()
        .unwrap()
        .split("resource_metadata=")
        .nth(1)
        .unwrap()
        .trim_matches('"');
    let metadata: Value =
        site.client.get(address).send().await.unwrap().text().await.unwrap().parse().unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!("https://mux.example/mcp"), &json!(["https://issuer.example"]))
    );
}

#[tokio::test]
async fn discovery_names_the_public_url_and_any_claim_can_be_the_subject() {
    let key = Key::new("1");
    let issuer = Script::always(Reply::new(200, "application/json", key.set())).await;
    let config = format!(
        "[http.oauth]\nissuer = 'https://issuer.example'\naudience = 'api://graphs'\njwks_url = '{}'\n\
         resource = 'https://mux.example/kg/mcp'\nscopes = ['graphs.use']\nsubject_claim = 'oid'\n\
         [principals.user]\nsubject = 'object-9'",
        issuer.url
    );
    let site = Site::start(&config, &[]).await;
    let token = key.sign(json!({ "aud": "api://graphs", "oid": "object-9" }));
    assert_eq!(
        site.post("tools/list", json!({})).bearer_auth(token).send().await.unwrap().status(),
        200
    );
    let refusal = site.post("tools/list", json!({})).send().await.unwrap();
    let challenge = refusal.headers()["www-authenticate"].to_str().unwrap();
    assert!(
        challenge.contains("https://mux.example/") && challenge.contains("graphs.use"),
        "{challenge}"
    );
    for path in ["", "/kg/mcp"] {
        let response = site.get("", &format!("/.well-known/oauth-protected-resource{path}")).await;
        let metadata: Value = response.text().await.unwrap().parse().unwrap();
        assert_eq!(metadata["resource"], "https://mux.example/kg/mcp");
        assert_eq!(metadata["scopes_supported"], json!(["graphs.use"]));
    }
}
