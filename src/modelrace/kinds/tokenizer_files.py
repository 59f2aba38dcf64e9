"""A snapshot's Hugging Face tokenizer, and its copy in a shipped folder."""

from pathlib import Path
from typing import Any

from modelrace.errors import ModelraceError
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import PROCESSOR_FOLDER


def saved_tokenizer(folder: Path, case: Case) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(
        folder / PROCESSOR_FOLDER, trust_remote_code=case.trust.trust_remote_code
    )


def ship_tokenizer(tokenizer: Any, folder: Path) -> None:
    if not (backend := getattr(tokenizer, "backend_tokenizer", None)):
        raise ModelraceError("its tokenizer has no form that the tokenizers library runs")
    backend.no_padding()
    backend.no_truncation()
    backend.save(str(folder / "tokenizer.json"))
