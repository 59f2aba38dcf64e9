"""Recordings with their transcripts: LibriSpeech's folders, a table, or a text beside each."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets import folders, naming, readers
from modelrace.datasets.samples import Dataset, Picture, Recording, Sample
from modelrace.datasets.tables import FIRST_ROWS, Table
from modelrace.datasets.text_files import lines_of
from modelrace.datasets.texts import files
from modelrace.errors import BadInput, OtherLayout
from modelrace.spec.cases import Data

# The last few can't be decoded. They count, so that they are refused and not dropped.
_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aiff", ".aif", ".m4a", ".aac", ".wma")
_AUDIO = (
    *("audio", "audio_filepath", "audio_path", "audio_file", "file_name", "filename", "path"),
    *("file", "filepath", "file_path", "wav_filename", "wav", "clip"),
)
_TEXTS = (
    *("transcription", "transcript", "text", "sentence", "normalized_text", "raw_text"),
    *("reference", "label"),
)
_CLIP_FOLDERS = ("", "clips", "wavs", "wav", "audio")
_TRANSCRIPTS = ".trans.txt"


def open_speech(data: Data) -> Dataset:
    path = Path(data.source)
    if not path.exists():
        raise OtherLayout(f"Speech comes in a file or a folder, unlike {path.name}.")
    if path.is_dir():
        return _open_folder(path, data)
    if _is_audio(path):
        return _from_files(path.parent, [path], path.name)
    if path.name.lower().endswith(_TRANSCRIPTS):
        return _open_folder(path.parent, data)
    return _from_table(path, data)


def _open_folder(folder: Path, data: Data) -> Dataset:
    nemo = [each for each in readers.data_files(folder, (".json",)) if "manifest" in each.name]
    if tables := readers.data_files(folder, readers.TABLES) or nemo:
        manifests = [each for each in tables if each.stem.lower() == "metadata"]
        return readers.open_files(folder, manifests or tables, data, _from_table)
    inner = [entry for entry in folders.visible(folder) if entry.is_dir()]
    if any(splits := [naming.split_of(entry.name) for entry in inner]):
        split = naming.choose_split(splits, data, folder.name)
        first, *others = (entry for entry, own in zip(inner, splits, strict=True) if own == split)
        if others:
            raise BadInput(f"{folder} holds both {first.name} and {others[0].name}. Name one.")
        return _open_folder(first, data)
    if len(inner) == 1 and not any(map(_is_audio, folders.visible(folder))):
        if listings := readers.data_files(folder, (".txt",)):
            named = [each for each in listings if _lists_clips(each, inner[0])]
            if named:
                return readers.open_files(folder, named, data, _from_table)
        return _open_folder(inner[0], data)
    if not (clips := sorted(filter(_is_audio, folders.walk(folder)), key=Path.as_posix)):
        raise OtherLayout(f"{folder} holds no WAV, FLAC or MP3 file, and no table of them.")
    found = _from_files(folder, clips, folder.name)
    if next(found.samples()).label is None:
        found.notes.extend(folders.labels_passed_over(folder))
    return found


def _lists_clips(file: Path, folder: Path) -> bool:
    first = next((line for _, line in lines_of(file) if line.strip()), "")
    return any(clip.stem in first for clip in folders.visible(folder) if _is_audio(clip))


def _from_files(root: Path, clips: list[Path], name: str) -> Dataset:
    """A clip's transcript is in a .trans.txt of its folder, or else in a .txt of its own name."""

    def samples() -> Iterator[Sample]:
        listed: dict[Path, dict[str, str]] = {}
        for clip in clips:
            if clip.parent not in listed:
                listed = {clip.parent: _transcripts_in(clip.parent)}
            text = listed[clip.parent].get(clip.stem)
            beside = (clip.with_suffix(suffix) for suffix in (".txt", ".TXT", ".lab"))
            if text is None and (own := next(filter(Path.is_file, beside), None)):
                text = " ".join(line for _, line in lines_of(own)).strip()
                if clip.with_suffix(".PHN").exists():  # TIMIT starts with two sample numbers
                    text = text.split(maxsplit=2)[-1]
            yield Sample(str(clip.relative_to(root.parent)), Recording(clip), text)

    return Dataset(name, samples)


