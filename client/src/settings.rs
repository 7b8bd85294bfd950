//! Where and how to connect, in libpq's terms.
//!
//! A setting comes from the first of these that has it: the URL or `key=value` string, its `PG*` variable,
//! the default. A password that neither gives is looked up in `~/.pgpass`.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::{env, fs};

use percent_encoding::percent_decode_str;

use crate::{Error, Result};

/// Each setting's name, variable and default.
const KNOWN: [(&str, &str, &str); 15] = [
    ("host", "PGHOST", "localhost"),
    ("hostaddr", "PGHOSTADDR", ""),
    ("port", "PGPORT", Settings::DEFAULT_PORT),
    ("user", "PGUSER", "postgres"),
    ("dbname", "PGDATABASE", ""),
    ("password", "PGPASSWORD", ""),
    ("passfile", "PGPASSFILE", ""),
    ("options", "PGOPTIONS", ""),
    ("application_name", "PGAPPNAME", ""),
    ("connect_timeout", "PGCONNECT_TIMEOUT", ""),
    ("sslmode", "PGSSLMODE", ""),
    ("sslrootcert", "PGSSLROOTCERT", ""),
    ("sslcert", "PGSSLCERT", ""),
    ("sslkey", "PGSSLKEY", ""),
    ("channel_binding", "PGCHANNELBINDING", "prefer"),
];

/// Settings for a connection. They parse from a URL or from `key=value` pairs.
#[derive(Clone, Default)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub(crate) const DEFAULT_PORT: &str = "5454";

    /// Gives a setting a value. An empty one stands for the default.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let known = KNOWN.iter().find(|known| known.0 == name);
        let (name, ..) =
            known.ok_or_else(|| Error::setup(format!("invalid connection option \"{name}\"")))?;
        self.0.insert(name, value.to_owned());
        Ok(())
    }

    /// Leaves a setting to its variable or default again.
    pub fn unset(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// The value in force, unless there is none.
    pub fn get(&self, name: &str) -> Option<String> {
        let (_, variable, default) = KNOWN.iter().find(|known| known.0 == name)?;
        let given = self.0.get(name).cloned().or_else(|| env::var(variable).ok());
        given.into_iter().chain([(*default).to_owned()]).find(|value| !value.is_empty())
    }

    /// Takes over all that `other` was given.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Whether `text` is meant as a URL or as `key=value` pairs, and is not just a database's name.
    pub fn recognizes(text: &str) -> bool {
        text.contains('=') || text.contains("://")
    }

    pub fn user(&self) -> String {
        self.get("user").unwrap_or_default()
    }

    pub fn database(&self) -> String {
        self.get("dbname").unwrap_or_else(|| self.user())
    }

    /// The password that was given, or else the password file's for this host and port.
    pub fn password(&self, host: &str, port: u16) -> Option<String> {
        self.get("password").or_else(|| {
            let path = self.password_file().filter(|_| self.exposed_password_file().is_none())?;
            let host = if host.starts_with('/') { &["localhost", host][..] } else { &[host] };
            let (port, database, user) = (port.to_string(), self.database(), self.user());
            let file = fs::read(path).ok()?;
            find_password(&String::from_utf8_lossy(&file), [host, &[&port], &[&database], &[&user]])
        })
    }

    /// The password file, if it is ignored because others than its owner have access to it.
    pub fn exposed_password_file(&self) -> Option<PathBuf> {
        let is_exposed = |it: fs::Metadata| it.is_file() && it.permissions().mode() & 0o077 != 0;
        self.password_file().filter(|path| fs::metadata(path).is_ok_and(is_exposed))
    }

    fn password_file(&self) -> Option<PathBuf> {
        self.get("passfile").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".pgpass")))
    }

    /// `user:password@host:port,host:port/database?name=value&name=value`, of which any part may be absent.
    fn read_url(&mut self, url: &str) -> Result<()> {
        let (login, rest) = match url.split('/').next().unwrap_or(url).rfind('@') {
            Some(at) if !url[..at].contains('?') || url[..at].split('?').next().is_some_and(is_login) => {
                (&url[..at], &url[at + 1..])
            }
            _ => ("", url),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        let mut given = vec![
            ("user", user),
            ("password", password),
            ("host", &hosts),
            ("port", &ports),
            ("dbname", database),
        ];
        given.retain(|(_, value)| !value.trim_matches(',').is_empty());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            given.push(pair.split_once('=').ok_or_else(|| Error::setup("a URL parameter lacks its \"=\""))?);
        }
        given.into_iter().try_for_each(|(name, value)| {
            let value = percent_decode_str(value).decode_utf8();
            self.set(name, &value.map_err(|_| Error::setup(format!("the URL's {name} is not UTF-8")))?)
        })
    }

    /// `name=value name = 'a value'`, where a backslash escapes the next character.
    fn read_pairs(&mut self, mut text: &str) -> Result<()> {
        while !text.trim().is_empty() {
            // The text may be part of a password, so errors do not repeat it.
            let (name, rest) = text
                .split_once('=')
                .filter(|(name, _)| !name.trim().contains([' ', ':']))
                .ok_or_else(|| Error::setup("expected a postgres:// URL or key=value pairs"))?;
            let quoted = rest.trim_start().strip_prefix('\'');
            let (value, rest) = match quoted {
                Some(quoted) => unescape_until(quoted, |it| it == '\''),
                None => unescape_until(rest.trim_start(), char::is_whitespace),
            };
            if quoted.is_some() && rest.is_none() {
                return Err(Error::setup("unterminated quoted string in connection settings"));
            }
            text = rest.unwrap_or_default();
            self.set(name.trim(), &value)?;
        }
        Ok(())
    }
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut settings = Self::default();
        match text.strip_prefix("postgres://").or_else(|| text.strip_prefix("postgresql://")) {
            Some(url) => settings.read_url(url)?,
            None => settings.read_pairs(text)?,
        }
        Ok(settings)
    }
}

