//! A disk in memory, which keeps no promise beyond those of [`Device`].

mod file;
mod folder;

use std::cell::RefCell;
use std::io::{Error, ErrorKind, Result};
use std::path::Path;
use std::sync::OnceLock;

use cohort_disk::{Device, Handle};

use self::file::{File, SECTOR};
use self::folder::{Folder, Node};
use crate::chance::{self, one_in, within};
use crate::faults::{self, Action, Area, Ending, Ignored};

struct Contents {
    files: Vec<File>,
    /// The first is the root.
    folders: Vec<Folder>,
}

thread_local! {
    static CONTENTS: RefCell<Contents> =
        RefCell::new(Contents { files: Vec::new(), folders: vec![Folder::default()] });
}

pub fn cut_power() {
    CONTENTS.with_borrow_mut(|contents| {
        contents.files.iter_mut().for_each(File::cut_power);
        contents.folders.iter_mut().for_each(Folder::cut_power);
    });
}

/// The kernel does this for processes that die.
pub fn release_locks() {
    CONTENTS.with_borrow_mut(|contents| contents.files.iter_mut().for_each(|file| file.locks.clear()));
}

impl Contents {
    fn find(&self, path: &Path) -> Result<Node> {
        let mut names = path.iter().skip(1);
        let found = names.try_fold(Node::Folder(0), |node, name| match node {
            Node::Folder(number) => self.folders[number].names.get(name.to_str()?).copied(),
            Node::File(_) => None,
        });
        found.ok_or(ErrorKind::NotFound.into())
    }

