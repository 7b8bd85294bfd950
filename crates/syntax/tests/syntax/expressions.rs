//! Precedence, literals, names, and the spellings that the parser rewrites.

use cohort_syntax::ast::{ExprKind, LiteralValue, interval_fields};
use cohort_syntax::{parse_expr, parse_qualified_name, parse_type_name, quote_ident, split_identifiers};

use crate::{assert_same, rows, shape};

#[test]
fn precedence_and_associativity() {
    assert_ne!(shape(&parse_expr("a - b - c")), shape(&parse_expr("a - (b - c)")));
    assert_same(
        parse_expr,
        "a OR b AND NOT c IS NULL         ⇒ a OR (b AND (NOT (c IS NULL)))
         a = b IS TRUE                    ⇒ (a = b) IS TRUE
         a IS NULL IS NULL = b            ⇒ ((a IS NULL) IS NULL) = b
         a IS DISTINCT FROM b = c         ⇒ a IS DISTINCT FROM (b = c)
         a < b LIKE c || d                ⇒ a < (b LIKE (c || d))
         a BETWEEN b AND c AND d          ⇒ (a BETWEEN b AND c) AND d
         a BETWEEN b = c AND d = e        ⇒ (a BETWEEN (b = c) AND d) = e
         a = b NOT IN (c)                 ⇒ a = (b NOT IN (c))
         a = ANY (b) = c                  ⇒ (a = ANY (b)) = c
         a || b + c * d ^ e               ⇒ a || (b + (c * (d ^ e)))
         a - b - c                        ⇒ (a - b) - c
         a ^ b ^ c                        ⇒ (a ^ b) ^ c
         a -> b @> c                      ⇒ (a -> b) @> c
         -a ^ b                           ⇒ (-a) ^ b
         -1::text                         ⇒ -(1::text)
         ~a + b & c                       ⇒ (~(a + b)) & c
         a = NOT b = c                    ⇒ a = (NOT (b = c))
         a * b OPERATOR(pg_catalog.*) c + d ⇒ (a * b) * (c + d)
         a ^ b AT TIME ZONE c COLLATE d   ⇒ a ^ (b AT TIME ZONE (c COLLATE d))
         a<-1                             ⇒ a < (-1)
         a+/* x /* y */ */b--c            ⇒ a + b
         ((SELECT 1) + 2)                 ⇒ (SELECT 1) + 2
         ((SELECT 1) UNION SELECT 2)      ⇒ (SELECT 1 UNION SELECT 2)
         a IN ((SELECT 1))                ⇒ a = ANY (SELECT 1)",
    );
}

#[test]
fn alternative_spellings() {
    assert_same(
        parse_expr,
        "a != b                           ⇒ a <> b
         a NOT ILIKE b                    ⇒ a !~~* b
         a LIKE ALL (b)                   ⇒ a ~~ ALL (b)
         a LIKE b ESCAPE c                ⇒ a ~~ pg_catalog.like_escape(b, c)
         a NOT SIMILAR TO b               ⇒ a !~ pg_catalog.similar_to_escape(b)
         a NOT IN (SELECT 1)              ⇒ NOT a = SOME (SELECT 1)
         a NOTNULL                        ⇒ a IS NOT NULL
         EXTRACT(YEAR FROM a)             ⇒ pg_catalog.extract('year', a)
         SUBSTRING(a FOR b FROM c)        ⇒ pg_catalog.substring(a, c, b)
         SUBSTRING(a FOR b)               ⇒ pg_catalog.substring(a, 1, b::int)
         SUBSTRING(a SIMILAR b ESCAPE c)  ⇒ pg_catalog.substring(a, b, c)
         TRIM(LEADING a FROM b)           ⇒ pg_catalog.ltrim(b, a)
         POSITION(a IN b)                 ⇒ pg_catalog.position(b, a)
         OVERLAY(a PLACING b FROM c)      ⇒ pg_catalog.overlay(a, b, c)
         a AT TIME ZONE b                 ⇒ pg_catalog.timezone(b, a)
         (a, b) OVERLAPS (c, d)           ⇒ pg_catalog.overlaps(a, b, c, d)
         LOCALTIME(2)                     ⇒ pg_catalog.localtime()::time(2)
         date 'a'                         ⇒ CAST('a' AS date)
         char 'a'                         ⇒ 'a'::pg_catalog.bpchar
         N'a'                             ⇒ 'a'::pg_catalog.bpchar
         interval '1' day                 ⇒ '1'::interval day
         time + interval                  ⇒ \"time\" + \"interval\"
         f(a := 1)                        ⇒ f(a => 1)
         ÉtÉ.U&\"d!0061\" UESCAPE '!'     ⇒ \"ÉtÉ\".da",
    );
}

