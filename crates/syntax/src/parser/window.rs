//! Windows and their frames.

use cohort_wire::{Result, error};

use super::Parser;
use crate::ast::{Frame, FrameBound, FrameExclusion, FrameUnits, Ident, Over, Window};

const UNITS: &[(&str, FrameUnits)] =
    &[("rows", FrameUnits::Rows), ("range", FrameUnits::Range), ("groups", FrameUnits::Groups)];

impl Parser<'_> {
    pub(super) fn over(&mut self) -> Result<Over> {
        if self.at("(") { self.nested(Self::window).map(Over::Window) } else { self.ident().map(Over::Named) }
    }

    /// `name AS (...)`
    pub(super) fn named_window(&mut self) -> Result<(Ident, Window)> {
        let name = self.ident()?;
        self.expect("as")?;
        Ok((name, *self.nested(Self::window)?))
    }

    fn window(&mut self) -> Result<Box<Window>> {
        let offset = self.offset();
        self.expect("(")?;
        let named = self.at_name() && !matches!(self.peek(), "partition" | "rows" | "range" | "groups");
        let window = Box::new(Window {
            base: named.then(|| self.ident()).transpose()?,
            partition_by: self.list_after("partition by", Self::expr)?,
            order_by: self.order_by()?,
            frame: self.choose(UNITS).map(|units| self.nested(|p| p.frame(units))).transpose()?,
            offset,
        });
        self.expect(")")?;
        Ok(window)
    }

    fn frame(&mut self, units: FrameUnits) -> Result<Frame> {
        let between = self.eat("between");
        let mut offset = self.offset();
        let start = self.frame_bound()?;
        let mut end = FrameBound::CurrentRow;
        if between {
            self.expect("and")?;
            if start != FrameBound::UnboundedFollowing {
                offset = self.offset();
            }
            end = self.frame_bound()?;
        }
        if let Some(problem) = impossible_frame(&start, &end, between) {
            return Err(error!(WINDOWING_ERROR, "frame {problem}").at(offset));
        }
        let exclusion = self.choose(&[
            ("exclude current row", FrameExclusion::CurrentRow),
            ("exclude group", FrameExclusion::Group),
            ("exclude ties", FrameExclusion::Ties),
            ("exclude no others", FrameExclusion::NoOthers),
        ]);
        Ok(Frame { units, start, end, exclusion: exclusion.unwrap_or(FrameExclusion::NoOthers) })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("unbounded preceding") {
            return Ok(FrameBound::UnboundedPreceding);
        } else if self.eat("unbounded following") {
            return Ok(FrameBound::UnboundedFollowing);
        } else if self.eat("current row") {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = self.expr()?;
        let preceding = self.expect_choice(&[("preceding", true), ("following", false)])?;
        Ok(if preceding { FrameBound::Preceding(distance) } else { FrameBound::Following(distance) })
    }
}

fn impossible_frame(start: &FrameBound, end: &FrameBound, between: bool) -> Option<&'static str> {
    use FrameBound::{CurrentRow, Following, Preceding, UnboundedFollowing, UnboundedPreceding};
    Some(match (start, end) {
        (UnboundedFollowing, _) => "start cannot be UNBOUNDED FOLLOWING",
        (_, UnboundedPreceding) => "end cannot be UNBOUNDED PRECEDING",
        (CurrentRow, Preceding(_)) => "starting from current row cannot have preceding rows",
        (Following(_), _) if !between => "starting from following row cannot end with current row",
        (Following(_), Preceding(_) | CurrentRow) => "starting from following row cannot have preceding rows",
        _ => return None,
    })
}
