"""A model behind OpenAI's chat API as the drafter."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

from retone.drafters import prompts
from retone.drafters.brief import Brief, WholeDrafts
from retone.errors import ModelError
from retone.extras import require
from retone.lattice.parts import parts_of
from retone.pauses import pause_until
from retone.styles.plan import Plan
from retone.text.stand_ins import Span

KEY = "RETONE_DRAFTER_KEY"
_OPENAIS_HEADERS = "OPENAI_CUSTOM_HEADERS"

_SPARE_TOKENS = 200
_THINKING_TOKENS = 8000  # allowed besides, once a model has used up its tokens without answering
# The codes or types of a 400 that other rows may not meet. The last is llama.cpp's.
_ROWS_OWN_FAULTS = frozenset(["context_length_exceeded", "content_filter", "exceed_context_size_error"])
_SAID = 200  # how many characters of a server's error message to show


class _NoAnswerError(Exception):
    pass


class _Question(NamedTuple):
    briefs: Sequence[Brief]  # the sentences that wait for the answer
    text: str
    before: str = ""
    blamed: Sequence[str] = ()


class RemoteDrafter:
    """If a request still fails after its retries, the cause is recorded in its brief and other requests continue."""

    is_external = True

    def __init__(self, url: str, plan: Plan) -> None:
        self.name, self._plan, self._options = url, plan, plan.options
        self._settings, self._key = plan.settings.remote, os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{KEY} contains a non-ASCII or unprintable character. Set it to a valid API key.")
        self._client = _client(url, self._key, self._settings.timeout, self._settings.retries)
        self._thinks = self._is_strict = False  # what it has shown so far

    def draft(self, briefs: Sequence[Brief]) -> list[Sequence[str]]:
        """One request serves all the sentences of a text."""
        stretches: dict[tuple[WholeDrafts, Span], list[Brief]] = defaultdict(list)
        for brief in briefs:
            if brief.whole and self.name not in brief.given:
                stretches[brief.whole, brief.whole.stretch(brief.sentence)].append(brief)
        questions = [_Question(own, whole.message.text[slice(*span)]) for (whole, span), own in stretches.items()]
        for (whole, span), answer in zip(stretches, self._ask_all(questions, temperature=0), strict=True):
            if answer:
                whole.add(self.name, answer, span)
        alone = [brief for brief in briefs if not brief.whole]
        own = dict(zip(alone, self._sentences(alone, [()] * len(alone), temperature=0), strict=True))
        return [own[brief] if brief in own else brief.given.get(self.name, ()) for brief in briefs]

    def redraft(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int) -> list[list[str]]:
        return self._sentences(briefs, blamed, min(0.5 * (attempt + 1), 1))

    def _sentences(
        self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], temperature: float
    ) -> list[list[str]]:
        """A request for each sentence."""
        questions = [
            _Question([one], one.sentence.text, one.before, words) for one, words in zip(briefs, blamed, strict=True)
        ]
        answers, code = self._ask_all(questions, temperature), self._plan.setup.language.code
        return [
            parts_of(one.text, [(0, len(one.text))], answer, code)
            for one, answer in zip(questions, answers, strict=True)
        ]

    def _ask_all(self, questions: Sequence[_Question], temperature: float) -> list[str]:
        pool, answers = ThreadPoolExecutor(self._settings.in_flight), []
        try:
            for future in [pool.submit(self._ask, question, temperature) for question in questions]:
                pause_until(future.done)
                answers.append(future.result())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return answers

    def _ask(self, question: _Question, temperature: float) -> str:
        """The answer, or none if the request has failed."""
        if not any(self.name in brief.failures for brief in question.briefs):
            try:
                return self._request(question, temperature)
            except _NoAnswerError as error:
                for brief in question.briefs:
                    brief.failures[self.name] = f"The drafter at {self.name} {error}"
        return ""

    def _request(self, question: _Question, temperature: float) -> str:
        openai, plan, text = require("openai"), self._plan, question.text
        messages = prompts.chat(
            plan.description,
            text,
            examples=plan.examples,
            given=plan.context,
            before=question.before,
            avoid=[*question.blamed, *plan.words_to_avoid(text)],
            keep=[
                *(kept for kept in self._options.keep if kept.casefold() in text.casefold()),
                *plan.glossary.used_in(text),
            ],
        )
        try:
            return self._answer(messages, temperature, text)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise ModelError(f"{self.name} answers {error.status_code}. Put a valid key in {KEY}.") from None
        except openai.NotFoundError:
            raise ModelError(
                f"{self.name} answers 404. Check --drafter-model, and that the URL ends in the API's path, such as /v1."
            ) from None
        except openai.APIError as error:
            said = " ".join(str(error).split())
            said = said.replace(self._key, "[key]") if self._key else said
            is_the_rows_own = not _ROWS_OWN_FAULTS.isdisjoint(map(str, (error.code, error.type)))
            if isinstance(error, openai.BadRequestError) and not is_the_rows_own:
                raise ModelError(f"The drafter at {self.name} failed: {said[:_SAID]}") from None
            raise _NoAnswerError(f"failed: {said[:_SAID]}") from None
        except (AttributeError, IndexError, TypeError, ValueError):  # the client does not check a reply's form
            raise _NoAnswerError("gave a reply that is not a chat completion.") from None

    def _answer(self, messages: Sequence[dict[str, str]], temperature: float, text: str) -> str:
        """A reasoning model needs room to think, and OpenAI's take neither `max_tokens` nor a temperature."""
        thinks, is_strict = self._thinks, self._is_strict
        most = len(text) // 2 + _SPARE_TOKENS + _THINKING_TOKENS * (thinks or is_strict)
        limits = {"max_completion_tokens": most} if is_strict else {"max_tokens": most, "temperature": temperature}
        try:
            choice = self._client.chat.completions.create(
                model=self._settings.model, messages=messages, seed=self._options.seed, extra_body=limits
            ).choices[0]
        except require("openai").BadRequestError as error:
            if is_strict or error.param not in limits:
                raise
            self._is_strict = True
            return self._answer(messages, temperature, text)
        answer: str = (choice.message.content or "").rpartition("</think>")[2].partition("<think>")[0].strip()
        if choice.finish_reason == "length":  # the last line is cut off. If it was only a remark, the rest will serve
            answer = answer.rpartition("\n")[0] if answer.count("\n") > text.strip().count("\n") else ""
            if not (answer or thinks or is_strict):
                self._thinks = True
                return self._answer(messages, temperature, text)
        if choice.finish_reason == "content_filter" or getattr(choice.message, "refusal", None):
            raise _NoAnswerError("refused the text.")
        if not answer:
            raise _NoAnswerError(f"gave no whole answer within {most:,} tokens.")
        return answer.removeprefix("Rewrite:")


@cache
def _client(url: str, key: str, timeout: float, retries: int) -> Any:
    """The client retries 429, 5xx and timeouts with back-off. OpenAI credentials in the environment are not sent."""
    headers = os.environ.pop(_OPENAIS_HEADERS, None)  # no argument keeps the client from reading these
    try:
        return require("openai").OpenAI(
            base_url=url, api_key=key or "none", organization="", project="", timeout=timeout, max_retries=retries
        )
    finally:
        os.environ.update({} if headers is None else {_OPENAIS_HEADERS: headers})
