//! What a session tells values about itself: its settings, its clock and its catalog.

use cohort_types::{Context, DateStyle, IntervalStyle, Text, TimeZone, Type};
use cohort_wire::Result;

use super::Session;
use crate::catalog::system;

impl Context for Session {
    fn time_zone(&self) -> TimeZone {
        self.settings.hot.borrow().time_zone.clone()
    }

    fn date_style(&self) -> DateStyle {
        self.settings.hot.borrow().date_style
    }

    fn interval_style(&self) -> IntervalStyle {
        self.settings.hot.borrow().interval_style
    }

    fn escapes_bytea(&self) -> bool {
        self.settings.hot.borrow().escapes_bytea
    }

    fn enum_order(&self, oid: u32, label: &str) -> Option<f32> {
        self.catalog.current().enum_type(oid)?.labels.iter().find(|it| it.name == label).map(|it| it.order)
    }

    fn enum_label(&self, oid: u32, order: f32) -> Option<Text> {
        let find = || {
            let catalog = self.catalog.current();
            let labels = &catalog.enum_type(oid)?.labels;
            let position = labels.binary_search_by(|it| it.order.total_cmp(&order)).ok()?;
            Some(labels[position].name.as_str().into())
        };
        // The label may have been added between the last refresh and the statement's snapshot.
        find().or_else(|| self.catalog.refresh(&self.txn).ok().and_then(|()| find()))
    }

    fn extra_float_digits(&self) -> i32 {
        self.settings.hot.borrow().extra_float_digits
    }

    fn transaction_time(&self) -> i64 {
        self.timing.transaction_start.get()
    }

    fn statement_time(&self) -> i64 {
        self.timing.statement_start.get()
    }

    fn object_oid(&self, ty: Type, name: &str) -> Result<u32> {
        system::object_oid(self, ty, name)
    }

    fn object_name(&self, ty: Type, oid: u32) -> Option<String> {
        system::object_name(self, ty, oid)
    }
}
