use std::io::{self, IsTerminal};

use towpath::{Environment, Options, Towpath};

use crate::failure::Failure;
use crate::memory;

pub(super) fn run(environment: Environment, content: bool) -> Result<(), Failure> {
    if io::stdin().is_terminal() {
        return Err(
            Failure::usage("this is for a harness to run").hint("`towpath setup` adds it to each")
        );
    }
    memory::keep_small();
    let open = move || Towpath::open(&environment, Options::default().with_content(content));
    towpath_mcp::serve(open).map_err(Failure::new)
}