/// Whether what comes before a `?` is a user and the start of a password, and not a host and its port.
fn is_login(text: &str) -> bool {
    let (_, after_colon) = host_and_port(text);
    !after_colon.is_empty() && after_colon.parse::<u16>().is_err()
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

/// The text before the first character that ends it and is not escaped, and the text after that character.
fn unescape_until(text: &str, ends: impl Fn(char) -> bool) -> (String, Option<&str>) {
    let (mut value, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => value.push(characters.next().unwrap_or('\\')),
            _ if ends(character) => return (value, Some(characters.as_str())),
            _ => value.push(character),
        }
    }
    (value, None)
}

/// Searches lines of the form `host:port:database:user:password`, in which `*` matches anything.
fn find_password(file: &str, wanted: [&[&str]; 4]) -> Option<String> {
    file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let password = wanted.iter().try_fold(line, |line, names| {
            let (field, rest) = unescape_until(line, |it| it == ':');
            rest.filter(|_| line.starts_with("*:") || names.contains(&field.as_str()))
        })?;
        Some(unescape_until(password, |it| it == ':').0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> String {
        match text.parse::<Settings>() {
            Ok(it) => {
                it.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("|")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn urls_and_pairs_parse() {
        for (text, expected) in [
            ("postgres://", ""),
            ("postgresql://a:p%40s:@h:1/d%20b", "dbname=d b|host=h|password=p@s:|port=1|user=a"),
            ("postgres://a:p?@s@h", "host=h|password=p?@s|user=a"),
            ("postgres://h:1?user=a@b", "host=h|port=1|user=a@b"),
            ("postgres://[::1]:1,b/?sslmode=require", "host=::1,b|port=1,|sslmode=require"),
            ("postgres:///d?host=/run/x&port=2", "dbname=d|host=/run/x|port=2"),
            (r"user = a  password='it\'s x' dbname=a\ b", "dbname=a b|password=it's x|user=a"),
            ("password='x", "unterminated quoted string in connection settings"),
            ("password=my secret", "expected a postgres:// URL or key=value pairs"),
            ("postgres://h?colour=red", "invalid connection option \"colour\""),
        ] {
            assert_eq!(parsed(text), expected);
        }
    }

    #[test]
    fn the_first_matching_line_has_the_password() {
        let file =
            "#h:1:d:u:no\r\nh:2:*:*:other\r\n\\*:1:d:u:no\r\nh:1:d\r\n*:1:d:u\\:v:a\\:b\\\\\r\n*:*:*:*:last";
        let find = |user| find_password(file, [&["h"], &["1"], &["d"], &[user]]).unwrap();
        assert_eq!([find("u:v"), find("u")], ["a:b\\", "last"]);
    }
}
