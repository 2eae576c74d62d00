//! The static subset of code mode: scripts whose calls, and what they print, can be read off.
//!
//! A script is accepted only if every statement fits. One condition or computed argument could
//! change what any call does, so then nothing is claimed.

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    Argument, BinaryOperator, BindingPattern, CallExpression, Expression, ForOfStatement,
    ForStatement, ForStatementInit, ForStatementLeft, ObjectPropertyKind, SimpleAssignmentTarget,
    Statement, UpdateOperator, VariableDeclaration,
};
use oxc_parser::Parser;
use oxc_span::SourceType;
use serde::{Deserialize, Serialize};

const MAX_SCRIPT_BYTES: usize = 128 << 10;
const MAX_CALLS: usize = 32;
const MAX_ARGUMENT_DEPTH: u32 = 4;
const MAX_BRACKET_DEPTH: u32 = 12;
/// How many words and signs may follow one another with no `,` or `;` between them.
const MAX_RUN: usize = 64;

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

#[derive(Debug, PartialEq)]
pub(crate) enum Literal {
    Text(String),
    Number(f64),
    Object(Vec<(String, Literal)>),
    Other,
}

impl Literal {
    pub(crate) fn get(&self, key: &str) -> &Self {
        match self {
            Self::Object(members) => members
                .iter()
                .find(|(name, _)| name == key)
                .map_or(&Self::Other, |(_, value)| value),
            _ => &Self::Other,
        }
    }

    pub(crate) fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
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
    if source.len() > MAX_SCRIPT_BYTES || !is_shallow(source) {
        return None;
    }
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, source, SourceType::mjs()).parse();
    if parsed.panicked || !parsed.diagnostics.is_empty() {
        return None;
    }
    let mut reader = Reader::default();
    parsed.program.body.iter().try_for_each(|statement| reader.statement(statement))?;
    Some(reader.script)
}

/// Turns away, before parsing, what could overflow the parser's stack: deep brackets, and long
/// runs such as `!!!…` or `await await …`. Regular expressions and interpolation would hide
/// brackets from this, and are outside the subset anyway.
fn is_shallow(source: &str) -> bool {
    let (mut rest, mut depth, mut run) = (source.as_bytes(), 0_u32, 0);
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'/' if rest.starts_with(b"/") => {
                let line = rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
                // These two also end a line in JavaScript.
                if String::from_utf8_lossy(&rest[..line]).contains(['\u{2028}', '\u{2029}']) {
                    return false;
                }
                rest = &rest[line..];
            }
            b'/' => return false,
            b'"' | b'\'' | b'`' => loop {
                rest = match rest {
                    [] => return false,
                    [b'$', b'{', ..] if *byte == b'`' => return false,
                    [b'\n' | b'\r', ..] if *byte != b'`' => return false,
                    [b'\\', _, after @ ..] => after,
                    [closer, after @ ..] if closer == byte => {
                        rest = after;
                        break;
                    }
                    [_, after @ ..] => after,
                };
            },
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            // `if (a) b; else if …` nests across semicolons.
            b'e' if rest.starts_with(b"lse") => return false,
            _ => {}
        }
        let is_mid_word =
            byte.is_ascii_alphanumeric() && rest.first().is_some_and(u8::is_ascii_alphanumeric);
        let starts_token = !is_mid_word && !byte.is_ascii_whitespace();
        run = if matches!(byte, b',' | b';') { 0 } else { run + usize::from(starts_token) };
        if depth > MAX_BRACKET_DEPTH || run > MAX_RUN {
            return false;
        }
    }
    true
}

#[derive(Default)]
struct Reader<'a> {
    script: Script,
    /// What printing each variable would print.
    variables: Vec<(&'a str, Print)>,
}

impl<'a> Reader<'a> {
    fn statement(&mut self, statement: &'a Statement<'a>) -> Option<()> {
        match statement {
            Statement::EmptyStatement(_) => {}
            Statement::ExpressionStatement(statement) => match printed(&statement.expression) {
                Some(value) => {
                    let print = self.value(value)?;
                    self.script.prints.push(print);
                }
                None => drop(self.awaited(&statement.expression)?),
            },
            Statement::VariableDeclaration(declaration) => {
                let (pattern, value) = only_declarator(declaration)?;
                let value = self.awaited(value?)?;
                self.bind(pattern, value)?;
            }
            Statement::ForOfStatement(each) => self.for_each(each)?,
            Statement::ForStatement(counting) => self.counting_loop(counting)?,
            _ => return None,
        }
        Some(())
    }

