//! Macros: a call pastes its arguments into the body, which is then parsed like any script.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::ast::{Macro, MacroCall, Name, Statement};
use super::{Parameters, parse_script};
use crate::diagnostic::{Diagnostic, Source, closest, counted};

#[derive(Debug, Clone, Default)]
pub struct Macros {
    /// Each with the number of its calls so far.
    defined: BTreeMap<String, (Macro, usize)>,
}

pub struct Expansion {
    pub statements: Vec<Statement>,
    /// Counts this macro's calls from 0. Pig puts it in the names of the inner aliases.
    pub number: usize,
}

impl Macros {
    /// With `may_replace`, as at the prompt, a macro may be given another body.
    pub fn define(&mut self, definition: &Macro, may_replace: bool) -> Result<()> {
        let (name, body) = (&definition.name, definition.body.text());
        let earlier = self.defined.get(&name.value);
        if let Some((earlier, _)) = earlier.filter(|(earlier, _)| !may_replace && earlier.body.text() != body) {
            let error = Diagnostic::error(&name.span, format!("the macro `{}` is defined twice", name.value));
            bail!(error.with_hint(format!("the other definition starts on line {}", earlier.name.span.line())));
        }
        let calls = earlier.map_or(0, |(_, calls)| *calls);
        let is_mentioned = |name: &str| body.contains(&format!("${name}")) || body.contains(&format!("${{{name}}}"));
        if let Some(output) = definition.outputs.iter().find(|output| !is_mentioned(&output.value)) {
            let message = format!("the macro `{}` never assigns `{}`", name.value, output.value);
            bail!(
                Diagnostic::error(&output.span, message).with_hint(format!("write `${} = ...;` in it", output.value))
            );
        }
        self.defined.insert(name.value.clone(), (definition.clone(), calls));
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.keys().map(String::as_str)
    }

    pub fn expand(&mut self, call: &MacroCall, parameters: &Parameters) -> Result<Expansion> {
        let Some((definition, calls)) = self.defined.get_mut(&call.name.value) else {
            bail!(self.unknown(&call.name));
        };
        expect_count(call, "takes", "argument", &definition.parameters, call.arguments.len())?;
        expect_count(call, "returns", "relation", &definition.outputs, call.outputs.len())?;

        let mut parameters = parameters.clone();
        let values = call.arguments.iter().chain(call.outputs.iter().map(|output| &output.value));
        for (name, value) in definition.parameters.iter().chain(&definition.outputs).zip(values) {
            parameters.set(&name.value, value);
        }
        // Blank lines stand for what came before the body, so that errors give its real lines.
        let body = &definition.body;
        let file = body.source.as_ref().map_or("", |source| &source.name);
        let source = Source::new(file, "\n".repeat(body.line() - 1) + body.text());
        *calls += 1;
        Ok(Expansion { statements: parse_script(&parameters.substitute(&source)?)?, number: *calls - 1 })
    }

    fn unknown(&self, name: &Name) -> Diagnostic {
        let hint = match closest(&name.value, self.names()) {
            Some(known) => format!("did you mean `{known}`?"),
            None => "DEFINE or IMPORT it first; a function is called inside FOREACH ... GENERATE".into(),
        };
        Diagnostic::error(&name.span, format!("no macro named `{}`", name.value)).with_hint(hint)
    }
}

fn expect_count(call: &MacroCall, verb: &str, noun: &str, declared: &[Name], given: usize) -> Result<()> {
    if declared.len() != given {
        let message = format!("the macro `{}` {verb} {}, not {given}", call.name.value, counted(declared.len(), noun));
        let names: Vec<&str> = declared.iter().map(|name| name.value.as_str()).collect();
        bail!(Diagnostic::error(&call.name.span, message).with_hint(format!("it {verb} ({})", names.join(", "))));
    }
    Ok(())
}
