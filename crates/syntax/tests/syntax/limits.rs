//! Input that is deep, long or garbage.

use cohort_syntax::ast::ExprKind;
use cohort_syntax::{MAX_DEPTH, fingerprint, parse, parse_expr, parse_qualified_name, parse_type_name};
use cohort_wire::SqlState;
use proptest::collection::vec;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// A session's stack.
const STACK_BYTES: usize = 8 << 20;

/// Every way to deepen a tree: a head, what repeats before the core, the core, what repeats after it.
const NESTINGS: &[[&str; 4]] = &[
    ["SELECT ", "(", "1", ")"],
    ["SELECT ", "NOT ", "a", ""],
    ["SELECT ", "", "a", " + a"],
    ["SELECT ", "", "a", "::int"],
    ["SELECT ", "", "$1", "[1].a"],
    ["SELECT ", "a[", "1", "]"],
    ["SELECT ", "a AND (", "a", ")"],
    ["SELECT ", "a IN (", "a", ")"],
    ["SELECT ", "a = ANY (", "a", ")"],
    ["SELECT ", "a LIKE a ESCAPE (", "a", ")"],
    ["SELECT ", "f(", "1", ")"],
    ["SELECT ", "f(1 ORDER BY ", "1", ")"],
    ["SELECT ", "f() FILTER (WHERE ", "1", ")"],
    ["SELECT ", "f() OVER (ROWS ", "1", " PRECEDING)"],
    ["SELECT ", "trim(", "a", ")"],
    ["SELECT ", "substring(", "a", " FOR 1)"],
    ["SELECT ", "CASE WHEN a THEN ", "1", " END"],
    ["SELECT ", "ROW(", "1", ")"],
    ["SELECT ARRAY", "[", "1", "]"],
    ["SELECT ", "(SELECT ", "1", ")"],
    ["SELECT ", "(SELECT GROUP BY ", "1", ")"],
    ["SELECT ", "(SELECT LIMIT ", "1", ")"],
    ["", "(", "SELECT", ")"],
    ["", "", "SELECT", " UNION SELECT"],
    ["", "SELECT FROM (", "SELECT", ")"],
    ["", "SELECT FROM f((", "SELECT", "))"],
    ["", "WITH a AS (", "SELECT", ") SELECT"],
    ["", "INSERT INTO t WITH a AS (", "SELECT", ") SELECT"],
    ["", "UPDATE t SET a = (WITH a AS (", "SELECT", ") SELECT)"],
    ["", "INSERT INTO t SELECT ON CONFLICT (((SELECT (WITH a AS (", "SELECT", ") SELECT)))) DO NOTHING"],
    ["SELECT FROM ", "", "t", " CROSS JOIN t"],
    ["SELECT FROM ", "t JOIN ", "t", " ON a"],
    ["SELECT FROM ", "(", "t CROSS JOIN t", ")"],
];

fn check_nesting([head, before, core, after]: [&str; 4]) {
    let nest = |count: usize| parse(&format!("{head}{}{core}{}", before.repeat(count), after.repeat(count)));
    let counts: Vec<_> = (0..=MAX_DEPTH as usize).collect();
    let refused = counts.partition_point(|&count| nest(count).is_ok());
    assert!(refused > 100, "{before}{after}: {:?}", nest(refused));
    assert_eq!(nest(refused).unwrap_err().code, SqlState::STATEMENT_TOO_COMPLEX, "{before}{after}");
    let deepest = nest(refused - 1).unwrap();
    assert!(deepest.clone() == deepest);
}

#[test]
fn the_deepest_trees_fit_the_stack_and_deeper_ones_are_refused() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(|| NESTINGS.iter().copied().for_each(check_nesting)).unwrap().join().unwrap();
}

#[test]
fn chains_add_to_the_depth_of_their_first_operand() {
    let chain = " + a".repeat(600);
    assert!(parse_expr(&format!("f(a{chain}, a{chain})")).is_ok());
    assert_eq!(parse_expr(&format!("f(a{chain}){chain}")).unwrap_err().code, SqlState::STATEMENT_TOO_COMPLEX);
}

#[test]
fn lists_are_flat() {
    let or = parse_expr(&format!("a{}", " OR a = 1".repeat(9999))).unwrap();
    assert!(matches!(or.kind, ExprKind::Or(operands) if operands.len() == 10_000));
    let list = parse_expr(&format!("a IN (1{})", ", 1".repeat(9999))).unwrap();
    assert!(matches!(list.kind, ExprKind::InList { list, .. } if list.len() == 10_000));
}

#[test]
fn garbage_gets_errors_that_point_into_it() {
    let words = "select,from,where,with,as,values,join,on,not,and,in,is,null,case,when,end,array,order by,\
                 create table,alter table,insert into,set,grant,interval,substring,over,uescape,a,t";
    let marks =
        r#"( ) ( ) [ ] , ; . : :: * - + = < ' ' " $ $$ $1 \ \u e' u&' u&" x' /* */ -- 0 1 0x _ e é 😀"#;
    let words = words.split(',').map(|word| format!(" {word} "));
    let pieces: Vec<_> = words.chain(marks.split(' ').chain([" ", "\n", "\0"]).map(String::from)).collect();
    let config =
        Config { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&vec(select(pieces), 0..12), |pieces| {
        let sql = pieces.concat();
        let errors = [
            parse(&sql).err(),
            parse_expr(&sql).err(),
            parse_type_name(&sql).err(),
            parse_qualified_name(&sql).err(),
        ];
        assert!(
            errors
                .iter()
                .flatten()
                .filter_map(|error| error.offset)
                .all(|offset| offset as usize <= sql.len())
        );
        let mut literals = Vec::new();
        fingerprint(&sql, &mut Vec::new(), &mut literals);
        assert!(literals.iter().all(|literal| literal.text(&sql).len() <= literal.range.len()));
        Ok(())
    });
    outcome.unwrap();
}
