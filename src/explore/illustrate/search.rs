//! Finding real rows for the goals that the first rows leave unmet.
//!
//! A wish for a step's output is a condition. It is carried back, operator by operator, to a LOAD,
//! and there it becomes a scan that stops as soon as it has enough.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::conditions::{before_foreach, guarded, holds_at_least, not};
use super::example::{Example, LARGEST_TABLE, POOL, Seed, Tables, take_out};
use super::goals::{Goal, inner};
use super::kernels;
use crate::explore::members;
use crate::plan::{Expr, ExprKind, JoinKind, Node, Operator, Relation, build};
use crate::types::{Type, Value};

/// Real rows are sought for as long as it takes, but made-up ones are not worth a wait.
const INVENTING_TIME: Duration = Duration::from_secs(2);

/// What rows are wanted of a step, and what may be done to get them.
#[derive(Clone)]
pub struct Wish {
    /// All of these hold for the row.
    pub conditions: Vec<Expr>,
    count: usize,
    /// The real data has been searched already, in vain.
    may_invent: bool,
}

impl Wish {
    pub fn that(&self, conditions: impl IntoIterator<Item = Expr>) -> Self {
        Self { conditions: conditions.into_iter().collect(), ..self.clone() }
    }

    pub fn among(&self, key: &Expr, values: &[Value]) -> Result<Expr> {
        kernels::among(key, values, self.may_invent)
    }

    pub fn applied(&self, relation: &Relation) -> Relation {
        build::all_of(self.conditions.clone())
            .map_or_else(|| relation.clone(), |all| build::then(relation, Operator::Filter(all)))
    }
}

