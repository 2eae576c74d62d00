//! Says what merging a branch of the current repository would do. It changes nothing.
//!
//! `cargo run --package towpath --example merge_plan [BRANCH]`
#![expect(clippy::print_stdout, reason = "the plan is its output")]

use towpath::merge::Action;
use towpath::{Environment, Options, Target, Towpath};

fn main() -> Result<(), towpath::Error> {
    let towpath = Towpath::open(&Environment::of_this_process(), Options::default())?;
    let target = std::env::args().nth(1).map(Target::named).unwrap_or_default();
    let status = towpath.preview(&target)?.branch.status;

    let action = match status.plan.action {
        Action::Nothing => "nothing to merge",
        Action::FastForward => "a fast-forward",
        _ => "a merge commit",
    };
    println!("{} into {}: {action}", status.branch, status.base);
    for blocker in &status.plan.blockers {
        println!("blocked: {}", blocker.to_string().escape_debug());
    }
    // To land exactly what was shown, set `target.agreed_tree` to `status.tree` and call `merge`.
    Ok(())
}
