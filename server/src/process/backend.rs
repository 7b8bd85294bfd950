//! A backend: one thread that serves every connection the supervisor sends it.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use cohort_sql::{Backend, Settings};
use cohort_storage::Engine;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::task::JoinSet;

use super::channel::{self, Message};
use super::listeners::Transport;
use super::{Outcome, event_loop};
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

pub fn run(engine: &'static Engine, settings: Settings, channel: UnixStream) -> Outcome {
    let runtime = event_loop::start(engine)?;
    let owner = nix::unistd::geteuid().as_raw();
    let context = Rc::new(Context::new(Backend::new(engine, Rc::new(settings)), owner));
    channel.set_nonblocking(true)?;
    let outcome = runtime.block_on(async {
        let mut channel = tokio::net::UnixStream::from_std(channel)?;
        let mut sessions = JoinSet::new();
        loop {
            let message = tokio::select! {
                message = channel.async_io(Interest::READABLE, || channel::receive(&channel)) => Some(message),
                Some(_) = sessions.join_next() => None,
            };
            match message {
                Some(Ok(Message::Connection(transport, connection))) => {
                    let (socket, context) = (adopt(transport, connection), context.clone());
                    sessions.spawn_local(async move {
                        match socket {
                            Ok(socket) => connection::serve(socket, context).await,
                            Err(error) => tracing::warn!("could not take a connection: {error}"),
                        }
                    });
                }
                Some(Ok(Message::Stop)) => break,
                Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
                Some(Err(error)) => return Err(error),
                None => channel.write_all(&[0]).await?,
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
