//! Project instructions: which apply, what a harness would load, and the hook that supplies the rest.

use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_git_evidence::Evidence;
use towpath_instruction_audit::{
    self as briefing, AuditedWork, Finding, FindingKind, Hook, HookReply, HookSettings,
};
use towpath_prompt_state::{self as prompt, Disk, Report, ToolKind, Workspace};
use towpath_session_index::Snapshot;
use towpath_session_model::{
    ClientContext, Harness, HookSupport, InstructionRules, Role, Session, Transcript,
};

use super::Towpath;
use crate::Error;
use crate::documents::{InstructionsReport, SCHEMA_VERSION, SessionAudit};

const MAX_FORKS: usize = 32;
const GIT_DEADLINE: Duration = Duration::from_secs(20);

/// What to report on. The default is Towpath's own rules, with no file touched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InstructionOptions {
    /// Files that the agent reads. A relative one is from the workspace's folder, unless it or its folder
    /// is only found from the environment's.
    pub touched: Vec<PathBuf>,
    /// The harness to predict for.
    pub harness: Option<Harness>,
    /// Whether to include the text.
    pub renders: bool,
}

impl Towpath {
    /// The instruction files that apply to an agent launched in a folder.
    pub fn instructions(
        &self,
        folder: &Path,
        options: &InstructionOptions,
    ) -> Result<InstructionsReport, Error> {
        let workspace = Workspace::at(&Disk, &self.environment.cwd().join(folder))?;
        self.survey(ClientContext::new(workspace), options, options.harness.as_ref())
    }

    /// The same for a session's folder and the files that it touched, with the rules that it never had.
    pub fn session_instructions(
        &self,
        id: &str,
        options: &InstructionOptions,
    ) -> Result<InstructionsReport, Error> {
        let (session, evidence, transcripts) = self.look(|snapshot, _| history(snapshot, id))?;
        let gone = || Error::NoWorkspace { short_id: session.short_id.clone() };
        let folder =
            session.resume_cwd.as_ref().filter(|folder| folder.is_dir()).ok_or_else(gone)?;
        let mut scene = ClientContext::new(Workspace::at(&Disk, folder)?);
        let read = evidence.files_read.iter().map(|path| (ToolKind::Read, path));
        let touches =
            read.chain(evidence.files_modified.iter().map(|path| (ToolKind::Write, path)));
        scene.touches =
            touches.map(|(kind, path)| (kind, scene.workspace.resolve(&Disk, path))).collect();
        let mut document = self.survey(
            scene.clone(),
            options,
            Some(options.harness.as_ref().unwrap_or(&session.harness)),
        )?;

        scene.version = session.harness_version.clone();
        let work = AuditedWork {
            scene: &scene,
            transcripts: &transcripts,
            provider: self.provider(&session),
            read: &evidence.files_read,
            changed: &evidence.files_modified,
        };
        let audit = briefing::audit(
            work,
            self.rules(&session.harness)?,
            &self.config.instructions.options(),
        )?;
        let Session { harness, id, short_id, .. } = session;
        document.session = Some(SessionAudit { harness, id, short_id, audit });
        Ok(document)
    }

    /// Answers a client's session-start or after-tool hook. `input` is what it gave on standard input.
    pub fn answer_hook(&self, harness: &Harness, input: &[u8]) -> Result<Option<HookReply>, Error> {
        let (rules, support) = self.hooks(harness)?;
        let mut hook = Hook::new(
            rules,
            self.folders.state.join("instructions").join(harness.as_str()),
            self.config.instructions.options(),
        );
        hook.launch = support.launch_variable.and_then(|name| self.environment.path(name));
        let version = support.version_variable.and_then(|name| self.environment.variable(name));
        hook.version = version.unwrap_or_default().to_string_lossy().into_owned();
        Ok(hook.answer(input)?)
    }

    /// The settings that have a harness run a shell command which calls [`answer_hook`](Self::answer_hook).
    pub fn hook_settings(&self, harness: &Harness, command: &str) -> Result<HookSettings, Error> {
        Ok(HookSettings::new(self.hooks(harness)?.1, command))
    }

