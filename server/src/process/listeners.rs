//! The sockets on which the supervisor accepts connections.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cohort_sql::Settings;
use rustix::io::Errno;
use socket2::{Domain, SockAddr, Socket, Type};

use super::{Outcome, throttle};

/// Connections wait here during recovery, and when thousands come at once.
const BACKLOG: i32 = 8192;

/// A connection for which there is no file descriptor stays in the backlog, and is tried again after this.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Tcp,
    Unix,
}

pub struct Listener {
    socket: Socket,
    pub transport: Transport,
    /// The address, or the socket's directory, as a client's `host`.
    pub host: String,
    path: Option<PathBuf>,
}

fn listen(address: &SockAddr) -> io::Result<Socket> {
    let socket = Socket::new(address.domain(), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    if address.domain() == Domain::IPV6 {
        socket.set_only_v6(true)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::AddrInUse => {
            "another program, perhaps another server, has that port (\"ss -ltnp\" names it): stop it, or choose another port with --port"
        }
        ErrorKind::PermissionDenied => "a port below 1024 needs privileges: choose a higher one with --port",
        _ => "listen_addresses must name addresses that this machine has, or \"*\" for all of them",
    }
}

fn resolve(name: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let names = match name {
        "*" => &["0.0.0.0", "::"][..],
        "localhost" => &["127.0.0.1", "::1"],
        _ => &[name],
    };
    let resolved =
        names.iter().map(|name| (*name, port).to_socket_addrs()).collect::<io::Result<Vec<_>>>()?;
    Ok(resolved.into_iter().flatten().collect())
}

impl Listener {
    pub fn open_all(settings: &Settings, data: &Path) -> Outcome<Vec<Self>> {
        let (mut listeners, port) = (Vec::new(), settings.port());
        for name in settings.listen_addresses() {
            listeners.extend(Self::open_tcp(&name, port)?);
        }
        for directory in settings.unix_socket_directories() {
            listeners.extend(Self::open_unix(&data.join(directory).components().collect::<PathBuf>(), port)?);
        }
        Ok(listeners)
    }

    fn open_tcp(name: &str, port: u16) -> Result<Vec<Self>, String> {
        let addresses =
            resolve(name, port).map_err(|error| format!("could not resolve \"{name}\": {error}"))?;
        let mut listeners = Vec::new();
        for (index, address) in addresses.into_iter().enumerate() {
            let host = address.ip().to_string();
            match listen(&address.into()) {
                Ok(socket) => listeners.push(Self { socket, transport: Transport::Tcp, host, path: None }),
                // A name's later addresses are IPv6 ones, which many machines lack.
                Err(error) if index > 0 && error.kind() != ErrorKind::AddrInUse => {}
                Err(error) => {
                    return Err(format!("could not listen on {address}: {error}; {}", advice(&error)));
                }
            }
        }
        Ok(listeners)
    }

    fn open_unix(directory: &Path, port: u16) -> Outcome<Option<Self>> {
        let path = directory.join(format!(".s.PGSQL.{port}"));
        let shown = path.display();
        let Ok(address) = SockAddr::unix(&path) else {
            tracing::info!("there is no Unix socket, because \"{shown}\" is too long a path for one");
            return Ok(None);
        };
        // One that nobody answers on was left by a crash.
        if UnixStream::connect(&path).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
            std::fs::remove_file(&path)?;
        }
        let socket = listen(&address).map_err(|error| format!("could not listen on \"{shown}\": {error}"))?;
        let host = directory.display().to_string();
        Ok(Some(Self { socket, transport: Transport::Unix, host, path: Some(path) }))
    }

    /// `None` once no connection is waiting.
    pub fn accept(&self) -> Option<OwnedFd> {
        match rustix::net::accept_with(&self.socket, rustix::net::SocketFlags::NONBLOCK) {
            Ok(connection) => Some(connection),
            Err(Errno::AGAIN | Errno::CONNABORTED | Errno::INTR) => None,
            Err(error) => {
                if throttle::may_log() {
                    tracing::warn!("could not accept a connection: {error}");
                }
                std::thread::sleep(ACCEPT_RETRY);
                None
            }
        }
    }

    pub fn close(self) {
        if let Some(path) = self.path {
            // If it is gone already, so much the better.
            _ = std::fs::remove_file(path);
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
