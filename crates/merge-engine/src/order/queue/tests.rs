//! The queue with made-up steps, where a tree is the set of the entries that it has.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;

#[derive(Clone, Debug, Default)]
struct Entry {
    base: usize,
    /// The pass from which nothing blocks it.
    free_from: usize,
    is_bad: bool,
    /// Whether a failure points at it, rightly or not.
    is_named: bool,
    /// It fails together with this entry.
    breaks_with: Option<usize>,
    conflicts_with: Option<usize>,
    /// How many of its batches it overtakes by moving.
    moves: usize,
}

#[derive(Debug, Default)]
struct World {
    entries: Vec<Entry>,
    lacks_hooks: bool,
    /// The first base fails until it has this entry.
    cure: Option<usize>,
    pass: usize,
    stack: Vec<usize>,
    /// Each batch that landed, and whether its tree had passed.
    landings: Vec<(Vec<usize>, bool)>,
    away: Vec<(usize, Fault)>,
    passed: BTreeSet<BTreeSet<usize>>,
    failed: BTreeSet<BTreeSet<usize>>,
    runs: usize,
}

impl World {
    fn of(entries: Vec<Entry>) -> Self {
        Self { entries, ..Self::default() }
    }

    fn landed(&self) -> Vec<usize> {
        self.landings.iter().flat_map(|(batch, _)| batch).copied().collect()
    }

    fn tree(&self, base: usize, size: usize) -> BTreeSet<usize> {
        let on_base = self.landed().into_iter().filter(|&number| self.entries[number].base == base);
        on_base.chain(self.stack[..size].iter().copied()).collect()
    }

    fn clash(&self, left: usize, right: usize) -> bool {
        self.entries[left].conflicts_with == Some(right)
            || self.entries[right].conflicts_with == Some(left)
    }

    fn fails(&self, tree: &BTreeSet<usize>) -> bool {
        let breaks = |&number: &usize| {
            self.entries[number].is_bad
                || self.entries[number].breaks_with.is_some_and(|other| tree.contains(&other))
        };
        tree.iter().any(breaks) || self.cure.is_some_and(|cure| !tree.contains(&cure))
    }

    fn run(&mut self, rules: Rules) {
        Queue::pass(self, rules).unwrap();
        self.pass += 1;
    }
}

impl Steps for World {
    fn candidates(&mut self) -> Result<Vec<Candidate>, MergeError> {
        self.stack.clear();
        let is_open = |number: &usize| {
            self.entries[*number].free_from <= self.pass
                && !self.landed().contains(number)
                && self.away.iter().all(|(away, _)| away != number)
        };
        let candidate = |number: usize| Candidate {
            branch: number.to_string().into(),
            base: format!("base {}", self.entries[number].base).into(),
        };
        Ok((0..self.entries.len()).filter(is_open).map(candidate).collect())
    }

    fn stack(&mut self, candidate: &Candidate) -> Result<bool, MergeError> {
        let number: usize = candidate.branch.as_str().parse().unwrap();
        if self.tree(self.entries[number].base, 0).iter().any(|&landed| self.clash(number, landed))
        {
            self.away.push((number, Fault::Own(Verdict::Untrusted)));
            return Ok(false);
        }
        let fits = self.stack.iter().all(|&below| !self.clash(number, below));
        self.stack.extend(fits.then_some(number));
        Ok(fits)
    }

    fn unstack(&mut self) {
        self.stack.clear();
    }

    fn suspect(&self) -> Option<usize> {
        self.stack.iter().position(|&number| self.entries[number].is_named)
    }

    fn check(&mut self, size: usize) -> Result<Verdict, MergeError> {
        let tree = self.tree(self.entries[self.stack[0]].base, size);
        self.runs += usize::from(!self.failed.contains(&tree) && !self.passed.contains(&tree));
        Ok(match self.fails(&tree) {
            _ if self.lacks_hooks => Verdict::NothingChecked,
            true => {
                self.failed.insert(tree);
                Verdict::Failed
            }
            false => {
                self.passed.insert(tree);
                Verdict::Passed
            }
        })
    }

    fn land(&mut self, size: usize) -> Result<Vec<BranchName>, MergeError> {
        let batch = self.stack[..size].to_vec();
        if let Some(&mover) = batch.iter().find(|&&number| self.entries[number].moves > 0) {
            self.entries[mover].moves -= 1;
            return Ok(vec![mover.to_string().into()]);
        }
        let has_passed = self.passed.contains(&self.tree(self.entries[batch[0]].base, size));
        self.landings.push((batch, has_passed));
        Ok(Vec::new())
    }

    fn turn_away(&mut self, place: usize, fault: Fault) -> Result<(), MergeError> {
        self.failed.clear();
        self.away.push((self.stack[place], fault));
        Ok(())
    }
}

const BATCHED: Rules = Rules { requires_pass: true, is_batched: true };

