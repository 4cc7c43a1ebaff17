//! Cuts a scan into shares of about equal size, which together give its rows in order.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use crate::column::Tasks;
use crate::plan::Load;
use crate::runtime::Context;
use crate::storage::{InputFile, Scan};

pub fn share_of(load: &Load, scan: &Scan, share: usize, count: usize, context: &Arc<Context>) -> Result<Tasks> {
    let tasks_of = |files: &[InputFile]| load.loader.scan(Scan { files: files.to_vec(), ..scan.clone() }, context);
    let mut tasks: Tasks = Box::new(std::iter::empty());
    if !load.loader.is_repeatable() {
        return if share == 0 { tasks_of(&scan.files) } else { Ok(tasks) };
    }
    let share_bytes = scan.files.iter().map(|file| file.size).sum::<u64>().div_ceil(count as u64).max(1);
    let share_at = |byte: u64| ((byte / share_bytes) as usize).min(count - 1);
    let (mut start, mut whole) = (0, Vec::new());
    for file in &scan.files {
        let (first, last) = (share_at(start), share_at(start + file.size.saturating_sub(1)));
        start += file.size;
        if file.size <= share_bytes {
            whole.extend((first == share).then(|| file.clone()));
        } else if (first..=last).contains(&share) {
            if !whole.is_empty() {
                tasks = Box::new(tasks.chain(tasks_of(&std::mem::take(&mut whole))?));
            }
            tasks = Box::new(tasks.chain(part_of(
                tasks_of(std::slice::from_ref(file))?,
                share - first,
                last + 1 - first,
                context,
            )));
        }
    }
    Ok(if whole.is_empty() { tasks } else { Box::new(tasks.chain(tasks_of(&whole)?)) })
}

/// Some of one file's tasks. If merely making a task reads the file, as with gzip, the first part has them all.
fn part_of(tasks: Tasks, part: usize, parts: usize, context: &Context) -> Tasks {
    let (before, mut tasks) = (context.progress.read.load(Relaxed), tasks.peekable());
    tasks.peek();
    if context.progress.read.load(Relaxed) != before {
        return Box::new(tasks.take(if part == 0 { usize::MAX } else { 0 }));
    }
    let all: Vec<_> = tasks.collect();
    let [start, end] = [part, part + 1].map(|edge| all.len() * edge / parts);
    Box::new(all.into_iter().take(end).skip(start))
}
