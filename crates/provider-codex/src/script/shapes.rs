//! Recognising single expressions and statements.

use oxc_ast::ast::{
    Argument, BindingPattern, CallExpression, Expression, ObjectPropertyKind, Statement,
    VariableDeclaration,
};

const MAX_ARGUMENT_DEPTH: u32 = 4;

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

pub(super) fn identifier<'e>(expression: &'e Expression<'_>) -> Option<&'e str> {
    if let Expression::Identifier(identifier) = expression {
        Some(identifier.name.as_str())
    } else {
        None
    }
}

/// A variable's name, unless it would hide one of the names that the subset relies on.
pub(super) fn bound_name<'e>(pattern: &'e BindingPattern<'_>) -> Option<&'e str> {
    let BindingPattern::BindingIdentifier(identifier) = pattern else { return None };
    Some(identifier.name.as_str())
        .filter(|name| !matches!(*name, "text" | "tools" | "Promise" | "JSON"))
}

/// The `object` of `object.name`.
pub(super) fn member<'e, 'a>(
    expression: &'e Expression<'a>,
    name: &str,
) -> Option<&'e Expression<'a>> {
    let Expression::StaticMemberExpression(member) = expression else { return None };
    (member.property.name == name).then_some(&member.object)
}

fn only_argument<'e, 'a>(call: &'e CallExpression<'a>) -> Option<&'e Expression<'a>> {
    if let [argument] = &call.arguments[..] { Argument::as_expression(argument) } else { None }
}

/// The three parts of `object.method(argument)`.
pub(super) fn method_call<'e, 'a>(
    expression: &'e Expression<'a>,
) -> Option<(&'e str, &'e str, &'e Expression<'a>)> {
    let Expression::CallExpression(call) = expression else { return None };
    let Expression::StaticMemberExpression(callee) = &call.callee else { return None };
    Some((identifier(&callee.object)?, callee.property.name.as_str(), only_argument(call)?))
}

/// The `value` of `text(value)`.
pub(super) fn printed<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let Expression::CallExpression(call) = expression else { return None };
    only_argument(call).filter(|_| identifier(&call.callee) == Some("text"))
}

/// The `value` of a loop body that is just `text(value)`.
pub(super) fn only_print<'e, 'a>(body: &'e Statement<'a>) -> Option<&'e Expression<'a>> {
    match body {
        Statement::ExpressionStatement(statement) => printed(&statement.expression),
        Statement::BlockStatement(block) if block.body.len() == 1 => only_print(&block.body[0]),
        _ => None,
    }
}

pub(super) fn only_declarator<'e, 'a>(
    declaration: &'e VariableDeclaration<'a>,
) -> Option<(&'e BindingPattern<'a>, Option<&'e Expression<'a>>)> {
    if let [declarator] = &declaration.declarations[..] {
        Some((&declarator.id, declarator.init.as_ref()))
    } else {
        None
    }
}

pub(super) fn literal(expression: &Expression<'_>, depth: u32) -> Option<Literal> {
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
