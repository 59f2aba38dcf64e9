"""The tasks that turn a suite's model into a snapshot."""

from pathlib import Path

from modelrace.orchestration.steps import made_from, step
from modelrace.pipeline import upload
from modelrace.pipeline.fetch import fetch_files
from modelrace.pipeline.install import install_requirements, with_trust_and_workdir
from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Prepared, Run
from modelrace.pipeline.train import train_case
from modelrace.spec.cases import Case
from modelrace.store.artifacts import Artifact
from modelrace.suite.spec import Suite


@step(task_run_name="fetch")
def fetch(run: Run, suite: Suite) -> Suite:
    return fetch_files(run, suite)


@step(name="upload-files", task_run_name="upload-files")
def upload_files(run: Run, suite: Suite) -> Suite:
    return upload.upload_files(run, suite)


@step(task_run_name="install for {case}")
def install(run: Run, case: Case) -> Case:
    return install_requirements(run, case)


@step(task_run_name="train {case.name}")
def train(run: Run, case: Case, log: Path) -> Artifact:
    return train_case(run, case, log)


@step(task_run_name="prepare {case}")
def prepare(run: Run, case: Case, number: int) -> Prepared:
    return prepare_case(run, case, number)


def install_if_needed(run: Run, case: Case) -> Case:
    case = made_from(with_trust_and_workdir(run, case), case)
    return install(run, case) if case.requirements else case
