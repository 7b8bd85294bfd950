//! GROUP BY, with its grouping sets.

use std::ops::Range;

use cohort_wire::Result;

use super::Parser;
use crate::ast::{Expr, ExprKind, GroupingItem, GroupingSets, Select};

const MAX_CUBE_ELEMENTS: usize = 12;

impl Parser<'_> {
    pub(super) fn group_by(&mut self, select: &mut Select) -> Result<()> {
        let distinct = !self.eat("all") && self.eat("distinct");
        let offset = self.offset();
        let items = self.list(|p| p.grouping_item(&mut select.group_by))?;
        if !items.iter().all(|item| matches!(item, GroupingItem::Keys(_))) {
            select.grouping_sets = Some(GroupingSets { distinct, items, offset });
        }
        Ok(())
    }

    fn grouping_item(&mut self, keys: &mut Vec<Expr>) -> Result<GroupingItem> {
        let offset = self.offset();
        if self.eat("grouping sets") {
            self.nested(|p| p.paren_list(|p| p.grouping_item(keys))).map(GroupingItem::Sets)
        } else if self.at("rollup (") {
            self.advance();
            self.paren_list(|p| p.grouping_keys(keys)).map(GroupingItem::Rollup)
        } else if self.at("cube (") {
            self.advance();
            let elements = self.paren_list(|p| p.grouping_keys(keys))?;
            if elements.len() > MAX_CUBE_ELEMENTS {
                let message = format!("CUBE is limited to {MAX_CUBE_ELEMENTS} elements");
                return Err(cohort_wire::error!(TOO_MANY_COLUMNS, "{message}").at(offset));
            }
            Ok(GroupingItem::Cube(elements))
        } else if self.eat("( )") {
            Ok(GroupingItem::Keys(keys.len()..keys.len()))
        } else {
            self.grouping_keys(keys).map(GroupingItem::Keys)
        }
    }

    /// Appends an expression, or those of a list in parentheses.
    fn grouping_keys(&mut self, keys: &mut Vec<Expr>) -> Result<Range<usize>> {
        let (first, explicit_row) = (keys.len(), self.at("row ("));
        match self.expr()? {
            Expr { kind: ExprKind::Row(fields), .. } if !explicit_row => keys.extend(fields),
            key => keys.push(key),
        }
        Ok(first..keys.len())
    }
}
