//! Hash tables that must answer for one key at a time, and so cannot be partitioned.
//!
//! Each is a [`HashTable`] until that is full, and then moves to a [`HashFile`].

use cohort_types::{Type, Value};
use cohort_wire::{Error, Result};

use super::hash_file::{FileSearch, HashFile, HashFileWriter};
use super::hash_table::HashTable;
use crate::session::Session;

/// Each file of a [`KeySet`] is more than this many times as large as the next.
const FILE_RATIO: usize = 4;

/// Takes all its rows before the first search.
pub enum Lookup {
    Memory(HashTable),
    File(HashFile),
}

pub struct LookupBuilder<'a> {
    session: &'a Session,
    key_types: Vec<Type>,
    table: HashTable,
    writer: Option<Box<HashFileWriter<'a>>>,
}

impl<'a> LookupBuilder<'a> {
    /// Each row has `values` values after its keys.
    pub fn new(session: &'a Session, key_types: Vec<Type>, values: usize) -> Self {
        Self {
            table: HashTable::new(session, key_types.iter().copied(), values),
            session,
            key_types,
            writer: None,
        }
    }

    #[inline]
    pub fn push<'v>(&mut self, keys: &'v [Value], values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        match &mut self.writer {
            Some(writer) => writer.push(keys, values),
            None => self.table.append(keys, values).map(drop),
        }
    }

    /// Adds a row of keys alone, unless it is known to be a repeat. Tells whether it did.
    pub fn push_unseen(&mut self, keys: &[Value]) -> Result<bool> {
        match &mut self.writer {
            Some(writer) => writer.push(keys, []).map(|()| true),
            None => Ok(self.table.find_or_insert(keys, [])?.1),
        }
    }

    /// If the rows in memory have outgrown it, hands them over.
    #[inline]
    pub fn take_if_full(&mut self) -> Option<HashTable> {
        self.table.is_full(0).then(|| std::mem::replace(&mut self.table, HashTable::new(self.session, [], 0)))
    }

    /// To be called after each row, unless [`Self::take_if_full`] is.
    #[inline]
    pub fn spill_if_full(&mut self) -> Result<()> {
        if let Some(full) = self.take_if_full() {
            self.writer = Some(Box::new(writer_with(self.session, &self.key_types, &full)?));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Lookup> {
        if let Some(writer) = self.writer {
            return writer.finish().map(Lookup::File);
        }
        self.table.link_all();
        Ok(Lookup::Memory(self.table))
    }
}

fn writer_with<'a>(
    session: &'a Session,
    key_types: &[Type],
    table: &HashTable,
) -> Result<HashFileWriter<'a>> {
    let mut writer = HashFileWriter::new(session, key_types);
    (0..table.len())
        .map(|number| table.row(number))
        .try_for_each(|(keys, values)| writer.push(keys, values))?;
    Ok(writer)
}

impl Lookup {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Memory(table) => table.len(),
            Self::File(file) => file.len(),
        }
    }

    #[inline]
    pub fn contains(&self, keys: &[Value]) -> Result<bool> {
        match self {
            Self::Memory(table) => Ok(table.contains(keys)),
            Self::File(file) => file.contains(&mut FileSearch::default(), keys),
        }
    }

    /// Gives `each` the number and the values of the rows with these keys, in the order they were added,
    /// until it returns true. Tells whether it did.
    #[inline]
    pub fn any_match<E: From<Error>>(
        &self,
        search: &mut FileSearch,
        keys: &[Value],
        mut each: impl FnMut(usize, &[Value]) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let mut cursor = None;
        match self {
            Self::Memory(table) => cursor = Some(table.search(keys)),
            Self::File(file) => file.start(search, Some(keys)),
        }
        loop {
            let found = match (self, &mut cursor) {
                (Self::Memory(table), Some(cursor)) => {
                    table.next(cursor, keys).map(|number| (number, table.row(number).1))
                }
                (Self::Memory(_), None) => None,
                (Self::File(file), _) => {
                    file.next(search, keys)?.map(|(number, row)| (number, &row[keys.len()..]))
                }
            };
            let Some((number, values)) = found else { return Ok(false) };
            if each(number, values)? {
                return Ok(true);
            }
        }
    }

    /// Likewise for all rows, in any order, with their keys too.
    pub fn any_row<E: From<Error>>(
        &self,
        mut each: impl FnMut(usize, (&[Value], &[Value])) -> Result<bool, E>,
    ) -> Result<bool, E> {
        match self {
            Self::Memory(table) => {
                for number in 0..table.len() {
                    if each(number, table.row(number))? {
                        return Ok(true);
                    }
                }
            }
            Self::File(file) => {
                let mut search = FileSearch::default();
                file.start(&mut search, None);
                while let Some((number, row)) = file.next(&mut search, &[])? {
                    if each(number, row.split_at(file.key_count()))? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}

/// A set that is searched while it grows. A full table becomes a file, and takes in the smaller files, so
/// that there are only logarithmically many to search.
pub struct KeySet<'a> {
    recent: LookupBuilder<'a>,
    files: Vec<HashFile>,
    search: FileSearch,
}

impl<'a> KeySet<'a> {
    pub fn new(session: &'a Session, key_types: Vec<Type>) -> Self {
        Self {
            recent: LookupBuilder::new(session, key_types, 0),
            files: Vec::new(),
            search: FileSearch::default(),
        }
    }

    /// Tells whether the keys are new.
    pub fn insert(&mut self, keys: &[Value]) -> Result<bool> {
        for file in &self.files {
            if file.contains(&mut self.search, keys)? {
                return Ok(false);
            }
        }
        let is_new = self.recent.push_unseen(keys)?;
        if let Some(full) = self.recent.take_if_full() {
            let (session, key_types) = (self.recent.session, std::mem::take(&mut self.recent.key_types));
            let (mut writer, mut rows) = (writer_with(session, &key_types, &full)?, full.len());
            drop(full);
            while let Some(file) = self.files.pop_if(|file| file.len() <= rows * FILE_RATIO) {
                rows += file.len();
                Lookup::File(file).any_row(|_, (keys, _)| writer.push(keys, []).map(|()| false))?;
            }
            self.files.push(writer.finish()?);
            self.recent = LookupBuilder::new(session, key_types, 0);
        }
        Ok(is_new)
    }
}
