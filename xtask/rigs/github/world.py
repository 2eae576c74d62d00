"""Turns a world file into GraphQL objects: accounts, repositories and the root of a query."""

from __future__ import annotations

import subprocess

from objects import Json, Node, Refusal, digest, found, ordered
from replay import Replay

MOST_IDS = 100


class World:
    def __init__(self, spec: Json, host: str) -> None:
        self.site = f"https://{host}"
        self.logs: dict[int, str] = {}  # By job.
        self.viewer: str = spec["viewer"]
        self.orgs: list[str] = spec.get("orgs", [])
        self.bots: list[str] = spec.get("bots", [])
        self.teams: dict[str, list[str]] = spec.get("teams", {})
        self.nodes: dict[str, Node] = {}  # By id.
        self.repos: dict[str, Node] = {}  # By lower-case name, former names included.
        for name, repo in spec["repos"].items():
            self.add_repo(name, repo)
        self.pulls = [Replay(self, pull).finish() for pull in spec["prs"]]

    def node(self, kind: str, key: str, /, **fields: object) -> Node:
        """Makes a node, unless it exists. Its id comes from `key`, so it is the same in every request."""
        node_id = f"{kind}_{digest(key)[:16]}"
        return self.nodes.setdefault(node_id, {"__typename": kind, "id": node_id, **fields})

    def actor(self, name: str | None) -> Node | None:
        """A team, an organization, a bot or a user. None stands for a deleted account."""
        if name is None:
            return None
        if name in self.teams:
            return self.team(name)
        if name in self.orgs:
            return self.organization(name)
        return self.node(
            "Bot" if name in self.bots else "User",
            name,
            login=name,
            name=None,
            url=f"{self.site}/{name}",
            isViewer=name == self.viewer,
            organizations=lambda _: [self.actor(org) for org in self.orgs],
        )

    def team(self, name: str) -> Node:
        org, slug = name.split("/")
        members = [self.actor(member) for member in self.teams[name]]
        return self.node(
            "Team", name, slug=slug, name=slug, combinedSlug=name, organization=self.actor(org), members=members
        )

    def organization(self, name: str) -> Node:
        def teams(arguments: Json) -> list[Node]:
            return [
                self.team(team)
                for team, members in self.teams.items()
                if team.startswith(f"{name}/") and set(members) & set(arguments.get("userLogins") or members)
            ]

        return self.node("Organization", name, login=name, name=name, teams=teams)

    def members(self, name: str) -> list[str]:
        """Those who can answer a review request to a team or a user."""
        return self.teams.get(name, [name])

    def add_repo(self, name: str, spec: Json) -> None:
        def pull_requests(arguments: Json) -> list[Node]:
            chosen = [pull for pull in self.pulls if pull["repository"] is repo and is_chosen(pull, arguments)]
            return ordered(chosen, arguments.get("orderBy"))

        def pull_request(arguments: Json) -> Node | Refusal:
            first = next(iter(pull_requests(arguments)), None)
            return found(first, f"a PullRequest with the number of {arguments['number']}")

        names = [*spec.get("formerNames", []), name]
        owner, short_name = name.split("/")
        repo: Node = self.node(
            "Repository",
            names[0],  # A rename keeps the id.
            name=short_name,
            nameWithOwner=name,
            owner=self.actor(owner),
            url=f"{self.site}/{name}",
            isArchived=spec.get("archived", False),
            isFork="parent" in spec,
            defaultBranchRef={"name": "main"},
            parent=lambda _: self.repos.get(spec.get("parent", "").lower()),
            pullRequests=pull_requests,
            pullRequest=pull_request,
            _requires_review=spec.get("requiresReview"),
            _saml=spec.get("saml"),
            _git=spec.get("git"),
        )
        self.repos.update({known.lower(): repo for known in names})

    def tip(self, repo: str, branch: str) -> str | None:
        """The commit that a branch is at, if the repository has a real one behind it."""
        folder = self.repos[repo.lower()]["_git"]
        if not folder:
            return None
        command = ["git", "--git-dir", folder, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}"]
        return subprocess.check_output(command, text=True).strip() or None

    def lacks_branch(self, repo: str, branch: str) -> bool:
        return bool(self.repos[repo.lower()]["_git"]) and self.tip(repo, branch) is None

    def root(self) -> Node:
        return {
            "viewer": self.actor(self.viewer),
            "repository": self.find_repository,
            "organization": self.find_organization,
            "node": lambda arguments: self.find_nodes([arguments["id"]])[0],
            "nodes": lambda arguments: self.find_nodes(arguments["ids"]),
            "resource": self.find_resource,
        }

    def find_repository(self, arguments: Json) -> Node | Refusal:
        name = f"{arguments['owner']}/{arguments['name']}"
        repo = self.repos.get(name.lower())
        if repo and arguments.get("followRenames") is False and repo["nameWithOwner"].lower() != name.lower():
            repo = None
        return found(repo, f"a Repository with the name '{name}'")

    def find_organization(self, arguments: Json) -> Node | Refusal:
        name = arguments["login"]
        return found(self.actor(name) if name in self.orgs else None, f"an Organization with the login of '{name}'")

    def find_nodes(self, ids: list[str]) -> list[Node | Refusal]:
        if len(ids) > MOST_IDS:
            raise Refusal("ARGUMENT_LIMIT", f"At most {MOST_IDS} node ids may be given.")
        return [found(self.nodes.get(node_id), f"a node with the global id of '{node_id}'") for node_id in ids]

    def find_resource(self, arguments: Json) -> Node | None:
        by_url = {node["url"].lower(): node for node in [*self.repos.values(), *self.pulls]}
        return by_url.get(str(arguments["url"]).lower().rstrip("/"))


def is_chosen(pull: Node, arguments: Json) -> bool:
    """Whether a pull request passes the filters of `pullRequests`."""
    if arguments.get("states") and pull["state"] not in arguments["states"]:
        return False
    return all(arguments.get(field) in (None, pull[field]) for field in ("number", "headRefName", "baseRefName"))
