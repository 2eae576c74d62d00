//! The part of the shell's grammar whose control flow can be followed without running it.
//!
//! Loops, conditionals, functions and background jobs are outside it, and so is any syntax error.

use crate::MAX_NESTING;
use crate::lexer::Token;
use crate::word::Word;

/// Chains that run one after another.
pub(crate) struct List<'s>(pub(crate) Vec<Chain<'s>>);

/// Pipelines joined by `&&` and `||`. The first one's condition is [`Condition::Always`].
pub(crate) type Chain<'s> = Vec<(Condition, Pipeline<'s>)>;
pub(crate) type Pipeline<'s> = Vec<Command<'s>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    AfterSuccess,
    AfterFailure,
}

pub(crate) enum Command<'s> {
    Simple(Simple<'s>),
    Subshell(List<'s>),
    Group(List<'s>),
}

#[derive(Default)]
pub(crate) struct Simple<'s> {
    /// The `NAME=value` words before it.
    pub(crate) assignments: Vec<Word<'s>>,
    pub(crate) words: Vec<Word<'s>>,
    pub(crate) hides_errors: bool,
}

impl<'s> List<'s> {
    pub(crate) fn of(words: Vec<Word<'s>>) -> Self {
        Self(vec![vec![(
            Condition::Always,
            vec![Command::Simple(Simple { words, ..Simple::default() })],
        )]])
    }
}

pub(crate) fn parse<'s>(tokens: &[Token<'s>]) -> Option<List<'s>> {
    let mut parser = Parser { tokens };
    parser.list(0).filter(|_| parser.tokens.is_empty())
}

const OPEN_GROUP: Token<'static> = Token::Word(Word::Written("{"));
const CLOSE_GROUP: Token<'static> = Token::Word(Word::Written("}"));

struct Parser<'t, 's> {
    tokens: &'t [Token<'s>],
}

impl<'s> Parser<'_, 's> {
    fn eat(&mut self, token: Token<'_>) -> bool {
        let is_next = self.tokens.first() == Some(&token);
        self.tokens = &self.tokens[usize::from(is_next)..];
        is_next
    }

    fn skip_newlines(&mut self) {
        while self.eat(Token::Newline) {}
    }

    fn list(&mut self, depth: u32) -> Option<List<'s>> {
        let mut chains = Vec::new();
        loop {
            self.skip_newlines();
            if matches!(self.tokens.first(), None | Some(&(Token::Close | CLOSE_GROUP))) {
                break;
            }
            chains.push(self.chain(depth)?);
            if !self.eat(Token::Semicolon) && !self.eat(Token::Newline) {
                break;
            }
        }
        (!chains.is_empty()).then_some(List(chains))
    }

    fn chain(&mut self, depth: u32) -> Option<Chain<'s>> {
        let mut chain = vec![(Condition::Always, self.pipeline(depth)?)];
        loop {
            let condition = if self.eat(Token::And) {
                Condition::AfterSuccess
            } else if self.eat(Token::Or) {
                Condition::AfterFailure
            } else {
                return Some(chain);
            };
            self.skip_newlines();
            chain.push((condition, self.pipeline(depth)?));
        }
    }

    fn pipeline(&mut self, depth: u32) -> Option<Pipeline<'s>> {
        self.eat(Token::Word(Word::Written("time")));
        let mut commands = vec![self.command(depth)?];
        while self.eat(Token::Pipe) {
            self.skip_newlines();
            commands.push(self.command(depth)?);
        }
        Some(commands)
    }

    fn command(&mut self, depth: u32) -> Option<Command<'s>> {
        let (closer, compound): (_, fn(_) -> _) = if self.eat(Token::Open) {
            (Token::Close, Command::Subshell)
        } else if self.eat(OPEN_GROUP) {
            (CLOSE_GROUP, Command::Group)
        } else {
            return self.simple().map(Command::Simple);
        };
        let list =
            (depth < MAX_NESTING).then(|| self.list(depth + 1))?.filter(|_| self.eat(closer))?;
        while let [Token::Redirect { .. }, rest @ ..] = self.tokens {
            self.tokens = rest;
        }
        Some(compound(list))
    }

    fn simple(&mut self) -> Option<Simple<'s>> {
        let length = self
            .tokens
            .iter()
            .take_while(|token| matches!(token, Token::Word(_) | Token::Redirect { .. }))
            .count();
        let (tokens, rest) = self.tokens.split_at(length);
        self.tokens = rest;
        let mut command = Simple { words: Vec::with_capacity(length), ..Simple::default() };
        for token in tokens {
            match *token {
                Token::Redirect { hides_errors } => command.hides_errors |= hides_errors,
                Token::Word(word) if command.words.is_empty() => match word.assigned_name() {
                    Some(_) => command.assignments.push(word),
                    None if is_reserved(word.raw()) => return None,
                    None => command.words.push(word),
                },
                Token::Word(word) => command.words.push(word),
                _ => unreachable!("only words and redirections were taken"),
            }
        }
        (length > 0).then_some(command)
    }
}

fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "if" | "then"
            | "elif"
            | "else"
            | "fi"
            | "for"
            | "select"
            | "while"
            | "until"
            | "do"
            | "done"
            | "case"
            | "esac"
            | "function"
            | "coproc"
            | "time"
            | "!"
            | "[["
            | "{"
            | "}"
    )
}
