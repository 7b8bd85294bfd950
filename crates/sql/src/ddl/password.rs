//! What is stored for a password: `SCRAM-SHA-256$iterations:salt$StoredKey:ServerKey`.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use cohort_wire::{Error, Result, error};

use crate::session::Session;

const KEY_BYTES: usize = 32;

/// A client may send the verifier in the place of the password, so that the server never sees that.
pub(super) fn verifier(session: &Session, given: Option<&str>) -> Result<Option<String>> {
    let is_md5 = |hash: &str| hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    match given {
        None => Ok(None),
        Some("") => {
            session.notice(error!(
                SUCCESSFUL_COMPLETION,
                "empty string is not a valid password, clearing password"
            ));
            Ok(None)
        }
        Some(text) if text.strip_prefix("md5").is_some_and(is_md5) => {
            Err(Error::unsupported("an MD5 password"))
        }
        Some(text) if is_verifier(text) => Ok(Some(text.into())),
        Some(text) => Ok(Some(postgres_protocol::password::scram_sha_256(text.as_bytes()))),
    }
}

fn is_verifier(text: &str) -> bool {
    let parts: Vec<_> = text.split(['$', ':']).collect();
    let ["SCRAM-SHA-256", iterations, salt, stored_key, server_key] = parts[..] else { return false };
    iterations.parse::<u32>().is_ok()
        && BASE64.decode(salt).is_ok()
        && [stored_key, server_key]
            .iter()
            .all(|key| BASE64.decode(key).is_ok_and(|key| key.len() == KEY_BYTES))
}

pub fn random_secret() -> Result<String> {
    let mut bytes = [0; KEY_BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| error!(INTERNAL_ERROR, "could not get random bytes: {error}"))?;
    Ok(BASE64.encode(bytes))
}
