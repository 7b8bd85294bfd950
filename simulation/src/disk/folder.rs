//! One folder. Each change to its names since the last sync survives a power cut or not, whatever
//! happens to the others. A rename is one change.

use std::collections::BTreeMap;

use crate::chance::{self, one_in};

/// The number of a file or of a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Node {
    File(usize),
    Folder(usize),
}

type Names = BTreeMap<String, Node>;

/// Gives a node its only name, or none.
struct Change(Node, Option<String>);

impl Change {
    fn apply(&self, names: &mut Names) {
        names.retain(|_, node| *node != self.0);
        names.extend(self.1.clone().map(|name| (name, self.0)));
    }
}

#[derive(Default)]
pub struct Folder {
    pub names: Names,
    durable: Names,
    pending: Vec<Change>,
}

impl Folder {
    pub fn set_name(&mut self, node: Node, name: Option<&str>) {
        let change = Change(node, name.map(Into::into));
        change.apply(&mut self.names);
        self.pending.push(change);
    }

    pub fn sync(&mut self) {
        self.pending.drain(..).for_each(|change| change.apply(&mut self.durable));
    }

    pub fn cut_power(&mut self) {
        let made = self.pending.len();
        self.pending.retain(|_| one_in(2));
        chance::add("disk: creations, renames and removals undone", (made - self.pending.len()) as u64);
        self.sync();
        self.names.clone_from(&self.durable);
    }
}
