//! The socket pair between the supervisor and a child.
//!
//! Down it go accepted connections, one byte and one descriptor each. Up it comes a byte for each
//! connection that has ended. When the supervisor shuts its end, the child is to stop.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};

use super::listeners::Transport;

pub enum Message {
    /// The descriptor is missing if the child had no room for another.
    Connection(Transport, Option<OwnedFd>),
    Stop,
}

pub fn send(channel: impl AsFd, transport: Transport, connection: &OwnedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, descriptors) = (SendAncillaryBuffer::new(&mut space), [connection.as_fd()]);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(channel, &[IoSlice::new(&[transport as u8])], &mut control, SendFlags::NOSIGNAL)?;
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
    if rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut byte)], &mut control, RecvFlags::empty())?
        .bytes
        == 0
    {
        return Ok(Message::Stop);
    }
    let connection = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok(Message::Connection(
        if byte == [Transport::Tcp as u8] { Transport::Tcp } else { Transport::Unix },
        connection,
    ))
}
