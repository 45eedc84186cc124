"""The names under which a chain's input holds its question, context and history."""

from collections.abc import Collection
from dataclasses import dataclass, replace

QUESTION_KEYS = ("question", "input", "query", "user_input", "user_question", "user_query", "q", "prompt", "message")
CONTEXT_KEYS = (
    "context",
    "documents",
    "docs",
    "input_documents",
    "source_documents",
    "sources",
    "passages",
    "summaries",
)
HISTORY_KEYS = ("chat_history", "history", "messages", "conversation")
WHOLE = ""  # the key of an input that is not a dict


@dataclass(frozen=True)
class Keys:
    question: tuple[str, ...] = QUESTION_KEYS  # none if the request is the template itself
    context: tuple[str, ...] = CONTEXT_KEYS
    history: tuple[str, ...] = HISTORY_KEYS
    named: bool = False  # the app has said which key is the question

    def for_prompt(self, variables: Collection[str], can_wait: bool) -> "Keys":
        """A rewrite must change the variable that the prompt prints. `can_wait`: the model can check the prompt."""
        asked = [key for key in self.question if key in variables]
        others = [key for key in variables if key not in (*self.context, *self.history)]
        if self.named or not variables or "messages" in variables:
            return replace(self, question=(*asked, *self.question))
        chats = any(key in variables for key in self.history)
        if can_wait and not (asked or chats) and (len(variables) == 1 or not others):  # "Translate this: {text}"
            return replace(self, question=(), context=(*self.context, *others, WHOLE))
        return replace(self, question=(*(asked or (others if len(others) == 1 else [])), *self.question))
