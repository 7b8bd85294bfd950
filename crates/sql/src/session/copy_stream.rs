//! The messages that carry the data of COPY, in both directions.

use bytes::{Buf, BytesMut};
use cohort_wire::backend::{self as wire, Signal};
use cohort_wire::frontend::{HEADER_BYTES, Message};
use cohort_wire::{Format, Result, error};

use super::Session;

fn format(binary: bool) -> Format {
    if binary { Format::Binary } else { Format::Text }
}

impl Session {
    pub(crate) fn begin_copy_in(&self, binary: bool, columns: usize) -> Result<()> {
        wire::copy_in_response(&mut self.out(), format(binary), columns);
        self.client.send(self)
    }

    /// The next piece of data, or `None` when the client has sent all of it.
    pub(crate) fn read_copy_data(&self) -> Result<Option<BytesMut>> {
        loop {
            let mut frame = self.client.receive(self)?;
            match Message::decode(&frame)? {
                Message::CopyData(_) => {
                    frame.advance(HEADER_BYTES);
                    return Ok(Some(frame));
                }
                Message::CopyDone => return Ok(None),
                Message::CopyFail(reason) => {
                    return Err(error!(QUERY_CANCELED, "COPY from stdin failed: {reason}"));
                }
                // A driver sends these after Execute without knowing that the statement is a COPY.
                Message::Flush | Message::Sync => {}
                _ => {
                    let tag = frame[0];
                    let error = error!(
                        PROTOCOL_VIOLATION,
                        "unexpected message type 0x{tag:02X} during COPY from stdin"
                    );
                    self.write_diagnostic(wire::Severity::Error, &error, "");
                    let reason = "terminating connection because protocol synchronization was lost";
                    return Err(error!(CONNECTION_FAILURE, "{reason}"));
                }
            }
        }
    }

    pub(crate) fn begin_copy_out(&self, binary: bool, columns: usize) -> Result<()> {
        wire::copy_out_response(&mut self.out(), format(binary), columns);
        self.send_if_full()
    }

    pub(crate) fn write_copy_data(&self, data: &[u8]) -> Result<()> {
        wire::copy_data(&mut self.out(), data);
        self.send_if_full()
    }

    pub(crate) fn end_copy_out(&self) -> Result<()> {
        self.signal(Signal::CopyDone);
        self.send_if_full()
    }
}
