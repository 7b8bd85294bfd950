//! Planned expressions, as EXPLAIN shows them.

use std::cmp::Ordering;

use cohort_syntax::quote_ident;
use cohort_types::function::{Arithmetic, Comparison};
use cohort_types::{NO_TYPMOD, Value};
use cohort_wire::Result;

use super::{Printer, Style};
use crate::bind::Notes;
use crate::exec::check_stack;
use crate::plan::{Expr, Op, Slot};
use crate::session::Session;

type Leaf<'a> = &'a dyn Fn(&Expr) -> Option<String>;

/// `leaf` is asked first about each node, and answers for columns and subqueries.
pub fn planned(session: &Session, expr: &Expr, leaf: Leaf<'_>) -> Result<String> {
    Printer::new(session, &Notes::default(), Style::Plain).planned(expr, leaf, &mut Vec::new())
}

impl Printer<'_> {
    /// `shared` has the text of each value that an enclosing node has put in a slot.
    fn planned(&mut self, expr: &Expr, leaf: Leaf<'_>, shared: &mut Vec<(Slot, String)>) -> Result<String> {
        check_stack()?;
        let known = shared.iter().rfind(|(slot, _)| expr.as_slot() == Some(*slot));
        if let Some(text) = known.map(|(_, text)| text.clone()).or_else(|| leaf(expr)) {
            return Ok(text);
        }
        if let (Op::Let(slot) | Op::Each { slot, .. }, [value, body]) = (&expr.op, &expr.args[..]) {
            let value = self.planned(value, leaf, shared)?;
            shared.push(match expr.op {
                Op::Each { all, .. } => (*slot, format!("{} ({value})", if all { "ALL" } else { "ANY" })),
                _ => (*slot, value),
            });
            let text = self.planned(body, leaf, shared).and_then(super::expr::within_limit);
            shared.pop();
            return text;
        }
        let args: Vec<_> =
            expr.args.iter().map(|arg| self.planned(arg, leaf, shared)).collect::<Result<_>>()?;
        let infix = |symbol: &str| format!("({})", args.join(&format!(" {symbol} ")));
        let call = |name: &str| format!("{name}({})", args.join(", "));
        Ok(match (&expr.op, &args[..]) {
            (Op::Const(Value::Null), _) => self.constant(None, expr.ty, NO_TYPMOD)?.text,
            (Op::Const(value) | Op::Untyped(value, _), _) => self.value(value, expr.ty, NO_TYPMOD)?.text,
            (Op::Slot(slot), _) => format!("${slot}"),
            (Op::Compare(comparison), _) => infix(match comparison {
                Comparison::Eq => "=",
                Comparison::Ne => "<>",
                Comparison::Lt => "<",
                Comparison::Le => "<=",
                Comparison::Gt => ">",
                Comparison::Ge => ">=",
            }),
            (Op::Integer(arithmetic), _) => infix(match arithmetic {
                Arithmetic::Add => "+",
                Arithmetic::Subtract => "-",
                Arithmetic::Multiply => "*",
                Arithmetic::Divide => "/",
                Arithmetic::Modulo => "%",
            }),
            (Op::Call(callee), _) => match (callee.name(), &args[..]) {
                (name, _) if name.contains(char::is_alphabetic) => call(&quote_ident(name)),
                (symbol, [operand]) => format!("({symbol} {operand})"),
                (symbol, _) => infix(symbol),
            },
            (Op::Cast(_) | Op::Fit(..), [value]) => {
                format!("({value})::{}", self.type_name(expr.ty, expr.typmod))
            }
            (Op::Spread(callee), _) => call(callee.name()),
            (Op::And, _) => infix("AND"),
            (Op::Or, _) => infix("OR"),
            (Op::Not, [value]) => format!("(NOT {value})"),
            (Op::IsNull(true) | Op::IsAbsent, [value]) => format!("({value} IS NULL)"),
            (Op::IsNull(false), [value]) => format!("({value} IS NOT NULL)"),
            (Op::Is(truth), [value]) => format!("({value} IS {})", if *truth { "TRUE" } else { "FALSE" }),
            (Op::Case, [branches @ .., otherwise]) => {
                let branches: Vec<_> = branches.chunks(2).map(|branch| branch.join(" THEN ")).collect();
                format!("CASE WHEN {} ELSE {otherwise} END", branches.join(" WHEN "))
            }
            (Op::Coalesce, _) => call("COALESCE"),
            (Op::Extreme(end), _) => call(if *end == Ordering::Greater { "GREATEST" } else { "LEAST" }),
            (Op::Array, _) => format!("ARRAY[{}]", args.join(", ")),
            (Op::Field(at), [record]) => format!("({record}).f{}", at + 1),
            (Op::Element, [array, subscripts @ ..]) => format!("{array}[{}]", subscripts.join("][")),
            (Op::Slice(given), [array, bounds @ ..]) => {
                let mut bounds = bounds.iter();
                let bounds: Vec<_> = given
                    .iter()
                    .map(|&is| is.then(|| bounds.next()).flatten().map_or("", String::as_str))
                    .collect();
                format!(
                    "{array}[{}]",
                    bounds.chunks(2).map(|pair| pair.join(":")).collect::<Vec<_>>().join("][")
                )
            }
            (Op::SetElement, [array, subscripts @ .., value]) => {
                format!("{array}[{}] := {value}", subscripts.join("]["))
            }
            (Op::In(_), [value, array]) => format!("({value} = ANY ({array}))"),
            (Op::Subquery { id, .. }, _) => format!("(SubPlan {})", id + 1),
            (Op::Once(_), [value]) => value.clone(),
            _ => call("ROW"),
        })
    }
}
