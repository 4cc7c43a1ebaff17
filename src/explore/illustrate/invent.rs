//! Making up a row: a real one with a few fields changed, to values that the condition itself suggests.

use anyhow::Result;

use super::conditions::{before_group, on_fields};
use super::example::{Example, LARGEST_TABLE, Seed, Tables};
use super::search::Wish;
use crate::column::cast::cast_value;
use crate::column::print::print_single;
use crate::diagnostic::Cancelled;
use crate::explore::members;
use crate::plan::{Expr, ExprKind, ExprNode, Operator, Relation, build};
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

    /// No real row of a join or group meets the wish, so each input is asked for what concerns it alone.
    pub fn invent_side(&mut self, node: &Relation, wish: &Wish, tables: &Tables) -> Result<()> {
        let mut start = 0;
        for (side, input) in node.inputs.iter().enumerate() {
            let fields = start..start + input.schema.as_ref().map_or(0, |schema| schema.len());
            let conditions: Vec<Expr> = match &node.operator {
                Operator::Group(keys) if keys.len() == 1 => before_group(input, &keys[0].key, &wish.conditions)?,
                Operator::Group(keys) => wish
                    .conditions
                    .iter()
                    .filter_map(|condition| on_fields(condition, &(0..1), &|_| keys[side].key.clone()))
                    .collect(),
                _ => {
                    let field = |index| build::member(&build::row(input), index - start);
                    let parts = wish.conditions.iter().flat_map(build::conjuncts);
                    parts.filter_map(|condition| on_fields(&condition, &fields, &field)).collect()
                }
            };
            match &node.operator {
                _ if conditions.is_empty() => {}
                Operator::Join { keys, .. } => self.invent_half(node, keys, side, &wish.that(conditions), tables)?,
                _ => drop(self.want(input, &wish.that(conditions), tables)?),
            }
            start = fields.end;
        }
        Ok(())
    }

    /// Makes up one side of a pair: with a key that joins already or, if the wish forbids that, with a new partner.
    fn invent_half(
        &mut self,
        join: &Relation,
        keys: &[Expr; 2],
        side: usize,
        wish: &Wish,
        tables: &Tables,
    ) -> Result<()> {
        let (input, other) = (&join.inputs[side], &join.inputs[1 - side]);
        let theirs = self.keys(&join.inputs[1], &keys[1], tables)?;
        let shared = self.keys(&join.inputs[0], &keys[0], tables)?.into_iter().find(|key| theirs.contains(key));
        let joins = wish.among(&keys[side], shared.as_slice())?;
        let joining = wish.that([joins].into_iter().chain(wish.conditions.clone()));
        let (place, before) = (self.place(input), self.seeds.len());
        if !self.evaluate(&joining.applied(&self.given(place, &tables[place])))?.is_empty() {
            return Ok(());
        }
        self.want(input, &joining, tables)?;
        if self.seeds.len() == before {
            self.want(input, wish, tables)?;
            let tables = self.tables(&self.seeds)?;
            let newest = self.keys(input, &keys[side], &tables)?.pop();
            self.want_partner(other, &wish.that([wish.among(&keys[1 - side], newest.as_slice())?]), &tables)?;
        }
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
