//! What Towpath counts on from every provider, whatever its store looks like.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use towpath_session_model::reader::{Buffer, Checkpoint};
use towpath_session_model::{
    Decoder, Event, Liveness, Provider, ResumeRequest, Role, Session, SessionId, Timestamp,
    Transcript,
};

use crate::{Home, Processes};

/// Where every sample session was launched.
pub const FOLDER: &str = "/src/api";

const FIRST: &str = "019cad02-0000-7000-8000-000000000001";
const SECOND: &str = "019cad02-0000-7000-8000-000000000002";
const TURNS: [SampleTurn; 3] = [
    SampleTurn { prompt: "Plant the pear", reply: "It is planted." },
    SampleTurn { prompt: "Say \"café\"\nin two lines", reply: "café\n日本語" },
    SampleTurn { prompt: "Water it", reply: "It is watered." },
];
const OTHER_TURNS: [SampleTurn; 2] = [
    SampleTurn { prompt: "Prune the quince", reply: "It is pruned." },
    SampleTurn { prompt: "Pick it", reply: "It is picked." },
];

/// A prompt that a person typed, and the model's answer.
#[derive(Clone, Copy, Debug)]
pub struct SampleTurn {
    /// The prompt.
    pub prompt: &'static str,
    /// The answer.
    pub reply: &'static str,
}

/// A provider, and a way to fill its store.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The provider for a home.
    pub open: &'a dyn Fn(&Home) -> Box<dyn Provider>,
    /// Leaves the store as a client would after these turns of the session with this id, in [`FOLDER`].
    /// A later call for the same id has the same turns, and more.
    pub write: &'a dyn Fn(&Home, &str, &[SampleTurn]),
}

impl Subject<'_> {
    /// Runs every check.
    pub fn check(self) {
        self.a_missing_store_is_empty_and_is_not_made();
        self.each_session_is_found_with_its_own_dialogue();
        self.a_version_changes_with_its_session_and_no_other();
        self.reading_on_gives_what_a_full_read_does();
        self.an_export_has_its_session_and_no_other();
        self.a_record_that_is_refused_has_no_effect();
        self.a_stopped_session_resumes_in_its_folder();
    }

    /// A home with two sessions.
    fn filled(self) -> (Home, Box<dyn Provider>) {
        let home = Home::new();
        (self.write)(&home, FIRST, &TURNS[..2]);
        (self.write)(&home, SECOND, &OTHER_TURNS[..1]);
        let provider = (self.open)(&home);
        (home, provider)
    }

    fn a_missing_store_is_empty_and_is_not_made(self) {
        let home = Home::new();
        let found = (self.open)(&home).discover();
        assert!(found.transcripts.is_empty() && found.warnings.is_empty(), "{found:?}");
        assert_eq!(home.path().read_dir().expect("it is there").count(), 0, "looking made a file");
    }

    fn each_session_is_found_with_its_own_dialogue(self) {
        let (home, provider) = self.filled();
        let before = contents(home.path());
        let [first, second] = [FIRST, SECOND].map(|id| find(&*provider, id));
        assert_ne!(first.locator(), second.locator());
        for (transcript, turns) in [(first, &TURNS[..2]), (second, &OTHER_TURNS[..1])] {
            let read = Reading::of(&*provider, &transcript, None);
            assert_eq!(read.said, dialogue(turns));
            assert_eq!(read.folder.as_deref(), Some(FOLDER));
            assert!(read.checkpoint.damage().is_empty());
            let saved = String::from_utf8_lossy(&read.saved);
            assert!(
                !saved.contains(turns[0].prompt),
                "the decoder saves a prompt, which would be cached"
            );
        }
        assert!(contents(home.path()) == before, "reading changed the store");
    }

    fn a_version_changes_with_its_session_and_no_other(self) {
        let (home, provider) = self.filled();
        let version = || find(&*provider, FIRST).version().expect("it has one");
        let before = version();
        (self.write)(&home, SECOND, &OTHER_TURNS);
        assert_eq!(version(), before, "another session's change would have this one read again");
        (self.write)(&home, FIRST, &TURNS);
        assert_ne!(version(), before, "a change would not be noticed");
    }

    fn reading_on_gives_what_a_full_read_does(self) {
        let (home, provider) = self.filled();
        let earlier = Reading::of(&*provider, &find(&*provider, FIRST), None);
        (self.write)(&home, FIRST, &TURNS);
        let read = Reading::of(&*provider, &find(&*provider, FIRST), Some(earlier));
        assert_eq!(read.said, dialogue(&TURNS));
    }

    fn an_export_has_its_session_and_no_other(self) {
        let (_home, provider) = self.filled();
        let mut bytes = Vec::new();
        let export = provider.export(&find(&*provider, FIRST));
        export.and_then(|mut export| export.read_to_end(&mut bytes)).expect("it can be exported");
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains(TURNS[0].prompt), "a kept copy would lack the session");
        assert!(!text.contains(OTHER_TURNS[0].prompt), "a kept copy would hold another session");
    }

    fn a_record_that_is_refused_has_no_effect(self) {
        let (_home, provider) = self.filled();
        let mut decoder = provider.decoder(&find(&*provider, FIRST));
        let fresh = decoder.save();
        for record in [&b"{\"type\":\"us"[..], b"[1]", b"not JSON", b"\xff\0", b"{}{}"] {
            let mut events = 0;
            let decoded = decoder.decode(record, &mut |_, _: Event<'_>| events += 1);
            assert!(
                decoded.is_err() && events == 0 && decoder.save() == fresh,
                "{}",
                record.escape_ascii()
            );
        }
    }

    fn a_stopped_session_resumes_in_its_folder(self) {
        let (_home, provider) = self.filled();
        let session = Session::new(provider.harness(), id(FIRST));
        let processes = Processes::default();
        let liveness = provider.live_sessions(&processes).liveness(&session);
        assert!(!matches!(liveness, Liveness::Running(_)), "it runs with no process");

        let mut request = ResumeRequest::new(FOLDER);
        request.arguments = vec!["--model=small".to_owned()];
        let command = provider.resume(&session, &request);
        assert_eq!(command.cwd, Path::new(FOLDER));
        assert!(command.argv.iter().any(|word| word.contains(FIRST)), "{command:?}");
        assert!(command.argv.contains(&request.arguments[0]), "{command:?}");
    }
}

