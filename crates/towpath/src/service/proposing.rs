//! Pushing a branch, and opening or updating its pull request.

use towpath_merge_engine::{
    Destination, Proposal, PushOutcome, RepoPath, Repository, Surroundings,
};
use towpath_pr_queue::{
    Forge, GitHub, NewPull, Problem, ProblemKind, Pull, PullChange, PullState, Remote, Remotes,
    RepoName,
};
use towpath_session_model::{MessageKind, SessionKey, mask_secrets};

use super::Towpath;
use super::agents::WithSessions;
use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{Pr, PrAction, SCHEMA_VERSION};

/// GitHub refuses a title of more than 256 characters, and a description of more than 65,536.
const TITLE_CHARS: usize = 256;
const BODY_CHARS: usize = 65_536;
const PROMPT_CHARS: usize = 8000;

/// What a pull request is to be. By default a new one is ready for review and is described by its commits, and one
/// that is open only gets the new commits.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PrOptions {
    /// Its title. Secrets are masked here and in the description.
    pub title: Option<String>,
    /// Its description.
    pub body: Option<String>,
    /// Whether it is a draft.
    pub is_draft: Option<bool>,
    /// Whether a description that is sent ends with the first prompt of the branch's session.
    pub with_prompt: bool,
    /// Whether commits of the base that the remote lacks may be pushed along with it.
    pub with_base_commits: bool,
    /// Whether only to say what would be sent. Nothing is then committed, and the network is not used.
    pub only_describes: bool,
}

impl Towpath {
    /// Commits a branch's leftovers through the gate, pushes it, and opens or updates its pull request. After any
    /// failure it can be called again: it looks for the pull request before it opens one.
    pub fn pr(
        &self,
        target: &Target,
        options: &PrOptions,
        surroundings: &dyn Surroundings,
    ) -> Result<Pr, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        let surroundings = WithSessions::new(self, &repository, surroundings);
        let proposal = repository.propose(&request, &surroundings)?;
        let forges = self.forges();
        let (head, repo) = route(&forges.remotes(), &repository, &proposal)?;
        let mut pr =
            self.describe_pr(&repository, proposal.clone(), (&head, repo), target, options)?;
        if options.only_describes {
            return Ok(pr);
        }

        if pr.unpushed_in_base > 0 && !options.with_base_commits {
            return Err(Error::UnpushedBase {
                base: proposal.base.to_string(),
                commits: pr.unpushed_in_base,
            });
        }
        let host = pr.repo.host();
        let site = forges.github(host.clone());
        let on_host = |problem: Problem| Error::from(problem.on(&host));
        self.links().expect_no_pause(&site, self.now())?;
        let earlier = site.pulls_from(&head.repo, pr.branch.as_str()).whole().map_err(on_host)?;
        let open = open_among(&earlier, &pr);
        let tip = repository.tip(&pr.branch)?.filter(|_| open.is_none() && pr.leftovers.is_empty());
        if let Some(ended) = earlier
            .iter()
            .find(|pull| tip.as_ref().is_some_and(|tip| pull.head_commit == tip.as_str()))
        {
            self.links().remember(std::slice::from_ref(ended), &site, self.now());
            return Err(Error::PullEnded {
                name: ended.name.clone(),
                is_merged: ended.state == PullState::Merged,
            });
        }

