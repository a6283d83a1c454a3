//! The table `[http.tls]`: the certificate that the server shows, and its private key.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::Deserialize;

use super::paths::anchor;
use super::text_file::read_decoded;

/// The table as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TlsKeys {
    cert: PathBuf,
    key: PathBuf,
}

/// A certificate and a key that have been read, and belong together.
#[derive(Debug)]
pub struct Tls {
    pub server: Arc<ServerConfig>,
    pub(super) certificate_path: PathBuf,
    pub(super) key_path: PathBuf,
}

/// One of the two files, with the setting that names it.
struct PemFile {
    setting: &'static str,
    path: PathBuf,
    bytes: Vec<u8>,
}

impl TlsKeys {
    /// Reads both files. No error quotes what they hold.
    pub(super) fn settle(self, folder: &Path) -> Result<Tls, String> {
        let certificate = PemFile::read("http.tls.cert", anchor(folder, &self.cert))?;
        let key = PemFile::read("http.tls.key", anchor(folder, &self.key))?;
        #[allow(deprecated, reason = "it is the provider that reqwest is built with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut server = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| format!("`http.tls`: {cause}"))?
            .with_no_client_auth()
            .with_single_cert(certificate.chain()?, key.private_key()?)
            .map_err(|cause| explain(&cause, &certificate, &key))?;
        server.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Tls { server: Arc::new(server), certificate_path: certificate.path, key_path: key.path })
    }
}

impl PemFile {
    fn read(setting: &'static str, path: PathBuf) -> Result<Self, String> {
        if path.to_string_lossy().contains("-----BEGIN") {
            return Err(format!("`{setting}` takes the path of a PEM file, and not its text"));
        }
        match read_decoded(&path) {
            Ok(bytes) => Ok(Self { setting, path, bytes }),
            Err(cause) => Err(format!("`{setting}`: cannot read `{}`: {cause}", path.display())),
        }
    }

    fn chain(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.bytes).collect();
        match chain {
            Ok(chain) if !chain.is_empty() => Ok(chain),
            Ok(_) if self.contains("PRIVATE KEY-----") => {
                Err(self.fault("holds a private key and no certificate. Swap `cert` and `key`"))
            }
            Ok(_) => Err(self.fault(
                "holds no certificate in PEM. Convert one in DER with `openssl x509 -inform der`",
            )),
            Err(_) => Err(self.damaged()),
        }
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, String> {
        // PKCS#8 says so in its label, and the older formats in a header.
        if self.contains("ENCRYPTED PRIVATE KEY-----") || self.contains("Proc-Type: 4,ENCRYPTED") {
            return Err(self.fault("is encrypted. Take its passphrase off with `openssl pkey`"));
        }
        match PrivateKeyDer::from_pem_slice(&self.bytes) {
            Ok(key) => Ok(key),
            Err(pem::Error::NoItemsFound) if self.contains("CERTIFICATE-----") => {
                Err(self.fault("holds a certificate and no private key. Name the key's file"))
            }
            Err(pem::Error::NoItemsFound) => Err(self.fault(
                "holds no private key in PEM. Convert one in DER with `openssl pkey -inform der`",
            )),
            Err(_) => Err(self.damaged()),
        }
    }

    fn contains(&self, text: &str) -> bool {
        memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    /// The parser's own error is left out, since it may quote a line of a key.
    fn damaged(&self) -> String {
        self.fault("is damaged or cut short. Copy the PEM file again")
    }

    fn fault(&self, predicate: &str) -> String {
        format!("`{}`: `{}` {predicate}", self.setting, self.path.display())
    }
}

fn explain(cause: &rustls::Error, certificate: &PemFile, key: &PemFile) -> String {
    match cause {
        rustls::Error::InconsistentKeys(_) => key.fault(&format!(
            "is not the key of the first certificate in `{}`. Name the matching key, and put the \
             server's own certificate before those of its issuers",
            certificate.path.display()
        )),
        rustls::Error::InvalidCertificate(reason) => certificate.fault(&format!(
            "starts with a certificate that cannot be used ({reason}). Have one of X.509 version 3 \
             issued"
        )),
        _ => key.fault(
            "holds a key that cannot be used. Make one for RSA with 2048 to 4096 bits, for ECDSA \
             on P-256 or P-384, or for Ed25519",
        ),
    }
}
