//! The rows that a portal keeps, encoded, and charged to its session's memory.
//!
//! A field is a 32-bit length and then its value as a table would store it. NULL has a length of its
//! own. A value that no table can store, such as a record, is kept as it is, and its field is its number.

use std::rc::Rc;

use bytes::{Buf, BufMut};
use cohort_types::{Type, Value, row};
use cohort_wire::Result;

use super::Session;

const NULL: u32 = u32::MAX;

pub struct KeptRows {
    session: Rc<Session>,
    types: Vec<Type>,
    bytes: Vec<u8>,
    /// Where each row begins.
    starts: Vec<usize>,
    unencoded: Vec<Value>,
    charged: usize,
}

impl KeptRows {
    pub fn new(session: &Session, types: &[Type]) -> Self {
        let (session, types) = (session.shared(), types.to_vec());
        Self { session, types, bytes: Vec::new(), starts: Vec::new(), unencoded: Vec::new(), charged: 0 }
    }

    pub fn len(&self) -> u64 {
        self.starts.len() as u64
    }

    pub fn push(&mut self, values: &[Value]) -> Result<()> {
        let (start, mut size) = (self.bytes.len(), size_of::<usize>());
        for (&ty, value) in self.types.iter().zip(values) {
            if value.is_null() {
                self.bytes.put_u32(NULL);
            } else if ty.scalar().is_pseudo() {
                self.bytes.put_u32(self.unencoded.len() as u32);
                self.unencoded.push(value.clone());
                size += size_of::<Value>() + value.heap_size();
            } else {
                let field = self.bytes.len();
                self.bytes.put_u32(0);
                row::encode(&mut self.bytes, ty, value)?;
                let length = self.bytes.len() - field - size_of::<u32>();
                (&mut self.bytes[field..]).put_u32(length as u32);
            }
        }
        self.starts.push(start);
        size += self.bytes.len() - start;
        self.charged += size;
        self.session.exec.charge(size)
    }

    /// Reads the row with this number, counted from zero.
    pub fn read(&self, number: u64, values: &mut Vec<Value>) -> Result<()> {
        let mut rest = &self.bytes[self.starts[number as usize]..];
        values.clear();
        for &ty in &self.types {
            values.push(match rest.get_u32() {
                NULL => Value::Null,
                number if ty.scalar().is_pseudo() => self.unencoded[number as usize].clone(),
                length => {
                    let contents;
                    (contents, rest) = rest.split_at(length as usize);
                    row::decode(ty, contents)?
                }
            });
        }
        Ok(())
    }
}

impl Drop for KeptRows {
    fn drop(&mut self) {
        self.session.exec.refund(self.charged);
    }
}
