"""What a query costs, and how much may be spent."""

from __future__ import annotations

import time
from dataclasses import dataclass

import graphql
from objects import Json, Node

MOST_NODES = 500_000
POINTS_PER_HOUR = 5000


@dataclass
class Cost:
    nodes: int = 0  # The most that the query could return.
    fetches: int = 0  # The pages of connections that this would take.

    @property
    def points(self) -> int:
        return max(1, (self.fetches + 50) // 100)


@dataclass
class Budget:
    used: int = 0
    resets_at: int = 0

    @property
    def remaining(self) -> int:
        return max(0, POINTS_PER_HOUR - self.used)

    def renew_if_due(self) -> None:
        if time.time() >= self.resets_at:
            self.used = 0
            self.resets_at = int(time.time()) + 3600

    def spend(self, cost: Cost) -> Node:
        """Returns the query's `rateLimit` field."""
        self.used += cost.points
        return {
            "cost": cost.points,
            "nodeCount": cost.nodes,
            "limit": POINTS_PER_HOUR,
            "used": self.used,
            "remaining": self.remaining,
            "resetAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.resets_at)),
        }


def measure(document: graphql.DocumentNode, operation: graphql.OperationDefinitionNode, given: Json) -> Cost:
    """Works the cost out from the page sizes that are asked for, whatever the world holds."""
    fragments = {
        node.name.value: node for node in document.definitions if isinstance(node, graphql.FragmentDefinitionNode)
    }
    defaults = {
        definition.variable.name.value: graphql.value_from_ast_untyped(definition.default_value)
        for definition in operation.variable_definitions or ()
        if definition.default_value
    }
    variables = defaults | given
    cost = Cost()

    def add(selection_set: graphql.SelectionSetNode | None, parents: int) -> None:
        for selection in selection_set.selections if selection_set else ():
            if isinstance(selection, graphql.FragmentSpreadNode):
                add(fragments[selection.name.value].selection_set, parents)
            elif isinstance(selection, graphql.InlineFragmentNode):
                add(selection.selection_set, parents)
            elif isinstance(selection, graphql.FieldNode):
                size = page_size(selection, variables)
                if size:
                    cost.nodes += parents * size
                    cost.fetches += parents
                add(selection.selection_set, parents * (size or 1))

    add(operation.selection_set, parents=1)
    return cost


def page_size(field: graphql.FieldNode, variables: Json) -> int:
    """How many nodes a field asks for, or 0 if it is no list."""
    arguments = {
        argument.name.value: graphql.value_from_ast_untyped(argument.value, variables)
        for argument in field.arguments or ()
    }
    for size in (arguments.get("first"), arguments.get("last")):
        if isinstance(size, int):
            return size
    ids = arguments.get("ids")
    return len(ids) if isinstance(ids, list) else 0
