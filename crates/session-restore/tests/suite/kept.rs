use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use towpath_session_index::AutoKeep;
use towpath_session_model::{Kept, Provider, Session, Transcript};
use towpath_session_restore::{KeepError, KeptCopy, KeptStore};
use towpath_testkit::append;

use crate::World;

impl World {
    fn on_kept<T>(
        &self,
        id: &str,
        act: impl FnOnce(KeptStore, &dyn Provider, &Session, &[&Transcript]) -> T,
    ) -> T {
        self.look(|snapshot, _| {
            let session = snapshot.session(id).unwrap();
            let catalog = self.catalog();
            let provider =
                catalog.providers().find(|provider| provider.harness() == session.harness);
            act(
                KeptStore::new(&self.state()),
                provider.unwrap(),
                &session,
                &snapshot.transcripts(id).unwrap(),
            )
        })
    }

    fn keep(&self, id: &str) -> Result<KeptCopy, KeepError> {
        self.on_kept(id, |store, provider, session, files| {
            store.keep(provider, session, files, self.now)
        })
    }

    fn put_back(&self, id: &str) -> Result<Vec<PathBuf>, KeepError> {
        self.on_kept(id, |store, provider, session, files| {
            store.put_back(provider, session, files, "/r".as_ref(), &|_| {
                unreachable!("there are no rows")
            })
        })
    }

    fn session(&self, id: &str) -> Session {
        self.look(|snapshot, _| snapshot.session(id).unwrap())
    }

    fn delete_transcripts(&self) {
        for store in [".claude/projects", ".codex/sessions"] {
            drop(fs::remove_dir_all(self.home.path().join(store)));
        }
    }
}

/// A session's transcript, its subagent's, and a file that goes with them.
fn files(world: &World) -> [PathBuf; 3] {
    let session = world.home.claude("a", "/r").prompt("Plant a pear");
    let subagent = session.subagent("x", "Dig").edit("/r/hole").write();
    let transcript = session.write();
    append(&transcript, b"\xff\0 torn\r\n");
    let result =
        world.home.file(transcript.with_extension("").join("tool-results/out #1.txt"), "output");
    [transcript, subagent, result]
}

fn contents(files: &[PathBuf]) -> Vec<Vec<u8>> {
    files.iter().map(|file| fs::read(file).unwrap()).collect()
}

