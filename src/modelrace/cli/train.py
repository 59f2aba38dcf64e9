"""modelrace train"""

from modelrace.cli import flags, output
from modelrace.spec.targets import user_path


def train(
    target: flags.Target,
    /,
    *,
    out: str,
    data: str | None = None,
    eval_data: str | None = None,
    model: flags.Model = flags.Model(),  # noqa: B008 - it is frozen
    classes: flags.Classes = None,
    epochs: str | None = None,
    batch_size: str | None = None,
    optimizer: str | None = None,
    lr: str | None = None,
    momentum: str | None = None,
    weight_decay: str | None = None,
    schedule: str | None = None,
    augment: str | None = None,
    workers: str | None = None,
    seed: str | None = None,
    limit: str | None = None,
    device: str | None = None,
    timeout: str | None = None,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Train a classifier or a text encoder, and write weights for --weights. A killed run resumes.

    Parameters
    ----------
    out
        The file to write: safetensors if it ends in .safetensors, else a PyTorch state dict.
    data
        What to train on: an image folder, a .csv, .tsv, .xlsx, .jsonl, .parquet or .npz file,
        cifar10 or file.py:CALLABLE; or STS pairs, queries with passages, CoNLL or SQuAD.
    eval_data
        What to score after each epoch. By default, the validation split of --data.
    epochs
        Passes over the data (10).
    batch_size
        Samples in each step (64).
    optimizer
        sgd (the default) or adam.
    lr
        The peak learning rate: 0.05 for SGD, and 0.001 for Adam.
    momentum
        For SGD (0.9).
    weight_decay
        The L2 penalty (5e-4).
    schedule
        cosine (the default), after a warm-up; or constant.
    augment
        crop,flip (the default), one of them, or none.
    workers
        Processes that load data (0).
    seed
        For initial weights, order and augmentation (0).
    limit
        Train on a random subset of this size.
    device
        cpu (the default), cuda or cuda:N.
    timeout
        Seconds that one step may take (600).
    """
    recipe = {
        "data": data,
        "eval_data": eval_data,
        "epochs": epochs,
        "batch_size": batch_size,
        "optimizer": optimizer,
        "lr": lr,
        "momentum": momentum,
        "weight_decay": weight_decay,
        "schedule": schedule,
        "augment": augment,
        "workers": workers,
        "seed": seed,
        "limit": limit,
        "device": device,
    }
    options = {f"train.{key}": value for key, value in recipe.items()}
    suite = model.suite(target, options | {"classes": classes, "timeout": timeout})

    from modelrace.api.racing import train_model
    from modelrace.report.training import print_epochs
    from modelrace.store.layout import Store

    file = user_path(out).absolute()
    with model.trusted():
        rows = train_model(suite, Store.at(store), file)
    (output.print_json if json else print_epochs)(rows)
    output.note(f"Wrote {file}")
    return 0
