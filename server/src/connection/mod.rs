//! One client's connection, from its first packet to its last.
//!
//! ```text
//!   ┌─► idle: a plain task with no stack, woken by input, a signal or NOTIFY  one read
//!   │   busy: every whole message that has arrived, on one fiber
//!   └── reply: wait until nothing in it can be lost in a crash                one write
//! ```
//!
//! A statement does I/O itself, from inside the fiber, only for COPY and for large results.

mod link;
mod lobby;
mod login;
mod socket;

use std::cell::RefCell;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Poll, ready};
use std::time::Duration;

use cohort_sql::{Backend, Flow, Session};
use cohort_storage::Signal;
use cohort_storage::fiber::{self, Fiber};
use cohort_wire::{Result, error, frontend};
use tokio::time::{sleep, timeout, timeout_at};

use self::link::Link;
use self::lobby::Lobby;
pub use self::socket::Socket;
use crate::configuration::Configuration;
use crate::process::{drive, give_way};
use crate::tls::Acceptor;

/// How long a session goes on with what its client sent before hanging up, such as a last COMMIT.
const GRACE: Duration = Duration::from_millis(500);

/// How long a client that does not read can delay the end of its connection.
const FAREWELL: Duration = Duration::from_secs(1);

/// What the connections of a backend share.
pub struct Context {
    backend: Rc<Backend>,
    /// The one user whom the Unix socket admits.
    owner: u32,
    lobby: Lobby,
    /// `None` if TLS is off.
    acceptor: RefCell<Option<Rc<Acceptor>>>,
}

impl Context {
    pub fn new(backend: Rc<Backend>, owner: u32) -> Self {
        Self {
            lobby: Lobby::new(backend.settings().max_connections()),
            backend,
            owner,
            acceptor: RefCell::default(),
        }
    }

    /// Connections that have begun keep the certificate that they began with.
    pub fn configure(&self, configuration: Configuration) -> Result<(), rustls::Error> {
        self.acceptor.replace(configuration.identity.as_ref().map(Acceptor::new).transpose()?.map(Rc::new));
        self.backend.reload(configuration.settings);
        Ok(())
    }
}

/// Runs `work` on a fiber. A panic becomes an error, and no other session notices.
fn on_fiber<T: 'static>(work: impl FnOnce() -> Result<T> + 'static) -> impl Future<Output = Result<T>> {
    drive(Fiber::new(move || {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(error!(INTERNAL_ERROR, "terminating connection because of an internal error"))
        })
    }))
}

pub async fn serve(socket: Socket, context: Rc<Context>) {
    if socket.configure().is_err() {
        return;
    }
    let link = Rc::new(Link::new(socket));
    // Boxed, so that the task does not carry the state of a login for its whole life.
    let Some(session) = Box::pin(login::log_in(&link, &context)).await else { return link.end_tls() };
    poll_fn(|cx| {
        session.txn.set_waker(cx.waker());
        Poll::Ready(())
    })
    .await;

    let outcome = converse(&link, &session).await;
    session.disappear(outcome.as_ref().err());
    let closing = Rc::clone(&session);
    _ = on_fiber(move || {
        closing.close();
        Ok(())
    })
    .await;
    if let Err(error) = outcome {
        session.fatal(&error);
    }
    _ = Box::pin(timeout(FAREWELL, poll_fn(|cx| link.poll_send(cx, &session)))).await;
    link.end_tls();
}

/// Serves the client until it says goodbye, or until an error ends the session.
async fn converse(link: &Rc<Link>, session: &Rc<Session>) -> Result<()> {
    loop {
        if let Some((deadline, expired)) = session.idle_limit() {
            Box::pin(timeout_at(deadline.into(), reply_and_wait(link, session)))
                .await
                .map_err(|_| expired)??;
        } else {
            reply_and_wait(link, session).await?;
        }
        if work(link, session).await? == Flow::Close {
            return Ok(());
        }
        // A client that keeps its socket full never makes this task wait.
        if link.may_have_more() && fiber::slice_is_over() {
            Box::pin(give_way()).await;
        }
    }
}

/// Sends the session's output, and waits for a whole message.
async fn reply_and_wait(link: &Link, session: &Session) -> Result<()> {
    let was_idle = !link.has_input();
    let mut has_replied = false;
    poll_fn(|cx| {
        session.check_termination()?;
        if !has_replied {
            ready!(link.poll_send(cx, session))?;
            has_replied = true;
            if was_idle {
                link.shrink_input();
                session.shrink_output();
            }
        }
        if session.is_listening() {
            // Input is read even while the client is slow to take these.
            while link.poll_send(cx, session)?.is_ready() && session.poll_notifications(cx.waker()) {}
        }
        link.poll_fill(cx, frontend::frame).map_ok(drop)
    })
    .await
}

/// Handles the messages that have arrived.
///
/// Whenever the fiber is suspended, this sends what the client may be waiting for, such as the
/// answers to the start of a pipeline, and watches for the client to hang up.
async fn work(link: &Rc<Link>, session: &Rc<Session>) -> Result<Flow> {
    let mut handling = pin!(on_fiber({
        let (link, session) = (Rc::clone(link), Rc::clone(session));
        move || handle_buffered(&link, &session)
    }));
    let mut watching = pin!(async {
        link.socket.closed().await;
        Box::pin(sleep(GRACE)).await;
        session.txn.engine().signal(session.txn.pid(), None, Signal::Terminate);
        std::future::pending::<()>().await;
    });
    poll_fn(|cx| {
        let handled = session.take_turn(|| handling.as_mut().poll(cx));
        if handled.is_pending() {
            if session.output_is_due() {
                _ = link.poll_send(cx, session);
            }
            _ = watching.as_mut().poll(cx);
        }
        handled
    })
    .await
}

fn handle_buffered(link: &Link, session: &Session) -> Result<Flow> {
    while !session.output_is_full()
        && let Some(message) = link.buffered_message()?
    {
        if session.handle(&message)? == Flow::Close {
            return Ok(Flow::Close);
        }
    }
    Ok(Flow::Continue)
}
