//! Getting whole lists, with smaller requests where GitHub fails on larger ones.

use std::sync::atomic::Ordering::Relaxed;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::GitHub;
use super::queries::List;
use super::reply::{Fault, Reply, Step};
use super::wire::{Nodes, One, Page, Paged};
use crate::{Found, Problem, ProblemKind};

pub(super) const PAGE: usize = 100;
const MAX_ITEMS: usize = 10_000;
/// This many of the smallest requests failing in a row is no fault of theirs.
const GIVE_UPS: u32 = 6;

/// Something that was answered, and the first hole in it.
pub(super) type Holed<T> = (T, Option<Problem>);

impl GitHub<'_> {
    /// Tries with ever smaller sizes, and leaves `size` at the last one.
    pub(super) fn shrinking<T>(
        &self,
        size: &mut usize,
        attempt: impl Fn(usize) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        loop {
            match attempt(*size) {
                Err(problem) if problem.kind == ProblemKind::Overloaded => {
                    if *size == 1 {
                        if self.give_ups.fetch_add(1, Relaxed) + 1 >= GIVE_UPS {
                            self.stopped.get_or_init(|| problem.clone());
                        }
                        return Err(problem);
                    }
                    *size = size.div_ceil(4);
                }
                result => {
                    self.give_ups.store(0, Relaxed);
                    return result;
                }
            }
        }
    }

    /// The answer to a query whose one field has the alias `item`.
    pub(super) fn item<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: &Value,
    ) -> Result<Holed<T>, Problem> {
        let Reply { data: One { item }, holes } = self.ask(query, variables)?;
        present((item, holes.first().map(Fault::problem)))
    }

    /// Goes on from a page to the end of its list. `next` takes a cursor and a size.
    pub(super) fn walk<T>(
        &self,
        mut page: Page<T>,
        next: impl Fn(Option<&str>, usize) -> Result<Holed<Page<T>>, Problem>,
    ) -> Found<T> {
        let mut found = Found { items: Vec::new(), problem: None };
        let mut size = PAGE;
        let mut seen = 0;
        loop {
            if page.nodes.iter().any(Option::is_none) {
                found.problem.get_or_insert_with(|| Problem::truncated("it has a hole"));
            }
            seen += page.nodes.len().max(1);
            found.items.extend(page.nodes.into_iter().flatten());
            if !page.page_info.has_next_page {
                return found;
            }
            let cursor = page.page_info.end_cursor;
            let answer = self.shrinking(&mut size, |size| next(cursor.as_deref(), size)).and_then(
                |answer| {
                    let is_stuck =
                        answer.0.page_info.has_next_page && answer.0.page_info.end_cursor == cursor;
                    (seen < MAX_ITEMS && !is_stuck)
                        .then_some(answer)
                        .ok_or_else(|| Problem::truncated("it is past the limit of 10,000 items"))
                },
            );
            match answer {
                Ok((following, hole)) => {
                    page = following;
                    found.problem = found.problem.or(hole);
                }
                Err(problem) => return Found { problem: Some(problem), ..found },
            }
        }
    }

    /// A node's list, from its first page on.
    pub(super) fn rest<T: DeserializeOwned>(
        &self,
        first: Page<T>,
        list: &List,
        id: &str,
        branch: Option<&str>,
    ) -> Found<T> {
        self.walk(first, |after, size| {
            let mut variables = json!({ "id": id, "size": size, "after": after });
            branch.into_iter().for_each(|branch| variables["branch"] = branch.into());
            self.item(&list.later_page(), &variables).map(|(Paged { page }, hole)| (page, hole))
        })
    }

    /// Asks about `size` of the keys at a time. `ask` answers for each that it is given, and is told the size.
    pub(super) fn in_batches<K, T>(
        &self,
        mut keys: &[K],
        mut size: usize,
        ask: impl Fn(&[K], usize) -> Result<Vec<Holed<Option<T>>>, Problem>,
    ) -> Vec<Result<Holed<T>, Problem>> {
        let mut answers = Vec::new();
        while !keys.is_empty() {
            let batch = self.shrinking(&mut size, |size| ask(&keys[..size.min(keys.len())], size));
            let count = size.min(keys.len());
            match batch {
                Ok(batch) if batch.len() == count => answers.extend(batch.into_iter().map(present)),
                Ok(_) => answers
                    .extend((0..count).map(|_| Err(Problem::truncated("it has too few items")))),
                Err(problem) => answers.extend((0..count).map(|_| Err(problem.clone()))),
            }
            keys = &keys[count..];
        }
        answers
    }

    /// Pull requests by id, each whole or not at all. `query` takes the size of the batch.
    pub(super) fn pulls<T: DeserializeOwned>(
        &self,
        ids: &[&str],
        size: usize,
        query: impl Fn(usize) -> String,
    ) -> impl Iterator<Item = Result<T, Problem>> {
        let answers = self.in_batches(ids, size, |ids, size| {
            let Reply { data: Nodes { nodes }, holes } =
                self.ask(&query(size), &json!({ "ids": ids }))?;
            // A hole in no one node is in them all.
            let hole = |index| {
                holes.iter().find(
                    |hole| !matches!(hole.path.get(1), Some(&Step::Index(place)) if place != index),
                )
            };
            Ok(nodes
                .into_iter()
                .enumerate()
                .map(|(index, node)| (node, hole(index).map(Fault::problem)))
                .collect())
        });
        answers.into_iter().map(|answer| answer.and_then(whole))
    }
}

fn present<T>((item, hole): Holed<Option<T>>) -> Result<Holed<T>, Problem> {
    match item {
        Some(item) => Ok((item, hole)),
        None => Err(hole.unwrap_or_else(|| Problem::truncated("it has a hole"))),
    }
}

pub(super) fn whole<T>((item, hole): Holed<T>) -> Result<T, Problem> {
    hole.map_or(Ok(item), Err)
}
