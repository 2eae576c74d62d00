//! A forge in memory.

use std::sync::Mutex;

use towpath_pr_queue::{
    Forge, Found, Host, Login, Problem, ProblemKind, Pull, PullActivity, PullName, RepoName,
    ReviewerStanding, SearchQuery, Sighting,
};

use crate::Story;

#[derive(Default)]
pub(crate) struct Site {
    pub(crate) stories: Vec<Story>,
    pub(crate) host: Host,
    pub(crate) viewer: Option<&'static str>,
    /// The questions that begin with these words fail.
    pub(crate) failing: Option<(&'static str, Problem)>,
    /// Whether searches silently find nothing.
    pub(crate) lags: bool,
    pub(crate) meanwhile: Option<Box<dyn Fn() + Sync>>,
    log: Mutex<Vec<String>>,
}

impl Site {
    /// They are numbered from 1.
    pub(crate) fn with(scripts: &[&str]) -> Self {
        let story = |(script, number): (&&str, u32)| {
            let mut story = Story::tell(script);
            story.pull.id = number.to_string();
            story.pull.name.number = number;
            story.pull.url = story.pull.name.url();
            story
        };
        Self { stories: scripts.iter().zip(1..).map(story).collect(), ..Self::default() }
    }

    pub(crate) fn fail(&mut self, questions: &'static str, kind: ProblemKind) -> &mut Problem {
        &mut self.failing.insert((questions, Problem::new(kind, "it failed", "wait"))).1
    }

    /// The questions that begin with these words, since the last call.
    pub(crate) fn asked(&self, start: &str) -> Vec<String> {
        self.log.lock().unwrap().drain(..).filter(|question| question.starts_with(start)).collect()
    }

    fn ask(&self, question: String) -> Result<(), Problem> {
        let failure = self.failing.iter().find(|(start, _)| question.starts_with(start));
        self.log.lock().unwrap().push(question);
        self.meanwhile.iter().for_each(|change| change());
        failure.map_or(Ok(()), |(_, problem)| Err(problem.clone()))
    }

    fn each<T>(
        &self,
        question: &str,
        ids: &[&str],
        answer: impl Fn(&Story) -> T,
    ) -> Vec<Result<T, Problem>> {
        let one = |id: &&str| {
            self.ask(format!("{question} {id}"))?;
            let story = self.stories.iter().find(|story| story.pull.id == *id);
            story.map(&answer).ok_or(Problem::new(ProblemKind::NotFound, "it is gone", ""))
        };
        ids.iter().map(one).collect()
    }

    fn list<T: From<Pull>>(&self, question: &str, is_in: impl Fn(&Pull) -> bool) -> Found<T> {
        let pulls = self.stories.iter().map(|story| story.pull.clone()).filter(is_in);
        self.ask(question.to_owned()).map_or_else(Into::into, |()| Found {
            items: pulls.map(T::from).collect(),
            problem: None,
        })
    }
}

impl Forge for Site {
    fn host(&self) -> Host {
        self.host.clone()
    }

    fn viewer(&self) -> Result<Login, Problem> {
        self.ask("viewer".to_owned()).map(|()| self.viewer.unwrap_or("me").into())
    }

    fn teams(&self, organization: &str, _: &Login) -> Result<Vec<String>, Problem> {
        self.ask("teams".to_owned()).map(|()| vec![format!("{organization}/core")])
    }

    fn search(&self, _: SearchQuery) -> Found<Sighting> {
        self.list("search", |pull| pull.state.is_open() && !self.lags)
    }

    fn open_in(&self, repositories: &[RepoName]) -> Vec<Found<Sighting>> {
        repositories.iter().map(|_| self.list("watched", |pull| pull.state.is_open())).collect()
    }

    fn sightings(&self, ids: &[&str]) -> Vec<Result<Sighting, Problem>> {
        self.each("sighting", ids, |story| story.pull.clone().into())
    }

    fn activities(&self, ids: &[&str]) -> Vec<Result<PullActivity, Problem>> {
        self.each("activity", ids, |story| story.activity.clone())
    }

    fn standings(&self, ids: &[&str]) -> Vec<Result<ReviewerStanding, Problem>> {
        self.each("standing", ids, |story| story.standing.clone())
    }

    fn pull(&self, name: &PullName) -> Result<Pull, Problem> {
        self.each("pull", &[&name.number.to_string()], |story| story.pull.clone()).remove(0)
    }

    fn pulls_from(&self, repository: &RepoName, _: &str) -> Found<Pull> {
        self.list(&format!("branch {repository}"), |_| true)
    }
}
