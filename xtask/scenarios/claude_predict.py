"""What the real Claude Code sends is what `instructions --as claude` predicts, in the same order."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mock_api import tool

sys.path.append(str(Path(__file__).parent))
from trees import Tree, marked, marks, predict, random_tree

if TYPE_CHECKING:
    from run import Rig

NAMES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.md", ".claude/AGENTS.md", "notes.md"]
TEXTS = ["$\n", "$\n", "$\n@notes.md\n", "$\nSee @AGENTS.md.\n", " \n"]
IMPORTS = "$\n@b.md, (@c.md) x@d.md @e.md#top `@f.md`\n```\n@g.md\n```\n<!-- @h.md -->\n\n@i\\ j.md @k.png @../l.md **@m**"
PUNCTUATED = "$\n- @a.md: x\n- @b.md?) x\n- @c.md' x\n- @d.md:12 x\n\n<!-- @e.md --> @f.md\n"
YAML = {
    "comments": '\n  # one\n  - "zz/**"\n\n  - "a/**/*.py"  # two',
    "flow": '[\n  "zz",\n  "A/B/*.PY"\n]',
    "unquoted": "**/*.rs",
    "invalid": "\n  - **/*.rs",
    "excepted": '\n  - "**/*.py"\n  - "!a/b/*.py"',
}
RULE_LINKS = "mkdir -p .claude/rules && cd .claude/rules && ln -s ../../../out ../../a/in ../../b ."
BARE = "git clone -q --bare . p.git && cd p.git && git worktree add -q c && echo 'RULE<bare>' > CLAUDE.md"


def scoped(paths: str) -> str:
    return f"---\npaths: {paths}\n---\n$\n"


def mode(name: str) -> Any:
    return {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": name}}}}


BOTH = marked("CLAUDE.md", "AGENTS.md", "a/CLAUDE.md", "a/AGENTS.md")
TREES = [
    Tree("order", marked("../CLAUDE.md", "CLAUDE.local.md", ".claude/rules/x/r.md", ".claude/CLAUDE.md", "a/CLAUDE.md"), "a"),
    Tree("fallback", marked("../AGENTS.md", "AGENTS.md", "a/.claude/rules/r.md", "a/AGENTS.md", "a/b/AGENTS.md"), "a", ["a/b/f"]),
    Tree("imports", {"CLAUDE.md": IMPORTS, **marked(*[f"{name}.md" for name in [*"bcdefgh", "i j", "../l"]], "k.png", "m")}),
    Tree("hops", {"CLAUDE.md": "$ @1.md", **{f"{hop}.md": f"$ @{hop + 1}.md" for hop in range(1, 7)}}),
    Tree("links", marked("AGENTS.md", "a/AGENTS.md"), read=["a/f"], links={"CLAUDE.md": "AGENTS.md", "a/CLAUDE.md": "AGENTS.md"}),
    Tree("large", {"CLAUDE.md": "$\n" + "word\n" * 900_000, **marked("CLAUDE.local.md")}),
    Tree("listed", {".claude/rules/r.md": scoped('\n  - "zz"\n  - "a/**/*.py"'), "a/.claude/rules/r.md": scoped("b")}, read=["a/b/f.py"]),
    Tree("braces", {".claude/rules/r.md": scoped('"zz, *.{rs,py}"'), ".claude/rules/s.md": scoped('["/f.py"]')}, read=["a/f.py"]),
    *(Tree(f"yaml-{name}", {".claude/rules/r.md": scoped(paths)}, read=["a/b/f.py"]) for name, paths in YAML.items()),
    Tree("punctuation", {"CLAUDE.md": PUNCTUATED, **marked(*[f"{name}.md" for name in "abcdef"])}),
    Tree("rule-links", marked("../out/r.md", "a/in/r.md", "b/r.md"), "a", setup=RULE_LINKS),
    Tree("bare", marked("CLAUDE.md"), "p.git/c", setup=BARE),
    Tree("everywhere", {".claude/rules/r.md": scoped('"**"')}),
    Tree("worktree", marked("../CLAUDE.md", "CLAUDE.md", "CLAUDE.local.md", "t/w/CLAUDE.md"), "t/w", setup="git worktree add -q t/w"),
    Tree("worktree-agents", marked("CLAUDE.md", "AGENTS.md", "t/w/AGENTS.md"), "t/w", setup="git worktree add -q t/w"),
    Tree("into-worktree", marked("w/CLAUDE.md", "w/a/AGENTS.md"), read=["w/a/f"], setup="git worktree add -q w"),
    Tree("both", BOTH, read=["a/f"], settings=mode("claude-md-and-agents-md")),
    Tree("claude-only", marked("AGENTS.md", "a/AGENTS.md"), read=["a/f"], settings=mode("claude-md")),
    Tree("managed", BOTH, read=["a/f"], settings=mode("managed-only")),
    Tree("excluded", BOTH, read=["a/f"], settings={"claudeMdExcludes": ["**/repo/CLAUDE.md"]}),
    *(random_tree(seed, NAMES, TEXTS) for seed in range(12)),
]


def play(rig: Rig) -> None:
    rig.write(rig.config / "CLAUDE.md", "RULE<user> @~/mine.md")
    rig.write(rig.config.parent / "mine.md", "RULE<mine>")
    rig.write(rig.config / "rules/python.md", scoped("'**/f.py'").replace("$", "RULE<user rule>"))
    plain, wrong = rig.settings, []
    for tree in TREES:
        top = tree.build(rig.env)
        cwd, read = top / tree.cwd, [top / path for path in tree.read]
        rig.settings = {**plain, **(tree.settings or {})}
        rig.mock.requests.clear()
        assert rig.headless(str(cwd), f"Look at {tree.name}.", *(tool("Read", file_path=str(path)) for path in read), "Done.")
        sent = marks([request for request in rig.mock.requests if request.get("tools")][-1]["messages"])
        predicted = marks(predict("towpath", rig.env, "claude", cwd, read)["rendered"])
        if sent != predicted:
            wrong.append(f"{tree.name}: sent {sent}, predicted {predicted}")
    assert not wrong, "\n".join(wrong)
