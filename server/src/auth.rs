//! The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677).
//!
//! ```text
//! client  n,,n=,r=CLIENT_NONCE
//! server  r=CLIENT_NONCE+SERVER_NONCE,s=SALT,i=ITERATIONS
//! client  c=biws,r=BOTH_NONCES,p=PROOF       PROOF = ClientKey xor HMAC(StoredKey, all said so far)
//! server  v=HMAC(ServerKey, all said so far)
//! ```
//!
//! The server keeps only `StoredKey = SHA-256(ClientKey)` and `ServerKey`. A role that does not exist
//! gets a made-up verifier with a steady salt, so that it looks like a wrong password.
//!
//! Over TLS, SCRAM-SHA-256-PLUS starts with `p=tls-server-end-point,,`, and `c=` then also carries a hash
//! of the certificate that the client saw. The proof covers it, so it is of no use to someone in between.
//! A client that could bind, and was not offered it, starts with `y,,`. If the server did offer it,
//! someone has removed the offer.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use cohort_sql::Credentials;
use cohort_wire::{Error, Result, error};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MECHANISM: &str = "SCRAM-SHA-256";
const MECHANISM_PLUS: &str = "SCRAM-SHA-256-PLUS";

/// The mechanisms on offer, given the connection's channel binding data.
pub fn mechanisms(end_point: Option<&[u8]>) -> &'static str {
    if end_point.is_some() { "SCRAM-SHA-256-PLUS\0SCRAM-SHA-256" } else { MECHANISM }
}

/// What [`verifier`] uses.
const ITERATIONS: u32 = 4096;
const SALT_BYTES: usize = 16;

const NONCE_BYTES: usize = 18;

type Key = [u8; 32];

/// What the catalog stores for a password: `SCRAM-SHA-256$iterations:salt$StoredKey:ServerKey`.
/// The password is normalized with SASLprep first, as clients do.
pub fn verifier(password: &str) -> String {
    postgres_protocol::password::scram_sha_256(password.as_bytes())
}

pub fn random_bytes(count: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes)
        .map_err(|error| error!(INTERNAL_ERROR, "could not get random bytes: {error}"))?;
    Ok(bytes)
}

fn hmac(key: &[u8], text: &str) -> Key {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().into()
}

fn decode_key(base64: &str) -> Option<Key> {
    BASE64.decode(base64).ok()?.try_into().ok()
}

fn malformed(detail: &str) -> Error {
    error!(PROTOCOL_VIOLATION, "malformed SCRAM message").with_detail(detail)
}

fn text(message: &[u8]) -> Result<&str> {
    str::from_utf8(message).map_err(|_| malformed("The message is not UTF-8."))
}

struct Verifier {
    iterations: u32,
    /// In base64.
    salt: String,
    stored_key: Key,
    server_key: Key,
}

impl Verifier {
    fn parse(stored: &str) -> Option<Self> {
        let (parameters, keys) = stored.strip_prefix("SCRAM-SHA-256$")?.split_once('$')?;
        let ((iterations, salt), (stored_key, server_key)) =
            (parameters.split_once(':')?, keys.split_once(':')?);
        Some(Self {
            iterations: iterations.parse().ok()?,
            salt: salt.into(),
            stored_key: decode_key(stored_key)?,
            server_key: decode_key(server_key)?,
        })
    }

    /// No proof passes it, since that would take a key whose hash is all zeros.
    fn decoy(secret: &str, user: &str) -> Self {
        let salt = BASE64.encode(&hmac(secret.as_bytes(), user)[..SALT_BYTES]);
        Self { iterations: ITERATIONS, salt, stored_key: Key::default(), server_key: Key::default() }
    }
}

/// An exchange that awaits the client's proof.
pub struct Exchange {
    verifier: Verifier,
    /// How the client's second message must begin: with these two.
    binding: String,
    nonces: String,
    client_first: String,
    pub challenge: String,
}