impl Example<'_> {
    /// Adds rows until each step shows its goals: real rows wherever they exist.
    pub fn complete(&mut self) -> Result<()> {
        self.try_other_draws()?;
        let mut tables = self.tables(&self.seeds)?;
        for may_invent in [false, true] {
            let start = Instant::now();
            for place in (0..self.nodes.len()).take_while(|_| !may_invent || start.elapsed() < INVENTING_TIME) {
                for goal in self.goals(place) {
                    self.meet(place, goal, may_invent, &mut tables)?;
                }
            }
        }
        Ok(())
    }

    /// Tries the cheap way first, and then the thorough one.
    fn meet(&mut self, place: usize, goal: Goal, may_invent: bool, tables: &mut Tables) -> Result<()> {
        let node = self.nodes[place].clone();
        for is_thorough in [false, true] {
            let reads_all = !node.inputs.is_empty() && self.sources(&node).iter().all(|source| self.is_whole[*source]);
            self.is_whole[place] |= reads_all && tables[place].len() < LARGEST_TABLE && !may_invent;
            let is_starved = node.inputs.iter().all(|input| tables[self.place(input)].is_empty());
            if self.shows(place, goal, tables)? || !may_invent && (self.is_whole[place] || is_starved) {
                break;
            }
            if self.pursue(
                place,
                goal,
                is_thorough,
                &Wish { conditions: Vec::new(), count: POOL, may_invent },
                tables,
            )? {
                *tables = self.tables(&self.seeds)?;
            }
        }
        Ok(())
    }

    /// The steps that a node reads, as inputs or as scalars.
    fn sources(&self, node: &Node) -> Vec<usize> {
        node.inputs.iter().chain(&node.scalars()).map(|source| self.place(source)).collect()
    }

    /// Says whether the example grew.
    fn pursue(&mut self, place: usize, goal: Goal, is_thorough: bool, wish: &Wish, tables: &Tables) -> Result<bool> {
        let (node, before) = (self.nodes[place].clone(), self.seeds.len());
        let row = build::row(&node);
        match (goal, &node.operator, is_thorough) {
            (Goal::Yields | Goal::Pairs, Operator::Join { keys, .. }, false) => self.pair(&node, keys, wish)?,
            (Goal::Pairs, Operator::Group(inputs), false) => {
                self.pair(&node, &inputs.iter().map(|input| input.key.clone()).collect::<Vec<_>>(), wish)?;
            }
            // Two rows that meet are group enough, so none is made up for this.
            (Goal::Gathers, Operator::Group(inputs), _) if inputs.len() > 1 && wish.may_invent => {}
            (Goal::Gathers, Operator::Group(inputs), false) => {
                self.repeat(&node.inputs[0], &inputs[0].key, wish, tables)?
            }
            (Goal::Drops, Operator::Distinct, false) => self.repeat(&node.inputs[0], &row, wish, tables)?,
            (Goal::Drops, Operator::Filter(condition), false) => {
                let fails =
                    ExprKind::Or(vec![build::is_null(condition), not(condition)]).typed(Type::Boolean, &condition.span);
                self.want(&node.inputs[0], &wish.that([fails]), tables)?;
            }
            (Goal::Yields, _, false) => self.is_whole[place] |= self.want(&node, wish, tables)?,
            _ if wish.may_invent || !is_thorough => {}
            (Goal::Yields | Goal::Pairs, Operator::Join { .. }, _) => {
                self.fetch_join(&node, &inner(&self.real(&node, tables)), wish, tables)?
            }
            (Goal::Pads, Operator::Join { keys, .. }, _) => self.unmatched(&node, keys, wish, tables)?,
            (Goal::Pairs, Operator::Group(inputs), _) => {
                let are_filled =
                    (1..=inputs.len()).map(|bag| holds_at_least(&row, bag, 1)).collect::<Result<Vec<_>>>()?;
                self.want(&node, &wish.that(are_filled), tables)?;
            }
            (Goal::Gathers, ..) => drop(self.want(&node, &wish.that([holds_at_least(&row, 1, 2)?]), tables)?),
            _ => {}
        }
        Ok(self.seeds.len() > before)
    }

    /// Adds rows from which the node makes rows that meet the wish. Says whether it found all there are.
    pub fn want(&mut self, node: &Relation, wish: &Wish, tables: &Tables) -> Result<bool> {
        let place = self.place(node);
        if self.is_whole[place] && !wish.may_invent {
            return Ok(true);
        }
        match (&node.operator, node.inputs.as_slice()) {
            (_, []) if wish.may_invent => self.invent(place, &wish.conditions, tables)?,
            (_, []) => {
                let found = self.runner.first(&wish.applied(&self.real(node, tables)), wish.count)?;
                let is_all = found.len() < wish.count;
                self.add(place, found);
                return Ok(is_all);
            }
            (Operator::Filter(own), [input]) => {
                return self.want(
                    input,
                    &wish.that([own.clone()].into_iter().chain(guarded(own, &wish.conditions))),
                    tables,
                );
            }
            (Operator::Foreach(items), [input]) => {
                return self.want(input, &wish.that(before_foreach(node, items, &wish.conditions)?), tables);
            }
            (Operator::Distinct | Operator::Order(_) | Operator::Assert { .. } | Operator::Union, inputs) => {
                return inputs.iter().try_fold(true, |is_all, input| Ok(self.want(input, wish, tables)? && is_all));
            }
            (Operator::Limit(_), [input]) => drop(self.want(input, wish, tables)?),
            (Operator::Group(_) | Operator::Join { .. } | Operator::Cross, _) if wish.may_invent => {
                self.invent_side(node, wish, tables)?
            }
            (Operator::Group(inputs), _) => {
                let chosen = wish.applied(&self.real(node, tables));
                let keys = self.runner.first(&build::project(&chosen, vec![build::member(&build::row(node), 0)]), 1)?;
                for (input, keyed) in node.inputs.iter().zip(inputs).filter(|_| !keys.is_empty()) {
                    // A condition on a group may need all its rows.
                    let whole_group =
                        Wish { count: LARGEST_TABLE / 2, ..wish.that([wish.among(&keyed.key, members(&keys[0]))?]) };
                    self.want(input, &whole_group, tables)?;
                }
            }
            (Operator::Join { .. } | Operator::Cross, _) => {
                self.fetch_join(node, &self.real(node, tables), wish, tables)?
            }
            (_, inputs) => inputs.iter().try_for_each(|input| self.want(input, &wish.that([]), tables).map(drop))?,
        }
        Ok(false)
    }

    /// The node on the real data. Steps that the example holds whole are not run again.
    fn real(&self, node: &Relation, tables: &Tables) -> Relation {
        let mut real: Vec<Relation> = Vec::new();
        for (place, step) in self.nodes[..=self.place(node)].iter().enumerate() {
            let is_given = self.is_whole[place] && !tables[place].is_empty();
            real.push(if is_given {
                self.given(place, &tables[place])
            } else {
                Arc::new(self.over(step, |input| real[input].clone()))
            });
        }
        real.swap_remove(self.place(node))
    }

    /// Puts real rows first, where a LIMIT lets them through. A row that is there already is not doubled.
    fn add(&mut self, load: usize, found: Vec<Value>) {
        let mut present: Vec<Value> =
            self.seeds.iter().filter(|seed| seed.load == load).map(|seed| seed.row.clone()).collect();
        let new = found.into_iter().filter(|row| !take_out(&mut present, row));
        self.seeds.splice(0..0, new.map(|row| Seed { load, row, is_made_up: false }).collect::<Vec<_>>());
    }

    /// The keys of an input's example rows that are not null.
    pub fn keys(&self, input: &Relation, key: &Expr, tables: &Tables) -> Result<Vec<Value>> {
        let place = self.place(input);
        let keys = build::project(&self.given(place, &tables[place]), vec![key.clone()]);
        let keys = self.evaluate(&keys)?.into_iter().flat_map(|row| members(&row).to_vec());
        Ok(keys.filter(|key| !key.is_null()).collect())
    }

    /// Looks in each input for the keys of the one with the fewest example rows.
    fn pair(&mut self, node: &Relation, keys: &[Expr], wish: &Wish) -> Result<()> {
        let tables = &self.tables(&self.seeds)?;
        let sides = || node.inputs.iter().zip(keys).enumerate();
        let size = |input: &Relation| tables[self.place(input)].len();
        let rank = |(_, (input, _)): &(usize, (&Relation, &Expr))| {
            (size(input) == 0, !self.is_whole[self.place(input)], size(input))
        };
        let Some((leader, (input, key))) = sides().min_by_key(rank) else { return Ok(()) };
        let (wanted, mut is_all) = (self.keys(input, key, tables)?, self.is_whole[self.place(input)]);
        for (_, (input, key)) in sides().filter(|(side, _)| *side != leader && !wanted.is_empty()) {
            is_all &= self.want_partner(input, &wish.that([wish.among(key, &wanted)?]), tables)?;
        }
        let place = self.place(node);
        self.is_whole[place] |=
            is_all && !wish.may_invent && matches!(node.operator, Operator::Join { kind: JoinKind::Inner, .. });
        Ok(())
    }

    /// Looks for more rows with a key that the example has.
    fn repeat(&mut self, input: &Relation, key: &Expr, wish: &Wish, tables: &Tables) -> Result<()> {
        let keys = self.keys(input, key, tables)?;
        if !keys.is_empty() {
            self.want(input, &Wish { count: keys.len() + 1, ..wish.that([wish.among(key, &keys)?]) }, tables)?;
        }
        Ok(())
    }

    /// Runs the real join until a row meets the wish, and then wants each of its halves.
    fn fetch_join(&mut self, node: &Relation, real: &Relation, wish: &Wish, tables: &Tables) -> Result<()> {
        let rows = self.runner.first(&wish.applied(real), 2)?;
        let [left, right] = [0, 1].map(|side| node.inputs[side].schema.as_ref().map(|schema| schema.len()));
        for (side, input) in node.inputs.iter().enumerate().filter(|_| !rows.is_empty()) {
            let conditions = match (&node.operator, left, right) {
                (_, Some(width), Some(_)) => {
                    let halves = rows.iter().map(|row| members(row).split_at(width));
                    let halves: Vec<Value> =
                        halves.map(|halves| Value::Tuple(<[_; 2]>::from(halves)[side].to_vec())).collect();
                    vec![wish.among(&build::row(input), &halves)?]
                }
                // Without a schema nothing says where the left half ends, but the key leads to both.
                (Operator::Join { keys, .. }, ..) => {
                    let as_left = build::cast(&build::row(node), &node.inputs[0].row_type());
                    let found = build::project(
                        &self.given(self.place(node), &rows),
                        vec![build::substitute(&keys[0], &as_left)],
                    );
                    let found: Vec<Value> =
                        self.evaluate(&found)?.iter().flat_map(|row| members(row).to_vec()).collect();
                    vec![wish.among(&keys[side], &found)?]
                }
                _ => Vec::new(),
            };
            self.want(input, &wish.that(conditions), tables)?;
        }
        Ok(())
    }

    /// Looks for a row of an outer join's kept side whose key the other side's example rows lack.
    fn unmatched(&mut self, node: &Relation, keys: &[Expr; 2], wish: &Wish, tables: &Tables) -> Result<()> {
        let kept = usize::from(matches!(node.operator, Operator::Join { kind: JoinKind::Right, .. }));
        let others = self.keys(&node.inputs[1 - kept], &keys[1 - kept], tables)?;
        self.want(&node.inputs[kept], &wish.that([not(&wish.among(&keys[kept], &others)?)]), tables).map(drop)
    }

    /// The keys may be those of a made-up row, so a real partner is sought even when one may be made up.
    pub fn want_partner(&mut self, input: &Relation, wish: &Wish, tables: &Tables) -> Result<bool> {
        let before = self.seeds.len();
        let is_all = self.want(input, &Wish { may_invent: false, ..wish.clone() }, tables)?;
        if wish.may_invent && self.seeds.len() == before {
            self.want(input, wish, tables)?;
        }
        Ok(is_all)
    }
}
