use std::path::Path;
use std::{fs, io};

use towpath::Environment;
use towpath_demo as demo;
use towpath_render::style::{self, paint};
use towpath_render::text::shell_word;
use towpath_testkit::Home;

use super::{dashboard, landing, prs, sessions, show, who};
use crate::arguments::{
    BranchesArguments, DemoArguments, Format, PrsArguments, SessionsArguments, ShowArguments,
    WhoArguments,
};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(super) fn run(
    environment_of_user: &Environment,
    content: bool,
    arguments: &DemoArguments,
) -> Result<(), Failure> {
    let cannot_build =
        |error: io::Error| Failure::new(format!("cannot make the sample home: {error}"));
    let mut temporary = None;
    let home = Home::at(match &arguments.keep {
        Some(folder) => {
            make_empty(folder)
                .map_err(|error| cannot_build(error).hint("give --keep a new or empty folder"))?;
            folder
        }
        None => {
            let folder = tempfile::Builder::new().prefix("towpath-demo-").tempdir();
            temporary.insert(folder.map_err(cannot_build)?).path()
        }
    });

    let environment = &demo::environment(&home, environment_of_user);
    let context = Context::open(environment, content)?;
    if context.towpath.find_program("git").is_none() {
        return Err(Failure::new(
            "the demo makes sample repositories, and `git` is not on the PATH",
        )
        .hint("install git"));
    }
    demo::build(&home, environment)?;
    let mut options = towpath_tui::DashboardOptions::default();
    options.is_sample = true;
    if dashboard::can_open(environment_of_user) {
        // Even after a signal, the sample is deleted on the way out.
        drop(dashboard::show(&context, environment, options)?)
    } else {
        tour(context, environment)?
    }
    if arguments.keep.is_some() {
        demo::forget_launch(environment);
        let home = shell_word(&home.path().to_string_lossy());
        output::hint(format!(
            "explore it with: env -i PATH=\"$PATH\" TERM=\"$TERM\" HOME={home} towpath"
        ));
    } else {
        drop(temporary);
        output::hint("this sample is now deleted; `towpath demo --keep DIR` leaves one to explore");
    }
    Ok(())
}

fn tour(mut context: Context, environment: &Environment) -> Result<(), Failure> {
    let announce = |command: &str| output::text(&format!("{}\n", paint(style::GOOD, command)));
    announce("$ towpath sessions")?;
    sessions::run(&context, &SessionsArguments::default())?;
    announce(&format!("\n$ towpath show {}", demo::FEATURED_SESSION))?;
    show::run(
        &context,
        environment,
        &ShowArguments { id: demo::FEATURED_SESSION.to_owned(), ..ShowArguments::default() },
    )?;
    announce(&format!("\n$ towpath who {}", demo::FEATURED_LINE))?;
    who::run(
        &context,
        &WhoArguments {
            thing: demo::FEATURED_LINE.to_owned(),
            agent_trace: false,
            format: Format::default(),
        },
    )?;

    announce("\n$ towpath prs")?;
    prs::run(&context, &PrsArguments::default())?;
    announce(&format!("\n$ cd {} && towpath branches", demo::FEATURED_REPOSITORY))?;
    context.towpath = context.towpath.in_folder(demo::FEATURED_REPOSITORY.as_ref());
    landing::branches::run(&context, &BranchesArguments::default())
}

fn make_empty(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    match fs::read_dir(folder)?.next() {
        Some(_) => Err(io::Error::other(format!("{} is not empty", folder.display()))),
        None => Ok(()),
    }
}
