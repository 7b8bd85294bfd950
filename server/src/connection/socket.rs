//! A client's socket, used so that a round trip costs one read and one write.

use std::io::{self, ErrorKind, IoSlice};
use std::net::SocketAddr;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::Interest;
use tokio::net::{TcpStream, UnixStream};

/// A peer whose machine is gone sends nothing, so it is probed after this long a silence.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_mins(1)).with_interval(Duration::from_secs(10));

pub enum Socket {
    Tcp(TcpStream),
    Unix(UnixStream),
}

/// The two streams have the same methods, but no trait that offers them through a shared reference.
macro_rules! either {
    ($socket:expr, $stream:ident => $body:expr) => {
        match $socket {
            Socket::Tcp($stream) => $body,
            Socket::Unix($stream) => $body,
        }
    };
}

impl Socket {
    pub(super) fn configure(&self) -> io::Result<()> {
        let Self::Tcp(stream) = self else { return Ok(()) };
        stream.set_nodelay(true)?;
        SockRef::from(stream).set_tcp_keepalive(&KEEPALIVE)
    }

    /// Gives the number of bytes read, which is zero at the end of the stream.
    ///
    /// A read that does not fill the buffer has emptied the socket. Telling tokio that it would block
    /// then spares the second system call that would find this out.
    pub(super) fn poll_read(&self, cx: &mut Context<'_>, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        either!(self, stream => loop {
            ready!(stream.poll_read_ready(cx))?;
            let mut read = None;
            let outcome = stream.try_io(Interest::READABLE, || {
                let length = *read.insert(stream.try_read(buffer)?);
                if length < buffer.len() { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) }
            });
            match (read, outcome) {
                (Some(length), _) => return Poll::Ready(Ok(length)),
                (None, Err(error)) if error.kind() != ErrorKind::WouldBlock => return Poll::Ready(Err(error)),
                (None, _) => {}
            }
        })
    }

    pub fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.when_writable(cx, || either!(self, stream => stream.try_write(bytes)))
    }

    pub fn poll_write_vectored(
        &self,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.when_writable(cx, || either!(self, stream => stream.try_write_vectored(parts)))
    }

    #[inline]
    fn when_writable(
        &self,
        cx: &mut Context<'_>,
        write: impl Fn() -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        loop {
            ready!(either!(self, stream => stream.poll_write_ready(cx)))?;
            match write() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                written => return Poll::Ready(written),
            }
        }
    }

    /// The client's address, which one on a Unix socket lacks.
    pub(super) fn peer(&self) -> io::Result<Option<SocketAddr>> {
        if let Self::Tcp(stream) = self { stream.peer_addr().map(Some) } else { Ok(None) }
    }

    /// Waits until the peer has closed its end, even if there is input yet to be read.
    pub(super) async fn closed(&self) {
        // The socket is not registered for priority data, so all that this interest matches is a hang-up.
        _ = either!(self, stream => stream.ready(Interest::PRIORITY).await);
    }
}
