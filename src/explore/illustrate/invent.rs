//! Making up a row: a real one with a few fields changed, to values that the condition itself suggests.

use anyhow::Result;

use super::example::{Example, LARGEST_TABLE, Seed, Tables};
use crate::column::cast::cast_value;
use crate::column::print::print_single;
use crate::diagnostic::Cancelled;
use crate::explore::members;
use crate::plan::{Expr, ExprKind, ExprNode, Operator, build};
use crate::types::{DateTime, Type, Value};

impl Example<'_> {
    /// Adds a row of a LOAD that meets the conditions, if it finds one.
    pub fn invent(&mut self, load: usize, conditions: &[Expr], tables: &Tables) -> Result<()> {
        let ty = self.nodes[load].row_type();
        let blank = vec![Value::Null; ty.schema().map_or(1, |schema| schema.len())];
        let mut models: Vec<Vec<Value>> = tables[load].iter().take(5).map(|row| members(row).to_vec()).collect();
        models.extend(models.is_empty().then_some(blank));

        // One condition at a time, so that the candidates never multiply over many fields.
        let parts: Vec<Expr> = conditions.iter().flat_map(build::conjuncts).collect();
        for met in 1..=parts.len() {
            let (fields, hints) = self.clues(&parts[met - 1]);
            let mut candidates = models.clone();
            for field in fields {
                let values: Vec<Value> = hints.iter().filter_map(|hint| self.as_type(hint, ty.member(field))).collect();
                let changed: Vec<_> = candidates
                    .iter()
                    .flat_map(|row| values.iter().map(|value| with(row, field, value)))
                    .take(LARGEST_TABLE)
                    .collect();
                candidates.extend(changed);
            }
            models = self.those_that_meet(load, candidates, &parts[..met])?;
        }
        self.seeds.extend(models.into_iter().next().map(|row| Seed { load, row: Value::Tuple(row), is_made_up: true }));
        Ok(())
    }

    fn those_that_meet(
        &self,
        load: usize,
        candidates: Vec<Vec<Value>>,
        conditions: &[Expr],
    ) -> Result<Vec<Vec<Value>>> {
        let given = self.given(load, &candidates.into_iter().map(Value::Tuple).collect::<Vec<_>>());
        let chosen =
            conditions.iter().fold(given, |rows, condition| build::then(&rows, Operator::Filter(condition.clone())));
        match self.evaluate(&chosen) {
            Ok(rows) => Ok(rows.iter().take(5).map(|row| members(row).to_vec()).collect()),
            Err(error) if error.is::<Cancelled>() => Err(error),
            // A function may refuse what was made up.
            Err(_) => Ok(Vec::new()),
        }
    }

    /// The fields that a condition reads, and values to try in them.
    fn clues(&self, condition: &Expr) -> (Vec<usize>, Vec<Value>) {
        let (mut fields, mut hints) = (Vec::new(), Vec::new());
        ExprNode::visit(std::slice::from_ref(condition), &mut |part| match &part.kind {
            ExprKind::Member(row, index) if matches!(row.kind, ExprKind::Row) && !fields.contains(index) => {
                fields.push(*index)
            }
            ExprKind::Literal(value) => near(value, &mut hints),
            _ => {}
        });
        hints.extend([
            Value::Int(1),
            Value::Int(0),
            Value::Int(-1),
            Value::Int(1_000_000),
            Value::Boolean(true),
            Value::Boolean(false),
            Value::Null,
        ]);
        (fields, hints)
    }

    fn as_type(&self, hint: &Value, ty: &Type) -> Option<Value> {
        let mut text = Vec::new();
        print_single(hint, &mut text);
        // By way of text, as a file would give it.
        let value = if hint.is_null() {
            Value::Null
        } else {
            cast_value(Value::Bytearray(text), ty, self.runner.context).ok()?
        };
        (value.is_null() == hint.is_null()).then_some(value)
    }
}

/// The value, and values on both sides of it.
fn near(value: &Value, hints: &mut Vec<Value>) {
    // A pattern such as `.*son` matches itself, but is no name.
    let is_pattern = value.as_str().is_some_and(|text| text.contains(['*', '+', '\\']));
    hints.extend((!is_pattern).then(|| value.clone()));
    match value {
        Value::Tuple(members) => members.iter().for_each(|member| near(member, hints)),
        Value::Int(_) | Value::Long(_) => {
            hints.extend(
                value.as_long().iter().flat_map(|number| [1, -1].map(|step| Value::Long(number.saturating_add(step)))),
            );
        }
        Value::Float(number) => hints.extend([1.0, -1.0].map(|step| Value::Float(number + step))),
        Value::Double(number) => hints.extend([1.0, -1.0].map(|step| Value::Double(number + step))),
        Value::Chararray(text) => {
            // It may be a pattern, or a date for ToDate.
            let plain = text.replace(".*", "").replace(".+", "x").replace("\\d", "1").replace("\\w", "x");
            let plain: String = plain
                .split('|')
                .next()
                .unwrap_or("")
                .chars()
                .filter(|letter| !"\\^$()[]+*?".contains(*letter))
                .collect();
            hints.extend([plain.clone(), plain.to_lowercase(), text.clone(), format!("{text}x")].map(Value::Chararray));
            if let Some(time) = DateTime::parse_iso(text.as_bytes(), crate::types::Zone::UTC) {
                let days = [86_400_000, -86_400_000].map(|step| DateTime::checked(time.millis() + step, time.zone()));
                hints.extend(days.into_iter().flatten().map(Value::DateTime));
            }
        }
        _ => {}
    }
}

fn with(row: &[Value], field: usize, value: &Value) -> Vec<Value> {
    let mut row = row.to_vec();
    row.resize(row.len().max(field + 1), Value::Null);
    row[field] = value.clone();
    row
}
