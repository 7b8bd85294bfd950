//! Telling systemd, if it started the server, that the server is ready.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

pub fn report_ready() {
    let Ok(name) = std::env::var("NOTIFY_SOCKET") else { return };
    let address = name
        .strip_prefix('@')
        .map_or_else(|| SocketAddr::from_pathname(&name), SocketAddr::from_abstract_name);
    if let Err(error) =
        address.and_then(|address| UnixDatagram::unbound()?.send_to_addr(b"READY=1", &address))
    {
        tracing::warn!("could not notify systemd: {error}");
    }
}
