//! A backend: one thread that serves every connection the supervisor sends it.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use cohort_sql::Backend;
use cohort_storage::Engine;
use nix::sys::signal::{Signal, kill};
use nix::unistd::getppid;
use tokio::io::Interest;
use tokio::task::JoinSet;

use super::channel::{self, Message};
use super::listeners::Transport;
use super::{Outcome, event_loop, metered, throttle};
use crate::configuration::Configuration;
use crate::connection::{self, Context, Socket};

/// How long sessions get to say goodbye when the server stops.
const GOODBYE: Duration = Duration::from_secs(1);

fn adopt(transport: Transport, connection: Option<OwnedFd>) -> io::Result<Socket> {
    let connection = connection.ok_or_else(|| io::Error::other("too many open files"))?;
    Ok(match transport {
        Transport::Tcp => Socket::Tcp(tokio::net::TcpStream::from_std(connection.into())?),
        Transport::Unix => Socket::Unix(tokio::net::UnixStream::from_std(connection.into())?),
    })
}

pub fn run(engine: &'static Engine, configuration: Configuration, channel: UnixStream) -> Outcome {
    let runtime = event_loop::start(engine)?;
    let owner = nix::unistd::geteuid().as_raw();
    let backend = Backend::new(engine, Rc::new(configuration.settings.clone()));
    backend.request_reload.get_or_init(|| || kill(getppid(), Signal::SIGHUP).is_ok());
    crate::metrics::start(&runtime, &backend);
    let context = Rc::new(Context::new(backend, owner));
    context.configure(configuration)?;
    channel.set_nonblocking(true)?;
    let outcome = runtime.block_on(async {
        let channel = tokio::net::UnixStream::from_std(channel)?;
        let (mut sessions, mut unreported) = (JoinSet::new(), 0);
        loop {
            // Receiving never waits for sending: the supervisor may itself be waiting to send.
            let message = tokio::select! {
                message = channel.async_io(Interest::READABLE, || channel::receive(&channel)) => message,
                Some(_) = sessions.join_next() => {
                    unreported += 1;
                    continue;
                }
                reported = channel.async_io(Interest::WRITABLE, || channel::report_ended(&channel, unreported)), if unreported > 0 => {
                    unreported -= reported?;
                    continue;
                }
            };
            match message {
                Ok(Message::Connection(transport, connection)) => {
                    let (socket, context) = (adopt(transport, connection), context.clone());
                    sessions.spawn_local(metered(async move {
                        match socket {
                            Ok(socket) => connection::serve(socket, context).await,
                            Err(error) if throttle::may_log() => tracing::warn!("could not take a connection: {error}"),
                            Err(_) => {}
                        }
                    }));
                }
                Ok(Message::Reload(packed)) => {
                    if let Some(configuration) = Configuration::unpack(packed) {
                        context.configure(configuration).map_err(io::Error::other)?;
                    }
                }
                Ok(Message::Stop) => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        _ = tokio::time::timeout(GOODBYE, async { while sessions.join_next().await.is_some() {} }).await;
        sessions.detach_all();
        Ok(())
    });
    // Sessions that are left hold no latch, and what they had not committed counts as aborted.
    std::mem::forget(runtime);
    Ok(outcome?)
}
