"""Builds one pull request by applying its events in order."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from objects import Json, Node, digest, login

if TYPE_CHECKING:
    from world import World

FAILING = {"FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "ACTION_REQUIRED", "STARTUP_FAILURE"}
VERDICTS = ("CHANGES_REQUESTED", "APPROVED")  # The first outweighs the second.
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
MENTION = re.compile(r"(?<![\w/])@([a-z\d-]+)(?![\w/-])")


class Replay:
    """An event with `"do": "x"` is applied by `on_x`."""

    head: Node  # The newest commit.

    def __init__(self, world: World, spec: Json) -> None:
        self.world = world
        self.spec = spec
        self.serial = 0
        self.timeline: list[Node] = []
        self.reviews: list[Node] = []
        self.threads: dict[str, Node] = {}  # By file path.
        self.requests: dict[str, Node] = {}  # The open review requests, by user or team.
        self.published_texts: list[str] = [spec.get("body", "")]
        self.pull = self.open()
        self.on_push({"at": spec["createdAt"]})
        for event in spec.get("events", []):
            self.apply(event)

    def open(self) -> Node:
        spec = self.spec
        repo = self.world.repos[spec["repo"].lower()]
        head_name = spec.get("headRepo", spec["repo"])
        head_repo = self.world.repos[head_name.lower()] if head_name else None
        return self.world.node(
            "PullRequest",
            f"{repo['id']}#{spec['number']}",
            url=f"{repo['url']}/pull/{spec['number']}",
            body="",
            repository=repo,
            baseRepository=repo,
            headRepository=head_repo,
            headRepositoryOwner=head_repo["owner"] if head_repo else None,
            isCrossRepository=head_repo is not repo,
            baseRefName="main",
            headRefName=f"topic-{spec['number']}",
            author=self.world.actor(spec["author"]),
            viewerDidAuthor=spec["author"] == self.world.viewer,
            state="OPEN",
            isDraft=spec.get("openedAsDraft", False),
            createdAt=spec["createdAt"],
            updatedAt=spec["createdAt"],
            closedAt=None,
            mergedAt=None,
            autoMergeRequest=None,
            isInMergeQueue=False,
            comments=[],
            commits=[],
            _saml=repo["_saml"],
        )

    def apply(self, event: Json) -> None:
        for minutes in range(event.get("repeat", 1)):
            at = f"{datetime.fromisoformat(event['at']) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"
            if event.get("state") != "PENDING":
                self.pull["updatedAt"] = max(at, self.pull["updatedAt"])
            getattr(self, f"on_{event['do']}")({"by": self.spec["author"], **event, "at": at})

    def make(self, kind: str, /, **fields: object) -> Node:
        """A new node that belongs to this pull request."""
        self.serial += 1
        return self.world.node(
            kind,
            f"{self.pull['id']}/{self.serial}",
            pullRequest=self.pull,
            repository=self.pull["repository"],
            url=f"{self.pull['url']}#n{self.serial}",
            _saml=self.pull["_saml"],
            **fields,
        )

    def add_to_timeline(self, kind: str, event: Json, **fields: object) -> None:
        self.timeline.append(self.make(kind, createdAt=event["at"], actor=self.world.actor(event["by"]), **fields))

    def post(self, kind: str, event: Json, body: str, **fields: object) -> Node:
        """A comment or a review."""
        is_published = event.get("state") != "PENDING"
        if is_published:
            self.published_texts.append(body)
        return self.make(
            kind,
            author=self.world.actor(event["by"]),
            viewerDidAuthor=event["by"] == self.world.viewer,
            body=body,
            bodyText=body,
            createdAt=event.get("draftedAt", event["at"]),
            publishedAt=event["at"] if is_published else None,
            updatedAt=event.get("editedAt", event["at"]),
            lastEditedAt=event.get("editedAt"),
            isMinimized=event.get("minimized", False),
            **fields,
        )

    def on_push(self, event: Json) -> None:
        at = event.get("committedAt", event["at"])
        self.head = self.make(
            "Commit",
            oid=digest(f"{self.pull['id']}/{self.serial}"),
            committedDate=at,
            authoredDate=at,
            pushedDate=None,
            statusCheckRollup=None,
            _checks=[],
        )
        commit = self.make("PullRequestCommit", commit=self.head)
        self.pull["commits"].append(commit)
        self.timeline.append(commit)

    def on_force_push(self, event: Json) -> None:
        before = self.head
        self.pull["commits"] = []
        self.timeline = [item for item in self.timeline if item["__typename"] != "PullRequestCommit"]
        self.on_push(event)
        self.add_to_timeline("HeadRefForcePushedEvent", event, beforeCommit=before, afterCommit=self.head)

    def on_check(self, event: Json) -> None:
        is_done = event["result"] != "PENDING"
        is_legacy = event.get("legacy", False)
        job = int(digest(f"{self.pull['id']}/{self.serial}")[:7], 16)
        if "log" in event:
            self.world.logs[job] = event["log"]
        workflow_run = {
            "event": event.get("trigger", "pull_request"),
            "workflow": {"name": event.get("workflow", "CI")},
        }
        check = self.make(
            "StatusContext" if is_legacy else "CheckRun",
            name=event["name"],
            context=event["name"],
            state=event["result"],
            status="COMPLETED" if is_done else "IN_PROGRESS",
            conclusion=event["result"] if is_done else None,
            createdAt=event["at"],
            startedAt=event["at"],
            completedAt=event["at"] if is_done else None,
            databaseId=job,
            title=event.get("title"),
            description=event.get("title"),
            detailsUrl=f"{self.pull['repository']['url']}/actions/runs/1/job/{job}",
            targetUrl=None,
            checkSuite={"workflowRun": workflow_run},
        )
        # A status takes the place of the last of its name. A run that has ended stays beside the next.
        self.head["_checks"] = [
            *(
                old
                for old in self.head["_checks"]
                if old["name"] != event["name"] or (not is_legacy and old["conclusion"])
            ),
            check,
        ]
        state = rollup_state({check["state"] for check in self.head["_checks"]})
        self.head["statusCheckRollup"] = self.make("StatusCheckRollup", state=state, contexts=self.head["_checks"])

    def on_request(self, event: Json) -> None:
        reviewer = self.world.actor(event["who"])
        self.requests[event["who"]] = self.make("ReviewRequest", requestedReviewer=reviewer, asCodeOwner=False)
        self.add_to_timeline("ReviewRequestedEvent", event, requestedReviewer=reviewer)

    def on_unrequest(self, event: Json) -> None:
        request = self.requests.pop(event["who"])
        self.add_to_timeline("ReviewRequestRemovedEvent", event, requestedReviewer=request["requestedReviewer"])

    def on_comment(self, event: Json) -> None:
        comment = self.post("IssueComment", event, event["body"])
        self.pull["comments"].append(comment)
        self.timeline.append(comment)

    def on_review(self, event: Json) -> None:
        state = event.get("state", "COMMENTED")
        is_pending = state == "PENDING"
        if is_pending and event["by"] != self.world.viewer:
            return  # Only its author sees a review that is not submitted.
        review = self.post(
            "PullRequestReview",
            event,
            event.get("body", ""),
            state=state,
            commit=self.head,
            comments=[],
            submittedAt=None if is_pending else event["at"],
        )
        comments = event.get("threads", {})
        opens_thread = any(path not in self.threads for path in comments)
        for path, body in comments.items():
            self.comment_in_thread(review, event, path, body)
        self.reviews.append(review)
        # A review that only replies is left out of the timeline.
        if state != "COMMENTED" or review["body"] or opens_thread:
            self.timeline.append(review)
        if not is_pending:
            self.requests = {
                who: request for who, request in self.requests.items() if event["by"] not in self.world.members(who)
            }

    def comment_in_thread(self, review: Node, event: Json, path: str, body: str) -> None:
        """Opens the thread of a file, or replies in it."""
        if path not in self.threads:
            self.threads[path] = self.make(
                "PullRequestReviewThread",
                path=path,
                line=1,
                diffSide="RIGHT",
                isResolved=False,
                isOutdated=False,
                resolvedBy=None,
                comments=[],
            )
        comments = self.threads[path]["comments"]
        comment = self.post(
            "PullRequestReviewComment",
            event,
            body,
            path=path,
            pullRequestReview=review,
            state="PENDING" if review["state"] == "PENDING" else "SUBMITTED",
            replyTo=comments[0] if comments else None,
        )
        comments.append(comment)
        review["comments"].append(comment)

    def on_dismiss(self, event: Json) -> None:
        who = event["who"].lower()
        review = [review for review in self.reviews if login(review) == who and review["state"] in VERDICTS][-1]
        self.add_to_timeline("ReviewDismissedEvent", event, review=review, previousReviewState=review["state"])
        review["state"] = "DISMISSED"

    def on_resolve(self, event: Json) -> None:
        self.threads[event["thread"]].update(isResolved=True, resolvedBy=self.world.actor(event["by"]))

    def on_outdate(self, event: Json) -> None:
        self.threads[event["thread"]].update(isOutdated=True, line=None)

    def on_draft(self, event: Json) -> None:
        self.pull["isDraft"] = event["value"]
        self.add_to_timeline("ConvertToDraftEvent" if event["value"] else "ReadyForReviewEvent", event)

    def on_close(self, event: Json) -> None:
        if event.get("merged"):
            self.pull.update(state="MERGED", closedAt=event["at"], mergedAt=event["at"])
            self.add_to_timeline("MergedEvent", event)
        else:
            self.pull.update(state="CLOSED", closedAt=event["at"], mergedAt=None)
            self.add_to_timeline("ClosedEvent", event)

    def finish(self) -> Node:
        """Adds the fields that follow from all the events together, and then the world file's own."""
        # Of each reviewer, the last review and the last that is more than a comment.
        latest = {login(review): review for review in self.reviews if review["state"] != "PENDING"}
        opinions = {login(review): review for review in self.reviews if review["state"] not in ("PENDING", "COMMENTED")}
        decision = self.review_decision({review["state"] for review in opinions.values()})
        asked_again = {who.lower() for who in self.requests}
        prose = CODE.sub("", "\n".join(self.published_texts))
        self.pull.update(
            headRefOid=self.real_tip() or self.head["oid"],
            statusCheckRollup=self.head["statusCheckRollup"],
            reviewDecision=decision,
            mergeable="MERGEABLE",
            mergeStateStatus=self.merge_state(decision),
            closed=self.pull["state"] != "OPEN",
            merged=self.pull["state"] == "MERGED",
            timelineItems=self.find_timeline_items,
            reviewThreads=list(self.threads.values()),
            reviewRequests=list(self.requests.values()),
            reviews=self.find_reviews,
            latestReviews=[review for who, review in latest.items() if who not in asked_again],
            latestOpinionatedReviews=[review for review in opinions.values() if review["state"] != "DISMISSED"],
            viewerLatestReview=latest.get(self.world.viewer.lower()),
            _reviewers=set(latest),
            _asked=list(self.requests),
            _mentions=set(MENTION.findall(prose.lower())),
        )
        self.pull.update({field: value for field, value in self.spec.items() if field != "author"})
        return self.pull

    def real_tip(self) -> str | None:
        repo = self.pull["headRepository"]
        return self.world.tip(repo["nameWithOwner"], self.spec.get("headRefName", "")) if repo else None

    def review_decision(self, states: set[str]) -> str | None:
        if not self.pull["repository"]["_requires_review"]:
            return None
        return next((verdict for verdict in VERDICTS if verdict in states), "REVIEW_REQUIRED")

    def merge_state(self, decision: str | None) -> str:
        if self.spec.get("mergeable") == "CONFLICTING":
            return "DIRTY"
        if self.spec.get("mergeable") == "UNKNOWN":
            return "UNKNOWN"
        if self.pull["isDraft"] or decision not in (None, "APPROVED"):
            return "BLOCKED"
        latest = {check["name"]: check["state"] for check in self.head["_checks"]}
        return "CLEAN" if rollup_state(set(latest.values())) == "SUCCESS" else "UNSTABLE"

    def find_timeline_items(self, arguments: Json) -> list[Node]:
        kinds = [kind.replace("_", "") for kind in arguments.get("itemTypes") or []]
        since = arguments.get("since") or ""
        items = [item for item in self.timeline if not kinds or item["__typename"].upper() in kinds]
        items = [item for item in items if (item.get("createdAt") or item["commit"]["committedDate"]) >= since]
        return items[arguments.get("skip") :]

    def find_reviews(self, arguments: Json) -> list[Node]:
        states, author = arguments.get("states"), arguments.get("author")
        reviews = [review for review in self.reviews if not states or review["state"] in states]
        return [review for review in reviews if not author or login(review) == author.lower()]


def rollup_state(results: set[str]) -> str:
    if results & FAILING:
        return "FAILURE"
    return "PENDING" if "PENDING" in results else "SUCCESS"
