//! The clients: writers, which tell the model what they do, a reader, and an administrator.

use std::cell::RefCell;

use crate::chance::{self, one_in, pick, within};
use crate::connection::{Connection, Refused, Rows, pause};
use crate::faults::{self, Phase};
use crate::model::{ACCOUNTS, Model, Prepared, Row, SHARED_TABLE, State, Table, WRITERS};

const HOT_ACCOUNTS: u64 = 2;
const ROW_IDS: u64 = 60;
const TABLES_EACH: u64 = 2;
/// In microseconds.
pub const RETRY_PAUSE: u64 = 30_000;

const COLUMNS: &str =
    "(owner int, id int, tag text, stamp bigint, repeats int, body text, PRIMARY KEY (owner, id))";

pub fn schema() -> String {
    format!(
        "CREATE TABLE progress (owner int PRIMARY KEY, stamp bigint);
         INSERT INTO progress SELECT n - 1, 0 FROM generate_series(1, {WRITERS}) n;
         CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, stamp bigint, filler text);
         INSERT INTO accounts SELECT n - 1, 0, 0, repeat('.', 500) FROM generate_series(1, {ACCOUNTS}) n;
         CREATE TABLE {SHARED_TABLE} {COLUMNS};
         CREATE INDEX {SHARED_TABLE}_tag ON {SHARED_TABLE} (tag);
         CREATE UNLOGGED TABLE notes (body text);
         CREATE SEQUENCE numbers"
    )
}

pub fn number<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("\"{text}\" is not a number"))
}

/// Tells the model of the stamps in the first column.
fn show(model: &RefCell<Model>, rows: &Rows) {
    rows.iter().for_each(|row| model.borrow_mut().show(number(&row[0])));
}

fn is_open() -> bool {
    faults::phase() < Phase::Stop
}

pub struct Writer<'a> {
    pub connection: &'a Connection,
    pub model: &'a RefCell<Model>,
    pub owner: usize,
}

