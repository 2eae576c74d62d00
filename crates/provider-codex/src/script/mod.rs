//! The static subset of code mode: scripts whose calls, and what they print, can be read off.
//!
//! A script is accepted only if every statement fits. One condition or computed argument could
//! change what any call does, so then nothing is claimed.

mod guard;
mod shapes;

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    BinaryOperator, BindingPattern, Expression, ForOfStatement, ForStatement, ForStatementInit,
    ForStatementLeft, ObjectPropertyKind, SimpleAssignmentTarget, Statement, UpdateOperator,
};
use oxc_parser::Parser;
use oxc_span::SourceType;
use serde::{Deserialize, Serialize};

use guard::is_shallow;
pub(crate) use shapes::Literal;
use shapes::{
    bound_name, identifier, literal, member, method_call, only_declarator, only_print, printed,
};

const MAX_SCRIPT_BYTES: usize = 128 << 10;
const MAX_CALLS: usize = 32;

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
        let pattern = only_declarator(declaration)?.0;
        let body = only_print(&each.body)?;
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
