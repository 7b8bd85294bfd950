//! A socket with its input buffer: whole messages in, a session's output out, through TLS or not.

use std::cell::{Cell, OnceCell, RefCell};
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll, Waker, ready};

use bytes::BytesMut;
use cohort_sql::{Client, Session};
use cohort_storage::{Wait, fiber, memory};
use cohort_wire::{Error, Result, error, frontend};

use super::Socket;
use crate::process::throttle;
use crate::tls::Cipher;

const READ_BYTES: usize = 64 << 10;

/// The most that is read at a time from a client that has not logged in.
const LOGIN_READ_BYTES: usize = 512;

/// An idle session keeps no input buffer that has held more than this.
const IDLE_BYTES: usize = 4 << 10;

thread_local! {
    /// Every session of the process reads into this, so that its own buffer grows only by what came.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]);
}

/// Gives the length of the message at the start of its argument, once all of it is there.
pub type Framing = fn(&[u8]) -> Result<Option<usize>>;

pub struct Link {
    pub socket: Socket,
    cipher: OnceCell<Box<RefCell<Cipher>>>,
    input: RefCell<BytesMut>,
    input_has_grown: Cell<bool>,
    read_bytes: Cell<usize>,
}

pub fn lost(cause: &io::Error) -> Error {
    error!(CONNECTION_FAILURE, "connection to client lost: {cause}")
}

fn lost_tls(cause: &io::Error) -> Error {
    if throttle::may_log() {
        tracing::info!("a TLS connection failed: {cause}");
    }
    lost(cause)
}

/// Grows the buffer for all of a long message at once, if the session may have the memory.
fn make_room(input: &mut BytesMut) -> Result<()> {
    let length = frontend::announced_length(input).unwrap_or(0);
    if length > input.capacity() {
        memory::check_lasting(length)
            .map_err(|limit| error!(OUT_OF_MEMORY, "out of memory").with_detail(limit.to_string()))?;
        let mut larger = BytesMut::with_capacity(length + READ_BYTES);
        larger.extend_from_slice(input);
        *input = larger;
    }
    Ok(())
}

impl Link {
    pub fn new(socket: Socket) -> Self {
        Self {
            socket,
            cipher: OnceCell::new(),
            input: RefCell::default(),
            input_has_grown: Cell::new(false),
            read_bytes: Cell::new(LOGIN_READ_BYTES),
        }
    }

    /// Lifts the limits on a client that has not logged in.
    pub fn trust(&self) {
        self.read_bytes.set(READ_BYTES);
    }

    /// Whether the client has been sending more than a few requests at a time.
    pub fn may_have_more(&self) -> bool {
        self.input_has_grown.get()
    }

    /// Reads until a whole message is in the buffer, and gives its length.
    pub fn poll_fill(&self, cx: &mut Context<'_>, framing: Framing) -> Poll<Result<usize>> {
        let mut input = self.input.borrow_mut();
        loop {
            if let Some(length) = framing(&input)? {
                return Poll::Ready(Ok(length));
            }
            if input.len() >= READ_BYTES {
                make_room(&mut input)?;
                if fiber::slice_is_over() {
                    // This has the task woken after the others.
                    _ = pin!(tokio::task::yield_now()).poll(cx);
                    return Poll::Pending;
                }
            }
            ready!(self.poll_read(cx, &mut input))?;
            self.input_has_grown.update(|earlier| earlier || input.len() > IDLE_BYTES);
        }
    }

    /// Reads once. With TLS, that may add nothing to `input`.
    #[inline]
    fn poll_read(&self, cx: &mut Context<'_>, input: &mut BytesMut) -> Poll<Result<()>> {
        SCRATCH.with_borrow_mut(|scratch| {
            let cipher = self.cipher.get().map(|cipher| cipher.borrow_mut());
            let length = match &cipher {
                Some(cipher) if cipher.is_closed() => 0,
                _ => ready!(self.socket.poll_read(cx, &mut scratch[..self.read_bytes.get()]))
                    .map_err(|error| lost(&error))?,
            };
            Poll::Ready(match cipher {
                _ if length == 0 => Err(error!(CONNECTION_FAILURE, "unexpected EOF on client connection")),
                Some(mut cipher) => {
                    cipher.decrypt(&scratch[..length], input).map_err(|error| lost_tls(&error))
                }
                None => {
                    input.extend_from_slice(&scratch[..length]);
                    Ok(())
                }
            })
        })
    }

