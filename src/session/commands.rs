//! SET, `sh` and Grunt's other commands.

use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};

use super::{Flow, Mode, Session};
use crate::diagnostic::Span;
use crate::syntax::ast::{Name, Verb};

impl Session {
    pub(super) fn command(&mut self, verb: Verb, words: &[Name], span: &Span) -> Result<Flow> {
        match verb {
            Verb::Quit => return Ok(Flow::Quit),
            Verb::Run | Verb::Exec => self.run_script(words, verb == Verb::Run, span)?,
            // The check goes on in the new folder, if a command has not yet to make it.
            Verb::Cd if self.mode == Mode::Check => drop(self.file_command(verb, words)),
            _ if self.mode == Mode::Check => {}
            Verb::History => self.print(self.history.listing(!words.iter().any(|word| word.value == "-n")))?,
            Verb::Aliases | Verb::Clear | Verb::Explain | Verb::Help | Verb::Illustrate => {
                bail!("snout cannot do this")
            }
            _ => {
                self.finish_waiting()?;
                self.file_command(verb, words)?;
            }
        }
        Ok(Flow::Continue)
    }

    pub(super) fn set(&mut self, key: Option<&str>, value: Option<&str>) -> Result<()> {
        let (Some(key), Some(value)) = (key, value) else {
            let shown = self.settings.properties.iter().filter(|(name, _)| key.is_none_or(|key| key == *name));
            let text: String = shown.map(|(name, value)| format!("{name}={value}\n")).collect();
            return self.print(match key {
                Some(key) if text.is_empty() => format!("{key} is not defined\n"),
                _ => text,
            });
        };
        // A SET reaches the STOREs that wait above it, but no DUMP.
        self.finish_dumps()?;
        let before = self.settings.clone();
        self.settings.set(key, value);
        self.context().map(drop).inspect_err(|_| self.settings = before)
    }

    pub(super) fn shell(&mut self, command: &str) -> Result<()> {
        if self.mode == Mode::Check {
            return Ok(());
        }
        self.finish_waiting()?;
        let input = if self.mode == Mode::Prompt { Stdio::inherit() } else { Stdio::null() };
        let status =
            Command::new("sh").args(["-c", command]).current_dir(&self.settings.working_folder).stdin(input).status();
        let status = status.with_context(|| format!("cannot start sh to run `{command}`"))?;
        ensure!(status.success(), "the command `{command}` failed ({status})");
        Ok(())
    }
}
