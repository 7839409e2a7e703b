use super::Outcome;
#[derive(clap::Args)]
pub(super) struct Arguments {}
pub(super) fn run(_: &Arguments) -> anyhow::Result<Outcome> { anyhow::bail!("not built yet") }
