//! Replacing the settings of a running server.

use super::definition::Context;
use super::{Id, Settings, Source};

impl Settings {
    /// Takes from `fresh` all that can change without a restart. Gives lines for the log.
    pub fn update(&mut self, mut fresh: Self) -> Vec<String> {
        let mut lines = Vec::new();
        for (&id, new) in Id::ALL.iter().zip(&mut fresh.known) {
            let (old, definition) = (&self.known[id as usize], id.definition());
            let name = definition.name;
            if definition.context == Context::Postmaster {
                // A default may follow the machine's memory, which is no change to the settings.
                let wanted = if new.source == Source::Default { &old.boot } else { &new.value };
                let pending_restart = *wanted != old.value;
                if pending_restart {
                    lines.push(format!(
                        "parameter \"{name}\" cannot be changed without restarting the server"
                    ));
                }
                new.clone_from(old);
                new.pending_restart = pending_restart;
            } else if new.value != old.value && definition.restricted {
                lines.push(format!("parameter \"{name}\" changed"));
            } else if new.value != old.value {
                lines.push(format!(
                    "parameter \"{name}\" changed to \"{}\"",
                    definition.kind.show(&new.value)
                ));
            }
        }
        let removed = self.custom.keys().filter(|name| !fresh.custom.contains_key(*name));
        let changed = fresh.custom.iter().filter(|(name, value)| self.custom.get(*name) != Some(value));
        lines.extend(
            removed.chain(changed.map(|(name, _)| name)).map(|name| format!("parameter \"{name}\" changed")),
        );
        *self = fresh;
        lines
    }
}

#[test]
fn what_needs_a_restart_keeps_its_value() {
    let from = |file| {
        let mut settings = Settings::default();
        settings.load(file).unwrap();
        settings
    };
    let mut settings = from("port = 1\nautovacuum = false");
    let lines = settings.update(from("port = 2\nssl_passphrase_command = 'echo secret'"));
    assert_eq!((settings.port(), settings.autovacuum(), lines.len()), (1, true, 3));
    assert!(settings.slot(Id::Port).pending_restart && !lines.concat().contains("secret"));
    settings.update(from("port = 1"));
    assert!(!settings.slot(Id::Port).pending_restart);
}
