"""A language model behind an OpenAI-compatible server, which the user has named."""

from __future__ import annotations

import ipaddress
import os
from contextlib import suppress
from typing import Any

import requests
from urllib3.util import Retry, parse_url

from topicpiece.knowledge.llm.prompt import Messages, one_line, shortened
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

# A variable of our own: OPENAI_API_KEY is set for one server, and would go to any.
KEY = "TOPICPIECE_LLM_KEY"
RETRY = Retry(
    total=3,
    connect=0,
    read=False,  # a reply that was lost may have been paid for
    other=0,
    allowed_methods=None,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    raise_on_status=False,
    retry_after_max=60,
)
SECONDS = 10, 600  # to connect, and for a reply
_PATH = "/chat/completions"
_OF_ONE_QUESTION = (400, 413, 422)  # a content filter, say


class Refused(InputError):
    """One question got no reply, and others may."""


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
        response = self._post(messages, self._options)
        if response.status_code in _OF_ONE_QUESTION and self._options:
            response = self._post(messages, {})  # reasoning models refuse both options
            if response.status_code == 200:
                self._options = {}
        if response.status_code != 200:
            raise self._failure(response)
        try:
            content = response.json()["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self.address} did not reply as an OpenAI-compatible server does. "
                f"Check {spelled('llm_url')}."
            ) from None
        return self._without_key(content) if isinstance(content, str) else ""

    def _post(self, messages: Messages, options: dict[str, Any]) -> requests.Response:
        body = {"model": self.name, "messages": messages, **options}
        with requests.Session() as session:
            session.trust_env = not self._is_local  # or a proxy would get what should stay here
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=RETRY))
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
        status, said = response.status_code, response.text
        with suppress(ValueError, LookupError, TypeError):
            said = str(response.json()["error"]["message"])
        cure = f"Check {spelled('llm')} and {spelled('llm_url')}."
        if response.is_redirect:
            said = f"moved to {response.headers['location'].partition('?')[0]}"
            cure = (
                f"Nothing is sent on to another address: give {spelled('llm_url')} the right one."
            )
        elif status in (401, 403):
            cure = f"Put the server's key in the environment variable {KEY}."
        elif status in RETRY.status_forcelist:
            cure = "Try again later."
        said = shortened(one_line(self._without_key(said)), 200)
        kind = Refused if status in _OF_ONE_QUESTION else InputError
        return kind(f"{self.address} answered {status} ({said or 'and no more'}). {cure}")

    def _without_key(self, text: str) -> str:
        """A server may repeat it. A placeholder such as "EMPTY" is no secret, but may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