#[test]
fn sixteen_good_entries_cost_one_run_and_one_bad_among_them_at_most_seven() {
    let mut world = World::of(vec![Entry::default(); 16]);
    world.run(BATCHED);
    assert_eq!((world.runs, world.landings.len(), world.landed().len()), (1, 1, 16));
    for bad in 0..16 {
        let mut world = World::of(
            (0..16).map(|number| Entry { is_bad: number == bad, ..Entry::default() }).collect(),
        );
        world.run(BATCHED);
        assert_eq!(
            (&world.away[..], world.landed().len()),
            (&[(bad, Fault::Own(Verdict::Failed))][..], 15)
        );
        assert!(world.runs <= 7, "{} runs with entry {bad} bad", world.runs);
    }
}

#[test]
fn a_clue_saves_all_but_three_runs_and_a_false_one_blames_nobody() {
    for (bad, named) in (0..16).flat_map(|bad| (0..16).map(move |named| (bad, named))) {
        let entry =
            |number| Entry { is_bad: number == bad, is_named: number == named, ..Entry::default() };
        let mut world = World::of((0..16).map(entry).collect());
        world.run(BATCHED);
        assert_eq!(world.away, [(bad, Fault::Own(Verdict::Failed))]);
        assert_eq!(world.landed(), Vec::from_iter((0..16).filter(|&number| number != bad)));
        assert!(world.runs <= if named == bad { 3 } else { 9 }, "{bad}, {named}: {}", world.runs);
    }
}

#[test]
fn a_failing_base_is_nobodys_fault_and_the_entry_that_mends_it_lands() {
    let mut entries = vec![Entry::default(); 4];
    entries[3].is_bad = true;
    entries[1].breaks_with = Some(2);
    let mut world = World { cure: Some(2), ..World::of(entries) };
    world.run(BATCHED);
    assert_eq!(world.landed(), [2]);
    assert_eq!(world.away, [(0, Fault::Base), (1, Fault::Base), (3, Fault::Own(Verdict::Failed))]);
}

#[test]
fn an_entry_that_never_stops_moving_holds_up_no_other() {
    let mut world =
        World::of(vec![Entry { moves: usize::MAX, ..Entry::default() }, Entry::default()]);
    world.run(BATCHED);
    assert_eq!(world.landed(), [1]);
}

fn entry() -> impl Strategy<Value = Entry> {
    let sometimes = |most: usize| prop::option::weighted(0.2, 0..most);
    (
        sometimes(2),
        sometimes(3),
        prop::bool::weighted(0.15),
        sometimes(12),
        sometimes(12),
        sometimes(5),
        prop::bool::weighted(0.3),
    )
        .prop_map(|(base, free_from, is_bad, breaks_with, conflicts_with, moves, is_named)| {
            let [base, free_from, moves] = [base, free_from, moves].map(Option::unwrap_or_default);
            Entry { base, free_from, is_bad, is_named, breaks_with, conflicts_with, moves }
        })
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(2000))]

    #[test]
    fn order_is_kept_and_nothing_lands_twice_starves_or_lands_unverified(
        entries in prop::collection::vec(entry(), 0..12),
        lacks_hooks in prop::bool::weighted(0.2),
        requires_pass: bool,
        is_batched: bool,
    ) {
        let mut world = World { lacks_hooks, ..World::of(entries.clone()) };
        for _ in 0..5 {
            world.run(Rules { requires_pass, is_batched });
        }
        let landed = world.landed();

        let mut settled: Vec<usize> = landed.iter().chain(world.away.iter().map(|(number, _)| number)).copied().collect();
        settled.sort_unstable();
        prop_assert_eq!(settled, Vec::from_iter(0..entries.len()), "each entry ends in exactly one way");

        let steady = |number: &usize| entries[*number].free_from == 0 && entries[*number].moves < TRIES;
        for (place, number) in landed.iter().enumerate().filter(|(_, number)| steady(number)) {
            prop_assert!(landed[..place].iter().all(|earlier| earlier < number), "{number} was overtaken in {landed:?}");
        }
        for (batch, has_passed) in &world.landings {
            prop_assert!(*has_passed || (lacks_hooks && !requires_pass));
            prop_assert!(batch.len() == 1 || is_batched);
            prop_assert!(batch.iter().all(|&number| entries[number].base == entries[batch[0]].base));
        }
        for &(number, _) in world.away.iter().filter(|_| !(lacks_hooks && requires_pass)) {
            let mut tree = world.tree(entries[number].base, 0);
            tree.retain(|&other| other < number || !steady(&number));
            let conflicts = tree.iter().any(|&other| world.clash(number, other));
            tree.insert(number);
            prop_assert!(conflicts || (!lacks_hooks && world.fails(&tree)), "{number} lost to no earlier entry");
        }
    }
}
