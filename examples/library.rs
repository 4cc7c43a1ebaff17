//! Runs Pig Latin from Rust and reads the result as Arrow batches: `cargo run --example library`.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use snout::Session;

fn main() -> anyhow::Result<()> {
    let mut session = Session::new()?;
    session.settings.working_folder = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tour").into();
    session.parameters.set("LEAST", "100");
    session.run(
        "sales = LOAD 'sales.csv' USING AutoStorage();
         big = FILTER sales BY amount > $LEAST;
         totals = FOREACH (GROUP big BY item) GENERATE group AS item, SUM(big.amount) AS total;",
    )?;
    for batch in session.batches("totals")? {
        let (items, totals) = (batch["item"].as_string_view(), batch["total"].as_primitive::<Float64Type>());
        for row in 0..batch.num_rows() {
            println!("{}: {}", items.value(row), totals.value(row));
        }
    }
    Ok(())
}
