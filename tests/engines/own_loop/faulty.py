"""Engines with a fault each."""

import dataclasses

import numpy as np

from .decoding import Uncached
from .engine import OwnLoop


class ShortMemory(Uncached):
    """Past 64 tokens, it loses the newest of those that it had cached."""

    def score(self, prompt, tokens):
        ids = np.c_[prompt[0], tokens]
        ids[:, 64::2] = ids[:, 63:64]
        length = prompt[0].shape[1]
        yield from super().score([ids[:, :length], prompt[1]], ids[:, length:])


class Forgetful(OwnLoop):
    def load(self, source):
        loaded = super().load(source)
        return dataclasses.replace(loaded, decoder=ShortMemory(loaded.decoder.model))


class Coarse(OwnLoop):
    levels = 9


class Ruined(OwnLoop):
    levels = 1
