//! A running code-mode cell: matching the blocks that it prints to the calls in its script.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use towpath_session_model::json::{self, Json};
use towpath_session_model::{Text, ToolOutcome};

use crate::script::Print;
use crate::status::Status;

#[derive(Serialize, Deserialize)]
pub(crate) struct Cell {
    /// The call whose result will carry its next blocks: the `exec`, or a later `wait`.
    pub(crate) awaited_by: String,
    /// The number that `wait` knows it by, once it has yielded.
    pub(crate) number: Option<String>,
    /// None for a call that has been answered.
    pub(crate) calls: Vec<Option<Step>>,
    pub(crate) prints: VecDeque<Print>,
}

/// A call of the script.
#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) id: String,
    pub(crate) kind: StepKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StepKind {
    /// With a hash of its script and folder, by which the client's own record of it is recognised.
    Command(u64),
    /// With a hash of its files, by which the client's own record of it is recognised. It throws too.
    Patch(u64),
    /// A tool that throws when it fails, so that any result means success.
    Throwing,
    /// `write_stdin`.
    Poll,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Printed<'a> {
    #[serde(borrow)]
    exit_code: Json<'a>,
    session_id: Json<'a>,
    output: Text<'a>,
    i: Json<'a>,
    status: Text<'a>,
    value: Json<'a>,
}

impl Cell {
    /// Reads the next block, and calls `answer` for each step that it speaks of. False if it is not
    /// known to be the output of any.
    pub(crate) fn read_block(
        &mut self,
        block: Text<'_>,
        mut answer: impl FnMut(&Step, Status, Text<'_>),
    ) -> bool {
        let print = self.prints.pop_front().unwrap_or(Print::Nothing);
        let json = match print {
            Print::Result { .. } | Print::Results(_) => block.decode(),
            Print::Output { .. } | Print::Nothing => Cow::Borrowed(""),
        };
        let json = Json::from(&*json);
        // A result that is cut short is no longer JSON.
        let mut is_explained = match print {
            Print::Result { .. } => json::parse::<Printed<'_>>(json.as_bytes()).is_ok(),
            Print::Results(_) => !json.read::<Vec<Json<'_>>>().is_empty(),
            Print::Output { .. } => true,
            Print::Nothing => false,
        };
        let mut judge = |call: usize, result: Json<'_>, is_settled: bool, index: Option<usize>| {
            let Some(step) = self.calls.get_mut(call).and_then(Option::take) else { return };
            // Only a command's result has its output in a known place.
            is_explained &= step.kind != StepKind::Throwing;
            let outer: Printed<'_> = result.read();
            let is_its_own = index.is_none_or(|index| outer.i.integer() == index.try_into().ok())
                && (!is_settled || outer.status.as_written() == b"fulfilled");
            let printed = if is_settled { outer.value.read() } else { outer };
            let status = match (printed.exit_code.integer(), printed.session_id.integer()) {
                _ if !is_its_own || result.is_null() => {
                    return answer(&step, Status::Ended(ToolOutcome::Unknown), Text::default());
                }
                _ if matches!(step.kind, StepKind::Throwing | StepKind::Patch(_)) => {
                    Status::Ended(ToolOutcome::Succeeded)
                }
                (Some(code), _) => Status::exited(code),
                (None, Some(process)) => Status::Running(process),
                (None, None) => Status::Ended(ToolOutcome::Unknown),
            };
            answer(&step, status, printed.output);
        };
        match print {
            Print::Result { call, is_settled, index } => judge(call, json, is_settled, index),
            Print::Results(group) => {
                let results: Vec<Json<'_>> = json.read();
                for (call, result) in
                    (group.first..).zip(&results).filter(|_| results.len() == group.count)
                {
                    judge(call, *result, group.is_settled, None);
                }
            }
            // The same result may yet be printed whole, so the step stays open.
            Print::Output { call } => {
                if let Some(Some(step)) = self.calls.get(call) {
                    answer(step, Status::Printed, block);
                }
            }
            Print::Nothing => {}
        }
        is_explained
    }
}
