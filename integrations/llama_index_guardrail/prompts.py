"""Checks a prompt template with its arguments. Engines call an LLM this way, with query and context still apart."""

from typing import Any, NamedTuple

from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate, SelectorPromptTemplate

from guardrail import Decision
from llama_index_guardrail.gate import Gate
from llama_index_guardrail.messages import as_dicts, history_to_send, with_contents

_QUERY = "query_str"
_OWN_ANSWER = "existing_answer"


class CheckedPrompt(NamedTuple):
    decision: Decision
    prompt: BasePromptTemplate
    arguments: dict[str, Any]


def check_prompt(gate: Gate, llm: LLM, prompt: BasePromptTemplate, arguments: dict[str, Any]) -> CheckedPrompt:
    template = prompt.select(llm) if isinstance(prompt, SelectorPromptTemplate) else prompt
    values = {**template.kwargs, **arguments}
    apart = (
        isinstance(template, PromptTemplate | ChatPromptTemplate)
        and _QUERY in values
        and not template.function_mappings  # these could bring in text that is in no argument
        and all(isinstance(value, str | int | float) for value in values.values())
    )
    return _check_parts(gate, template, arguments) if apart else _check_whole(gate, llm, template, arguments)


def _check_parts(gate: Gate, template: BasePromptTemplate, arguments: dict[str, Any]) -> CheckedPrompt:
    """Judged whole, LlamaIndex's own "repeat the original answer" would be taken for the user's request."""
    values = {**template.kwargs, **arguments}
    names = [name for name, value in values.items() if name not in (_QUERY, _OWN_ANSWER) and isinstance(value, str)]
    chat = template.message_templates if isinstance(template, ChatPromptTemplate) else None
    messages = chat or [ChatMessage(template.get_template())]
    history = as_dicts(messages)
    for entry in history[-1:]:
        entry["role"] = "system"  # the app's wording around the query
    decision = gate.guard.check(str(values[_QUERY]), [values[name] for name in names], history, gate.user)
    sent = history_to_send(messages, decision)
    if decision.action == "allow" and sent == messages:
        return CheckedPrompt(decision, template, arguments)
    kept = {names[at]: passage.text for at, passage in zip(decision.kept, decision.documents, strict=True)}
    changed = template.model_copy(update={"message_templates": sent} if chat else {"template": sent[0].content})
    return CheckedPrompt(decision, changed, {**values, **dict.fromkeys(names, ""), **kept, _QUERY: decision.query})


def _check_whole(gate: Gate, llm: LLM, template: BasePromptTemplate, arguments: dict[str, Any]) -> CheckedPrompt:
    # Without the parser, whose format instructions are added again to whatever is sent.
    messages = template.model_copy(update={"output_parser": None}).format_messages(llm=llm, **arguments)
    decision = gate.guard.check_messages(as_dicts(messages), user=gate.user)
    if not decision.contents:
        return CheckedPrompt(decision, template, arguments)
    sent = with_contents(messages, decision.contents)
    return CheckedPrompt(decision, ChatPromptTemplate(sent, output_parser=template.output_parser), {})