    fn bind(&mut self, pattern: &'a BindingPattern<'a>, value: Print) -> Option<()> {
        match (pattern, value) {
            (BindingPattern::ArrayPattern(names), Print::Results(group))
                if names.rest.is_none() && names.elements.len() == group.count =>
            {
                names
                    .elements
                    .iter()
                    .zip(group.members(false))
                    .try_for_each(|(name, member)| self.bind(name.as_ref()?, member))
            }
            _ => {
                let name = bound_name(pattern).filter(|name| self.variable(name).is_none())?;
                self.variables.push((name, value));
                Some(())
            }
        }
    }

    fn variable(&self, name: &str) -> Option<Print> {
        self.variables.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
    }

    fn group(&self, expression: &Expression<'_>) -> Option<Group> {
        if let Print::Results(group) = self.variable(identifier(expression)?)? {
            Some(group)
        } else {
            None
        }
    }

    /// `for (const r of results) text(r)`.
    fn for_each(&mut self, each: &'a ForOfStatement<'a>) -> Option<()> {
        let ForStatementLeft::VariableDeclaration(declaration) = &each.left else { return None };
        let (pattern, body) = (only_declarator(declaration)?.0, only_print(&each.body)?);
        for member in self.group(&each.right)?.members(false) {
            self.bind(pattern, member)?;
            let calls = self.script.calls.len();
            let print = self.value(body).filter(|_| calls == self.script.calls.len())?;
            self.script.prints.push(print);
            self.variables.pop();
        }
        Some(())
    }

    /// `for (let i = 0; i < results.length; i++) text({ i, ...results[i] })`.
    fn counting_loop(&mut self, counting: &ForStatement<'_>) -> Option<()> {
        let Some(ForStatementInit::VariableDeclaration(declaration)) = &counting.init else {
            return None;
        };
        let (pattern, Some(Expression::NumericLiteral(start))) = only_declarator(declaration)?
        else {
            return None;
        };
        let counter = bound_name(pattern)?;
        let Some(Expression::BinaryExpression(test)) = &counting.test else { return None };
        let Some(Expression::UpdateExpression(update)) = &counting.update else { return None };
        let SimpleAssignmentTarget::AssignmentTargetIdentifier(updated) = &update.argument else {
            return None;
        };
        let results = member(&test.right, "length")?;

        let Expression::ObjectExpression(object) = only_print(&counting.body)? else { return None };
        let [ObjectPropertyKind::ObjectProperty(index), ObjectPropertyKind::SpreadProperty(spread)] =
            &object.properties[..]
        else {
            return None;
        };
        let Expression::ComputedMemberExpression(element) = &spread.argument else { return None };
        let counts = [
            identifier(&test.left),
            Some(updated.name.as_str()),
            identifier(&index.value),
            identifier(&element.expression),
        ];
        let fits = start.value == 0.0
            && (test.operator, update.operator)
                == (BinaryOperator::LessThan, UpdateOperator::Increment)
            && counts == [Some(counter); 4]
            && index.key.static_name().as_deref() == Some("i")
            && identifier(&element.object) == identifier(results);
        let group = self.group(results).filter(|_| fits)?;
        self.script.prints.extend(group.members(true));
        Some(())
    }

    /// The argument of `text()`.
    fn value(&mut self, expression: &Expression<'_>) -> Option<Print> {
        let expression = expression.without_parentheses();
        if let Some(result) = member(expression, "output") {
            let Print::Result { call, is_settled: false, .. } = self.value(result)? else {
                return None;
            };
            return Some(Print::Output { call });
        }
        // `text()` turns an object into JSON anyway.
        if let Some(("JSON", "stringify", value)) = method_call(expression) {
            return self.value(value).filter(|print| !matches!(print, Print::Output { .. }));
        }
        match identifier(expression) {
            Some(name) => self.variable(name),
            None if literal(expression, 0).is_some() => Some(Print::Nothing),
            None => self.awaited(expression),
        }
    }

    /// `await CALL`, or `await Promise.all([CALL, …])`.
    fn awaited(&mut self, expression: &Expression<'_>) -> Option<Print> {
        let Expression::AwaitExpression(awaited) = expression.without_parentheses() else {
            return None;
        };
        let first = self.script.calls.len();
        let Some(("Promise", method @ ("all" | "allSettled"), Expression::ArrayExpression(calls))) =
            method_call(&awaited.argument)
        else {
            self.call(&awaited.argument, false)?;
            return Some(Print::Result { call: first, is_settled: false, index: None });
        };
        for (index, call) in calls.elements.iter().enumerate() {
            self.call(call.as_expression()?, index > 0)?;
        }
        Some(Print::Results(Group {
            first,
            count: calls.elements.len(),
            is_settled: method == "allSettled",
        }))
    }

