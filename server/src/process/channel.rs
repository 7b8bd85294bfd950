//! The socket pair between the supervisor and a child.
//!
//! Down it go accepted connections and reloaded settings, one byte and one descriptor each. Up it
//! comes a byte for each connection that has ended. When the supervisor shuts its end, the child is
//! to stop.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};

use super::listeners::Transport;

/// The byte that comes with settings. A connection's is its [`Transport`].
const RELOAD: u8 = u8::MAX;

/// A descriptor is missing if the child had no room for another.
pub enum Message {
    Connection(Transport, Option<OwnedFd>),
    Reload(Option<OwnedFd>),
    Stop,
}

pub fn send(channel: impl AsFd, transport: Transport, connection: &OwnedFd) -> io::Result<()> {
    send_descriptor(channel, transport as u8, connection, SendFlags::NOSIGNAL)
}

/// Fails if the channel is full, since vacuum may not read it for hours.
pub fn send_reload(channel: impl AsFd, packed: &OwnedFd) -> io::Result<()> {
    send_descriptor(channel, RELOAD, packed, SendFlags::NOSIGNAL | SendFlags::DONTWAIT)
}

fn send_descriptor(channel: impl AsFd, byte: u8, descriptor: &OwnedFd, flags: SendFlags) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, descriptors) = (SendAncillaryBuffer::new(&mut space), [descriptor.as_fd()]);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(channel, &[IoSlice::new(&[byte])], &mut control, flags)?;
    Ok(())
}

/// Gives how many of the `count` connections it has reported.
pub fn report_ended(channel: impl AsFd, count: usize) -> io::Result<usize> {
    const BYTES: [u8; 256] = [0; _];
    Ok(rustix::net::send(channel, &BYTES[..count.min(BYTES.len())], SendFlags::NOSIGNAL)?)
}

pub fn receive(channel: impl AsFd) -> io::Result<Message> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, mut byte) = (RecvAncillaryBuffer::new(&mut space), [0]);
    let received =
        rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut byte)], &mut control, RecvFlags::empty())?;
    if received.bytes == 0 {
        return Ok(Message::Stop);
    }
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok(match byte {
        [RELOAD] => Message::Reload(descriptor),
        [byte] if byte == Transport::Tcp as u8 => Message::Connection(Transport::Tcp, descriptor),
        _ => Message::Connection(Transport::Unix, descriptor),
    })
}
