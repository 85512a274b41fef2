"""The tools that a small model is offered for a task, each with its draft."""

import re

from fishbone.agent import choosing, functions
from fishbone.agent.guided import chains
from fishbone.agent.guided.briefing import Option
from fishbone.agent.sentence import Draft, Sentence, draft
from fishbone.agent.sentence.follow_ups import is_marked
from fishbone.agent.sentence.questions import MEASURE
from fishbone.agent.sentence.splitting import orders
from fishbone.agent.work import Work
from fishbone.toolkit import Tool

_MOST_CLAUSES = 6


def options(work: Work, sentence: Sentence) -> list[Option]:
    """The likeliest first."""
    likely = dict(work.suggest(sentence.text))
    if not likely:  # a bare fact, such as 八百吧, belongs to what went before
        return [(tool, draft(tool, sentence)) for tool in work.last_tools() if sentence.mentions]
    best, ranked = next(iter(likely)), choosing.offer(sentence, work.recent_tools())
    offered = functions.with_every_deletion([best, *ranked])
    drafts = {tool: chains.without_denial(likely.get(tool) or draft(tool, sentence)) for tool in offered}
    if _is_settled(best, drafts[best], sentence):  # a small model takes a worse tool, merely for being shown it
        rivals = [tool for tool, one in likely.items() if one.is_whole]
        drafts = {tool: one for tool, one in drafts.items() if tool in (best, ranked[0], *rivals)}
    return list(drafts.items())


def _is_settled(tool: Tool, drafted: Draft, sentence: Sentence) -> bool:
    """Whether it is whole, or will be once its rows have been picked."""
    is_picked = chains.picking(tool, drafted, sentence) and set(drafted.unused) <= set(drafted.filter_words)
    return drafted.is_whole or bool(is_picked)


def _is_outspoken(tool: Tool, sentence: Sentence) -> bool:
    """Whether the sentence calls the tool by its name, or plainly asks for the size that it adds up."""
    if tool.name == "summarize":
        return bool(re.search(f"{MEASURE}|周长", sentence.plain))
    names = [tool.name.replace("_", ""), *map(str.lower, tool.aliases), *[tool.title] * (len(tool.title) > 2)]
    return not tool.alters and any(name in sentence.plain.replace(" ", "") for name in names)


def is_guess(work: Work, sentence: Sentence, option: Option) -> bool:
    """Whether the words hardly point to the tool. A model that copies the draft adds no evidence for it."""
    (tool, drafted), recent = option, work.recent_tools()
    if recent[:1] == [tool.name] and (is_marked(sentence) or not sentence.mentions):
        return False
    if (drafted.is_revision and not tool.alters) or _is_outspoken(tool, sentence):
        return False
    is_row_deletion = tool.name == "delete_features" and "where" in drafted.args and "删" in sentence.text
    if (
        drafted.args.keys() & {"expression", "params"} or is_row_deletion
    ):  # too various to be familiar, and they spell out what they want
        return False
    # Other clauses dilute the one that asks. But a change to data needs the whole sentence behind it.
    clauses = [] if tool.alters else orders(sentence.text)[:_MOST_CLAUSES]
    parts = [work.read(sentence.text[one.start : one.end]) for one in clauses if one.has_verb]
    return all(choosing.is_guess(tool, one, recent) for one in (sentence, *parts))
