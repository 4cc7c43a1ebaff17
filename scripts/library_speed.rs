//! The library's part of `ways_in_speed.py`: runs the statements given, and takes the rows of `result`.

fn main() -> anyhow::Result<()> {
    let mut session = snout::Session::new()?;
    session.run(&std::env::args().skip(1).collect::<String>())?;
    println!("{}", session.batches("result")?.iter().map(|batch| batch.num_rows()).sum::<usize>());
    Ok(())
}
