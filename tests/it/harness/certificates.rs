//! A private certificate authority.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// A root, which signs through an intermediate.
pub struct Authority {
    root: CertifiedIssuer<'static, KeyPair>,
    intermediate: CertifiedIssuer<'static, KeyPair>,
}

/// A server's files, in PEM.
pub struct Identity {
    pub chain: String,
    pub key: String,
}

impl Authority {
    pub fn new() -> Self {
        let root = CertifiedIssuer::self_signed(issuer("root"), new_key()).unwrap();
        let intermediate =
            CertifiedIssuer::signed_by(issuer("intermediate"), new_key(), &root).unwrap();
        Self { root, intermediate }
    }

    pub fn root_pem(&self) -> String {
        self.root.pem()
    }

    /// An identity for 127.0.0.1.
    pub fn issue(&self) -> Identity {
        let key = new_key();
        let names = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let certificate = names.signed_by(&key, &self.intermediate).unwrap();
        Identity { chain: certificate.pem() + &self.intermediate.pem(), key: key.serialize_pem() }
    }
}

impl Identity {
    pub fn files(&self) -> [(&'static str, String); 2] {
        [("cert.pem", self.chain.clone()), ("key.pem", self.key.clone())]
    }

    pub fn write_to(&self, folder: impl AsRef<std::path::Path>) {
        for (name, content) in self.files() {
            std::fs::write(folder.as_ref().join(name), content).unwrap();
        }
    }
}

fn issuer(name: &str) -> CertificateParams {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters
}

fn new_key() -> KeyPair {
    KeyPair::generate().unwrap()
}