#[test]
fn a_kept_session_outlives_its_files_and_comes_back_byte_for_byte() {
    let world = World::with(&[]);
    let files = files(&world);
    let before = contents(&files);
    assert_eq!((world.keep("a").unwrap().files, world.session("a").kept), (3, Some(Kept::Current)));

    world.delete_transcripts();
    let session = world.session("a");
    assert_eq!(
        (session.kept, session.subagents, session.title.as_deref()),
        (Some(Kept::OnlyCopy), 1, Some("Plant a pear"))
    );
    assert_eq!(
        world
            .look(|snapshot, _| snapshot.search("pear hole", &Default::default()).unwrap().matched),
        1
    );
    assert_eq!(world.keep("a").unwrap().files, 3);

    assert_eq!(world.put_back("a").unwrap().last(), files.first());
    assert!(world.refresh(AutoKeep::Never).is_empty());
    assert_eq!((contents(&files), world.session("a").kept), (before, Some(Kept::Current)));
    assert_eq!(files[0].metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn no_file_is_ever_replaced() {
    let world = World::with(&[]);
    let [transcript, subagent, result] = files(&world);
    world.keep("a").unwrap();
    fs::write(&result, "newer").unwrap();
    fs::remove_file(&subagent).unwrap();
    fs::write(&transcript, "{\"type\":\"mode\"}\n").unwrap();

    assert_eq!(world.session("a").title.as_deref(), Some("Plant a pear"));
    assert!(matches!(world.put_back("a"), Err(KeepError::Diverged { path }) if path == transcript));
    assert!(matches!(world.keep("a"), Err(KeepError::Diverged { .. })));
    assert!(world.on_kept("a", |store, provider, session, files| {
        store.has_only_copy(provider, session, files)
    }));
    assert!(!subagent.exists() && fs::read(&transcript).unwrap().len() < 20);

    fs::remove_file(&transcript).unwrap();
    assert_eq!(world.put_back("a").unwrap(), [subagent, transcript]);
    assert_eq!(fs::read(result).unwrap(), b"newer");
}

#[test]
fn a_copy_that_is_behind_is_flagged_and_refreshed_without_losing_a_file() {
    let mut world = World::with(&[]);
    let [transcript, subagent, _] = files(&world);
    world.now = std::time::SystemTime::now().into();
    world.wait(25 * 24 * 60);
    assert!(world.session("a").expiring);
    world.keep("a").unwrap();
    assert!(!world.session("a").expiring);

    let moved = world.home.folder(".claude/projects/-elsewhere").join("a.jsonl");
    fs::rename(&transcript, &moved).unwrap();
    append(&moved, "{\"type\":\"mode\"}\n");
    fs::remove_file(&subagent).unwrap();
    let session = world.session("a");
    assert_eq!((session.kept, session.expiring, session.subagents), (Some(Kept::Behind), true, 1));

    let grown = fs::read(&moved).unwrap();
    assert_eq!(world.keep("a").unwrap().files, 3);
    world.delete_transcripts();
    world.put_back("a").unwrap();
    assert!(fs::read(moved).unwrap() == grown && subagent.exists() && !transcript.exists());
}

#[test]
fn a_rollout_that_codex_compressed_comes_back_as_it_was() {
    let world = World::with(&[]);
    let plain = world.home.codex("c", "/r").prompt("Go").write();
    world.keep("c").unwrap();
    let packed = zstd::encode_all(&*fs::read(&plain).unwrap(), 19).unwrap();
    let compressed = world.home.file(plain.with_added_extension("zst"), &packed);
    fs::remove_file(plain).unwrap();
    assert_eq!((world.session("c").transcripts.len(), world.keep("c").unwrap().files), (1, 1));
    world.delete_transcripts();
    assert_eq!(contents(&world.put_back("c").unwrap()), [packed]);
    assert_eq!(world.session("c").transcripts, [compressed]);
}

#[test]
fn a_damaged_copy_is_not_put_back() {
    let world = World::with(&["a"]);
    let transcript = world.session("a").transcripts.remove(0);
    world.keep("a").unwrap();
    world.delete_transcripts();
    let copy = world.session("a").transcripts.remove(0);
    let mut bytes = fs::read(&copy).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(copy, bytes).unwrap();
    assert!(matches!(world.put_back("a"), Err(KeepError::Io { .. })));
    assert_eq!(fs::read_dir(transcript.parent().unwrap()).unwrap().count(), 0);
}

#[test]
fn a_list_in_any_format_is_read_unless_it_leads_out_of_the_store() {
    let world = World::with(&[]);
    let text = world.home.claude("a", "/r").prompt("Go").transcript.text();
    world.home.file(
        "state/kept/claude/a/projects/-r/a.jsonl.zst",
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
    );
    let list = include_str!("kept-v1.json");
    world.home.file("state/kept/claude/a.json", list.replace("projects/-r", "../.."));
    assert!(
        world.look(|snapshot, _| snapshot.warnings())[0]
            .message
            .contains("outside the harness's folder")
    );
    for list in [list, include_str!("kept-v2.json")] {
        world.home.file("state/kept/claude/a.json", list);
        assert_eq!(contents(&world.put_back("a").unwrap()), [text.as_bytes()]);
        world.delete_transcripts();
    }
}

#[test]
fn forgetting_deletes_the_copy_and_nothing_else() {
    let world = World::with(&["a"]);
    let forget = || world.on_kept("a", |store, _, session, _| store.forget(session));
    world.keep("a").unwrap();
    assert!(!world.on_kept("a", |store, provider, session, files| {
        store.has_only_copy(provider, session, files)
    }));
    forget().unwrap();
    assert!(matches!(forget(), Err(KeepError::NotKept)));
    assert!(world.session("a").kept.is_none() && !world.state().join("kept/claude/a").exists());
}

impl World {
    fn refresh(&self, auto: AutoKeep) -> Vec<String> {
        let refreshed = self
            .look(|snapshot, _| KeptStore::new(&self.state()).refresh(snapshot, auto, self.now));
        refreshed.warnings.into_iter().map(|warning| warning.message).collect()
    }
}

#[test]
fn a_copy_grows_with_its_session() {
    let world = World::with(&["a"]);
    world.keep("a").unwrap();
    let mut session = world.home.claude("a", "/r").prompt("Go").reply("Done");
    for turn in ["Two", "Three"] {
        session = session.prompt(turn).reply("Done");
        session.write();
        session.subagent(turn, "Dig").write();
        assert!(world.refresh(AutoKeep::Never).is_empty());
        assert_eq!(world.session("a").kept, Some(Kept::Current));
    }
    world.delete_transcripts();
    let written = world.put_back("a").unwrap();
    assert_eq!(
        (written.len(), fs::read_to_string(&written[2]).unwrap()),
        (3, session.transcript.text())
    );
}

#[test]
fn a_copy_follows_an_edit_and_the_earlier_one_is_set_aside() {
    for replacement in ["XXXX", "X", "something longer"] {
        let world = World::with(&[]);
        let [transcript, ..] = files(&world);
        world.keep("a").unwrap();
        let edited =
            String::from_utf8_lossy(&fs::read(&transcript).unwrap()).replace("pear", replacement);
        fs::write(&transcript, edited).unwrap();
        assert!(world.refresh(AutoKeep::Never)[0].contains("earlier copy is set aside"));
        assert!(world.on_kept("a", |store, provider, session, files| {
            store.has_only_copy(provider, session, files)
        }));
        world.delete_transcripts();
        assert_eq!(world.session("a").title.unwrap(), format!("Plant a {replacement}"));
    }
}

#[test]
fn a_secret_that_is_edited_out_does_not_live_on_in_the_earlier_copy() {
    let world = World::with(&[]);
    let key = "AKIAQ3EGRZ7XW2LM5PNB";
    let write = |prompt: &str| {
        let transcript = world.home.claude("a", "/r").prompt(prompt).reply("Done").write();
        append(&transcript, b"\xff\n");
        fs::read(transcript).unwrap()
    };
    let masked = write("Use [masked] here");
    write(&format!("Use {key} here"));
    world.keep("a").unwrap();
    write("Use it");
    world.refresh(AutoKeep::Never);
    let earlier =
        fs::read(world.state().join("kept/claude/a/.before-edits/1-a.jsonl.zst")).unwrap();
    assert_eq!(zstd::decode_all(&earlier[..]).unwrap(), masked);
}

#[test]
fn a_copy_does_not_follow_a_transcript_that_has_lost_its_end() {
    let world = World::with(&[]);
    let start = || world.home.claude("a", "/r").prompt("Go").reply("Done");
    start().prompt("The part that matters").reply("Done").write();
    world.keep("a").unwrap();
    start().write();
    start().subagent("x", "Dig").write();
    world.refresh(AutoKeep::Never);
    assert_eq!(world.session("a").last_prompt.unwrap(), "Go");
    start().at(world.now).prompt(&"Begun again. ".repeat(200)).write();
    assert!(world.refresh(AutoKeep::Never)[0].contains("lacks some of what its kept copy holds"));
    world.delete_transcripts();
    let session = world.session("a");
    assert_eq!(
        (session.last_prompt.unwrap().as_str(), session.subagents),
        ("The part that matters", 1)
    );
}

#[test]
fn a_setting_keeps_what_is_expiring_or_all_that_ever_will() {
    let mut world = World::with(&["a"]);
    world.home.codex("c", "/r").prompt("Go").write();
    world.now = std::time::SystemTime::now().into();
    let kept = |world: &World, auto| {
        world.refresh(auto);
        ["a", "c"].map(|id| world.session(id).kept.is_some())
    };
    assert_eq!(kept(&world, AutoKeep::Expiring), [false, false]);
    assert_eq!(kept(&world, AutoKeep::All), [true, false]);
    world.on_kept("a", |store, _, session, _| store.forget(session)).unwrap();
    world.wait(25 * 24 * 60);
    assert_eq!(
        [kept(&world, AutoKeep::Never), kept(&world, AutoKeep::Expiring)],
        [[false, false], [true, false]]
    );
}
