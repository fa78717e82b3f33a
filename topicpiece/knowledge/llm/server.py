"""A language model behind an OpenAI-compatible server, which the user has named."""

from __future__ import annotations

import ipaddress
import logging
import os
import time
from contextlib import suppress
from typing import Any

import requests
from urllib3.util import parse_url

from topicpiece.knowledge.llm.prompt import Messages, Refused, one_line, shortened
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

log = logging.getLogger(__name__)

# A variable of our own: OPENAI_API_KEY is set for one server, and would go to any.
KEY = "TOPICPIECE_LLM_KEY"
# The seconds before each further try, by status. A limit on requests is often by the minute.
WAITS = {429: (2, 8, 20, 35, 60)} | dict.fromkeys((500, 502, 503, 504, 529), (1, 2, 4))
_LONGEST_WAIT = 120  # whatever the server asks for
SECONDS = 10, 600  # to connect, and for a reply
_PATH = "/chat/completions"
_OF_ONE_QUESTION = (400, 413, 422)  # a content filter, say
_CUT_OFF = ("length", "model_length", "max_tokens")


class Server:
    def __init__(self, model: str, url: str) -> None:
        self.name, self._key = model, os.environ.get(KEY, "").strip()
        try:
            parts = parse_url(url.strip())
        except ValueError:
            parts = parse_url("")
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth:
            raise InputError(
                f"{spelled('llm_url')} must be an address such as http://localhost:8080/v1, with "
                f"no user or password. A key goes in the environment variable {KEY}."
            )
        path = (parts.path or "").rstrip("/").removesuffix(_PATH) or "/v1"
        self.url = parts._replace(path=path + _PATH, fragment=None).url
        self.address = self.url.partition("?")[0]  # a query can hold a secret
        self._is_local = _is_loopback(parts.host)
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY} holds a character that no key has. Set it again.")
        if self._key and parts.scheme == "http" and not self._is_local:
            raise InputError(
                f"The key in {KEY} would go to {parts.host} unencrypted. Use https or a tunnel to "
                "localhost, or unset the variable."
            )
        self._options: dict[str, Any] = {"temperature": 0, "max_tokens": 1024}

    @property
    def destination(self) -> str:
        key = f"with the key in {KEY}" if self._key else "with no key"
        return f"{self.name} at {self.address}, {key}"

    def reply(self, messages: Messages) -> str:
        text, reason = self._completion(messages)
        if reason in _CUT_OFF and "max_tokens" in self._options:
            del self._options["max_tokens"]  # a reasoning model spends them on thinking
            text, reason = self._completion(messages)
        if reason in _CUT_OFF:
            raise Refused(
                "Its reply was cut off at the server's limit on tokens. Raise that limit, or "
                "choose a model that thinks less before it answers."
            )
        if reason in ("content_filter", "error"):
            raise Refused(f"The server broke off its reply ({reason}).")
        return self._without_key(text)

    def _completion(self, messages: Messages) -> tuple[str, str]:
        """The reply's text, and why it ended."""
        response = self._patiently(messages, self._options)
        if _status(response) in _OF_ONE_QUESTION and self._options:
            response = self._patiently(messages, {})  # reasoning models refuse both options
            if _status(response) == 200:
                self._options = {}
        if response.status_code != 200 or _error_in(response):
            raise self._failure(response)
        try:
            choice = response.json()["choices"][0]
            content = choice["message"].get("content")
            if isinstance(content, list):  # in parts, of which some may be thoughts
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self.address} did not reply as an OpenAI-compatible server does "
                f"({self._said(response)}). Check {spelled('llm_url')}."
            ) from None
        return content if isinstance(content, str) else "", str(choice.get("finish_reason")).lower()

    def _patiently(self, messages: Messages, options: dict[str, Any]) -> requests.Response:
        """Ask again while the server is busy. A reply that was lost may have been paid for."""
        tries = 0
        while True:
            response = self._post(messages, options)
            if tries >= len(waits := WAITS.get(status := _status(response), ())):
                return response
            asked = response.headers.get("Retry-After", "")
            seconds = min(max(int(asked) if asked.isdecimal() else 0, waits[tries]), _LONGEST_WAIT)
            log.info(f"The server answered {status} ({self._said(response)}). Waiting {seconds} s")
            time.sleep(seconds)
            tries += 1

    def _post(self, messages: Messages, options: dict[str, Any]) -> requests.Response:
        body = {"model": self.name, "messages": messages, **options}
        with requests.Session() as session:
            session.trust_env = not self._is_local  # or a proxy would get what should stay here
            try:
                return session.post(
                    self.url, json=body, auth=self._signed, timeout=SECONDS, allow_redirects=False
                )
            except requests.RequestException as error:
                raise InputError(
                    f"No reply came from {self.address} ({type(error).__name__}). Check that the "
                    f"server is running, and {spelled('llm_url')}."
                ) from None

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Also with no key, or requests would send a password from `~/.netrc`."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _failure(self, response: requests.Response) -> InputError:
        status, said = _status(response), self._said(response)
        cure = f"Check {spelled('llm')} and {spelled('llm_url')}."
        if response.is_redirect:
            moved = response.headers["location"].partition("?")[0]
            said = f"moved to {shortened(one_line(self._without_key(moved)), 200)}"
            cure = (
                f"Nothing is sent on to another address: give {spelled('llm_url')} the right one."
            )
        elif status in (401, 403):
            cure = f"Put the server's key in the environment variable {KEY}."
        elif status in WAITS:
            cure = "Try again later."
        kind = Refused if status in _OF_ONE_QUESTION else InputError
        return kind(f"{self.address} answered {status} ({said}). {cure}")

    def _said(self, response: requests.Response) -> str:
        said = response.text
        if (error := _error_in(response)).get("message"):
            said = str(error["message"])
            with suppress(LookupError, TypeError):  # a router passes on its provider's words
                said += f": {error['metadata']['raw']}"
        return shortened(one_line(self._without_key(said)), 200) or "and no more"

    def _without_key(self, text: str) -> str:
        """A server may repeat it. A placeholder such as "EMPTY" is no secret, but may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _error_in(response: requests.Response) -> dict[str, Any]:
    """The error that the body reports, if any. Some servers send one with the status 200."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        body = response.json()
        body = body[0] if isinstance(body, list) else body
        if error := body.get("error") or body["choices"][0].get("error"):
            return error if isinstance(error, dict) else {"message": error}
    return {}


def _status(response: requests.Response) -> int:
    code = str(_error_in(response).get("code"))
    return int(code) if response.status_code == 200 and code.isdecimal() else response.status_code


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
