"""What every command has in common: shared options, and one way to fail."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from dissensus.cli.console import note, talking
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.execution import running
from dissensus.runtime.inputs import tracking_inputs

OutputFolder = Annotated[Path | None, typer.Option("--output", "-o", help="The folder to write files to.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Handler = Callable[..., None]

_PANEL = "Running"


def options_in(panel: str) -> Callable[..., Any]:
    """A maker of options that the help shows in one panel, from their text and any names."""
    return lambda text, *names, **details: typer.Option(*names, help=text, rich_help_panel=panel, **details)


def _run(
    work: Callable[[], None],
    resume: Annotated[
        Path | None,
        typer.Option(help="A folder that keeps finished cases between runs.", rich_help_panel=_PANEL),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Threads; by default one for each processor.", rich_help_panel=_PANEL)
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="The address of a Dask scheduler to run on.", rich_help_panel=_PANEL)
    ] = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Show no progress.", rich_help_panel=_PANEL)
    ] = False,
) -> None:
    try:
        with talking(quiet=quiet), tracking_inputs(), running(workers, executor=scheduler, resume=resume):
            check_folder(resume)
            work()
    except DissensusError as error:
        note(f"Error: {error}")
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        note("Interrupted.")
        raise typer.Exit(130) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        note(f"Error: {error}. Check the path, its permissions and the free space.")
        raise typer.Exit(2) from None
    except MemoryError:
        note("Error: memory ran out. Use fewer --workers, or less data at a time.")
        raise typer.Exit(2) from None


def _options(function: Callable[..., Any], without: Any = ()) -> list[inspect.Parameter]:
    return [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in without
    ]


def command(*, resumes: bool = False, **groups: Callable[..., Any]) -> Callable[[Handler], Handler]:
    """Make a function a command, with the running options and any `groups` of shared ones.

    A group is a function whose parameters are Typer options. Its result is passed to the command
    under the group's name. A command that `resumes` takes --resume.
    """

    fixed = {} if resumes else {"resume": None}

    def decorate(function: Handler) -> Handler:
        def call(target: Callable[..., Any], values: dict[str, Any], **given: Any) -> Any:
            return target(**given, **{option.name: values[option.name] for option in _options(target, given)})

        @functools.wraps(function)
        def wrapper(**values: Any) -> None:
            def work() -> None:
                call(function, values, **{name: call(group, values) for name, group in groups.items()})

            call(_run, values, work=work, **fixed)

        options = _options(function, groups)
        options += [option for group in groups.values() for option in _options(group)]
        options += _options(_run, ["work", *fixed])
        wrapper.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {option.name: option.annotation for option in options}
        return wrapper

    return decorate


def register_modules(package: str, app: typer.Typer, *, first: tuple[str, ...] = ()) -> None:
    """Call ``register(app)`` of each module of `package`, those named in `first` before the rest."""
    names = [module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__)]
    for name in sorted(names, key=lambda name: first.index(name) if name in first else len(first)):
        importlib.import_module(f"{package}.{name}").register(app)


def check_folder(output: Path | None) -> None:
    """Fail before the work, not after it, if the output folder cannot be written."""
    from dissensus.io.output import check_output

    if output is not None:
        check_output(output, folder=True)


def save(output: Path, files: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
    """Write `files`, all or none and each as it comes, and say so."""
    from dissensus.io.output import write_files

    written = []

    def placed() -> Iterator[tuple[Path, Any]]:
        for name, content in files.items() if isinstance(files, Mapping) else files:
            written.append("".join(name.partition("/")[:2]))
            yield output / name, content

    write_files(placed())
    note(f"Wrote to {output}: {listed(dict.fromkeys(written))}")


def typed_words(context: typer.Context, without: Collection[str]) -> list[str]:
    """The arguments and options of the running command that differ from the defaults, less some."""
    words = []
    for option in context.command.params:
        value = context.params[str(option.name)]
        if option.name in without or value is None or value == option.default:
            continue
        if isinstance(value, bool):
            words.append(option.opts[0] if value else option.secondary_opts[0])
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [option.opts[0], str(one)] if option.opts[0].startswith("-") else [str(one)]
    return words