        if open.is_none() {
            expect_new_work(&proposal, &earlier)?;
            if let Some(tracked) = proposal.tracked {
                let has_pull = tracked.starts_with("refs/pull/")
                    || open_among(
                        &site.pulls_from(&head.repo, &tracked).whole().map_err(on_host)?,
                        &pr,
                    )
                    .is_some();
                if has_pull {
                    return Err(Error::PullElsewhere { branch: pr.branch.to_string(), tracked });
                }
            }
        } else if options.with_prompt && options.body.is_none() {
            let message =
                "the prompt was not added, since an open pull request keeps its description";
            pr.problems.push(Problem::new(ProblemKind::Other, message, "--body replaces that"));
        }
        let destination = Destination { remote: &head.name, branch: pr.branch.as_str() };
        let pushed = repository.push(&request, destination, &surroundings)?;
        let mut pull = match open {
            Some(open) => {
                let may_retarget = || target.base.is_some() || is_on_merged_parent(&site, &open);
                let changes = changes_to(&open, &pr, options, may_retarget);
                let is_same = changes.is_empty() && pushed.outcome == PushOutcome::UpToDate;
                let changed =
                    changes.into_iter().try_fold(open, |pull, change| site.change(&pull, change));
                pr.action = if is_same { PrAction::Unchanged } else { PrAction::Updated };
                changed.map_err(on_host)?
            }
            None => {
                pr.action = PrAction::Opened;
                let opened = site.open(&new_pull(&pr, &head, options));
                // GitHub may have opened it and then failed to say so.
                let look_again = || {
                    open_among(
                        &forges
                            .github(host.clone())
                            .pulls_from(&head.repo, pr.branch.as_str())
                            .items,
                        &pr,
                    )
                };
                opened.or_else(|problem| look_again().ok_or(problem)).map_err(on_host)?
            }
        };
        // GitHub takes a moment to notice a push.
        pull.head_commit = pushed.tip.to_string();
        if pull.base != pr.base {
            let message = format!(
                "{} asks to be merged into {}, and the branch's base is {}",
                pull.name, pull.base, pr.base
            );
            pr.problems.push(Problem::new(
                ProblemKind::Other,
                message,
                "--base says which it is to be",
            ));
        }
        pr.problems.extend(self.links().remember(std::slice::from_ref(&pull), &site, self.now()));
        let link = |session| self.link(session, std::slice::from_ref(&pull.url), &[]).err();
        pr.problems.extend(pr.session.as_ref().and_then(link));
        if !pushed.committed.is_empty() {
            pr.commits = repository
                .propose(&request, &surroundings)
                .map_or(pr.commits, |proposal| proposal.commits);
        }
        Ok(Pr { pushed: Some(pushed), pull_request: Some(pull), ..pr })
    }

    fn describe_pr(
        &self,
        repository: &Repository,
        proposal: Proposal,
        (head, repo): (&Remote, RepoName),
        target: &Target,
        options: &PrOptions,
    ) -> Result<Pr, Error> {
        let Proposal {
            branch,
            files,
            base,
            remote_base,
            unpushed_in_base,
            commits,
            leftovers,
            subject,
            body,
            ..
        } = proposal;
        let worktree = repository.worktree_of(&branch)?;
        let session = self.look(|snapshot, _| {
            snapshot.author_of(
                repository.git_folder(),
                branch.as_str(),
                base.as_str(),
                worktree.as_ref(),
            )
        });
        let of_leftovers = target.gate.message.as_ref().and_then(|message| message.lines().next());
        let title =
            subject.or(of_leftovers.map(str::to_owned)).unwrap_or_else(|| title_for(&files));
        let masked = |given: &String| mask_secrets(given).into_owned();
        let mut body = options.body.as_ref().map_or_else(
            || first_chars(&mask_secrets(&body), BODY_CHARS - 2 * PROMPT_CHARS),
            masked,
        );
        if options.with_prompt {
            let session = session
                .as_ref()
                .ok_or_else(|| Error::NoSessionOn { branch: branch.to_string() })?;
            body = format!("{body}\n\n{}", quote_prompt(&self.first_prompt(session)?))
                .trim()
                .to_owned();
        }
        Ok(Pr {
            schema_version: SCHEMA_VERSION,
            branch,
            remote: head.name.clone(),
            repo,
            base: remote_base,
            title: options
                .title
                .as_ref()
                .map_or_else(|| first_chars(&mask_secrets(&title), TITLE_CHARS), masked),
            body,
            commits,
            leftovers,
            unpushed_in_base,
            action: PrAction::Described,
            pushed: None,
            pull_request: None,
            session,
            problems: Vec::new(),
            warnings: self.config_warnings.clone(),
        })
    }

    fn first_prompt(&self, session: &SessionKey) -> Result<String, Error> {
        let mut first = None;
        self.read_dialogue(session, &mut |message| {
            if message.kind == MessageKind::Prompt {
                first.get_or_insert(message.text);
            }
        })?;
        Ok(first.unwrap_or_default())
    }
}