    #[inline]
    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match self.cipher.get() {
            Some(cipher) => cipher.borrow_mut().poll_write(cx, &self.socket, bytes),
            None => self.socket.poll_write(cx, bytes),
        }
    }

    /// Waits for the client's first byte, and leaves it in the buffer.
    pub async fn first_byte(&self) -> Result<u8> {
        poll_fn(|cx| self.poll_fill(cx, |input| Ok(input.first().map(|_| 1)))).await?;
        Ok(self.input.borrow()[0])
    }

    /// Makes the handshake, whose start is whatever is in the buffer.
    pub async fn start_tls(&self, cipher: Cipher) -> Result<&RefCell<Cipher>> {
        let (cipher, start) = (self.cipher.get_or_init(|| Box::new(RefCell::new(cipher))), self.input.take());
        cipher
            .borrow_mut()
            .decrypt(&start, &mut self.input.borrow_mut())
            .map_err(|error| lost_tls(&error))?;
        poll_fn(|cx| {
            loop {
                ready!(cipher.borrow_mut().poll_flush(cx, &self.socket)).map_err(|error| lost(&error))?;
                if !cipher.borrow().is_handshaking() {
                    return Poll::Ready(Ok(&**cipher));
                }
                ready!(self.poll_read(cx, &mut self.input.borrow_mut()))?;
            }
        })
        .await
    }

    /// Sends TLS's last record, or its alert after a failure, if the socket has room.
    pub fn end_tls(&self) {
        if let Some(mut cipher) = self.cipher.get().map(|cipher| cipher.borrow_mut()) {
            cipher.close();
            _ = cipher.poll_flush(&mut Context::from_waker(Waker::noop()), &self.socket);
        }
    }

    pub fn poll_message(&self, cx: &mut Context<'_>, framing: Framing) -> Poll<Result<BytesMut>> {
        self.poll_fill(cx, framing).map_ok(|length| self.input.borrow_mut().split_to(length))
    }

    /// The next message, if it has already been read.
    #[inline]
    pub fn buffered_message(&self) -> Result<Option<BytesMut>> {
        let mut input = self.input.borrow_mut();
        Ok(frontend::frame(&input)?.map(|length| input.split_to(length)))
    }

    pub fn has_input(&self) -> bool {
        !self.input.borrow().is_empty()
    }

    /// Gives back the memory of a large message. There must be no input.
    pub fn shrink_input(&self) {
        if self.input_has_grown.take() {
            self.input.take();
        }
    }

    pub fn poll_send(&self, cx: &mut Context<'_>, session: &Session) -> Poll<Result<()>> {
        session.poll_send(cx, |cx, bytes| self.poll_write(cx, bytes)).map_err(|error| lost(&error))
    }

    /// Writes without a session, before there is one.
    pub async fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let written = poll_fn(|cx| self.poll_write(cx, bytes)).await.map_err(|error| lost(&error))?;
            bytes = &bytes[written..];
        }
        Ok(())
    }
}

/// Polls from inside the session's fiber, and suspends that while there is no progress.
fn block_on<T>(
    session: &Session,
    why: Wait,
    mut poll: impl FnMut(&mut Context<'_>) -> Poll<Result<T>>,
) -> Result<T> {
    loop {
        session.check_interrupts()?;
        if let Poll::Ready(result) = poll(&mut Context::from_waker(&fiber::waker())) {
            return result;
        }
        fiber::wait(why, session.deadline());
    }
}

impl Client for Link {
    fn send(&self, session: &Session) -> Result<()> {
        block_on(session, Wait::ClientWrite, |cx| self.poll_send(cx, session))
    }

    fn receive(&self, session: &Session) -> Result<BytesMut> {
        // Whatever goes wrong here, the place of the next message is lost.
        let fatal = |error: Error| error!(CONNECTION_FAILURE, "{}", error.message);
        match self.buffered_message().map_err(fatal)? {
            Some(message) => Ok(message),
            None => block_on(session, Wait::ClientRead, |cx| {
                self.poll_message(cx, frontend::frame).map_err(fatal)
            }),
        }
    }
}
