//! The dashboard, with a provider that panics once there is a file named `panic` in the home folder.

use std::path::{Path, PathBuf};

use towpath::model::{
    Decoder, Discovery, Harness, Provider, ResumeRequest, ResumeSpec, Session, Transcript,
};
use towpath::{Environment, Options, Towpath};

struct Faulty(PathBuf);

impl Provider for Faulty {
    fn harness(&self) -> Harness {
        Harness::new("faulty")
    }

    fn root(&self) -> &Path {
        &self.0
    }

    fn discover(&self) -> Discovery {
        assert!(!self.0.join("panic").exists(), "the provider is at fault");
        Discovery::default()
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        unreachable!("it finds no transcripts")
    }

    fn resume(&self, _: &Session, _: &ResumeRequest) -> ResumeSpec {
        unreachable!("it has no sessions")
    }
}

fn main() -> anyhow::Result<()> {
    let environment = Environment::of_this_process();
    let options = Options::default().with_provider(Faulty(std::env::var("HOME")?.into()));
    towpath_tui::run(&Towpath::open(&environment, options)?, &environment, Default::default())?;
    Ok(())
}
