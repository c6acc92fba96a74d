"""The model that the instructor names, and one request to it. There is no default one."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from grader.core.addresses import LOOPBACK, is_safe
from grader.core.errors import UsageError
from grader.core.text import printable
from grader.marking.suggestions.prompt import NoSuggestionError, Prompt
from grader.messages import say

if TYPE_CHECKING:
    from openai import OpenAI

RETRIES = 4  # after a 429 or a server's error. The package waits for as long as the server asks
ABOUT_ONE_REQUEST = (400, 413, 422)  # statuses, as for an answer that is too long
MOST_SHOWN = 300  # characters of a server's complaint


class ServerError(NoSuggestionError):
    """No other request would fare better."""


@dataclass(frozen=True)
class Model:
    """A server of OpenAI's chat completions, a model on it, and the key that goes there and nowhere else."""

    url: str = ""
    name: str = ""
    key: str = field(default="", repr=False)

    @classmethod
    def take(cls) -> "Model":
        """Reads the environment, and takes the key out of it, where child processes would get it."""
        for name in [each for each in os.environ if each.startswith("OPENAI_")]:
            del os.environ[name]  # the package would send these keys and headers, or log the answers
        url, name = (os.environ.get(each, "").strip() for each in ("GRADER_MODEL_URL", "GRADER_MODEL"))
        return cls(url, name, os.environ.pop("GRADER_MODEL_KEY", "").strip())

    def require(self, language: str) -> None:
        """Raises UsageError unless the model can be asked."""
        needs = {
            "model": self.url and self.name,
            "safe_url": is_safe(self.url),
            "plain_key": all("!" <= letter <= "~" for letter in self.key),  # or an error would quote it
            "extra": find_spec("openai"),
        }
        for need, is_met in needs.items():
            if not is_met:
                raise UsageError(say(f"instructor/suggestions.needs.{need}", language))

    def reply_to(self, prompt: Prompt) -> str:
        """The text of a whole reply. Raises NoSuggestionError."""
        import openai

        # Servers disagree on temperatures and on the name of a limit on tokens, so neither is sent.
        shape: Any = {"name": "ticks", "strict": True, "schema": prompt.schema}
        try:
            completion = self._client.chat.completions.create(
                model=self.name,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                response_format={"type": "json_schema", "json_schema": shape},
            )
            ending, message = completion.choices[0].finish_reason, completion.choices[0].message
            is_refused, text = message.refusal or ending == "content_filter", message.content
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ServerError("key") from None  # such a reply may quote a part of the key
        except openai.APIStatusError as error:
            fault = NoSuggestionError if error.status_code in ABOUT_ONE_REQUEST else ServerError
            said = error.response.text.replace(self.key, "…") if self.key else error.response.text
            raise fault("status", f"({error.status_code})", printable(said[:MOST_SHOWN]).strip()) from None
        except openai.APIConnectionError:
            raise ServerError("silent") from None
        except (AttributeError, LookupError, TypeError, ValueError):  # the package checks no reply's shape
            raise NoSuggestionError("unreadable") from None
        if is_refused or ending != "stop":
            raise NoSuggestionError("refused" if is_refused else "cut")
        return str(text)

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        # No redirect, and no proxy on the way to this machine: the work goes where the instructor was told.
        is_here = urlsplit(self.url).hostname in LOOPBACK
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_here)
        key = self.key or "none"  # the package insists on one
        return openai.OpenAI(base_url=self.url, api_key=key, max_retries=RETRIES, http_client=http)