/// Where the branch is pushed, and the repository to open its pull request in. A remote is never chosen for its name.
fn route(
    remotes: &Remotes<'_>,
    repository: &Repository,
    proposal: &Proposal,
) -> Result<(Remote, RepoName), Error> {
    let folder = repository.folder();
    let head = remotes.pushed_to(folder, proposal.branch.as_str())?.ok_or(Error::NoGitHubRemote)?;
    let of_base = remotes
        .all(folder)?
        .into_iter()
        .find(|remote| Some(&remote.name) == proposal.base_remote.as_ref());
    // The parent of a stack is only in the repository that it was pushed to.
    let chosen = remotes.chosen_for_pulls(folder)?.filter(|_| !proposal.is_stacked);
    let repo =
        chosen.or(of_base.map(|remote| remote.repo)).filter(|repo| repo.host() == head.repo.host());
    let repo = repo.unwrap_or_else(|| head.repo.clone());
    Ok((head, repo))
}

/// The name of a branch may be made of a prompt's words, so it is no title.
fn title_for(files: &[RepoPath]) -> String {
    match files {
        [only] => format!("Update {only}"),
        _ => format!("Update {} files", files.len()),
    }
}

/// A squash leaves a merged pull request's commits on the branch, and another would propose them again.
fn expect_new_work(proposal: &Proposal, earlier: &[Pull]) -> Result<(), Error> {
    let had_its_commits = |pull: &&Pull| {
        let times = proposal.pushed_commit_time.zip(pull.closed_at);
        pull.state == PullState::Merged
            && pull.base == proposal.remote_base
            && (proposal.commits.iter().any(|commit| commit.id.as_str() == pull.head_commit)
                || times.is_some_and(|(written, merged)| written <= merged.unix_millis() / 1000))
    };
    match earlier.iter().find(had_its_commits) {
        Some(pull) => {
            Err(Error::PullMerged { name: pull.name.clone(), branch: proposal.branch.clone() })
        }
        None => Ok(()),
    }
}

fn open_among(pulls: &[Pull], pr: &Pr) -> Option<Pull> {
    let open = pulls.iter().filter(|pull| pull.state.is_open());
    open.max_by_key(|pull| (pull.name.repo == pr.repo, pull.base == pr.base, pull.created_at))
        .cloned()
}

/// Whether a pull request is stacked on one that has been merged.
fn is_on_merged_parent(site: &GitHub<'_>, pull: &Pull) -> bool {
    let parents = site.pulls_from(&pull.name.repo, &pull.base).items;
    let newest = parents.iter().max_by_key(|parent| (parent.state.is_open(), parent.created_at));
    newest.is_some_and(|parent| parent.state == PullState::Merged)
}

fn new_pull<'a>(pr: &'a Pr, head: &'a Remote, options: &PrOptions) -> NewPull<'a> {
    NewPull {
        repo: &pr.repo,
        base: &pr.base,
        head_repo: &head.repo,
        head: pr.branch.as_str(),
        title: &pr.title,
        body: &pr.body,
        is_draft: options.is_draft == Some(true),
    }
}

/// People edit a pull request on its page, so only what was asked for is changed.
fn changes_to<'a>(
    open: &Pull,
    pr: &'a Pr,
    options: &PrOptions,
    may_retarget: impl FnOnce() -> bool,
) -> Vec<PullChange<'a>> {
    let changes = [
        (open.base != pr.base && may_retarget()).then_some(PullChange::Base(&pr.base)),
        (options.title.is_some() && open.title != pr.title).then_some(PullChange::Title(&pr.title)),
        options.body.is_some().then_some(PullChange::Body(&pr.body)),
        options
            .is_draft
            .filter(|&is_draft| is_draft != (open.state == PullState::Draft))
            .map(PullChange::Draft),
    ];
    changes.into_iter().flatten().collect()
}

fn first_chars(text: &str, limit: usize) -> String {
    text.chars().take(limit).collect()
}

/// In a code fence, a prompt mentions nobody and closes no issue.
fn quote_prompt(prompt: &str) -> String {
    let prompt = first_chars(&mask_secrets(prompt), PROMPT_CHARS);
    let longest_run =
        prompt.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("The agent's first prompt:\n\n{fence}text\n{}\n{fence}", prompt.trim())
}
