//! The fingerprint, and its agreement with the parser.

use cohort_syntax::ast::ExprKind;
use cohort_syntax::{LiteralSpan, fingerprint, parse_expr};

fn key_and_literals(sql: &str) -> Option<(Vec<u8>, Vec<LiteralSpan>)> {
    let (mut key, mut literals) = (b"stale".to_vec(), Vec::new());
    fingerprint(sql, &mut key, &mut literals).then_some((key, literals))
}

#[test]
fn keys_ignore_only_the_values_of_literals() {
    let key = |sql| key_and_literals(sql).unwrap().0;
    assert_eq!(key("f(1, -2.5, 'a', 3000000000)"), key("f(2147483647, -1e9, '''', 9223372036854775807)"));
    let different =
        ["1", "-1", "3000000000", "1.0", "'1'", "$1", "$2", "a1", "a2", "\"'a'\"", "\"'b'\"", "a--1", "a--2"];
    let keys: std::collections::HashSet<_> = different.map(key).into();
    assert_eq!(keys.len(), different.len());
}

#[test]
fn unusual_texts_are_not_cached() {
    let unusual =
        ["'a", "1a", "E'a'", "$$a$$", "B'1'", "'a'\n'b'", "0x1", "1_0", "-2147483648", "9223372036854775808"];
    for sql in unusual {
        assert_eq!(key_and_literals(sql), None, "{sql}");
    }
}

#[test]
fn slots_lead_to_the_values_in_the_tree() {
    let sql = "ARRAY[-1, NULL::varchar(7), 'it''s', /* 8 */ - -2, -.5, -3000000000, -99999999999999999999]";
    let (_, literals) = key_and_literals(sql).unwrap();
    let ExprKind::Array(elements) = parse_expr(sql).unwrap().kind else { panic!("not an array") };
    let mut slots = Vec::new();
    for element in elements {
        if let ExprKind::Literal(literal) = element.kind {
            let slot = literal.slot.unwrap();
            assert_eq!(literals[slot as usize].value(sql, literal.negated), literal.value);
            slots.push(slot);
        }
    }
    assert_eq!(slots, [0, 2, 3, 4, 5, 6]);
}