/// What the client must echo in `c=`, given the flag at the start of its first message.
fn binding(mechanism: &str, flag: &str, end_point: Option<&[u8]>) -> Result<Vec<u8>> {
    let data = match (mechanism, flag, end_point) {
        (MECHANISM_PLUS, "p=tls-server-end-point", Some(end_point)) => end_point,
        (MECHANISM, "n", _) | (MECHANISM, "y", None) => &[],
        (MECHANISM, "y", Some(_)) => {
            return Err(error!(
                INVALID_AUTHORIZATION_SPECIFICATION,
                "SCRAM channel binding negotiation error"
            )
            .with_detail("The client believes that the server lacks channel binding, which it offered."));
        }
        (MECHANISM, ..) | (MECHANISM_PLUS, _, Some(_)) => {
            return Err(malformed("The channel binding does not suit the mechanism."));
        }
        _ => {
            return Err(error!(
                PROTOCOL_VIOLATION,
                "client selected an invalid SASL authentication mechanism"
            ));
        }
    };
    Ok([flag.as_bytes(), b",,", data].concat())
}

impl Exchange {
    pub fn start(
        user: &str,
        credentials: &Credentials,
        end_point: Option<&[u8]>,
        (mechanism, message): (&str, &[u8]),
    ) -> Result<Self> {
        // The decoy is made for every role, so that the time taken does not tell which ones exist.
        let (Credentials::Verifier(stored) | Credentials::Missing { secret: stored }) = credentials;
        let decoy = std::hint::black_box(Verifier::decoy(stored, user));
        let parsed = Verifier::parse(stored).filter(|_| matches!(credentials, Credentials::Verifier(_)));
        let verifier = parsed.unwrap_or(decoy);
        let (flag, rest) = text(message)?.split_once(',').unwrap_or_default();
        let binding = binding(mechanism, flag, end_point)?;
        let client_first =
            rest.strip_prefix(',').ok_or_else(|| malformed("An authorization identity is not on offer."))?;
        // The name here is ignored, since the start-up packet has given one.
        let mut attributes = client_first.split(',');
        let nonce = (attributes.next().filter(|name| name.starts_with("n=")))
            .and_then(|_| attributes.next()?.strip_prefix("r="))
            .filter(|nonce| nonce.bytes().all(|byte| byte.is_ascii_graphic()))
            .ok_or_else(|| malformed("Expected a user name and a printable nonce."))?;
        let nonces = format!("{nonce}{}", BASE64.encode(random_bytes(NONCE_BYTES)?));
        Ok(Self {
            binding: format!("c={},", BASE64.encode(binding)),
            nonces: format!("r={nonces}"),
            client_first: client_first.into(),
            challenge: format!("r={nonces},s={},i={}", verifier.salt, verifier.iterations),
            verifier,
        })
    }

    /// Checks the client's proof, and gives the server's own.
    pub fn finish(self, user: &str, message: &[u8]) -> Result<String> {
        let (client_final, proof) = (text(message)?.rsplit_once(",p="))
            .and_then(|(rest, proof)| Some((rest, decode_key(proof)?)))
            .ok_or_else(|| malformed("Malformed proof in client-final-message."))?;
        let extensions = (client_final.strip_prefix(&self.binding))
            .ok_or_else(|| error!(INVALID_AUTHORIZATION_SPECIFICATION, "SCRAM channel binding check failed"))?
            .strip_prefix(&self.nonces);
        if !extensions.is_some_and(|rest| rest.is_empty() || rest.starts_with(',')) {
            return Err(malformed("The nonce does not match."));
        }
        let transcript = format!("{},{},{client_final}", self.client_first, self.challenge);
        let signature = hmac(&self.verifier.stored_key, &transcript);
        let client_key: Key = std::array::from_fn(|index| proof[index] ^ signature[index]);
        if !bool::from(Sha256::digest(client_key)[..].ct_eq(&self.verifier.stored_key)) {
            return Err(error!(INVALID_PASSWORD, "password authentication failed for user \"{user}\""));
        }
        Ok(format!("v={}", BASE64.encode(hmac(&self.verifier.server_key, &transcript))))
    }
}

