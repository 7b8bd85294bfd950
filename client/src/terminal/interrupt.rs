//! Ctrl-C: a thread of its own cancels the running statement, whatever the main thread is blocked on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use bytes::BytesMut;
use cohort_client::{Settings, Transport};
use postgres_protocol::message::frontend;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::signal::unix::{SignalKind, signal};

const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

/// Held while a cancel is under way, so that it cannot hit a later statement.
static RUNNING: Mutex<Option<Key>> = Mutex::new(None);
static RAISED: AtomicBool = AtomicBool::new(false);

/// All that it takes to cancel what one session is doing.
#[derive(Clone)]
pub struct Key {
    server: Settings,
    request: BytesMut,
}

impl Key {
    pub fn new(settings: &Settings, transport: &Transport, process: i32, secret: i32) -> Result<Self> {
        let mut key = Self { server: settings.clone(), request: BytesMut::new() };
        key.server.set("host", &transport.host)?;
        key.server.set("hostaddr", &transport.address)?;
        key.server.set("port", &transport.port.to_string())?;
        frontend::cancel_request(process, secret, &mut key.request);
        Ok(key)
    }

    async fn cancel(&self) -> Result<()> {
        let mut transport = Transport::open(&self.server).await?;
        transport.write_all(&self.request).await?;
        transport.flush().await?;
        // The server hangs up once it has passed the request on.
        transport.read_u8().await.ok();
        Ok(())
    }
}

/// Says which session Ctrl-C is to cancel from now on.
pub fn aim(key: Option<Key>) {
    *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = key;
}

pub fn is_raised() -> bool {
    RAISED.load(Ordering::Relaxed)
}

pub fn clear() {
    RAISED.store(false, Ordering::Relaxed);
}

/// Starts the thread. Unless someone is at a prompt, the program ends at a Ctrl-C that has nothing to
/// cancel, and at a second one.
pub fn listen(is_interactive: bool) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut signals = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
    std::thread::spawn(move || {
        while runtime.block_on(signals.recv()).is_some() {
            let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
            let is_repeat = RAISED.swap(true, Ordering::Relaxed);
            if let Some(key) = &*running {
                let sent =
                    runtime.block_on(async { tokio::time::timeout(CANCEL_TIMEOUT, key.cancel()).await? });
                if let Err(error) = sent {
                    eprintln!("could not cancel: {error}");
                }
            }
            if !is_interactive && (is_repeat || running.is_none()) {
                std::process::exit(crate::EXIT_INTERRUPTED.into());
            }
        }
    });
    Ok(())
}
