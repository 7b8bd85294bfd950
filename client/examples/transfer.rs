//! Opens two accounts in a table `example_accounts`, moves money between them, and drops the table.
//!
//! `cargo run -p cohort-client --example transfer -- postgres://postgres:PASSWORD@localhost:5454`

use std::error::Error;

use cohort_client::{Client, Isolation};

const OPEN: &str = "INSERT INTO example_accounts VALUES ($1, $2)";
const BALANCE: &str = "SELECT balance FROM example_accounts WHERE owner = $1";
const ADD: &str = "UPDATE example_accounts SET balance = balance + $1 WHERE owner = $2";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("usage: transfer URL")?;
    let mut client = Client::connect(&url).await?;
    client.batch("CREATE TABLE example_accounts (owner text PRIMARY KEY, balance int NOT NULL)").await?;
    client.pipeline().push(OPEN, &[&"Ada", &100]).push(OPEN, &[&"Bo", &0]).run().await?;

    for amount in [70, 50] {
        match transfer(&mut client, "Ada", "Bo", amount).await {
            Ok(()) => println!("moved {amount}"),
            Err(error) => println!("did not move {amount}: {error}"),
        }
    }

    for row in client.query("SELECT owner, balance FROM example_accounts ORDER BY owner", &[]).await? {
        println!("{} has {}", row.get::<_, &str>("owner"), row.get::<_, i32>("balance"));
    }
    Ok(client.batch("DROP TABLE example_accounts").await?)
}

/// If another session changes the payer's balance after the check, the transfer starts over.
async fn transfer(
    client: &mut Client,
    payer: &str,
    recipient: &str,
    amount: i32,
) -> Result<(), Box<dyn Error>> {
    client
        .transaction(Isolation::RepeatableRead, async |tx| {
            let balance: i32 = tx.query_one(BALANCE, &[&payer]).await?.get("balance");
            if balance < amount {
                return Err(format!("{payer} has only {balance}").into());
            }
            tx.pipeline().push(ADD, &[&-amount, &payer]).push(ADD, &[&amount, &recipient]).run().await?;
            Ok(())
        })
        .await
}
