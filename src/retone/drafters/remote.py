"""A model behind OpenAI's chat API as the drafter."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from retone.drafters import prompts
from retone.drafters.brief import Brief
from retone.errors import ModelError
from retone.extras import require
from retone.styles.plan import Plan
from retone.text.words import whole_word

KEY = "RETONE_DRAFTER_KEY"
_OPENAIS_HEADERS = "OPENAI_CUSTOM_HEADERS"

_LINES = 4  # how many lines of a reply to use as drafts, since a model may add remarks around its rewrite
_SPARE_TOKENS = 200
_THINKING_TOKENS = 8000  # allowed besides, once a model has used up its tokens without answering
_ROWS_OWN_FAULTS = ("context_length_exceeded", "content_filter")  # the codes of a 400 that other rows may not meet
_SAID = 200  # how many characters of a server's error message to show


class _NoAnswerError(Exception):
    pass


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

    def draft(self, briefs: Sequence[Brief]) -> list[list[str]]:
        return self._ask_all(briefs, [()] * len(briefs), temperature=0)

    def redraft(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int) -> list[list[str]]:
        return self._ask_all(briefs, blamed, min(0.5 * (attempt + 1), 1))

    def _ask_all(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], temperature: float) -> list[list[str]]:
        pool = ThreadPoolExecutor(self._settings.in_flight)
        try:
            return list(pool.map(self._ask, briefs, blamed, [temperature] * len(briefs)))
        finally:
            pool.shutdown(cancel_futures=True)

    def _ask(self, brief: Brief, blamed: Sequence[str], temperature: float) -> list[str]:
        if self.name in brief.failures:
            return []
        openai, plan, text = require("openai"), self._plan, brief.sentence.text
        messages = prompts.chat(
            plan.description,
            text,
            examples=plan.examples,
            given=plan.context,
            before=brief.before,
            avoid=[*blamed, *(word for word in self._options.avoid if not whole_word(word).search(text))],
            keep=[kept for kept in self._options.keep if kept.casefold() in text.casefold()],
        )
        try:
            answer = self._answer(messages, temperature, len(text) // 2 + _SPARE_TOKENS)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise ModelError(f"{self.name} answers {error.status_code}. Put a valid key in {KEY}.") from None
        except openai.NotFoundError:
            raise ModelError(
                f"{self.name} answers 404. Check --drafter-model, and that the URL ends in the API's path, such as /v1."
            ) from None
        except openai.APIError as error:
            said = " ".join(str(error).split())
            said = said.replace(self._key, "[key]") if self._key else said
            said = f"The drafter at {self.name} failed: {said[:_SAID]}"
            if isinstance(error, openai.BadRequestError) and error.code not in _ROWS_OWN_FAULTS:
                raise ModelError(said) from None
            brief.failures[self.name] = said
            return []
        except _NoAnswerError as error:
            brief.failures[self.name] = f"The drafter at {self.name} {error}."
            return []
        except (AttributeError, IndexError, TypeError, ValueError):  # the client does not check a reply's form
            brief.failures[self.name] = f"The drafter at {self.name} gave a reply that is not a chat completion."
            return []
        return [line.strip().removeprefix("Rewrite:").strip() for line in answer.splitlines() if line.strip()][:_LINES]

    def _answer(self, messages: Sequence[dict[str, str]], temperature: float, tokens: int) -> str:
        """A reasoning model needs room to think, and OpenAI's take neither `max_tokens` nor a temperature."""
        thinks, is_strict = self._thinks, self._is_strict
        most = tokens + _THINKING_TOKENS * (thinks or is_strict)
        limits = {"max_completion_tokens": most} if is_strict else {"max_tokens": most, "temperature": temperature}
        try:
            choice = self._client.chat.completions.create(
                model=self._settings.model, messages=messages, seed=self._options.seed, extra_body=limits
            ).choices[0]
        except require("openai").BadRequestError as error:
            if is_strict or error.param not in limits:
                raise
            self._is_strict = True
            return self._answer(messages, temperature, tokens)
        answer: str = (choice.message.content or "").rpartition("</think>")[2].partition("<think>")[0].strip()
        if choice.finish_reason == "length" and not answer and not (thinks or is_strict):
            self._thinks = True
            return self._answer(messages, temperature, tokens)
        if choice.finish_reason == "content_filter" or getattr(choice.message, "refusal", None):
            raise _NoAnswerError("refused the text")
        if not answer:
            raise _NoAnswerError(f"gave no answer within {most:,} tokens")
        return answer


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
