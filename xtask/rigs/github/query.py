"""Validates a GraphQL request against GitHub's schema, and answers it from a world."""

from __future__ import annotations

import json
import threading
from functools import partial
from pathlib import Path

import graphql
from limits import MOST_NODES, Budget, measure
from mutations import MUTATIONS
from objects import Json, Node, Refusal
from pagination import paginate
from search import search
from world import World

SAML = "Resource protected by organization SAML enforcement. You must grant your token access to this organization."
BLANK_SCALARS = {"Int": 0, "Float": 0, "Boolean": False}


def read_schema(file: Path) -> graphql.GraphQLSchema:
    published = json.loads(file.read_text(encoding="utf-8"))
    return graphql.build_client_schema(published.get("data", published), assume_valid=True)


class Api:
    """One host."""

    def __init__(self, schema: graphql.GraphQLSchema, host: str, world_file: Path) -> None:
        self.schema = schema
        self.host = host
        self.world_file = world_file
        self.budget = Budget()
        self.changing = threading.Lock()

    def description(self) -> Json:
        spec: Json = json.loads(self.world_file.read_text(encoding="utf-8"))
        return spec

    def world(self) -> World:
        return World(self.description(), self.host)

    def mutate(self, name: str, arguments: Json) -> Node:
        with self.changing:
            spec = self.description()
            pull = MUTATIONS[name](World(spec, self.host), spec, arguments["input"])
            draft = self.world_file.with_suffix(".changed")
            draft.write_text(json.dumps(spec), encoding="utf-8")
            draft.replace(self.world_file)
        return {"pullRequest": World(spec, self.host).pulls[spec["prs"].index(pull)]}

    def answer(self, request: Json, fault: str, log: Json) -> Json:
        """Returns the body of the response, and adds the cost and the unmodelled fields to `log`."""
        try:
            document = graphql.parse(request.get("query") or "")
        except graphql.GraphQLError as error:
            return {"errors": [error.formatted]}
        # GitHub lets sibling fragments give one name different types, and `gh pr view` depends on it.
        errors = [
            error for error in graphql.validate(self.schema, document) if "conflicting types" not in error.message
        ]
        if errors:
            return {"errors": [error.formatted for error in errors]}
        operation = graphql.get_operation_ast(document, request.get("operationName"))
        if not operation:
            return refusal("FAKE_UNSUPPORTED", "The fake runs one operation at a time.")
        cost = measure(document, operation, request.get("variables") or {})
        if cost.nodes > MOST_NODES:
            return refusal(
                "MAX_NODE_LIMIT_EXCEEDED",
                f"This query requests up to {cost.nodes:,} possible nodes "
                f"which exceeds the maximum limit of {MOST_NODES:,}.",
            )

        resolver = Resolver(fault)
        rate_limit = self.budget.spend(cost)
        log.update(nodes=cost.nodes, cost=cost.points, unmodelled=resolver.unmodelled)
        world = self.world()
        mutations = {name: partial(self.mutate, name) for name in MUTATIONS}
        result = graphql.execute_sync(
            self.schema,
            document,
            {
                **world.root(),
                **mutations,
                "search": lambda arguments: search(world, arguments),
                "rateLimit": rate_limit,
            },
            variable_values=request.get("variables"),
            operation_name=request.get("operationName"),
            field_resolver=resolver.resolve,
        )
        if result.errors:
            return {"data": result.data, "errors": [formatted(error) for error in result.errors]}
        return {"data": result.data}


class Resolver:
    """Looks up the fields of one query."""

    def __init__(self, fault: str) -> None:
        self.fault = fault
        self.unmodelled: list[str] = []

    def resolve(self, source: Node, info: graphql.GraphQLResolveInfo[None], /, **arguments: object) -> object:
        name = info.field_name
        if name in source:
            value = source[name]
        else:
            value = blank(info.return_type)
            label = f"{info.parent_type.name}.{name}"
            if label not in self.unmodelled:
                self.unmodelled.append(label)
        if callable(value):
            value = value(arguments)
        if is_connection(info.return_type):
            return paginate(name, value if isinstance(value, dict) else {"_items": value}, arguments)
        if isinstance(value, list):
            return [self.guard(item, is_first=index == 0) for index, item in enumerate(value)]
        is_in_first_edge = name == "node" and info.path.prev is not None and info.path.prev.key == 0
        return self.guard(value, is_first=is_in_first_edge)

    def guard(self, value: object, is_first: bool) -> object:
        """Puts an error in place of a node that is behind SAML, or that a fault hides."""
        if not isinstance(value, dict):
            return value
        if self.fault == "fine_grained" and value.get("__typename") == "CheckRun":
            return Refusal("FORBIDDEN", "Resource not accessible by personal access token")
        is_hole = self.fault == "partial" and is_first and value.get("__typename") == "PullRequest"
        return Refusal("FORBIDDEN", SAML) if is_hole or value.get("_saml") else value


def is_connection(kind: graphql.GraphQLOutputType) -> bool:
    return graphql.get_named_type(kind).name.endswith("Connection")


def blank(kind: graphql.GraphQLOutputType) -> object:
    """A stand-in for a field that the world does not model."""
    inner = kind.of_type if isinstance(kind, graphql.GraphQLNonNull) else kind
    if isinstance(inner, graphql.GraphQLList) or is_connection(kind):
        return []
    if not isinstance(kind, graphql.GraphQLNonNull):
        return None
    if isinstance(inner, graphql.GraphQLEnumType):
        return next(iter(inner.values))
    if isinstance(inner, graphql.GraphQLScalarType):
        return BLANK_SCALARS.get(inner.name, "")
    if isinstance(inner, graphql.GraphQLObjectType):
        return {}
    return Refusal("FAKE_UNSUPPORTED", f"The fake cannot make a {inner.name}.")


def refusal(kind: str, message: str) -> Json:
    return {"errors": [{"type": kind, "message": message}]}


def formatted(error: graphql.GraphQLError) -> Json:
    cause = error.original_error
    if not isinstance(cause, Refusal):
        return dict(error.formatted)
    fields: Json = {"type": cause.kind, **error.formatted}
    if str(cause) == SAML:
        fields["extensions"] = {"saml_failure": True}
    return fields