def _transcripts_in(folder: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    entries = folders.visible(folder)
    stems = {entry.stem for entry in entries if _is_audio(entry)}
    for file in (entry for entry in entries if entry.name.lower().endswith(_TRANSCRIPTS)):
        for number, line in lines_of(file):
            if words := line.split():
                if words[0] in found or words[0] not in stems:
                    fault = "again" if words[0] in found else "and there is no such recording"
                    raise BadInput(f"{file.name}, line {number} names {words[0]:.60}, {fault}.")
                found[words[0]] = " ".join(words[1:])
    return found


def _from_table(path: Path, data: Data) -> Dataset:
    table = files.open_table(path, data, (*_AUDIO, *_TEXTS))
    (audio, text), offset = _columns(table, data), files.column_of(table, ["offset"])

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([audio, *filter(None, [text, offset])]):
            if files.number_of(row.get(offset or "")):
                raise BadInput(f"{where} is a part of a recording. Cut it into a file of its own.")
            cell = row.get(text) if text else None
            label = None if cell is None or cell != cell else str(cell).strip()
            if label == "":
                files.note_once(table.notes, "an empty transcript is taken for silence")
            yield Sample(where, _recording(row.get(audio), path.parent, where, audio), label)

    notes = table.notes
    notes[:0] = naming.columns_used([audio], text, table.columns)
    return Dataset(table.name, samples, notes=notes, label_column=text)


def _columns(table: Table, data: Data) -> tuple[str, str | None]:
    given = next(iter(data.input_columns), None)
    audio = files.column_of(table, _AUDIO, given)
    text = files.column_of(table, _TEXTS, data.label_column)
    if not files.has_header(table) and table.columns[1:]:  # as LJSpeech has it
        rows = files.first_rows(table, FIRST_ROWS)
        worded = [c for c in table.columns[1:] if any(files.number_of(r[c]) is None for r in rows)]
        longest = max(worded[::-1], key=lambda c: sum(len(str(r[c])) for r in rows), default=None)
        return audio or "1", text or longest or table.columns[-1]
    if not audio:
        raise OtherLayout(
            f"{table.name} needs a column of audio or of file names, such as path, and one of "
            f"transcripts, such as text. It has {naming.listed(table.columns, 12)}. Or name them "
            "with --set input_column=A --set label_column=B."
        )
    if not text and naming.unclaimed(table.columns, audio):
        raise naming.unclear_column("label", table.columns, table.name)
    return audio, text


def _recording(cell: Any, folder: Path, where: str, column: str) -> Recording:
    if isinstance(cell, Picture):  # Parquet keeps audio as it keeps images
        if isinstance(cell.source, bytes):
            return Recording(cell.source)
        cell = str(cell.source)
    if isinstance(cell, dict) and cell.get("array") is not None and cell.get("sampling_rate"):
        import soundfile

        try:
            samples, rate = np.asarray(cell["array"], np.float32), int(cell["sampling_rate"])
            soundfile.write(content := io.BytesIO(), samples, rate, "FLOAT", format="WAV")
        except (RuntimeError, TypeError, ValueError) as error:
            raise BadInput(f"{where}, column {column} holds no audio: {error}") from error
        return Recording(content.getvalue())
    name = files.text_in(cell.get("path") if isinstance(cell, dict) else cell, where, column)
    name = name.strip().replace("\\", "/")
    endings = ("",) if name.lower().endswith(_SUFFIXES) else _SUFFIXES
    places = (folder / inner / (name + ending) for inner in _CLIP_FOLDERS for ending in endings)
    if not (found := next(filter(os.path.isfile, places), None)):
        raise BadInput(f"{where} names {name:.80}, which is no recording in {folder}.")
    return Recording(found)


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES
