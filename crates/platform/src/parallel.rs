//! Spreading work over the processor's cores.
//!
//! Most runs last a few milliseconds. So the calling thread does its share instead of waiting, and helpers
//! are woken only for work that pays for that.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::{iter, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

static HELPERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let helpers = ThreadPoolBuilder::new().num_threads((threads() - 1).max(1));
    let pool = helpers.build().expect("the system can start a thread");
    // A new thread may wait on its creator's core until that one sleeps.
    pool.install(|| ());
    pool
});

/// How many threads can run at once.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *THREADS
}

/// Runs `here` on this thread, and `beside` on another.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    let mut here = Some(here);
    let mut beside = Some(beside);
    let mut first = None;
    let mut second = None;
    run_both(&mut || first = here.take().map(|here| here()), &mut || {
        second = beside.take().map(|beside| beside())
    });
    first.zip(second).expect("both have run")
}

/// Has a helper drop a value that takes a while to free.
pub fn drop_later(value: impl Send + 'static) {
    HELPERS.spawn(|| drop(value));
}

/// Does `work` on each item, taking them up in order, and returns the results in that order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    map_in_batches(items, 1, work)
}

/// The same for work that gives nothing and may fail. The error is that of the first item to have one.
pub fn try_for_each<T: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    map(items, work).into_iter().collect()
}

/// Like [`map`] for quick work, of which it takes a `batch` of items to be worth a thread.
pub fn map_in_batches<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    batch: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    spread(items, batch, || (), |(), item| work(item))
}

/// Like [`map`], with something that each thread makes once and reuses.
pub fn map_with<T: Send, S, R: Send>(
    items: impl IntoIterator<Item = T>,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    spread(items, 1, start, work)
}

fn spread<T: Send, S, R: Send>(
    items: impl IntoIterator<Item = T>,
    batch: usize,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let mut items = Vec::from_iter(items.into_iter().map(Some));
    let mut results = Vec::from_iter(iter::repeat_with(|| None).take(items.len()));
    let batches = items.len().div_ceil(batch);
    let queue = Mutex::new(items.chunks_mut(batch).zip(results.chunks_mut(batch)));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    run_on_threads(batches, &|| {
        let mut state = start();
        while let Some((items, results)) = next() {
            for (item, result) in items.iter_mut().zip(results) {
                *result = item.take().map(|item| work(&mut state, item));
            }
        }
    });
    results.into_iter().map(|result| result.expect("the queue is empty")).collect()
}

// These two are not generic, so that they are compiled once.

fn run_both(here: &mut dyn FnMut(), beside: &mut (dyn FnMut() + Send)) {
    HELPERS.in_place_scope(|scope| {
        scope.spawn(|_| beside());
        here();
    });
}

fn run_on_threads(wanted: usize, work: &(dyn Fn() + Sync)) {
    match wanted.min(threads()) {
        0 => {}
        1 => work(),
        count => HELPERS.in_place_scope(|scope| {
            (1..count).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_result_is_in_the_place_of_its_item() {
        for (count, batch) in [(0, 1), (1, 1), (1000, 1), (1000, 7), (6, 7)] {
            let doubled = map_in_batches(0..count, batch, |number| 2 * number);
            assert_eq!(doubled, Vec::from_iter((0..2 * count).step_by(2)));
        }
    }

    #[test]
    fn one_batch_stays_on_the_calling_thread() {
        let workers = map_in_batches(0..8, 8, |_| thread::current().id());
        assert_eq!(workers, [thread::current().id(); 8]);
    }

    #[test]
    fn both_sides_of_a_join_run_at_once() {
        let meeting = Barrier::new(2);
        let (here, beside) = join(|| meeting.wait().is_leader(), || meeting.wait().is_leader());
        assert_ne!(here, beside);
    }
}
