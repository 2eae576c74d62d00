//! The static subset of code mode: scripts whose calls, and what they print, can be read off.
//!
//! A script is accepted only if every statement fits. One condition or computed argument could
//! change what any call does, so then nothing is claimed.

mod literal;
mod tokens;

use serde::{Deserialize, Serialize};

pub(crate) use literal::Literal;
use tokens::{Token, Tokens};

const MAX_SCRIPT_BYTES: usize = 128 << 10;
const MAX_CALLS: usize = 32;
const MAX_PARENTHESES: u32 = 12;
const DECLARATIONS: [&str; 3] = ["const", "let", "var"];
/// A variable of one of these names would change what the rest of the subset means.
const TAKEN_NAMES: [&str; 8] =
    ["text", "tools", "Promise", "JSON", "await", "true", "false", "null"];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Script {
    pub(crate) calls: Vec<ScriptCall>,
    /// One for each `text()` that will run, in order.
    pub(crate) prints: Vec<Print>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ScriptCall {
    pub(crate) tool: String,
    pub(crate) argument: Literal,
    /// Whether it starts together with the call before it.
    pub(crate) joins_previous: bool,
}

/// What one block of a cell's output holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Print {
    /// One call's result. `index` is the `i` that a counting loop adds to it.
    Result { call: usize, is_settled: bool, index: Option<usize> },
    /// An array of the results of a group.
    Results(Group),
    /// Only what one call printed, without its exit code.
    Output { call: usize },
    /// A literal.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub(crate) first: usize,
    pub(crate) count: usize,
    /// Whether each result is wrapped as `Promise.allSettled` does.
    pub(crate) is_settled: bool,
}

impl Print {
    fn group(self) -> Option<Group> {
        if let Self::Results(group) = self { Some(group) } else { None }
    }
}

impl Group {
    fn members(self, is_numbered: bool) -> impl Iterator<Item = Print> {
        (0..self.count).map(move |index| Print::Result {
            call: self.first + index,
            is_settled: self.is_settled,
            index: is_numbered.then_some(index),
        })
    }
}

pub(crate) fn parse(source: &str) -> Option<Script> {
    if source.len() > MAX_SCRIPT_BYTES {
        return None;
    }
    let tokens = Tokens::of(source)?;
    let mut reader = Reader { tokens, script: Script::default(), variables: Vec::new() };
    while reader.tokens.peek().is_some() {
        reader.statement()?;
    }
    Some(reader.script)
}

struct Reader<'s> {
    tokens: Tokens<'s>,
    script: Script,
    /// What printing each variable would print.
    variables: Vec<(&'s str, Print)>,
}

impl<'s> Reader<'s> {
    fn statement(&mut self) -> Option<()> {
        if self.tokens.eat(&[";"]) {
            return Some(());
        }
        if self.tokens.eat(&["for", "("]) {
            return self.for_loop();
        }
        if self.tokens.eat(&["text", "("]) {
            let print = self.value(0)?;
            self.script.prints.push(print);
            self.tokens.end_call()?;
        } else if self.eat_declaration() {
            self.declaration()?;
        } else {
            self.awaited()?;
        }
        self.tokens.end_statement()
    }

    fn eat_declaration(&mut self) -> bool {
        DECLARATIONS.iter().any(|keyword| self.tokens.eat(&[keyword]))
    }

    /// `r = await CALL`, or `[a, b] = await Promise.all(…)`.
    fn declaration(&mut self) -> Option<()> {
        if !self.tokens.eat(&["["]) {
            let name = self.tokens.word()?;
            self.tokens.expect(&["="])?;
            let value = self.awaited()?;
            return self.bind(name, value);
        }
        let mut names = Vec::new();
        while !self.tokens.eat(&["]", "="]) {
            names.push(self.tokens.word()?);
            self.tokens.end_item("]")?;
        }
        let group = self.awaited()?.group().filter(|group| group.count == names.len())?;
        names
            .iter()
            .zip(group.members(false))
            .try_for_each(|(name, member)| self.bind(name, member))
    }

    fn bind(&mut self, name: &'s str, value: Print) -> Option<()> {
        self.is_free(name).then(|| self.variables.push((name, value)))
    }

    fn is_free(&self, name: &str) -> bool {
        !TAKEN_NAMES.contains(&name) && self.variable(name).is_none()
    }

    fn variable(&self, name: &str) -> Option<Print> {
        self.variables.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
    }

    fn for_loop(&mut self) -> Option<()> {
        if !self.eat_declaration() {
            return None;
        }
        let name = self.tokens.word().filter(|name| self.is_free(name))?;
        if self.tokens.eat(&["of"]) { self.for_each(name) } else { self.counting_loop(name) }
    }