impl Writer<'_> {
    pub fn run(&self) {
        self.finish_prepared();
        while is_open() {
            if one_in(30) {
                self.compact();
            }
            let mut state = self.model.borrow().writers[self.owner].latest().clone();
            state.stamp = self.model.borrow_mut().new_stamp();
            let stamp = state.stamp;
            if self.transact(state).is_err() {
                self.model.borrow_mut().abort(self.owner, stamp);
                self.model.borrow_mut().writers[self.owner].prepared = None;
                self.connection.read("ROLLBACK");
                chance::count("transactions: rolled back");
                pause(if faults::may_refuse_writes() { RETRY_PAUSE } else { 100 });
            }
        }
    }

    /// Only for tables of its own, since an older snapshot finds a rewritten table empty.
    fn compact(&self) {
        let names = self.model.borrow().writers[self.owner].latest().tables.clone().into_keys();
        for name in names.filter(|name| name != SHARED_TABLE) {
            chance::add("statements: VACUUM FULL", self.send(&format!("VACUUM FULL {name}")).is_ok().into());
        }
    }

    fn send(&self, sql: &str) -> Result<(), Refused> {
        self.connection.write(sql).map(drop)
    }

    fn transact(&self, mut state: State) -> Result<(), Refused> {
        let (owner, stamp, is_two_phase) = (self.owner, state.stamp, one_in(8));
        let isolation = if one_in(6) { pick(&["REPEATABLE READ", "SERIALIZABLE"]) } else { "READ COMMITTED" };
        self.send(&format!("BEGIN ISOLATION LEVEL {isolation}"))?;
        state.is_synchronous = is_two_phase || !one_in(6);
        if !state.is_synchronous {
            self.send("SET LOCAL synchronous_commit = off")?;
        }
        self.send(&format!("UPDATE progress SET stamp = {stamp} WHERE owner = {owner}"))?;
        let mut has_ddl = false;
        (0..within(1..4)).try_for_each(|_| self.step(&mut state, &mut has_ddl))?;

        if one_in(12) {
            return Err(Refused);
        } else if is_two_phase {
            let prepared = |must_survive| Some(Prepared { state: state.clone(), must_survive, has_ddl });
            self.model.borrow_mut().writers[owner].prepared = prepared(false);
            self.send(&format!("PREPARE TRANSACTION '{stamp}'"))?;
            self.model.borrow_mut().writers[owner].prepared = prepared(true);
            chance::count("transactions: prepared");
            self.finish_prepared();
        } else {
            let kind = if state.is_synchronous { "committed" } else { "committed asynchronously" };
            self.model.borrow_mut().writers[owner].states.push(state);
            self.send("COMMIT")?;
            self.model.borrow_mut().show(stamp);
            chance::count(&format!("transactions: {kind}"));
            faults::note_commit();
        }
        Ok(())
    }

    /// Commits or rolls back the writer's prepared transaction, if it has one.
    pub fn finish_prepared(&self) {
        let writer =
            || std::cell::RefMut::map(self.model.borrow_mut(), |model| &mut model.writers[self.owner]);
        let Some(prepared) = writer().prepared.clone() else { return };
        let stamp = prepared.state.stamp;
        pause(if one_in(4) { 20_000 } else { 500 });
        if one_in(8) {
            _ = self.send("CHECKPOINT");
        }
        let commits = !one_in(4);
        if commits {
            writer().states.push(prepared.state);
        } else {
            writer().prepared = Some(Prepared { must_survive: false, ..prepared });
        }
        let sql = format!("{} PREPARED '{stamp}'", if commits { "COMMIT" } else { "ROLLBACK" });
        while self.send(&sql).is_err() {
            pause(RETRY_PAUSE);
        }
        writer().prepared = None;
        let mut model = self.model.borrow_mut();
        if commits { model.show(stamp) } else { model.abort(self.owner, stamp) }
    }

    fn step(&self, state: &mut State, has_ddl: &mut bool) -> Result<(), Refused> {
        match within(0..20) {
            0..6 => self.transfer(state),
            6..13 => self.change_rows(state),
            13..15 => {
                *has_ddl = true;
                self.change_table(state)
            }
            15..17 => self.savepoint(state, has_ddl),
            17 => {
                self.model.borrow_mut().loses_notes |= is_open();
                self.send("INSERT INTO notes VALUES (repeat('note', 500))")
            }
            _ => self.take_numbers(),
        }
    }

    fn transfer(&self, state: &mut State) -> Result<(), Refused> {
        let (amount, stamp) = (within(1..1000) as i64, state.stamp);
        for change in [amount, -amount] {
            let id = within(0..if one_in(2) { HOT_ACCOUNTS } else { ACCOUNTS as u64 });
            if one_in(3) {
                // This sees the last writer's commit as soon as its lock is free, before its flush.
                let sql = format!("SELECT stamp FROM accounts WHERE id = {id} FOR UPDATE");
                show(self.model, &self.connection.write(&sql)?);
            }
            self.send(&format!(
                "UPDATE accounts SET balance = balance + {change}, stamp = {stamp} WHERE id = {id}"
            ))?;
            state.balances[id as usize] += change;
        }
        chance::count("statements: transfers");
        Ok(())
    }

    fn change_rows(&self, state: &mut State) -> Result<(), Refused> {
        let (owner, stamp) = (self.owner, state.stamp);
        let name = pick(&state.tables.keys().cloned().collect::<Vec<_>>());
        let rows = &mut state.tables.get_mut(&name).expect("it was picked").rows;
        let (repeats, most) = if one_in(6) { (within(2000..6000), 2) } else { (within(0..300), 12) };
        let first = within(0..ROW_IDS);
        let last = first + within(0..most);
        let row = Row { stamp, repeats };
        let values = format!("{stamp}, {repeats}, repeat('{stamp}.', {repeats})");
        let range = |first, last| format!("owner = {owner} AND id BETWEEN {first} AND {last}");
        let (kind, count, sql) = match within(0..8) {
            0..4 => {
                rows.extend((first..=last).map(|id| (id, row)));
                // Long keys that differ at their ends make for tall trees.
                let sql = format!(
                    "INSERT INTO {name} SELECT {owner}, id, lpad((id * {stamp} % 997)::text, 700, '.'), {values} \
                     FROM generate_series({first}, {last}) id ON CONFLICT (owner, id) DO UPDATE \
                     SET (tag, stamp, repeats, body) = (excluded.tag, {values})"
                );
                ("INSERT", (first..=last).count(), sql)
            }
            4..6 => {
                rows.range_mut(first..=last).for_each(|(_, old)| *old = row);
                (
                    "UPDATE",
                    rows.range(first..=last).count(),
                    format!(
                        "UPDATE {name} SET (stamp, repeats, body) = ({values}) WHERE {}",
                        range(first, last)
                    ),
                )
            }
            _ => {
                let (first, last) = if one_in(3) { (0, 2 * ROW_IDS) } else { (first, last) };
                let count = rows.range(first..=last).count();
                rows.retain(|id, _| !(first..=last).contains(id));
                ("DELETE", count, format!("DELETE FROM {name} WHERE {}", range(first, last)))
            }
        };
        self.send(&sql)?;
        assert_eq!(self.connection.tag().rsplit(' ').next().map(number), Some(count), "rows met by {sql}");
        chance::count(&format!("statements: {kind}"));
        Ok(())
    }

    fn change_table(&self, state: &mut State) -> Result<(), Refused> {
        let name = format!("own_{}_{}", self.owner, within(0..TABLES_EACH));
        let sql = match state.tables.get_mut(&name) {
            None => {
                state.tables.insert(name.clone(), Table::default());
                format!("CREATE TABLE {name} {COLUMNS}")
            }
            Some(_) if one_in(4) => {
                state.tables.remove(&name);
                format!("DROP TABLE {name}")
            }
            Some(table) if one_in(3) => {
                table.rows.clear();
                format!("TRUNCATE {name}")
            }
            Some(table) => {
                table.is_indexed ^= true;
                if table.is_indexed {
                    format!("CREATE INDEX {name}_tag ON {name} (tag)")
                } else {
                    format!("DROP INDEX {name}_tag")
                }
            }
        };
        self.send(&sql)?;
        chance::count("statements: DDL");
        Ok(())
    }

    fn savepoint(&self, state: &mut State, has_ddl: &mut bool) -> Result<(), Refused> {
        let before = state.clone();
        let name = format!("s{}", self.model.borrow_mut().new_stamp());
        self.send(&format!("SAVEPOINT {name}"))?;
        if (0..within(1..3)).try_for_each(|_| self.step(state, has_ddl)).is_err() || !one_in(3) {
            *state = before;
            self.send(&format!("ROLLBACK TO {name}"))?;
            chance::count("statements: ROLLBACK TO");
        }
        Ok(())
    }

    fn take_numbers(&self) -> Result<(), Refused> {
        let sql = format!("SELECT nextval('numbers') FROM generate_series(1, {})", pick(&[1, 3, 70]));
        for row in self.connection.write(&sql)? {
            let is_new = self.model.borrow_mut().numbers.insert(number(&row[0]));
            assert!(is_new, "the sequence gave {} a second time", row[0]);
        }
        chance::count("statements: nextval");
        Ok(())
    }
}

