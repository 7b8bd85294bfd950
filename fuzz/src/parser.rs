//! The lexer, the parser, and the plan cache's fingerprint of a text.

use cohort_storage::fiber::Fiber;
use cohort_syntax as syntax;

pub fn seeds() -> Vec<Vec<u8>> {
    crate::scripts::statements().into_iter().map(String::into_bytes).collect()
}

pub fn run(input: &[u8]) {
    let sql = String::from_utf8_lossy(input).into_owned();
    // A session's stack, so that nesting overflows here exactly if it does there.
    Fiber::new(move || {
        _ = (syntax::parse(&sql), syntax::parse_expr(&sql), syntax::parse_type_name(&sql));
        _ = (syntax::parse_qualified_name(&sql), syntax::long_identifiers(&sql));
        let mut literals = Vec::new();
        if syntax::fingerprint(&sql, &mut Vec::new(), &mut literals) {
            for literal in literals {
                _ = (literal.value(&sql, false), literal.value(&sql, true));
            }
        }
    })
    .advance();
}
