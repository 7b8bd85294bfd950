//! What a driver does beyond plain queries: it looks up unknown types, and binds parameters anywhere.

use std::error::Error;

use cohort_client::Client;
use cohort_client::types::{FromSql, Kind, Type};

use crate::harness::Server;

/// A value of any enum, which the driver knows to be one only from the catalog.
#[derive(Debug, PartialEq)]
struct Label(String);

impl FromSql<'_> for Label {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self(str::from_utf8(raw)?.into()))
    }

    fn accepts(ty: &Type) -> bool {
        matches!(ty.kind(), Kind::Enum(labels) if labels == &["low", "high"])
    }
}

#[tokio::test]
async fn an_enum_and_its_array_are_looked_up_and_sent_as_labels() {
    let server = Server::new();
    server.connect().run("CREATE TYPE mood AS ENUM ('low', 'high')");
    let client = Client::connect(&server.url()).await.unwrap();
    let row = client.query_one("SELECT ARRAY[$1::text::mood, 'low']", &[&"high"]).await.unwrap();
    assert_eq!(row.get::<_, Vec<Label>>(0), [Label("high".into()), Label("low".into())]);
}

#[tokio::test]
async fn a_query_inside_another_statement_takes_parameters() {
    let server = Server::new();
    let client = Client::connect(&server.url()).await.unwrap();
    let create = "CREATE TABLE t AS SELECT n FROM generate_series(1, $1::int) AS n";
    assert_eq!(client.execute(create, &[&5]).await.unwrap(), 5);
    client.query("EXPLAIN DELETE FROM t WHERE n > $1", &[&1]).await.unwrap();
    client.query("EXPLAIN ANALYZE DELETE FROM t WHERE n > $1", &[&3]).await.unwrap();
    assert_eq!(server.connect().numbers("SELECT n FROM t ORDER BY n"), [1, 2, 3]);
}
