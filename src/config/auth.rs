//! How sparqlmux logs in to a store.

use std::fmt;

use serde::Deserialize;
use url::Url;

/// The `auth` table. It names environment variables, so that the file holds no secret.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    r#type: Scheme,
    username: Option<String>,
    password_env: Option<String>,
    token_env: Option<String>,
    /// A password that came inside a URL.
    #[serde(skip)]
    password: Secret,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    Basic,
    Digest,
    Bearer,
}

/// An [`Auth`] with its secret read.
#[derive(Debug, Clone)]
pub enum Credentials {
    Basic { username: String, password: Secret },
    Digest { username: String, password: Secret },
    Bearer { token: Secret },
}

/// Text that no formatter prints.
#[derive(Clone, Default)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

impl Auth {
    pub fn credentials(&self) -> Result<Credentials, String> {
        let read = |key: &str, variable: &str| match std::env::var(variable) {
            Ok(secret) if !secret.is_empty() => Ok(Secret(secret)),
            // The variable's name is left out in case the secret itself was written there.
            _ => Err(if variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
                format!("`auth.{key}` names the environment variable {variable}, which is not set")
            } else {
                format!("`auth.{key}` must name an environment variable that is set")
            }),
        };
        let username = || self.username.clone().ok_or("`auth` needs a `username`");
        let password =
            || self.password_env.as_ref().map_or(Ok(self.password.clone()), |name| read("password_env", name));
        Ok(match self.r#type {
            Scheme::Basic => Credentials::Basic { username: username()?, password: password()? },
            Scheme::Digest => Credentials::Digest { username: username()?, password: password()? },
            Scheme::Bearer => {
                let variable = self.token_env.as_ref().ok_or("bearer `auth` needs a `token_env`")?;
                Credentials::Bearer { token: Secret(read("token_env", variable)?.0.trim().to_owned()) }
            }
        })
    }

    /// Moves `user:password@` out of a URL, which is shown to callers.
    pub(super) fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (username, password) = (decode(url.username()), decode(url.password().unwrap_or_default()));
        url.set_password(None).and(url.set_username("")).ok()?;
        Some(Self {
            r#type: Scheme::Basic,
            username: Some(username),
            password_env: None,
            token_env: None,
            password: Secret(password),
        })
    }
}