#[test]
fn type_names() {
    assert_same(
        parse_type_name,
        "integer ARRAY[3]                 ⇒ pg_catalog.int4[]
         double precision                 ⇒ pg_catalog.float8
         float(24)                        ⇒ pg_catalog.float4
         dec(5, -2)                       ⇒ pg_catalog.numeric(5, -2)
         char                             ⇒ pg_catalog.bpchar(1)
         national character varying(3)    ⇒ pg_catalog.varchar(3)
         timestamp(3) with time zone      ⇒ pg_catalog.timestamptz(3)
         time without time zone           ⇒ pg_catalog.time",
    );
    let fields = interval_fields::MINUTE | interval_fields::SECOND;
    assert_eq!(parse_type_name("interval minute to second(2)").unwrap().modifiers, [fields, 2]);
}

#[test]
fn literal_values() {
    let number = |text: &str| LiteralValue::Number(text.into());
    let string = |text: &str| LiteralValue::String(text.into());
    for (sql, expected) in [
        ("1_000", LiteralValue::Integer(1000)),
        ("0x_fF", LiteralValue::Integer(255)),
        ("0o17", LiteralValue::Integer(15)),
        ("- -(0b101)", LiteralValue::Integer(5)),
        ("-9223372036854775808", LiteralValue::Integer(i64::MIN)),
        ("- -9223372036854775808", number("9223372036854775808")),
        ("0x10000000000000000", number("18446744073709551616")),
        ("-1_0.5E+1_0", number("-10.5E+10")),
        (".5", number(".5")),
        ("1.", number("1.")),
        (r"'a''\n'", string(r"a'\n")),
        ("'a' -- c\n 'b'", string("ab")),
        (r"E'\'''\t\101\x41\u00e9\uD83D\uDE00\q\303\251'", string("''\tAAé😀qé")),
        (r"U&'\0041\+01F600\\'", string("A😀\\")),
        ("$a$ $$ ' $b$ $a$", string(" $$ ' $b$ ")),
        ("X'1F'", LiteralValue::Bits("x1F".into())),
    ] {
        let ExprKind::Literal(literal) = parse_expr(sql).unwrap().kind else { panic!("{sql}") };
        assert_eq!(literal.value, expected, "{sql}");
    }
}

#[test]
fn default_column_names() {
    let table = "t.a[1]::text                ⇒ a
                 1::int::text                ⇒ text
                 TRIM(a)                     ⇒ btrim
                 CURRENT_TIMESTAMP(0)        ⇒ current_timestamp
                 CASE WHEN a THEN b END      ⇒ case
                 CASE WHEN a THEN 1 ELSE b END ⇒ b
                 (SELECT max(a))             ⇒ max
                 a + 1                       ⇒ ?column?";
    for (sql, name) in rows(table) {
        assert_eq!(parse_expr(sql).unwrap().column_name().unwrap_or("?column?"), name);
    }
}

#[test]
fn long_names_are_cut_between_characters() {
    assert_eq!(parse_expr(&"é".repeat(40)).unwrap().column_name(), Some(&*"é".repeat(31)));
}

#[test]
fn names_in_values() {
    assert_eq!(parse_qualified_name(r#" Select . "A""b.c" "#).unwrap().to_string(), r#"select.A"b.c"#);
    for malformed in ["", "a.", ".a", "a b", "\"a", "a.b.c.d"] {
        assert!(parse_qualified_name(malformed).is_err(), "{malformed}");
    }
    assert_eq!(split_identifiers(r#""$user", Public"#, ',').unwrap(), ["$user", "public"]);
    let quoted = ["key", "time", "left", "A", "1a", "a\"b", ""].map(quote_ident).join(" ");
    assert_eq!(quoted, r#"key "time" "left" "A" "1a" "a""b" """#);
}
