//! Getting a data folder's key by way of `cluster_key_command`, and changing the key that wraps it.

use std::error::Error;
use std::fmt::Write;

use cohort_storage::cipher::{Cipher, Key, Salt, random};
use cohort_storage::{Folder, Keyring, check_format};
use nix::sys::resource::{Resource, setrlimit};

use crate::secret_command;

type Outcome<T> = Result<T, Box<dyn Error>>;

const SETTING: &str = "cluster_key_command";
const ROTATION_LOCK: &str = "rotation";

fn ask(name: &str, command: &str, salt: Salt) -> Outcome<Key> {
    let salt =
        salt.iter().try_fold(String::new(), |mut text, byte| write!(text, "{byte:02x}").map(|()| text))?;
    let output = secret_command::run(name, command, &[("COHORT_KEY_SALT", &salt)])?;
    let digits: Option<Vec<_>> =
        output.trim_ascii().iter().map(|&byte| char::from(byte).to_digit(16)).collect();
    let digits = digits.filter(|digits| digits.len() == 2 * size_of::<Key>());
    let digits = digits.ok_or_else(|| format!("{name} must print a key of 64 hexadecimal digits"))?;
    Ok(std::array::from_fn(|at| (digits[2 * at] << 4 | digits[2 * at + 1]) as u8))
}

/// The command runs twice. A key that it cannot print again, such as a mistyped one, would lose the data.
fn wrap(folder: &Folder, data_key: &Key, name: &str, command: &str) -> Outcome<()> {
    let salt = random();
    let key = ask(name, command, salt)?;
    if ask(name, command, salt)? != key {
        return Err(format!("{name} was run twice, and printed two different keys").into());
    }
    Ok(Keyring::wrap(data_key, &key, salt).write(folder)?)
}

/// `None` if the folder is not encrypted. A new one is if there is a command.
fn data_key(folder: &Folder, command: &str) -> Outcome<Option<Key>> {
    let problem = |what: &str| format!("data folder \"{}\" {what}", folder.path().display());
    // The keys of another format may be laid out otherwise, and must be neither judged nor rewritten.
    if folder.existing_file(Keyring::FILE)?.is_some() {
        check_format(folder)?;
    }
    match (Keyring::read(folder)?, command) {
        (None, "") => Ok(None),
        (Some(_), "") => Err(problem("is encrypted; set cluster_key_command to open it").into()),
        (Some(keyring), _) => match keyring.open(&ask(SETTING, command, keyring.salt)?) {
            None => Err(problem("is encrypted with another key than the one that cluster_key_command printed").into()),
            key => Ok(key),
        },
        (None, _) if folder.existing_file("control")?.is_some() => Err(problem(
            "has no file \"keys\", so cluster_key_command cannot apply; encryption is chosen when a folder is created",
        )
        .into()),
        (None, _) => {
            let key = random();
            wrap(folder, &key, SETTING, command).map(|()| Some(key))
        }
    }
}

/// The folder with its key, if it has one. The caller must have claimed a folder that is new.
pub fn unlock(folder: Folder, command: &str) -> Outcome<Folder> {
    let Some(key) = data_key(&folder, command)? else { return Ok(folder) };
    // A core file would hold the key, and the buffer pool in the clear.
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    Ok(folder.with_cipher(Some(Cipher::new(&key))))
}

/// Wraps the data key anew. Nothing else changes, so a server may be running.
pub fn rotate(folder: &Folder, command: &str, new_command: &str) -> Outcome<()> {
    let _alone = folder.try_lock(ROTATION_LOCK)?.ok_or("another rotation is under way")?;
    let plain = || format!("data folder \"{}\" is not encrypted", folder.path().display());
    wrap(folder, &data_key(folder, command)?.ok_or_else(plain)?, "the new command", new_command)
}
