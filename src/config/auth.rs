//! How sparqlmux logs in to a store.

use std::fmt;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::text_file::read_decoded;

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
    /// The value of an environment variable. `None` if it is unset or blank.
    fn from_environment(variable: &str) -> Option<Self> {
        std::env::var(variable).ok().filter(|secret| !secret.trim().is_empty()).map(Self)
    }

    /// The value of the environment variable that the setting `key` names. Fails if it is unset or
    /// blank.
    pub(super) fn read(key: &str, variable: &str) -> Result<Self, String> {
        if let Some(secret) = Self::from_environment(variable) {
            return Ok(secret);
        }
        // What does not look like a variable's name is left out, since it may be the secret itself.
        if variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
            Err(format!("`{key}` names the environment variable {variable}, which is not set"))
        } else {
            Err(format!("`{key}` must name an environment variable that is set"))
        }
    }

    /// The bearer token in the file that the setting `key` names. No error quotes the path, since
    /// the token itself may have been put in its place.
    pub(super) fn read_token_file(key: &str, path: &Path) -> Result<Self, String> {
        let bytes = read_decoded(path).map_err(|cause| {
            format!(
                "`{key}` names a file that cannot be read: {cause}. A relative path starts at the \
                 configuration's folder"
            )
        })?;
        let token = Self(String::from_utf8_lossy(&bytes).into_owned()).trimmed();
        if token.0.is_empty() {
            return Err(format!("`{key}` names an empty file. Put the token in it"));
        }
        // No header could carry anything else.
        if !token.0.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(format!("`{key}` must name a file with just the token: one line of ASCII"));
        }
        Ok(token)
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
    /// Reads the secrets. Fails if a key or a variable that the scheme needs is missing.
    pub fn credentials(&self) -> Result<Credentials, String> {
        Ok(match self.r#type {
            Scheme::Basic => {
                Credentials::Basic { username: self.username()?, password: self.password()? }
            }
            Scheme::Digest => {
                Credentials::Digest { username: self.username()?, password: self.password()? }
            }
            Scheme::Bearer => Credentials::Bearer { token: self.token()? },
            Scheme::Sigv4 => Credentials::Sigv4(self.aws_keys()?),
        })
    }

    fn username(&self) -> Result<String, &'static str> {
        self.username.clone().ok_or("`auth` needs a `username`")
    }

    fn password(&self) -> Result<Secret, String> {
        match &self.password_env {
            Some(variable) => Secret::read("auth.password_env", variable),
            None => Ok(self.password.clone()),
        }
    }

    fn token(&self) -> Result<Secret, String> {
        let variable = self.token_env.as_ref().ok_or("bearer `auth` needs a `token_env`")?;
        Ok(Secret::read("auth.token_env", variable)?.trimmed())
    }

    fn aws_keys(&self) -> Result<AwsKeys, String> {
        let required = |variable| {
            Secret::from_environment(variable)
                .ok_or_else(|| format!("sigv4 `auth` needs the environment variable {variable}"))
        };
        Ok(AwsKeys {
            region: self.region.clone().ok_or("sigv4 `auth` needs a `region`")?,
            key_id: required("AWS_ACCESS_KEY_ID")?,
            secret: required("AWS_SECRET_ACCESS_KEY")?,
            session_token: Secret::from_environment("AWS_SESSION_TOKEN"),
        })
    }

    /// Moves `user:password@` out of a URL, which is shown to callers. `None` if it has neither.
    pub(super) fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let username = decode(url.username());
        let password = decode(url.password().unwrap_or_default());
        url.set_password(None).ok()?;
        url.set_username("").ok()?;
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
