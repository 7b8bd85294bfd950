//! How much memory the server may use.

use std::fs::read_to_string;
use std::path::Path;

/// The machine's memory, or the lowest limit on this process's control group and those above it.
pub fn memory_bytes() -> Option<u64> {
    let number =
        |path: &Path, word: usize| read_to_string(path).ok()?.split_whitespace().nth(word)?.parse().ok();
    let machine = number("/proc/meminfo".as_ref(), 1).map(|kilobytes: u64| kilobytes << 10);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let versions = [
        ("0::/", "/sys/fs/cgroup", "memory.max"),
        (":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
    ];
    let limits = versions.into_iter().flat_map(|(mark, root, file)| {
        let group = groups.lines().find_map(|line| line.split_once(mark)).map_or("", |(_, group)| group);
        Path::new(group)
            .ancestors()
            .filter_map(move |group| number(&Path::new(root).join(group).join(file), 0))
    });
    limits.chain(machine).min()
}
