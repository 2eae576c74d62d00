//! A few days of finished sessions.

use serde_json::json;
use towpath::model::Timestamp;
use towpath_testkit::{ForkStyle, Home, TestRepository};

use crate::Clock;

/// Fills `home` with three repositories and a few days of sessions up to `now`. It runs git.
pub fn build_sessions(home: &Home, now: Timestamp) {
    let clock = Clock(now);
    let [api, web, docs] = ["api", "web", "docs"].map(|name| {
        let repository =
            TestRepository::at_path(&home.folder(format!("src/{name}"))).at(clock.ago(20_000));
        repository.git(&["init", "--quiet", "--initial-branch=main"]);
        repository.git(&[
            "remote",
            "add",
            "origin",
            &format!("https://github.com/example/{name}.git"),
        ]);
        repository.commit("README.md", "Start the project");
        repository
    });
    retries(home, &api, clock);
    checkout_page(home, &web, clock);
    small_jobs(home, &api, &docs, clock);
}

/// A session that launches in the main checkout, works in a worktree, and is forked.
fn retries(home: &Home, api: &TestRepository, clock: Clock) {
    let worktree =
        api.at(clock.ago(50)).worktree(&home.path().join("src/api-retries"), "fix/retries");
    let committed =
        worktree.at(clock.ago(20)).commit("src/client.rs", "Retry webhooks with backoff");
    let cd = format!("cd '{}' &&", worktree.path().display());
    let planning = home
        .claude("e7214c0a-52b1-4d6e-9a37-0c81f5d2b9e4", api.path())
        .at(clock.ago(55))
        .prompt("PAY-142: webhooks are dropped when the receiver answers 503. Find out why.")
        .ai_title("Retry failed webhooks")
        .read(api.path().join("src/client.rs"))
        .reply("The client gives up after one attempt. I suggest three, with backoff.");
    planning
        .subagent("a41f09c2", "List every caller of send_webhook")
        .read(api.path().join("src/jobs.rs"))
        .reply("There are two.")
        .write();
    planning
        .fork("3b9d77e0-1c4f-4a08-b2d5-6e90a1c3f847", ForkStyle::Branch)
        .at(clock.ago(48))
        .prompt("Try a durable queue instead")
        .rename("Webhook queue experiment")
        .reply("A queue needs a new table and a worker. Shall I go on?")
        .write();
    planning
        .at(clock.ago(21))
        .prompt("Do that in the retries worktree, then open a pull request")
        .edit(worktree.path().join("src/client.rs"))
        .at(clock.ago(20))
        .bash(
            &format!("{cd} cargo test && git commit -am 'Retry webhooks with backoff'"),
            &committed,
        )
        .at(clock.ago(12))
        .bash(&format!("{cd} gh pr create --fill"), "https://github.com/example/api/pull/318")
        .reply("Webhooks now get three attempts with backoff. The tests pass, and #318 is open.")
        .write();
}

/// A Codex session on a branch, and one that a crash cut off.
fn checkout_page(home: &Home, web: &TestRepository, clock: Clock) {
    web.at(clock.ago(200)).git(&["switch", "--quiet", "--create", "feat/checkout"]);
    let committed = web.at(clock.ago(130)).commit("src/Checkout.tsx", "Split checkout into steps");
    home.codex("019cae51-7d20-7b31-8c55-4f0e2a6d91b7", web.path())
        .at(clock.ago(140))
        .meta(json!({ "git": { "branch": "feat/checkout" } }))
        .named("Split the checkout page")
        .prompt("Split the checkout page into address, payment and review steps")
        .edit("src/Checkout.tsx")
        .at(clock.ago(130))
        .shell("git commit -am 'Split checkout into steps'", &committed)
        .reply("Checkout has three steps now, and keeps its state when you go back.")
        .write();
    home.codex("019cae9f-0a44-7e02-91c3-b7d85e13f260", web.path())
        .at(clock.ago(75))
        .meta(json!({ "git": { "branch": "feat/checkout" } }))
        .prompt("Why is the cart test flaky?")
        .call("call_1", "exec_command", json!({ "cmd": "npm test -- --repeat 50 cart" }))
        .write();
}

fn small_jobs(home: &Home, api: &TestRepository, docs: &TestRepository, clock: Clock) {
    home.claude("9f03b6d8-e47a-4c19-85b0-d2a6c1e7f354", docs.path())
        .at(clock.ago(1500))
        .prompt("導入ガイドを日本語に翻訳して")
        .edit(docs.path().join("ja/start.md"))
        .reply("翻訳しました。")
        .write();
    home.codex("019c9d12-b6e8-7a50-a0f4-38c7d9e25b16", api.path())
        .at(clock.ago(4400))
        .named("Explain the rate limiter")
        .prompt("How does rate limiting work here?")
        .shell("cat src/limit.rs", "pub struct Bucket;")
        .reply("Each key has a token bucket that refills ten times a second.")
        .write();
}
