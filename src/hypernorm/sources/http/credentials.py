"""An API's address, parameters and headers, with their secrets filled in."""

import json
import re
from base64 import b64encode
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from hypernorm.contract.source import MAYBE_SECRET_NAME, SECRET_NAME, HttpSource
from hypernorm.environment import REFERENCE, Secrets, spellings
from hypernorm.findings import Finding
from hypernorm.sources.pulls import Pull

# A shorter key could be part of any value, which must not be changed.
_SHORTEST_KEY = 8


class Credentials:
    def __init__(self, source: HttpSource, pull: Pull) -> None:
        self._pull = pull
        self._secrets = pull.secrets
        # Of all that came from the environment, the credentials: not a region or an account id.
        self._private = Secrets()
        self._echoes: set[bytes] = set()
        self.headers = {name: self._filled(name, one) for name, one in source.headers.items()}
        self.params = {name: self._filled(name, list(one)) for name, one in source.params.items()}
        self.body = source.body and self._filled("", json.loads(source.body, parse_float=Decimal))
        self.key_params: dict[str, str] = {}
        self.url = self._take_url(source.url)
        if not (auth := source.auth):
            return
        if auth.type == "bearer":
            self.headers["Authorization"] = f"Bearer {self._key(auth.token)}"
        elif auth.type == "key" and auth.param:
            self.key_params[auth.param] = self._key(auth.key)
        elif auth.type == "key":
            self.headers[auth.header or "X-API-Key"] = self._key(auth.key)
        elif auth.type == "basic":
            fill = self._secrets.fill
            self._sign_in(fill(auth.username or ""), fill(auth.password or ""))
        else:
            self._key(auth.client_secret)

    def hide(self, key: str) -> str:
        """Keeps `key` out of messages, the store and other hosts' hands, and gives it back."""
        self._secrets.add(key)
        self._private.add(key)
        if len(key) >= _SHORTEST_KEY:
            self._echoes.update(one.encode() for one in spellings(key))
        return key

    def appear_in(self, url: str) -> bool:
        return any(self._private.scrub(text) != text for text in (url, unquote(url)))

    def echoed_in(self, content: Any) -> bool:
        """`content` is bytes, or a mapped file."""
        return any(content.find(key) >= 0 for key in self._echoes)

    def without_echoes(self, content: bytes) -> bytes:
        """Some APIs repeat the request, key and all, in their links."""
        if not self.echoed_in(content):
            return content
        keys = b"|".join(map(re.escape, sorted(self._echoes, key=len, reverse=True)))
        in_links_removed = re.sub(rb"(?<==)(?:%b)" % keys, b"***", content)
        content, elsewhere = re.subn(keys, b"***", in_links_removed)
        message = "The answer repeated a secret. It was replaced by *** before anything was stored."
        if elsewhere:
            message += " It was not in a link, so a value may have changed. Approve if none has."
        self._pull.note(Finding("secret_removed", message, holds=bool(elsewhere)))
        return content

    def _take_url(self, written: str) -> str:
        for name, value in parse_qsl(written.partition("?")[2]):
            self._filled(name, value)
        url = urlsplit(self._secrets.fill_url(written))
        for name, value in parse_qsl(url.query):
            if SECRET_NAME.search(name):
                self.hide(value)
        if url.username:
            self._sign_in(unquote(url.username), unquote(url.password or ""))
        return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()

    def _sign_in(self, username: str, password: str) -> None:
        # A password may be a common word, so it is not looked for in the records.
        if password:
            self._private.add(password)
        else:
            self.hide(username)
        pair = b64encode(f"{username}:{password}".encode()).decode()
        self.headers["Authorization"] = f"Basic {self.hide(pair)}"

    def _key(self, written: str | None) -> str:
        return self.hide(self._secrets.fill(written or ""))

    def _filled(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(name, item) for item in value]
        if not isinstance(value, str):
            return value
        for reference in REFERENCE.finditer(value):
            names = (name, reference[1])
            if any(SECRET_NAME.search(one) or MAYBE_SECRET_NAME.search(one) for one in names):
                self._key(reference[0])
        return self._secrets.fill(value)
