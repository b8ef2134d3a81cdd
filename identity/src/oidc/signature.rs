//! Has `jsonwebtoken` verify with `ring`, which TLS uses too. Its own backends would each add a second library.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{self as ring_signature, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};

/// This server signs no token and reads no private key, so only verifying is provided.
static RING: CryptoProvider = CryptoProvider {
    verifier_factory: |&algorithm, key| Ok(Box::new(PublicKey { algorithm, key: key.clone() })),
    signer_factory: |_, _| Err(ErrorKind::UnsupportedAlgorithm.into()),
    key_utils: KeyUtils::new_unimplemented(),
};

pub(super) fn install() {
    // It fails only if a provider is installed already.
    RING.install_default().ok();
}

struct PublicKey {
    algorithm: Algorithm,
    key: DecodingKey,
}

impl JwtVerifier for PublicKey {
    fn algorithm(&self) -> Algorithm {
        self.algorithm
    }
}

impl Verifier<Vec<u8>> for PublicKey {
    /// HMAC is in neither list, so no shared secret verifies anything.
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), Error> {
        let verified = match self.key.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let scheme = match self.algorithm {
                    Algorithm::RS256 => &ring_signature::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::RS384 => &ring_signature::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::RS512 => &ring_signature::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::PS256 => &ring_signature::RSA_PSS_2048_8192_SHA256,
                    Algorithm::PS384 => &ring_signature::RSA_PSS_2048_8192_SHA384,
                    Algorithm::PS512 => &ring_signature::RSA_PSS_2048_8192_SHA512,
                    _ => return Err(Error::new()),
                };
                RsaPublicKeyComponents { n: unpadded(n), e: unpadded(e) }.verify(scheme, message, signature)
            }
            DecodingKeyKind::SecretOrDer(point) => {
                let scheme: &'static dyn VerificationAlgorithm = match self.algorithm {
                    Algorithm::ES256 => &ring_signature::ECDSA_P256_SHA256_FIXED,
                    Algorithm::ES384 => &ring_signature::ECDSA_P384_SHA384_FIXED,
                    Algorithm::EdDSA => &ring_signature::ED25519,
                    _ => return Err(Error::new()),
                };
                UnparsedPublicKey::new(scheme, point).verify(message, signature)
            }
        };
        verified.map_err(|_| Error::new())
    }
}

/// Some providers publish a modulus with a zero byte in front (RFC 7518, section 6.3.1.1), and `ring` refuses that.
fn unpadded(number: &[u8]) -> &[u8] {
    &number[number.iter().take_while(|&&byte| byte == 0).count()..]
}

#[cfg(test)]
mod tests {
    use jsonwebtoken::jwk::Jwk;
    use jsonwebtoken::{Validation, decode, decode_header};
    use serde_json::Value;

    use super::*;

    /// A public key, and tokens that PyJWT signed with its private half.
    #[derive(serde::Deserialize)]
    struct Case {
        name: String,
        passes: bool,
        key: Jwk,
        tokens: Vec<String>,
    }

    fn passes(token: &str, key: &Jwk) -> bool {
        let validation = Validation::new(decode_header(token).unwrap().alg);
        decode::<Value>(token, &DecodingKey::from_jwk(key).unwrap(), &validation).is_ok()
    }

    #[test]
    fn a_token_passes_only_unaltered_and_with_its_own_sound_key() {
        install();
        let cases: Vec<Case> = serde_json::from_str(include_str!("signed_tokens.json")).unwrap();
        for case in &cases {
            for token in &case.tokens {
                assert_eq!(passes(token, &case.key), case.passes, "{}: {token}", case.name);
                for other in cases.iter().filter(|other| other.name != case.name) {
                    assert!(!passes(token, &other.key), "{} with the key of {}", case.name, other.name);
                }
                // The claims `{"exp":9999999998}`.
                let parts: Vec<&str> = token.split('.').collect();
                assert!(!passes(&[parts[0], "eyJleHAiOjk5OTk5OTk5OTh9", parts[2]].join("."), &case.key));
            }
        }
    }
}
