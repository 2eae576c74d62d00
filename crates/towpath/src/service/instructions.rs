//! Project instructions: which apply, what a harness would load, and the hook that supplies the rest.

use std::path::{Path, PathBuf};

use towpath_instruction_audit::{
    AuditedWork, Finding, HarnessRules, Hook, HookReply, HookSettings, Survey, audit,
    outside_checkout, touched_file,
};
use towpath_platform::git::GitProgram;
use towpath_prompt_state::{ClientContext, Disk, HookSupport, ToolKind, Workspace};
use towpath_session_model::{Harness, Role, Session, SessionQuery, Transcript};

use super::Towpath;
use crate::Error;
use crate::documents::{InstructionsReport, SCHEMA_VERSION, SessionAudit};
use crate::harnesses::{self, KnownHarness};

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
        self.survey(ClientContext::new(workspace), options, options.harness.as_ref(), None)
    }

    /// The same for a session's folder and the files that it touched, with the rules that it never had.
    pub fn session_instructions(
        &self,
        session: impl Into<SessionQuery>,
        options: &InstructionOptions,
    ) -> Result<InstructionsReport, Error> {
        let query = self.resolve(session);
        let (found, transcripts) = self.look(|snapshot, _| {
            let found = snapshot.describe(query)?;
            let transcripts: Vec<Transcript> = snapshot
                .lineage(&found.session)
                .flat_map(|session| snapshot.transcripts(session.key()).unwrap_or_default())
                .filter(|transcript| transcript.role != Role::Helper)
                .cloned()
                .collect();
            Ok::<_, Error>((found, transcripts))
        })?;
        let provider = self.catalog.provider_of(&found.session).expect("it found the session");
        let ended_at = found.session.last_activity_at;
        let Session { harness, id, short_id, store, resume_cwd, harness_version, .. } =
            found.session;
        let Some(folder) = resume_cwd.filter(|folder| folder.is_dir()) else {
            return Err(Error::NoWorkspace { short_id });
        };
        let read = &found.evidence.files_read;
        let changed = &found.evidence.files_modified;
        let mut client = ClientContext::new(Workspace::at(&Disk, &folder)?);
        for (kind, files) in [(ToolKind::Read, read), (ToolKind::Write, changed)] {
            client
                .touches
                .extend(files.iter().map(|file| (kind, client.workspace.resolve(&Disk, file))));
        }
        let mut document = self.survey(
            client.clone(),
            options,
            options.harness.as_ref().or(Some(&harness)),
            Some(&store),
        )?;

        client.version = harness_version;
        let work = AuditedWork {
            client: &client,
            transcripts: &transcripts,
            provider,
            read,
            changed,
            ended_at,
        };
        let audit = audit(
            work,
            &*self.rules(&harness, Some(&store))?.rules,
            &self.config.instructions.options(),
        )?;
        document.session = Some(SessionAudit { harness, id, short_id, audit });
        Ok(document)
    }

    /// Answers a client's session-start or after-tool hook. `input` is what it gave on standard input.
    pub fn answer_hook(&self, harness: &Harness, input: &[u8]) -> Result<Option<HookReply>, Error> {
        let support = self.hook_support(harness, None)?;
        let logs = self.folders.state.join("instructions").join(harness.as_str());
        let mut hook =
            Hook::new(&*self.rules(harness, None)?.rules, logs, self.config.instructions.options());
        hook.launch = support.launch_variable.and_then(|name| self.environment.path(name));
        let version = support.version_variable.and_then(|name| self.environment.variable(name));
        hook.version = version.unwrap_or_default().to_string_lossy().into_owned();
        Ok(hook.answer(input)?)
    }

    /// The settings that have a harness run a shell command which calls [`answer_hook`](Self::answer_hook).
    pub fn hook_settings(&self, harness: &Harness, command: &str) -> Result<HookSettings, Error> {
        Ok(HookSettings::new(self.hook_support(harness, None)?, command))
    }

    /// `concerned` is the one harness to warn of. With none, it is each.
    fn survey(
        &self,
        mut client: ClientContext,
        options: &InstructionOptions,
        concerned: Option<&Harness>,
        store: Option<&Path>,
    ) -> Result<InstructionsReport, Error> {
        let git = GitProgram::new(self.programs.clone());
        let survey = Survey {
            options: &self.config.instructions.options(),
            is_ignored_by_git: &|checkout, file| git.ignores(checkout, file),
        };
        let touched: Vec<PathBuf> = options
            .touched
            .iter()
            .map(|path| touched_file(&client.workspace, self.environment.cwd(), path))
            .collect();
        client.touches.extend(touched.iter().map(|file| (ToolKind::Read, file.clone())));
        let predicted_for =
            options.harness.as_ref().map(|harness| self.rules(harness, store)).transpose()?;
        let report = survey.load(predicted_for, &client)?;

        let mut readers = if predicted_for.is_none() { vec![None] } else { Vec::new() };
        for KnownHarness { harness, .. } in harnesses::ALL {
            if concerned.is_none_or(|concerned| concerned == harness) {
                readers.extend(self.rules(harness, store).ok().map(Some));
            }
        }
        let mut warnings: Vec<Finding> = self
            .config_warnings
            .iter()
            .map(|warning| Finding::about(&warning.path, &warning.message))
            .collect();
        warnings.extend(touched.iter().filter_map(|file| outside_checkout(file, &report.root)));
        warnings.extend(survey.findings(readers, &client));

        let render =
            || if predicted_for.is_some() { report.render_bare() } else { report.render() };
        Ok(InstructionsReport {
            schema_version: SCHEMA_VERSION,
            cwd: client.workspace.cwd,
            predicted_for: options.harness.clone(),
            rendered: options.renders.then(render),
            report,
            session: None,
            warnings,
        })
    }

    /// Those of this store, if it is one of the harness's, else of its first.
    fn rules(&self, harness: &Harness, store: Option<&Path>) -> Result<&HarnessRules, Error> {
        let all = || self.instruction_rules.iter().filter(|(_, known)| known.harness == *harness);
        let rules = all()
            .find(|(root, _)| Some(&**root) == store)
            .or_else(|| all().next())
            .map(|(_, rules)| rules);
        rules.ok_or_else(|| Error::NoInstructionRules { harness: harness.clone() })
    }

    pub(super) fn hook_support(
        &self,
        harness: &Harness,
        store: Option<&Path>,
    ) -> Result<HookSupport, Error> {
        self.rules(harness, store)?
            .rules
            .hooks()
            .ok_or_else(|| Error::NoInstructionRules { harness: harness.clone() })
    }
}