    /// `concerned` is the one harness to warn of. With none, it is each.
    fn survey(
        &self,
        mut scene: ClientContext,
        options: &InstructionOptions,
        concerned: Option<&Harness>,
    ) -> Result<InstructionsReport, Error> {
        let touched = options
            .touched
            .iter()
            .map(|path| (ToolKind::Read, self.touched(&scene.workspace, path)));
        scene.touches.extend(touched.collect::<Vec<_>>());
        let report = self.load(options.harness.as_ref(), &scene)?;

        let unknown = |path: &Path, message: &str| {
            Finding::new(FindingKind::Other, path, format!("{}: {message}", path.display()))
        };
        let mut warnings =
            Vec::from_iter(self.config_warnings.iter().map(|own| unknown(&own.path, &own.message)));
        let outside = options.touched.iter().map(|path| self.touched(&scene.workspace, path));
        warnings.extend(
            outside
                .filter(|path| {
                    !path.starts_with(&report.root) || is_in_other_checkout(path, &report.root)
                })
                .map(|path| {
                    unknown(&path, "it is outside this checkout, so its own rules are not listed")
                }),
        );
        let harnesses = self
            .catalog
            .providers()
            .filter(|own| own.instructions().is_some())
            .map(|own| own.harness());
        let harnesses = harnesses.filter(|own| concerned.is_none_or(|concerned| own == concerned));
        for harness in
            options.harness.is_none().then_some(None).into_iter().chain(harnesses.map(Some))
        {
            for finding in self.findings(harness.as_ref(), &scene) {
                if !warnings.contains(&finding) {
                    warnings.push(finding);
                }
            }
        }
        Ok(InstructionsReport {
            schema_version: SCHEMA_VERSION,
            cwd: scene.workspace.cwd,
            predicted_for: options.harness.clone(),
            rendered: options.renders.then(|| {
                if options.harness.is_some() { report.render_bare() } else { report.render() }
            }),
            report,
            session: None,
            warnings,
        })
    }

    /// A folder stands for a file in it.
    fn touched(&self, workspace: &Workspace, path: &Path) -> PathBuf {
        let readings = [self.environment.cwd(), &workspace.cwd]
            .map(|from| workspace.resolve(&Disk, &from.join(path)));
        let doubt = |path: &&PathBuf| {
            (
                !path.starts_with(&workspace.root),
                !path.exists(),
                !path.parent().is_some_and(Path::exists),
            )
        };
        let likelier = readings.iter().rev().min_by_key(doubt).expect("there are two");
        if likelier.is_dir() {
            workspace.resolve(&Disk, &likelier.join("any"))
        } else {
            likelier.clone()
        }
    }

    fn load(&self, harness: Option<&Harness>, scene: &ClientContext) -> Result<Report, Error> {
        if let Some(harness) = harness {
            return Ok(self.rules(harness)?.predict(scene)?);
        }
        let options = self.config.instructions.options();
        let mut own = prompt::Instructions::load(&Disk, scene.workspace.clone(), options)?;
        scene.touches.iter().try_for_each(|(_, path)| own.touch(&Disk, path).map(drop))?;
        Ok(own.report().clone())
    }

    fn findings(&self, harness: Option<&Harness>, scene: &ClientContext) -> Vec<Finding> {
        let report = match self.load(harness, scene) {
            Ok(report) => report,
            Err(error) => {
                let message = format!(
                    "what {} loads is unknown: {error}",
                    harness.map_or("the model", Harness::as_str)
                );
                return vec![Finding::new(FindingKind::Other, &scene.workspace.cwd, message)];
            }
        };
        let missing = briefing::missing_from_worktree(
            scene,
            &report,
            |there| self.load(harness, there).ok(),
            |checkout, file| self.git_ignores(checkout, file),
        );
        [briefing::findings(&report, harness), missing].concat()
    }

    /// Git is given the user's variables, since their own ignore file counts too.
    fn git_ignores(&self, checkout: &Path, file: &Path) -> bool {
        let answer = self.programs.command("git").and_then(|mut git| {
            git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
            git.current_dir(checkout).args(["check-ignore", "--quiet", "--"]).arg(file);
            towpath_platform::run(&mut git, GIT_DEADLINE)
        });
        answer.is_ok_and(|answer| answer.status.success())
    }

    fn rules(&self, harness: &Harness) -> Result<&dyn InstructionRules, Error> {
        let provider = self.catalog.providers().find(|provider| provider.harness() == *harness);
        provider
            .and_then(|own| own.instructions())
            .ok_or_else(|| Error::NoInstructionRules { harness: harness.clone() })
    }

    fn hooks(&self, harness: &Harness) -> Result<(&dyn InstructionRules, HookSupport), Error> {
        let rules = self.rules(harness)?;
        Ok((
            rules,
            rules.hooks().ok_or_else(|| Error::NoInstructionRules { harness: harness.clone() })?,
        ))
    }
}

fn is_in_other_checkout(path: &Path, root: &Path) -> bool {
    path.ancestors().take_while(|above| *above != root).any(|above| above.join(".git").exists())
}

/// A session, what it did, and the transcripts that show what its model was given.
fn history(
    snapshot: &Snapshot<'_>,
    id: &str,
) -> Result<(Session, Evidence, Vec<Transcript>), Error> {
    let found = snapshot.describe(id)?;
    let parent = |child: &Session| {
        snapshot.session(&format!("{}:{}", child.harness, child.forked_from.as_ref()?)).ok()
    };
    let lineage = std::iter::successors(Some(found.session.clone()), parent).take(MAX_FORKS);
    let transcripts = lineage.filter_map(|own| snapshot.transcripts(&own.full_id()).ok()).flatten();
    let paths = transcripts.filter(|own| own.role != Role::Helper).cloned().collect();
    Ok((found.session, found.evidence, paths))
}
