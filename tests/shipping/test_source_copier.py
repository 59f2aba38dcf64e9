import textwrap
import uuid

import pytest

from modelrace.errors import ModelraceError
from modelrace.shipping.source_copier import SourceCopier
from modelrace.spec.shipping import Definition


@pytest.fixture
def copied(tmp_path, monkeypatch):
    def copied(**modules):
        (package := tmp_path / f"p{uuid.uuid4().hex}").mkdir()
        for name, text in {"__init__": "", **modules}.items():
            (package / f"{name}.py").write_text(textwrap.dedent(text))
        monkeypatch.syspath_prepend(tmp_path)
        copier = SourceCopier(reserved=["load"])
        copier.add(Definition(f"{package.name}.first", "run"))
        return "\n".join([copier.imports(), *copier.definitions()])

    return copied


def test_a_definition_comes_with_all_that_it_uses_and_nothing_else(copied):
    first = """
        import unused
        from math import floor as down
        from .second import twice as double
        try:
            from no_such_package import STEP
        except ImportError:
            STEP: float = 1.5
        def run(): return double(down(STEP)), double.cache_info().misses
    """
    second = """
        import functools
        @functools.cache
        def twice(x): return 2 * x
        def other(): pass
    """
    exec(text := copied(first=first, second=second), names := {})
    assert names["run"]() == (2, 1)
    assert "unused" not in text and "other" not in text


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ("from .second import f\nN = 2\ndef run(): return f() + N", "define N twice"),
        ("from .second import f\nfrom re import N\ndef run(): return f() + N", "define N twice"),
        ("def load(): pass\ndef run(): load()", "define load twice"),
        ("import modelrace.plugin\ndef run(): modelrace.plugin", "from modelrace.plugin import"),
        ("from . import second\ndef run(): return second.f()", "second is not defined at the top"),
        ("class Holder:\n    def run(self): pass", "run is not defined at the top"),
    ],
)
def test_what_cant_be_copied_is_named(copied, first, words):
    with pytest.raises(ModelraceError, match=words):
        copied(first=first, second="N = 1\ndef f(): return N")
