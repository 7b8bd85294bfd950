//! A TCP port that stays free for one test, even while its server is down.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

/// Below the range from which the kernel numbers outgoing connections.
const CANDIDATES: Range<u16> = 20_000..30_000;

pub struct Port {
    pub number: u16,
    /// An abstract socket named for the port keeps other tests off it, in other processes too.
    _claim: UnixListener,
}

impl Port {
    pub fn reserve() -> Self {
        (fastrand::u16(CANDIDATES)..CANDIDATES.end)
            .chain(CANDIDATES)
            .find_map(Self::claim)
            .expect("a free port")
    }

    fn claim(number: u16) -> Option<Self> {
        let name = SocketAddr::from_abstract_name(format!("cohort-test-port-{number}")).ok()?;
        let claim = UnixListener::bind_addr(&name).ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
        Some(Self { number, _claim: claim })
    }
}
