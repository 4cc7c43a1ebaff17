//! The command line's ways into the `cluster` feature, and what they say in a build without it.

use anyhow::Result;

use crate::session::Session;

/// `snout scheduler` and `snout executor`.
#[cfg(feature = "cluster")]
pub fn serve() -> Result<()> {
    <crate::cluster::Server as clap::Parser>::parse().serve()
}

/// `-x cluster`
#[cfg(feature = "cluster")]
pub fn join(session: &mut Session) -> Result<()> {
    session.run_jobs(std::sync::Arc::new(crate::cluster::Cluster::new(&session.settings)?));
    Ok(())
}

#[cfg(not(feature = "cluster"))]
pub fn serve() -> Result<()> {
    let error = crate::diagnostic::Diagnostic::unplaced("this snout was built without its cluster");
    Err(error.with_hint("install it again with `--features cluster`").into())
}

#[cfg(not(feature = "cluster"))]
pub fn join(_: &mut Session) -> Result<()> {
    serve()
}
