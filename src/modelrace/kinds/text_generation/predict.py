"""Continuing a text, or answering in a chat. This source is copied into a shipped predict.py."""

import datetime
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from modelrace.kinds.predict import FOLDER, Manifest, Model
from modelrace.parity.tokens import log_probabilities
from modelrace.spec.arrays import Arrays
from modelrace.spec.graphs import MAIN

CHAT_TEMPLATE_FILE = "chat_template.jinja"
Messages = Sequence[Mapping[str, Any]]


def load_tokenizer_file(_: Manifest) -> Any:
    return Tokenizer.from_file(str(FOLDER / "tokenizer.json"))


def render_chat(template: str, messages: Messages, special_tokens: Mapping[str, Any]) -> str:
    """With the helpers that Hugging Face's templates expect."""
    from jinja2 import TemplateError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def refuse(reason: str) -> None:
        raise TemplateError(reason)

    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    jinja.filters["tojson"] = lambda x, **more: json.dumps(x, **{"ensure_ascii": False} | more)
    jinja.globals.update(raise_exception=refuse, strftime_now=datetime.datetime.now().strftime)
    # This tag only marks the assistant's words for training.
    plain = re.sub(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})", r"\1with\2", template)
    unused = {"tools": None, "documents": None}
    try:
        return jinja.from_string(plain).render(
            messages=messages, add_generation_prompt=True, **unused, **special_tokens
        )
    except TemplateError as error:
        raise ValueError(f"The chat template refuses these messages: {error}") from error


class Generator(Model):
    """A prompt is a text, or a list of messages, each with a role and content.

    With `chat`, a text is a user's message. By default that is so if it was raced with --chat.
    """

    def answer(self, inputs: Arrays) -> Arrays:
        """Teacher-forced on the sample's text: the log-probabilities of the listed tokens."""
        *prompt, listed = inputs
        steps = enumerate(self.graphs[MAIN].score(prompt, listed[..., 0]))
        found = [np.take_along_axis(log_probabilities(x), listed[:, i], -1) for i, x in steps]
        return [np.stack(found, 1)]

    def predict(
        self, items: Any, new_tokens: int | None = None, chat: bool | None = None
    ) -> list[Any]:
        """Greedy text, up to the end token."""
        is_one = isinstance(items, str) or (len(items) and isinstance(items[0], Mapping))
        made = (self.tokens(prompt, new_tokens, chat) for prompt in ([items] if is_one else items))
        return [{"text": self.prepare.decode(list(tokens))} for tokens in made]

    def stream(
        self, prompt: str | Messages, new_tokens: int | None = None, chat: bool | None = None
    ) -> Iterator[str]:
        """The same text, in pieces as it is made. A character is never cut in two."""
        pieces, tokens, written = DecodeStream(skip_special_tokens=True), [], 0
        for token in self.tokens(prompt, new_tokens, chat):
            tokens.append(token)
            if piece := pieces.step(self.prepare, token):
                written += len(piece)
                yield piece
        if rest := self.prepare.decode(tokens)[written:]:
            yield rest

    def tokens(
        self, prompt: str | Messages, new_tokens: int | None, chat: bool | None
    ) -> Iterator[int]:
        limits = self.manifest["generation"]
        ids = np.tile(self.encode(prompt, chat), (self.manifest["batch"][0], 1))
        count = min(new_tokens or limits["new_tokens"], limits["most_tokens"] - ids.shape[1])
        if not 0 < ids.shape[1] <= limits["longest_prompt"] or count < 1:
            raise ValueError(f"a prompt must have 1 to {limits['longest_prompt']} tokens")
        for token in self.graphs[MAIN].generate([ids, np.ones_like(ids)], count):
            if token[0] in limits["end_of_text"]:
                return
            yield int(token[0])

    def encode(self, prompt: str | Messages, chat: bool | None) -> Any:
        settings, file = self.manifest["generation"], FOLDER / CHAT_TEMPLATE_FILE
        if isinstance(prompt, str):
            if not (settings["chat"] if chat is None else chat):
                return self.prepare.encode(prompt).ids
            prompt = [{"role": "user", "content": prompt}]
        if not file.is_file():
            raise ValueError("This model has no chat template. Give it a plain text.")
        text = render_chat(file.read_bytes().decode(), prompt, settings["special_tokens"])
        return self.prepare.encode(text, add_special_tokens=False).ids

    def print_results(self, arguments: list[str]) -> None:
        """Flags come first: --stream, --chat or --no-chat, and --new-tokens N."""
        flags: dict[str, Any] = {}
        while arguments and arguments[0] in ("--stream", "--chat", "--no-chat", "--new-tokens"):
            flag, *arguments = arguments
            if flag == "--new-tokens":
                if not (arguments and arguments[0].isdecimal() and int(arguments[0])):
                    raise ValueError("--new-tokens takes a number of 1 or more.")
                flags["new_tokens"], arguments = int(arguments[0]), arguments[1:]
            else:
                flags[flag.rpartition("-")[2]] = flag != "--no-chat"
        streams = flags.pop("stream", False)
        for prompt in arguments:
            if streams:
                for piece in self.stream(prompt, **flags):
                    print(piece, end="", flush=True)
            print("" if streams else json.dumps(self.predict(prompt, **flags)[0]))