pub fn read(connection: &Connection, model: &RefCell<Model>) {
    while is_open() {
        match within(0..8) {
            0 => {
                let sql = format!(
                    "SELECT max(stamp), bool_and({INTACT}) FROM {SHARED_TABLE} WHERE id % 4 = 0 HAVING count(*) > 0"
                );
                let rows = connection.read(&sql);
                assert!(rows.iter().all(|row| row[1] == "t"), "a reader saw a damaged value");
                show(model, &rows);
            }
            1..4 => {
                let rows = connection.read("SELECT max(stamp), sum(balance) FROM accounts");
                assert_eq!(rows[0][1], "0", "a reader saw half a transfer");
                show(model, &rows);
            }
            _ => show(model, &connection.read("SELECT stamp FROM progress")),
        }
        chance::count(if faults::is_full() {
            "statements: reads on a full disk"
        } else {
            "statements: reads"
        });
        pause(if faults::may_refuse_writes() { RETRY_PAUSE } else { 4000 });
    }
}

/// True of every row that a writer has stored.
pub const INTACT: &str = "body = repeat(stamp || '.', repeats)";

pub fn administer(connection: &Connection, model: &RefCell<Model>) {
    while is_open() {
        pause(if faults::may_refuse_writes() { 4 * RETRY_PAUSE } else { 30_000 });
        let owner = within(0..WRITERS as u64) as usize;
        let table = pick(&model.borrow().writers[owner].latest().tables.keys().cloned().collect::<Vec<_>>());
        let (kind, sql) = match within(0..8) {
            0..2 => ("CHECKPOINT", "CHECKPOINT".into()),
            2 => ("VACUUM", "VACUUM (SKIP_LOCKED)".into()),
            _ => ("VACUUM", format!("VACUUM {table}")),
        };
        if connection.write(&sql).is_ok() {
            chance::count(&format!("statements: {kind}"));
        }
    }
}