    fn folder(&mut self, path: &Path) -> Result<&mut Folder> {
        match self.find(path)? {
            Node::Folder(number) => Ok(&mut self.folders[number]),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    fn parent(&mut self, path: &Path) -> Result<&mut Folder> {
        self.folder(path.parent().ok_or(ErrorKind::InvalidInput)?)
    }

    fn new_file(&mut self) -> usize {
        self.files.push(File::default());
        self.files.len() - 1
    }
}

fn name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

fn no_space() -> Error {
    chance::count("faults: ENOSPC");
    ErrorKind::StorageFull.into()
}

fn change_names<T>(
    action: Action,
    path: &Path,
    change: impl FnOnce(&mut Contents) -> Result<T>,
) -> Result<T> {
    faults::operate(action, Area::of(path), (path, 0, 0), || CONTENTS.with_borrow_mut(change))
}

fn find_or_create(path: &Path, make: impl FnOnce(&mut Contents) -> Node) -> Result<Node> {
    CONTENTS.with_borrow(|contents| contents.find(path)).or_else(|_| {
        change_names(Action::Create, path, |contents| {
            contents.find(path).or_else(|_| {
                if faults::is_full() {
                    return Err(no_space());
                }
                let node = make(contents);
                contents.parent(path)?.set_name(node, name(path));
                Ok(node)
            })
        })
    })
}

pub struct Disk;

impl Device for Disk {
    fn create_folder(&self, path: &Path) -> Result<()> {
        let make = |contents: &mut Contents| {
            contents.folders.push(Folder::default());
            Node::Folder(contents.folders.len() - 1)
        };
        find_or_create(path, make).map(drop)
    }

    fn open(&self, path: &Path, create: bool) -> Result<Box<dyn Handle>> {
        let node = if create {
            find_or_create(path, |contents| Node::File(contents.new_file()))
        } else {
            CONTENTS.with_borrow(|contents| contents.find(path))
        };
        match node? {
            Node::File(number) => Ok(Open::boxed(number, path)),
            Node::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    fn temporary(&self, folder: &Path) -> Result<Box<dyn Handle>> {
        let number = CONTENTS.with_borrow_mut(Contents::new_file);
        Ok(Open::boxed(number, folder))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        assert_eq!(from.parent(), to.parent(), "a rename between folders is not simulated");
        change_names(Action::Rename, to, |contents| {
            let node = contents.find(from)?;
            contents.parent(to).map(|folder| folder.set_name(node, name(to)))
        })
    }

    fn remove(&self, path: &Path) -> Result<()> {
        change_names(Action::Remove, path, |contents| {
            let node = contents.find(path)?;
            contents.parent(path).map(|folder| folder.set_name(node, None))
        })
    }

    fn names(&self, folder: &Path) -> Result<Vec<String>> {
        CONTENTS.with_borrow_mut(|contents| Ok(contents.folder(folder)?.names.keys().cloned().collect()))
    }

    fn sync_folder(&self, path: &Path) -> Result<()> {
        change_names(Action::SyncFolder, path, |contents| {
            let folder = contents.folder(path)?;
            if faults::ignored() != Some(Ignored::DirectorySync) {
                folder.sync();
            }
            Ok(())
        })
    }

    fn halt(&self) -> ! {
        assert!(faults::has_failed(), "the server halted although the disk had not failed");
        faults::end(Ending::Halt)
    }
}

struct Open {
    number: usize,
    path: Box<Path>,
    area: Area,
    /// Whether the lock that it holds is exclusive.
    lock: OnceLock<bool>,
}

impl Open {
    fn boxed(number: usize, path: &Path) -> Box<dyn Handle> {
        Box::new(Self { number, path: path.into(), area: Area::of(path), lock: OnceLock::new() })
    }

    fn file<T>(&self, work: impl FnOnce(&mut File) -> T) -> T {
        CONTENTS.with_borrow_mut(|contents| work(&mut contents.files[self.number]))
    }

    fn operate<T>(
        &self,
        action: Action,
        offset: u64,
        len: usize,
        work: impl FnOnce(&mut File) -> Result<T>,
    ) -> Result<T> {
        faults::operate(action, self.area, (&self.path, offset, len), || self.file(work))
    }
}

impl Handle for Open {
    fn size(&self) -> Result<u64> {
        Ok(self.file(|file| file.size() as u64))
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<usize> {
        self.operate(Action::Read, offset, bytes.len(), |file| {
            if one_in(200) {
                file.forget_cache();
            }
            Ok(file.read(offset as usize, bytes))
        })
    }

    fn try_read_at(&self, offset: u64, bytes: &mut [u8]) -> bool {
        !one_in(4) && self.file(|file| file.read(offset as usize, bytes)) == bytes.len()
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize> {
        self.operate(Action::Write, offset, bytes.len(), |file| {
            let (offset, mut len) = (offset as usize, bytes.len());
            if faults::is_full() {
                len = Some(file.room(offset, len)).filter(|&room| room > 0).ok_or_else(no_space)?;
            }
            if len > SECTOR && faults::shortens_write() {
                len = len.min((offset + within(1..len as u64) as usize).next_multiple_of(SECTOR) - offset);
            }
            file.write(offset, &bytes[..len]);
            Ok(len)
        })
    }

    fn reserve(&self, offset: u64, len: u64) -> Result<()> {
        self.operate(Action::Reserve, offset, len as usize, |file| {
            if faults::is_full() && file.room(offset as usize, len as usize) < len as usize {
                return Err(no_space());
            }
            file.reserve(offset as usize, len as usize);
            Ok(())
        })
    }

    fn truncate(&self, len: u64) -> Result<()> {
        self.operate(Action::Truncate, len, 0, |file| {
            file.resize(len as usize);
            Ok(())
        })
    }

    fn sync(&self) -> Result<()> {
        let synced = self.operate(Action::Sync, 0, 0, |file| {
            if !matches!(
                (faults::ignored(), self.area),
                (Some(Ignored::WalSync), Area::Wal) | (Some(Ignored::DoubleWriteSync), Area::DoubleWrite)
            ) {
                file.sync();
            }
            Ok(())
        });
        synced.inspect_err(|_| self.file(File::fail_sync))
    }

    fn bypass_cache(&self) {}

    fn forget_cache(&self) {
        self.file(File::forget_cache);
    }

    fn try_lock(&self, exclusive: bool) -> Result<bool> {
        let is_free = self.file(|file| file.locks.iter().all(|&held| !held && !exclusive));
        if is_free && self.lock.set(exclusive).is_ok() {
            self.file(|file| file.locks.push(exclusive));
        }
        Ok(is_free)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let Some(&exclusive) = self.lock.get() {
            self.file(|file| {
                file.locks.swap_remove(file.locks.iter().position(|&it| it == exclusive).expect("held"))
            });
        }
    }
}