#[cfg(test)]
mod tests {
    use postgres_protocol::authentication::sasl::{ChannelBinding, ScramSha256};

    use super::*;

    fn log_in(credentials: &Credentials, password: &str) -> Result<()> {
        let mut client = ScramSha256::new(password.as_bytes(), ChannelBinding::unsupported());
        let exchange = Exchange::start("ann", credentials, None, (MECHANISM, client.message()))?;
        client.update(exchange.challenge.as_bytes()).unwrap();
        let signature = exchange.finish("ann", client.message())?;
        client.finish(signature.as_bytes()).unwrap();
        Ok(())
    }

    #[test]
    fn passwords_are_compared_after_saslprep() {
        let credentials = Credentials::Verifier(verifier("I\u{ad}X"));
        assert_eq!(log_in(&credentials, "\u{2168}"), Ok(()));
        assert_eq!(log_in(&credentials, "XI").unwrap_err().code.0, "28P01");
    }

    #[test]
    fn an_unknown_role_looks_like_a_wrong_password() {
        let (known, unknown) =
            (Credentials::Verifier(verifier("x")), Credentials::Missing { secret: "s".into() });
        assert_eq!(log_in(&unknown, "y"), log_in(&known, "y"));
        let parameters = |user, credentials| {
            let exchange = Exchange::start(user, credentials, None, (MECHANISM, b"n,,n=,r=abc")).unwrap();
            exchange.challenge.split_once(",s=").unwrap().1.to_owned()
        };
        assert_eq!(parameters("ann", &unknown), parameters("ann", &unknown));
        assert_ne!(parameters("ann", &unknown), parameters("bob", &unknown));
        assert_eq!(parameters("ann", &unknown)[22..], parameters("ann", &known)[22..]);
    }

    #[test]
    fn a_login_is_bound_to_the_certificate_and_cannot_be_downgraded() {
        let credentials = Credentials::Verifier(verifier("x"));
        let log_in = |mechanism, binding, end_point| {
            let mut client = ScramSha256::new(b"x", binding);
            let exchange = Exchange::start("ann", &credentials, end_point, (mechanism, client.message()))?;
            client.update(exchange.challenge.as_bytes()).unwrap();
            exchange.finish("ann", client.message())
        };
        let (seen, ours) =
            (|hash: &[u8]| ChannelBinding::tls_server_end_point(hash.into()), Some(&b"ours"[..]));
        for (mechanism, binding, end_point, expected) in [
            (MECHANISM_PLUS, seen(b"ours"), ours, None),
            (MECHANISM, ChannelBinding::unsupported(), ours, None),
            (MECHANISM, ChannelBinding::unrequested(), None, None),
            (MECHANISM, ChannelBinding::unrequested(), ours, Some("28000")),
            (MECHANISM_PLUS, seen(b"theirs"), ours, Some("28000")),
            (MECHANISM_PLUS, ChannelBinding::unsupported(), ours, Some("08P01")),
            (MECHANISM_PLUS, seen(b""), None, Some("08P01")),
            (MECHANISM, seen(b"ours"), ours, Some("08P01")),
        ] {
            assert_eq!(log_in(mechanism, binding, end_point).err().map(|error| error.code.0), expected);
        }
    }

    #[test]
    fn a_proof_for_another_nonce_is_refused() {
        let credentials = Credentials::Verifier(verifier("x"));
        let mut client = ScramSha256::new(b"x", ChannelBinding::unsupported());
        let [first, second] = [(); 2]
            .map(|()| Exchange::start("ann", &credentials, None, (MECHANISM, client.message())).unwrap());
        client.update(first.challenge.as_bytes()).unwrap();
        assert_eq!(second.finish("ann", client.message()).unwrap_err().code.0, "08P01");
    }
}
