"""What the code graph answers. Paths are relative to the repository's root, with "/"."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode

UseKind = Literal["call", "reference", "inherits", "import", "overrides"]
Certainty = Literal["resolved", "dispatch", "name"]


@dataclass(frozen=True, slots=True)
class Symbol:
    """Something that code defines. A file is one too, of the kind "module".

    The kind "missing" is a name that is used and not defined. Its path is the module that lacks it.
    """

    name: str
    full_name: str
    """Such as "shop.cart.Cart.total"."""
    kind: str
    path: str
    line: int
    end_line: int
    signature: str = ""


@dataclass(frozen=True, slots=True)
class Use:
    """A place where `user` names `used`."""

    user: Symbol
    used: Symbol
    kind: UseKind
    line: int
    """In the user's file."""
    certainty: Certainty = "resolved"
    """"dispatch" goes through a base class or an interface; with "name", only the name agrees."""


@dataclass(frozen=True, slots=True)
class Callers:
    symbol: Symbol
    callers: tuple[Use, ...]
    """The calls, and other uses such as passing it on, that resolve to it."""
    dispatched: tuple[Use, ...]
    """Uses of a method that it overrides or implements, which may reach it at run time."""
    by_name: tuple[Use, ...]
    """Uses of its name on something of unknown type. They may mean anything of that name."""
    imports: tuple[Use, ...]
    dangling: tuple[Use, ...]
    """Uses of a missing symbol that may have meant this one: of its name, or in its module."""


@dataclass(frozen=True, slots=True)
class Dependencies:
    symbol: Symbol
    uses: tuple[Use, ...]
    """The first use of each thing that the repository defines."""
    external: tuple[str, ...]
    """The modules from outside the repository that it uses."""
    unresolved: tuple[str, ...]
    """The methods that it calls on something of unknown type."""
    dangling: tuple[Use, ...]
    """Its uses of names that a module of the repository lacks."""


@dataclass(frozen=True, slots=True)
class Affected:
    symbol: Symbol
    depth: int
    """1 if it uses the changed symbol itself."""
    through: Use
    is_test: bool


@dataclass(frozen=True, slots=True)
class Impact:
    symbol: Symbol
    affected: tuple[Affected, ...]
    """Nearest first."""
    by_name: tuple[Use, ...]
    """Matches of the changed symbol's name alone, which are not followed further."""
    dangling: tuple[Use, ...]
    """As in `Callers`. These are broken already."""
    episodes: tuple[Episode, ...]
    """The memories that mention these symbols or files: the changed one's first, latest first."""
    beliefs: tuple[Belief, ...]
    truncated: bool
    """Whether `depth` or `limit` stopped the search early."""
    sure_tests: tuple[str, ...] = ()
    """The test files that reach it by resolved names, whatever the `depth` and `limit`."""
    likely_tests: tuple[str, ...] = ()
    """Those that reach it only through a fixture, a command's name or the like."""

    @property
    def tests(self) -> tuple[str, ...]:
        """The test files to run: the sure ones, and then the likely."""
        return self.sure_tests + self.likely_tests

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.symbol.path for one in self.affected))


@dataclass(frozen=True, slots=True)
class FileStructure:
    path: str
    language: str
    lines: int
    symbols: tuple[Symbol, ...]
    """In the order of the file, without what is local to a function."""


@dataclass(frozen=True, slots=True)
class Structure:
    root: Path
    files: tuple[FileStructure, ...]
    more_files: int
    """How many `limit` left out."""


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class IndexReport:
    root: Path
    files: int
    lines: int
    symbols: int
    parsed: int
    """The files that were new or had changed."""
    removed: int
    skipped: tuple[Skipped, ...]
    """Source files and folders that were left out, other than by .gitignore."""
    syntax_errors: tuple[str, ...]
    """Files that were indexed in part, for an error or for nesting over 500 deep."""
    saved: bool
    """False if the store's folder cannot be written, so that the graph is kept in memory."""


@dataclass(frozen=True, slots=True)
class BootstrapReport:
    root: Path
    sections: int
    """New sections of documents, apart from `decisions`."""
    decisions: int
    commits: int
    outlines: int
    """New lists of a file's symbols."""
    superseded: int
    """Sections, notes and outlines that had been edited or removed."""
    unchanged: int
    skipped: tuple[Skipped, ...]
    tasks: int = 0
    """New notes from manifests, task files and CI, such as how to run the tests."""
    unrefined: int = 0
    """Episodes of the namespace that can be found, and still await `refine`."""
