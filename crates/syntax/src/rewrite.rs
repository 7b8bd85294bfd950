//! Editing the names in an expression's text, and leaving the rest as it was written.
//!
//! The tree says which tokens are names, and the lexer where they end. So renaming the column
//! `length` turns `length(t.length) > 0` into `length(size) > 0`.

use std::collections::BTreeMap;

use cohort_wire::Result;

use crate::ast::{Expr, ExprKind, Subscript};
use crate::lexer::Lexer;
use crate::{parse_expr, quote_ident};

/// Replaces each reference to a column by the bare name that `rename` gives for it.
pub fn rename_columns(text: &str, rename: impl Fn(&str) -> String) -> Result<String> {
    rewrite(text, |expr| {
        let ExprKind::Column(parts) = &expr.kind else { return Ok(None) };
        Ok(parts.last().map(|name| (expr.offset, 2 * parts.len() - 1, quote_ident(&rename(name)).into())))
    })
}

/// Replaces each string that names a relation, as in `nextval('s')`, by the OID that `resolve` gives.
pub fn resolve_relations(text: &str, mut resolve: impl FnMut(&str) -> Result<u32>) -> Result<String> {
    rewrite(text, |expr| {
        let argument = match &expr.kind {
            ExprKind::Cast { operand, to } if to.name.name == "regclass" && to.array_dimensions == 0 => {
                Some(&**operand)
            }
            ExprKind::Call(call) if ["nextval", "currval", "setval"].contains(&call.name.name.as_str()) => {
                call.args.first()
            }
            _ => None,
        };
        let Some(Expr { kind: ExprKind::Literal(_), offset }) = argument else { return Ok(None) };
        let token = &text[*offset as usize..end_of(text, *offset, 1)];
        let Some(name) = token.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) else {
            return Ok(None);
        };
        Ok(Some((*offset, 1, format!("'{}'", resolve(&name.replace("''", "'"))?))))
    })
}

/// `edit` gives an offset, how many tokens to replace from there, and their replacement.
fn rewrite(
    text: &str,
    mut edit: impl FnMut(&Expr) -> Result<Option<(u32, usize, String)>>,
) -> Result<String> {
    let root = parse_expr(text)?;
    let (mut edits, mut unvisited) = (BTreeMap::new(), vec![&root]);
    while let Some(expr) = unvisited.pop() {
        edits.extend(edit(expr)?.map(|(offset, tokens, new)| (offset, (tokens, new))));
        unvisited.extend(operands(expr));
    }
    let (mut out, mut copied) = (String::new(), 0);
    for (offset, (tokens, new)) in edits {
        out.extend([&text[copied..offset as usize], &new]);
        copied = end_of(text, offset, tokens);
    }
    Ok(out + &text[copied..])
}

fn end_of(text: &str, offset: u32, tokens: usize) -> usize {
    let mut lexer = Lexer::new(&text[offset as usize..]);
    for _ in 0..tokens {
        lexer.next_token();
    }
    offset as usize + lexer.end
}

/// Subqueries are not entered: no stored expression has one.
#[allow(clippy::enum_glob_use, reason = "the match names every variant")]
fn operands(expr: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &expr.kind {
        Literal(_) | Parameter(_) | Column(_) | Star(_) | Default | Subquery(_) | Exists(_)
        | ArrayQuery(_) => Vec::new(),
        Field { base: operand, .. }
        | Unary { operand, .. }
        | Not(operand)
        | Is { operand, .. }
        | QuantifiedQuery { left: operand, .. }
        | Cast { operand, .. }
        | Collate { operand, .. } => vec![operand],
        Binary { left, right, .. }
        | IsDistinct { left, right, .. }
        | QuantifiedArray { left, array: right, .. }
        | NullIf(left, right) => vec![left, right],
        And(list) | Or(list) | Array(list) | Row(list) | Coalesce(list) | Greatest(list) | Least(list) => {
            list.iter().collect()
        }
        Between { operand, low, high, .. } => vec![operand, low, high],
        InList { operand, list, .. } => list.iter().chain([&**operand]).collect(),
        Call(call) => call.args.iter().collect(),
        Case { operand, branches, otherwise } => {
            let ends = [operand, otherwise].into_iter().filter_map(|end| end.as_deref());
            branches.iter().flat_map(|(when, then)| [when, then]).chain(ends).collect()
        }
        Subscript { base, subscripts } => {
            let bounds = subscripts.iter().flat_map(|subscript| match subscript {
                self::Subscript::Index(index) => [Some(index), None],
                self::Subscript::Slice { lower, upper } => [lower.as_ref(), upper.as_ref()],
            });
            bounds.flatten().chain([&**base]).collect()
        }
    }
}
