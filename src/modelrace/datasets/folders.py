"""Image folders: one for each class, images beside masks, or images alone."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

# Pillow can't read the last few. They count, so that they are refused and not dropped.
_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".tga", ".heic", ".heif", ".jxl", ".dcm"),
}
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir")
_MASK_FOLDERS = ("masks", "annotations", "labels")


def visible(folder: Path) -> list[Path]:
    """A folder's entries in order, less what operating systems and editors leave behind."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise BadInput(f"Can't read {folder}: {error.strerror}.") from error
    return [e for e in entries if e.name[0] != "." and e.name.lower() not in _SYSTEM_FILES]


def holds_images(folder: Path) -> bool:
    return any(map(is_image, walk(folder)))


def split_within(folder: Path, data: Data) -> Path | None:
    """The subfolder to use, if they are splits. Beside car and bus, train is a class."""
    subfolders = [entry for entry in visible(folder) if entry.is_dir()]
    named = {sub: split for sub in subfolders if (split := naming.split_of(sub.name))}
    exact = [sub for sub, split in named.items() if sub.name.lower() == split]
    nested = any(entry.is_dir() for sub in named for entry in visible(sub))
    only_splits = len(named) == len(subfolders) and (exact or len(set(named.values())) > 1)
    if not (nested or only_splits or len(exact) > 1):
        return None
    others = [sub for sub in subfolders if sub not in named and holds_images(sub)]
    # Such as seg_train beside seg_test.
    stems = {sub.name.lower().replace(split, "") for sub, split in named.items()}
    if others and not (len(exact) > 1 or (len(named) > 1 and len(stems) == 1)):
        if others[1:] and all(named[sub] in naming.TRAINING_SPLITS for sub in exact):
            return None
        doubtful = (exact or [*named])[0]
        raise BadInput(
            f"{doubtful} is either a split, or a class beside {others[0].name}. For a split, name "
            "it with --data. For a class, move its images out of their subfolders."
        )
    split = naming.choose_split(named.values(), data, folder.name)
    chosen = [sub for sub in named if named[sub] == split]
    chosen = [sub for sub in chosen if sub in exact] or chosen
    if chosen[1:]:
        raise BadInput(f"{folder} holds both {chosen[0].name} and {chosen[1].name}. Name one.")
    return chosen[0]


def read(root: Path, data: Data) -> Dataset:
    notes: list[str] = []
    subfolders = {entry.name.lower(): entry for entry in visible(root) if entry.is_dir()}
    masks = next((subfolders[name] for name in _MASK_FOLDERS if name in subfolders), None)

    def where(path: Path) -> str:
        return str(path.relative_to(root.parent))

    def by_class() -> Iterator[Sample]:
        classes = [entry for entry in visible(root) if entry.is_dir() and holds_images(entry)]
        _require_several(root, classes)
        strays, first_stray = 0, ""
        for path in walk(root):
            if is_image(path) and (not classes or path.parent != root):
                label = path.relative_to(root).parts[0] if classes else None
                yield Sample(where(path), Picture(path), label)
            else:
                strays, first_stray = strays + 1, first_stray or where(path)
        if strays:
            more = f" and {strays - 1:,} more" if strays > 1 else ""
            notes[:] = [f"passed over {first_stray}{more} (not an image, or in no class folder)"]

    def with_masks(images: Path, masks: Path) -> Iterator[Sample]:
        for path in filter(is_image, walk(images)):
            name = masks / path.relative_to(images)
            found = (name.with_suffix(s) for s in (".png", ".PNG", name.suffix, ".tif", ".bmp"))
            mask = next(filter(Path.exists, found), None)
            if mask is None:
                raise BadInput(f"{where(path)} has no mask of the same name in {where(masks)}.")
            yield Sample(where(path), Picture(path), Picture(mask))

    if masks and (images := subfolders.get("images")):
        part = (split_within(images, data) or images).relative_to(images)
        return Dataset(str(root.name / part), lambda: with_masks(images / part, masks / part))
    return Dataset(root.name, by_class, notes=notes)


def _require_several(root: Path, classes: list[Path]) -> None:
    """A lone subfolder whose own images are all in several subfolders is no class."""
    if len(classes) != 1:
        return
    entries = visible(only := classes[0])
    inner = {path.parent for path in walk(only) if is_image(path)}
    if len(inner) > 1 and not any(entry.is_file() and is_image(entry) for entry in entries):
        raise BadInput(
            f"{root} holds only {only.name}, which would be every image's label. The classes seem "
            f"to be further down: give --data {only}."
        )


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        raise BadInput(f"{folder} is a link to a folder that holds it. Remove the link.")
    for entry in visible(folder):
        yield from walk(entry, (*above, real)) if entry.is_dir() else [entry]


def is_image(path: Path) -> bool:
    if path.suffix.lower() in _SUFFIXES:
        return True
    if path.suffix[1:].isalpha() or not path.is_file():
        return False
    try:  # downloads often have no ending
        Image.open(path).close()
    except (OSError, ValueError):
        return False
    return True


def labels_passed_over(folder: Path) -> list[str]:
    """A note, for data that is read as unlabelled though it has a file that may hold labels."""
    files = (f for f in walk(folder) if f.suffix.lower() in (".json", ".xml", ".txt", ".csv"))
    other = next((f for f in files if not f.name.lower().startswith(("licen", "readme"))), None)
    return (
        [f"passed over {other.relative_to(folder)}, which is in no known layout"] if other else []
    )
