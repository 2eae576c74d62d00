//! The GraphQL that is sent. Nothing from outside is ever part of it: that goes in variables.

pub(super) const VIEWER: &str = "query { item: viewer { login } }";
const PAGE_INFO: &str = "pageInfo { hasNextPage endCursor }";

macro_rules! author {
    () => {
        "author { __typename login }"
    };
}

macro_rules! reviewer {
    () => {
        "requestedReviewer { ... on Actor { login } ... on Team { combinedSlug } }"
    };
}

/// No connection is fetched, so a hundred of these cost one point.
pub(super) const PULL: &str = concat!(
    "id number title state isDraft createdAt updatedAt closedAt headRefName headRefOid baseRefName ",
    author!(),
    " repository { nameWithOwner isArchived } headRepository { id nameWithOwner } ",
    "comments { totalCount } reviews { totalCount } reviewRequests { totalCount }"
);

/// A connection of a node.
pub(super) struct List {
    owner: &'static str,
    field: &'static str,
    arguments: &'static str,
    /// The variables that `arguments` needs.
    declares: &'static str,
    selection: &'static str,
}

const OF_PULL: List =
    List { owner: "PullRequest", field: "", arguments: "", declares: "", selection: "" };

pub(super) const COMMENTS: List = List {
    field: "comments",
    selection: concat!(author!(), " body createdAt isMinimized"),
    ..OF_PULL
};
pub(super) const REVIEWS: List = List {
    field: "reviews",
    selection: concat!(author!(), " id state body submittedAt isMinimized commit { oid }"),
    ..OF_PULL
};
pub(super) const REQUESTS: List =
    List { field: "reviewRequests", selection: reviewer!(), ..OF_PULL };
pub(super) const EVENTS: List = List {
    field: "timelineItems",
    arguments: "itemTypes: [REVIEW_REQUESTED_EVENT, READY_FOR_REVIEW_EVENT, HEAD_REF_FORCE_PUSHED_EVENT, REVIEW_DISMISSED_EVENT]",
    selection: concat!(
        "__typename ... on ReviewRequestedEvent { createdAt ",
        reviewer!(),
        " } ... on ReadyForReviewEvent { createdAt } ... on HeadRefForcePushedEvent { createdAt } ",
        "... on ReviewDismissedEvent { createdAt review { id } }"
    ),
    ..OF_PULL
};

macro_rules! thread_comment {
    () => {
        concat!(author!(), " body createdAt isMinimized state pullRequestReview { submittedAt }")
    };
}

pub(super) const THREADS: List = List {
    field: "reviewThreads",
    selection: concat!(
        "id path line isResolved isOutdated comments(first: 10) { pageInfo { hasNextPage endCursor } nodes { ",
        thread_comment!(),
        " } }"
    ),
    ..OF_PULL
};
pub(super) const THREAD_COMMENTS: List = List {
    owner: "PullRequestReviewThread",
    field: "comments",
    selection: thread_comment!(),
    ..OF_PULL
};
pub(super) const CHECKS: List = List {
    owner: "StatusCheckRollup",
    field: "contexts",
    selection: "... on CheckRun { name conclusion startedAt completedAt databaseId title detailsUrl \
                checkSuite { workflowRun { event workflow { name } } } } \
                ... on StatusContext { context state createdAt description targetUrl }",
    ..OF_PULL
};
pub(super) const OPEN_PULLS: List = List {
    owner: "Repository",
    field: "pullRequests",
    arguments: "states: [OPEN], orderBy: { field: CREATED_AT, direction: ASC }",
    declares: "",
    selection: PULL,
};
pub(super) const PULLS_OF_BRANCH: List = List {
    arguments: "headRefName: $branch, orderBy: { field: CREATED_AT, direction: DESC }",
    declares: "$branch: String!",
    ..OPEN_PULLS
};

impl List {
    fn select(&self, paging: &str) -> String {
        let Self { field, arguments, selection, .. } = self;
        format!("{field}({paging} {arguments}) {{ {PAGE_INFO} nodes {{ {selection} }} }}")
    }

    pub(super) fn later_page(&self) -> String {
        let Self { owner, declares, .. } = self;
        let page = self.select("first: $size, after: $after");
        format!(
            "query($id: ID!, $size: Int!, $after: String {declares}) {{ item: node(id: $id) {{ ... on {owner} {{ page: {page} }} }} }}"
        )
    }
}

pub(super) fn of_pulls(selection: &str) -> String {
    format!("query($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on PullRequest {{ {selection} }} }} }}")
}

pub(super) fn activity(page_size: usize) -> String {
    let lists = [COMMENTS, REVIEWS, THREADS, REQUESTS, EVENTS]
        .map(|list| list.select(&format!("first: {page_size}")));
    of_pulls(&format!(
        "id body commits(last: 1) {{ nodes {{ commit {{ committedDate }} }} }} {}",
        lists.join(" ")
    ))
}

pub(super) fn standing(page_size: usize) -> String {
    let checks = CHECKS.select(&format!("first: {page_size}"));
    of_pulls(&format!(
        "mergeable mergeStateStatus isInMergeQueue autoMergeRequest {{ __typename }} reviewDecision \
         latestOpinionatedReviews(first: 20) {{ nodes {{ state }} }} statusCheckRollup {{ id state {checks} }}"
    ))
}

pub(super) fn search() -> String {
    format!(
        "query($text: String!, $size: Int!, $after: String) {{ item: search(type: ISSUE, query: $text, first: $size, after: $after) \
         {{ issueCount {PAGE_INFO} nodes {{ ... on PullRequest {{ {PULL} }} }} }} }}"
    )
}

pub(super) fn teams() -> String {
    format!(
        "query($organization: String!, $member: String!, $size: Int!, $after: String) {{ item: organization(login: $organization) \
         {{ page: teams(userLogins: [$member], first: $size, after: $after) {{ {PAGE_INFO} nodes {{ combinedSlug }} }} }} }}"
    )
}

/// Each repository is under the alias `rN`, with the variables `ownerN` and `nameN`.
pub(super) fn open_pulls(repositories: usize, page_size: usize) -> String {
    let page = OPEN_PULLS.select(&format!("first: {page_size}"));
    let each = |write: &dyn Fn(usize) -> String| (0..repositories).map(write).collect::<String>();
    format!(
        "query({}) {{ {} }}",
        each(&|n| format!("$owner{n}: String! $name{n}: String! ")),
        each(&|n| format!(
            "r{n}: repository(owner: $owner{n}, name: $name{n}) {{ id page: {page} }} "
        ))
    )
}

pub(super) fn pull() -> String {
    format!(
        "query($owner: String!, $name: String!, $number: Int!) {{ item: repository(owner: $owner, name: $name) {{ item: pullRequest(number: $number) {{ {PULL} }} }} }}"
    )
}

pub(super) const REPOSITORY: &str = "query($owner: String!, $name: String!) { item: repository(owner: $owner, name: $name) { id } }";

/// One of the mutations that take an `input` and give a pull request.
pub(super) fn mutation(name: &str) -> String {
    let (first, rest) = name.split_at(1);
    let input = format!("{}{rest}Input", first.to_uppercase());
    format!(
        "mutation($input: {input}!) {{ item: {name}(input: $input) {{ item: pullRequest {{ {PULL} }} }} }}"
    )
}

pub(super) fn pulls_of_branch() -> String {
    let page = PULLS_OF_BRANCH.select("first: $size");
    format!(
        "query($owner: String!, $name: String!, $branch: String!, $size: Int!) {{ item: repository(owner: $owner, name: $name) \
         {{ id page: {page} parent {{ id page: {page} }} }} }}"
    )
}
