//! Material for seeds and the dictionary, from the scripts in `server/tests/sql`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const WORD_LENGTHS: std::ops::Range<usize> = 2..40;

/// The SQL of each script, without comments, expected output, directives and session names.
pub fn all() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../server/tests/sql");
    let files =
        root.read_dir().unwrap().flatten().flat_map(|area| area.path().read_dir()).flatten().flatten();
    let sql = |text: String| {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(['-', '\\']));
        let bare = |line| match str::split_once(line, ": ") {
            Some((session, rest)) if !session.contains(' ') => rest,
            _ => line,
        };
        lines.map(bare).collect::<Vec<_>>().join("\n")
    };
    files.flat_map(|file| fs::read_to_string(file.path())).map(sql).collect()
}

pub fn statements() -> BTreeSet<String> {
    all().iter().flat_map(|script| script.split(";\n")).map(str::to_owned).collect()
}

/// What stands between quotes.
pub fn literals() -> BTreeSet<String> {
    statements().iter().flat_map(|sql| sql.split('\'').skip(1).step_by(2)).map(str::to_owned).collect()
}

/// Keywords, names and numbers, with the numbers at which arithmetic overflows.
pub fn words() -> BTreeSet<String> {
    let scripts = all();
    let words =
        scripts.iter().flat_map(|script| script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let edges = [15, 16, 31, 32, 63, 64, 127].into_iter().flat_map(|bits| {
        let edge = 1u128 << bits;
        [format!("{}", edge - 1), format!("{edge}"), format!("-{edge}")]
    });
    words.filter(|word| WORD_LENGTHS.contains(&word.len())).map(str::to_lowercase).chain(edges).collect()
}
