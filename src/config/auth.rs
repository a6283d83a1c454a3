//! How sparqlmux logs in to a store.

use std::fmt;

use serde::Deserialize;
use url::Url;

/// The `auth` table. It names environment variables, so that the file holds no secret.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    r#type: Scheme,
    username: Option<String>,
    password_env: Option<String>,
    token_env: Option<String>,
    region: Option<String>,
    /// A password that came inside a URL.
    #[serde(skip)]
    password: Secret,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    Basic,
    Digest,
    Bearer,
    Sigv4,
}

/// An [`Auth`] with its secret read.
#[derive(Debug, Clone)]
pub enum Credentials {
    Basic { username: String, password: Secret },
    Digest { username: String, password: Secret },
    Bearer { token: Secret },
    Sigv4(AwsKeys),
}

#[derive(Debug, Clone)]
pub struct AwsKeys {
    pub region: String,
    pub key_id: Secret,
    pub secret: Secret,
    pub session_token: Option<Secret>,
}

/// Text that no formatter prints.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// The value of the environment variable that the setting `key` names.
    pub(super) fn read(key: &str, variable: &str) -> Result<Self, String> {
        std::env::var(variable)
            .ok()
            .filter(|secret| !secret.trim().is_empty())
            .map(Self)
            .ok_or_else(|| {
                // The variable's name is left out in case the secret itself was written there.
                if variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
                    format!("`{key}` names the environment variable {variable}, which is not set")
                } else {
                    format!("`{key}` must name an environment variable that is set")
                }
            })
    }

    pub(super) fn trimmed(self) -> Self {
        Self(self.0.trim().to_owned())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

impl Auth {
    pub fn credentials(&self) -> Result<Credentials, String> {
        let username = || self.username.clone().ok_or("`auth` needs a `username`");
        let password = || {
            self.password_env
                .as_ref()
                .map_or(Ok(self.password.clone()), |name| Secret::read("auth.password_env", name))
        };
        Ok(match self.r#type {
            Scheme::Basic => Credentials::Basic { username: username()?, password: password()? },
            Scheme::Digest => Credentials::Digest { username: username()?, password: password()? },
            Scheme::Bearer => {
                let variable =
                    self.token_env.as_ref().ok_or("bearer `auth` needs a `token_env`")?;
                Credentials::Bearer { token: Secret::read("auth.token_env", variable)?.trimmed() }
            }
            Scheme::Sigv4 => {
                let read = |variable| {
                    Secret::read("auth", variable).map_err(|_| {
                        format!("sigv4 `auth` needs the environment variable {variable}")
                    })
                };
                let region = self.region.clone().ok_or("sigv4 `auth` needs a `region`")?;
                Credentials::Sigv4(AwsKeys {
                    region,
                    key_id: read("AWS_ACCESS_KEY_ID")?,
                    secret: read("AWS_SECRET_ACCESS_KEY")?,
                    session_token: read("AWS_SESSION_TOKEN").ok(),
                })
            }
        })
    }

    /// Moves `user:password@` out of a URL, which is shown to callers.
    pub(super) fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decode = |text: &str| {
            percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
        };
        let (username, password) =
            (decode(url.username()), decode(url.password().unwrap_or_default()));
        url.set_password(None).and(url.set_username("")).ok()?;
        Some(Self {
            r#type: Scheme::Basic,
            username: Some(username),
            password_env: None,
            token_env: None,
            region: None,
            password: Secret(password),
        })
    }
}
