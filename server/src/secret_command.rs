//! Running the operator's command that prints a key or a passphrase.

use std::process::{Command, Stdio};

/// Gives what `command`, the value of `setting`, prints, less its last line end. It may ask at the terminal.
pub fn run(setting: &str, command: &str, environment: &[(&str, &str)]) -> Result<Vec<u8>, String> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).envs(environment.iter().copied());
    let output = shell.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    // The command's text stays out of the messages, since it may hold the secret.
    let output = output.map_err(|error| format!("could not run {setting}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{setting} failed ({})", output.status));
    }
    let line = output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout);
    Ok(line.strip_suffix(b"\r").unwrap_or(line).to_vec())
}
