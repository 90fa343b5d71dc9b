"""`toolcast generate`: writes each spec's package, or checks that what is on disk is up to date."""

import sys
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ..emit.sdk_check import check_with_sdk
from ..emit.tree import Tree, write_trees
from ..pipeline import STEPS_PER_TOOL, Build, build
from ..rules.score import Summary
from ..spec import InputError, Spec, load_spec
from ..spec.source.diagnostics import visible
from .findings import are_many, in_place, overview
from .options import SpecArgument
from .output import counts, plural, progress
from .project import find_project, load_specs
from .watch import Load, keep_running

_MAX_DIFF_LINES = 200


def generate(
    spec: SpecArgument = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write the package into.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if the output is stale.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Generate again whenever a spec's files change.")
    ] = False,
) -> None:
    """Write OUT/<name>_contract/ from a spec."""
    if watch and check:
        raise typer.BadParameter("--watch writes, so it does not go with --check")
    if watch:
        if spec is None:
            find_project()  # with no project, there is nothing to wait for
        keep_running(partial(_generate, spec, out, False))
    else:
        _generate(spec, out, check, load_spec)


def _generate(spec: Path | None, out: Path | None, check: bool, load: Load) -> None:
    if spec is None:
        project = find_project()
        paths, out = project.specs, out or project.out
    else:
        paths, out = [spec], out or _default_out()
    specs = load_specs(paths, load)
    _check_names_differ(specs)
    builds = [_build(each) for each in specs]
    if refused := [each for each in builds if each.is_refused]:
        _explain_refusal(refused)
        raise typer.Exit(1)
    trees = [Tree(out / each.spec.package, each.files) for each in builds]
    if spec is None:  # the project's list is complete, so any other package is a leftover
        wanted = {tree.folder for tree in trees}
        trees += [Tree(old, {}) for old in sorted(out.glob("*_contract")) if old not in wanted]
    if check:
        raise typer.Exit(1 if _show_stale(trees) else 0)
    for each, tree in zip(builds, trees, strict=False):
        if any(difference.path.name == "tools.json" for difference in tree.differences()):
            check_with_sdk(each.spec)
    written = write_trees(trees)
    for each in builds:
        folder = out / each.spec.package
        count = sum(difference.path.parent == folder for difference in written)
        state = f"{plural(count, 'file')} changed" if count else "up to date"
        print(f"{folder}: {counts(each.spec)}, {state}")
        if each.audit.failures:
            print(f"  To improve: {Summary(each.audit).tally}. `toolcast lint` says what first.")
    for difference in written:
        if difference.kind == "leftover":
            print(f"removed {difference.path}")


def _default_out() -> Path:
    try:
        return find_project().out
    except InputError:
        return Path("generated")


def _check_names_differ(specs: list[Spec]) -> None:
    first: dict[str, Spec] = {}
    for spec in specs:
        if (other := first.setdefault(spec.name, spec)) is not spec:
            raise InputError.of(
                spec.source, "conflict", f"{other.source} is also named {spec.name}"
            )


def _build(spec: Spec) -> Build:
    with progress(f"Generating {spec.name}", STEPS_PER_TOOL * len(spec.callables)) as step:
        return build(spec, step=step)


def _explain_refusal(builds: list[Build]) -> None:
    failures = [finding for each in builds for finding in each.audit.failures]
    for audit in (each.audit for each in builds):
        lines = overview(audit) if are_many(audit.failures) else in_place(audit.failures)
        print(*lines, sep="\n", file=sys.stderr)
    print(
        f"{plural(len(failures), 'check')} failed, so nothing was written. "
        "A rule that does not apply can be waived: `waive: {rule-id: reason}`.",
        file=sys.stderr,
    )


def _show_stale(trees: list[Tree]) -> bool:
    """Print how the files on disk differ from the trees, and return whether any does."""
    differences = [difference for tree in trees for difference in tree.differences()]
    for difference in differences:
        if difference.kind == "changed":
            print("\n".join(map(visible, islice(difference.diff(), _MAX_DIFF_LINES))))
    for difference in differences:
        print(f"{difference.kind}: {difference.path}")
    for tree in trees:
        for path in tree.strangers():
            print(f"not generated, and left alone: {path}")
    stale = f"{plural(len(differences), 'stale file')}. Run `toolcast generate`."
    print(stale if differences else "The generated files are up to date.")
    return bool(differences)
