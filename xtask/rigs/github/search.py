"""GitHub's issue search over a world. Syntax that it does not know is refused, never ignored."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass

from objects import Json, Node, Refusal, login, ordered
from world import World

MOST_RESULTS = 1000
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "": operator.eq}
# Qualifiers of one group are alternatives: `repo:a/b org:c` finds both.
GROUPS = {"repo": "scope", "org": "scope", "user": "scope", "author": "author", "involves": "involves"}
TIME = r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?"


@dataclass
class Term:
    key: str
    value: str
    is_negated: bool


def search(world: World, arguments: Json) -> Node:
    if arguments["type"] != "ISSUE":
        raise Refusal("FAKE_UNSUPPORTED", "The fake only searches `type: ISSUE`.")
    groups, order = parse(arguments["query"])
    hits = []
    for pull in world.pulls:
        # Every group is tried, so that an unknown qualifier is refused even after a miss.
        results = [any(matches(world, pull, term) != term.is_negated for term in group) for group in groups]
        if all(results):
            hits.append(pull)
    return {"_items": ordered(hits, order)[:MOST_RESULTS], "issueCount": len(hits)}


def parse(query: str) -> tuple[list[list[Term]], Json]:
    """The groups, each of which must match through one of its terms, and the order."""
    groups: dict[str, list[Term]] = {}
    order = {"field": "CREATED_AT", "direction": "DESC"}
    for word in query.split():
        if sort := re.fullmatch(r"sort:(created|updated)(?:-(asc|desc))?", word):
            order = {"field": f"{sort[1].upper()}_AT", "direction": (sort[2] or "desc").upper()}
            continue
        key, _, value = word.removeprefix("-").partition(":")
        term = Term(key, value.strip('"'), is_negated=word.startswith("-"))
        group = word if term.is_negated else GROUPS.get(key, word)
        groups.setdefault(group, []).append(term)
    return list(groups.values()), order


def matches(world: World, pull: Node, term: Term) -> bool:
    key, value = term.key, term.value
    names = names_by_qualifier(world, pull)
    if key in names:
        name = world.viewer if value == "@me" else value.removeprefix("app/")
        return name.lower() in names[key]
    flags = flags_of(pull)
    if key in ("is", "type", "state") and value in flags:
        return flags[value]
    if key in ("draft", "archived") and value in ("true", "false"):
        is_set = pull["isDraft"] if key == "draft" else pull["repository"]["isArchived"]
        return bool(is_set) == (value == "true")
    if key in ("created", "updated"):
        # A time is cut to the length of the bound, so that a date stands for its whole day.
        at: str = pull[f"{key}At"]
        if comparison := re.fullmatch(f"([<>]=?|)({TIME})", value):
            sign, bound = comparison.groups()
            return bool(COMPARISONS[sign](at[: len(bound)], bound))
        if span := re.fullmatch(rf"({TIME})\.\.({TIME})", value):
            start, end = span.groups()
            return start <= at and at[: len(end)] <= end
    raise Refusal("FAKE_UNSUPPORTED", f"The fake's search does not know `{key}:{value}`.")


def names_by_qualifier(world: World, pull: Node) -> dict[str, set[str]]:
    """The lower-case values with which each qualifier finds this pull request."""
    repo = pull["repository"]["nameWithOwner"].lower()
    owner = repo.split("/")[0]
    commenters = {login(comment) for comment in pull["comments"]}
    asked = {name.lower() for name in pull["_asked"]}
    return {
        "repo": {repo},
        "org": {owner},
        "user": {owner},
        "head": {pull["headRefName"].lower()},
        "author": {login(pull)},
        "commenter": commenters,
        "mentions": pull["_mentions"],
        "involves": {login(pull)} | commenters | pull["_mentions"],
        "reviewed-by": pull["_reviewers"],
        "user-review-requested": asked,
        "team-review-requested": asked,
        "review-requested": {member.lower() for name in pull["_asked"] for member in world.members(name)},
    }


def flags_of(pull: Node) -> dict[str, bool]:
    return {
        "pr": True,
        "issue": False,
        "open": not pull["closed"],
        "closed": pull["closed"],
        "merged": pull["merged"],
        "unmerged": not pull["merged"],
        "draft": pull["isDraft"],
    }