/// What has been read of a transcript so far.
struct Reading {
    said: Vec<String>,
    folder: Option<String>,
    checkpoint: Checkpoint,
    saved: Vec<u8>,
}

impl Reading {
    fn of(provider: &dyn Provider, transcript: &Transcript, earlier: Option<Self>) -> Self {
        let source = provider.open(transcript, earlier.as_ref().map(|read| &read.checkpoint));
        let source = source.expect("it can be opened");
        let mut decoder: Box<dyn Decoder> = provider.decoder(transcript);
        let mut said = Vec::new();
        let mut folder = None;
        if let Some(earlier) = earlier
            && source.continues()
        {
            decoder.restore(&earlier.saved).expect("it reads what it saved");
            said = earlier.said;
            folder = earlier.folder;
        }
        let mut observe = |at: Option<Timestamp>, event: Event<'_>| match event {
            Event::Prompt(text) => {
                assert!(at.is_some(), "a prompt has no time");
                said.push(format!("user: {}", text.decode()));
            }
            Event::Reply(text) => said.push(format!("model: {}", text.decode())),
            Event::Folder(text) if folder.is_none() => folder = Some(text.decode().into_owned()),
            _ => {}
        };
        let checkpoint =
            source.read(&mut Buffer::default(), |record| decoder.decode(record, &mut observe));
        Self {
            checkpoint: checkpoint.expect("it can be read"),
            saved: decoder.save(),
            said,
            folder,
        }
    }
}

fn dialogue(turns: &[SampleTurn]) -> Vec<String> {
    turns
        .iter()
        .flat_map(|turn| [format!("user: {}", turn.prompt), format!("model: {}", turn.reply)])
        .collect()
}

fn id(text: &str) -> SessionId {
    text.parse().expect("it is valid")
}

fn find(provider: &dyn Provider, session: &str) -> Transcript {
    let mut found = provider.discover();
    assert_eq!(found.warnings, []);
    found
        .transcripts
        .retain(|transcript| transcript.role == Role::Main && transcript.id == id(session));
    assert_eq!(found.transcripts.len(), 1, "{found:?}");
    found.transcripts.remove(0)
}

/// Every file below a folder, but for the one in which SQLite's readers announce themselves.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().expect("it is a folder") {
        let path = entry.expect("it can be listed").path();
        if path.is_dir() {
            files.extend(contents(&path));
        } else if !path.to_string_lossy().ends_with("-shm") {
            files.insert(path.clone(), std::fs::read(path).expect("it can be read"));
        }
    }
    files
}
