"""What the code graph answers. Paths are relative to the repository's root, with "/"."""

from pathlib import Path
from typing import Literal

from agidb.types._frozen import frozen
from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode

UseKind = Literal["call", "reference", "inherits", "import", "overrides"]
Certainty = Literal["resolved", "dispatch", "name"]


@frozen
class Symbol:
    """Something that code defines. A file is one too, of the kind "module".

    The kind "missing" is a name that is used and not defined. Its path is the module that lacks it.
    """

    name: str
    """Its own name, such as "total"."""
    full_name: str
    """Its name with the module and class, such as "shop.cart.Cart.total"."""
    kind: str
    """What it is, such as "function", "class" or "module"."""
    path: str
    """Its file, relative to the repository's root and with "/" between folders."""
    line: int
    """The line on which it starts."""
    end_line: int
    """The line on which it ends."""
    signature: str = ""
    """How it is declared, with its parameters."""


@frozen
class Use:
    """A place where one symbol names another."""

    user: Symbol
    """The symbol whose code holds the use."""
    used: Symbol
    """The symbol that is named."""
    kind: UseKind
    """How it is used: "call", "reference", "inherits", "import" or "overrides"."""
    line: int
    """The line of the use, in the file of `user`."""
    certainty: Certainty = "resolved"
    """"resolved" is sure, "dispatch" goes through a base class or an interface, and with "name"
    only the name agrees."""


@frozen
class Callers:
    """The places where a symbol is used."""

    symbol: Symbol
    """The symbol that was asked about."""
    callers: tuple[Use, ...]
    """The calls, and other uses such as passing it on, that resolve to it."""
    dispatched: tuple[Use, ...]
    """Uses of a method that it overrides or implements, which may reach it at run time."""
    by_name: tuple[Use, ...]
    """Uses of its name on something of unknown type. They may mean anything of that name."""
    imports: tuple[Use, ...]
    """The places where it is imported."""
    dangling: tuple[Use, ...]
    """Uses of a missing symbol that may have meant this one: of its name, or in its module."""


@frozen
class Dependencies:
    """What a symbol or a file uses."""

    symbol: Symbol
    """The symbol that was asked about."""
    uses: tuple[Use, ...]
    """The first use of each thing that the repository defines."""
    external: tuple[str, ...]
    """The modules from outside the repository that it uses."""
    unresolved: tuple[str, ...]
    """The methods that it calls on something of unknown type."""
    dangling: tuple[Use, ...]
    """Its uses of names that a module of the repository lacks."""


@frozen
class Affected:
    """A symbol that a change may break."""

    symbol: Symbol
    """The symbol that may break."""
    depth: int
    """How many uses away it is: 1 if it uses the changed symbol itself."""
    through: Use
    """The use by which the change reaches it."""
    is_test: bool
    """Whether it is part of a test."""


@frozen
class Impact:
    """What a change to a symbol may break, and what is remembered about that code."""

    symbol: Symbol
    """The symbol that is to change."""
    affected: tuple[Affected, ...]
    """The symbols that may break, nearest first."""
    by_name: tuple[Use, ...]
    """Matches of the changed symbol's name alone, which are not followed further."""
    dangling: tuple[Use, ...]
    """Uses of a missing symbol that may have meant this one. These are broken already."""
    episodes: tuple[Episode, ...]
    """The memories that mention these symbols or files: the changed one's first, latest first."""
    beliefs: tuple[Belief, ...]
    """The beliefs that mention these symbols or files."""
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
        """The files of the affected symbols, nearest first."""
        return tuple(dict.fromkeys(one.symbol.path for one in self.affected))


@frozen
class FileStructure:
    """The outline of one source file."""

    path: str
    """The file, relative to the repository's root."""
    language: str
    """The language that it is written in."""
    lines: int
    """How many lines it has."""
    symbols: tuple[Symbol, ...]
    """What it defines, in order, without what is local to a function."""


@frozen
class Structure:
    """The outlines of some source files."""

    root: Path
    """The repository's folder."""
    files: tuple[FileStructure, ...]
    """The outline of each file."""
    more_files: int
    """How many files `limit` left out."""


@frozen
class Skipped:
    """A file or a folder that was left out."""

    path: str
    """Its path, relative to the repository's root."""
    reason: str
    """Why it was left out."""


@frozen
class IndexReport:
    """What the code graph holds after indexing, and what changed."""

    root: Path
    """The repository's folder."""
    files: int
    """How many files the graph holds."""
    lines: int
    """How many lines those files have."""
    symbols: int
    """How many symbols they define."""
    parsed: int
    """How many files were new or had changed."""
    removed: int
    """How many files had gone."""
    skipped: tuple[Skipped, ...]
    """Source files and folders that were left out, other than by .gitignore."""
    syntax_errors: tuple[str, ...]
    """Files that were indexed in part, for an error or for nesting over 500 deep."""
    saved: bool
    """False if the store's folder cannot be written, so that the graph is kept in memory."""


@frozen
class BootstrapReport:
    """What a bootstrap added to a project's memory."""

    root: Path
    """The repository's folder."""
    sections: int
    """How many sections of documents were new, apart from `decisions`."""
    decisions: int
    """How many records of decisions were new."""
    commits: int
    """How many commits were new."""
    outlines: int
    """How many lists of a file's symbols were new."""
    superseded: int
    """How many sections, notes and outlines had been edited or removed."""
    unchanged: int
    """How many texts were stored already."""
    skipped: tuple[Skipped, ...]
    """What was left out, and why."""
    tasks: int = 0
    """New notes from manifests, task files and CI, such as how to run the tests."""
    unrefined: int = 0
    """Episodes of the namespace that can be found, and still await `refine`."""