    /// Reads on in `for (const r of results) text(r)`, and the body once for each result.
    fn for_each(&mut self, name: &'s str) -> Option<()> {
        let results = self.tokens.word()?;
        let group = self.variable(results)?.group().filter(|group| group.count > 0)?;
        self.tokens.expect(&[")"])?;
        let body = self.tokens.at;
        let calls = self.script.calls.len();
        for member in group.members(false) {
            self.tokens.at = body;
            self.bind(name, member)?;
            let print = self.loop_body(|reader| reader.value(0))?;
            self.script.prints.push(print);
            self.variables.pop();
        }
        (calls == self.script.calls.len()).then_some(())
    }

    /// Reads on in `for (let i = 0; i < results.length; i++) text({ i, ...results[i] })`.
    fn counting_loop(&mut self, counter: &str) -> Option<()> {
        let tokens = &mut self.tokens;
        tokens.expect(&["="])?;
        tokens.take().filter(|start| **start == Token::Number(0.0))?;
        tokens.expect(&[";", counter, "<"])?;
        let results = tokens.word()?;
        tokens.expect(&[".", "length", ";"])?;
        if !tokens.eat(&[counter, "++", ")"]) {
            tokens.expect(&["++", counter, ")"])?;
        }
        self.loop_body(|Self { tokens, .. }| {
            tokens.expect(&["{", "i"])?;
            if !tokens.eat(&[":", counter]) && counter != "i" {
                return None;
            }
            tokens.expect(&[",", "...", results, "[", counter, "]"])?;
            tokens.end_item("}")?;
            tokens.expect(&["}"])
        })?;
        let group = self.variable(results)?.group()?;
        self.script.prints.extend(group.members(true));
        Some(())
    }

    /// One `text(ARGUMENT)`, with or without braces.
    fn loop_body<T>(&mut self, argument: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let is_block = self.tokens.eat(&["{"]);
        self.tokens.expect(&["text", "("])?;
        let argument = argument(self)?;
        self.tokens.end_call()?;
        if is_block {
            self.tokens.eat(&[";"]);
            self.tokens.expect(&["}"])?;
        } else {
            self.tokens.end_statement()?;
        }
        Some(argument)
    }

    /// The argument of `text()`, or a part of it that lies in `depth` parentheses.
    fn value(&mut self, depth: u32) -> Option<Print> {
        if depth > MAX_PARENTHESES {
            return None;
        }
        // `text()` turns an object into JSON anyway.
        if self.tokens.eat(&["JSON", ".", "stringify", "("]) {
            let print = self.value(depth + 1)?;
            self.tokens.end_call()?;
            return Some(print).filter(|print| !matches!(print, Print::Output { .. }));
        }
        let print = match *self.tokens.peek()? {
            Token::Word("await") => return self.awaited(),
            Token::Word(name) if !TAKEN_NAMES.contains(&name) => {
                self.tokens.take();
                self.variable(name)?
            }
            Token::Sign("(") => {
                self.tokens.take();
                let print = self.value(depth + 1)?;
                self.tokens.expect(&[")"])?;
                print
            }
            _ => return Literal::read(&mut self.tokens, 0).map(|_| Print::Nothing),
        };
        match print {
            _ if !self.tokens.eat(&[".", "output"]) => Some(print),
            Print::Result { call, is_settled: false, .. } => Some(Print::Output { call }),
            _ => None,
        }
    }

    /// `await CALL`, or `await Promise.all([CALL, …])`.
    fn awaited(&mut self) -> Option<Print> {
        self.tokens.expect(&["await"])?;
        let first = self.script.calls.len();
        let is_settled = self.tokens.eat(&["Promise", ".", "allSettled", "(", "["]);
        if !is_settled && !self.tokens.eat(&["Promise", ".", "all", "(", "["]) {
            self.call(false)?;
            return Some(Print::Result { call: first, is_settled: false, index: None });
        }
        while !self.tokens.eat(&["]"]) {
            self.call(self.script.calls.len() > first)?;
            self.tokens.end_item("]")?;
        }
        self.tokens.end_call()?;
        Some(Print::Results(Group { first, count: self.script.calls.len() - first, is_settled }))
    }

    fn call(&mut self, joins_previous: bool) -> Option<()> {
        self.tokens.expect(&["tools", "."])?;
        let tool = self.tokens.word()?.to_owned();
        self.tokens.expect(&["("])?;
        let argument = Literal::read(&mut self.tokens, 0)?;
        self.tokens.end_call()?;
        self.script.calls.push(ScriptCall { tool, argument, joins_previous });
        (self.script.calls.len() <= MAX_CALLS).then_some(())
    }
}
