//! The byte stream to a server: TCP, TLS over TCP, or a Unix socket.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_postgres::config::ChannelBinding;
use tokio_postgres::tls::{TlsConnect, TlsStream};
use tokio_rustls::TlsConnector;

use crate::tls::{self, Mode};
use crate::{Error, Result, Settings};

const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

trait Stream: AsyncRead + AsyncWrite + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Send + Sync> Stream for T {}

/// A stream on which the startup message comes next. [`Client`](crate::Client) opens its own.
pub struct Transport {
    stream: Pin<Box<dyn Stream>>,
    /// Which of the settings' hosts answered, and the address that was used for it.
    pub host: String,
    pub address: String,
    pub port: u16,
    /// The cipher suite, if TLS is in use.
    pub encryption: Option<String>,
    /// What SCRAM is to bind to, if anything.
    pub binding: Option<Vec<u8>>,
    pub requires_binding: bool,
}

impl Transport {
    /// Reaches the first of the settings' hosts that answers.
    pub async fn open(settings: &Settings) -> Result<Self> {
        let mode = Mode::of(settings)?;
        let binding = match settings.get("channel_binding").unwrap_or_default().as_str() {
            "disable" => ChannelBinding::Disable,
            "prefer" => ChannelBinding::Prefer,
            "require" => ChannelBinding::Require,
            other => return Err(Error::setup(format!("invalid channel_binding value: \"{other}\""))),
        };
        let list = |name| -> Vec<_> {
            settings.get(name).unwrap_or_default().split(',').map(str::to_owned).collect()
        };
        let (hosts, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
        if ports.len() != 1 && ports.len() != hosts.len() {
            return Err(Error::setup(format!(
                "could not match {} ports to {} hosts",
                ports.len(),
                hosts.len()
            )));
        }
        let mut failures = Vec::new();
        for (at, host) in hosts.iter().enumerate() {
            let address = addresses.get(at).filter(|it| !it.is_empty()).unwrap_or(host);
            let port = match ports[at % ports.len()].as_str() {
                "" => Settings::DEFAULT_PORT,
                port => port,
            };
            let port = port.parse().map_err(|_| Error::setup("the port must be a number up to 65535"))?;
            match settings.in_time(Self::reach(settings, mode, host, address, port)).await {
                Ok(mut transport) => {
                    transport.binding.take_if(|_| binding == ChannelBinding::Disable);
                    transport.requires_binding = binding == ChannelBinding::Require;
                    return Ok(transport);
                }
                Err(error) => failures.push(format!("connection to {address}, port {port} failed: {error}")),
            }
        }
        Err(Error::setup(failures.join("\n")))
    }

    async fn reach(settings: &Settings, mode: Mode, host: &str, address: &str, port: u16) -> Result<Self> {
        let over = |stream, address: &str| Self {
            stream,
            host: host.to_owned(),
            address: address.to_owned(),
            port,
            encryption: None,
            binding: None,
            requires_binding: false,
        };
        if address.starts_with('/') {
            return Ok(over(
                Box::pin(UnixStream::connect(format!("{address}/.s.PGSQL.{port}")).await?),
                address,
            ));
        }
        let mut socket = TcpStream::connect((address, port)).await?;
        socket.set_nodelay(true)?;
        socket2::SockRef::from(&socket).set_keepalive(true)?;
        let address = socket.peer_addr()?.ip().to_string();
        if mode == Mode::Disable {
            return Ok(over(Box::pin(socket), &address));
        }
        socket.write_all(&TLS_REQUEST).await?;
        // Only one byte is read, so nothing that was sent in the clear can pass for encrypted.
        match socket.read_u8().await? {
            b'S' => {}
            b'N' if mode == Mode::Prefer => return Ok(over(Box::pin(socket), &address)),
            b'N' => return Err(Error::setup("the server does not support TLS, but sslmode requires it")),
            _ => return Err(Error::setup("the server gave no valid answer to the request for TLS")),
        }
        let name = ServerName::try_from(host.to_owned()).map_err(Error::setup)?;
        let stream =
            TlsConnector::from(Arc::new(tls::configure(settings, mode)?)).connect(name, socket).await?;
        let (_, session) = stream.get_ref();
        let suite = session.negotiated_cipher_suite().and_then(|it| it.suite().as_str());
        let encryption = Some(suite.unwrap_or("TLS").to_owned());
        let binding = session.peer_certificates().and_then(|chain| tls::end_point(chain.first()?));
        Ok(Self { encryption, binding, ..over(Box::pin(stream), &address) })
    }
}

impl Settings {
    /// Runs one step of connecting, for `connect_timeout` seconds at most.
    pub async fn in_time<T, E: From<Error>>(
        &self,
        step: impl Future<Output = std::result::Result<T, E>>,
    ) -> std::result::Result<T, E> {
        let seconds = self.get("connect_timeout").map_or(Ok(0), |it| it.parse());
        match seconds.map_err(|_| Error::setup("connect_timeout must be a number of seconds"))? {
            0 => step.await,
            seconds => tokio::time::timeout(Duration::from_secs(seconds), step)
                .await
                .map_err(|_| Error::setup("timeout expired"))?,
        }
    }
}

/// Stands in for tokio-postgres's handshake, since a transport has had its own.
pub(crate) struct Negotiated;

impl TlsConnect<Transport> for Negotiated {
    type Stream = Transport;
    type Error = io::Error;
    type Future = std::future::Ready<io::Result<Transport>>;

    fn connect(self, transport: Transport) -> Self::Future {
        std::future::ready(Ok(transport))
    }
}

impl TlsStream for Transport {
    fn channel_binding(&self) -> tokio_postgres::tls::ChannelBinding {
        use tokio_postgres::tls::ChannelBinding as Binding;
        self.binding.clone().map_or_else(Binding::none, Binding::tls_server_end_point)
    }
}

impl AsyncRead for Transport {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_read(cx, into)
    }
}

impl AsyncWrite for Transport {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(cx)
    }
}
