"""The mutations. Each changes a world's description, and returns the pull request in it that it is about."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timezone

from objects import Json, Refusal
from world import World


def now() -> str:
    return f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def create(world: World, spec: Json, fields: Json) -> Json:
    repo = world.nodes[fields["repositoryId"]]
    owner, _, head = fields["headRefName"].rpartition(":")
    head_repo = f"{owner}/{repo['name']}" if owner else repo["nameWithOwner"]
    base = fields["baseRefName"]
    if world.lacks_branch(head_repo, head) or world.lacks_branch(repo["nameWithOwner"], base):
        raise Refusal("UNPROCESSABLE", "Head sha can't be blank, Base sha can't be blank")
    theirs = [pull for pull in world.pulls if pull["repository"] is repo]
    if any((pull["state"], pull["headRefName"], pull["baseRefName"]) == ("OPEN", head, base) for pull in theirs):
        raise Refusal("UNPROCESSABLE", f"A pull request already exists for {head}.")
    pull = {
        "repo": repo["nameWithOwner"],
        "number": max((pull["number"] for pull in theirs), default=0) + 1,
        "title": fields["title"],
        "body": fields.get("body", ""),
        "author": world.viewer,
        "createdAt": now(),
        "openedAsDraft": fields.get("draft", False),
        "headRepo": head_repo,
        "headRefName": head,
        "baseRefName": base,
        "events": [],
    }
    spec["prs"].append(pull)
    return pull


def described(world: World, spec: Json, fields: Json) -> Json:
    pull: Json = spec["prs"][[pull["id"] for pull in world.pulls].index(fields["pullRequestId"])]
    return pull


def update(world: World, spec: Json, fields: Json) -> Json:
    pull = described(world, spec, fields)
    pull.update({name: fields[name] for name in ("title", "body", "baseRefName") if name in fields})
    return pull


def set_draft(value: bool) -> Callable[[World, Json, Json], Json]:
    def mutate(world: World, spec: Json, fields: Json) -> Json:
        pull = described(world, spec, fields)
        pull["events"].append({"at": now(), "do": "draft", "value": value})
        return pull

    return mutate


MUTATIONS = {
    "createPullRequest": create,
    "updatePullRequest": update,
    "convertPullRequestToDraft": set_draft(True),
    "markPullRequestReadyForReview": set_draft(False),
}
