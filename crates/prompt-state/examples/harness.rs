//! A harness's loop, with a model that only says which instruction files it was given.
//!
//! `cargo run --package towpath-prompt-state --example harness`
#![expect(clippy::print_stdout, reason = "its story is its output")]

use std::fs;
use std::path::{Path, PathBuf};

use towpath_prompt_state::{
    Disk, JsonlLog, Options, ProjectInstructions, Prompt, Secrets, State, ToolKind, Tracker,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Session<'p> {
    prompt: &'p Prompt<Tracker>,
    instructions: Tracker,
    state: State<JsonlLog>,
    workspace: PathBuf,
    conversation: Vec<String>,
}

impl<'p> Session<'p> {
    /// A new session and a resumed one differ only in what their log holds.
    fn open(prompt: &'p Prompt<Tracker>, workspace: &Path, mut state: State<JsonlLog>) -> Self {
        state.set_secrets(Secrets::new(["the harness's API key"]));
        let instructions = Tracker::new(Disk, Options::default(), workspace);
        Self {
            prompt,
            instructions,
            state,
            workspace: workspace.to_owned(),
            conversation: Vec::new(),
        }
    }

    async fn ask(&mut self) -> Result<String> {
        let system = self.prompt.prepare(&self.instructions, &mut self.state, &|| false).await?;
        let answer =
            Vec::from_iter(system.lines().filter(|line| line.starts_with("Rule"))).join(" ");
        self.conversation.push(answer.clone());
        Ok(answer)
    }

    fn read(&mut self, file: &str) -> Result<()> {
        let text = fs::read_to_string(self.workspace.join(file));
        self.instructions.observe(ToolKind::Read, file.as_ref(), text.is_ok())?;
        self.conversation.extend(text);
        Ok(())
    }

    async fn compact(&mut self) -> Result<()> {
        self.instructions.refresh();
        self.conversation = vec![self.ask().await?];
        Ok(())
    }

    async fn fork(&mut self, log: JsonlLog) -> Result<Self> {
        self.prompt.prepare(&self.instructions, &mut self.state, &|| false).await?;
        let fork = Self::open(self.prompt, &self.workspace, self.state.fork(log).await?);
        Ok(Self { conversation: self.conversation.clone(), ..fork })
    }

    async fn move_to(&mut self, workspace: &Path) -> Result<()> {
        self.workspace = workspace.to_owned();
        self.instructions.switch_workspace(workspace);
        Ok(self.state.clear().await?)
    }

    async fn reset(&mut self) -> Result<()> {
        self.conversation.clear();
        self.instructions.reset();
        Ok(self.state.clear().await?)
    }
}

async fn play(home: &Path) -> Result<Vec<String>> {
    let app = home.join("app");
    let worktree = home.join("app/worktree");
    for (checkout, name) in [(&app, "app"), (&worktree, "worktree")] {
        fs::create_dir_all(checkout.join("api"))?;
        fs::write(checkout.join(".git"), "")?;
        fs::write(checkout.join("AGENTS.md"), format!("Rule of {name}."))?;
        fs::write(checkout.join("api/AGENTS.md"), format!("Rule of {name}/api."))?;
        fs::write(checkout.join("api/server.rs"), "")?;
    }
    let mut prompt = Prompt::new();
    prompt.add_text("role", |_| "You are a coding agent.".to_owned());
    prompt.add("instructions", ProjectInstructions)?;
    let log = |name: &str| JsonlLog::new(home.join(name));

    let mut session = Session::open(&prompt, &app, State::new(log("first.jsonl")));
    let mut story = vec![format!("new: {}", session.ask().await?)];
    session.read("api/server.rs")?;
    story.push(format!("discover: {}", session.ask().await?));
    fs::write(app.join("api/AGENTS.md"), "Rule of app/api, edited.")?;
    session.compact().await?;
    story.push(format!("compact: {}", session.ask().await?));
    story.push(format!("fork: {}", session.fork(log("fork.jsonl")).await?.ask().await?));

    let mut session = Session::open(&prompt, &app, State::new(log("first.jsonl")));
    story.push(format!("resume: {}", session.ask().await?));
    session.move_to(&worktree).await?;
    session.read("api/server.rs")?;
    story.push(format!("workspace change: {}", session.ask().await?));
    session.reset().await?;
    story.push(format!("reset: {}", session.ask().await?));
    Ok(story)
}

fn main() -> Result<()> {
    println!("{}", pollster::block_on(play(tempfile::tempdir()?.path()))?.join("\n"));
    Ok(())
}

#[test]
fn each_step_has_the_rules_that_it_should() {
    let expected = [
        "new: Rule of app.",
        "discover: Rule of app. Rule of app/api.",
        "compact: Rule of app. Rule of app/api, edited.",
        "fork: Rule of app. Rule of app/api, edited.",
        "resume: Rule of app. Rule of app/api, edited.",
        "workspace change: Rule of worktree. Rule of worktree/api.",
        "reset: Rule of worktree.",
    ];
    assert_eq!(pollster::block_on(play(tempfile::tempdir().unwrap().path())).unwrap(), expected);
}
