"""The GraphQL objects of the fake, and its errors."""

from __future__ import annotations

import hashlib
from typing import Any

Json = dict[str, Any]
# A GraphQL object. Each value is data, a `Refusal`, or a function of the field's arguments. A key that starts with
# one underscore is the fake's own, and no field of the schema.
Node = dict[str, Any]


class Refusal(Exception):
    """An error with one of GitHub's `type` codes. Raise it, or return it in place of one value of a list."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def found(node: Node | None, what: str) -> Node | Refusal:
    return node or Refusal("NOT_FOUND", f"Could not resolve to {what}.")


def digest(key: str) -> str:
    return hashlib.sha1(key.encode()).hexdigest()


def login(node: Node) -> str:
    """The author's login in lower case, or "" for a deleted account."""
    return str((node["author"] or {}).get("login", "")).lower()


def ordered(nodes: list[Node], order: Json | None) -> list[Node]:
    """Sorts by an `orderBy` argument, and oldest first without one."""
    order = order or {}
    field = "updatedAt" if order.get("field") == "UPDATED_AT" else "createdAt"
    return sorted(nodes, key=lambda node: node[field], reverse=order.get("direction") == "DESC")