    fn call(&mut self, expression: &Expression<'_>, joins_previous: bool) -> Option<()> {
        let ("tools", tool, argument) = method_call(expression)? else { return None };
        self.script.calls.push(ScriptCall {
            tool: tool.to_owned(),
            argument: literal(argument, 0)?,
            joins_previous,
        });
        (self.script.calls.len() <= MAX_CALLS).then_some(())
    }
}

fn identifier<'e>(expression: &'e Expression<'_>) -> Option<&'e str> {
    if let Expression::Identifier(identifier) = expression {
        Some(identifier.name.as_str())
    } else {
        None
    }
}

/// A variable's name, unless it would hide one of the names that the subset relies on.
fn bound_name<'e>(pattern: &'e BindingPattern<'_>) -> Option<&'e str> {
    let BindingPattern::BindingIdentifier(identifier) = pattern else { return None };
    Some(identifier.name.as_str())
        .filter(|name| !matches!(*name, "text" | "tools" | "Promise" | "JSON"))
}

/// The `object` of `object.name`.
fn member<'e, 'a>(expression: &'e Expression<'a>, name: &str) -> Option<&'e Expression<'a>> {
    let Expression::StaticMemberExpression(member) = expression else { return None };
    (member.property.name == name).then_some(&member.object)
}

fn only_argument<'e, 'a>(call: &'e CallExpression<'a>) -> Option<&'e Expression<'a>> {
    if let [argument] = &call.arguments[..] { Argument::as_expression(argument) } else { None }
}

/// The three parts of `object.method(argument)`.
fn method_call<'e, 'a>(
    expression: &'e Expression<'a>,
) -> Option<(&'e str, &'e str, &'e Expression<'a>)> {
    let Expression::CallExpression(call) = expression else { return None };
    let Expression::StaticMemberExpression(callee) = &call.callee else { return None };
    Some((identifier(&callee.object)?, callee.property.name.as_str(), only_argument(call)?))
}

/// The `value` of `text(value)`.
fn printed<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let Expression::CallExpression(call) = expression else { return None };
    only_argument(call).filter(|_| identifier(&call.callee) == Some("text"))
}

/// The `value` of a loop body that is just `text(value)`.
fn only_print<'e, 'a>(body: &'e Statement<'a>) -> Option<&'e Expression<'a>> {
    match body {
        Statement::ExpressionStatement(statement) => printed(&statement.expression),
        Statement::BlockStatement(block) if block.body.len() == 1 => only_print(&block.body[0]),
        _ => None,
    }
}

fn only_declarator<'e, 'a>(
    declaration: &'e VariableDeclaration<'a>,
) -> Option<(&'e BindingPattern<'a>, Option<&'e Expression<'a>>)> {
    if let [declarator] = &declaration.declarations[..] {
        Some((&declarator.id, declarator.init.as_ref()))
    } else {
        None
    }
}

fn literal(expression: &Expression<'_>, depth: u32) -> Option<Literal> {
    let nested =
        |expression| (depth < MAX_ARGUMENT_DEPTH).then(|| literal(expression, depth + 1))?;
    Some(match expression {
        Expression::StringLiteral(text) => Literal::Text(text.value.to_string()),
        Expression::TemplateLiteral(template) => {
            Literal::Text(template.single_quasi()?.to_string())
        }
        Expression::NumericLiteral(number) => Literal::Number(number.value),
        Expression::BooleanLiteral(_) | Expression::NullLiteral(_) => Literal::Other,
        Expression::ArrayExpression(array) => {
            array
                .elements
                .iter()
                .try_for_each(|element| nested(element.as_expression()?).map(drop))?;
            Literal::Other
        }
        Expression::ObjectExpression(object) => {
            let mut members = Vec::new();
            for property in &object.properties {
                let ObjectPropertyKind::ObjectProperty(property) = property else { return None };
                let key = property
                    .key
                    .static_name()
                    .filter(|key| !property.computed && key != "__proto__")?;
                if members.iter().any(|(known, _)| *known == key) {
                    return None;
                }
                members.push((key.into_owned(), nested(&property.value)?));
            }
            Literal::Object(members)
        }
        _ => return None,
    })
}
