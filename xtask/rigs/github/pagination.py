"""GraphQL connections, with GitHub's rules for their arguments."""

from __future__ import annotations

import base64
import re

from objects import Json, Node, Refusal, ordered

LARGEST_PAGE = 100
# The base64 of anything that starts with "cursor:".
CURSOR = re.compile(r"Y3Vyc29yO[\w=]+")


def cursor(index: int) -> str:
    return base64.b64encode(f"cursor:{index + 1}".encode()).decode()


def paginate(name: str, connection: Node, arguments: Json) -> Node:
    """Adds one page of its `_items` to the connection of the field `name`."""
    check(name, arguments)
    items = connection["_items"]
    if name == "comments" and arguments.get("orderBy"):
        items = ordered(items, arguments["orderBy"])
    if arguments.get("first") is None and arguments.get("last") is None:
        # Only the count can be had without a page size.
        missing = Refusal("MISSING_PAGINATION_BOUNDARIES", f"The `{name}` connection needs `first` or `last`.")
        return {**connection, "totalCount": len(items), "nodes": missing, "edges": missing, "pageInfo": missing}
    page = page_of(len(items), arguments)
    return {
        **connection,
        "totalCount": len(items),
        "nodes": [items[index] for index in page],
        "edges": [{"cursor": cursor(index), "node": items[index]} for index in page],
        "pageInfo": {
            "hasNextPage": page.stop < len(items),
            "hasPreviousPage": page.start > 0,
            "startCursor": cursor(page[0]) if page else None,
            "endCursor": cursor(page[-1]) if page else None,
        },
    }


def check(name: str, arguments: Json) -> None:
    sizes = [arguments[key] for key in ("first", "last") if arguments.get(key) is not None]
    if len(sizes) > 1:
        raise Refusal("INVALID_PAGINATION", f"Pass `first` or `last` to the `{name}` connection, not both.")
    if sizes and not 1 <= sizes[0] <= LARGEST_PAGE:
        raise Refusal("EXCESSIVE_PAGINATION", f"A page of the `{name}` connection holds 1 to {LARGEST_PAGE} records.")
    if any(arguments.get(key) and not CURSOR.fullmatch(arguments[key]) for key in ("after", "before")):
        raise Refusal("INVALID_CURSOR_ARGUMENTS", "That is not a valid cursor.")


def page_of(count: int, arguments: Json) -> range:
    """The indexes of a page. A cursor that no longer exists counts as the end of the list."""
    indexes = {cursor(index): index for index in range(count)}
    start = indexes.get(arguments["after"], count) + 1 if arguments.get("after") else 0
    stop = indexes.get(arguments["before"], count) if arguments.get("before") else count
    if arguments.get("last"):
        return range(start, stop)[-arguments["last"] :]
    return range(start, stop)[: arguments["first"]]
